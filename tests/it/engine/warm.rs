//! A warm start cannot be told from a plain one.

use std::fs;
use std::process::Stdio;

use atomcheck::engine::{Engine, Output, Status};
use rustix::process::{Pid, Signal, kill_process};

use super::{Call, Starts, engine, fake_library, fake_llc, stdout};
use crate::support::{ATOMCHECK, Project, Ran, assert_ends, llvm_bin, wait_until};

/// Runs `call` three times on `warm`, so that a server is used again, and once plainly.
#[track_caller]
fn is_as_if_plain(call: &Call, warm: &Engine) -> Output {
    let plain = call.on(&engine(None, Starts::Plain));
    for _ in 0..3 {
        let output = Output { may_vary: plain.may_vary, ..call.on(warm) };
        assert_eq!(output, plain, "{:?}", call.argv);
    }
    plain
}

#[test]
fn real_tools_give_the_same_bytes_and_status() {
    let project = Project::new();
    let function = |number| {
        format!(
            "define i32 @f{number}(ptr %p, i32 %n) {{\n  %old = atomicrmw add ptr %p, i32 %n seq_cst\n  \
             %product = mul i32 %old, {number}\n  ret i32 %product\n}}\n"
        )
    };
    // Large enough for LLVM to map it, and for its output to fill a pipe.
    project.write("large.ll", (0..200).map(function).collect::<String>());
    project.write("a.ll", function(8)).write("bad.ll", "define nonsense\n");
    let warm = engine(None, Starts::Warm);
    for command in [
        "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O0 < a.ll",
        "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -global-isel -stop-after=legalizer < a.ll",
        "llc -mtriple=aarch64 -mcpu=unheard-of < a.ll 2>&1",
        "llc -mtriple=aarch64 -print-after-all a.ll -o /dev/stdout 2>&1",
        "llc -mtriple=riscv64 -filetype=obj < a.ll",
        "llc -mtriple=x86_64 -O0 -stop-after=finalize-isel large.ll -o -",
        "llc -mtriple=x86_64 < a.ll",
        "llc -mtriple=nowhere large.ll -o -",
        "llc < bad.ll",
        "llc missing.ll",
        "llc --version",
        "opt -O2 -S < a.ll",
        "opt -passes=instcombine -stats a.ll",
        "opt -passes=print<scalar-evolution> -disable-output large.ll",
        "opt -passes=unheard-of -S < a.ll",
    ] {
        is_as_if_plain(&Call::new(&project, llvm_bin(), command), &warm);
    }
    assert_eq!(warm.counters().warm, warm.counters().started - 2, "all but each tool's first job");
}

#[test]
fn nothing_of_ours_or_of_an_earlier_job_reaches_a_job_or_its_children() {
    let project = Project::new();
    let bin = fake_llc(&project, "");
    let warm = engine(None, Starts::Warm);
    let mut call = Call::new(&project, &bin, "llc -observe '' 'two words'");
    assert!(stdout(&is_as_if_plain(&call, &warm)).ends_with("exit handler\n"));
    call.cwd = bin;
    is_as_if_plain(&call, &warm);
    is_as_if_plain(&call.env("ANOTHER", "environment"), &warm);
    assert_eq!(warm.counters().warm, 7, "all but each environment's first job");
}

#[test]
fn a_job_that_leaves_a_thread_does_not_affect_the_next() {
    let project = Project::new();
    let bin = fake_llc(&project, "");
    let warm = engine(None, Starts::Warm);
    is_as_if_plain(&Call::new(&project, &bin, "llc -thread"), &warm);
    is_as_if_plain(&Call::new(&project, &bin, "llc -observe"), &warm);
    assert_eq!(warm.counters().warm, 5);
    let server = || Call::new(&project, &bin, "llc -parent").on(&warm).stdout;
    let before = server();
    Call::new(&project, &bin, "llc -thread").on(&warm);
    assert_eq!(server(), before, "the server was replaced");
}

#[test]
fn tests_share_a_server_and_each_sees_its_own_name() {
    let project = Project::new();
    let bin = fake_llc(&project, "");
    let warm = engine(None, Starts::Warm);
    for name in ["one", "two"] {
        let call = Call::new(&project, &bin, "llc -observe").env("LIT_CURRENT_TESTCASE", name);
        assert!(stdout(&is_as_if_plain(&call, &warm)).contains(&format!("TESTCASE={name}")));
    }
    assert_eq!(warm.counters().warm, 5);
}

#[test]
fn a_reported_crash_is_that_of_a_plain_start() {
    let project = Project::new();
    let crash = is_as_if_plain(
        &Call::new(&project, &fake_llc(&project, ""), "llc -abort"),
        &engine(None, Starts::Warm),
    );
    assert_eq!(
        (crash.status, &crash.stderr[..]),
        (Status::Signalled(libc::SIGABRT), &b"plain\n"[..])
    );
}

