//! Stand-ins for the functions that read the clock or draw random numbers without a system call.
//! These make one, so that the recorder sees it.
//!
//! Each has the signature and the safety conditions of the function that it replaces.

use core::ffi::{c_int, c_long, c_uint};
use core::sync::atomic::{AtomicBool, Ordering};

use crate::sys::{self, Call};

static HAS_READ_CLOCK: AtomicBool = AtomicBool::new(false);

/// Only a job's first reading stops for the recorder. A timer may make millions.
unsafe fn read_clock(call: Call, first: usize, second: usize) -> c_long {
    // SAFETY: the caller's arguments are passed on, and `errno` is this thread's.
    unsafe {
        if !HAS_READ_CLOCK.swap(true, Ordering::Relaxed) {
            return sys::syscall(call as c_long, first, second);
        }
        let result = sys::own_call(call, [first, second]) as c_long;
        if result < 0 {
            *sys::__errno_location() = -result as c_int;
        }
        result.max(-1)
    }
}

#[cfg_attr(shared_library, unsafe(no_mangle))]
unsafe extern "C" fn time(result: usize) -> c_long {
    // SAFETY: the system call takes the same arguments.
    unsafe { read_clock(Call::Time, result, 0) }
}

#[cfg_attr(shared_library, unsafe(no_mangle))]
unsafe extern "C" fn gettimeofday(result: usize, zone: usize) -> c_int {
    // SAFETY: the system call takes the same arguments.
    unsafe { read_clock(Call::Gettimeofday, result, zone) as c_int }
}

#[cfg_attr(shared_library, unsafe(no_mangle))]
unsafe extern "C" fn clock_gettime(clock: c_int, result: usize) -> c_int {
    // SAFETY: the system call takes the same arguments.
    unsafe { read_clock(Call::ClockGettime, clock as usize, result) as c_int }
}

#[cfg_attr(shared_library, unsafe(no_mangle))]
unsafe extern "C" fn timespec_get(result: usize, base: c_int) -> c_int {
    const TIME_UTC: c_int = 1;
    const CLOCK_REALTIME: c_int = 0;
    // SAFETY: both take a `timespec`.
    c_int::from(base == TIME_UTC && unsafe { clock_gettime(CLOCK_REALTIME, result) } == 0)
}

#[cfg_attr(shared_library, unsafe(no_mangle))]
unsafe extern "C" fn getrandom(buffer: usize, length: usize, flags: c_uint) -> c_long {
    // SAFETY: the system call takes the same arguments.
    unsafe { sys::syscall(Call::Getrandom as c_long, buffer, length, flags) }
}

#[cfg_attr(shared_library, unsafe(no_mangle))]
unsafe extern "C" fn arc4random_buf(buffer: usize, length: usize) {
    let mut filled = 0;
    while filled < length {
        // SAFETY: this is the rest of the caller's buffer.
        filled += unsafe { getrandom(buffer + filled, length - filled, 0) }.max(0) as usize;
    }
}

fn random<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    // SAFETY: the length is the array's.
    unsafe { arc4random_buf(bytes.as_mut_ptr() as usize, BYTES) };
    bytes
}

/// LLVM names its temporary files with this. The recorder knows it by its four bytes.
#[cfg_attr(shared_library, unsafe(no_mangle))]
extern "C" fn arc4random() -> u32 {
    u32::from_ne_bytes(random())
}

/// libstdc++'s `std::random_device`, which would ask the processor.
#[cfg_attr(shared_library, unsafe(export_name = "_ZNSt13random_device9_M_getvalEv"))]
extern "C" fn random_device(_this: usize) -> u32 {
    u64::from_ne_bytes(random()) as u32
}
