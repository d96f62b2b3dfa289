//! Each rule of the cache, by a case in which a stale hit would show.

use std::fs::{self, File};
use std::path::Path;

use atomcheck::engine::{Job, Output, Status, Stdin};
use proptest::prelude::{any, prop_assert_eq};
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::{Call, Starts, cached, engine, fake_library, fake_llc, file_tool, stdout};
use crate::support::{Project, llvm_bin, run, wait_until};

const FUNCTION: &str = "define i32 @f() {\n  ret i32 41\n}\n";
const MIR: &str = "---\nname: f\nbody: |\n  bb.0:\n    $eax = MOV32ri 41\n    RET64\n...\n";

fn llvm(project: &Project, command: &str) -> Output {
    cached(project, &Call::new(project, llvm_bin(), command))
}

/// Overwrites a file in place, as a build that keeps sizes and dates would.
fn overwrite_keeping_size_and_date(project: &Project, from: &str, to: &str) {
    let facts =
        || project.path(to).metadata().map(|file| (file.len(), file.modified().unwrap())).unwrap();
    let before = facts();
    let copy = r#"touch -r "$2" "$1" && cp -p "$1" "$2""#;
    run(project.command("sh").args(["-c", copy, "sh", from, to])).exits(0);
    assert_eq!(facts(), before);
}

#[test]
fn check_comments_are_not_part_of_the_key_and_code_is() {
    let project = Project::new();
    for (file, text, command) in [
        ("a.ll", FUNCTION, "llc -mtriple=x86_64 < a.ll"),
        ("a.ll", FUNCTION, "llc -mtriple=x86_64 a.ll -o -"),
        ("a.ll", FUNCTION, "opt -passes=print<cost-model> -disable-output < a.ll 2>&1"),
        ("a.mir", MIR, "llc -mtriple=x86_64 -run-pass=none -o - a.mir"),
        ("a.mir", MIR, "llc -mtriple=x86_64 -run-pass=none -x mir < a.mir"),
    ] {
        let first = llvm(project.write(file, text), command);
        assert!(first.status.success() && !first.cached, "{command}");

        let note = if text == MIR { "# NOTE\n" } else { "; NOTE\n" };
        let updated = note.to_owned() + &text.replace("41\n", "41\n    ; CHECK: 41\n");
        assert_eq!(
            llvm(project.write(file, updated), command),
            Output { cached: true, is_fresh: false, ..first },
            "{command}"
        );

        let edited = llvm(project.write(file, text.replace("41", "42")), command);
        assert!(stdout(&edited).contains("42"), "{command}");
    }
}

#[test]
fn a_semicolon_in_a_string_is_no_comment() {
    let project = Project::new();
    for word in ["one", "two"] {
        project.write("a.ll", format!("@s = constant [7 x i8] c\"\n; {word}\n\"\n"));
        assert!(stdout(&llvm(&project, "opt -S < a.ll")).contains(word));
    }
}

#[test]
fn a_diagnostic_keeps_its_line_number() {
    let project = Project::new();
    for (comments, place) in [("", "<stdin>:1:"), ("; CHECK\n", "<stdin>:2:")] {
        project.write("a.ll", format!("{comments}nonsense\n"));
        for is_hit in [false, true] {
            let output = llvm(&project, "llc < a.ll 2>&1");
            assert!(stdout(&output).contains(place) && output.cached == is_hit, "{output:?}");
        }
    }
}

#[test]
fn so_does_a_warning() {
    let project = Project::new();
    let bin = fake_llc(&project, "");
    let call = Call::new(&project, &bin, "llc -lines < a.ll 2>&1");
    for (comments, place) in [("", "<stdin>:2:"), ("; CHECK\n", "<stdin>:3:")] {
        project.write("a.ll", format!("{comments}{FUNCTION}"));
        assert!(stdout(&cached(&project, &call)).starts_with(place));
    }
}

#[test]
fn arguments_environment_and_merging_are_part_of_the_key() {
    let project = Project::new();
    let bin = fake_llc(&project, "");
    let call = |command| Call::new(&project, &bin, command);
    for different in [
        call("llc -build"),
        call("llc -build -a -b"),
        call("llc -build '-a -b'"),
        call("llc -build 2>&1"),
        call("llc -build").env("A", "1"),
        call("llc -build").env("A", "2"),
    ] {
        assert!(!cached(&project, &different).cached);
        assert!(cached(&project, &different).cached);
    }
}

#[test]
fn only_our_own_temporary_folder_is_left_out_of_the_key() {
    let project = Project::new();
    let run = |line: &str| project.write("a.test", format!("RUN: {line}")).atomcheck("run a.test");
    for name in ["TMPDIR", "TEMP"] {
        run(&format!("env {name}=/good/ printenv {name} | grep good")).exits(0);
        run(&format!("env {name}=/bad/ printenv {name} | grep good")).exits(1);
    }
    run("printenv TMPDIR").exits(0);
    run("printenv TMPDIR").exits(0).says("1 cached");
    run("env -u TMPDIR printenv TMPDIR").exits(1);
}

