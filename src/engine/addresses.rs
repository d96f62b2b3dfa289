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

    /// The mappings that a `/proc/PID/maps` lists, with room for the heap to grow by `growth` bytes.
    #[cfg(warm_start)]
    pub fn mapped(listing: &str, growth: u64) -> Self {
        let range = |line: &str| {
            let (start, end) = line.split(' ').next()?.split_once('-')?;
            let [start, end] = [start, end].map(|hex| u64::from_str_radix(hex, 16).ok());
            Some(start?..end? + if line.ends_with("[heap]") { growth } else { 0 })
        };
        Self(listing.lines().filter_map(range).collect())
    }

    /// Whether `output` has a number in these ranges, written as LLVM writes pointers. It may still be
    /// a constant: only another start of the program can tell.
    pub fn appear_in(&self, output: &Output) -> bool {
        let mut numbers = hex_numbers(&output.stdout).chain(hex_numbers(&output.stderr));
        numbers.any(|number| self.0.iter().any(|range| range.contains(&number)))
    }
}

fn hex_numbers(text: &[u8]) -> impl Iterator<Item = u64> {
    memchr::memmem::find_iter(text, "0x").filter_map(|at| {
        let rest = &text[at + 2..];
        let length = rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        u64::from_str_radix(str::from_utf8(&rest[..length]).ok()?, 16).ok()
    })
}
