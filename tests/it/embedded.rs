//! The embedded engine, held against LLVM 22's own llc and opt.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use atomcheck::engine::Program;
use embedded::Driver;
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
    project.write("atomcheck.toml", "llvm = 22\nallow-rust-llvm = true\n");
    project
}

/// The library that `make run` has on a machine with nothing but Rust.
fn rust_library() -> PathBuf {
    embedded::rust_libraries().into_iter().next().expect("Rust's libLLVM 22")
}

/// Runs `line`, a command of llc or opt, with the embedded engine and with the real tool.
fn both(line: &str, input: &Path) -> [Ran; 2] {
    let words = shlex::split(line).unwrap();
    let mut ours = Command::new(ATOMCHECK);
    ours.env(Program::LIBRARY_VARIABLE, rust_library());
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
        ] {
            assert_same(line, &project.path(file));
        }
    }
    assert_same("llc", &project.path("headed.ll"));
    assert_same("opt -S -O2", &project.path("headed.ll"));
}

/// The target and the value with which to try a served option.
fn example(option: &str) -> (&'static str, &'static str) {
    let target = match option.split('-').next().unwrap() {
        "amdgpu" | "amdgcn" | "amdhsa" | "new" => "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100",
        "fast" => "-mtriple=aarch64-linux -fast-isel",
        "ppc" => "-mtriple=powerpc64le-linux",
        "target" => "-mtriple=riscv64",
        _ if option.contains("wasm") => "-mtriple=wasm32",
        _ => "-mtriple=aarch64-linux -mattr=+sme",
    };
    let value = match option {
        "o" => "-",
        "mtriple" => "arm64-apple-macos",
        "mcpu" => "neoverse-n1",
        "mattr" => "+lse",
        "amdgpu-atomic-optimizer-strategy" => "None",
        "amdhsa-code-object-version" | "force-vector-width" => "4",
        "aarch64-sve-vector-bits-min" => "256",
        "filetype" => "asm",
        "relocation-model" => "pic",
        "code-model" => "large",
        "target-abi" => "lp64e",
        "float-abi" => "soft",
        "frame-pointer" => "all",
        "denormal-fp-math" | "denormal-fp-math-f32" => "preserve-sign",
        "regalloc" => "basic",
        "passes" | "p" => "default<O2>",
        "cost-kind" => "latency",
        _ => "1",
    };
    (target, value)
}

#[test]
fn every_served_option_gives_the_real_output_and_is_in_the_manual() {
    let project = Project::new();
    project.write(
        "a.ll",
        "@g = global i32 0\ndefine i32 @f(i32 %n) {\n  %v = load i32, ptr @g\n  \
         %sum = add i32 %v, %n\n  store i32 %sum, ptr @g\n  ret i32 %v\n}\n",
    );
    let manual = fs::read_to_string(repository("docs/engine.md")).unwrap();
    let mut lines = Vec::new();
    for driver in Driver::ALL {
        for option in embedded::served_options(driver) {
            let name = option.name;
            assert!(manual.contains(&format!("`-{name}`")), "the manual lacks -{name}");
            let (target, value) = example(name);
            let tool = if driver == Driver::Opt { "opt -S" } else { "llc" };
            let value = if option.needs_value { value } else { "" };
            lines.push(format!("{tool} {target} -{name} {value}"));
        }
    }
    lines.par_iter().for_each(|line| assert_same(line, &project.path("a.ll")));
}

#[test]
fn what_the_real_drivers_do_around_the_passes_is_done_too() {
    let project = Project::new();
    project.write(
        "a.ll",
        "declare void @llvm.dbg.label(metadata)\ndefine i32 @f(i32 %n) {\n  ret i32 %n\n}\n",
    );
    for line in ["llc -mtriple=s390x-linux", "opt -S -mtriple=s390x-linux"] {
        assert_same(line, &project.path("a.ll"));
    }
}

