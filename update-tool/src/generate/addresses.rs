//! Heap addresses, which LLVM prints as `<0x55d0c8a03e58>` for metadata that has no number.
//!
//! They differ from one start to the next. So the generators see the same stand-in for each, which
//! lets RUN lines share a block, and the stand-in becomes a pattern in the finished text.

use std::borrow::Cow;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::{Captures, Regex};

const STAND_IN: &str = "<0xadd2e55add2e55add2e55>";
const PATTERN: &str = "<0x{{[0-9a-f]+}}>";

/// `output` with a stand-in for each address. One that the `test` spells out is no address.
pub(crate) fn hide<'a>(output: &'a [u8], test: &[u8]) -> Cow<'a, [u8]> {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("<0x[0-9a-f]{6,16}>").expect("valid"));
    if !output.contains_str("<0x") {
        return output.into();
    }
    let code = test.lines().filter(|line| !line.trim_ascii_start().starts_with(b";"));
    let literals: Vec<&[u8]> =
        code.flat_map(|line| ADDRESS.find_iter(line)).map(|it| it.as_bytes()).collect();
    ADDRESS.replace_all(output, |found: &Captures| match literals.contains(&&found[0]) {
        true => found[0].to_vec(),
        false => STAND_IN.into(),
    })
}

pub(crate) fn as_patterns(text: &[u8]) -> Vec<u8> {
    text.replace(STAND_IN, PATTERN)
}
