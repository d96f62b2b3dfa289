//! Warnings and objections, and `--split-prefixes` as the way out of a conflict.

use update_tool::{Objection, Request, Warning};

use crate::support::*;

fn conflicting(options: &str, checks: &str) -> Case {
    Case::new(format!(
        "; RUN: {GFX942} < %s | FileCheck {options}%s\n; RUN: {GFX942} -mattr=+tgsplit < %s | FileCheck {options}%s\n{}",
        acquire("f", checks)
    ))
}

#[test]
fn a_conflict_is_an_objection_only_if_checks_are_lost() {
    let generated = conflicting("", "; CHECK-LABEL: f:\n").generate(&converting()).unwrap();
    assert_eq!(generated.objections[0].line(), Some(3));
    assert_eq!(
        generated.objections[0].to_string(),
        "function 'f' would lose its checks under the RUN line 1 (CHECK) and line 2 (CHECK): RUN lines with the same \
         prefixes now differ. Add the prefix CHECK-DEFAULT to line 1 and CHECK-TGSPLIT to line 2, or let --split-prefixes do that"
    );
    let generated = conflicting("", "").generate(&converting()).unwrap();
    assert_eq!(generated.objections, []);
    assert!(
        matches!(&generated.warnings[..], [Warning::Conflict(conflict)] if conflict.runs.len() == 2)
    );
}

#[test]
fn splitting_adds_a_prefix_to_each_run_line() {
    for (options, list) in
        [("", "CHECK,CHECK"), ("-check-prefix=A ", "A,A"), ("--check-prefixes=A,B ", "A,B,B")]
    {
        let text =
            conflicting(options, "").update_with(&Request { split_prefixes: true, ..converting() });
        assert_holds(&text, &format!("-check-prefixes={list}-DEFAULT %s\n"));
        assert_holds(&text, &format!("-check-prefixes={list}-TGSPLIT %s\n"));
        assert_holds(&text, "-TGSPLIT-NEXT:    buffer_inv sc0\n");
    }
}

#[test]
fn a_function_that_leaves_the_output_keeps_its_checks() {
    let function =
        "define available_externally void @gone() {\n; CHECK-LABEL: gone:\n  ret void\n}\n";
    let generated = Case::new(format!("; RUN: {X86} < %s | FileCheck %s\n{function}"))
        .generate(&converting())
        .unwrap();
    assert_eq!(
        generated.objections,
        [Objection::NotInOutput { function: "gone".into(), line: 2, runs: vec![1] }]
    );
}

#[test]
fn a_check_not_is_replaced_only_while_it_holds() {
    let verdict = |checks: &str| {
        let text = format!(
            "; RUN: {GFX942} -mattr=+tgsplit < %s | FileCheck %s\n{}",
            acquire("f", checks)
        );
        let generated = Case::new(text).generate(&converting()).unwrap();
        match (&generated.objections[..], &generated.warnings[..]) {
            ([Objection::ViolatedCheckNot { .. }], []) => "violated",
            ([], [Warning::DroppedCheckNot { .. }]) => "dropped",
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(verdict("; CHECK-NOT: buffer_inv\n"), "violated");
    assert_eq!(verdict("; CHECK: stale\n; CHECK-NOT: buffer_{{inv|wbl2}}\n"), "violated");
    assert_eq!(verdict("; CHECK: stale\n; CHECK-NOT: buffer_wbl2\n"), "dropped");
    assert_eq!(verdict("; CHECK: buffer_inv\n; CHECK-NOT: buffer_inv\n"), "dropped");
}

#[test]
fn an_unknown_function_is_refused_with_the_nearest_name() {
    let case =
        Case::new(format!("; RUN: {GFX942} < %s | FileCheck %s\n{}", acquire("acquire", "")));
    let objection =
        |name| case.generate(&with_flags(&["--function", name])).unwrap().objections[0].to_string();
    assert_eq!(
        objection("aquire"),
        "--function names 'aquire', which the test does not define; did you mean 'acquire'?"
    );
    assert_eq!(objection("release"), "--function names 'release', which the test does not define");
}

#[test]
fn assembly_and_mir_cannot_share_a_prefix() {
    let runs = format!(
        "; RUN: {GFX942} < %s | FileCheck --check-prefixes=BOTH,ASM %s\n\
         ; RUN: {GFX942} -stop-after=finalize-isel < %s | FileCheck --check-prefixes=BOTH,MIR %s\n"
    );
    let case = Case::new(runs + &acquire("f", ""));
    assert_eq!(
        case.generate(&converting()).unwrap().warnings,
        [Warning::MixedPrefixes { prefixes: vec!["BOTH".into()] }]
    );
    assert_holds(&case.update(), "; ASM-NEXT:    s_endpgm\n; MIR-LABEL: name: f\n");
}

#[test]
fn a_gap_that_llvm_left_in_a_generated_test_is_reported_and_can_be_closed() {
    let case = |checks: &str| {
        let functions = format!(
            "define void @seen() {{\n  ret void\n}}\ndefine private void @hidden() {{\n{checks}  ret void\n}}\n"
        );
        Case::new(format!("{LLC_NOTE}\n; RUN: {X86} < %s | FileCheck %s\n{functions}"))
    };
    let warnings = case("").generate(&converting()).unwrap().warnings;
    assert_eq!(warnings, [Warning::SkippedByLlvm { function: "hidden".into(), line: 6 }]);
    assert_holds(
        &case("; CHECK: x\n").update(),
        "; CHECK-LABEL: hidden:\n; CHECK:       # %bb.0:\n",
    );
}
