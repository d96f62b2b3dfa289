//! What the runner does beyond lit's verdict on a script: which programs run, and what it reports.

use std::os::unix::fs::symlink;

use crate::support::{ATOMCHECK, Project, llvm_bin, run};

const FUNCTION: &str = "define void @f() {\n  ret void\n}\n";

#[test]
fn a_repeated_command_starts_plainly_each_time() {
    let project = Project::new();
    for (commands, cached) in [
        ("llc < %s > /dev/null\n; RUN: llc -O1 < %s > /dev/null", 2),
        ("llc -O0 < %s > %t.1\n; RUN: llc --O0 %s -o - | cat > %t.2", 0),
        ("opt -S < %s | llc\n; RUN: opt -S < %s | llc 2>&1", 0),
        ("llc -O1 -o %t < %s\n; RUN: cat %t\n; RUN: llc -o %t -O1 < %s", 0),
    ] {
        project.write("a.ll", format!("; RUN: {commands}\n{FUNCTION}"));
        project.atomcheck("run a.ll").exits(0);
        project.atomcheck("run a.ll").exits(0).says(&format!(" {cached} cached"));
    }
}

#[test]
fn a_command_that_feeds_different_stages_runs_once_for_each_and_may_start_warm() {
    let project = Project::new();
    let lines = ["a", "b", "c"].map(|word| format!("; RUN: llc < %s | grep -v {word}\n"));
    let first =
        project.write("a.ll", lines.concat() + FUNCTION).atomcheck("run -j1 --explain a.ll");
    first.exits(0).says(" 0 cached").says("2 started warm");
    project.atomcheck("run a.ll").exits(0).says("0 commands started");
}

#[test]
fn commands_whose_outputs_are_compared_share_no_process_and_no_result() {
    let project = Project::new();
    let commands =
        "cat %s | llc > %t.1\n; RUN: cat %s /dev/null | llc > %t.2\n; RUN: cmp %t.1 %t.2";
    project.write("a.ll", format!("; RUN: {commands}\n{FUNCTION}"));
    project.atomcheck("run --explain a.ll").exits(0).says(" 0 cached").never_says("started warm");
    project.atomcheck("run a.ll").exits(0).says("0 commands started");
}

#[test]
fn the_run_says_when_our_filecheck_stands_in_and_can_be_told_not_to() {
    let project = Project::new();
    project.write("a.test", "RUN: echo a | FileCheck %s\nCHECK: a").write("bin/.keep", "");
    symlink(llvm_bin().join("llc"), project.path("bin/llc")).unwrap();
    symlink("/bin/false", project.path("bin/FileCheck")).unwrap();
    project.atomcheck("run --llvm-bin bin a.test").exits(0).says("stood in for");
    let external = project.atomcheck("run --llvm-bin bin --external-filecheck a.test");
    external.exits(1).says("FileCheck exited with status 1").never_says("stood in");
    let mut command = project.command(ATOMCHECK);
    command.env("ATOMCHECK_EXTERNAL_FILECHECK", "1").args(["run", "--llvm-bin", "bin", "a.test"]);
    run(&mut command).exits(1);
}

#[test]
fn a_folder_that_a_local_configuration_puts_first_supplies_the_tools() {
    let project = Project::new();
    let config = "import os\nconfig.environment['PATH'] = \
        os.path.dirname(__file__) + '/bin:' + config.environment['PATH']";
    project
        .write("t/lit.local.cfg", config)
        .write("t/a.test", "RUN: not opt --version\nRUN: not count 0");
    project.script("t/bin/opt", "exit 1").script("t/bin/count", "exit 1");
    let mut command = project.command(ATOMCHECK);
    command.env_remove("ATOMCHECK_LLVM_BIN");
    command.env("PATH", format!("{}:/usr/bin:/bin", llvm_bin().display()));
    run(command.args(["run", "t/a.test"])).exits(0).says("1 passed");
}

