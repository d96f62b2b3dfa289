//! `atomcheck lint`.

use crate::support::{ATOMCHECK, Project, repository, run};

const RUN: &str = "; RUN: llc -mcpu gfx9 -n 64 < %s | FileCheck --check-prefixes=GCN,GFX9 %s\n";

/// `line rule` for each finding in `file`.
#[track_caller]
fn findings_in(project: &Project, file: &str) -> Vec<String> {
    let ran = project.atomcheck(&format!("lint --format json {file}"));
    let report = ran.json();
    let findings = report["findings"].as_array().unwrap();
    ran.exits(i32::from(!findings.is_empty()));
    findings
        .iter()
        .map(|finding| format!("{} {}", finding["line"], finding["rule"].as_str().unwrap()))
        .collect()
}

#[track_caller]
fn findings(text: impl AsRef<[u8]>) -> Vec<String> {
    findings_in(Project::new().write("a.ll", text), "a.ll")
}

/// A test in which `comment` is line 4, apart from the working checks.
fn with_comment(comment: &str) -> String {
    format!("{RUN}; GCN: ret void\n\n{comment}\n\n; GFX9: s_endpgm\n")
}

#[test]
fn every_typo_is_reported_with_its_likely_spelling() {
    let project = Project::new();
    project.pitfall("directive-typos.txt");
    let report = project.atomcheck("lint --format json directive-typos.txt").exits(1).json();
    let helps: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["help"].as_str().unwrap())
        .collect();
    let expected = ["-NEXT", "-NEXT", "-NEXT", "", "", "", "-COUNT-2"]
        .map(|suffix| format!("did you mean `GFX942-TGSPLIT{suffix}:`?"));
    assert_eq!(helps, expected);
    project
        .atomcheck("lint directive-typos.txt")
        .says("directive-typos.txt:3: mistyped-directive: `GFX942-TGSPLIT-NEXT` has no colon")
        .says("7 findings in 1 of 1 test");
}

#[test]
fn other_slips_are_found_too() {
    for slip in [
        "; GCN v_mov_b32 v0, 0",
        "; GCN ret void\n; GCN: nop",
        "; GCN-NOT; buffer_inv",
        "; GCN-EMPTY",
        "; GCN NEXT: nop",
        "; GCN-next: nop",
        "; gfx9: s_nop 0",
        "; GNC-LABEL: f:",
        "  ret void ; GFX9-NXT: nop",
        "; RUN llc < %s | FileCheck %s",
    ] {
        assert_eq!(findings(with_comment(slip)), ["4 mistyped-directive"], "{slip}");
    }
}

#[test]
fn prose_and_parked_checks_are_left_alone() {
    for comment in [
        "; GCN has no scalar stores.",
        "; GFX9 s_load_dword needs an aligned address",
        "; GCN-NOT lines would be too weak here.",
        "; The order is not fixed, so these are\n; GCN-DAG lines.",
        "; The next check is a\n; GCN-SAME.",
        "; RUN: llc < %s | FileCheck --check-prefix=ERR-EMPTY %s\n; ERR-EMPTY: v_nop",
        "; gfx9: the wait is not needed",
        "; Check: that we do not crash",
        "; LDS: 64 bytes for each lane",
        "; TODO: v_mov_b32 v0, 0",
        "; NOTE: s_endpgm",
        "; FIXME-GCN-NOT: s_nop",
        "; XGCN-NEXT: s_nop",
        "; COM: GCN-NXET: s_nop",
        "; PR1234: https://example.org/show_bug.cgi?id=1234",
        "; 14: will_be_inlined();",
        "; Function Attrs: nounwind",
        "gcn: ; preds = %entry",
    ] {
        assert_eq!(findings(with_comment(comment)), [""; 0], "{comment}");
    }
}

#[test]
fn a_block_that_no_run_line_reads_is_one_finding() {
    let project = Project::new();
    project.pitfall("stale-prefix.ll");
    assert_eq!(
        findings_in(&project, "stale-prefix.ll"),
        ["1 unchecked-run-line", "4 unread-prefix"]
    );
    project.atomcheck("lint stale-prefix.ll").says("`GFX940`, which has 2 checks");
    for dead in
        ["; CHECK: anything", "; X64: retq {{$}}", "; SKIP-CACHE-INV: s_nop 0", "; WARNING-NEXT: a"]
    {
        assert_eq!(findings(with_comment(dead)), ["4 unread-prefix"], "{dead}");
    }
}

#[test]
fn a_prefix_is_read_wherever_a_run_line_names_it() {
    for run_line in [
        "; RUN: %if missing %{ llc < %s | FileCheck --check-prefix=OTHER %s %}",
        "; RUN: cp %s %t && llc < %s | FileCheck --check-prefix OTHER %t",
        "; RUN: llc < %s | FileCheck --check-prefixes=GCN,%from_lit_cfg %s",
        "; DEFINE: %{prefix} = OTHER\n; RUN: llc < %s | FileCheck --check-prefix=%{prefix} %s",
    ] {
        assert_eq!(
            findings(with_comment(&format!("{run_line}\n; OTHER-LABEL: f:"))),
            [""; 0],
            "{run_line}"
        );
    }
}

