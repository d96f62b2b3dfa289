//! What a system call means for the record.

#![allow(non_upper_case_globals, reason = "these are libc's names")]

use std::io;
use std::path::{Path, PathBuf};

use libc::*;

use super::listener::StoppedCall;
use super::observation::Look;
use crate::engine::decision::Unrecordable;

/// Paths are as the job gave them, and may be relative to its working folder.
pub enum Access {
    Nothing,
    Look(PathBuf, Look),
    Write(PathBuf, Writing),
    Rename(PathBuf, PathBuf),
    /// The kind of random number from which LLVM makes the name of a temporary file.
    RandomName,
    ChangeFolder,
    LeaveGroup,
    Unrecordable(Unrecordable),
    /// It may also change files in a way that we cannot undo.
    Unknown(Unrecordable),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writing {
    /// Makes a file or a folder, unless something is there.
    Create,
    /// Makes a file, or empties the one that is there.
    Replace,
    /// May keep or read the old content.
    Modify,
    Append,
    Remove,
}

pub fn decode(call: &StoppedCall) -> io::Result<Access> {
    let path = |argument| call.string(argument).map(PathBuf::from);
    // The path that follows the descriptor of a folder.
    let path_at = |argument| match (call.integer(argument), path(argument + 1)?) {
        (AT_FDCWD, path) => Ok(path),
        (_, path) if path.is_absolute() => Ok(path),
        (folder, path) => opened_file(call, folder).map(|folder| folder.join(path)),
    };
    let status = |flags| match call.integer(flags) & AT_SYMLINK_NOFOLLOW {
        0 => Look::Status,
        _ => Look::LinkStatus,
    };
    let Some(number) = call.number() else {
        return Ok(Access::Unknown(Unrecordable::ChildProcess));
    };
    Ok(match number {
        SYS_open => open(path(0)?, call.integer(1)),
        SYS_openat => open(path_at(0)?, call.integer(2)),
        SYS_creat => Access::Write(path(0)?, Writing::Replace),
        SYS_stat | SYS_access | SYS_statfs => Access::Look(path(0)?, Look::Status),
        SYS_lstat => Access::Look(path(0)?, Look::LinkStatus),
        SYS_readlink => Access::Look(path(0)?, Look::Link),
        SYS_readlinkat => Access::Look(path_at(0)?, Look::Link),
        SYS_faccessat => Access::Look(path_at(0)?, Look::Status),
        SYS_newfstatat | SYS_faccessat2 => Access::Look(path_at(0)?, status(3)),
        SYS_statx => Access::Look(path_at(0)?, status(2)),
        SYS_getcwd => Access::Look(".".into(), Look::Status),

        SYS_mkdir => Access::Write(path(0)?, Writing::Create),
        SYS_mkdirat => Access::Write(path_at(0)?, Writing::Create),
        SYS_unlink | SYS_rmdir => Access::Write(path(0)?, Writing::Remove),
        SYS_unlinkat => Access::Write(path_at(0)?, Writing::Remove),
        SYS_chmod | SYS_truncate => Access::Write(path(0)?, Writing::Modify),
        SYS_fchmodat => Access::Write(path_at(0)?, Writing::Modify),
        SYS_fchmod => Access::Write(opened_file(call, call.integer(0))?, Writing::Modify),
        SYS_fchown if keeps_owner(call) => Access::Nothing,
        SYS_rename => Access::Rename(path(0)?, path(1)?),
        SYS_renameat => Access::Rename(path_at(0)?, path_at(2)?),
        SYS_chdir | SYS_fchdir => Access::ChangeFolder,

        SYS_ioctl if [TIOCGWINSZ, FIONREAD, FIOCLEX, FICLONE].contains(&(call.integer(1) as _)) => {
            Access::Nothing
        }
        SYS_fcntl => match call.integer(1) {
            F_SETFD | F_SETFL | F_DUPFD | F_DUPFD_CLOEXEC => Access::Nothing,
            _ => Access::Unrecordable(Unrecordable::Lock),
        },
        SYS_flock => Access::Unrecordable(Unrecordable::Lock),
        SYS_getrandom if call.integer(1) == 4 => Access::RandomName,
        SYS_getrandom => Access::Unrecordable(Unrecordable::Random),
        SYS_time | SYS_gettimeofday | SYS_clock_gettime | SYS_clock_getres | SYS_times
        | SYS_getrusage | SYS_nanosleep | SYS_clock_nanosleep | SYS_alarm | SYS_setitimer => {
            Access::Unrecordable(Unrecordable::Clock)
        }
        SYS_getpid | SYS_getppid | SYS_getpgrp | SYS_getpgid | SYS_getsid | SYS_kill
        | SYS_tgkill => Access::Unrecordable(Unrecordable::ProcessId),
        SYS_fork | SYS_clone | SYS_execve | SYS_execveat => {
            Access::Unrecordable(Unrecordable::ChildProcess)
        }
        SYS_setsid | SYS_setpgid => Access::LeaveGroup,
        SYS_socket | SYS_socketpair => Access::Unrecordable(Unrecordable::Socket),
        SYS_uname => Access::Unrecordable(Unrecordable::Host),
        SYS_mprotect => Access::Unrecordable(Unrecordable::GeneratedCode),
        SYS_link | SYS_linkat | SYS_symlink | SYS_symlinkat => Access::Unknown(Unrecordable::Link),
        SYS_utimensat => Access::Unknown(Unrecordable::SetsDate),
        _ => Access::Unknown(Unrecordable::SystemCall(number)),
    })
}

fn open(path: PathBuf, flags: c_int) -> Access {
    let has = |wanted| flags & wanted == wanted;
    let writing = match () {
        () if has(O_PATH) && has(O_NOFOLLOW) => return Access::Look(path, Look::LinkStatus),
        () if has(O_PATH) => return Access::Look(path, Look::Status),
        () if has(O_CREAT | O_EXCL) => Writing::Create,
        () if has(O_TRUNC) => Writing::Replace,
        () if has(O_APPEND) => Writing::Append,
        () if has(O_CREAT) || flags & O_ACCMODE != O_RDONLY => Writing::Modify,
        () => return Access::Look(path, Look::Content),
    };
    Access::Write(path, writing)
}

fn opened_file(call: &StoppedCall, descriptor: c_int) -> io::Result<PathBuf> {
    Path::new(&format!("/proc/{}/fd/{descriptor}", call.thread())).read_link()
}

/// As root, LLVM's object tools give an output its input's owner.
fn keeps_owner(call: &StoppedCall) -> bool {
    let ours = [rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw()];
    [call.integer(1) as u32, call.integer(2) as u32] == ours
}
