//! A faulty command ends with a status that names the fault, however it was started.

use std::path::Path;
use std::time::Duration;

use atomcheck::engine::{Engine, Job, Status, Stdin};

use super::{Call, Starts, engine, fake_llc, stdout};
use crate::support::{Project, assert_ends};

/// Runs `check` with plain starts and with warm ones, given a way to call the fake llc.
fn either_way(check: impl Fn(&Engine, &dyn Fn(&str) -> Call)) {
    let project = Project::new();
    let bin = fake_llc(&project, "");
    let call = |command: &str| Call::new(&project, &bin, command);
    for starts in [Starts::Plain, Starts::Warm] {
        let engine = engine(None, starts);
        let still_works = || assert_eq!(stdout(&call("llc -build").on(&engine)), "1 1\n");
        still_works();
        check(&engine, &call);
        // The first job of each environment starts plainly.
        if starts == Starts::Warm && engine.counters().warm == 0 {
            check(&engine, &call);
        }
        assert_eq!(engine.counters().warm > 0, starts == Starts::Warm && cfg!(warm_start));
        still_works();
    }
}

#[test]
fn a_hang_times_out() {
    either_way(|engine, call| {
        let timeout = Duration::from_millis(300);
        assert_eq!(
            Call { timeout, ..call("llc -spin") }.on(engine).status,
            Status::TimedOut(timeout)
        );
    });
}

#[test]
fn a_flood_is_cut_off() {
    either_way(|engine, call| {
        let output = call("llc -flood").on(engine);
        assert_eq!(output.status, Status::TooMuchOutput(8 << 20));
        assert!(output.stdout.starts_with(b"flood\n") && output.stdout.len() < 1 << 20);
    });
}

#[test]
fn growing_memory_is_stopped_also_in_a_child() {
    either_way(|engine, call| {
        for call in [call("llc -grow"), call("llc -shell").env("SCRIPT", "bin/llc -grow; exit")] {
            assert_eq!(call.on(engine).status, Status::TooMuchMemory(200 << 20));
        }
    });
}

#[test]
fn left_over_children_are_killed_and_not_waited_for() {
    either_way(|engine, call| {
        let output = call("llc -shell").env("SCRIPT", "sleep 1000 & echo $!").on(engine);
        assert!(output.status.success());
        assert_ends(stdout(&output));
    });
}

#[test]
fn input_may_be_closed_or_echoed_at_any_size() {
    let input = b"0123456789abcde\n".repeat(100_000);
    either_way(|engine, call| {
        for (script, expected) in
            [("head -c3", &input[..3]), ("exec <&-; echo x", b"x\n"), ("cat", &input)]
        {
            let call = call("llc -shell").env("SCRIPT", script);
            let output = engine.execute(&Job { stdin: Stdin::Bytes(&input), ..call.job() });
            assert!(output.status.success() && output.stdout == expected, "{script}");
        }
    });
}

#[test]
fn a_command_that_closes_its_streams_is_still_waited_for() {
    let project = Project::new();
    let call = Call::new(&project, Path::new("/bin"), "sh -c 'exec >&- 2>&-; sleep 0.1; exit 3'");
    assert_eq!(call.on(&engine(None, Starts::Plain)).status, Status::Exited(3));
}

#[test]
fn a_command_that_cannot_start_says_why() {
    let project = Project::new();
    project.write("llc", "not executable");
    for (command, cause) in
        [("llc", "Permission denied"), ("opt", "No such file"), ("llc < gone.ll", "gone.ll")]
    {
        let status =
            Call::new(&project, &project.path(""), command).on(&engine(None, Starts::Warm)).status;
        assert!(matches!(&status, Status::CouldNotStart(why) if why.contains(cause)), "{status}");
    }
}