#[test]
fn a_tool_that_cannot_be_trusted_starts_plainly() {
    let project = Project::new();
    // An empty archive, for the static build to find.
    project.write("bin/libfake.a", "!<arch>\n");
    for flags in [
        "-DTHREAD_BEFORE_MAIN",
        "-DFILE_BEFORE_MAIN",
        "-DOUTPUT_BEFORE_MAIN",
        "-DSHARED_MEMORY_BEFORE_MAIN",
        "-DSANITIZED",
        "-static bin/libfake.so.c",
    ] {
        let warm = engine(None, Starts::Warm);
        is_as_if_plain(&Call::new(&project, &fake_llc(&project, flags), "llc -observe"), &warm);
        assert_eq!(warm.counters().warm, 0, "{flags}");
    }
}

#[test]
fn a_job_that_a_server_cannot_take_starts_plainly() {
    let project = Project::new();
    let bin = fake_llc(&project, "");
    let call = |command: &str| Call::new(&project, &bin, command);
    let warm = engine(None, Starts::Warm);
    for call in [
        call("llc -observe").env("LD_PRELOAD", bin.join("libfake.so")),
        call("llc -observe").env("MALLOC_PERTURB_", "7"),
        call("llc -observe --load-pass-plugin=pass.so"),
        call(&format!("llc -observe {}", "x".repeat(70_000))),
        call(&format!("llc -observe {}", "x ".repeat(1100))),
        call("llc -observe < missing.ll"),
    ] {
        is_as_if_plain(&call, &warm);
    }
    assert_eq!(warm.counters().warm, 0);
}

#[test]
fn a_file_that_is_read_before_main_counts_for_every_job() {
    let project = Project::new();
    let call = Call::new(&project, &fake_llc(&project, ""), "llc -setting");
    let call = call.env("SETTING", project.path("setting"));
    let warm = engine(Some(project.cache_dir()), Starts::Warm);
    for (round, setting) in ["a", "b", "c", "c"].into_iter().enumerate() {
        project.write("setting", setting);
        let output = call.on(&warm);
        assert_eq!((stdout(&output), output.cached), (setting, round == 3));
    }
    assert_eq!(warm.counters().warm, 2);
}

#[test]
fn a_tool_that_is_rebuilt_during_the_run_is_noticed() {
    let project = Project::new();
    let call = Call::new(&project, &fake_llc(&project, ""), "llc -build");
    let warm = engine(None, Starts::Warm);
    assert_eq!(stdout(&is_as_if_plain(&call, &warm)), "1 1\n");
    fake_library(&project, "bin/libfake.so", 2);
    assert_eq!(stdout(&is_as_if_plain(&call, &warm)), "1 2\n");
    fs::remove_file(project.path("bin/llc")).unwrap();
    fake_llc(&project, "-DBUILD=3");
    assert_eq!(stdout(&is_as_if_plain(&call, &warm)), "3 1\n");
}

#[test]
fn a_server_is_kept_until_it_dies_or_the_engine_ends() {
    let project = Project::new();
    let call = Call::new(&project, &fake_llc(&project, ""), "llc -parent");
    let warm = engine(None, Starts::Warm);
    call.on(&warm);
    let server = stdout(&call.on(&warm)).trim().to_owned();
    assert_ne!(server, std::process::id().to_string());
    assert_eq!(stdout(&call.on(&warm)).trim(), server);
    kill_process(Pid::from_raw(server.parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    assert!(call.on(&warm).status.success());
    let next_server = stdout(&call.on(&warm)).to_owned();
    drop(warm);
    assert_ends(&next_server);
}

#[test]
fn an_interrupt_ends_warm_jobs_and_their_servers() {
    let project = Project::new();
    let bin = fake_llc(&project, "");
    let hang = "echo $$ $PPID $(cut -d' ' -f4 /proc/$PPID/stat) > $0.pids; exec sleep 600";
    project.script("t/hang", hang).write(
        "t/a.test",
        "RUN: export SCRIPT='exec %S/hang'\nRUN: llc -build\nRUN: llc -shell > %t",
    );
    let mut command = project.command(ATOMCHECK);
    let child = command
        .args(["run", "t", "--llvm-bin"])
        .arg(bin)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let child = child.spawn().unwrap();
    wait_until("the job's start", || {
        project.path("t/hang.pids").metadata().is_ok_and(|file| file.len() > 0)
    });
    let pids = project.read("t/hang.pids");
    assert!(!pids.ends_with(&format!(" {}\n", child.id())), "the job started plainly");
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(130);
    pids.split_whitespace().for_each(assert_ends);
    assert_eq!(project.temp_dir().read_dir().unwrap().count(), 0);
}
