//! The texts that diagnostics point into.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::os::unix::ffi::OsStrExt;

use bstr::{ByteSlice, concat};

use crate::bytes::offset_in;
use crate::options::Options;

pub struct Source<'a> {
    pub name: &'a [u8],
    pub text: Cow<'a, [u8]>,
    newlines: OnceCell<Vec<usize>>,
}

impl<'a> Source<'a> {
    fn new(name: &'a [u8], text: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { name, text: text.into(), newlines: OnceCell::new() }
    }

    pub fn input(options: &'a Options, text: &'a [u8]) -> Self {
        Self::new(input_name(options), text)
    }

    /// The line of an offset, from 1. Only a newline ends a line.
    pub fn line(&self, at: usize) -> usize {
        let newlines =
            self.newlines.get_or_init(|| memchr::memchr_iter(b'\n', &self.text).collect());
        newlines.partition_point(|&newline| newline < at) + 1
    }

    /// The column of an offset, from 1. A carriage return starts the count again too.
    pub fn column(&self, at: usize) -> usize {
        memchr::memrchr2(b'\n', b'\r', &self.text[..at]).map_or(at + 1, |before| at - before)
    }
}

const STDIN: &[u8] = b"<stdin>";

pub fn input_name(options: &Options) -> &[u8] {
    options.input_file.as_ref().map_or(STDIN, |path| path.as_os_str().as_bytes())
}

/// Where a slice of pattern text comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    File { offset: usize },
    Implicit { index: usize, offset: usize },
    Define { index: usize, offset: usize },
}

/// The check file, and the texts that LLVM makes up to show options as if they were files.
pub struct Sources<'a> {
    pub file: Source<'a>,
    options: &'a Options,
    implicit: Vec<Source<'a>>,
    defines: Source<'a>,
    define_starts: Vec<usize>,
}

const IMPLICIT_OPTION: &[u8] = b"-implicit-check-not='";

impl<'a> Sources<'a> {
    pub fn new(options: &'a Options, text: &'a [u8]) -> Self {
        let name = options.check_file.as_os_str().as_bytes();
        let implicit = |pattern: &Vec<u8>| {
            Source::new(b"command line", concat([IMPLICIT_OPTION, pattern, b"'"]))
        };
        let (mut defines, mut define_starts) = (Vec::new(), Vec::new());
        for (index, define) in options.defines.iter().enumerate() {
            defines.extend(format!("Global define #{}: ", index + 1).bytes());
            let numeric = define.starts_with(b"#");
            if numeric {
                defines.extend(concat([define, &b" (parsed as: [["[..]]));
            }
            define_starts.push(defines.len());
            defines.extend(define.replacen("=", ":", usize::from(numeric)));
            defines.extend(if numeric { "]])\n" } else { "\n" }.bytes());
        }
        Self {
            file: Source::new(if name == b"-" { STDIN } else { name }, text),
            options,
            implicit: options.implicit_check_not.iter().map(implicit).collect(),
            defines: Source::new(b"Global defines", defines),
            define_starts,
        }
    }

    pub fn origin(&self, slice: &[u8]) -> Origin {
        let among = |values: &[Vec<u8>]| {
            values
                .iter()
                .enumerate()
                .find_map(|(index, value)| Some((index, offset_in(value, slice)?)))
        };
        if let Some((index, offset)) = among(&self.options.implicit_check_not) {
            Origin::Implicit { index, offset }
        } else if let Some((index, offset)) = among(&self.options.defines) {
            Origin::Define { index, offset }
        } else {
            Origin::File { offset: offset_in(&self.file.text, slice).unwrap_or(0) }
        }
    }

    pub fn locate(&self, slice: &[u8]) -> (&Source<'a>, usize) {
        match self.origin(slice) {
            Origin::File { offset } => (&self.file, offset),
            Origin::Implicit { index, offset } => {
                (&self.implicit[index], IMPLICIT_OPTION.len() + offset)
            }
            Origin::Define { index, offset } => (&self.defines, self.define_starts[index] + offset),
        }
    }
}
