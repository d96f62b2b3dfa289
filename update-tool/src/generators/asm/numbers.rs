//! Variables for the opcode and register numbers of `-asm-show-inst`, which change with any new
//! instruction or register.

use std::borrow::Cow;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use testfile::scan;

/// What precedes a number, and the stem of its variable.
const KINDS: [(&str, &str); 2] = [("<MCInst #", "MCINST"), ("<MCOperand Reg:", "MCREG")];

#[derive(Default)]
pub(crate) struct Numbers<'a> {
    /// For each kind, the variable of each number, counted through the test.
    variables: [FxHashMap<Vec<u8>, usize>; 2],
    /// As prefix, kind and variable.
    defined: FxHashSet<(&'a str, usize, usize)>,
}

impl<'a> Numbers<'a> {
    pub fn occur_in(text: &[u8]) -> bool {
        text.contains_str("<MC")
    }

    /// Has the next mention of each number define its variable again.
    pub fn forget_definitions(&mut self) {
        self.defined.clear();
    }

    /// For a line of a block under `prefix`, which also sees the variables of the `visible` ones.
    pub fn generalize<'l>(
        &mut self,
        line: &'l [u8],
        prefix: &'a str,
        visible: &[&'a str],
    ) -> Cow<'l, [u8]> {
        let Some((kind, [before, number, after])) = split(line) else {
            return line.into();
        };
        let count = self.variables[kind].len();
        let variable = *self.variables[kind].entry(number.to_vec()).or_insert(count + 1);
        let is_known = visible.iter().any(|&it| self.defined.contains(&(it, kind, variable)));
        if !is_known {
            self.defined.insert((prefix, kind, variable));
        }
        let pattern =
            format!("[[#{}{variable}{}]]", KINDS[kind].1, if is_known { "" } else { ":" });
        [before, pattern.as_bytes(), after].concat().into()
    }
}

/// The kind of the number that starts the comment of `line`, and the line in three parts.
fn split(line: &[u8]) -> Option<(usize, [&[u8]; 3])> {
    KINDS.iter().enumerate().find_map(|(kind, (lead, _))| {
        let at = line.find(lead)?;
        let marker = line[..at].trim_ascii_end();
        let (before, rest) = line.split_at(at + lead.len());
        let (number, after) = scan::split_digits(rest);
        let stands_alone = !number.is_empty() && matches!(after, [] | [b'>' | b' ', ..]);
        (stands_alone && (marker.ends_with(b"#") || marker.ends_with(b"//")))
            .then_some((kind, [before, number, after]))
    })
}
