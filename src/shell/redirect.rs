//! Where a command's three streams lead.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::failure::Cause;
use super::state::State;
use super::syntax::{Redirect, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sink {
    /// The next stage, or the report after the last one.
    Pipe,
    Report,
    /// An index into [`Streams::files`].
    File(usize),
}

pub struct Streams {
    pub input: Option<PathBuf>,
    stdout: Sink,
    stderr: Sink,
    files: Vec<(PathBuf, File)>,
}

/// What a command wrote, less what went to files.
#[derive(Default)]
pub struct Undelivered {
    pub piped: Vec<u8>,
    pub reported: Vec<u8>,
}

impl Streams {
    /// Creates the output files, as a shell does before it starts the command.
    pub fn open(redirects: &[Redirect], state: &State) -> Result<Self, Cause> {
        let mut streams =
            Self { input: None, stdout: Sink::Pipe, stderr: Sink::Report, files: Vec::new() };
        for Redirect { operator, target } in redirects {
            let path = || single_path(target, state);
            match operator.as_str() {
                "2>&" if target.text == "1" => streams.stderr = streams.stdout,
                "2>&" if target.text == "2" => {}
                ">" | ">>" => streams.stdout = streams.create(path()?, operator)?,
                "2>" | "2>>" => streams.stderr = streams.create(path()?, operator)?,
                "&>" | ">&" => {
                    streams.stdout = streams.create(path()?, operator)?;
                    streams.stderr = streams.stdout;
                }
                "<" => {
                    let path = path()?;
                    path.metadata().map_err(|error| unusable(&path, error))?;
                    streams.input = Some(path);
                }
                _ => {
                    let reason =
                        format!("lit's shell has no redirection `{operator}{target}`; use `sh -c`");
                    return Err(Cause::Refused(reason));
                }
            }
        }
        Ok(streams)
    }

    fn create(&mut self, path: PathBuf, operator: &str) -> Result<Sink, Cause> {
        if path == Path::new("/dev/stderr") {
            return Ok(Sink::Report);
        } else if path == Path::new("/dev/stdout") {
            return Ok(Sink::Pipe);
        }
        let append = operator.ends_with(">>");
        let file = OpenOptions::new()
            .create(true)
            .write(true)
            .append(append)
            .truncate(!append)
            .open(&path);
        let file = file.map_err(|error| unusable(&path, error))?;
        self.files.push((path, file));
        Ok(Sink::File(self.files.len() - 1))
    }

    pub fn are_merged(&self) -> bool {
        self.stdout == self.stderr
    }

    /// Whether the test itself may read the command's stderr.
    pub fn keeps_stderr(&self) -> bool {
        self.stderr != Sink::Report
    }

    pub fn deliver(mut self, stdout: Vec<u8>, stderr: Vec<u8>) -> Result<Undelivered, Cause> {
        let mut rest = Undelivered::default();
        for (sink, bytes) in [(self.stdout, stdout), (self.stderr, stderr)] {
            match sink {
                Sink::Pipe if rest.piped.is_empty() => rest.piped = bytes,
                Sink::Pipe => rest.piped.extend(bytes),
                Sink::Report => rest.reported.extend(bytes),
                Sink::File(index) => {
                    let (path, file) = &mut self.files[index];
                    file.write_all(&bytes).map_err(|error| unusable(path, error))?;
                }
            }
        }
        Ok(rest)
    }
}

fn single_path(word: &Word, state: &State) -> Result<PathBuf, Cause> {
    match &word.expand(&state.cwd)[..] {
        [path] => Ok(state.cwd.join(path)),
        _ => Err(Cause::Refused(format!("`{word}` in a redirection matches several files"))),
    }
}

fn unusable(path: &Path, error: std::io::Error) -> Cause {
    Cause::Redirection(format!("cannot redirect through {}: {error}", path.display()))
}
