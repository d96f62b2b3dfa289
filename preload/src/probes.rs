//! Noting which functions a job executes.
//!
//! A probe is a `call` that is written over the start of a function. The first call of the function
//! arrives at [`trampoline`], which marks it in a table that atomcheck shares, puts the function's own
//! bytes back and returns to them. A breakpoint would do the same with a signal, at several times the
//! cost, and LLVM has a handler of its own for that signal.
//!
//! # Safety argument
//!
//! - atomcheck asks for probes only where nothing can run the covered bytes before the function's start
//!   does, and the library compares those bytes with the table before it writes any.
//! - At a function's start nothing below the stack pointer is in use. The trampoline keeps every register.
//! - The bytes go back in one atomic write, so another thread runs either the probe or the function.
//! - A server puts probes in again only between jobs. It does not restore the code or the table.

use core::arch::{asm, naked_asm};
use core::ffi::{CStr, c_int};
use core::ops::Range;
use core::sync::atomic::{AtomicPtr, AtomicU8, Ordering};
use core::{ptr, slice};

use crate::protocol::{PROBE_BYTES, Probe, ProbeHeader, ProbedFile, file_name_hash};
use crate::sys::{self, Call};

const PAGE: usize = 4 << 10;
const CACHE_LINE: usize = 64;
const NOT_HIT: u8 = 0;
const HIT: u8 = 1;
/// Before `main`, and so for every job of a server.
const HIT_FOR_GOOD: u8 = 2;

static TABLE: AtomicPtr<ProbeHeader> = AtomicPtr::new(ptr::null_mut());

/// The parts of the shared table.
struct Table {
    files: &'static [ProbedFile],
    probes: &'static [Probe],
    marks: &'static [AtomicU8],
}

impl Table {
    fn get() -> Option<Self> {
        // SAFETY: the table is never unmapped, and has the layout that `ProbeHeader` describes.
        unsafe {
            let header = TABLE.load(Ordering::Relaxed).as_ref()?;
            let files = ptr::from_ref(header).add(1).cast::<ProbedFile>();
            let probes = files.add(header.files as usize).cast::<Probe>();
            let count = header.probes as usize;
            Some(Self {
                files: slice::from_raw_parts(files, header.files as usize),
                probes: slice::from_raw_parts(probes, count),
                marks: slice::from_raw_parts(probes.add(count).cast(), count),
            })
        }
    }

    fn part_of(&self, file: &ProbedFile) -> (&'static [Probe], &'static [AtomicU8]) {
        let part = file.first as usize..file.end as usize;
        (&self.probes[part.clone()], &self.marks[part])
    }

    /// The pages that hold a file's probes.
    fn pages_of(&self, file: &ProbedFile) -> Range<usize> {
        let (probes, _) = self.part_of(file);
        let [first, last] = [probes.first(), probes.last()]
            .map(|probe| probe.map_or(0, |probe| place_of(file, probe).addr()));
        first / PAGE * PAGE..(last + PROBE_BYTES).next_multiple_of(PAGE)
    }
}

fn place_of(file: &ProbedFile, probe: &Probe) -> *mut [u8; PROBE_BYTES] {
    (file.base.load(Ordering::Relaxed) + probe.address as usize) as *mut _
}

/// Puts in the probes of the table in `descriptor`, and closes that. The table tells whether all went in.
///
/// # Safety
/// The process has one thread, and the descriptor is the caller's.
pub unsafe fn install(descriptor: c_int) -> Option<()> {
    // SAFETY: a new mapping disturbs nothing, and atomcheck has filled the file.
    let header = unsafe {
        let length = sys::own_call(Call::Lseek, [descriptor as usize, 0, sys::SEEK_END]) as usize;
        let start = sys::mmap(0, length, sys::PROT_READ_WRITE, sys::MAP_SHARED, descriptor, 0);
        sys::own_call(Call::Close, [descriptor as usize]);
        (start != usize::MAX).then(|| &*(start as *const ProbeHeader))?
    };
    TABLE.store(ptr::from_ref(header).cast_mut(), Ordering::Relaxed);
    let table = Table::get()?;
    for file in table.files {
        let base = loaded_at(file.name_hash)?;
        file.base.store(base, Ordering::Relaxed);
        let (pages, (probes, _)) = (table.pages_of(file), table.part_of(file));
        file.jump.store(map_jump(base, &pages)?, Ordering::Relaxed);
        // SAFETY: the pages stay readable and executable. The first call fails unless all are mapped.
        unsafe {
            let access = (sys::PROT_READ_WRITE | sys::PROT_EXEC) as usize;
            (sys::own_call(Call::Mprotect, [pages.start, pages.len(), access]) == 0)
                .then_some(())?;
            if probes.len() > pages.len() / PAGE {
                // One call copies the pages sooner than a fault on each.
                sys::madvise(pages.start, pages.len(), sys::MADV_POPULATE_WRITE);
            }
            probes.iter().all(|probe| *place_of(file, probe) == probe.original).then_some(())?;
            probes.iter().for_each(|probe| put_in(file, probe));
        }
    }
    header.is_installed.store(1, Ordering::Relaxed);
    Some(())
}

/// Makes the hits so far count for every later job.
pub fn keep_hits() {
    for mark in Table::get().map_or(&[][..], |table| table.marks) {
        if mark.load(Ordering::Relaxed) == HIT {
            mark.store(HIT_FOR_GOOD, Ordering::Relaxed);
        }
    }
}

