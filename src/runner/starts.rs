//! Which commands of a test must start plainly.
//!
//! A test for determinism runs a command twice and compares. The cache would answer the second with
//! the first one's output, and warm starts share their addresses, so it could never fail.

use std::hash::BuildHasher;
use std::path::Path;

use bstr::ByteSlice;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::engine::Start;
use crate::shell::{Command, Effects, Invocation};
use crate::suite::RunLine;

/// A test that calls one of these may compare the outputs of commands that are spelt differently.
const COMPARING_TOOLS: [&str; 7] =
    ["cksum", "cmp", "diff", "llvm-diff", "md5sum", "sha1sum", "sha256sum"];

pub enum Starts {
    AllPlain,
    /// The plain ones, by the index of the RUN line and the position in it.
    Plain(FxHashSet<(usize, usize)>),
}

impl Starts {
    /// `temporary` is the folder of the test's `%t`.
    pub fn of(run_lines: &[RunLine], temporary: &Path) -> Self {
        let mut by_signature: FxHashMap<u64, Vec<(usize, usize)>> = FxHashMap::default();
        let mut compares = false;
        for (run, run_line) in run_lines.iter().enumerate() {
            for (_, pipeline) in &run_line.commands.pipelines {
                let mut upstream = 0;
                for command in &pipeline.commands {
                    let invocation = Invocation::of(command);
                    compares |= COMPARING_TOOLS.contains(&invocation.name());
                    let work = work(command, &invocation, temporary);
                    upstream = FxBuildHasher.hash_one((upstream, invocation.name(), work));
                    by_signature.entry(upstream).or_default().push((run, command.position));
                }
            }
        }
        let mut plain: FxHashSet<_> =
            by_signature.into_values().filter(|places| places.len() > 1).flatten().collect();
        for (run, RunLine { commands, .. }) in run_lines.iter().enumerate() {
            if compares && Effects::of(commands, temporary) != Effects::None {
                plain.extend(commands.commands().map(|command| (run, command.position)));
            }
        }
        Self::Plain(plain)
    }

    pub fn get(&self, run: usize, command: &Command) -> Start {
        match self {
            Self::Plain(places) if !places.contains(&(run, command.position)) => Start::Any,
            _ => Start::Plain,
        }
    }
}

/// A command's arguments and input file, whatever their order and wherever its output goes.
fn work<'a>(command: &'a Command, invocation: &'a Invocation, temporary: &Path) -> Vec<&'a [u8]> {
    let mut work = Vec::from_iter(command.redirected(&["<"]).map(|file| file.as_encoded_bytes()));
    let mut args = invocation.argv.iter().skip(1).map(|arg| arg.as_encoded_bytes());
    while let Some(arg) = args.next() {
        // LLVM's tools read `--name` as `-name`.
        let arg = if arg.starts_with(b"--") { &arg[1..] } else { arg };
        match arg {
            b"-o" => drop(args.next()),
            b"-" | b"-o-" | [b'-', b'o', b'=', ..] => {}
            [b'-', ..] if arg.contains_str(temporary.as_os_str().as_encoded_bytes()) => {}
            _ => work.push(arg),
        }
    }
    work.sort_unstable();
    work
}
