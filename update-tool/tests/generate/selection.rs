//! Which tests are ours, and which generator gets which RUN line.

use std::path::Path;

use update_tool::{PlanError, Request, Script};

use crate::support::*;

fn plan(text: &str, request: &Request) -> Result<(Vec<Script>, Vec<usize>), PlanError> {
    let feeds = feeds(text);
    update_tool::Plan::new(
        Path::new("test.ll"),
        &testfile::Source::new(text.as_bytes(), []),
        &feeds,
        request,
    )
    .map(|plan| (plan.scripts(), plan.needed()))
}

#[test]
fn a_new_test_is_judged_by_its_run_lines() {
    let scripts = |commands: &[&str]| {
        let runs = commands.iter().zip('A'..).map(|(command, prefix)| {
            format!("; RUN: {command} | FileCheck --check-prefix={prefix} %s\n")
        });
        plan(&runs.collect::<String>(), &Request::default()).map(|(scripts, _)| scripts)
    };
    assert_eq!(scripts(&["/opt/bin/llc-22 < %s"]), Ok(vec![Script::Llc]));
    assert_eq!(scripts(&["llc -stop-after finalize-isel < %s"]), Ok(vec![Script::Mir]));
    assert_eq!(scripts(&["llc -stop-after=finalize-isel < %s", "llc < %s"]), Ok(vec![Script::Llc]));
    assert_eq!(scripts(&["opt -disable-output %s 2>&1"]), Ok(vec![Script::Analyze]));
    assert_eq!(
        scripts(&["opt %s | llc", "opt -S %s | grep -v x"]),
        Ok(vec![Script::Opt, Script::Llc])
    );
    assert_eq!(
        scripts(&["llvm-mc < %s", "llc -filetype=obj %s | llvm-objdump -d -"]),
        Err(PlanError::NoUsableRunLine)
    );
}

#[test]
fn some_tests_are_not_ours() {
    let run = "; RUN: llc < %s | FileCheck %s\n";
    let error = |text: String, request| plan(&text, &request).unwrap_err();
    let foreign = LLC_NOTE.replace("llc", "new");
    assert_eq!(
        error(format!("{foreign}\n{run}"), converting()),
        PlanError::Foreign { script: "update_new_test_checks.py".into() }
    );
    assert_eq!(
        error(format!("; NOTE: Do not autogenerate\n{run}"), converting()),
        PlanError::OptedOut
    );
    assert_eq!(error(format!("{run}; CHECK: ret\n"), Request::default()), PlanError::HandWritten);
    assert_eq!(error(run.into(), with_flags(&["-u"])), PlanError::NotGenerated);
    assert_eq!(error(acquire("f", ""), converting()), PlanError::NoRunLine);
    assert_eq!(
        error(format!("{LLC_NOTE}\n{}", run.replace("llc", "not llc")), converting()),
        PlanError::NothingGenerated
    );
    let standing_in = Request { mode: update_tool::Mode::StandIn(Script::Mir), ..converting() };
    assert!(matches!(
        error(format!("{LLC_NOTE}\n{run}"), standing_in),
        PlanError::OtherScript { .. }
    ));
    assert_eq!(
        error(format!("{LLC_NOTE}\n{run}; UTC_ARGS: --disabel\n"), converting()).line(),
        Some(3)
    );
}

#[test]
fn hand_written_checks_of_other_run_lines_are_left_in_a_generated_test() {
    let needed = |command: &str, checks: &str| {
        let runs = format!(
            "; RUN: llc < %s | FileCheck %s\n; RUN: {command} | FileCheck --check-prefix=X %s\n"
        );
        plan(&format!("{LLC_NOTE}\n{runs}{}", acquire("f", checks)), &converting()).unwrap().1
    };
    let generated = "; X-LABEL: f:\n; X:       ; %bb.0:\n";
    assert_eq!(needed("llc < %s | grep -v x", "; X-LABEL: f:\n; X: s_endpgm\n"), [0]);
    assert_eq!(needed("llc < %s | grep -v x", generated), [0, 1]);
    assert_eq!(needed("llc < %s | grep -v x", ""), [0, 1]);
    assert_eq!(needed("opt -S %s", "; X-LABEL: @f(\n"), [0]);
    assert_eq!(needed("opt -S %s", ""), [0, 1]);
}

#[test]
fn a_run_line_that_prints_no_function_keeps_its_checks() {
    let runs = format!(
        "; RUN: {GFX942} < %s | FileCheck %s\n; RUN: {GFX942} < %s | grep -c s_endpgm | FileCheck --check-prefix=COUNT %s\n"
    );
    let text = Case::new(runs + &acquire("f", "; COUNT: 1\n")).update();
    assert_holds(&text, "; COUNT: 1\n; CHECK-LABEL: f:\n");
}

#[test]
fn two_generators_update_one_test() {
    let runs = format!(
        "; RUN: {GFX942} < %s | FileCheck --check-prefix=ISA %s\n; RUN: opt -S < %s | FileCheck --check-prefix=IR %s\n"
    );
    let text = Case::new(runs + &acquire("f", "")).update();
    assert_eq!(text.matches("NOTE: Assertions").count(), 2);
    assert_holds(&text, "; IR-NEXT:    ret void\n;\n; ISA-LABEL: f:\n");
}
