//! The `FileCheck` executable, held to LLVM's: the same status and the same bytes on both streams.

mod generated;

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Output;

use crate::support::{ATOMCHECK, Project, Ran, llvm_bin, run};

const FILECHECK: &str = env!("CARGO_BIN_EXE_FileCheck");

/// A project with the files `checks` and `input`. The latter is standard input.
struct Case {
    project: Project,
    filecheck_opts: &'static str,
}

impl Case {
    fn new(checks: impl AsRef<[u8]>, input: impl AsRef<[u8]>) -> Self {
        let project = Project::new();
        project.write("checks", checks).write("input", input);
        Self { project, filecheck_opts: "" }
    }

    fn output(&self, program: &Path, args: &str) -> Output {
        let mut command = self.project.command(program);
        command
            .arg0("FileCheck")
            .args(shlex::split(args).unwrap())
            .env("FILECHECK_OPTS", self.filecheck_opts);
        command.stdin(File::open(self.project.path("input")).unwrap()).output().unwrap()
    }

    fn ours(&self, args: &str) -> Ran {
        self.output(FILECHECK.as_ref(), args).into()
    }

    #[track_caller]
    fn agrees(&self, args: &str) -> Ran {
        let show = |Output { status, stdout, stderr }: &Output| {
            let escaped = |text: &[u8]| text.escape_ascii().to_string().replace("\\n", "\n");
            format!("{status}\n{}{}", escaped(stdout), escaped(stderr))
        };
        let ours = self.output(FILECHECK.as_ref(), args);
        let llvm = self.output(&llvm_bin().join("FileCheck"), args);
        similar_asserts::assert_eq!(ours: show(&ours), llvm: show(&llvm), "FileCheck {args}");
        ours.into()
    }
}

#[test]
fn options_take_every_spelling() {
    let case = Case::new("A: one [[X]]\nB: two\n", "one 1\ntwo\n");
    case.project
        .write("words", "\u{feff}--check-prefix 'A'\r\n@more")
        .write("more", "-DX=\\1 checks");
    for args in [
        "checks --check-prefix=A -DX=1",
        "-check-prefix A --DX=1 -- checks",
        "checks -check-prefixes A,B -vDX=1 -ignore-case=false",
        "checks --check-prefix=B --input-file input --dump-input always --dump-input=never",
        "checks --check-prefixes=B,C --allow-unused-prefixes=1 --dump-input-context=0x10",
        "@words",
    ] {
        case.agrees(args).exits(0);
    }
    Case { filecheck_opts: "-check-prefix=\"B\" -vv", ..case }
        .agrees("checks -dump-input=never")
        .exits(0);
}

#[test]
fn bad_usage_gets_llvms_messages() {
    let case = Case::new("CHECK: x\n", "x\n");
    case.project.write("loop", "@loop");
    for args in [
        "checks --chek-prefix=A",
        "checks checks",
        "checks --input-file",
        "checks -D X=1",
        "checks --strict-whitespace=maybe",
        "checks --dump-input=sometimes",
        "checks --dump-input-context=-1",
        "checks --version=2",
    ] {
        case.agrees(args).exits(1);
    }
    for args in [
        "",
        "absent",
        "@absent",
        "checks --input-file=absent",
        "checks --input-file=.",
        "checks --input-file=/dev/null",
        "checks -DX -D=1",
        "checks -DX+1=2 -D#U=Z -D#Y=1 -DY=1 -D#%q,W=1 -D#V=div(1,0)",
        "checks -D#X=Z -DX=1 -DZ=1 -D#Y=Y -DY=1 -D#W=1 -D#W=Z -DW=1 -D#%x,V=Z -D#V=1",
        "checks --check-prefix=A,B",
        "checks --check-prefixes=A,,B",
        "checks --check-prefix=RUN",
        "checks --check-prefixes=Z,CHECK,A",
    ] {
        case.agrees(args).exits(2);
    }
    case.ours("@loop").exits(1).says("recursive expansion of");
}

#[test]
fn both_files_are_bytes() {
    let checks = b"\xef\xbb\xbfCHECK: a\xff b\r\nCHECK-NEXT: [[X:.\0.]]\r\nCHECK-NEXT: [[X]]\r\nCHECK-EMPTY:\r\n";
    let case = Case::new(checks, b"a\xff \t b\r\n\x80\0\"\r\n\x80\0\"\r\n\r\nen\rd");
    case.agrees("checks -vv --dump-input=always").exits(0);
    case.agrees("checks --strict-whitespace --color").exits(1);
}

