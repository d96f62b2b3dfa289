//! The FileCheck calls of a test, each with the commands that produce its input.

use std::ffi::OsString;
use std::path::Path;

use super::conflict;
use super::error::{ScriptError, ScriptProblem};
use super::script::{RunLine, Script};
use super::test::Test;
use crate::shell::{Command, Invocation};

/// Which FileCheck call of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FeedId {
    /// The index of its RUN line.
    pub run: usize,
    /// Its position in that line.
    pub position: usize,
}

/// One FileCheck call that reads the test's own checks.
#[derive(Clone, Debug)]
pub struct Feed {
    pub id: FeedId,
    /// Where its RUN line starts, counted from 1.
    pub line: usize,
    /// The words of each command that its input passes through, wrappers such as `not` included.
    /// A temporary file is traced to the commands that wrote it.
    pub producers: Vec<Vec<String>>,
    /// FileCheck's arguments.
    pub arguments: Vec<String>,
    pub options: filecheck::Options,
    /// One of the `producers` sends its stderr along, as with `2>&1`.
    pub reads_stderr: bool,
    /// Its RUN line is one pipeline, which ends with it.
    pub is_whole_line: bool,
    /// The test expects this call to fail.
    pub negated: bool,
}

impl Feed {
    pub fn prefixes(&self) -> &[String] {
        &self.options.check_prefixes
    }

    pub fn reads(&self, prefix: &str) -> bool {
        self.prefixes().iter().any(|own| own == prefix)
    }
}

/// The globs of `--prefix`. With none, everything is selected.
#[derive(Clone, Debug, Default)]
pub struct PrefixFilter(pub Vec<glob::Pattern>);

impl PrefixFilter {
    pub fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a FileCheck call with these prefixes is selected.
    pub fn selects(&self, prefixes: &[impl AsRef<str>]) -> bool {
        self.is_everything()
            || prefixes.iter().any(|prefix| self.0.iter().any(|glob| glob.matches(prefix.as_ref())))
    }
}

/// The feeds of `text`, which may be an older or a newer version of `test`. It runs nothing.
pub fn feeds(test: &Test, text: &[u8]) -> Result<Vec<Feed>, ScriptError> {
    // The checks of both sides would be read as one block.
    if let Some(line) = conflict::first_line(text) {
        return Err(ScriptProblem::MergeConflict.at(line));
    }
    Ok(feeds_of(&run_lines(test, text)?, &test.path))
}

/// The RUN lines, with `%t` in a folder that need not exist.
fn run_lines(test: &Test, text: &[u8]) -> Result<Vec<RunLine>, ScriptError> {
    Script::scan(test, text)?.run_lines(&test.paths(Path::new("/%t")))
}

/// The RUN lines of `text` that hold none of its `feeds`: where each starts, and its text.
pub fn lines_without_feed(test: &Test, text: &[u8], feeds: &[Feed]) -> Vec<(usize, String)> {
    let script = Script::scan(test, text);
    let lines = script.iter().flat_map(Script::run_lines_as_written);
    let others = lines.filter(|(line, _)| feeds.binary_search_by_key(line, |it| it.line).is_err());
    others.map(|(line, command)| (line, command.trim().to_owned())).collect()
}

/// The first FileCheck call of `text` that is no feed because its arguments are wrong: the line, and
/// FileCheck's complaint.
pub fn misused_filecheck(test: &Test, text: &[u8]) -> Option<(usize, String)> {
    run_lines(test, text).ok()?.iter().find_map(|run_line| {
        let calls = run_line.commands.commands().map(Invocation::of);
        let mut outputs = calls
            .filter(|call| !call.is_negated())
            .filter_map(|call| call.filecheck_options()?.err());
        let complaint = outputs.find(|output| output.status != 0)?.stderr;
        Some((run_line.line, String::from_utf8_lossy(&complaint).into_owned()))
    })
}

/// The feeds among `run_lines` that read their checks from `source`.
fn feeds_of(run_lines: &[RunLine], source: &Path) -> Vec<Feed> {
    let mut feeds = Vec::new();
    let mut earlier: Vec<&[Command]> = Vec::new();
    for (run, run_line) in run_lines.iter().enumerate() {
        for (_, pipeline) in &run_line.commands.pipelines {
            for (index, command) in pipeline.commands.iter().enumerate() {
                let invocation = Invocation::of(command);
                let options = invocation.filecheck_options().and_then(Result::ok);
                let Some(options) = options.filter(|options| options.check_file == source) else {
                    continue;
                };
                let file =
                    options.input_file.as_deref().or(command.redirected(&["<"]).map(Path::new));
                let stages =
                    file.map_or(&pipeline.commands[..index], |file| writer_of(file, &earlier));
                feeds.push(Feed {
                    id: FeedId { run, position: command.position },
                    line: run_line.line,
                    producers: see_through_cat(stages, &earlier).map(words).collect(),
                    arguments: invocation.argv[1..].iter().map(lossy).collect(),
                    options,
                    reads_stderr: see_through_cat(stages, &earlier).any(|stage| {
                        stage
                            .redirected(&["2>&", "2>", "&>", ">&"])
                            .is_some_and(|it| it != "/dev/null")
                    }),
                    is_whole_line: run_line.commands.commands().count() == index + 1,
                    negated: invocation.is_negated(),
                });
            }
            earlier.push(&pipeline.commands);
        }
    }
    feeds
}

/// The latest of the `earlier` pipelines to write `file`, up to the stage that does.
fn writer_of<'a>(file: &Path, earlier: &[&'a [Command]]) -> &'a [Command] {
    let writes = |command: &Command| {
        let after = |flag: &str| {
            command.words.windows(2).any(|pair| pair[0].text == flag && pair[1].text == file)
        };
        let joined = OsString::from_iter(["-o=".as_ref(), file.as_os_str()]);
        after("-o")
            || command.words.iter().any(|word| word.text == joined)
            || [">", "2>", "&>", ">&"]
                .iter()
                .any(|operator| command.redirected(&[operator]) == Some(file.as_os_str()))
    };
    let written =
        earlier.iter().rev().find_map(|stages| Some(&stages[..=stages.iter().position(writes)?]));
    written.unwrap_or_default()
}

/// `stages`, with a leading `cat FILE` replaced by whatever wrote the file.
fn see_through_cat<'a>(
    stages: &'a [Command],
    earlier: &[&'a [Command]],
) -> impl Iterator<Item = &'a Command> {
    let origin = match stages.first().map(|first| &first.words[..]) {
        Some([cat, file]) if cat.text == "cat" => writer_of(file.text.as_ref(), earlier),
        _ => &[],
    };
    origin.iter().chain(&stages[usize::from(!origin.is_empty())..])
}

fn words(command: &Command) -> Vec<String> {
    command.words.iter().map(|word| lossy(&word.text)).collect()
}

fn lossy(text: &OsString) -> String {
    text.to_string_lossy().into_owned()
}
