//! The FileCheck variable names of one block of checks.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::value::{Kind, Value};
use testfile::scan;

/// A name's position in [`Names`].
pub type NameId = usize;

/// Appends the name that `value` gets when no older check suggests one. `guard` is put before a
/// name such as `tmp1`, which could be taken for the name of `%1`.
pub fn write_default_name(out: &mut Vec<u8>, kind: Kind, value: &Value, guard: &str) {
    let start = out.len();
    let stem = kind.stem().as_bytes();
    let mut name = value.name.strip_prefix(b"!").unwrap_or(value.name);
    if name[0].is_ascii_digit() {
        out.extend_from_slice(stem);
    } else if value.symbol.starts_with(b"%.") {
        out.extend_from_slice(b"dot");
        name = &name[1..];
    } else if !guard.is_empty() && looks_numbered(name, stem) {
        out.extend_from_slice(guard.as_bytes());
    }
    out.extend_from_slice(name);
    for byte in &mut out[start..] {
        *byte = if matches!(*byte, b'.' | b'-') { b'_' } else { byte.to_ascii_uppercase() };
    }
}

fn looks_numbered(name: &[u8], stem: &[u8]) -> bool {
    name.split_at_checked(stem.len()).is_some_and(|(head, number)| {
        head.eq_ignore_ascii_case(stem)
            && !number.is_empty()
            && number.iter().all(u8::is_ascii_digit)
    })
}

/// Interned names, each either free or taken.
pub struct Names<'a> {
    ids: FxHashMap<Cow<'a, [u8]>, NameId>,
    entries: Vec<Entry<'a>>,
    /// Tells the names that earlier blocks gave to globals. They are taken from the start.
    is_reserved: &'a dyn Fn(&[u8]) -> bool,
}

struct Entry<'a> {
    text: Cow<'a, [u8]>,
    taken: bool,
    /// All names from this one up to the one with this number are known to be unavailable.
    skip_to: u64,
}

impl<'a> Names<'a> {
    pub fn new(capacity: usize, is_reserved: &'a dyn Fn(&[u8]) -> bool) -> Self {
        Self {
            ids: FxHashMap::with_capacity_and_hasher(capacity, Default::default()),
            entries: Vec::with_capacity(capacity),
            is_reserved,
        }
    }

    pub fn intern(&mut self, text: impl Into<Cow<'a, [u8]>>) -> NameId {
        *self.ids.entry(text.into()).or_insert_with_key(|text| {
            let taken = (self.is_reserved)(text);
            self.entries.push(Entry { text: text.clone(), taken, skip_to: 0 });
            self.entries.len() - 1
        })
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn text(&self, id: NameId) -> &[u8] {
        &self.entries[id].text
    }

    pub fn is_taken(&self, id: NameId) -> bool {
        self.entries[id].taken
    }

    pub fn take(&mut self, id: NameId) {
        self.entries[id].taken = true;
    }

    /// Frees all names but the reserved ones.
    pub fn release_all(&mut self) {
        for entry in &mut self.entries {
            (entry.taken, entry.skip_to) = ((self.is_reserved)(&entry.text), 0);
        }
    }

    /// Takes the first free name that counting up from `id` gives: `X1`, `X2`... after `X`, and
    /// `TMP7`, `TMP8`... after `TMP7`.
    pub fn take_variant(&mut self, id: NameId) -> NameId {
        let (stem, mut number) = split_number(self.text(id));
        let stem = stem.to_vec();
        let mut passed = Vec::new();
        loop {
            let variant = self.intern([&stem, number.to_string().as_bytes()].concat());
            if !self.is_taken(variant) {
                self.take(variant);
                passed.into_iter().for_each(|id: NameId| self.entries[id].skip_to = number);
                return variant;
            }
            passed.push(variant);
            number = self.entries[variant].skip_to.max(number + 1);
        }
    }
}

/// A name's stem and the number that it ends in, which is 1 if there is none.
fn split_number(name: &[u8]) -> (&[u8], u64) {
    const MAX_DIGITS: usize = 18;
    let digits = scan::rsplit_while(name, |byte| byte.is_ascii_digit()).1.len();
    let (stem, digits) = name.split_at(name.len() - digits.min(MAX_DIGITS));
    let number = digits.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0'));
    (stem, if digits.is_empty() { 1 } else { number })
}

#[cfg(test)]
mod tests {
    use super::super::value::{Dialect, values};
    use super::*;

    #[test]
    fn default_names() {
        let line = b"%7 %a.b-c %.x %tmp3 %tmp3x label %4, !range !5";
        let mut names = Vec::new();
        for value in values(line, Dialect::CodeWithBlocks) {
            write_default_name(&mut names, value.kind, &value, "ir_");
            names.push(b' ');
        }
        assert_eq!(names, b"TMP7 A_B_C DOTX IR_TMP3 TMP3X BB4 RNG5 ");
    }

    #[test]
    fn variants_count_up_past_taken_names() {
        let mut names = Names::new(0, &|name| name == b"X2");
        let x = names.intern(&b"X"[..]);
        let variants = [(); 3].map(|()| names.take_variant(x));
        assert_eq!(variants.map(|id| names.text(id)), [b"X1", b"X3", b"X4"]);
    }
}
