//! The tool's memory as it is at the start of `main`, and the way back to it after a job.

use core::ffi::c_int;
use core::hint::black_box;
use core::ops::Range;

use crate::sys::{self, Call};

/// A multiple of any page size.
const PAGE: usize = 64 << 10;
const SMALLEST_PAGE: usize = 4 << 10;
/// Address space set aside for a job's allocations. A job that needs more grows the heap as usual.
const FRESH_HEAP: usize = 256 << 20;
/// How much of it stays resident between jobs. Zeroing a page is cheaper than getting a new one.
const KEPT_HEAP: usize = 8 << 20;
/// After this many jobs only one huge page stays, so that small jobs stop paying for a large one.
const JOBS_PER_RELEASE: usize = 16;
const HUGE_PAGE: usize = 2 << 20;
const LARGEST_STACK: usize = 1 << 30;
const STACK_GUARD: usize = 1 << 20;
/// With more writable memory than this, copying it back would cost more than a plain start.
const LARGEST_COPY: usize = 64 << 20;
const MAX_REGIONS: usize = 1024;
const MAX_LISTING: usize = 256 << 10;

type Region = Range<usize>;

/// Lives on the server's stack, which no job uses and which is never restored.
pub struct Snapshot {
    /// Every private, writable mapping: the data of all libraries, thread-local storage and the heap.
    regions: [Region; MAX_REGIONS],
    /// Where their contents are kept, one after the other.
    copy: usize,
    /// Untouched when a job starts, so they are zeroed and not copied.
    fresh_heap: Region,
    stack: Region,
    heap_end: usize,
    jobs: usize,
    /// The text of `/proc/self/maps` at the snapshot, and room to read it again after a job.
    layout: &'static [u8],
    spare: &'static mut [u8],
}

impl Snapshot {
    /// `None` if the process is not one that can be put back.
    ///
    /// # Safety
    /// The process has one thread, and from here on only jobs call into the tool or allocate.
    pub unsafe fn take() -> Option<Self> {
        let (fresh_heap, heap_end) = prepare_heap()?;
        let (layout, spare) = buffer(2 * MAX_LISTING)?.split_at_mut(MAX_LISTING);
        let own = layout.as_ptr().addr()..spare.as_ptr_range().end.addr();
        let regions = writable_regions(read_layout(spare)?, [fresh_heap.clone(), own])?;
        let size = regions.iter().map(Region::len).sum();
        let copy = map(Some(size).filter(|size| *size <= LARGEST_COPY)?, sys::MAP_POPULATE)?;
        let stack = map_stack()?;
        let layout = read_layout(layout)?;
        let snapshot = Self { regions, copy, fresh_heap, stack, heap_end, jobs: 0, layout, spare };
        for (live, saved, length) in snapshot.pairs() {
            // SAFETY: both are mapped for `length` bytes, and apart.
            unsafe { saved.copy_from_nonoverlapping(live, length) };
        }
        Some(snapshot)
    }

    pub fn stack_top(&self) -> usize {
        self.stack.end
    }

    /// An address above all that the last job allocated. `malloc` writes a header after each block
    /// that it takes from the top of the heap, so the last resident page marks the end.
    pub fn used_heap_end(&mut self) -> usize {
        // SAFETY: `sbrk(0)` only reads.
        let heap_end = unsafe { sys::sbrk(0) };
        let fresh = self.fresh_heap.clone();
        let residence = self.spare.get_mut(..fresh.len().div_ceil(SMALLEST_PAGE));
        let Some(residence) = residence.filter(|_| heap_end == self.heap_end) else {
            return heap_end;
        };
        // SAFETY: `residence` has a byte for each page of the range.
        if unsafe { sys::mincore(fresh.start, fresh.len(), residence.as_mut_ptr()) } != 0 {
            return heap_end;
        }
        let last = residence.iter().rposition(|page| page & 1 != 0);
        fresh.start + last.map_or(0, |last| (last + 1) * SMALLEST_PAGE)
    }

    /// `used_end` is from [`Self::used_heap_end`]. Fails if a job has changed one of the mappings that it
    /// started with.
    ///
    /// # Safety
    /// No job is running.
    pub unsafe fn restore(&mut self, used_end: usize) -> Option<()> {
        // SAFETY: this releases only heap that the last job added.
        unsafe { sys::brk(self.heap_end) };
        let mut gap_start = 0;
        // The gap below the stack is the stack's to grow into.
        for line in lines(self.layout).take_while(|line| !line.ends_with(b" [stack]")) {
            let mapping = range_of(line)?;
            if gap_start < mapping.start {
                // SAFETY: only the last job mapped anything here, such as files and threads' stacks.
                unsafe { sys::munmap(gap_start, mapping.start - gap_start) };
            }
            gap_start = mapping.end;
        }
        (read_layout(self.spare)? == self.layout).then_some(())?;
        for (live, saved, length) in self.pairs() {
            // SAFETY: the layout is unchanged, so both are mapped. The regions include this library's
            // data and glibc's, but the server relies on nothing there that was set after the
            // snapshot, and holds no reference into them.
            unsafe { live.copy_from_nonoverlapping(saved, length) };
        }
        let Region { start, end } = self.fresh_heap;
        self.jobs += 1;
        let most = if self.jobs.is_multiple_of(JOBS_PER_RELEASE) { HUGE_PAGE } else { KEPT_HEAP };
        let kept_end = used_end.min(start.next_multiple_of(HUGE_PAGE) + most);
        // SAFETY: only the last job used this memory, and `KEPT_HEAP` is less than `FRESH_HEAP`.
        unsafe { (start as *mut u8).write_bytes(0, kept_end - start) };
        [kept_end..end, self.stack.clone()].into_iter().try_for_each(|region| {
            // SAFETY: only the last job used this memory. It reads as zeros again.
            succeeded(unsafe { sys::madvise(region.start, region.len(), sys::MADV_DONTNEED) })
        })
    }

