//! What happens before the tool's `main`: the library learns its role, and installs the filter.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::mem;
use core::sync::atomic::{AtomicBool, Ordering};

use crate::protocol::{self, FILTER_INSTRUCTIONS, INSTRUCTION_BYTES};
use crate::server::{self, Main, Strings};
use crate::sys::{self, Call};
use crate::{channel, probes};

type Variables = *mut *mut c_char;
type StartMain = unsafe extern "C" fn(Main, c_int, Strings, usize, usize, usize, usize) -> c_int;

const PRELOAD: &[u8] = b"LD_PRELOAD=";

static IS_SERVER: AtomicBool = AtomicBool::new(false);

#[cfg_attr(shared_library, used, unsafe(link_section = ".init_array"))]
static INITIALISER: unsafe extern "C" fn(c_int, Strings, Variables) = initialise;

/// # Safety
/// Only the dynamic loader calls this, with the process's environment.
unsafe extern "C" fn initialise(_: c_int, _: Strings, environment: Variables) {
    // SAFETY: the process has one thread, and nothing has read the environment but the loader.
    unsafe {
        hide_from(environment);
        if take_role().is_none() {
            sys::own_call(Call::ExitGroup, [1]);
        }
    }
}

/// Takes this library, the first, out of `LD_PRELOAD`, so that neither the tool nor its children see it.
///
/// # Safety
/// `entry` is the environment, which nothing else uses meanwhile.
unsafe fn hide_from(mut entry: Variables) {
    // SAFETY: the list ends with a null, and its strings are writable and end with a NUL. The name is
    // written over the end of our own path, which is longer than it.
    unsafe {
        while !(*entry).is_null() && !CStr::from_ptr(*entry).to_bytes().starts_with(PRELOAD) {
            entry = entry.add(1);
        }
        if (*entry).is_null() {
            return;
        }
        match CStr::from_ptr(*entry).to_bytes().iter().position(|byte| *byte == b':') {
            Some(colon) => {
                *entry = (*entry).add(colon + 1 - PRELOAD.len());
                (*entry).copy_from_nonoverlapping(PRELOAD.as_ptr().cast(), PRELOAD.len());
            }
            None => {
                while !(*entry).is_null() {
                    *entry = *entry.add(1);
                    entry = entry.add(1);
                }
            }
        }
    }
}

fn take_role() -> Option<()> {
    let mut buffer = [0; size_of::<u64>() + FILTER_INSTRUCTIONS * INSTRUCTION_BYTES];
    let (packet, [first, second, ..]) = channel::receive(&mut buffer)?;
    let (role, filter) = packet.split_first_chunk()?;
    match install(filter) {
        Ok(listener) => {
            channel::report([protocol::RECORDING, 0, 0], Some(listener))?;
            // SAFETY: the descriptor is ours.
            unsafe { sys::own_call(Call::Close, [listener as usize]) };
        }
        Err(errno) => channel::report([protocol::NOT_RECORDING, errno, 0], None)?,
    }
    let table_of_probes = if u64::from_ne_bytes(*role) == protocol::SERVE {
        IS_SERVER.store(true, Ordering::Relaxed);
        first
    } else {
        // SAFETY: both descriptors are ours.
        unsafe {
            sys::own_call(Call::Dup2, [first as usize, channel::SOCKET as usize]);
            sys::own_call(Call::Close, [first as usize]);
        }
        second
    };
    if table_of_probes >= 0 {
        // SAFETY: the process has one thread, and the descriptor is ours.
        unsafe { probes::install(table_of_probes) };
    }
    Some(())
}

/// Gives the filter's listener, or `errno`.
fn install(filter: &[u8]) -> Result<c_int, c_int> {
    let length = (filter.len() / INSTRUCTION_BYTES) as u16;
    let program = sys::FilterProgram { length, instructions: filter.as_ptr() };
    let flags = sys::SECCOMP_FILTER_FLAG_NEW_LISTENER
        // The filter is no sandbox, so the kernel need not slow down speculation for it.
        | sys::SECCOMP_FILTER_FLAG_SPEC_ALLOW
        // This has no effect here, but kernels before 5.7 refuse it. Some cannot resume a call.
        | sys::SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
    // SAFETY: the kernel only reads the program.
    let result = unsafe {
        sys::own_call(Call::Prctl, [sys::PR_SET_NO_NEW_PRIVS, 1]);
        sys::own_call(Call::Seccomp, [sys::SECCOMP_SET_MODE_FILTER, flags, &raw const program as _])
    } as c_int;
    if result < 0 { Err(-result) } else { Ok(result) }
}

/// Stands in for glibc's function of this name, to hand it another `main` in a server.
///
/// # Safety
/// Only the executable's entry point calls this.
#[cfg_attr(shared_library, unsafe(no_mangle))]
pub unsafe extern "C" fn __libc_start_main(
    main: Main,
    argc: c_int,
    argv: Strings,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack_end: usize,
) -> c_int {
    let main = if IS_SERVER.load(Ordering::Relaxed) { server::instead_of(main) } else { main };
    // SAFETY: the next definition is glibc's, which has this signature. Our call of `dlsym` has returned
    // when its hit is forgotten.
    unsafe {
        probes::keep_hits();
        let start = mem::transmute::<*const c_void, StartMain>(sys::dlsym(
            sys::RTLD_NEXT,
            c"__libc_start_main".as_ptr(),
        ));
        probes::forget_hits();
        start(main, argc, argv, init, fini, loader_fini, stack_end)
    }
}
