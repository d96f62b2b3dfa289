//! The server: takes the place of the tool's `main`, and runs one job at a time.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::{AtomicPtr, Ordering};
use core::{mem, ptr};

use crate::protocol::{self, REQUEST_ARGUMENTS, REQUEST_BYTES, REQUEST_DESCRIPTORS};
use crate::snapshot::Snapshot;
use crate::sys;

type Strings = *const *const c_char;
type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;
type StartMain = unsafe extern "C" fn(Main, c_int, Strings, usize, usize, usize, usize) -> c_int;

const SOCKET: c_int = 0;
/// What atomcheck adds to the server's environment. A job that sets one of them starts plainly.
const OUR_VARIABLES: [&CStr; 3] = [c"LD_PRELOAD", c"LD_BIND_NOW", c"GLIBC_TUNABLES"];

static REAL_MAIN: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

/// Stands in for glibc's function of this name, to hand it another `main`.
///
/// # Safety
/// Only the executable's entry point calls this.
#[cfg_attr(shared_library, unsafe(no_mangle))]
#[cfg_attr(not(shared_library), allow(dead_code, reason = "only the shared library exports it"))]
pub unsafe extern "C" fn __libc_start_main(
    main: Main,
    argc: c_int,
    argv: Strings,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack_end: usize,
) -> c_int {
    REAL_MAIN.store(main as *mut c_void, Ordering::Relaxed);
    // SAFETY: the next definition is glibc's, which has this signature.
    unsafe {
        let start = mem::transmute::<*const c_void, StartMain>(sys::dlsym(
            sys::RTLD_NEXT,
            c"__libc_start_main".as_ptr(),
        ));
        start(instead_of_main, argc, argv, init, fini, loader_fini, stack_end)
    }
}

extern "C" fn instead_of_main(_: c_int, _: Strings, _: Strings) -> c_int {
    serve();
    sys::_exit(0)
}

fn serve() -> Option<()> {
    // SAFETY: the names are C strings. Atomcheck sends no request to a process with a second thread.
    let mut snapshot = unsafe {
        // Do not serve a sanitized tool: a sanitizer tracks stacks and memory in ways that we would break.
        sys::dlsym(sys::RTLD_DEFAULT, c"__sanitizer_set_report_path".as_ptr())
            .is_null()
            .then_some(())?;
        sys::dlerror();
        for name in OUR_VARIABLES {
            sys::unsetenv(name.as_ptr());
        }
        Snapshot::take()?
    };
    report([protocol::READY, 0, 0]);
    let mut text = [0; REQUEST_BYTES];
    let mut last_job = None;
    loop {
        let request = JobRequest::receive(&mut text);
        // The last job is reaped only now. Until this request, atomcheck might still have sent a
        // signal to its id, which must not belong to another process by then.
        if let Some(pid) = last_job {
            sys::waitid(sys::P_PID, pid, &mut sys::ChildInfo::default(), sys::WEXITED);
        }
        let (pid, end) = request?.run(snapshot.stack_top())?;
        last_job = Some(pid);
        let heap_mib = snapshot.used_heap_end().div_ceil(1 << 20) as i32;
        let outcome = match end.code {
            // SAFETY: the job has ended, with all its threads.
            sys::CLD_EXITED if unsafe { snapshot.restore() }.is_some() => protocol::EXITED,
            sys::CLD_EXITED => protocol::EXITED_LAST,
            _ => protocol::SIGNALLED,
        };
        report([outcome, end.status, heap_mib]);
    }
}

fn report(packet: [i32; 3]) {
    // SAFETY: the length is the packet's.
    unsafe { sys::write(SOCKET, packet.as_ptr().cast(), size_of_val(&packet)) };
}

struct JobRequest {
    argc: c_int,
    /// Points into the text of the request, and ends with a null.
    argv: [*const c_char; REQUEST_ARGUMENTS + 1],
    descriptors: [c_int; REQUEST_DESCRIPTORS],
}

impl JobRequest {
    /// `None` once atomcheck has closed the socket.
    fn receive(text: &mut [u8; REQUEST_BYTES]) -> Option<Self> {
        let mut attached = sys::ControlMessage::default();
        let mut message = sys::MessageHeader {
            name: [0; 2],
            buffer: &[text.as_mut_ptr() as usize, text.len()],
            buffers: 1,
            control: &mut attached,
            control_length: size_of::<sys::ControlMessage>(),
            flags: 0,
        };
        // SAFETY: the message describes two buffers that outlive the call.
        let length = usize::try_from(unsafe { sys::recvmsg(SOCKET, &mut message, 0) }).ok()?;
        (attached.length == size_of::<sys::ControlMessage>()).then_some(())?;
        let mut request =
            Self { argc: 0, argv: [ptr::null(); _], descriptors: attached.descriptors };
        let arguments = text.get(..length)?.split_inclusive(|byte| *byte == 0);
        for (slot, argument) in request.argv.iter_mut().zip(arguments) {
            *slot = argument.as_ptr().cast();
            request.argc += 1;
        }
        Some(request)
    }

    /// Returns when the job has ended, and leaves it to be reaped.
    fn run(self, stack_top: usize) -> Option<(c_int, sys::ChildInfo)> {
        let flags = sys::CLONE_VM | sys::CLONE_VFORK | sys::SIGCHLD;
        // SAFETY: the child has a stack of its own, and `CLONE_VFORK` holds this process, and so
        // `self`, still until the child is done with the memory.
        let pid = unsafe { sys::clone(become_job, stack_top, flags, &raw const self as usize) };
        let mut end = sys::ChildInfo::default();
        let ended =
            pid > 0 && sys::waitid(sys::P_PID, pid, &mut end, sys::WEXITED | sys::WNOWAIT) == 0;
        for descriptor in self.descriptors {
            // SAFETY: the request owns its descriptors.
            unsafe { sys::close(descriptor) };
        }
        ended.then_some((pid, end))
    }
}

extern "C" fn become_job(request: usize) -> c_int {
    // SAFETY: `JobRequest::run` passes itself, and `REAL_MAIN` holds a `Main`. The descriptors are this
    // process's copies; replacing stdin also closes its copy of the socket. No other thread can write
    // `environ` while it is read.
    unsafe {
        let request = &*(request as *const JobRequest);
        let [streams @ .., directory] = request.descriptors;
        if sys::setpgid(0, 0) != 0 || sys::fchdir(directory) != 0 {
            sys::_exit(1);
        }
        report([protocol::STARTED, sys::getpid(), 0]);
        for (number, stream) in (0..).zip(streams) {
            sys::dup2(stream, number);
        }
        for descriptor in request.descriptors {
            sys::close(descriptor);
        }
        let main = mem::transmute::<*mut c_void, Main>(REAL_MAIN.load(Ordering::Relaxed));
        sys::exit(main(request.argc, request.argv.as_ptr(), sys::environ))
    }
}
