//! What atomcheck and the library say to each other, over a packet socket that is the tool's stdin.
//!
//! The first packet is a role, followed by the seccomp filter. The library answers with [`RECORDING`]
//! or [`NOT_RECORDING`]. The packet's last descriptor may be a table of probes: see [`ProbeHeader`].
//!
//! A server then takes requests. A request is the number of the job's arguments as a native `u32`, then
//! its arguments and its environment, each string ended by a NUL. The descriptors of its stdin, stdout,
//! stderr and directory are attached.
//!
//! A report is three native `i32`: one of the constants below, a value, and, after a job that exited,
//! the address in MiB below which its heap stayed.

use core::sync::atomic::{AtomicU64, AtomicUsize};

/// The role of a tool that runs one job, whose stdin is attached to the first packet.
pub const RUN: u64 = 1;
/// The role of a server of warm starts.
pub const SERVE: u64 = 2;
pub const INSTRUCTION_BYTES: usize = 8;
pub const FILTER_INSTRUCTIONS: usize = 255;

/// The sixth argument of the library's own system calls, by which the filter knows them.
pub const OWN_CALL: u64 = 0x6174_6f6d_6368_6b21;

pub const REQUEST_BYTES: usize = 64 << 10;
pub const REQUEST_STRINGS: usize = 1024;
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
/// The filter is installed, and its listener is attached.
pub const RECORDING: i32 = 6;
/// The system refused the filter, with the value as `errno`. The tool goes on without it.
pub const NOT_RECORDING: i32 = 7;

pub const PROBE_BYTES: usize = 5;

/// Starts the table of probes, a file that both sides share. The files and the probes follow, and then
/// a byte for each probe, which is not zero once the probe's function has been called.
#[repr(C)]
pub struct ProbeHeader {
    /// The library sets it once every probe is in.
    pub is_installed: AtomicU64,
    pub files: u32,
    pub probes: u32,
}

/// An executable or a library that has probes.
#[repr(C)]
pub struct ProbedFile {
    pub name_hash: u64,
    /// The range of its probes, which are in order of address.
    pub first: u32,
    pub end: u32,
    /// For the library's use: where the file is loaded, and what its probes call.
    pub base: AtomicUsize,
    pub jump: AtomicUsize,
}

#[repr(C, packed)]
pub struct Probe {
    pub address: u32,
    pub original: [u8; PROBE_BYTES],
}

/// Of the last part of a path. The loader gives the executable an empty one.
pub fn file_name_hash(path: &[u8]) -> u64 {
    let name = path.iter().rev().take_while(|byte| **byte != b'/');
    name.fold(0, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3))
}