#[test]
fn the_suites_need_no_installed_tool() {
    let project = pinned();
    for test in ["idempotent-rmw/and.ll", "atomic-fadd/local.ll"] {
        project.write(test, fs::read(repository("suites").join(test)).unwrap());
    }
    let ran = run(without_tools(&project).env("ATOMCHECK_LIBLLVM", rust_library()).arg("run"));
    let ran = ran.exits(0);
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
fn rusts_fork_of_llvm_stands_in_only_on_request() {
    let project = Project::new();
    project
        .write("a.ll", "; RUN: llc -mtriple=amdgcn < %s\n")
        .write("atomcheck.toml", "llvm = 22\n");
    let ran = run(without_tools(&project).arg("run"));
    assert!(!ran.stdout.contains("-rust-"), "{}", ran.stdout);
    if embedded::system_libraries().is_empty() {
        ran.exits(2).says("allow-rust-llvm");
    } else {
        ran.exits(0).says("embedded LLVM 22");
    }
}

const FUNCTION: &str = "define void @f() {\n  ret void\n}\n";

#[test]
fn whatever_it_cannot_honour_is_named() {
    let misaligned = "define i32 @f() {\n  %v = load i32, ptr inttoptr (i32 4097 to ptr), align 4\n  ret i32 %v\n}\n";
    for (command, input, named) in [
        ("llc -mtriple=amdgcn -run-pass=none", FUNCTION, "`-run-pass=none`"),
        ("llc -mtriple=amdgcn -filetype=obj", FUNCTION, "`-filetype=obj`"),
        ("llc -mtriple=amdgcn -regalloc=unheard-of", FUNCTION, "`-regalloc=unheard-of`"),
        ("llc -mtriple=aarch64 -start-after=simplifycfg", FUNCTION, "`-start-after=simplifycfg`"),
        ("llc -march=amdgcn -mcpu=gfx900", FUNCTION, "`-march=amdgcn`"),
        ("llc --version", FUNCTION, "`--version`"),
        ("llc", FUNCTION, "no triple"),
        ("opt -S -mcpu=gfx90a -passes=instcombine", FUNCTION, "no triple"),
        ("opt -S -mtriple=unknown", FUNCTION, "the triple `unknown`"),
        ("opt -S -mtriple=amdgcn -filter-print-funcs=f", FUNCTION, "`-filter-print-funcs=f`"),
        ("opt -S -hexagon-vc -mtriple=hexagon", FUNCTION, "`-hexagon-vc`"),
        ("llc -mtriple=hexagon 2>&1", misaligned, "Misaligned constant address"),
        ("llc -mtriple=amdgcn", "nonsense\n", "<stdin>:2:1: error: expected top-level entity"),
        ("llc -mtriple=x86_64 -code-model=tiny", FUNCTION, "LLVM ERROR"),
    ] {
        let project = pinned();
        project.write("a.ll", format!("; RUN: not {command} < %s\n{input}"));
        let ran = run(without_tools(&project).arg("run")).exits(1);
        ran.says("the embedded engine cannot honour").says(named);
    }
}

#[test]
fn nothing_turns_a_refusal_into_a_pass() {
    let refused = "llc -mtriple=amdgcn -show-mc-encoding < %s";
    for script in [
        format!("; RUN: not {refused}"),
        format!("; RUN: not --crash {refused}"),
        format!("; XFAIL: *\n; RUN: {refused}"),
        format!("; RUN: {refused} || true"),
        format!("; RUN: {refused}; true"),
        format!("; RUN: {refused} 2>&1 | FileCheck %s --allow-empty\n; CHECK-NOT: absent"),
        "; RUN: ulimit -n 100\n; RUN: not llc -mtriple=amdgcn < %s".to_owned(),
    ] {
        let project = pinned();
        project.write("a.ll", format!("{script}\n{FUNCTION}"));
        run(without_tools(&project).arg("run")).exits(1).says("UNRESOLVED").says("cannot honour");
    }
    let project = Project::new();
    let config = "import lit.formats\nconfig.name = 't'\nconfig.suffixes = ['.ll']\n\
                  config.test_format = lit.formats.ShTest()\nconfig.pipefail = False\n";
    project.write("lit.cfg.py", config).write("a.ll", format!("; RUN: {refused} | true\n"));
    let mut command = project.command(ATOMCHECK);
    let search_path = format!("{}:/usr/bin:/bin", llvm_bin().display());
    command.env_remove("ATOMCHECK_LLVM_BIN").env("PATH", search_path);
    run(command.args(["run", "--engine", "embedded", "a.ll"])).exits(1).says("cannot honour");
}

#[test]
fn update_writes_nothing_from_a_refusal() {
    let project = pinned();
    let test = format!("; RUN: llc -march=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n{FUNCTION}");
    project.write("a.ll", &test);
    run(without_tools(&project).args(["update", "--force", "a.ll"])).exits(1).says("cannot honour");
    assert_eq!(project.read("a.ll"), test);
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