    /// The address of each region, that of its copy, and its length.
    fn pairs(&self) -> impl Iterator<Item = (*mut u8, *mut u8, usize)> {
        let regions = self.regions.iter().take_while(|region| !region.is_empty());
        regions.scan(self.copy, |saved, region| {
            *saved += region.len();
            Some((region.start as *mut u8, (*saved - region.len()) as *mut u8, region.len()))
        })
    }
}

fn succeeded(result: c_int) -> Option<()> {
    (result == 0).then_some(())
}

/// Grows the heap, which glibc is told never to trim, so that jobs allocate from huge pages at its top.
/// Returns those pages and the end of the heap, or `None` if the tool has another allocator.
fn prepare_heap() -> Option<(Region, usize)> {
    // The optimiser would drop an allocation that is not used.
    let top = black_box(sys::malloc(FRESH_HEAP));
    // SAFETY: the block is ours, and `sbrk(0)` only reads.
    let heap_end = unsafe {
        sys::free(top);
        sys::sbrk(0)
    };
    let end = top.addr() + FRESH_HEAP;
    (end..end + FRESH_HEAP).contains(&heap_end).then_some(())?;
    // Freeing has merged the block with the top of the heap, whose header lies just before it.
    let fresh = (top.addr() + 1).next_multiple_of(PAGE)..heap_end;
    // SAFETY: the advice changes no content. A kernel without huge pages refuses it, which is fine.
    unsafe { sys::madvise(fresh.start, fresh.len(), sys::MADV_HUGEPAGE) };
    Some((fresh, heap_end))
}

fn map(length: usize, flags: c_int) -> Option<usize> {
    // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
    let start = unsafe {
        sys::mmap(0, length, sys::PROT_READ_WRITE, sys::MAP_PRIVATE_ANONYMOUS | flags, -1, 0)
    };
    (start != usize::MAX).then_some(start)
}

fn buffer(length: usize) -> Option<&'static mut [u8]> {
    // SAFETY: the mapping is zeroed, never unmapped, and known to nobody else.
    Some(unsafe { core::slice::from_raw_parts_mut(map(length, 0)? as *mut u8, length) })
}

/// As large as that of a plain start, so that runaway recursion ends at the same depth.
fn map_stack() -> Option<Region> {
    let mut limits = [0; 2];
    succeeded(sys::getrlimit(sys::RLIMIT_STACK, &mut limits))?;
    let length = STACK_GUARD + limits[0].min(LARGEST_STACK);
    let start = map(length, sys::MAP_NORESERVE | sys::MAP_STACK)?;
    // SAFETY: the guard is the low end of the mapping just made.
    succeeded(unsafe { sys::mprotect(start, STACK_GUARD, sys::PROT_NONE) })?;
    Some(start + STACK_GUARD..start + length)
}

fn read_layout(buffer: &mut [u8]) -> Option<&[u8]> {
    let mut filled = 0;
    // SAFETY: the path is a C string, reads stay inside `buffer`, and the descriptor is ours.
    unsafe {
        let file = sys::own_call(Call::Open, [c"/proc/self/maps".as_ptr().addr()]) as c_int;
        while let count @ 1.. =
            sys::read(file, buffer.as_mut_ptr().add(filled).cast(), buffer.len() - filled)
        {
            filled += count.unsigned_abs();
        }
        succeeded(sys::close(file))?;
    }
    buffer.get(..filled).filter(|listing| listing.len() < buffer.len())
}

fn lines(layout: &[u8]) -> impl Iterator<Item = &[u8]> {
    layout.split(|byte| *byte == b'\n').filter(|line| !line.is_empty())
}

fn range_of(line: &[u8]) -> Option<Region> {
    let mut fields = line.split(|byte| matches!(byte, b'-' | b' '));
    let mut address = || usize::from_str_radix(str::from_utf8(fields.next()?).ok()?, 16).ok();
    Some(address()?..address()?)
}

/// The regions to save, followed by empty ones. `holes` are in order of address.
fn writable_regions(layout: &[u8], holes: [Region; 2]) -> Option<[Region; MAX_REGIONS]> {
    let mut regions = [const { 0..0 }; MAX_REGIONS];
    let mut free = regions.iter_mut();
    let mut add = |region: Region| {
        if region.is_empty() { Some(()) } else { free.next().map(|slot| *slot = region) }
    };
    for line in lines(layout) {
        let mut rest = range_of(line)?;
        match line.split(|byte| *byte == b' ').nth(1)? {
            _ if crate::probes::own(&rest) => continue,
            [_, b'w', _, b'p'] if !line.ends_with(b" [stack]") => {}
            // Shared memory would carry one job's writes to the next, or to another process.
            [_, b'w', _, b's'] => return None,
            _ => continue,
        }
        // The kernel merges neighbouring mappings, so a hole may lie inside one.
        for hole in &holes {
            add(rest.start..rest.end.min(hole.start))?;
            rest.start = rest.start.max(hole.end);
        }
        add(rest)?;
    }
    Some(regions)
}
