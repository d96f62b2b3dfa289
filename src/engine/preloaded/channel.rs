//! Our end of the socket to the preloaded library. `preload::protocol` says what goes over it.

use std::io::{self, ErrorKind, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use preload::protocol::{self, REQUEST_DESCRIPTORS};
use rustix::io::Errno;
use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags,
};

use crate::engine::record::{CallListener, filter};
use crate::engine::{interrupt, process};

/// How long a tool may take to load, and a server to answer.
pub const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Channel(OwnedFd);

pub struct LibraryReport {
    pub kind: i32,
    pub value: i32,
    pub heap_mib: i32,
    attached: Option<OwnedFd>,
}

/// Whether an interrupt ends the wait for a report.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    UntilInterrupt,
    UntilTimeout,
}

impl Channel {
    /// Also gives the other end, for the tool's stdin, where its `role` and the filter are waiting.
    pub fn open(role: u64, attached: &[BorrowedFd<'_>]) -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = net::socketpair(
            net::AddressFamily::UNIX,
            net::SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        set_socket_timeout(&ours, Timeout::Recv, Some(process::TICK))?;
        let channel = Self(ours);
        channel.send(&[&role.to_ne_bytes()[..], &filter::program()].concat(), attached)?;
        Ok((channel, theirs))
    }

    /// The library's first answer: the filter's listener, or the system's reason for refusing it.
    pub fn await_listener(&self) -> io::Result<Result<CallListener, String>> {
        match self.await_report(ANSWER_TIMEOUT, Patience::UntilInterrupt)? {
            LibraryReport { kind: protocol::RECORDING, attached: Some(listener), .. } => {
                Ok(Ok(CallListener::new(listener)))
            }
            LibraryReport { kind: protocol::NOT_RECORDING, value, .. } => {
                Ok(Err(io::Error::from_raw_os_error(value).to_string()))
            }
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }

    pub fn send(&self, packet: &[u8], descriptors: &[BorrowedFd<'_>]) -> io::Result<()> {
        let mut space =
            [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(REQUEST_DESCRIPTORS))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        if !descriptors.is_empty() {
            attached.push(SendAncillaryMessage::ScmRights(descriptors));
        }
        net::sendmsg(&self.0, &[IoSlice::new(packet)], &mut attached, SendFlags::NOSIGNAL)?;
        Ok(())
    }

    pub fn await_report(&self, wait: Duration, patience: Patience) -> io::Result<LibraryReport> {
        let start = Instant::now();
        let is_interrupted = || patience == Patience::UntilInterrupt && interrupt::requested();
        loop {
            match self.receive(RecvFlags::empty())? {
                Some(report) => return Ok(report),
                None if is_interrupted() || start.elapsed() > wait => {
                    return Err(ErrorKind::TimedOut.into());
                }
                None => {}
            }
        }
    }

    /// Does not block.
    pub fn waiting_report(&self) -> io::Result<Option<LibraryReport>> {
        self.receive(RecvFlags::DONTWAIT)
    }

    /// Tells a server that is listening to reap its last job and leave.
    pub fn hang_up(&self) {
        let _ = net::shutdown(&self.0, net::Shutdown::Write);
    }

    fn receive(&self, flags: RecvFlags) -> io::Result<Option<LibraryReport>> {
        let mut packet = [[0; 4]; 3];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut attached = RecvAncillaryBuffer::new(&mut space);
        let buffers = &mut [IoSliceMut::new(packet.as_flattened_mut())];
        match net::recvmsg(&self.0, buffers, &mut attached, flags | RecvFlags::CMSG_CLOEXEC) {
            Ok(message) if message.bytes == 12 => {
                let [kind, value, heap_mib] = packet.map(i32::from_ne_bytes);
                let attached = attached.drain().find_map(|message| match message {
                    RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
                    _ => None,
                });
                Ok(Some(LibraryReport { kind, value, heap_mib, attached }))
            }
            Ok(_) => Err(ErrorKind::UnexpectedEof.into()),
            Err(Errno::AGAIN | Errno::INTR) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
