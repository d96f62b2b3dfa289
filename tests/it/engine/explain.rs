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
}

#[test]
fn each_command_has_its_reasons_on_stderr() {
    let project = Project::new();
    project.write(
        "a.ll",
        "; RUN: opt -S -time-passes < %s\n; RUN: env MALLOC_PERTURB_=1 opt -S < %s\n\
         ; RUN: opt < %s | opt -S\n; RUN: sh -c true\n",
    );
    let ran = project.atomcheck("run -j1 --explain a.ll").exits(0);
    assert!(!ran.stdout.contains("explain:"));
    let ran = ran
        .says("not cached (`-time-passes` may use a file, the clock or the host)")
        .says("not cached (its input is bitcode)")
        .says("sh -c true: started cold and not cached (the program is neither llc nor opt)");
    if cfg!(warm_start) {
        ran.says("started cold (MALLOC_PERTURB_ is set)")
            .says("started cold (the tool's first job)");
    }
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
