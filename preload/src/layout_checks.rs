//! Checks, at compile time, the constants and layouts in `sys` against those of the `libc` crate.

use core::mem::offset_of;

use crate::protocol::REQUEST_DESCRIPTORS;
use crate::sys::{self, Call, ChildInfo, ControlMessage, FilterProgram, MessageHeader};

const _: () = {
    assert!(sys::PROT_NONE == libc::PROT_NONE);
    assert!(sys::PROT_READ_WRITE == libc::PROT_READ | libc::PROT_WRITE);
    assert!(sys::MAP_PRIVATE_ANONYMOUS == libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    assert!(sys::PROT_READ == libc::PROT_READ);
    assert!(sys::PROT_EXEC == libc::PROT_EXEC);
    assert!(sys::MAP_SHARED == libc::MAP_SHARED);
    assert!(sys::MADV_POPULATE_WRITE == libc::MADV_POPULATE_WRITE);
    assert!(sys::SEEK_END == libc::SEEK_END as usize);
    assert!(sys::MAP_NORESERVE == libc::MAP_NORESERVE);
    assert!(sys::MAP_POPULATE == libc::MAP_POPULATE);
    assert!(sys::MAP_STACK == libc::MAP_STACK);
    assert!(sys::MADV_DONTNEED == libc::MADV_DONTNEED);
    assert!(sys::MADV_HUGEPAGE == libc::MADV_HUGEPAGE);
    assert!(sys::RLIMIT_STACK as u32 == libc::RLIMIT_STACK);
    assert!(sys::CLONE_VM == libc::CLONE_VM);
    assert!(sys::CLONE_VFORK == libc::CLONE_VFORK);
    assert!(sys::SIGCHLD == libc::SIGCHLD);
    assert!(sys::P_PID as u32 == libc::P_PID);
    assert!(sys::WEXITED == libc::WEXITED);
    assert!(sys::WNOWAIT == libc::WNOWAIT);
    assert!(sys::CLD_EXITED == libc::CLD_EXITED);
    assert!(sys::SOL_SOCKET == libc::SOL_SOCKET);
    assert!(sys::SCM_RIGHTS == libc::SCM_RIGHTS);
    assert!(sys::PR_SET_NO_NEW_PRIVS == libc::PR_SET_NO_NEW_PRIVS as usize);
    assert!(sys::SECCOMP_SET_MODE_FILTER == libc::SECCOMP_SET_MODE_FILTER as usize);
    assert!(sys::SECCOMP_FILTER_FLAG_SPEC_ALLOW == libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW as usize);
    assert!(
        sys::SECCOMP_FILTER_FLAG_NEW_LISTENER == libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as usize
    );
    assert!(sys::SECCOMP_FILTER_FLAG_TSYNC_ESRCH == libc::SECCOMP_FILTER_FLAG_TSYNC_ESRCH as usize);
};

const _: () = {
    assert!(Call::Open as i64 == libc::SYS_open);
    assert!(Call::Close as i64 == libc::SYS_close);
    assert!(Call::Lseek as i64 == libc::SYS_lseek);
    assert!(Call::Mprotect as i64 == libc::SYS_mprotect);
    assert!(Call::Dup2 as i64 == libc::SYS_dup2);
    assert!(Call::Getpid as i64 == libc::SYS_getpid);
    assert!(Call::Sendmsg as i64 == libc::SYS_sendmsg);
    assert!(Call::Recvmsg as i64 == libc::SYS_recvmsg);
    assert!(Call::Fchdir as i64 == libc::SYS_fchdir);
    assert!(Call::Gettimeofday as i64 == libc::SYS_gettimeofday);
    assert!(Call::Setpgid as i64 == libc::SYS_setpgid);
    assert!(Call::Prctl as i64 == libc::SYS_prctl);
    assert!(Call::Time as i64 == libc::SYS_time);
    assert!(Call::ClockGettime as i64 == libc::SYS_clock_gettime);
    assert!(Call::ExitGroup as i64 == libc::SYS_exit_group);
    assert!(Call::Seccomp as i64 == libc::SYS_seccomp);
    assert!(Call::Getrandom as i64 == libc::SYS_getrandom);
};

const _: () = {
    assert!(size_of::<FilterProgram>() == size_of::<libc::sock_fprog>());
    assert!(offset_of!(FilterProgram, instructions) == offset_of!(libc::sock_fprog, filter));
    assert!(size_of::<libc::sock_filter>() == crate::protocol::INSTRUCTION_BYTES);
};

/// `iovec` and `rlimit` are declared as two `usize` each.
const _: () = {
    assert!(size_of::<libc::iovec>() == size_of::<[usize; 2]>());
    assert!(offset_of!(libc::iovec, iov_base) == 0);
    assert!(size_of::<libc::rlimit>() == size_of::<[usize; 2]>());
    assert!(offset_of!(libc::rlimit, rlim_cur) == 0);
};

const _: () = {
    use libc::msghdr;
    assert!(size_of::<MessageHeader>() == size_of::<msghdr>());
    assert!(align_of::<MessageHeader>() == align_of::<msghdr>());
    assert!(offset_of!(MessageHeader, buffer) == offset_of!(msghdr, msg_iov));
    assert!(offset_of!(MessageHeader, buffers) == offset_of!(msghdr, msg_iovlen));
    assert!(offset_of!(MessageHeader, control) == offset_of!(msghdr, msg_control));
    assert!(offset_of!(MessageHeader, control_length) == offset_of!(msghdr, msg_controllen));
    assert!(offset_of!(MessageHeader, flags) == offset_of!(msghdr, msg_flags));
};

const _: () = {
    use libc::cmsghdr;
    let payload = REQUEST_DESCRIPTORS * size_of::<libc::c_int>();
    assert!(size_of::<ControlMessage>() == size_of::<cmsghdr>() + payload);
    assert!(align_of::<ControlMessage>() == align_of::<cmsghdr>());
    assert!(offset_of!(ControlMessage, length) == offset_of!(cmsghdr, cmsg_len));
    assert!(offset_of!(ControlMessage, level_and_type) == offset_of!(cmsghdr, cmsg_level));
    assert!(offset_of!(ControlMessage, descriptors) == size_of::<cmsghdr>());
};

/// `libc` hides the union that holds `si_status`. The tests of exit statuses cover its offset.
const _: () = {
    use libc::siginfo_t;
    assert!(size_of::<ChildInfo>() == size_of::<siginfo_t>());
    assert!(align_of::<ChildInfo>() == align_of::<siginfo_t>());
    assert!(offset_of!(ChildInfo, code) == offset_of!(siginfo_t, si_code));
};
