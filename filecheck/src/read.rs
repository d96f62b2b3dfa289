//! Reads files straight into canonical form.
//!
//! In a process that lives for a millisecond, touching fresh memory costs more than matching does.
//! So files pass through one small buffer, and only what will be needed is kept.

use std::io::{self, Read};

use memchr::memmem::Finder;

use crate::canonical::append_canonical;
use crate::options::Options;

/// The buffer doubles while reads fill it, up to the full size. After that only a long line makes it grow.
const FIRST_BUFFER: usize = 8 * 1024;
const FULL_BUFFER: usize = 64 * 1024;

/// Each prefix costs a search of the file. Beyond this many, keeping every line is cheaper.
const MOST_PREFIXES_SEARCHED: usize = 32;

pub struct Reader<'a> {
    options: &'a Options,
    buffer: Vec<u8>,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, buffer: Vec::new() }
    }

    pub fn whole(&mut self, source: impl Read) -> io::Result<Vec<u8>> {
        let strict = self.options.strict_whitespace;
        self.read(source, |lines, text| append_canonical(lines, strict, text))
    }

    /// The check file, with every line that holds no check prefix left empty.
    pub fn check_file(&mut self, source: impl Read) -> io::Result<Vec<u8>> {
        let options = self.options;
        // `-vv` quotes the line of the implicit end-of-file check, which can be any.
        if options.reporting.shows_searches()
            || options.check_prefixes.len() > MOST_PREFIXES_SEARCHED
        {
            return self.whole(source);
        }
        let finders: Vec<_> = options.check_prefixes.iter().map(Finder::new).collect();
        let mut excerpt = Vec::new();
        self.read(source, |lines, text| {
            excerpt.clear();
            keep_lines_with(&finders, lines, &mut excerpt);
            append_canonical(&excerpt, options.strict_whitespace, text);
        })
    }

    /// Hands `append` all of `source` in runs of whole lines.
    fn read(
        &mut self,
        mut source: impl Read,
        mut append: impl FnMut(&[u8], &mut Vec<u8>),
    ) -> io::Result<Vec<u8>> {
        let buffer = &mut self.buffer;
        let (mut text, mut filled) = (Vec::new(), 0);
        loop {
            if filled == buffer.len() {
                buffer.resize((2 * filled).max(FIRST_BUFFER), 0);
            }
            let fresh = match source.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(len) => filled..filled + len,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            filled = fresh.end;
            if filled == buffer.len() && filled < FULL_BUFFER {
                continue;
            }
            if let Some(newline) = memchr::memrchr(b'\n', &buffer[fresh.clone()]) {
                let whole_lines = fresh.start + newline + 1;
                append(&buffer[..whole_lines], &mut text);
                buffer.copy_within(whole_lines..filled, 0);
                filled -= whole_lines;
            }
        }
        append(&buffer[..filled], &mut text);
        Ok(text)
    }
}

/// Appends the lines of `text` in which one of `finders` finds something, and only the newlines of the others.
fn keep_lines_with(finders: &[Finder], text: &[u8], out: &mut Vec<u8>) {
    let find = |finder: &Finder, from: usize| {
        finder.find(&text[from..]).map_or(text.len(), |at| from + at)
    };
    let mut next_hits: Vec<usize> = finders.iter().map(|finder| find(finder, 0)).collect();
    let mut done = 0;
    while done < text.len() {
        let hit = next_hits.iter().copied().min().unwrap_or(text.len());
        let start =
            memchr::memrchr(b'\n', &text[done..hit]).map_or(done, |newline| done + newline + 1);
        let end =
            memchr::memchr(b'\n', &text[hit..]).map_or(text.len(), |newline| hit + newline + 1);
        out.resize(out.len() + memchr::memchr_iter(b'\n', &text[done..start]).count(), b'\n');
        out.extend_from_slice(&text[start..end]);
        done = end;
        for (finder, next) in finders.iter().zip(&mut next_hits).filter(|(_, next)| **next < done) {
            *next = find(finder, done);
        }
    }
}