#[test]
fn a_rebuilt_tool_or_library_of_the_same_size_and_date_is_noticed() {
    let project = Project::new();
    fake_llc(&project, "-DBUILD=2");
    fs::rename(project.path("bin/llc"), project.path("new-llc")).unwrap();
    fake_library(&project, "new.so", 2);
    let call = Call::new(&project, &fake_llc(&project, "-s"), "llc -build");
    run(project.command("strip").args(["new-llc", "new.so", "bin/libfake.so"])).exits(0);
    let one_long_run = engine(Some(project.cache_dir()), Starts::Plain);
    let builds_are = |expected| {
        assert_eq!(stdout(&call.on(&one_long_run)), expected);
        assert_eq!(stdout(&cached(&project, &call)), expected);
        assert!(cached(&project, &call).cached);
    };
    builds_are("1 1\n");
    overwrite_keeping_size_and_date(&project, "new-llc", "bin/llc");
    builds_are("2 1\n");
    overwrite_keeping_size_and_date(&project, "new.so", "bin/libfake.so");
    builds_are("2 2\n");
}

#[test]
fn a_library_that_now_comes_first_is_noticed() {
    let project = Project::new();
    let call = Call::new(&project, &fake_llc(&project, ""), "llc -build")
        .env("LD_LIBRARY_PATH", project.path("lib"));
    assert_eq!(stdout(&cached(&project, &call)), "1 1\n");
    fake_library(&project, "lib/libfake.so", 2);
    assert_eq!(stdout(&cached(&project, &call)), "1 2\n");
}

