//! Wait instructions: which counters they name, and how far each must fall.

use std::fmt;

use bstr::ByteSlice;

use super::words;

/// A hardware counter of operations in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Counter {
    Vm,
    Vs,
    Exp,
    Lgkm,
    Load,
    Store,
    Sample,
    Bvh,
    Ds,
    Km,
    X,
    Async,
    Tensor,
}

impl Counter {
    /// Every counter, in the order of declaration.
    pub const ALL: [Self; 13] = {
        use Counter::*;
        [Vm, Vs, Exp, Lgkm, Load, Store, Sample, Bvh, Ds, Km, X, Async, Tensor]
    };

    /// The name that the assembler uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vm => "vmcnt",
            Self::Vs => "vscnt",
            Self::Exp => "expcnt",
            Self::Lgkm => "lgkmcnt",
            Self::Load => "loadcnt",
            Self::Store => "storecnt",
            Self::Sample => "samplecnt",
            Self::Bvh => "bvhcnt",
            Self::Ds => "dscnt",
            Self::Km => "kmcnt",
            Self::X => "xcnt",
            Self::Async => "asynccnt",
            Self::Tensor => "tensorcnt",
        }
    }

    fn parse(name: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|counter| counter.name().as_bytes() == name)
    }
}

/// The counts that one instruction waits for. A count written as a pattern is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wait([Option<u8>; Counter::ALL.len()]);

impl Wait {
    pub fn of(counter: Counter, count: u8) -> Self {
        let mut wait = Self::default();
        wait.0[counter as usize] = Some(count);
        wait
    }

    /// The count for the translation of vector addresses. A wait on a vector memory counter implies
    /// the same wait on `xcnt`.
    pub fn translation_count(&self) -> Option<u8> {
        let counters = [Counter::X, Counter::Load, Counter::Store, Counter::Ds];
        counters.into_iter().filter_map(|counter| self.count(counter)).min()
    }

    /// Reads `wait_exp:2`.
    pub(super) fn of_interpolation(operands: &[u8]) -> Option<Self> {
        let count = words::literal(operands).find_map(|word| word.strip_prefix(b"wait_exp:"))?;
        Some(Self::of(Counter::Exp, number(count)?.try_into().ok()?))
    }

    /// How many operations may still be in flight on `counter` afterwards, if it is waited for.
    pub fn count(&self, counter: Counter) -> Option<u8> {
        self.0[counter as usize]
    }

    /// Each counter that is waited for, with its count.
    pub fn counts(self) -> impl Iterator<Item = (Counter, u8)> {
        Counter::ALL.into_iter().filter_map(move |counter| Some((counter, self.count(counter)?)))
    }

    /// Reads the instruction `s_wait{suffix}`. Waits that are not for memory give `None`.
    pub(super) fn parse(suffix: &[u8], operands: &[u8]) -> Option<Self> {
        let mut wait = Self::default();
        if suffix == b"cnt" {
            for (counter, count) in words::literal(operands).filter_map(named_count) {
                wait.0[counter as usize] = Some(count);
            }
            return Some(wait);
        }
        let names = suffix.strip_prefix(b"cnt").unwrap_or(suffix).strip_prefix(b"_")?;
        let immediate = words::literal(operands).last().and_then(number);
        // A combined wait has the first counter's count in its high byte.
        let [high, low] = immediate.map_or([None; 2], |value| value.to_be_bytes().map(Some));
        match names.split_once_str("_") {
            Some((first, second)) => {
                wait.0[Counter::parse(first)? as usize] = high;
                wait.0[Counter::parse(second)? as usize] = low;
            }
            None => wait.0[Counter::parse(names)? as usize] = low,
        }
        Some(wait)
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (counter, count)) in self.counts().enumerate() {
            let separator = if index == 0 { "" } else { " " };
            write!(f, "{separator}{}({count})", counter.name())?;
        }
        Ok(())
    }
}

/// Reads `vmcnt(3)`.
fn named_count(word: &[u8]) -> Option<(Counter, u8)> {
    let (name, count) = word.strip_suffix(b")")?.split_once_str("(")?;
    Some((Counter::parse(name)?, number(count)?.try_into().ok()?))
}

fn number(word: &[u8]) -> Option<u16> {
    let word = word.to_str().ok()?;
    match word.strip_prefix("0x") {
        Some(digits) => u16::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}
