//! Using an entry that was recorded in another checkout, or on another machine.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::Entry;
use super::roots::{Mention, Roots, splice};
use crate::engine::contents::AST_SIGNATURE;
use crate::engine::job::{Job, Relocation, Stdin};
use crate::engine::record::{Found, PathState};
use crate::files;

/// After these, at the start of a line, a tool only repeats a file's name.
const ECHOES: &[&str] =
    &["", "; ModuleID = '", "source_filename = \"", "File: ", "In file included from ", "# 1 \""];

/// Rewrites `entry` for the roots `now`. `None` if its job might have done anything else there.
pub fn relocate(entry: &mut Entry, now: &Roots, job: &Job<'_>) -> Option<()> {
    let Entry { roots: then, record, stdout, stderr, is_relocated, .. } = entry;
    let moved = Move { roots: then.moved(now), then, now };
    if moved.roots.is_empty() {
        return Some(());
    }
    let mut has_moved = false;
    let mut relocate = |path: &mut OsString| {
        let new = moved.then.relocate(path, now);
        has_moved |= new != *path;
        *path = new;
    };
    record.folder.iter_mut().for_each(&mut relocate);
    record.changes.iter_mut().for_each(|change| relocate(&mut change.path));
    for observation in &mut record.observations {
        relocate(&mut observation.path);
        observation.real_path.iter_mut().for_each(&mut relocate);
        if let Found::Link(target) = &mut observation.found {
            relocate(target);
        }
    }
    let is_told_of_move = has_moved
        || job.argv.iter().skip(1).any(|argument| {
            now.mentions(argument.as_bytes()).any(|mention| moved.roots.contains(&mention.root))
        });
    *is_relocated = is_told_of_move && moved.roots.iter().any(|root| !now.is_scratch(*root));
    if *is_relocated && job.relocation == Relocation::Refused {
        return None;
    }
    let written = record.changes.iter_mut().filter_map(|change| match &mut change.state {
        PathState::File { bytes, .. } => Some(bytes),
        _ => None,
    });
    for product in [stdout, stderr].into_iter().chain(written) {
        // Bitstreams hold paths, but not as whole bytes.
        let is_bitstream = embedded::is_bitcode(product) || product.starts_with(AST_SIGNATURE);
        if is_bitstream && is_told_of_move {
            return None;
        }
        moved.rewrite(product)?;
    }
    // An input that spells out an old root would still lead the job there.
    let read =
        record.observations.iter().filter(|it| it.file().is_some_and(|it| it.content.is_some()));
    let mut inputs = read.map(|input| input.path().to_owned()).chain(match job.stdin {
        Stdin::File(path) => Some(job.cwd.join(path)),
        _ => None,
    });
    let leads_back = has_moved
        && (matches!(job.stdin, Stdin::Bytes(text) if moved.is_in(text))
            || inputs.any(|path| files::read(&path).map_or(true, |text| moved.is_in(&text))));
    (!leads_back).then_some(())
}

struct Move<'a> {
    roots: Vec<usize>,
    then: &'a Roots,
    now: &'a Roots,
}

impl Move<'_> {
    fn is_in(&self, text: &[u8]) -> bool {
        self.roots.iter().any(|root| text.contains_str(self.then.get(*root)))
    }

    /// Fails where a path may be part of the data, whose lengths and offsets would change with it.
    fn rewrite(&self, product: &mut Vec<u8>) -> Option<()> {
        if !self.is_in(product) {
            return Some(());
        }
        let has_moved = |mention: &Mention| self.roots.contains(&mention.root);
        let mentions: Vec<Mention> = self.then.mentions(product).filter(has_moved).collect();
        let is_echo = |mention: &Mention| {
            let line_start = product[..mention.start].rfind_byte(b'\n').map_or(0, |at| at + 1);
            let before = product[line_start..mention.start].trim_ascii_start();
            ECHOES.iter().any(|echo| before == echo.as_bytes())
                || before.ends_with(b"error: ")
                || before.ends_with(b"warning: ")
        };
        if product.contains(&0) || !mentions.iter().all(is_echo) {
            return None;
        }
        *product = splice(product, mentions, |root| self.now.get(root).into());
        Some(())
    }
}