#[test]
fn a_wrapper_always_runs() {
    let project = Project::new();
    project.script("script/llc", "echo $$");
    fs::create_dir(project.path("compiled")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", project.path("compiled/llc")).unwrap();
    for bin in ["script", "compiled"] {
        let call = Call::new(&project, &project.path(bin), "llc -c 'echo $$'");
        assert_ne!(cached(&project, &call).stdout, cached(&project, &call).stdout);
    }
}

#[test]
fn a_changed_side_file_is_read_again() {
    let project = Project::new();
    project.write("a.ll", FUNCTION).write("asm.ll", "module asm \".include \\22side\\22\"\n");
    let bpf = "define void @f() !dbg !3 {\n  ret void, !dbg !5\n}\n!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!2}\n\
               !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)\n\
               !1 = !DIFile(filename: \"side\", directory: \".\")\n!2 = !{i32 2, !\"Debug Info Version\", i32 3}\n\
               !3 = distinct !DISubprogram(name: \"f\", file: !1, line: 1, type: !4, unit: !0)\n\
               !4 = !DISubroutineType(types: !{null})\n!5 = !DILocation(line: 1, scope: !3)\n";
    project.write("bpf.ll", bpf);
    for (command, side) in [
        ("llc -mtriple=x86_64 < asm.ll", "WORD:\n"),
        ("llc -mtriple=bpfel < bpf.ll", "WORD\n"),
        ("opt -S @side < a.ll", "-mtriple=x86_64-WORD-linux"),
        ("opt -S -passes=forceattrs -forceattrs-csv-path=side < a.ll", "f,key=WORD"),
    ] {
        for word in ["first", "second"] {
            let output = llvm(project.write("side", side.replace("WORD", word)), command);
            assert!(stdout(&output).contains(word), "{command}: {output:?}");
        }
    }
}

#[test]
fn a_file_that_a_job_writes_is_written_again() {
    let project = Project::new();
    project.write("a.ll", FUNCTION);
    for (command, written) in [
        ("llc -o out.s < a.ll", "out.s"),
        ("llc a.ll", "a.s"),
        ("llvm-as a.ll", "a.bc"),
        ("opt -disable-output -pass-remarks-output=remarks a.ll -O2", "remarks"),
    ] {
        let [first, second] = [false, true].map(|is_hit| {
            assert_eq!(llvm(&project, command).cached, is_hit, "{command}");
            let bytes = fs::read(project.path(written)).expect(written);
            fs::remove_file(project.path(written)).unwrap();
            bytes
        });
        assert_eq!(first, second);
    }
}

#[test]
fn an_input_that_is_edited_during_the_job_is_not_remembered() {
    let project = Project::new();
    let bin = file_tool(&project);
    for command in
        ["tool write started x await-new - < a", "tool open a write started x await-new a"]
    {
        let _ = fs::remove_file(project.path("started"));
        let call = Call::new(project.write("a", "old"), &bin, command);
        let output = std::thread::scope(|threads| {
            let job = threads.spawn(|| cached(&project, &call));
            wait_until("the job's start", || project.path("started").exists());
            project.write("a", "new");
            job.join().unwrap()
        });
        assert!(output.status.success() && output.may_vary, "{command}");
    }
}

#[test]
fn only_a_repeatable_end_is_remembered() {
    let project = Project::new();
    let bin = fake_llc(&project, "");
    let out_of_disk = Call::new(&project, &bin, "llc -exit 74");
    for call in [
        out_of_disk,
        Call::new(&project, &bin, "llc -abort"),
        Call::new(&project, &bin, "llc -flood"),
    ] {
        assert_ne!(cached(&project, &call).status, Status::Exited(0));
        assert!(!cached(&project, &call).cached);
    }
}

#[test]
fn a_truncated_entry_is_a_miss_and_is_mended() {
    let project = Project::new();
    let first = llvm(project.write("a.ll", FUNCTION), "llc < a.ll");
    let files = walkdir::WalkDir::new(project.cache_dir()).into_iter().flatten();
    for entry in files.filter(|entry| entry.file_type().is_file()) {
        let file = File::options().write(true).open(entry.path()).unwrap();
        file.set_len(file.metadata().unwrap().len().saturating_sub(1)).unwrap();
    }
    assert_eq!(llvm(&project, "llc < a.ll"), first);
    assert!(llvm(&project, "llc < a.ll").cached);
}

#[test]
fn a_cache_that_cannot_be_written_is_only_slow() {
    let project = Project::new();
    let call = Call::new(project.write("a.ll", FUNCTION), llvm_bin(), "opt -S < a.ll");
    assert!(
        stdout(&call.on(&engine(Some(project.path("a.ll")), Starts::Warm))).contains("ret i32 41")
    );
}

#[test]
fn runs_at_once_share_a_cache_that_is_being_cleared() {
    let project = Project::new();
    let one_run = || {
        let engine = engine(Some(project.cache_dir()), Starts::Warm);
        for number in (0..20).chain(0..20) {
            let call =
                Call::new(&project, llvm_bin(), &format!("opt -S -mtriple=x86_64-v{number}-linux"));
            assert!(stdout(&call.on(&engine)).contains(&format!("-v{number}-")));
        }
    };
    std::thread::scope(|threads| {
        threads.spawn(one_run);
        threads.spawn(one_run);
        (0..5).for_each(|_| drop(project.atomcheck("cache clear").exits(0)));
    });
}

#[test]
fn identical_jobs_in_flight_run_once() {
    let project = Project::new();
    let call = Call::new(&project, &file_tool(&project), "tool wait");
    let engine = engine(Some(project.cache_dir()), Starts::Warm);
    let outputs = std::thread::scope(|threads| {
        [(); 4]
            .map(|()| threads.spawn(|| call.on(&engine).stdout))
            .map(|thread| thread.join().unwrap())
    });
    assert!(outputs.iter().all(|output| *output == outputs[0]));
    assert_eq!((engine.counters().started, engine.counters().cached), (1, 3));
}

#[test]
fn the_cache_command_shows_and_clears_only_what_is_ours() {
    let project = Project::new();
    project.atomcheck("cache").exits(0).says("0 outputs");
    llvm(&project, "opt -S");
    let foreign = ["notes.txt", "state/notes.txt", "outputs/0/notes.txt"]
        .map(|name| project.cache_dir().join(name));
    for path in &foreign {
        project.write(path, "mine");
    }
    project
        .atomcheck("cache")
        .exits(0)
        .says("1 output,")
        .says(project.cache_dir().to_str().unwrap());
    project.atomcheck("cache clear").exits(0).says("removed 1 output");
    assert!(!llvm(&project, "opt -S").cached);
    assert!(foreign.iter().all(|path| Path::exists(path)));
}

/// Lines that are comments, or that change what a comment is.
#[rustfmt::skip]
const TRICKY_LINES: &[&str] = &[
    "", " ", "      ", "\t", "\r", "; a", " ; b", "  ; c", "    ; d", "\t; e", "    ; \"", "    ; */", "    ; \u{1}",
    "    ; f\rnonsense", "# g", "  # h", "# '", "    /*\n    ; */", "module asm \"", "\"", "...",
];

#[test]
fn whatever_lines_are_inserted_a_hit_is_what_the_compiler_would_say() {
    let project = Project::new();
    let [caching, real] =
        [Some(project.cache_dir()), None].map(|cache_dir| engine(cache_dir, Starts::Warm));
    let edits = proptest::collection::vec((any::<Index>(), select(TRICKY_LINES)), 0..4);
    for (text, command) in
        [(FUNCTION, "opt -S"), (MIR, "llc -mtriple=x86_64 -run-pass=none -x mir")]
    {
        let call = Call::new(&project, llvm_bin(), command);
        let config = Config { cases: 300, failure_persistence: None, ..Config::default() };
        let mut runner =
            TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::default()));
        let agrees = |edits: Vec<(Index, &str)>| {
            let mut lines: Vec<&str> = text.lines().collect();
            for (at, line) in edits {
                lines.insert(at.index(lines.len() + 1), line);
            }
            let input = lines.join("\n") + "\n";
            let job = Job { stdin: Stdin::Bytes(input.as_bytes()), ..call.job() };
            let answer = caching.execute(&job);
            if answer.cached {
                prop_assert_eq!(
                    answer,
                    Output { cached: true, is_fresh: false, ..real.execute(&job) },
                    "{}",
                    input
                );
            }
            Ok(())
        };
        runner.run(&edits, agrees).unwrap();
    }
    assert!(caching.counters().cached > 200);
}
