//! What atomcheck and a server say to each other, over a packet socket that is the server's stdin.
//!
//! A request is the job's arguments, each ended by a NUL, with the descriptors of its stdin, stdout,
//! stderr and directory attached. A report is three native `i32`: one of the constants below, a value,
//! and, after a job that exited, the address in MiB below which its heap stayed.

pub const REQUEST_BYTES: usize = 32 << 10;
pub const REQUEST_ARGUMENTS: usize = 512;
pub const REQUEST_DESCRIPTORS: usize = 4;

/// The tool has reached `main`, and the server takes requests.
pub const READY: i32 = 1;
/// The value is the id of the job's process, which now leads its own group.
pub const STARTED: i32 = 2;
/// The value is the job's exit code, and the server takes another request.
pub const EXITED: i32 = 3;
/// The value is the job's exit code. The server takes no more requests, because the job has changed
/// the address space in a way that cannot be undone.
pub const EXITED_LAST: i32 = 4;
/// The value is the signal. The server takes no more requests.
pub const SIGNALLED: i32 = 5;
