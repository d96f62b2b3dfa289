//! `--explain` gives the reason for each shortcut that was not taken.

use crate::support::{ATOMCHECK, Project, run};

const TEST: &str = "; RUN: opt -S < %s | FileCheck %s\n; CHECK: @f\ndeclare void @f()\n";

#[test]
fn a_miss_names_what_is_new() {
    let project = Project::new();
    project.write("a.ll", TEST).write("atomcheck.toml", "");
    let explained = || project.atomcheck("run --explain a.ll").exits(0);
    explained().says("explain: opt -S < ").says("cache miss (a new build");
    explained().says("a.ll: cached\n").says("explain: 1 command\n       1 cached\n");
    project.write("a.ll", TEST.replace("void", "i8"));
    explained().says("cache miss (new arguments or input)");
    project.write("atomcheck.toml", "[environment]\nA = \"1\"\n");
    explained().says("cache miss (a new environment)");
    project.atomcheck("run a.ll").exits(0).never_says("explain:");
    project.write("a.ll", "# RUN: llvm-mc -I %S %s\n.include \"b.s\"");
    project.write("b.s", "");
    explained();
    project.write("b.s", "# new");
    explained().says("b.s has changed)");
}

#[test]
fn each_command_has_its_reasons_on_stderr() {
    let project = Project::new();
    project.write(
        "a.ll",
        "; RUN: opt -S -time-passes < %s\n; RUN: env MALLOC_PERTURB_=1 opt -S < %s\n\
         ; RUN: opt < %s | opt -S\n; RUN: sh -c 'exec /bin/true'\n",
    );
    let ran = project.atomcheck("run -j1 --explain a.ll").exits(0);
    assert!(!ran.stdout.contains("explain:"));
    let ran = ran
        .says("not cached (it reads the clock)")
        .says("not cached (it uses a process id)")
        .says("started cold (the program is not built on LLVM)")
        .says("started cold (MALLOC_PERTURB_ is set)")
        .says("started cold (the tool's first job)");
    ran.never_says("slower");
}

#[test]
fn without_the_recorder_the_verdicts_are_the_same_and_the_output_says_why() {
    let project = Project::new();
    let bin = super::file_tool(&project);
    let assemble = "# RUN: llvm-mc -filetype=obj %s -o %t\n# RUN: llvm-nm %t | FileCheck %s\nf:\n";
    project.write("t/a.ll", TEST).write("t/b.ll", TEST.replace("CHECK: @f", "CHECK: @g"));
    project.write("t/c.s", format!("{assemble}# CHECK: t f"));
    for _ in 0..2 {
        run(project.command(bin.join("tool")).args(["forbid-filters", ATOMCHECK, "run", "t"]))
            .exits(1)
            .says("2 passed, 1 failed")
            .says(" 0 cached")
            .says("slower than it could be: this system does not let atomcheck record");
    }
    project.atomcheck("run t").exits(1).says("2 passed, 1 failed").never_says("slower");
}

#[test]
fn every_command_that_runs_tools_explains() {
    let project = Project::new();
    let test = "; RUN: llc -mtriple=amdgcn -mcpu=gfx942 < %s | FileCheck %s\n\
                define void @f() {\n  fence acquire\n  ret void\n}\n";
    project.write("a.ll", test).commit();
    for command in ["update", "diff --pending", "audit --live"] {
        let arguments = format!("{command} --explain --no-cache a.ll");
        run(project.command(ATOMCHECK).args(arguments.split(' ')))
            .says("not cached (the cache is off)");
    }
}
