//! Finding a process's own addresses in its output. They differ from one plain start to the next.

use std::ops::Range;

use super::job::Output;

/// The end of user space on 64-bit Linux.
const ADDRESS_LIMIT: u64 = 1 << 48;
/// Linux maps every part of a position-independent program above this.
pub const LOWEST_RANDOM_MAPPING: u64 = 1 << 32;

/// Where a process has, or may have, its code and data.
#[derive(Debug)]
pub struct AddressRanges(Vec<Range<u64>>);

impl AddressRanges {
    /// Everywhere that a program may be mapped, if none of it lies below `lowest`.
    pub fn above(lowest: u64) -> Self {
        Self(std::iter::once(lowest..ADDRESS_LIMIT).collect())
    }

    /// Where a warm job had its code and data.
    ///
    /// The heap of an executable with a fixed address lies among ordinary 32-bit constants, so it counts
    /// only up to `heap_end`. The other mappings get a `margin`, for those that the job added.
    #[cfg(warm_start)]
    pub fn of_job(server: &ServerMappings, heap_end: u64, margin: u64) -> Self {
        let widen = |range: &Range<u64>| {
            range.start.saturating_sub(margin).max(LOWEST_RANDOM_MAPPING)..range.end + margin
        };
        Self(
            server
                .high
                .iter()
                .map(widen)
                .chain(std::iter::once(server.heap_start..heap_end))
                .collect(),
        )
    }

    /// Whether `output` has a number in these ranges, written as LLVM writes pointers. It may still be
    /// a constant: only another start of the program can tell.
    pub fn appear_in(&self, output: &Output) -> bool {
        let mut numbers = hex_numbers(&output.stdout).chain(hex_numbers(&output.stderr));
        numbers.any(|number| self.0.iter().any(|range| range.contains(&number)))
    }
}

/// The parts of a server's address space that are placed at random.
#[cfg(warm_start)]
#[derive(Debug, Default)]
pub struct ServerMappings {
    heap_start: u64,
    high: Vec<Range<u64>>,
}

#[cfg(warm_start)]
impl ServerMappings {
    /// Reads the text of `/proc/PID/maps`.
    pub fn parse(listing: &str) -> Self {
        let range = |line: &str| {
            let (start, end) = line.split(' ').next()?.split_once('-')?;
            Some(u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?)
        };
        let heap = listing.lines().find(|line| line.ends_with("[heap]")).and_then(range);
        let is_random =
            |range: &Range<u64>| (LOWEST_RANDOM_MAPPING..ADDRESS_LIMIT).contains(&range.start);
        Self {
            heap_start: heap.map_or(0, |heap| heap.start),
            high: listing.lines().filter_map(range).filter(is_random).collect(),
        }
    }
}

fn hex_numbers(text: &[u8]) -> impl Iterator<Item = u64> {
    memchr::memmem::find_iter(text, "0x").filter_map(|at| {
        let rest = &text[at + 2..];
        let length = rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        u64::from_str_radix(str::from_utf8(&rest[..length]).ok()?, 16).ok()
    })
}
