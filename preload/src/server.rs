//! The server: takes the place of the tool's `main`, and runs one job at a time.

use core::ffi::{c_char, c_int, c_void};
use core::sync::atomic::{AtomicPtr, Ordering};
use core::{mem, ptr};

use crate::protocol::{self, REQUEST_BYTES, REQUEST_DESCRIPTORS, REQUEST_STRINGS};
use crate::snapshot::Snapshot;
use crate::sys::{self, Call};
use crate::{channel, probes};

pub type Strings = *const *const c_char;
pub type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;

static REAL_MAIN: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

/// A `main` that serves jobs, each of which calls the real one.
pub fn instead_of(real_main: Main) -> Main {
    extern "C" fn main(_: c_int, _: Strings, _: Strings) -> c_int {
        serve();
        sys::_exit(0)
    }
    REAL_MAIN.store(real_main as *mut c_void, Ordering::Relaxed);
    main
}

fn serve() -> Option<()> {
    // SAFETY: atomcheck sends no request to a process with a second thread.
    let mut snapshot = unsafe { Snapshot::take()? };
    probes::keep_hits();
    channel::report([protocol::READY, 0, 0], None)?;
    let mut text = [0; REQUEST_BYTES];
    let mut last_job = None;
    loop {
        let request = JobRequest::receive(&mut text);
        // The last job is reaped only now. Until this request, atomcheck might still have sent a
        // signal to its id, which must not belong to another process by then.
        if let Some(pid) = last_job {
            sys::waitid(sys::P_PID, pid, &mut sys::ChildInfo::default(), sys::WEXITED);
        }
        let request = request?;
        // SAFETY: the last job has ended, and atomcheck has read its hits.
        unsafe { probes::forget_hits() };
        let (pid, end) = request.run(snapshot.stack_top())?;
        last_job = Some(pid);
        let used_end = snapshot.used_heap_end();
        let heap_mib = used_end.div_ceil(1 << 20) as i32;
        let outcome = match end.code {
            // SAFETY: the job has ended, with all its threads.
            sys::CLD_EXITED if unsafe { snapshot.restore(used_end) }.is_some() => protocol::EXITED,
            sys::CLD_EXITED => protocol::EXITED_LAST,
            _ => protocol::SIGNALLED,
        };
        channel::report([outcome, end.status, heap_mib], None)?;
    }
}

struct JobRequest {
    argc: usize,
    /// The arguments, a null, the environment and a null. They point into the text of the request.
    strings: [*const c_char; REQUEST_STRINGS + 2],
    descriptors: [c_int; REQUEST_DESCRIPTORS],
}

impl JobRequest {
    /// `None` once atomcheck has closed the socket.
    fn receive(buffer: &mut [u8; REQUEST_BYTES]) -> Option<Self> {
        let (packet, descriptors) = channel::receive(buffer)?;
        (!descriptors.contains(&-1)).then_some(())?;
        let (argc, text) = packet.split_first_chunk()?;
        let argc = u32::from_ne_bytes(*argc) as usize;
        let mut strings = [ptr::null(); _];
        for (index, string) in text.split_inclusive(|byte| *byte == 0).enumerate() {
            *strings.get_mut(index + usize::from(index >= argc))? = string.as_ptr().cast();
        }
        Some(Self { argc, strings, descriptors })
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
    // process's copies; replacing stdin also closes its copy of the socket. No other thread can use
    // `environ` while it is set.
    unsafe {
        let request = &*(request as *const JobRequest);
        let [streams @ .., directory] = request.descriptors;
        let pid = sys::own_call(Call::Getpid, []) as c_int;
        if sys::own_call(Call::Setpgid, [0, 0]) != 0
            || sys::own_call(Call::Fchdir, [directory as usize]) != 0
            || channel::report([protocol::STARTED, pid, 0], None).is_none()
        {
            sys::_exit(1);
        }
        for (number, stream) in (0..).zip(streams) {
            sys::dup2(stream, number);
        }
        for descriptor in request.descriptors {
            sys::close(descriptor);
        }
        let main = mem::transmute::<*mut c_void, Main>(REAL_MAIN.load(Ordering::Relaxed));
        sys::environ = request.strings.as_ptr().add(request.argc + 1);
        sys::exit(main(request.argc as c_int, request.strings.as_ptr(), sys::environ))
    }
}
