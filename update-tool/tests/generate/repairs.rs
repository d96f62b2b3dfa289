//! Tests for which the result of LLVM's scripts fails, and only then ours is different.

use update_tool::Request;

use crate::support::*;

/// The repaired text. The forced one, which is LLVM's, has to fail.
#[track_caller]
fn repaired(case: &Case, request: Request) -> String {
    let forced =
        case.generate(&Request { mode: update_tool::Mode::Forced, ..request.clone() }).unwrap();
    assert_ne!(case.complaints(&String::from_utf8(forced.text).unwrap()), "");
    case.update_with(&request)
}

fn with_asm(text: &str) -> String {
    format!("define void @f() {{\n  call void asm sideeffect \"{text}\", \"\"()\n  ret void\n}}\n")
}

#[test]
fn a_label_is_anchored_only_if_it_matches_too_early() {
    let run = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 < %s | FileCheck %s\n";
    let text = repaired(
        &Case::new(format!("{run}{}{}", acquire("first", ""), acquire("scope", ""))),
        converting(),
    );
    assert_holds(&text, "; CHECK-LABEL: first:\n");
    assert_holds(&text, "; CHECK-LABEL: {{^}}scope:\n");

    // Here it matches in the first function's metadata, which does no harm.
    let text =
        Case::new(format!("{run}{}{}", acquire("first", ""), acquire("Occupancy", ""))).update();
    assert_holds(&text, "; CHECK-LABEL: Occupancy:\n");
}

#[test]
fn no_run_line_reads_two_blocks() {
    let runs = format!(
        "; RUN: {GFX942} < %s | FileCheck --check-prefixes=A,AB %s\n\
         ; RUN: {GFX942} < %s | FileCheck --check-prefixes=AB %s\n"
    );
    let text = repaired(&Case::new(runs + &acquire("f", "")), converting());
    assert_holds(&text, "; AB-LABEL: f:\n");
    assert_lacks(&text, "; A-LABEL");
}

#[test]
fn generated_functions_share_prefixes_too() {
    let runs = format!(
        "; RUN: {GFX942} < %s | FileCheck --check-prefixes=ALL,A %s\n\
         ; RUN: {GFX942} -mattr=+tgsplit < %s | FileCheck --check-prefixes=ALL,B %s\n"
    );
    let case =
        Case::new(runs + &acquire("f", "") + "define amdgpu_kernel void @g() {\n  ret void\n}\n");
    let text = repaired(&case, with_flags(&["--include-generated-funcs"]));
    let labels: Vec<&str> = text.lines().filter(|line| line.contains("-LABEL")).collect();
    assert_eq!(labels, ["; A-LABEL: f:", "; B-LABEL: f:", "; ALL-LABEL: g:"]);
}

#[test]
fn old_checks_around_a_function_are_replaced() {
    let run = format!("; RUN: {GFX942} -mattr=+tgsplit < %s | FileCheck %s\n");
    let expected = Case::new(format!("{run}; Why.\n{}", acquire("f", ""))).update();
    for (above, below) in [
        ("; CHECK-LABEL: {{^}}f:\n; CHECK: buffer_inv\n", ""),
        ("; CHECK: buffer_inv\n", ""),
        ("", "; CHECK-LABEL: f:\n; CHECK: buffer_inv\n"),
    ] {
        let case = Case::new(format!("{run}; Why.\n{above}{}{below}", acquire("f", "")));
        similar_asserts::assert_eq!(repaired(&case, converting()), expected);
    }
}

#[test]
fn checks_for_other_things_survive_that_repair() {
    let run = format!("; RUN: {GFX942} < %s | FileCheck %s\n");
    let (before, after) = ("; CHECK: .amdgcn_target\n", "; CHECK: amdhsa.kernels:\n");
    let case = Case::new(format!("{run}{before}; CHECK: s_endpgm\n{}{after}", acquire("f", "")));
    let text = repaired(&case, converting());
    assert_holds(&text, &format!("{before}define"));
    assert!(text.ends_with(after));
}

#[test]
fn checks_outside_functions_stay_if_they_pass() {
    let kept = "; CHECK: .amdgcn_target\n";
    assert_holds(
        &Case::new(format!("; RUN: {GFX942} < %s | FileCheck %s\n{kept}{}", acquire("f", "")))
            .update(),
        kept,
    );
}

#[test]
fn brackets_and_braces_match_themselves() {
    let text = repaired(
        &Case::new(format!("; RUN: {GFX942} < %s | FileCheck %s\n{}", with_asm("; [[X]] [[["))),
        converting(),
    );
    assert_holds(&text, r"; {{\[\[}}X]] {{\[\[\[}}");
    let function = with_asm("; {{a}}");
    let text = repaired(
        &Case::new(format!(
            "; RUN: {GFX942} -stop-after=finalize-isel < %s | FileCheck %s\n{function}"
        )),
        converting(),
    );
    assert_holds(&text, r"{{\{\{}}a}}");
}

#[test]
fn output_is_not_read_as_a_directive() {
    let runs = format!(
        "; RUN: {GFX942} < %s | FileCheck --check-prefix=A %s\n; RUN: {GFX942} < %s | FileCheck --check-prefix=B %s\n"
    );
    // The escapes keep the test itself free of directives.
    let text = repaired(&Case::new(runs + &with_asm(r"; B-NEXT\3A x XFAIL\3A *")), converting());
    assert_holds(&text, "; A-NEXT:    ; B-NEXT{{:}} x XFAIL{{:}} *\n");
}

#[test]
fn a_line_of_blanks_is_matched() {
    let case =
        Case::new(format!("; RUN: {GFX942} < %s | FileCheck %s\n{}", with_asm(r"; a\0A \0A; b")));
    assert_holds(&repaired(&case, converting()), "; CHECK-NEXT:  {{^ $}}\n");
}
