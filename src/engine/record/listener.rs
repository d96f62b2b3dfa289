//! Our end of a seccomp filter: the system calls that have stopped at it.

#![allow(unsafe_code)]

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;

use rustix::event::{PollFd, PollFlags};

const PAGE: u64 = 4096;
/// Most paths are shorter.
const PIECE: usize = 256;
/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`
const SAME_PROCESSOR: u64 = 1;

pub struct CallListener(OwnedFd);

/// A system call whose thread waits for [`CallListener::resume`].
pub struct StoppedCall(libc::seccomp_notif);

impl CallListener {
    pub fn new(descriptor: OwnedFd) -> Self {
        // The job and we take turns, so one processor serves both. Linux knows this since 6.6.
        // SAFETY: the request takes a plain number.
        unsafe {
            libc::ioctl(descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SAME_PROCESSOR)
        };
        Self(descriptor)
    }

    /// Call it only when the descriptor is readable. `None` if the thread has died since.
    pub fn receive(&self) -> Option<StoppedCall> {
        // SAFETY: the kernel wants the structure zeroed, and fills it.
        unsafe {
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            let result = libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call);
            (result == 0).then_some(StoppedCall(call))
        }
    }

    /// Lets the kernel make the call.
    pub fn resume(&self, call: &StoppedCall) {
        let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
        let answer = libc::seccomp_notif_resp { id: call.0.id, val: 0, error: 0, flags };
        // SAFETY: the kernel only reads the answer. It fails only if the thread has died.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }

    /// Goes on resuming calls in the background, for as long as a process has the filter. Without a
    /// listener, they would fail.
    pub fn outlive_job(&self) {
        let Ok(listener) = self.0.try_clone().map(Self) else { return };
        std::thread::spawn(move || {
            loop {
                let mut waiting = [PollFd::new(&listener, PollFlags::IN)];
                let _ = rustix::event::poll(&mut waiting, None);
                match waiting[0].revents() {
                    PollFlags::IN => {
                        listener.receive().iter().for_each(|call| listener.resume(call))
                    }
                    events if events.is_empty() => {}
                    _ => return,
                }
            }
        });
    }
}

impl AsFd for CallListener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl StoppedCall {
    pub fn thread(&self) -> u32 {
        self.0.pid
    }

    /// `None` for a call of another architecture.
    pub fn number(&self) -> Option<libc::c_long> {
        (self.0.data.arch == super::filter::ARCHITECTURE).then_some(self.0.data.nr.into())
    }

    pub fn integer(&self, argument: usize) -> i32 {
        self.0.data.args[argument] as i32
    }

    /// The C string that an argument points to.
    pub fn string(&self, argument: usize) -> io::Result<OsString> {
        let mut text = Vec::new();
        while text.len() < libc::PATH_MAX as usize {
            let address = self.0.data.args[argument].wrapping_add(text.len() as u64);
            let mut piece = [0u8; PIECE];
            // The next page may not be mapped.
            let length = PIECE.min((PAGE - address % PAGE) as usize);
            let local = libc::iovec { iov_base: piece.as_mut_ptr().cast(), iov_len: length };
            let remote = libc::iovec { iov_base: address as *mut _, iov_len: length };
            // SAFETY: the kernel writes at most `length` bytes, into `piece`.
            if unsafe { libc::process_vm_readv(self.0.pid as _, &local, 1, &remote, 1, 0) } < 0 {
                return Err(io::Error::last_os_error());
            }
            let end = memchr::memchr(0, &piece[..length]);
            text.extend_from_slice(&piece[..end.unwrap_or(length)]);
            if end.is_some() {
                break;
            }
        }
        Ok(OsString::from_vec(text))
    }
}
