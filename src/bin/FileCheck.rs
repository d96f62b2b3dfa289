//! A drop-in for LLVM's `FileCheck`. It shares one file with `atomcheck`, and links nothing else of it.
//!
//! Most calls take less time than starting a process, so it does without Rust's runtime set-up and
//! without loading `libgcc_s`. Together they would add half to the time of a small check.

#![no_main]
#![allow(unsafe_code)]

#[path = "../cli/filecheck.rs"]
mod cli;

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
// SAFETY: nothing is declared. This only links the unwinder statically.
unsafe extern "C" {}

// SAFETY: with `no_main`, no other symbol has this name.
#[unsafe(no_mangle)]
extern "C" fn main(argc: c_int, argv: *const *const c_char) -> c_int {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    use_huge_pages();
    // SAFETY: the C runtime passes `argc` pointers to strings that end in NUL and outlive `main`.
    let word = |index| unsafe { CStr::from_ptr(*argv.offset(index)) };
    let words = (0..argc as isize).map(|index| OsStr::from_bytes(word(index).to_bytes()));
    cli::main(words).into()
}

/// Puts the heap, but for its start, on huge pages: on large files, page faults cost more than checking does.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn use_huge_pages() {
    const HUGE_PAGE: usize = 2 << 20;
    /// A small check stays within this, and is spared the clearing of a huge page.
    const START: usize = 128 << 10;
    const HEAP: usize = 16 * HUGE_PAGE;
    // SAFETY: there is one thread, and glibc's allocator copes with a break that has moved. The rest is advice.
    unsafe {
        let end = libc::sbrk(0);
        let boundary = (end.addr() + START).next_multiple_of(HUGE_PAGE);
        libc::sbrk((boundary - START - end.addr()) as isize);
        libc::mallopt(libc::M_TOP_PAD, (START + HEAP) as c_int);
        libc::mallopt(libc::M_MMAP_THRESHOLD, HEAP as c_int);
        libc::free(std::hint::black_box(libc::malloc(1)));
        libc::madvise(end.with_addr(boundary), HEAP, libc::MADV_HUGEPAGE);
    }
}
