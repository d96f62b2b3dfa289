//! The folders that differ from one checkout or machine to the next, and paths without them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use serde::{Deserialize, Serialize};

use crate::engine::job::Job;

/// A job's roots, then its home and our scratch folder. One that it lacks is empty.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roots(Vec<OsString>);

/// Where a text names a root.
pub struct Mention {
    pub start: usize,
    pub end: usize,
    pub root: usize,
}

impl Roots {
    pub fn of(job: &Job<'_>) -> Self {
        let variables = [job.variable("HOME"), job.scratch()].map(Option::unwrap_or_default);
        let roots = job.roots.iter().map(|root| root.as_os_str()).chain(variables);
        let tidy = |root: &OsStr| match root.as_bytes() {
            [b'/', .., b'/'] | [b'/'] => OsString::new(),
            [b'/', ..] => root.to_owned(),
            _ => OsString::new(),
        };
        Self(roots.map(tidy).collect())
    }

    pub fn get(&self, index: usize) -> &[u8] {
        self.0.get(index).map_or(&[], |root| root.as_bytes())
    }

    /// That root moves in every run.
    pub fn is_scratch(&self, index: usize) -> bool {
        index + 1 == self.0.len()
    }

    /// The indices of the roots that are elsewhere in `now`.
    pub fn moved(&self, now: &Self) -> Vec<usize> {
        let has_moved = |index: &usize| self.get(*index) != now.get(*index);
        (0..self.0.len()).filter(|index| !self.get(*index).is_empty()).filter(has_moved).collect()
    }

    /// The innermost root that `text` starts with.
    pub fn at_start_of(&self, text: &[u8]) -> Option<usize> {
        let continues_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.+".contains(byte);
        let fits = |index: &usize| {
            let rest = text.strip_prefix(self.get(*index)).filter(|rest| rest.len() < text.len());
            rest.is_some_and(|rest| !rest.first().is_some_and(continues_name))
        };
        (0..self.0.len()).rev().filter(fits).max_by_key(|index| self.get(*index).len())
    }

    pub fn mentions<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Mention> {
        let mut end = 0;
        memchr::memchr_iter(b'/', text).filter_map(move |start| {
            let root = self.at_start_of(&text[start..]).filter(|_| start >= end)?;
            end = start + self.get(root).len();
            Some(Mention { start, end, root })
        })
    }

    /// `text` with a NUL and a number in place of each root. No argument or path holds a NUL.
    pub fn without(&self, text: &OsStr) -> Vec<u8> {
        let text = text.as_bytes();
        splice(text, self.mentions(text), |root| vec![0, root as u8])
    }

    /// Where `path` is under the roots `now`.
    pub fn relocate(&self, path: &OsStr, now: &Self) -> OsString {
        let path = path.as_bytes();
        let first = self.mentions(path).take(1).filter(|mention| mention.start == 0);
        OsString::from_vec(splice(path, first, |root| now.get(root).into()))
    }
}

pub fn splice(
    text: &[u8],
    mentions: impl IntoIterator<Item = Mention>,
    replacement: impl Fn(usize) -> Vec<u8>,
) -> Vec<u8> {
    let (mut spliced, mut copied) = (Vec::with_capacity(text.len()), 0);
    for Mention { start, end, root } in mentions {
        spliced.extend_from_slice(&text[copied..start]);
        spliced.extend(replacement(root));
        copied = end;
    }
    spliced.extend_from_slice(&text[copied..]);
    spliced
}
