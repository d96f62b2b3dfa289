//! The IR or MIR that llc or opt compiles. Its comments are left out of the key, so that editing checks
//! starts no compiler.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use testfile::split_option;

use super::comments::{Language, without_comments};
use crate::engine::decision::NotCached;
use crate::engine::digest::Digest;
use crate::engine::job::{Job, Output, Stdin};
use crate::engine::record::{Look, Record};
use crate::engine::slots::Slots;
use crate::engine::stamp::Stamp;
use crate::engine::tool::{Compiler, Tool};
use crate::files;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// Its absolute path if it is an argument, and `None` for stdin.
    pub named: Option<PathBuf>,
    /// What diagnostics call it.
    name: String,
    pub whole: Digest,
    /// Of the text without its comments, where those are known not to matter.
    pub code: Option<Digest>,
    /// Set for a file. It reveals an edit that was made and undone while the job ran.
    stamp: Option<Stamp>,
}

/// Digests of the whole text and of its code.
type Digests = (Digest, Option<Digest>);

/// Source files, each read once for all the RUN lines that use it.
#[derive(Default)]
pub struct SourceFiles(Slots<(Stamp, Language), Option<Digests>>);

impl SourceFiles {
    /// `None` unless the job is a compiler's, and has one input.
    pub fn of(&self, job: &Job<'_>, tool: &Tool) -> Result<Option<Source>, NotCached> {
        let Some((argument, language)) = tool.compiler.and_then(|it| only_input(job, it)) else {
            return Ok(None);
        };
        let named = argument.map(|argument| job.cwd.join(argument));
        let ((whole, code), stamp) = match (&named, job.stdin) {
            (Some(path), _) => match self.of_file(path, language) {
                Some(file) => file,
                None => return Ok(None),
            },
            (None, Stdin::File(path)) => {
                self.of_file(&job.cwd.join(path), language).ok_or(NotCached::UnreadableInput)?
            }
            (None, Stdin::Bytes(text)) => (digests(text, language), None),
            (None, Stdin::Nothing) => return Ok(None),
        };
        Ok(Some(Source { named, name: argument.unwrap_or("<stdin>").into(), whole, code, stamp }))
    }

    fn of_file(&self, path: &Path, language: Language) -> Option<(Digests, Option<Stamp>)> {
        let stamp = Stamp::from(&path.metadata().ok().filter(|file| file.is_file())?);
        let read = || Some(digests(&files::read(path).ok()?, language));
        let digests = match stamp.unsettled_for() {
            Some(_) => read(),
            None => *self.0.get((stamp, language)).get_or_init(read),
        };
        Some((digests?, Some(stamp)))
    }
}

fn digests(text: &[u8], language: Language) -> Digests {
    let code = (!embedded::is_bitcode(text)).then(|| without_comments(text, language)).flatten();
    (blake3::hash(text), code.as_deref().map(blake3::hash))
}

/// The argument that is the compiler's input, or `None` for stdin, and the input's language.
fn only_input<'a>(job: &Job<'a>, compiler: Compiler) -> Option<(Option<&'a str>, Language)> {
    let arguments: Option<Vec<&str>> = job.argv.iter().skip(1).map(|it| it.to_str()).collect();
    let mut arguments = arguments?.into_iter();
    let (mut named, mut language) = (None, None);
    while let Some(argument) = arguments.next() {
        match split_option(argument) {
            None if argument.ends_with(".ll") || argument.ends_with(".mir") => {
                named.replace(argument).is_none().then_some(())?;
            }
            // The job may read stdin in another role.
            _ if argument.contains("/dev/stdin") || argument.contains("/fd/0") => return None,
            Some(("o", None)) => drop(arguments.next()),
            Some(("x", value)) => language = value.or_else(|| arguments.next()),
            _ => {}
        }
    }
    // If stdin is an input too, the named file may be the value of an option that we do not know.
    if named.is_some() && !matches!(job.stdin, Stdin::Nothing | Stdin::Bytes([])) {
        return None;
    }
    let is_mir = match language {
        Some(language) => language == "mir",
        None => named.is_some_and(|name| name.ends_with(".mir")),
    };
    Some((named, if is_mir && compiler == Compiler::Llc { Language::Mir } else { Language::Ir }))
}

impl Source {
    /// Takes the source's text out of `record`, and returns true, if the job would have done the same
    /// whatever the comments.
    pub fn forget_comments(&self, record: &mut Record, output: &Output) -> bool {
        let path = self.named.as_deref().map(Path::as_os_str);
        let is_read_twice = record.reread.iter().any(|reread| Some(&**reread) == path);
        let is_cited = record.products(output).any(|product| self.is_cited_in(product));
        if self.code.is_none() || !output.status.success() || is_read_twice || is_cited {
            return false;
        }
        // Under any other spelling the file stays in the record, with its comments.
        for observation in record.observations.iter_mut().filter(|it| Some(&*it.path) == path) {
            if observation.look == Look::Content {
                observation.look = Look::Status;
            }
            if let Some(file) = observation.file_mut() {
                (file.size, file.content) = (None, None);
            }
        }
        true
    }

    /// Whether a diagnostic gives a line of the source, which comments move.
    fn is_cited_in(&self, text: &[u8]) -> bool {
        [&self.name, "YAML"].iter().any(|name| {
            let mut ends = text.find_iter(name).map(|at| &text[at + name.len()..]);
            ends.any(|rest| matches!(rest, [b':', b'0'..=b'9', ..]))
        })
    }
}
