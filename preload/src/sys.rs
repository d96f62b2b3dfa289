//! The parts of glibc that the server uses.
//!
//! They are declared by hand because the shared library is built without Cargo, and so without the
//! `libc` crate. `layout_checks.rs` compares them with that crate's.

use core::ffi::{c_char, c_int, c_void};

use crate::protocol::REQUEST_DESCRIPTORS;

pub const RTLD_DEFAULT: isize = 0;
pub const RTLD_NEXT: isize = -1;
pub const PROT_NONE: c_int = 0;
pub const PROT_READ_WRITE: c_int = 3;
pub const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
pub const MAP_NORESERVE: c_int = 0x4000;
pub const MAP_POPULATE: c_int = 0x8000;
pub const MAP_STACK: c_int = 0x20000;
pub const MADV_DONTNEED: c_int = 4;
pub const MADV_HUGEPAGE: c_int = 14;
pub const RLIMIT_STACK: c_int = 3;
pub const CLONE_VM: c_int = 0x100;
pub const CLONE_VFORK: c_int = 0x4000;
pub const SIGCHLD: c_int = 17;
pub const P_PID: c_int = 1;
pub const WEXITED: c_int = 4;
pub const WNOWAIT: c_int = 0x100_0000;
pub const CLD_EXITED: c_int = 1;

/// `struct msghdr`, with one buffer and one control message.
#[repr(C)]
pub struct MessageHeader<'a> {
    pub name: [usize; 2],
    /// `struct iovec`: an address and a length.
    pub buffer: &'a [usize; 2],
    pub buffers: usize,
    pub control: &'a mut ControlMessage,
    pub control_length: usize,
    pub flags: c_int,
}

/// `struct cmsghdr`, and the descriptors that follow it.
#[repr(C)]
#[derive(Default)]
pub struct ControlMessage {
    pub length: usize,
    pub level_and_type: [c_int; 2],
    pub descriptors: [c_int; REQUEST_DESCRIPTORS],
}

/// `siginfo_t`, as `waitid` fills it.
#[repr(C, align(8))]
#[derive(Default)]
pub struct ChildInfo {
    signal_and_errno: [c_int; 2],
    pub code: c_int,
    padding_pid_and_uid: [c_int; 3],
    pub status: c_int,
    rest: [c_int; 25],
}

#[link(name = "c")]
unsafe extern "C" {
    /// `setenv` and `unsetenv` write it.
    pub static mut environ: *const *const c_char;

    pub safe fn _exit(status: c_int) -> !;
    pub safe fn dlerror() -> *const c_char;
    pub safe fn getpid() -> c_int;
    pub safe fn setpgid(pid: c_int, group: c_int) -> c_int;
    pub safe fn fchdir(fd: c_int) -> c_int;
    pub safe fn getrlimit(resource: c_int, soft_and_hard: &mut [usize; 2]) -> c_int;
    pub safe fn waitid(kind: c_int, id: c_int, info: &mut ChildInfo, options: c_int) -> c_int;
    pub safe fn malloc(size: usize) -> *mut u8;

    pub fn exit(status: c_int) -> !;
    pub fn free(block: *mut u8);
    pub fn brk(end: usize) -> c_int;
    pub fn sbrk(increment: isize) -> usize;
    pub fn dlsym(handle: isize, name: *const c_char) -> *const c_void;
    pub fn unsetenv(name: *const c_char) -> c_int;
    pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn read(fd: c_int, buffer: *mut c_void, length: usize) -> isize;
    pub fn write(fd: c_int, buffer: *const c_void, length: usize) -> isize;
    pub fn recvmsg(fd: c_int, message: &mut MessageHeader<'_>, flags: c_int) -> isize;
    pub fn dup2(from: c_int, to: c_int) -> c_int;
    pub fn close(fd: c_int) -> c_int;
    pub fn mmap(
        at: usize,
        length: usize,
        access: c_int,
        flags: c_int,
        fd: c_int,
        offset: i64,
    ) -> usize;
    pub fn mprotect(at: usize, length: usize, access: c_int) -> c_int;
    pub fn mincore(at: usize, length: usize, residence: *mut u8) -> c_int;
    pub fn madvise(at: usize, length: usize, advice: c_int) -> c_int;
    pub fn clone(
        run: extern "C" fn(usize) -> c_int,
        stack: usize,
        flags: c_int,
        argument: usize,
        ...
    ) -> c_int;
}
