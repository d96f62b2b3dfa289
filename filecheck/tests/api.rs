//! The library as its callers see it. Agreement with LLVM is tested through the executable, in `tests/it/filecheck`.

use filecheck::{
    CheckFile, Directive, Failure, Kind, Options, Piece, Row, Terminals, check, pieces,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn options(args: &str) -> Options {
    Options::parse(format!("FileCheck t.ll {args}").split_whitespace(), None, "".as_ref()).unwrap()
}

fn failures(checks: &str, input: &str) -> Vec<Failure> {
    check(&Options::default(), &CheckFile::new(checks), input.as_bytes()).failures()
}

/// The only failure's rows, as a diff with `|` between its lines.
fn diff(checks: &str, input: &str) -> String {
    let [failure] = <[_; 1]>::try_from(failures(checks, input)).unwrap();
    let row = |row: &Row| match row {
        Row::Same(text) => text.clone(),
        Row::Expected(text) => format!("-{text}"),
        Row::Actual(text) => format!("+{text}"),
        Row::Gap => "...".to_owned(),
    };
    failure.rows.iter().map(row).collect::<Vec<_>>().join("|")
}

/// The comparison of a function, given as the lines between `|`, with what was generated for it.
fn function_diff(expected: &str, actual: &str) -> String {
    let checks: String =
        expected.split('|').map(|line| format!("; CHECK-NEXT: {line}\n")).collect();
    let input: String = actual.split('|').map(|line| format!("\t{line}\n")).collect();
    diff(
        &format!("; CHECK-LABEL: f:\n{checks}; CHECK-LABEL: g:\n"),
        &format!("f:\n{input}.end\n.size\ng:\n"),
    )
}

#[test]
fn one_wrong_line_is_shown_against_the_actual_one() {
    assert_eq!(function_diff("1|2|3|4|5|6|7", "1|2|3|x|5|6|7"), "2|3|-4|+x|5|6");
    assert_eq!(function_diff("1|2|3", "1|2|x"), "1|2|-3|+x|.end|.size");
    assert_eq!(function_diff("a|b|a|b", "a|x|a|b"), "f:|a|-b|+x|a|b");
}

#[test]
fn every_change_in_a_function_is_shown() {
    assert_eq!(
        function_diff("a|b|c|h|i|j|k|l|m|o|p", "x|y|c|h|i|j|k|l|o|u|v|p"),
        "f:|-a|-b|+x|+y|c|h|...|k|l|-m|o|+u|+v|p|.end"
    );
}

#[test]
fn a_changed_definition_does_not_condemn_its_uses() {
    let expected = "[[A:%.*]] = load|[[B:%.*]] = add [[A]]|[[C:%.*]] = mul [[A]], [[B]]|ret [[C]]";
    let actual = "%1 = load|%2 = sub %1|%3 = mul %1, %2|ret %2";
    assert_eq!(
        function_diff(expected, actual),
        "f:|%1 = load|-[[B:%.*]] = add [[A]]|+%2 = sub %1|%3 = mul %1, %2|-ret [[C]]|+ret %2|.end|.size"
    );
}

#[test]
fn a_long_function_with_many_changes_is_aligned_throughout() {
    let line = |number: usize, changed| {
        format!("{} r{number};", if changed && number % 10 == 5 { "sub" } else { "add" })
    };
    let lines =
        |changed| (0..2000).map(|number| line(number, changed)).collect::<Vec<_>>().join("|");
    let diff = function_diff(&lines(false), &lines(true));
    assert_eq!(
        (diff.matches("|-add").count(), diff.matches("|+sub").count(), diff.matches("|+").count()),
        (200, 200, 200)
    );
}

#[test]
fn hand_written_checks_skip_what_they_may() {
    let input = "a\nb\nc\nload r1, 8\nd\nret\n";
    assert_eq!(
        diff("CHECK: a\nCHECK: load r1, 4\nCHECK: ret\n", input),
        "b|c|-load r1, 4|+load r1, 8|d|ret"
    );
    assert_eq!(
        diff("CHECK: load\nCHECK-SAME: r2\nCHECK-NEXT: d\n", input),
        "b|c|-r2|+load r1, 8|d|ret"
    );
    assert_eq!(diff("CHECK: a\nCHECK-NOT: load\nCHECK: ret\n", input), "b|c|+load r1, 8|d|ret");
    assert_eq!(
        diff("CHECK-DAG: ret\nCHECK-DAG: load r2, 8\n", input),
        "b|c|-load r2, 8|+load r1, 8|d|ret"
    );
    assert_eq!(diff("CHECK: {{^d}}\nCHECK: fence\n", input), "load r1, 8|d|-fence|ret");
}

#[test]
fn each_block_fails_on_its_own_and_names_its_function() {
    let checks = "CHECK-LABEL: define {{.*}}@f(\nCHECK: x\nCHECK-LABEL: name: g\nCHECK: [[V]]\nCHECK-LABEL: h:\nCHECK-LABEL: i:\n";
    let found = failures(checks, "define void @f() {\nname:   g\nh:\n");
    let summary = found
        .iter()
        .map(|failure| (failure.line, failure.label.as_deref(), failure.message.as_str()));
    assert_eq!(
        Vec::from_iter(summary),
        [
            (Some(2), Some("f"), "CHECK: expected string not found in input"),
            (Some(4), Some("g"), "undefined variable: V"),
            (Some(6), Some("i"), "CHECK-LABEL: expected string not found in input"),
        ]
    );
}

#[test]
fn what_prevents_checking_is_a_failure_too() {
    let summary = |checks, input| {
        failures(checks, input)
            .into_iter()
            .map(|failure| (failure.line, failure.message))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        summary("\nCHECK: {{(}}\n", "x"),
        [(Some(2), "invalid regex: parentheses not balanced".into())]
    );
    assert_eq!(summary("", "x"), [(None, "no check strings found with prefix 'CHECK:'".into())]);
    assert_eq!(summary("CHECK: x\n", ""), [(None, "FileCheck error: '<stdin>' is empty.".into())]);
}

#[test]
fn one_file_serves_calls_with_different_options() {
    let file = CheckFile::new("; RUN: A: no\n; A: x  y B: no\n; B-NOT:\tz \n");
    assert!(check(&options("-check-prefixes=A"), &file, b"x y B: no").passed());
    assert_eq!(
        check(&options("-check-prefix=A -strict-whitespace"), &file, b"x y B: no").status(),
        1
    );
    let both = options("-check-prefixes=A,B");
    let seen = file
        .directives(&both)
        .into_iter()
        .map(|(line, found)| (line, found.prefix, found.kind, found.pattern));
    assert_eq!(
        Vec::from_iter(seen),
        [(2, "A", Kind::Plain, &b"x y B: no"[..]), (3, "B", Kind::Not, b"z")]
    );
}

#[test]
fn a_line_is_read_without_knowing_its_prefix() {
    let read = |line: &'static str| {
        Directive::parse(line.as_bytes()).map(|found| (found.prefix, found.kind, found.pattern))
    };
    assert_eq!(
        read("  ; GFX10-CU-NEXT:  s_nop 0 \r\n"),
        Some(("GFX10-CU", Kind::Next, &b"s_nop 0"[..]))
    );
    assert_eq!(read("-- A-COUNT-3{LITERAL}:x"), Some(("A", Kind::Count(3), &b"x"[..])));
    assert_eq!(read("# NEXT:"), Some(("NEXT", Kind::Plain, &b""[..])));
    assert_eq!(read("; see A: x"), None);
}

