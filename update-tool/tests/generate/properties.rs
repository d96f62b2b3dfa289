//! What holds for any test and any output: an update passes, is idempotent, and changes only checks.

use std::path::Path;

use filecheck::{CheckFile, Options};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use update_tool::Request;

use crate::support::{converting, feeds, regenerate};

/// Some are the ends of others, or occur in instructions.
const NAMES: [&str; 5] = ["f", "gf", "scope", "x.y", "B"];
const SHARED: [&str; 3] = ["A", "B", "A-B"];
#[rustfmt::skip]
const PIECES: [&str; 17] = [
    "mov", " ", "\t", "f:", "scope:", "name: f", "B:", "A-NEXT:", "[[", "]]", "{{", "}}", "\\", "%1", "8(%rsp)", "#", "é",
];
const COMMENTS: [&str; 4] = ["", "; a remark\n", ";; two: remarks\n", "; OLD: kept\n"];

#[derive(Clone, Debug)]
struct Scenario {
    mir: bool,
    crlf: bool,
    /// Each run's shared prefixes, and which variant of each function it prints.
    runs: Vec<(Vec<&'static str>, Vec<usize>)>,
    /// Each function's name, comment, and two variants of its instructions.
    functions: Vec<(&'static str, &'static str, [Vec<String>; 2])>,
}

fn scenarios() -> impl Strategy<Value = Scenario> {
    let body = || vec(vec(select(&PIECES[..]), 0..4).prop_map(|pieces| pieces.concat()), 0..4);
    let run = (subsequence(&SHARED[..], 1..=3).prop_shuffle(), vec(0..2usize, NAMES.len()));
    let contents = vec((select(&COMMENTS[..]), [body(), body()]), NAMES.len());
    let names = subsequence(&NAMES[..], 1..=NAMES.len()).prop_shuffle();
    (any::<bool>(), any::<bool>(), vec(run, 1..4), names, contents).prop_map(
        |(mir, crlf, runs, names, contents)| {
            let functions = names
                .into_iter()
                .zip(contents)
                .map(|(name, (comment, bodies))| (name, comment, bodies));
            Scenario { mir, crlf, runs, functions: functions.collect() }
        },
    )
}

impl Scenario {
    fn text(&self) -> String {
        let mut text = String::new();
        for (index, (prefixes, _)) in self.runs.iter().enumerate() {
            let stop = if self.mir { "-stop-after=isel " } else { "" };
            text += &format!(
                "; RUN: llc -mtriple=x86_64 {stop}-O{index} | FileCheck --check-prefixes={} %s\n",
                prefixes.join(",")
            );
        }
        for (name, comment, _) in &self.functions {
            text +=
                &format!("\n{comment}define void @{name}() {{\n{comment}  ret void\n{comment}}}\n");
        }
        if self.crlf { text.replace('\n', "\r\n") } else { text }
    }

    fn output(&self, variants: &[usize]) -> Vec<u8> {
        let print = |((name, _, bodies), &variant): (&(&str, &str, [Vec<String>; 2]), &usize)| {
            let indent = if self.mir { "    " } else { "\t" };
            let body: String =
                bodies[variant].iter().map(|line| format!("{indent}op {line}\n")).collect();
            match self.mir {
                true => format!(
                    "---\nname:     {name}\nbody:     |\n  bb.0:\n    %1:gr32 = COPY $edi\n{body}...\n"
                ),
                false => format!("{name}:   # @{name}\n# %bb.0:\n{body}\tretq\n\t.cfi_endproc\n"),
            }
        };
        self.functions.iter().zip(variants).map(print).collect::<String>().into_bytes()
    }
}

/// The lines that an update has no business with.
fn own_lines(text: &str) -> Vec<&str> {
    let is_generated = |line: &str| {
        ["; A", "; B", "; NOTE:", ";; NOTE:", "; RUN:"]
            .iter()
            .any(|it| line.trim_start().starts_with(it))
    };
    text.split_inclusive('\n').filter(|line| line.trim() != ";" && !is_generated(line)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_update_covers_every_function_passes_and_changes_nothing_else(scenario in scenarios()) {
        let old = scenario.text();
        let outputs: Vec<Vec<u8>> = scenario.runs.iter().map(|(_, variants)| scenario.output(variants)).collect();
        let generated = regenerate("test.ll", &old, &outputs, &Request { split_prefixes: true, ..converting() }).unwrap();
        prop_assert_eq!((&generated.objections, &generated.warnings), (&vec![], &vec![]));
        let new = String::from_utf8(generated.text).unwrap();
        prop_assert_eq!(own_lines(&new), own_lines(&old));

        let checks = CheckFile::new(new.as_bytes());
        for (feed, output) in feeds(&new).iter().zip(&outputs) {
            let argv = ["FileCheck", &feed.checker.argv[1], "test.ll"];
            let options = Options::parse(argv, None, Path::new("")).unwrap();
            let verdict = filecheck::check(&options, &checks, output);
            prop_assert!(verdict.passed(), "{}\n{new}", String::from_utf8_lossy(&verdict.stderr()));
            let labels = checks.directives(&options).into_iter().filter(|(_, it)| it.kind == filecheck::Kind::Label);
            prop_assert_eq!(labels.count(), scenario.functions.len(), "{}", new);
        }
        let again = regenerate("test.ll", &new, &outputs, &Request::default()).unwrap();
        prop_assert_eq!(String::from_utf8(again.text).unwrap(), new);
    }

    #[test]
    fn damaged_text_and_output_cause_no_panic(scenario in scenarios(), cuts in vec(any::<prop::sample::Index>(), 4)) {
        let without = |mut bytes: Vec<u8>, from: usize, cuts: &[prop::sample::Index]| {
            let [one, other] = [0, 1].map(|nth| from + cuts[nth].index(bytes.len() - from + 1));
            bytes.drain(one.min(other)..one.max(other));
            bytes
        };
        let text = scenario.text();
        let after_run_lines = text.rfind("%s").unwrap() + "%s\r\n".len();
        let text = String::from_utf8(without(text.into_bytes(), after_run_lines, &cuts[..2])).unwrap();
        let damaged = |(_, variants): &(_, Vec<usize>)| without(scenario.output(variants), 0, &cuts[2..]);
        let outputs: Vec<Vec<u8>> = scenario.runs.iter().map(damaged).collect();
        let generated = regenerate("test.ll", &text, &outputs, &converting()).unwrap();
        prop_assert!(testfile::Source::is_generated(&generated.text));
    }
}
