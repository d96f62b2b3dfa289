//! The embedded engine, held against LLVM 22's own llc and opt.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use atomcheck::engine::{Program, embedded};
use rayon::prelude::*;

use crate::support::{ATOMCHECK, Project, Ran, llvm_bin, repository, run};

/// Runs `atomcheck` as on a machine with nothing but Rust.
fn without_tools(project: &Project) -> Command {
    let mut command = project.command(ATOMCHECK);
    command.env("PATH", project.temp_dir()).env_remove("ATOMCHECK_LLVM_BIN");
    command
}

/// A project whose suite pins LLVM 22.
fn pinned() -> Project {
    let project = Project::new();
    project.write("atomcheck.toml", "llvm = 22\n");
    project
}

/// Runs `line`, a command of llc or opt, with the embedded engine and with the real tool.
fn both(line: &str, input: &Path) -> [Ran; 2] {
    let words = shlex::split(line).unwrap();
    let libraries = embedded::libraries(embedded::MAJOR);
    let mut ours = Command::new(ATOMCHECK);
    ours.env(Program::LIBRARY_VARIABLE, libraries.first().expect("a libLLVM 22"));
    [ours, Command::new(llvm_bin().join(&words[0]))].map(|mut tool| {
        run(tool.arg0(&words[0]).args(&words[1..]).stdin(File::open(input).unwrap()))
    })
}

#[track_caller]
fn assert_same(line: &str, input: &Path) {
    let [ours, real] = both(line, input).map(|ran| ran.exits(0));
    similar_asserts::assert_eq!(ours.stdout, real.stdout, "{line} < {}", input.display());
    assert_eq!(ours.stderr, real.stderr, "{line} < {}", input.display());
}

/// Compares the RUN lines of the tests under `suites/` that match `pattern`, and counts them.
fn compare_run_lines(pattern: &str) -> usize {
    let suites = glob::Pattern::escape(repository("suites").to_str().unwrap());
    let mut jobs = Vec::new();
    for path in glob::glob(&format!("{suites}/{pattern}")).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(&path).unwrap();
        let run_lines = text.lines().filter_map(|line| line.strip_prefix("; RUN: "));
        jobs.extend(
            run_lines.map(|line| (line.split_once(" < %s").unwrap().0.to_owned(), path.clone())),
        );
    }
    jobs.par_iter().for_each(|(line, path)| assert_same(line, path));
    jobs.len()
}

#[test]
#[ignore = "compiles every suite twice, which takes about 40 s of CPU; CI runs it"]
fn every_run_line_of_the_suites_gives_the_real_output() {
    assert!(compare_run_lines("*/*.ll") > 350);
}

#[test]
fn every_kind_of_run_line_gives_the_real_output() {
    for pattern in
        ["memory-legalizer/local-volatile.ll", "idempotent-rmw/or.ll", "atomic-expand/*f64.ll"]
    {
        assert!(compare_run_lines(pattern) > 0, "{pattern}");
    }
}

#[test]
fn the_triple_the_layout_and_the_attributes_are_applied_as_the_tools_do() {
    let project = Project::new();
    let body = "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]\n\
        @g = global i64 0\n\
        define void @f() \"target-features\"=\"+cx16\" {\n  %v = load i64, ptr @g\n  store volatile i64 %v, ptr @g\n  ret void\n}\n";
    project.write("plain.ll", body);
    project.write(
        "headed.ll",
        format!(
            "; a comment\ntarget triple = \"i686-linux\"\ntarget datalayout = \"e-i64:128\"\n{body}"
        ),
    );
    for file in ["plain.ll", "headed.ll"] {
        for line in [
            "llc -mtriple x86_64-linux -mattr=avx -relocation-model=pic -O3",
            "opt -S -mtriple=x86_64-linux -mcpu=skylake -mattr=-avx -passes=instcombine",
            "opt -S -O2",
        ] {
            assert_same(line, &project.path(file));
        }
    }
    assert_same("llc", &project.path("headed.ll"));
}

#[test]
fn bad_ir_fails_with_its_line() {
    let project = Project::new();
    project.write("a.ll", "; one\n\ndefine void @f() {\n  nonsense\n}\n");
    for ran in both("llc -mtriple=amdgcn", &project.path("a.ll")) {
        ran.exits(1).says("<stdin>:4:3: error: expected instruction opcode");
    }
}

#[test]
fn the_suites_need_no_installed_tool() {
    let project = pinned();
    for test in ["idempotent-rmw/and.ll", "atomic-fadd/local.ll"] {
        project.write(test, fs::read(repository("suites").join(test)).unwrap());
    }
    let ran = run(without_tools(&project).arg("run")).exits(0);
    assert!(ran.stdout.starts_with("embedded LLVM 22."), "{}", ran.stdout);
    run(without_tools(&project).args(["update", "--check"])).exits(0);
}

#[test]
fn it_is_used_only_for_a_pinned_suite_or_on_request() {
    let project = Project::new();
    project.write("a.ll", "; RUN: llc -mtriple=amdgcn < %s\n");
    run(without_tools(&project).args(["run", "a.ll"])).exits(2).says("no llc on PATH");
    run(without_tools(&project).args(["run", "--engine", "embedded", "a.ll"]))
        .exits(0)
        .says("embedded LLVM 22");
    project.write("atomcheck.toml", "llvm = 22\n");
    run(without_tools(&project).env("PATH", llvm_bin()).arg("run")).exits(0).never_says("embedded");
}

#[test]
fn a_flag_that_it_cannot_honour_is_named_and_never_passes() {
    for flag in ["-run-pass=none", "-show-mc-encoding", "-filetype=obj", "-no-such-flag"] {
        let project = pinned();
        project.write("a.ll", format!("; RUN: not llc -mtriple=amdgcn {flag} < %s\n"));
        run(without_tools(&project).arg("run")).exits(1).says(&format!("cannot honour `{flag}`"));
    }
}

#[test]
fn without_a_usable_library_one_message_says_how_to_get_llvm() {
    let project = pinned();
    project.write("a.ll", "; RUN: llc < %s\n").write("b.ll", "; RUN: opt -S < %s\n");
    project.write("libLLVM.so", "not a library");
    let ran =
        run(without_tools(&project).env("ATOMCHECK_LIBLLVM", "libLLVM.so").arg("run")).exits(2);
    assert_eq!(ran.stderr.matches("error").count(), 1, "{}", ran.stderr);
    ran.says("need LLVM 22").says("apt-get install llvm-22");
}
