//! Reports harm neither the user's files nor whatever displays them.

use std::process::Stdio;

use crate::support::{ATOMCHECK, Project, Ran, run, wait_until};

#[test]
fn a_report_replaces_only_an_earlier_report() {
    let project = Project::new();
    project.write("t.ll", "; RUN: true").write("u.ll", "; RUN: true").write("new.ll", "");
    project.write("data.json", r#"{"tests": []}"#);
    for args in ["--junit t.ll", "-o t.ll", "-o new.ll", "-o data.json", "-o a.json --junit t.ll"] {
        project.atomcheck(&format!("run {args} u.ll")).exits(2).says("would overwrite");
    }
    assert_eq!([project.read("t.ll"), project.read("new.ll")], ["; RUN: true", ""]);
    for _ in 0..2 {
        project.atomcheck("run -o a.json --junit a.xml u.ll").exits(0);
    }
    project.atomcheck("run -o a.json --junit ./a.json u.ll").exits(2).says("both name");
}

#[test]
fn junit_holds_only_what_xml_can() {
    let project = Project::new();
    project.write("a\u{ffff}.ll", "; RUN: not echo \u{fffe}\u{1}");
    project.atomcheck("run . --junit a.xml").exits(1);
    let parse = "import xml.dom.minidom as dom; dom.parse('a.xml')";
    run(project.command("python3").args(["-c", parse])).exits(0);
}

#[test]
fn annotations_are_relative_to_the_workspace() {
    let project = Project::new();
    project.write("tests/a.ll", "; RUN: false").write("build/keep", "");
    let mut command = project.command(ATOMCHECK);
    command.current_dir(project.path("build")).env("GITHUB_WORKSPACE", project.path(""));
    run(command.args(["run", "--format=github", "../tests"])).says("::error file=tests/a.ll,");
}

#[test]
fn a_suggested_command_works_whatever_the_file_is_called() {
    for name in ["-x.ll", "it's\x1b[31m\n.ll"] {
        let project = Project::new();
        let ran = project.write(name, "; RUN: false").atomcheck("run .").exits(1);
        let (_, rest) = ran.stdout.split_once("rerun:  atomcheck").unwrap();
        let rerun = format!("{ATOMCHECK:?}{}", rest.lines().next().unwrap());
        run(project.command("bash").args(["-c", &rerun])).exits(1).says("1 failed");
    }
}

#[test]
fn no_escape_in_a_name_reaches_the_terminal() {
    let project = Project::new();
    let name = "a\x1b[31mb\x1b]0;title\x07\u{9b}.ll";
    let test = "; RUN: llc -bogus < %s | FileCheck %s\n; CHECK: a\n; CHECK-NEXT b\n";
    project.write(name, test).commit().write(name, test.replace(": a", ": c"));
    let commands = ["run .", "run --format=json .", "update .", "lint .", "diff .", "audit ."];
    let refusals = [format!("run 'no{name}'"), format!("run '--{name}'")];
    for args in commands.map(String::from).into_iter().chain(refusals) {
        let ran = project.atomcheck(&format!("--color=always {args}"));
        ran.never_says("a\x1b[31mb").never_says("\x1b]").never_says("\x07").never_says("\u{9b}");
    }
}

#[test]
fn an_interrupt_during_start_up_blames_nobody() {
    let project = Project::new();
    project.write("a.ll", "; RUN: true").script("bin/llc", "touch \"$0.started\"; sleep 60");
    let mut command = project.command(ATOMCHECK);
    command.args(["run", "a.ll", "--llvm-bin=bin"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().unwrap();
    wait_until("llc's start", || project.path("bin/llc.started").exists());
    let pid = rustix::process::Pid::from_child(&child);
    rustix::process::kill_process(pid, rustix::process::Signal::INT).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(130).never_says("llc");
}
