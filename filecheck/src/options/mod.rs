//! FileCheck's command line.

mod help;
mod parse;
mod table;
mod words;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::output::Output;
use crate::regex::Case;

/// The release of LLVM to follow. The later FileCheck accepts two things that the earlier rejects: a
/// list after `--check-prefix`, and back-references to more than nine groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Release {
    /// LLVM 22 and earlier.
    #[default]
    Llvm22,
    /// LLVM 23 and later.
    Llvm23,
}

impl Release {
    /// That of an LLVM with this major version.
    pub fn of(major: u32) -> Self {
        if major < 23 { Self::Llvm22 } else { Self::Llvm23 }
    }

    pub(crate) fn backreference_limit(self) -> usize {
        match self {
            Self::Llvm22 => 9,
            Self::Llvm23 => 20,
        }
    }
}

/// When the annotated input is printed. Of several, the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DumpWhen {
    Never,
    Fail,
    Always,
    Help,
}

/// Which lines of the annotated input are printed. Of several, the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DumpFilter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

/// The options that only change what is printed, as they were given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reporting {
    /// `-v`: successful matches.
    matches: bool,
    /// `-vv`: every search.
    searches: bool,
    dump_when: Option<DumpWhen>,
    dump_filter: Option<DumpFilter>,
    dump_context: Option<u32>,
    /// The least width of the dump's first column.
    pub dump_label_width: u32,
    /// `--diff`: mismatches are shown as hunks, in place of the messages and the dump.
    pub as_diff: bool,
    color: Option<bool>,
    pub argv: Vec<OsString>,
}

impl Reporting {
    pub fn shows_matches(&self) -> bool {
        self.matches || self.searches
    }

    pub fn shows_searches(&self) -> bool {
        self.searches
    }

    pub fn is_colored(&self) -> bool {
        self.color == Some(true)
    }

    pub fn dump_when(&self) -> DumpWhen {
        self.dump_when.unwrap_or(DumpWhen::Fail)
    }

    pub fn dump_filter(&self) -> DumpFilter {
        self.dump_filter.unwrap_or(match self.dump_when() {
            DumpWhen::Always => DumpFilter::All,
            _ => DumpFilter::Error,
        })
    }

    pub fn dump_context(&self) -> usize {
        self.dump_context.unwrap_or(5) as usize
    }
}

/// Which streams of a process are terminals that show colours. `--color` overrides both.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terminals {
    /// For `--dump-input=help`.
    pub stdout: bool,
    /// For diagnostics.
    pub stderr: bool,
}

/// The options of one FileCheck call. The default is a call with none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The check file, as written. `-` is standard input.
    pub check_file: PathBuf,
    /// `--input-file`, as written, or `None` for standard input.
    pub input_file: Option<PathBuf>,
    /// `--check-prefix` and `--check-prefixes`, or `CHECK`.
    pub check_prefixes: Vec<String>,
    /// `--comment-prefixes`, or `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    /// Each `--implicit-check-not` pattern.
    pub implicit_check_not: Vec<Vec<u8>>,
    /// Each `-D`: `NAME=TEXT` or `#NAME=EXPRESSION`.
    pub defines: Vec<Vec<u8>>,
    /// `--allow-deprecated-dag-overlap`
    pub allow_dag_overlap: bool,
    /// `--allow-empty`
    pub allow_empty: bool,
    /// `--allow-unused-prefixes`
    pub allow_unused_prefixes: bool,
    /// `--enable-var-scope`
    pub enable_var_scope: bool,
    /// `--ignore-case`
    pub ignore_case: bool,
    /// `--match-full-lines`
    pub match_full_lines: bool,
    /// `--strict-whitespace`
    pub strict_whitespace: bool,

    /// When to give up. No flag sets it. A check that it cuts short fails, for no particular reason.
    pub deadline: Option<std::time::Instant>,
    /// Whether the call named its prefixes, be it only `CHECK`.
    pub(crate) prefixes_given: bool,
    pub(crate) reporting: Reporting,
    pub(crate) release: Release,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            check_file: PathBuf::new(),
            input_file: None,
            check_prefixes: vec!["CHECK".into()],
            comment_prefixes: vec!["COM".into(), "RUN".into()],
            implicit_check_not: Vec::new(),
            defines: Vec::new(),
            allow_dag_overlap: false,
            allow_empty: false,
            allow_unused_prefixes: false,
            enable_var_scope: false,
            ignore_case: false,
            match_full_lines: false,
            strict_whitespace: false,

            deadline: None,
            prefixes_given: false,
            reporting: Reporting::default(),
            release: Release::default(),
        }
    }
}

impl Options {
    pub(crate) fn case(&self) -> Case {
        if self.ignore_case { Case::Ignored } else { Case::Exact }
    }

    /// Reads a command line, program name first, after the words of `FILECHECK_OPTS`.
    /// Response files (`@FILE`) are looked up in `cwd`.
    ///
    /// The error is the whole result of a call that checks nothing: bad usage, `--help`, `--version`.
    pub fn parse(
        argv: impl IntoIterator<Item = impl AsRef<OsStr>>,
        filecheck_opts: Option<&OsStr>,
        cwd: &Path,
    ) -> Result<Self, Output> {
        Self::parse_for(Terminals::default(), argv, filecheck_opts, cwd)
    }

    /// Like [`Self::parse`], for a process whose streams may be terminals.
    pub fn parse_for(
        terminals: Terminals,
        argv: impl IntoIterator<Item = impl AsRef<OsStr>>,
        filecheck_opts: Option<&OsStr>,
        cwd: &Path,
    ) -> Result<Self, Output> {
        Self::parse_as(Release::default(), terminals, argv, filecheck_opts, cwd)
    }

    /// Like [`Self::parse_for`], for the FileCheck of a given release.
    pub fn parse_as(
        release: Release,
        terminals: Terminals,
        argv: impl IntoIterator<Item = impl AsRef<OsStr>>,
        filecheck_opts: Option<&OsStr>,
        cwd: &Path,
    ) -> Result<Self, Output> {
        let argv = argv.into_iter().map(|word| word.as_ref().to_owned());
        parse::parse(argv.collect(), filecheck_opts.unwrap_or_default(), cwd, terminals, release)
    }
}
