//! `update` succeeds only with checks that check what the test is about, and that will hold.

use super::{FRESH, LLC, NEW, project_with, refused, stale, updated};
use crate::support::{Project, llvm_bin};

#[test]
fn what_an_implicit_check_not_forbids_is_not_blessed() {
    let project = Project::new();
    project.pitfall("implicit-check-not.ll");
    refused(&project, "", "implicit-check-not.ll").says("buffer_wbl2").says("acquire");

    let allowed = stale().replace("FileCheck", "FileCheck --implicit-check-not=buffer_inv");
    assert!(updated(&project_with("test.ll", allowed), "", "test.ll").contains("buffer_inv sc1"));
}

#[test]
fn a_printed_analysis_is_checked_or_the_test_is_refused() {
    let text = updated(Project::new().pitfall("known-bits.mir"), "", "known-bits.mir");
    assert!(text.contains("  ; CHECK-NEXT: %0:_ KnownBits:00000101 SignBits:5\n"), "{text}");
    for (command, cause) in [
        ("opt -S -passes='print<domtree>' 2>&1", "prints an analysis"),
        ("opt -disable-output -passes='print<domtree>' 2>&1", "no generator understands"),
    ] {
        let test = NEW.replace(&format!("{LLC} -mcpu=gfx942"), command);
        refused(&project_with("test.ll", test), "", "test.ll").says(cause);
    }
}

#[test]
fn checks_that_leave_out_most_of_a_function_get_a_warning() {
    for name in ["bb-sections.ll", "stress-name.ll"] {
        let project = Project::new();
        project.pitfall(name).atomcheck("update .").exits(0).says("leave out much of its code");
    }
    project_with("test.ll", NEW).atomcheck("update .").exits(0).never_says("warning");
}

#[test]
fn a_heap_address_becomes_a_pattern_that_run_lines_share() {
    let project = Project::new();
    let test = project.pitfall("addresses.mir").read("addresses.mir");
    let run_line = test.lines().next().unwrap();
    project.write("addresses.mir", format!("{}\n{test}", run_line.replace("942", "950")));

    let text = updated(&project, "--split-prefixes", "addresses.mir");

    assert!(text.contains("scope: <0x{{[0-9a-f]+}}>") && !text.contains("check-prefix"), "{text}");
    project.atomcheck("run --no-cache --no-warm-start .").exits(0);
}

#[test]
fn output_that_a_second_start_would_not_give_is_not_blessed() {
    let project = project_with("test.ll", NEW);
    let llc = llvm_bin().join("llc");
    project.script("bin/llc", &format!("'{}' \"$@\" | sed s/sc1/$$/", llc.display()));
    refused(&project, "--llvm-bin bin", "test.ll").says("something else each time");
}

#[test]
fn a_run_line_that_still_fails_is_named_and_no_update_is_advised_for_it() {
    let project = Project::new();
    project.pitfall("other-run-line.ll").atomcheck("run .").exits(1).says("atomcheck update");

    project.atomcheck("update .").exits(1).says("1 updated").says("RUN line 3");

    assert!(project.read("other-run-line.ll").contains("GCN-LABEL: k:"));
    project.atomcheck("run .").exits(1).never_says("atomcheck update");
    project.atomcheck("update --failed .").exits(1).says("1 unchanged").says("RUN line 3");
}

#[test]
fn no_update_is_advised_for_a_hand_written_check_under_a_generated_prefix() {
    let project = project_with("test.ll", format!("{FRESH}; CHECK: absent\n"));
    project.atomcheck("run .").exits(1).never_says("atomcheck update");
}

#[test]
fn turning_off_a_feature_that_is_gone_is_only_a_warning() {
    let project = Project::new();
    let ran = project.pitfall("removed-feature.ll").atomcheck("update .").exits(0);
    ran.says("warning").says("-avx512pf").says("1 updated");
}