#[test]
fn update_and_prefixes_use_the_external_shell() {
    let project = Project::new();
    let config =
        "import lit.formats\nconfig.test_format = lit.formats.ShTest(execute_external=True)";
    let commands = "; RUN: if [ 2 -lt 1 ]; then opt < %s -old -S | FileCheck %s; fi\n\
        ; RUN: P=instsimplify; true & wait\n\
        ; RUN: opt < %s -passes=$P -S | FileCheck %s\n";
    project.write("lit.cfg.py", config).write("a.ll", format!("{commands}{FUNCTION}"));
    project.atomcheck("update a.ll").exits(0);
    assert!(project.read("a.ll").contains("; CHECK-NEXT:    ret void"));
    project.atomcheck("run a.ll").exits(0);

    let commands = "RUN: X=a\nRUN: echo $X | FileCheck %s -check-prefix=BAD\n\
        RUN: echo $X | FileCheck %s -check-prefix=GOOD\nBAD: b\nGOOD: a";
    project.write("b.ll", commands);
    project.atomcheck("run b.ll --prefix GOOD").exits(0).says("1 passed");
    project
        .atomcheck("run b.ll --prefix BAD")
        .exits(1)
        .says("b.ll:2:")
        .says("BAD: expected string");
}

#[test]
fn the_timeout_stops_the_filecheck_in_process() {
    let project = Project::new();
    let input = "a".repeat(200);
    let check = "[[A:(a*)*]][[B:(a*)*]][[A]][[B]]{{(a*)*}}[[A]]b";
    let test = format!("RUN: echo {input}bc | not FileCheck %s\nCHECK: [[C:.]]{check}[[C]]\n");
    project.write("a.test", test);
    project.atomcheck("run --timeout 1 a.test").exits(1).says("FileCheck timed out");
}

#[test]
fn a_report_shows_the_line_that_matters() {
    let project = Project::new();
    project.pitfall("near-miss.ll").pitfall("verifier-error.mir");
    project.atomcheck("run near-miss.ll").exits(1).says("+ v_lshl_add_u32");
    let verifier = project.atomcheck("run verifier-error.mir").exits(1);
    verifier.says("Using an undefined physical register").says("LLVM ERROR");
    let script = "seq 40\necho 'llc: a.cpp:1: Assertion `x` failed.'\nseq 40\nexit 1";
    project.script("tool", script).write("a.test", "RUN: %S/tool > %t 2>&1");
    project.atomcheck("run a.test").exits(1).says("Assertion `x` failed");
}

#[test]
fn rm_spares_what_lit_would_remove_by_accident() {
    let project = Project::new();
    project.write("Inputs/kept", "").write("folder.test", "RUN: not rm %S/Inputs");
    project.write("link.test", "RUN: mkdir %t && cd %t && ln -s %S/Inputs in && rm -rf in");
    project
        .atomcheck("run folder.test link.test")
        .exits(1)
        .says("would remove")
        .says("2 unresolved");
    assert!(project.path("Inputs/kept").exists());
}

#[test]
fn a_pipeline_that_races_under_lit_is_unresolved() {
    let project = Project::new();
    project.write("a.ll", format!("; RUN: llc < %s -o %t | grep f: %t\n{FUNCTION}"));
    project.atomcheck("run a.ll").exits(1).says("an earlier stage of its pipeline writes it");
}

#[test]
fn our_own_limit_is_no_expected_failure() {
    let project = Project::new();
    project.write("a.test", "XFAIL: *\nRUN: head -c 300M /dev/zero");
    project.atomcheck("run a.test").exits(1).says("output limit");
}

#[test]
fn diff_prints_what_lits_does() {
    let project = Project::new();
    // Long enough for frequent lines to count as noise, with many equally good ways to pair the rest.
    let lines = |step: usize, count: usize| -> String {
        (0..count)
            .map(|n| format!("{}\n", if n % 5 == 0 { 0 } else { n * step / 7 % 90 }))
            .collect()
    };
    project
        .write("t/Inputs/0", "")
        .write("t/Inputs/1", lines(8, 30))
        .write("t/Inputs/2", lines(9, 25));
    project.write("t/Inputs/3", lines(8, 260)).write("t/Inputs/4", lines(9, 240) + "end");
    project.write("t/Inputs/5", b"0\n\xff\n");
    let mut script = String::new();
    for (flags, old, new) in [
        ("", 1, 2),
        ("-u", 2, 1),
        ("-U0", 3, 4),
        ("-b", 4, 3),
        ("", 0, 1),
        ("-U 1", 1, 0),
        ("-w", 1, 5),
        ("", 1, 3),
    ] {
        script += &format!("RUN: not diff {flags} %S/Inputs/{old} %S/Inputs/{new} >> %S/printed\n");
    }
    project.write("t/a.test", script);
    run(&mut crate::lit_format::real_lit(&project)).exits(0);
    let expected = project.read("t/printed");
    project.write("t/printed", "").atomcheck("run t").exits(0);
    similar_asserts::assert_eq!(project.read("t/printed"), expected);
}
