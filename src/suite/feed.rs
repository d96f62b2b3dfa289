//! The FileCheck calls of a test, each with the commands that produce its input.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;
use testfile::{Feed, FeedId, Target, ir};
use update_tool::DeclaredCompiler;

use super::parsed::Parsed;
use super::script::RunLine;
use crate::shell::{Command, Invocation};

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

#[derive(Default)]
pub struct FileCheckCalls {
    /// Those that read the test's own checks.
    pub feeds: Vec<Feed>,
    /// The prefixes of every call, with the index of its RUN line.
    pub prefixes: Vec<(usize, Vec<String>)>,
    /// The first that is no feed because its arguments are wrong: its line, and FileCheck's complaint.
    pub misused: Option<(usize, String)>,
}

impl FileCheckCalls {
    pub(super) fn of(parsed: &Parsed, run_lines: &[RunLine]) -> Self {
        let (header, triple) =
            (DeclaredCompiler::of(parsed.text()), ir::declared_triple(parsed.text()));
        let mut environment = parsed.test.folder.environment.clone();
        let mut writers = Writers::default();
        let mut calls = Self::default();
        for (run, run_line) in run_lines.iter().enumerate() {
            for (_, pipeline) in &run_line.commands.pipelines {
                for (index, command) in pipeline.commands.iter().enumerate() {
                    let invocation = Invocation::of(command);
                    invocation.export_into(&mut environment);
                    let options =
                        invocation.filecheck_options(&environment, parsed.test.suite.filecheck());
                    if let Some(Ok(options)) = &options {
                        calls.prefixes.push((run, options.check_prefixes.clone()));
                    }
                    let options = match options {
                        Some(Ok(options)) if options.check_file == parsed.paths.source => options,
                        Some(Err(output)) if output.status != 0 && !invocation.is_negated() => {
                            let complaint = output.stderr.to_str_lossy().into_owned();
                            calls.misused.get_or_insert((run_line.line, complaint));
                            continue;
                        }
                        _ => continue,
                    };
                    let file =
                        options.input_file.as_deref().or(command.redirected(&["<"]).map(Path::new));
                    let stages = file
                        .map_or(&pipeline.commands[..index], |file| writers.of(file.as_os_str()));
                    let mut feed = Feed {
                        id: FeedId { run, position: command.position },
                        line: run_line.line,
                        producers: writers
                            .see_through_cat(stages)
                            .map(|it| typed(it, &header))
                            .collect(),
                        checker: typed(command, &header),
                        options,
                        target: Target::default(),
                        is_whole_line: run_line.commands.commands().count() == index + 1,
                    };
                    feed.target = Target::of(feed.compiler().unwrap_or(&feed.checker), triple);
                    if feed.target.architecture().is_none() && feed.target.triple.is_empty() {
                        feed.target.march =
                            header.default_march.clone().unwrap_or(feed.target.march);
                    }
                    calls.feeds.push(feed);
                }
                writers.add(&pipeline.commands);
            }
        }
        calls
    }
}

fn typed(command: &Command, header: &DeclaredCompiler) -> testfile::Command {
    let invocation = Invocation::of(command);
    let lossy = |word: &OsString| word.to_string_lossy().into_owned();
    let wrappers = &command.words[..command.words.len() - invocation.argv.len()];
    let stderr = command.redirected(&["2>&", "2>", "&>", ">&"]);
    let mut typed = testfile::Command {
        wrappers: wrappers.iter().map(|word| lossy(&word.text)).collect(),
        is_negated: invocation.is_negated(),
        passes_stderr_on: stderr.is_some_and(|file| file != "/dev/null"),
        ..testfile::Command::new(invocation.argv.iter().map(lossy).collect())
    };
    if let Some((_, tool)) = header.alias.as_ref().filter(|(name, _)| name == typed.name()) {
        typed.tool = Some(tool);
    }
    typed
}

/// For each file that has been written so far, its latest pipeline up to the stage that wrote it.
#[derive(Default)]
struct Writers<'a>(FxHashMap<&'a OsStr, &'a [Command]>);

impl<'a> Writers<'a> {
    fn add(&mut self, pipeline: &'a [Command]) {
        for (index, command) in pipeline.iter().enumerate().rev() {
            let words = command.words.iter().map(|word| word.text.as_os_str());
            let after_flag = words.clone().zip(words.clone().skip(1)).filter(|(it, _)| *it == "-o");
            let joined = words.filter_map(|word| word.as_bytes().strip_prefix(b"-o="));
            let redirected =
                [">", "2>", "&>", ">&"].map(|operator| command.redirected(&[operator]));
            let files = after_flag.map(|(_, file)| file).chain(joined.map(OsStr::from_bytes));
            self.0.extend(
                files.chain(redirected.into_iter().flatten()).map(|it| (it, &pipeline[..=index])),
            );
        }
    }

    fn of(&self, file: &OsStr) -> &'a [Command] {
        self.0.get(file).copied().unwrap_or_default()
    }

    /// `stages`, with a leading `cat FILE` replaced by whatever wrote the file.
    fn see_through_cat(
        &self,
        stages: &'a [Command],
    ) -> impl Iterator<Item = &'a Command> + use<'a> {
        let origin = match stages.first().map(|first| &first.words[..]) {
            Some([cat, file]) if cat.text == "cat" => self.of(&file.text),
            _ => &[],
        };
        origin.iter().chain(&stages[usize::from(!origin.is_empty())..])
    }
}
