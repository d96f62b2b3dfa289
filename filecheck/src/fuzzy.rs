//! Guesses what a pattern that was not found was meant to match.

use crate::lexical::is_blank;

/// How far into the searched range a guess may start.
const REACH: usize = 4096;
/// The most that the length of the example times the number of starts may come to.
const MAX_WORK: usize = REACH * 2048;
/// An edit weighs as much as this many skipped lines.
const LINES_PER_EDIT: f64 = 100.0;
/// From this many edits on, a guess is not worth showing.
const HOPELESS: f64 = 50.0;

/// The offset in `text` that looks most like `example`, by LLVM's measure.
pub fn intended_match(example: &[u8], text: &[u8]) -> Option<usize> {
    closest(example, text, HOPELESS)
}

/// The same, but only if more than half of `example` is there.
pub fn near_miss(example: &[u8], text: &[u8]) -> Option<usize> {
    closest(example, text, example.len() as f64 / 2.0)
}

/// The same, but only if more than a quarter of `example` is there.
pub fn likely_match(example: &[u8], text: &[u8]) -> Option<usize> {
    closest(example, text, HOPELESS.min(example.len() as f64 * 0.75))
}

fn closest(example: &[u8], text: &[u8], max_cost: f64) -> Option<usize> {
    let starts = &text[..text.len().min(REACH)];
    if starts.len() * example.len() > MAX_WORK {
        return None;
    }
    let mut distance = EditDistance::new(example);
    let (mut best, mut best_cost) = (None, max_cost);
    let mut lines = 0;
    for (at, &byte) in starts.iter().enumerate() {
        lines += u32::from(byte == b'\n');
        if is_blank(byte) {
            continue;
        }
        let window = &text[at..text.len().min(at + example.len())];
        let window = &window[..memchr::memchr(b'\n', window).unwrap_or(window.len())];
        let cost = |edits: usize| edits as f64 + f64::from(lines) / LINES_PER_EDIT;
        // The missing bytes alone rule out most starts.
        if cost(example.len() - window.len()) < best_cost {
            let cost = cost(distance.to(window));
            if cost < best_cost {
                (best, best_cost) = (Some(at), cost);
            }
        }
    }
    best
}

/// Levenshtein distances from one text, 64 cells of the table at a time (Myers's bit-vector algorithm).
struct EditDistance {
    len: usize,
    words: Vec<Word>,
}

struct Word {
    /// For each byte, the rows that hold it.
    rows_with: [u64; 256],
    /// The rows at which the current column grows, and shrinks, by one.
    up: u64,
    down: u64,
}

impl EditDistance {
    fn new(text: &[u8]) -> Self {
        let word = |bytes: &[u8]| {
            let mut rows_with = [0; 256];
            for (row, &byte) in bytes.iter().enumerate() {
                rows_with[usize::from(byte)] |= 1 << row;
            }
            Word { rows_with, up: 0, down: 0 }
        };
        Self { len: text.len(), words: text.chunks(64).map(word).collect() }
    }

    fn to(&mut self, other: &[u8]) -> usize {
        for word in &mut self.words {
            (word.up, word.down) = (u64::MAX, 0);
        }
        for &byte in other {
            let (mut carry_up, mut carry_down) = (1, 0);
            for word in &mut self.words {
                let equal = word.rows_with[usize::from(byte)];
                let vertical = equal | word.down;
                let equal = equal | carry_down;
                let horizontal = ((equal & word.up).wrapping_add(word.up) ^ word.up) | equal;
                let (grows, shrinks) = (word.down | !(horizontal | word.up), word.up & horizontal);
                let (next_grows, next_shrinks) = (grows << 1 | carry_up, shrinks << 1 | carry_down);
                (word.up, word.down) =
                    (next_shrinks | !(vertical | next_grows), next_grows & vertical);
                (carry_up, carry_down) = (grows >> 63, shrinks >> 63);
            }
        }
        // The last column starts at the other text's length.
        self.words.iter().enumerate().fold(other.len(), |distance, (index, word)| {
            let rows = u64::MAX >> (64 * (index + 1)).saturating_sub(self.len);
            distance + (word.up & rows).count_ones() as usize
                - (word.down & rows).count_ones() as usize
        })
    }
}
