//! The executable behind a link that is named like one of LLVM's scripts.

use std::os::unix::fs::symlink;

use similar_asserts::assert_eq;

use super::{FRESH, NEW, project_with, stale};
use crate::support::{ATOMCHECK, Project, Ran, llvm_bin, run};

const LLC_SCRIPT: &str = "update_llc_test_checks.py";

/// Runs `script` as people run LLVM's: with the tools on PATH, and nothing set up for atomcheck.
pub fn stand_in(project: &Project, script: &str, args: &str) -> Ran {
    if !project.path(script).exists() {
        symlink(ATOMCHECK, project.path(script)).unwrap();
    }
    let path = format!("{}:/usr/bin:/bin", llvm_bin().display());
    let mut command = project.command(project.path(script));
    command.env_remove("ATOMCHECK_LLVM_BIN").env("PATH", path);
    run(command.args(shlex::split(args).unwrap()))
}

#[test]
fn is_silent_when_all_is_well() {
    let project = project_with("a.ll", NEW);
    project.write("b.ll", stale());
    let ran = stand_in(&project, LLC_SCRIPT, "'*.ll'").exits(0);
    assert_eq!(ran.stdout + &ran.stderr, "");
    assert_eq!(project.read("a.ll"), FRESH);
    assert_eq!(project.read("b.ll"), FRESH);
}

#[test]
fn uses_the_binary_that_it_is_given() {
    let project = project_with("test.ll", NEW);
    let llc = llvm_bin().join("llc");
    project.script("my-llc", &format!("'{}' \"$@\" | sed s/sc1/mine/", llc.display()));

    stand_in(&project, LLC_SCRIPT, "--llc-binary ./my-llc test.ll").exits(0);

    assert_eq!(project.read("test.ll"), FRESH.replace("sc1", "mine"));
}

#[test]
fn implies_force_and_warns_in_llvms_words() {
    let project = Project::new();
    project.pitfall("conflict-loses-checks.ll");
    stand_in(&project, LLC_SCRIPT, "conflict-loses-checks.ll")
        .exits(0)
        .says("WARNING: For function 'differs_with_tgsplit', the following RUN lines");
    assert!(!project.read("conflict-loses-checks.ll").contains("-LABEL"));
}

#[test]
fn skips_the_tests_of_another_script() {
    let project = project_with("test.ll", stale());
    for script in
        ["update_test_checks.py", "update_mir_test_checks.py", "update_analyze_test_checks.py"]
    {
        stand_in(&project, script, "test.ll").exits(0).says("WARNING: Skipping test");
    }
    assert_eq!(project.read("test.ll"), stale());
}

#[test]
fn goes_on_after_a_missing_or_broken_test() {
    let project = project_with("test.ll", NEW);
    project.write("broken.ll", NEW.replace("ret void", "ret"));

    let ran = stand_in(&project, LLC_SCRIPT, "missing.ll broken.ll test.ll").exits(1);

    ran.says("'missing.ll' was not found").says("Failed to update test broken.ll");
    assert_eq!(project.read("test.ll"), FRESH);
}

#[test]
fn an_unknown_flag_is_bad_usage() {
    let project = project_with("test.ll", NEW);
    stand_in(&project, LLC_SCRIPT, "--no-such-flag test.ll").exits(2);
    stand_in(&project, LLC_SCRIPT, "--help").exits(0).says("--llc-binary");
}

#[test]
fn any_program_may_be_the_tool() {
    let project = project_with(
        "test.ll",
        NEW.replace("llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s", "cat %S/out.s"),
    );
    project.write("out.s", "\t.type\tacquire,@function\nacquire:\n\ts_endpgm\n.Lfunc_end0:\n");
    stand_in(&project, LLC_SCRIPT, "--tool cat --default-march amdgcn test.ll").exits(0);
    assert!(project.read("test.ll").contains("; CHECK:         s_endpgm\n"));
}