#[test]
fn a_pattern_splits_into_pieces() {
    use Piece::*;
    assert_eq!(
        Vec::from_iter(pieces(b"a[[[X:[0-9]]]]{{.*}}[[X]][[#N+1]]{{")),
        [
            Text(b"a"),
            Text(b"["),
            Define { name: b"X", regex: b"[0-9]" },
            Text(b"]"),
            Regex(b".*"),
            Use(b"X"),
            Numeric(b"N+1"),
            Malformed(b"{{")
        ]
    );
}

#[test]
fn each_stream_is_coloured_if_it_is_a_terminal() {
    let is_coloured = |text: &[u8]| text.contains(&0x1b);
    for (stdout, stderr) in [(true, false), (false, true)] {
        let parse = |args: &str| {
            Options::parse_for(Terminals { stdout, stderr }, args.split(' '), None, "".as_ref())
        };
        let legend = |args| parse(args).unwrap_err().stdout;
        assert_eq!(is_coloured(&legend("FileCheck --dump-input=help")), stdout);
        assert!(!is_coloured(&legend("FileCheck --dump-input=help --color=0")));
        let (options, file) = (parse("FileCheck t.ll").unwrap(), CheckFile::new("CHECK: a"));
        assert_eq!(is_coloured(&check(&options, &file, b"b").stderr()), stderr);
    }
}

#[test]
fn the_legend_begins_and_ends_as_llvms_tests_expect() {
    let answer = Options::parse(["FileCheck", "--dump-input=help"], None, "".as_ref()).unwrap_err();
    let legend = String::from_utf8(answer.stdout).unwrap();
    assert!(legend.starts_with("The following description was requested by -dump-input=help"));
    assert!(legend.lines().last().unwrap().contains("- colors "));
}

fn text_of(words: &'static [&str], count: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    proptest::collection::vec(proptest::sample::select(words), count)
        .prop_map(|words| words.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_verdict_agrees_with_its_explanations(
        checks in text_of(&["CHECK: a\n", "CHECK-NEXT: b\n", "CHECK-SAME: [[X:.]]\n", "CHECK-NEXT: [[X]]\n", "CHECK-EMPTY:\n", "CHECK-NOT: b\n", "CHECK-DAG: a\n", "CHECK-LABEL: c\n", "CHECK-COUNT-2: a\n"], 1..6),
        input in text_of(&["a", "b", "c", "\n", "\n"], 1..20),
    ) {
        let (options, file) = (Options::default(), CheckFile::new(checks));
        let verdict = check(&options, &file, input.as_bytes());
        prop_assert_eq!(verdict.passed(), verdict.failures().is_empty());
        prop_assert_eq!(verdict.passed(), verdict.stderr().is_empty());
    }
}
