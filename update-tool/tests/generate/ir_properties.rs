//! What holds for any IR, in any version and with any flags, and after any change to the output.

use std::path::Path;

use filecheck::{CheckFile, Options};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::RngSeed;
use update_tool::Request;

use crate::support::{regenerate, with_flags};

const FUNCTIONS: [&str; 4] = ["f", "f.1", "gf", "\"a b\""];
/// Many of these have the same variable name, or that of a metadata node.
const LOCALS: [&str; 12] =
    ["0", "1", "2", "tmp1", "a", "A", "a.b", "a_b", ".x", "dotx", "dbg0", "\"q r\""];
const TAILS: [&str; 7] = ["", "", " #0", ", !dbg !0", ", !tbaa !1", ", !note !2", " ; a comment"];
const PIECES: [&str; 9] = ["%.", "%a ", "%5d ", "[[", "]]", "{{", "}}", "CHECK:", "\\5C"];
#[rustfmt::skip]
const FLAGS: [&str; 7] = [
    "--function-signature", "--preserve-names", "--check-globals=all", "--check-attributes",
    "--check-inst-comments", "--include-generated-funcs", "--reset-variable-names",
];
const GLOBALS: &str =
    "\nattributes #0 = { cold }\n\n!0 = distinct !{!0}\n!1 = !{!2, !2, i64 0}\n!2 = !{!\"a<b>\"}\n";

/// What follows `%result = `, with a `$` for each operand.
fn operation() -> impl Strategy<Value = String> {
    prop_oneof![
        Just("add i8 $, $".to_owned()),
        Just("freeze i8 $".to_owned()),
        select(&FUNCTIONS[..]).prop_map(|callee| format!("call i8 @{callee}(i8 $)")),
        vec(select(&PIECES[..]), 0..4)
            .prop_map(|pieces| format!("call i8 asm \"{}\", \"\"(i8 $)", pieces.concat())),
    ]
}

/// The arguments and the body of a function.
fn code() -> impl Strategy<Value = String> {
    let locals = subsequence(&LOCALS[..], 1..8).prop_shuffle();
    let instructions =
        vec((operation(), any::<[Index; 2]>(), select(&TAILS[..]), any::<bool>()), 8);
    (locals, instructions).prop_map(|(locals, instructions)| {
        let mut code = format!("(i8 %{}) #0 {{\n", locals[0]);
        for (at, (mut operation, operands, tail, ends_block)) in (1..locals.len()).zip(instructions)
        {
            for operand in operands {
                operation = operation.replacen('$', &format!("%{}", operand.get(&locals[..at])), 1);
            }
            code += &format!("  %{} = {operation}{tail}\n", locals[at]);
            if ends_block {
                code += &format!("  br label %b{at}\n\nb{at}:       ; preds = %before\n");
            }
        }
        code + "  ret i8 0\n}\n"
    })
}

/// A module, as printed before and after a change to the compiler.
fn modules() -> impl Strategy<Value = [String; 2]> {
    let names = subsequence(&FUNCTIONS[..], 1..=FUNCTIONS.len()).prop_shuffle();
    (names, vec([code(), code()], FUNCTIONS.len())).prop_map(|(names, code)| {
        [0, 1].map(|variant| {
            let define = |(name, code): (_, &[String; 2])| {
                format!("\n; Function Attrs: cold\ndefine i8 @{name}{}", code[variant])
            };
            format!(
                "@g = global [1 x [1 x i8]] [[1 x i8] [i8 1]]\n{}{GLOBALS}",
                names.iter().zip(&code).map(define).collect::<String>()
            )
        })
    })
}

fn test_of(module: &str) -> String {
    // A test's source may hold `CHECK:` no more than FileCheck allows.
    format!("; RUN: opt -S | FileCheck %s\n{}", module.replace("CHECK:", "check"))
}

fn own_lines(text: &str) -> Vec<&str> {
    let is_generated = |line: &&str| {
        matches!(*line, ";" | ";.") || line.starts_with("; CHECK") || line.starts_with("; NOTE:")
    };
    text.lines().filter(|line| !is_generated(line)).collect()
}

fn update(text: &str, output: &str, request: &Request) -> String {
    let generated = regenerate("test.ll", text, &[output.into()], request).unwrap();
    assert_eq!((generated.objections, generated.warnings), (vec![], vec![]), "in:\n{text}");
    String::from_utf8(generated.text).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_update_passes_is_idempotent_and_changes_only_checks(
        modules in modules(),
        version in 1..=7,
        flags in subsequence(&FLAGS[..], 0..3),
    ) {
        let source = test_of(&modules[0]);
        let version = format!("--version={version}");
        let request = with_flags(&[&[&*version], &flags[..]].concat());
        let options = Options::parse(["FileCheck", "test.ll"], None, Path::new("")).unwrap();
        let mut text = source.clone();
        for output in &modules {
            text = update(&text, output, &request);
            prop_assert_eq!(own_lines(&text), own_lines(&source));
            prop_assert_eq!(text.matches("; CHECK-LABEL: ").count(), output.matches("\ndefine ").count());
            let checks = CheckFile::new(text.as_bytes());
            let verdict = filecheck::check(&options, &checks, output.as_bytes());
            prop_assert!(verdict.passed(), "{}\n{text}", String::from_utf8_lossy(&verdict.stderr()));
            prop_assert_eq!(&update(&text, output, &Request::default()), &text);
        }
    }

    #[test]
    fn damaged_checks_and_output_cause_no_panic(modules in modules(), cuts in any::<[Index; 4]>()) {
        let without = |text: &str, from: usize, cuts: &[Index]| {
            let [one, other] = [0, 1].map(|nth| from + cuts[nth].index(text.len() - from + 1));
            [&text[..one.min(other)], &text[one.max(other)..]].concat()
        };
        let request = with_flags(&["--check-globals=all"]);
        let text = update(&test_of(&modules[0]), &modules[0], &request);
        let text = without(&text, text.find("@g").unwrap(), &cuts[..2]);
        let generated = regenerate("test.ll", &text, &[without(&modules[1], 0, &cuts[2..]).into()], &request).unwrap();
        prop_assert!(testfile::Source::is_generated(&generated.text));
    }
}