#[test]
fn the_gaps_that_the_update_scripts_leave_are_found() {
    for (pitfall, rule, function) in [
        ("conflict-drop.ll", "unchecked-function", "differs_with_tgsplit"),
        ("mir-conflict.mir", "unchecked-function", "differs"),
        ("ir-semicolon.ll", "cut-check", "marker"),
        ("stress-name.ll", "last-line-only", "stress_fence"),
    ] {
        let project = Project::new();
        project.pitfall(pitfall).atomcheck(&format!("update {pitfall}")).exits(0);
        let report = project.atomcheck(&format!("lint --format json {pitfall}")).exits(1).json();
        let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
        assert_eq!(
            [&finding["file"], &finding["rule"], &finding["function"]],
            [pitfall, rule, function]
        );
    }
}

#[test]
fn a_function_may_lack_checks_on_purpose() {
    let checked = "define void @f() {\n; GCN-LABEL: f:\n  ret void\n}\n";
    let test = |flags: &str, linkage: &str| {
        format!(
            "; NOTE: Assertions have been autogenerated by utils/update_llc_test_checks.py{flags}\n{RUN}{checked}define {linkage} void @g() {{\n  ret void\n}}\n"
        )
    };
    assert_eq!(findings(test("", "")), ["7 unchecked-function"]);
    assert_eq!(findings(test("", "internal")), [""; 0]);
    assert_eq!(findings(test("", "") + "@callee = global ptr @g\n"), [""; 0]);
    assert_eq!(findings(test(" UTC_ARGS: --function f", "")), [""; 0]);
    assert_eq!(
        findings(test("", "").split_once('\n').unwrap().1),
        [""; 0],
        "a hand-written helper"
    );
}

#[test]
fn a_hand_written_test_may_pick_functions_but_not_overlook_one() {
    let test = |labels: [&str; 3]| {
        let mut text = String::from(
            "; RUN: llc < %s | FileCheck --check-prefix=A %s\n; RUN: llc -O0 < %s | FileCheck --check-prefix=B %s\n",
        );
        for (prefixes, name) in labels.into_iter().zip(["one", "two", "three"]) {
            text.extend(prefixes.chars().map(|prefix| format!("; {prefix}-LABEL: {name}:\n")));
            text += &format!("define void @{name}() {{\n  ret void\n}}\n");
        }
        text
    };
    assert_eq!(findings(test(["A", "AB", "AB"])), ["4 unchecked-function"]);
    assert_eq!(findings(test(["A", "A", "AB"])), [""; 0]);
    assert_eq!(findings(test(["A", "B", "AB"])), [""; 0]);
}

#[test]
fn a_check_that_matches_anything_is_allowed_only_in_the_footer() {
    let footer = ";; NOTE: These prefixes are unused and the list is autogenerated. Do not add tests below this line:\n; GCN: {{.*}}\n";
    assert_eq!(findings(with_comment("; GCN: {{.*}}")), ["4 matches-anything"]);
    assert_eq!(findings(with_comment("") + footer), [""; 0]);
    assert_eq!(findings(format!("{RUN}{footer}")), ["1 unchecked-run-line"]);
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let text = with_comment("; GCN-NEXT s_nop\n; SI-LABEL: f:");
    let expected = ["4 mistyped-directive", "5 unread-prefix"];
    assert_eq!(findings(&text), expected);
    assert_eq!(findings(format!("\u{feff}{}", text.replace('\n', "\r\n").trim_end())), expected);
    assert_eq!(findings([text.replace("; ", ";\t").as_bytes(), b"; \xFF\0:\n"].concat()), expected);
}

#[test]
fn a_broken_test_is_a_finding_and_does_not_stop_the_others() {
    let project = Project::new();
    project.pitfall("no-run-line.ll").write("z.ll", with_comment("; GCN-NXET: nop"));
    assert_eq!(findings_in(&project, "."), ["1 unreadable-test", "4 mistyped-directive"]);
}

#[test]
fn findings_can_be_narrowed_by_prefix_and_by_rule() {
    let project = Project::new();
    project.write("a.ll", with_comment("; GCN-NXET: nop\n; GFX9: {{.*}}"));
    assert_eq!(findings_in(&project, "a.ll --skip matches-anything"), ["4 mistyped-directive"]);
    assert_eq!(findings_in(&project, "a.ll --prefix 'GFX*'"), ["5 matches-anything"]);
    project.atomcheck("lint a.ll --prefix GFX10").exits(2).says("--prefix");
}

#[test]
fn the_suites_are_clean_and_need_no_compiler() {
    let project = Project::new();
    let mut lint = project.command(ATOMCHECK);
    lint.env("PATH", "")
        .env("ATOMCHECK_LLVM_BIN", "/missing")
        .arg("lint")
        .arg(repository("suites"));
    run(&mut lint).exits(0).says("No findings in 36 tests");
}

#[test]
fn a_quoted_check_cannot_steer_the_terminal() {
    let project = Project::new();
    project.write("a.ll", with_comment("; GCN: {{(\x1b\\[8m)?}}"));
    project.atomcheck("lint a.ll --color=always").says("[8m").never_says("\x1b\\[8m");
}
