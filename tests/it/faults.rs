//! A tool that misbehaves fails its own test and nothing else.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{ATOMCHECK, Project, Ran, assert_ends, wait_until};

/// A project with one good test, and one that runs `body` as a script.
fn beside_a_good_test(body: &str) -> Project {
    let project = Project::new();
    project
        .script("t/tool", body)
        .write("t/bad.test", "RUN: cat %s | %S/tool %S/pid")
        .write("t/good.test", "RUN: true");
    project
}

#[test]
fn a_crash_names_its_signal() {
    let project = beside_a_good_test("echo dying >&2; kill -SEGV $$");
    project.atomcheck("run t").exits(1).says("SIGSEGV").says("dying").says("1 passed, 1 failed");
}

#[test]
fn a_hang_times_out_with_its_children() {
    let project = beside_a_good_test("trap '' TERM; sleep 600 & echo $! > $1; wait");
    project.atomcheck("run t --timeout 2").exits(1).says("TIMEOUT: t/bad.test").says("1 passed");
    assert_ends(&project.read("t/pid"));
}

#[test]
fn a_timeout_is_no_expected_failure() {
    let project = Project::new();
    project
        .write("atomcheck.toml", "timeout = 1")
        .write("a.test", "XFAIL: *\nRUN: not sleep 600 || true");
    project.atomcheck("run").exits(1).says("1 timed out");
}

#[test]
fn a_flood_stops_at_the_limit() {
    let project = beside_a_good_test("exec yes");
    let ran = project.atomcheck("run t").exits(1).says("output limit").says("1 passed, 1 failed");
    assert!(ran.stdout.len() < 4096);
}

#[test]
fn a_closed_input_harms_nothing() {
    let project = beside_a_good_test("exec <&-; exit 3");
    project.write("t/bad.test", format!("RUN: cat %s | %S/tool\n{}", "filler\n".repeat(100_000)));
    project.atomcheck("run t").exits(1).says("status 3").says("1 passed, 1 failed");
}

#[test]
fn a_child_left_behind_is_ended() {
    let project = beside_a_good_test("sleep 600 & echo $! > $1");
    project.atomcheck("run t").exits(0);
    assert_ends(&project.read("t/pid"));
}

#[test]
fn an_interrupt_leaves_no_process_and_no_file() {
    let project = beside_a_good_test("mktemp; trap '' INT TERM; sleep 600 & echo $! > $1; wait");
    let mut command = project.command(ATOMCHECK);
    let child = command
        .args(["run", "t", "-j1"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("the tool's start", || {
        project.path("t/pid").metadata().is_ok_and(|file| file.len() > 0)
    });
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    Ran::from(child.wait_with_output().unwrap())
        .exits(130)
        .never_says("FAIL")
        .says("Interrupted")
        .says("2 skipped");
    assert_ends(&project.read("t/pid"));
    assert_eq!(project.temp_dir().read_dir().unwrap().count(), 0);
}

#[test]
fn a_closed_stdout_keeps_the_verdict() {
    let project = beside_a_good_test("exit 1");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = project.command(ATOMCHECK).args(["run", "t"]).stdout(writer).output().unwrap();
    Ran::from(output).exits(1).never_says("panic");
}

#[test]
fn independent_run_lines_overlap() {
    let project = Project::new();
    // Each call waits for the other, so one after the other they would time out.
    let meet = "cd $(dirname $0); touch ./$1; until [ -e ./-a -a -e ./-b ]; do sleep 0.05; done";
    project.script("tool", meet).write("atomcheck.toml", "tools.llc = './tool'");
    project.write("a.ll", "; RUN: llc -a < %s\n; RUN: llc -b < %s");
    project.atomcheck("run -j2 --timeout 30").exits(0);
}
