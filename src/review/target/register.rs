//! Registers, values and labels: the words that another run of the compiler may name differently.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

pub struct Register {
    /// What stands for it in a shape.
    pub placeholder: String,
    pub naming: Naming,
    /// Equal for all names of one register, such as `w3` and `x3`. The next register has the next id.
    pub id: u64,
    /// How many registers it spans.
    pub width: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// It holds whatever was written to it last.
    Register,
    /// It is defined once, or else is an argument.
    Value,
    /// It is defined once, or else tells nothing.
    Label,
    /// Its number means nothing, as with metadata.
    Arbitrary,
}

impl Register {
    /// Stands for a FileCheck variable or a value of IR.
    pub const VALUE: &'static str = "%v";

    /// Register `number` of a `file`.
    pub fn new(placeholder: impl Into<String>, file: impl Hash, number: u32) -> Self {
        let id = FxBuildHasher.hash_one(file) << 16 | u64::from(number & 0x7fff);
        Self { placeholder: placeholder.into(), naming: Naming::Register, id, width: 1 }
    }

    /// `%vector.body` in the IR and the variable `VECTOR_BODY` that captures it are one name.
    pub fn value(name: &str) -> Self {
        let letters = name.bytes().filter(|&byte| byte != b'%').map(|byte| match byte {
            b'.' | b'-' => b'_',
            _ => byte.to_ascii_uppercase(),
        });
        let id = letters.fold(0, |id: u64, byte| FxBuildHasher.hash_one((id, byte)));
        Self { placeholder: Self::VALUE.to_owned(), naming: Naming::Value, id, width: 1 }
    }

    /// A word such as `.LBB0_3`, with `#` for each number.
    pub fn numbered(word: &str, naming: Naming) -> Self {
        let mut placeholder = String::with_capacity(word.len());
        for c in word.chars() {
            if !c.is_ascii_digit() {
                placeholder.push(c);
            } else if !placeholder.ends_with('#') {
                placeholder.push('#');
            }
        }
        Self { naming, ..Self::new(placeholder, word, 0) }
    }

    /// A label that the compiler made up in assembly.
    pub fn label(word: &str) -> Option<Self> {
        let starts = [".L", "LBB", "BB", "LCPI", "Ltmp", "Lloh", "$L__", "$BB", "%bb."];
        let is_label = starts.iter().any(|start| word.starts_with(start))
            && word.contains(|c: char| c.is_ascii_digit());
        is_label.then(|| Self::numbered(word, Naming::Label))
    }
}

/// Splits `v12.4s` into its file, its number and the rest, which is empty or starts with a dot.
pub fn split(word: &str) -> Option<(&str, u32, &str)> {
    let (name, rest) = word.split_at(word.find('.').unwrap_or(word.len()));
    let (file, number) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    Some((file, number.parse().ok()?, rest))
}
