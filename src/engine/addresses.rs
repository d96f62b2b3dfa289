//! Finding a process's own addresses in its output. They differ from one plain start to the next.

use std::ops::Range;

/// Where Linux puts the parts of a process that it places at random. The exception is the heap of an
/// executable with a fixed address, which follows that.
pub const RANDOM_MAPPINGS: Range<u64> = 1 << 44..1 << 47;
/// Address space that a job may map beside the server's, such as files and the stacks of threads.
const MARGIN: u64 = 16 << 30;

/// Whether a number in a job's output is one of its addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sighting {
    None,
    /// Only another start of the program can tell it from a constant.
    Possible,
    Certain,
}

/// Where a warm job had its code and data.
#[derive(Clone, Debug, Default)]
pub struct ServerMappings {
    /// Set the end after each job. The heap may lie among ordinary 32-bit constants.
    pub heap: Range<u64>,
    others: std::sync::Arc<[Range<u64>]>,
}

impl ServerMappings {
    /// Reads the text of `/proc/PID/maps`.
    pub fn parse(listing: &str) -> Self {
        let range = |line: &str| {
            let (start, end) = line.split(' ').next()?.split_once('-')?;
            Some(u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?)
        };
        let heap = listing.lines().find(|line| line.ends_with("[heap]")).and_then(range);
        let is_random = |range: &Range<u64>| RANDOM_MAPPINGS.contains(&range.start);
        // Jobs have a stack of their own. The server's lies near the constant 0x7fffffffffff.
        let others = listing.lines().filter(|line| !line.ends_with("[stack]")).filter_map(range);
        Self { heap: heap.unwrap_or_default(), others: others.filter(is_random).collect() }
    }

    pub fn classify(&self, number: u64) -> Sighting {
        let is_near =
            |range: &Range<u64>| (range.start - MARGIN..range.end + MARGIN).contains(&number);
        match RANDOM_MAPPINGS.contains(&number) {
            true if self.others.iter().any(|range| range.contains(&number)) => Sighting::Certain,
            true if self.others.iter().any(is_near) => Sighting::Possible,
            _ if self.heap.contains(&number) => Sighting::Possible,
            _ => Sighting::None,
        }
    }
}

/// The numbers in `text` that are written as LLVM writes pointers.
pub fn hex_numbers(text: &[u8]) -> impl Iterator<Item = u64> {
    memchr::memmem::find_iter(text, "0x").filter_map(|at| {
        let rest = &text[at + 2..];
        let length = rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        u64::from_str_radix(str::from_utf8(&rest[..length]).ok()?, 16).ok()
    })
}
