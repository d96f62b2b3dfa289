//! The library that atomcheck preloads into a tool, to record what it does and to start it warm.
//!
//! To record, it installs the seccomp filter that atomcheck sends, and hands back the filter's listener.
//! atomcheck does the rest from outside. The library also turns what needs no system call, the clock and
//! random numbers, into calls that the filter sees.
//!
//! For `--affected` it also notes which functions run. `probes.rs` has that, with its own safety argument.
//!
//! To serve warm starts, it takes the place of `main`: the tool is loaded and relocated, and its static
//! initialisers have run. Each job is then a child process that calls the real `main`.
//!
//! A `fork` would copy the page tables, fault in again every page of code that the job touches, and
//! tear it all down: a third of a typical job. So the child shares the server's address space, as
//! after `vfork`, while the server sleeps, and the server then puts the memory back as it was.
//! Everything else that a process has (descriptors, signal handlers, directory, group, limits) is the
//! child's own, and ends with it. Whenever the server cannot go on it exits, and atomcheck starts the
//! job plainly.
//!
//! `build.rs` compiles this source a second time, with `cfg(shared_library)`. The ordinary build
//! exports only that library's bytes and the [`protocol`], so none of the unsafe code here ever runs
//! in atomcheck's own process.
//!
//! # Safety argument
//!
//! - The initialiser may run before glibc's, so it makes its system calls directly and uses no state of
//!   glibc's. The process has one thread then.
//! - The server and a job never use the memory at the same time: `CLONE_VFORK` suspends the server, which
//!   then waits until every thread of the job has ended. atomcheck sends no request to a server with a
//!   second thread.
//! - What the server needs from one job to the next is on the process's original stack, or in mappings
//!   that it made itself. Jobs run on another stack, and a restore overwrites neither.
//! - The server does have state in the restored memory: this library's data, and glibc's. It is all set
//!   before the snapshot, so a restore writes the same values back. The server never allocates after
//!   the snapshot, which `no_std` ensures, and never reads `errno`.
//! - Whatever a job has mapped is unmapped, and only its own data and glibc's refer to that. Memory is
//!   restored only if the list of mappings is then exactly what it was, so every copy is between mapped
//!   ranges. After a job that died by a signal, the server takes no other.
//!
//! # What this assumes beyond glibc's contract
//!
//! glibc promises a child that shares its parent's memory little more than `exec` and `_exit`. Running
//! a whole program there relies on how glibc and Linux are implemented:
//!
//! - The executable starts through the dynamic symbol `__libc_start_main`, with glibc's arguments.
//! - All of glibc's state is in private, writable mappings, so copying those back undoes `malloc`,
//!   stdio, threads, `dlopen`, `exit` and the destructors that it ran, and `brk` undoes the growth of
//!   the heap.
//! - The child may use the server's thread descriptor. The thread id recorded there is the server's,
//!   and the stack bounds are not the job's. That is harmless while the id only marks who holds a lock.
//!   It would break robust and priority-inheriting mutexes, which LLVM does not use.
//! - The kernel does not write to that memory unasked. Restartable sequences would, so they are off.
//! - The `glibc.malloc` tunables keep every allocation on the `brk` heap, and `malloc` keeps no data in
//!   the heap's free top beyond its header.
//! - Static initialisers depend only on the executable, its libraries and the environment, and not on
//!   the arguments, the directory, `LIT_CURRENT_TESTCASE`, the process id or the time. A server is
//!   replaced when a file that they read changes. Before glibc 2.34 the recorder may miss the initialisers
//!   of shared libraries, because only one library can be initialised first, and libpthread asks for that.
//!
//! No test can prove these for another glibc or processor. `make conformance` compares warm starts with
//! plain ones, and `build.rs` lists the targets on which that has been done.

#![cfg(tested_target)]
#![no_std]
#![allow(unsafe_code)]
#![cfg_attr(not(shared_library), allow(dead_code, reason = "only the shared library runs it"))]

mod channel;
#[cfg(not(shared_library))]
mod layout_checks;
mod probes;
pub mod protocol;
mod server;
mod snapshot;
mod start;
mod sys;
mod unseen;

/// The shared library to preload.
#[cfg(not(shared_library))]
pub const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));

#[cfg(shared_library)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    sys::_exit(1)
}
