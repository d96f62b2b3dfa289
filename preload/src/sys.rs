//! The parts of glibc and Linux that the library uses.
//!
//! They are declared by hand because the shared library is built without Cargo, and so without the
//! `libc` crate. `layout_checks.rs` compares them with that crate's.

use core::ffi::{c_char, c_int, c_long, c_void};

use crate::protocol::{OWN_CALL, REQUEST_DESCRIPTORS};

pub const RTLD_NEXT: isize = -1;
pub const PROT_NONE: c_int = 0;
pub const PROT_READ: c_int = 1;
pub const PROT_EXEC: c_int = 4;
pub const PROT_READ_WRITE: c_int = 3;
pub const MAP_SHARED: c_int = 1;
pub const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
pub const MAP_NORESERVE: c_int = 0x4000;
pub const MAP_POPULATE: c_int = 0x8000;
pub const MAP_STACK: c_int = 0x20000;
pub const MADV_DONTNEED: c_int = 4;
pub const MADV_HUGEPAGE: c_int = 14;
pub const MADV_POPULATE_WRITE: c_int = 23;
pub const SEEK_END: usize = 2;
pub const RLIMIT_STACK: c_int = 3;
pub const CLONE_VM: c_int = 0x100;
pub const CLONE_VFORK: c_int = 0x4000;
pub const SIGCHLD: c_int = 17;
pub const P_PID: c_int = 1;
pub const WEXITED: c_int = 4;
pub const WNOWAIT: c_int = 0x100_0000;
pub const CLD_EXITED: c_int = 1;
pub const SOL_SOCKET: c_int = 1;
pub const SCM_RIGHTS: c_int = 1;
pub const PR_SET_NO_NEW_PRIVS: usize = 38;
pub const SECCOMP_SET_MODE_FILTER: usize = 1;
pub const SECCOMP_FILTER_FLAG_SPEC_ALLOW: usize = 4;
pub const SECCOMP_FILTER_FLAG_NEW_LISTENER: usize = 8;
pub const SECCOMP_FILTER_FLAG_TSYNC_ESRCH: usize = 16;

/// The numbers of system calls.
#[derive(Clone, Copy)]
pub enum Call {
    Open = 2,
    Close = 3,
    Lseek = 8,
    Mprotect = 10,
    Dup2 = 33,
    Getpid = 39,
    Sendmsg = 46,
    Recvmsg = 47,
    Fchdir = 81,
    Gettimeofday = 96,
    Setpgid = 109,
    Prctl = 157,
    Time = 201,
    ClockGettime = 228,
    ExitGroup = 231,
    Seccomp = 317,
    Getrandom = 318,
}

/// A system call that the recorder lets pass. An error is a negated `errno`.
///
/// # Safety
/// That of the call.
pub unsafe fn own_call<const N: usize>(call: Call, arguments: [usize; N]) -> isize {
    let argument = |index| arguments.get(index).copied().unwrap_or(0);
    let result;
    // SAFETY: these are the kernel's registers. The mark is cleared, or the tool's next call would
    // carry it.
    unsafe {
        core::arch::asm!(
            "syscall",
            "xor r9d, r9d",
            inout("rax") call as isize => result,
            in("rdi") argument(0),
            in("rsi") argument(1),
            in("rdx") argument(2),
            in("r10") argument(3),
            in("r8") argument(4),
            inout("r9") OWN_CALL => _,
            out("rcx") _,
            out("r11") _,
            options(nostack),
        );
    }
    result
}

/// `struct sock_fprog`.
#[repr(C)]
pub struct FilterProgram {
    pub length: u16,
    pub instructions: *const u8,
}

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

/// The start of `struct r_debug`.
#[repr(C)]
pub struct LoadedFiles {
    version: c_int,
    pub first: *const LoadedFile,
}

/// The start of `struct link_map`.
#[repr(C)]
pub struct LoadedFile {
    pub base: usize,
    pub name: *const c_char,
    dynamic: usize,
    pub next: *const LoadedFile,
}

#[link(name = "c")]
unsafe extern "C" {
    /// `setenv` and `unsetenv` write it.
    pub static mut environ: *const *const c_char;

    pub static _r_debug: LoadedFiles;

    pub safe fn _exit(status: c_int) -> !;
    pub safe fn getrlimit(resource: c_int, soft_and_hard: &mut [usize; 2]) -> c_int;
    pub safe fn waitid(kind: c_int, id: c_int, info: &mut ChildInfo, options: c_int) -> c_int;
    pub safe fn malloc(size: usize) -> *mut u8;
    pub safe fn __errno_location() -> *mut c_int;

    pub fn syscall(number: c_long, ...) -> c_long;
    pub fn munmap(at: usize, length: usize) -> c_int;
    pub fn exit(status: c_int) -> !;
    pub fn free(block: *mut u8);
    pub fn brk(end: usize) -> c_int;
    pub fn sbrk(increment: isize) -> usize;
    pub fn dlsym(handle: isize, name: *const c_char) -> *const c_void;
    pub fn read(fd: c_int, buffer: *mut c_void, length: usize) -> isize;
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
