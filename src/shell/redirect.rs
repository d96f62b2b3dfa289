//! Where a command's three streams lead.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::failure::Cause;
use super::input::descriptor;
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

/// Where a stream is to lead, before any file is opened.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    To(Sink),
    /// The file that the redirection with this index names.
    Through(usize),
}

impl Streams {
    /// Creates the output files, as a shell does before it starts the command. Like lit, it opens
    /// only the last one that is named for each stream.
    pub fn open(redirects: &[Redirect], state: &State) -> Result<Self, Cause> {
        let (mut input, mut stdout, mut stderr) =
            (None, Route::To(Sink::Pipe), Route::To(Sink::Report));
        for (index, Redirect { operator, target }) in redirects.iter().enumerate() {
            let file = Route::Through(index);
            match operator.as_str() {
                "2>&" if target.text == "1" => stderr = stdout,
                "2>&" if target.text == "2" => {}
                ">" | ">>" => stdout = file,
                "2>" | "2>>" => stderr = file,
                "&>" | ">&" => (stdout, stderr) = (file, file),
                "<" => input = Some(target),
                _ => {
                    let reason =
                        format!("lit's shell has no redirection `{operator}{target}`; use `sh -c`");
                    return Err(Cause::Refused(reason));
                }
            }
        }
        let input = input.map(|target| readable(single_path(target, state)?)).transpose()?;
        let mut files = Vec::new();
        let mut follow = |route| match route {
            Route::To(sink) => Ok(sink),
            Route::Through(index) => create(&redirects[index], state, &mut files),
        };
        let first = follow(stdout)?;
        let second = if stderr == stdout { first } else { follow(stderr)? };
        Ok(Self { input, stdout: first, stderr: second, files })
    }

    pub fn are_merged(&self) -> bool {
        self.stdout == self.stderr
    }

    /// Whether the test itself may read the command's stderr.
    pub fn keeps_stderr(&self) -> bool {
        self.stderr != Sink::Report
    }

    pub fn writes_stdout_to_file(&self) -> bool {
        matches!(self.stdout, Sink::File(_))
    }

    pub fn writes_stderr_to_file(&self) -> bool {
        matches!(self.stderr, Sink::File(_))
    }

    /// The files are written here and not by the command, so `size_limit` did not bind it.
    pub fn deliver(
        mut self,
        stdout: Vec<u8>,
        stderr: Vec<u8>,
        size_limit: Option<u64>,
    ) -> Result<Undelivered, Cause> {
        let mut rest = Undelivered::default();
        for (sink, bytes) in [(self.stdout, stdout), (self.stderr, stderr)] {
            match sink {
                Sink::Pipe if rest.piped.is_empty() => rest.piped = bytes,
                Sink::Pipe => rest.piped.extend(bytes),
                Sink::Report => rest.reported.extend(bytes),
                Sink::File(index) => {
                    let (path, file) = &mut self.files[index];
                    file.write_all(&bytes).map_err(|error| unusable(path, error))?;
                    let is_over = |limit| file.metadata().is_ok_and(|file| file.len() > limit);
                    if size_limit.is_some_and(is_over) {
                        return Err(unusable(path, io::ErrorKind::FileTooLarge.into()));
                    }
                }
            }
        }
        Ok(rest)
    }
}

/// lit opens a redirection's file itself, so `/dev/stdout` is its own output and never the pipe.
fn create(
    redirect: &Redirect,
    state: &State,
    files: &mut Vec<(PathBuf, File)>,
) -> Result<Sink, Cause> {
    let path = single_path(&redirect.target, state)?;
    match descriptor(&path) {
        Some(1 | 2) => return Ok(Sink::Report),
        Some(_) => return Err(unusable(&path, io::ErrorKind::NotFound.into())),
        None => {}
    }
    let append = redirect.operator.ends_with(">>");
    let file =
        OpenOptions::new().create(true).write(true).append(append).truncate(!append).open(&path);
    let file = file.map_err(|error| unusable(&path, error))?;
    files.push((path, file));
    Ok(Sink::File(files.len() - 1))
}

/// As above, `/dev/stdin` is not the pipe.
fn readable(path: PathBuf) -> Result<PathBuf, Cause> {
    match (descriptor(&path), path.metadata()) {
        (Some(0), _) => Ok("/dev/null".into()),
        (Some(_), _) => Err(unusable(&path, io::ErrorKind::NotFound.into())),
        (None, Ok(file)) if file.is_dir() => {
            Err(unusable(&path, io::ErrorKind::IsADirectory.into()))
        }
        (None, Ok(_)) => Ok(path),
        (None, Err(error)) => Err(unusable(&path, error)),
    }
}

fn single_path(word: &Word, state: &State) -> Result<PathBuf, Cause> {
    match &word.expand(&state.cwd)[..] {
        [path] => Ok(state.cwd.join(path)),
        _ => Err(Cause::Refused(format!("`{word}` in a redirection matches several files"))),
    }
}

fn unusable(path: &Path, error: io::Error) -> Cause {
    Cause::Unresolved(format!("cannot redirect through {}: {error}", path.display()))
}