/// Forgets the hits since [`keep_hits`], and puts their probes in again.
///
/// # Safety
/// No other thread or job is running, and no function that was hit since is.
pub unsafe fn forget_hits() {
    let Some(table) = Table::get() else { return };
    for file in table.files {
        let (probes, marks) = table.part_of(file);
        for (probe, mark) in probes.iter().zip(marks) {
            if mark.load(Ordering::Relaxed) == HIT {
                mark.store(NOT_HIT, Ordering::Relaxed);
                // SAFETY: it was in before.
                unsafe { put_in(file, probe) };
            }
        }
    }
}

/// Whether a mapping is writable only for the probes' sake.
pub fn own(mapping: &Range<usize>) -> bool {
    Table::get().is_some_and(|table| {
        mapping.start == TABLE.load(Ordering::Relaxed).addr()
            || table.files.iter().map(|file| table.pages_of(file)).any(|pages| pages == *mapping)
    })
}

/// # Safety
/// The file's pages are writable, and nothing is running the function.
unsafe fn put_in(file: &ProbedFile, probe: &Probe) {
    const CALL: u8 = 0xe8;
    let place = place_of(file, probe);
    let distance = file.jump.load(Ordering::Relaxed).wrapping_sub(place.addr() + PROBE_BYTES);
    let [a, b, c, d] = (distance as u32).to_le_bytes();
    // SAFETY: the caller's.
    unsafe { *place = [CALL, a, b, c, d] };
}

fn loaded_at(name_hash: u64) -> Option<usize> {
    // SAFETY: the loader has finished its list, and each entry has a name.
    unsafe {
        let mut files = core::iter::successors(sys::_r_debug.first.as_ref(), |it| it.next.as_ref());
        let found =
            files.find(|it| file_name_hash(CStr::from_ptr(it.name).to_bytes()) == name_hash);
        found.map(|file| file.base)
    }
}

/// A jump to the trampoline, within reach of a `call` from `pages`.
fn map_jump(base: usize, pages: &Range<usize>) -> Option<usize> {
    const JUMP_TO_NEXT_WORD: [u8; 8] = [0xff, 0x25, 2, 0, 0, 0, 0, 0];
    let hint = base.saturating_sub(1 << 20);
    // SAFETY: without `MAP_FIXED` the page replaces nothing, and so is ours to write.
    unsafe {
        let page = sys::mmap(hint, PAGE, sys::PROT_READ_WRITE, sys::MAP_PRIVATE_ANONYMOUS, -1, 0);
        let is_near = |address: &usize| address.abs_diff(page) < i32::MAX as usize;
        [pages.start, pages.end].iter().all(is_near).then_some(())?;
        *(page as *mut [[u8; 8]; 2]) =
            [JUMP_TO_NEXT_WORD, (trampoline as *const ()).addr().to_le_bytes()];
        let access = (sys::PROT_READ | sys::PROT_EXEC) as usize;
        (sys::own_call(Call::Mprotect, [page, PAGE, access]) == 0).then_some(page)
    }
}

/// Calls [`hit`] with the start of the function whose probe led here, and returns to that start.
#[unsafe(naked)]
unsafe extern "C" fn trampoline() {
    naked_asm!(
        "pushfq",
        ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp",
        "push \\register",
        ".endr",
        "mov rbp, rsp",
        "and rsp, -16",
        "sub rsp, 256",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
        "movaps [rsp + 16 * \\number], xmm\\number",
        ".endr",
        "sub qword ptr [rbp + 88], {length}",
        "mov rdi, [rbp + 88]",
        "call {hit}",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
        "movaps xmm\\number, [rsp + 16 * \\number]",
        ".endr",
        "mov rsp, rbp",
        ".irp register, rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax",
        "pop \\register",
        ".endr",
        "popfq",
        "ret",
        length = const PROBE_BYTES,
        hit = sym hit,
    )
}

/// Calls nothing of glibc's, which could change the upper halves of the vector registers.
extern "C" fn hit(address: usize) {
    let Some(table) = Table::get() else { return };
    for file in table.files {
        let (probes, marks) = table.part_of(file);
        if let Ok(index) = probes.binary_search_by_key(&address, |it| place_of(file, it).addr()) {
            marks[index].store(HIT, Ordering::Relaxed);
            // SAFETY: the probe was put in, so its page is writable.
            return unsafe { take_out(address, probes[index].original) };
        }
    }
}

/// # Safety
/// A probe was put in at `address`.
unsafe fn take_out(address: usize, original: [u8; PROBE_BYTES]) {
    let word = address.min(address / CACHE_LINE * CACHE_LINE + CACHE_LINE - 8);
    if address + PROBE_BYTES > word + 8 {
        // SAFETY: the caller's. Only a function whose call spoils the record has its probe across lines.
        return unsafe { *(address as *mut [u8; PROBE_BYTES]) = original };
    }
    let ([a, b, c, d, e], shift) = (original, 8 * (address - word));
    let ours = u64::from_le_bytes([a, b, c, d, e, 0, 0, 0]) << shift;
    // SAFETY: the word is in the probe's page. Its other bytes may be another probe's, so they are kept.
    unsafe {
        asm!(
            "mov rax, [{word}]",
            "2:",
            "mov {new}, rax",
            "and {new}, {others}",
            "or {new}, {ours}",
            "lock cmpxchg [{word}], {new}",
            "jne 2b",
            word = in(reg) word,
            others = in(reg) !(0xff_ffff_ffff_u64 << shift),
            ours = in(reg) ours,
            new = out(reg) _,
            out("rax") _,
            options(nostack),
        );
    }
}
