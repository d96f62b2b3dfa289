//! The library's end of the socket to atomcheck.

use core::ffi::c_int;
use core::mem::offset_of;

use crate::protocol::REQUEST_DESCRIPTORS;
use crate::sys::{self, Call, ControlMessage, MessageHeader};

pub const SOCKET: c_int = 0;

/// The next packet, and its descriptors. Those that it lacks are -1. `None` once the socket is closed.
pub fn receive(buffer: &mut [u8]) -> Option<(&[u8], [c_int; REQUEST_DESCRIPTORS])> {
    let mut attached = ControlMessage { descriptors: [-1; _], ..ControlMessage::default() };
    let place = [buffer.as_mut_ptr() as usize, buffer.len()];
    // SAFETY: the buffer is ours to write.
    let length =
        unsafe { transfer(Call::Recvmsg, place, &mut attached, size_of::<ControlMessage>()) };
    let length = usize::try_from(length).ok().filter(|length| *length > 0)?;
    Some((buffer.get(..length)?, attached.descriptors))
}

pub fn report(packet: [i32; 3], descriptor: Option<c_int>) -> Option<()> {
    let length = offset_of!(ControlMessage, descriptors) + size_of::<c_int>();
    let mut attached = ControlMessage {
        length,
        level_and_type: [sys::SOL_SOCKET, sys::SCM_RIGHTS],
        descriptors: [descriptor.unwrap_or(-1); _],
    };
    let place = [packet.as_ptr() as usize, size_of_val(&packet)];
    // SAFETY: the packet is only read.
    let sent =
        unsafe { transfer(Call::Sendmsg, place, &mut attached, descriptor.map_or(0, |_| length)) };
    (sent > 0).then_some(())
}

/// # Safety
/// `buffer` is an address and a length that `call` may use, and `control_length` fits in `control`.
unsafe fn transfer(
    call: Call,
    buffer: [usize; 2],
    control: &mut ControlMessage,
    control_length: usize,
) -> isize {
    let mut message = MessageHeader {
        name: [0; 2],
        buffer: &buffer,
        buffers: 1,
        control,
        control_length,
        flags: 0,
    };
    // SAFETY: the message describes two buffers that outlive the call.
    unsafe { sys::own_call(call, [SOCKET as usize, &raw mut message as usize]) }
}