#[test]
fn lines_longer_than_any_buffer_are_read_whole() {
    let blanks = " \t".repeat(150_000);
    let checks =
        format!("{blanks}\r\nnone\r\n{blanks}CHECK: a{blanks}b\r\nCHECK-NEXT: line [[@LINE]]");
    let case = Case::new(checks, format!("{}a{blanks}b\r\nline 4", "\r\n".repeat(70_000)));
    case.agrees("checks -v -dump-input=never").exits(0);
}

#[test]
fn an_implicit_pattern_needs_no_directive() {
    let case = Case::new("only prose\n", "x\n");
    case.agrees("checks -implicit-check-not=y -vv -dump-input=never").exits(0);
    case.agrees("checks -implicit-check-not=y -check-prefix=CHECK").exits(2);
}

#[test]
fn patterns_that_llvm_cannot_compile_never_match() {
    let case = Case::new("CHECK-NOT: {{{}}1\nCHECK-NOT: [[EMPTY]]\nCHECK: {{{}}x\n", "{1 {x\n");
    case.agrees("checks -DEMPTY= -implicit-check-not=y{{ -vv").exits(0);
}

#[test]
fn numbers_have_no_fixed_width() {
    let checks = "CHECK: [[#%x,N:]]\nCHECK: [[#%d,sub(0,mul(N,N))]]\n";
    let input = "ffffffffffffffffff\n-22300745198530623141526273539682622215553025\n";
    Case::new(checks, input).agrees("checks -v -dump-input=never").exits(0);
}

/// Each of these takes a backtracking or a recursive matcher for ever, or off its stack.
#[test]
fn hostile_patterns_are_decided() {
    let line = "a".repeat(100_000);
    for pattern in ["{{(a*)*(b|c)}}", "{{(a|aa)+[bc]}}", "{{.*}}a{{.*}}a{{.*}}a{{[bc]}}"] {
        Case::new(format!("CHECK-NOT: {pattern}\n"), &line).ours("checks").exits(0);
    }
    Case::new("CHECK: [[X:(a|b)*]]{{a?$}}\n", &line).ours("checks").exits(0);
    Case::new("CHECK: [[X:(a*)*]][[X]]\n", "a").ours("checks").exits(0);
    let nested = |depth| format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
    Case::new(format!("CHECK: {{{{{}}}}}\n", nested(5000)), "1").ours("checks").exits(0);
    Case::new(format!("CHECK: [[#{}0]]\n", "0+".repeat(50_000)), "0").ours("checks").exits(0);
    Case::new(format!("CHECK: [[#{}]]\n", nested(5000)), "1")
        .ours("checks")
        .exits(2)
        .says("nested more than");
    Case::new("CHECK: {{(((a{255}){255}){255})}}\n", "a").ours("checks").exits(2).says("too large");
}

#[test]
fn atomcheck_filecheck_is_the_same_program() {
    let case = Case::new("CHECK: y\n", "x\n");
    let args = ["filecheck", "--color", "checks", "-input-file", "input"];
    let ran = run(case.project.command(ATOMCHECK).args(args)).exits(1);
    assert_eq!(ran.stderr, case.agrees("--color checks -input-file input").stderr);
    case.project.atomcheck("filecheck --help").exits(0).says("--implicit-check-not=PATTERN");
}

#[test]
fn what_only_llvm_23_accepts_follows_the_checkout_or_the_compiler() {
    let groups: String = (0..10).map(|number| format!("[[V{number}:{number}]]")).collect();
    let project = Project::new();
    project.write("checks", format!("A: {groups}[[V9]]\nB: end")).write("input", "01234567899 end");
    let check = |prefixes: &str| {
        let mut command = project.command(FILECHECK);
        run(command.env("PATH", project.path("bin")).args([
            "checks",
            "--input-file=input",
            prefixes,
        ]))
    };
    check("--check-prefixes=A,B").exits(2).says("more than 9 variables");
    check("--check-prefix=A,B").exits(2).says("supplied check prefix");
    project.script("bin/llc", "echo LLVM version 23.1.0");
    check("--check-prefix=A,B").exits(0);
    project.write("a.test", "RUN: FileCheck %S/checks --check-prefix=A,B < %S/input");
    project.atomcheck("run a.test").exits(1);
    project.atomcheck("run a.test --llvm-bin bin").exits(0);
    project.write("cmake/Modules/LLVMVersion.cmake", "  set(LLVM_VERSION_MAJOR 22)\n");
    check("--check-prefix=A,B").exits(2);
}

#[test]
fn diff_changes_the_report_and_never_the_verdict() {
    let case = Case::new("CHECK: a\nCHECK-NEXT: b\n", "a\nstray\nb\n");
    let check =
        || run(case.project.command(FILECHECK).args(["checks", "--input-file=input", "--diff"]));
    check().exits(1).says("@@ -2 +2 @@\n a\n-b\n+stray\n b\n").never_says("Input was");
    case.project.write("input", "a\n  b\n");
    check().exits(0);
}
