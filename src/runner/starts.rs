//! Which commands of a test must start plainly.
//!
//! A test for determinism runs a command twice and compares. The cache would answer the second with
//! the first one's output, and warm starts share their addresses, so it could never fail.

use std::hash::BuildHasher;
use std::path::Path;

use bstr::ByteSlice;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use testfile::{Output, Tool};

use crate::engine::Start;
use crate::shell::{Command, Effects, Invocation};
use crate::suite::RunLine;

/// A command's place: the index of its RUN line, and its position in that.
type Place = (usize, usize);

/// What a command does, with the stages before it.
#[derive(Clone, Copy, Default)]
struct Signature {
    exact: u64,
    /// Whatever the order of the arguments, and the options that name a temporary file, which may be
    /// outputs.
    loose: u64,
    /// `exact`, with the stages after it too.
    whole: u64,
}

pub enum Starts {
    AllPlain,
    /// The others may start in any way.
    Restricted(FxHashMap<Place, Start>),
}

impl Starts {
    /// `temporary` is the folder of the test's `%t`.
    pub fn of(run_lines: &[RunLine], temporary: &Path) -> Self {
        let mut signatures: Vec<(Place, Signature)> = Vec::new();
        // `objdump %t` is no repeat if another command has written `%t` in between.
        let mut writers: FxHashMap<Vec<u8>, u64> = FxHashMap::default();
        let mut compares = false;
        for (run, run_line) in run_lines.iter().enumerate() {
            for (_, pipeline) in &run_line.commands.pipelines {
                let (mut upstream, first) = (Signature::default(), signatures.len());
                for command in &pipeline.commands {
                    let invocation = Invocation::of(command);
                    // The cache heeds a file's date only where that shows in an output.
                    if invocation.name() == "touch" && sets_date(&invocation) {
                        return Self::AllPlain;
                    }
                    // Then the commands whose outputs are compared may be spelt differently.
                    compares |= Tool::named(invocation.name())
                        .is_some_and(|tool| tool.output == Output::Comparison);
                    let work = work(command, &invocation).into_iter();
                    let mut work = Vec::from_iter(work.map(|it| (it, writers.get(it))));
                    work.sort_by_key(|(word, _)| word.starts_with(b"-"));
                    let exact = FxBuildHasher.hash_one((upstream.exact, invocation.name(), &work));
                    work.retain(|(word, _)| !is_temporary_option(word, temporary));
                    work.sort_unstable();
                    let loose = FxBuildHasher.hash_one((upstream.loose, invocation.name(), work));
                    upstream = Signature { exact, loose, whole: 0 };
                    signatures.push(((run, command.position), upstream));
                    writers.extend(outputs(command, &invocation).map(|file| (file.into(), exact)));
                }
                for (_, signature) in &mut signatures[first..] {
                    signature.whole = FxBuildHasher.hash_one((signature.exact, upstream.exact));
                }
            }
        }
        let new_process = |place: Place| (place, Start::NewProcess(FxBuildHasher.hash_one(place)));
        let alike: FxHashSet<Place> = repeated(&signatures, |it| it.loose).collect();
        let mut starts = FxHashMap::default();
        for (run, RunLine { commands, .. }) in run_lines.iter().enumerate() {
            // Only through a file can a test compare two outputs.
            if (compares || !alike.is_empty()) && Effects::of(commands, temporary) != Effects::None
            {
                let places = commands.commands().map(|command| (run, command.position));
                starts.extend(places.filter(|it| compares || alike.contains(it)).map(new_process));
            }
        }
        // A command that only feeds two different pipelines is repeated for want of a file, and
        // nothing can compare its outputs.
        for place in repeated(&signatures, |it| it.exact) {
            let separate = Start::Separate(FxBuildHasher.hash_one(place));
            starts.entry(place).and_modify(|start| *start = Start::Plain).or_insert(separate);
        }
        starts.extend(repeated(&signatures, |it| it.whole).map(|place| (place, Start::Plain)));
        Self::Restricted(starts)
    }

    pub fn get(&self, run: usize, command: &Command) -> Start {
        match self {
            Self::AllPlain => Start::Plain,
            Self::Restricted(starts) => {
                starts.get(&(run, command.position)).copied().unwrap_or(Start::Any)
            }
        }
    }
}

fn repeated(
    signatures: &[(Place, Signature)],
    part: fn(&Signature) -> u64,
) -> impl Iterator<Item = Place> {
    let mut places: FxHashMap<u64, Vec<Place>> = FxHashMap::default();
    for (place, signature) in signatures {
        places.entry(part(signature)).or_default().push(*place);
    }
    places.into_values().filter(|places| places.len() > 1).flatten()
}

fn is_temporary_option(word: &[u8], temporary: &Path) -> bool {
    word.starts_with(b"-") && word.contains_str(temporary.as_os_str().as_encoded_bytes())
}

/// Without an option, `touch` mostly makes an empty file.
fn sets_date(touch: &Invocation) -> bool {
    touch.argv.iter().any(|argument| argument.as_encoded_bytes().starts_with(b"-"))
}

/// The files that a command says it writes.
fn outputs<'a>(command: &'a Command, invocation: &'a Invocation) -> impl Iterator<Item = &'a [u8]> {
    let named = invocation.argv.windows(2).filter_map(|pair| {
        let word = pair[1].as_encoded_bytes();
        let joined =
            ["-o=", "/out:", "-out:"].iter().find_map(|it| word.strip_prefix(it.as_bytes()));
        joined.or((pair[0] == "-o").then_some(word))
    });
    named.chain(command.redirected(&[">", ">>"]).map(|file| file.as_encoded_bytes()))
}

/// A command's arguments and input file, wherever its output goes.
fn work<'a>(command: &'a Command, invocation: &'a Invocation) -> Vec<&'a [u8]> {
    let mut work = Vec::from_iter(command.redirected(&["<"]).map(|file| file.as_encoded_bytes()));
    let mut args = invocation.argv.iter().skip(1).map(|arg| arg.as_encoded_bytes());
    while let Some(arg) = args.next() {
        // LLVM's tools read `--name` as `-name`.
        let arg = if arg.starts_with(b"--") { &arg[1..] } else { arg };
        match arg {
            b"-o" => drop(args.next()),
            b"-" | b"-o-" | [b'-', b'o', b'=', ..] => {}
            _ => work.push(arg),
        }
    }
    work
}
