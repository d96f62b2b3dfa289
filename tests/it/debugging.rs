//! Seeing what a test did: `show`, `-v`, `%t`, the commands that are printed, and triage.

use crate::support::{ATOMCHECK, Project, Ran, run};

const TWO_FUNCTIONS: &str = "\
; RUN: llc -mtriple=amdgcn -mcpu=gfx942 < %s | FileCheck --check-prefix=A %s
; RUN: opt -S < %s > %t
; RUN: llc -mtriple=amdgcn -mcpu=gfx1200 < %t | FileCheck --check-prefix=B %s
; A: v_add_u32_e32 [[SUM:v[0-9]+]]
; A: s_setpc_b64 [[SUM]]
; B: v_mul_lo_u32
define i32 @sum(i32 %a, i32 %b) {
  %c = add i32 %a, %b
  ret i32 %c
}
define i32 @product(i32 %a, i32 %b) {
  %c = mul i32 %a, %b
  ret i32 %c
}
";

const LIT_CONFIG: &str = "\
import lit.formats, os
config.name = 's'
config.test_format = lit.formats.ShTest()
config.suffixes = ['.test']
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.test_source_root, '..', 'the build')
config.environment['GREETING'] = 'good day'
";

/// Runs each command that `ran` printed after a `$`, in a shell that knows nothing of the tests.
fn paste(project: &Project, ran: &Ran) -> Vec<Ran> {
    let commands = ran.stdout.lines().filter_map(|line| line.trim_start().strip_prefix("$ "));
    let in_shell = |command| {
        let mut shell = project.command("/bin/sh");
        run(shell.env_clear().env("PATH", "/usr/bin:/bin").current_dir("/").args(["-c", command]))
    };
    commands.map(in_shell).collect()
}

#[test]
fn show_prints_each_command_and_all_its_output() {
    let project = Project::new();
    project.write("a test.ll", TWO_FUNCTIONS);
    let shown = (project.atomcheck("show 'a test.ll'").exits(1))
        .says("--- stdout of llc")
        .says("v_add_u32_e32 v0, v0, v1")
        .says("define i32 @product")
        .says("Input was:")
        .says("FAIL: a test.ll");
    let statuses: Vec<_> = paste(&project, &shown).iter().map(|it| it.status).collect();
    assert_eq!(statuses, [Some(1), Some(0), Some(0)]);

    (project.atomcheck("show 'a test.ll' --prefix B --function 'pro*'").exits(0))
        .says("v_mul_lo_u32")
        .says("define i32 @product")
        .never_says("@sum")
        .never_says("gfx942");
    project.atomcheck("show 'a test.ll' --line 2").exits(0).says("opt -S").never_says("-mcpu");
    project.atomcheck("show 'a test.ll' --line 9").exits(2).says("they start on 1, 2, 3");
    project.atomcheck("show 'a test.ll' --function total").exits(2).says("it has product, sum");
}

#[test]
fn under_gives_the_compiler_a_file_and_leaves_the_terminal_to_the_debugger() {
    let project = Project::new();
    project.write("a.ll", TWO_FUNCTIONS).script("debugger", r#"echo "stopped in $2"; shift; "$@""#);
    (project.atomcheck("show a.ll --prefix B --under './debugger --args'").exits(0))
        .says("stopped in /")
        .says("a.ll.tmp -o -")
        .says("gfx1200");
    project.write(
        "piped.ll",
        TWO_FUNCTIONS
            .replace("llc -mtriple", "sed s/sum/total/ %s | llc -mtriple")
            .replace(" < %s |", " |"),
    );
    project
        .atomcheck("show piped.ll --under env")
        .exits(0)
        .says("--line or --prefix")
        .says("total:");
}

#[test]
fn temporary_files_stay_where_lit_keeps_them_and_no_run_sees_the_last_ones() {
    let project = Project::new();
    let test = "RUN: not ls %t %t.dir\nRUN: mkdir %t.dir && cd %t.dir && echo name > file\n\
                RUN: sh -c 'echo $GREETING' > %t\nRUN: not grep %{readfile:%t.dir/file} f* %t.none | count 7";
    project.write("s/lit.cfg.py", LIT_CONFIG).write("s/sub/a.test", test);
    for _ in 0..2 {
        let failed = project.atomcheck("run s").exits(1).says("a.test:4: count");
        assert_eq!(project.read("the build/sub/Output/a.test.tmp"), "good day\n");
        paste(&project, &failed).remove(0).exits(1).says("Expected 7 lines");
    }
    let shown = project.atomcheck("show s/sub/a.test --line 3").exits(0);
    project.write("the build/sub/Output/a.test.tmp", "");
    paste(&project, &shown).pop().unwrap().exits(0);
    assert_eq!(project.read("the build/sub/Output/a.test.tmp"), "good day\n");
}

#[test]
fn a_printed_command_keeps_the_folder_and_the_echo_of_its_test() {
    let project = Project::new();
    let test = "RUN: mkdir -p %t\nRUN: cd %t\nRUN: %if never %{ x %}\nRUN: echo -e 'a\\nb' > two\n\
                RUN: sort -r two | FileCheck %s --match-full-lines\nCHECK: b\nCHECK-NEXT: a";
    let shown = project.write("a.test", test).atomcheck("show a.test").exits(0);
    let statuses: Vec<_> = paste(&project, &shown).iter().map(|it| it.status).collect();
    assert_eq!(statuses, [Some(0); 5]);
}

#[test]
fn two_runs_of_one_test_do_not_share_its_files() {
    let project = Project::new();
    project.write("a.test", "RUN: mkdir %t\nRUN: sleep 0.2\nRUN: rmdir %t");
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| project.atomcheck("run a.test").exits(0));
        }
    });
}

#[test]
fn verbose_shows_what_lit_does() {
    let project = Project::new();
    project
        .write("bad.ll", TWO_FUNCTIONS)
        .write("good.test", "RUN: echo hi | FileCheck %s\nCHECK: hi");
    project.atomcheck("run .").says(r#"with "SUM" equal to "v0""#).never_says("Input was:");
    (project.atomcheck("run -v .").exits(1))
        .says("TEST 'work :: bad.ll' FAILED")
        .says("# RUN: at line 1")
        .says("# | Input was:")
        .says("# error: command failed with exit status: 1")
        .never_says("echo hi");
    let mut all = project.command(ATOMCHECK);
    all.args(["run", "-a", "good.test"]).env("FILECHECK_OPTS", "--dump-input=always -v");
    run(&mut all).exits(0).says("# executed command: echo hi").says("check:2     ^~");
}

#[test]
fn reports_hold_the_whole_output_of_a_failure() {
    let project = Project::new();
    project.write("a.test", "RUN: sh -c 'seq 5000 >&2; exit 3'");
    let ran = project.atomcheck("run a.test --junit a.xml -o a.json").exits(1).never_says("4999");
    for report in ["a.xml", "a.json"] {
        assert!(project.read(report).contains("4999"), "{}", ran.stdout);
    }
}

#[test]
fn crashes_come_first_and_what_update_mends_takes_one_line() {
    let project = Project::new();
    let generated = |number| {
        format!("; RUN: opt -S < %s | FileCheck %s\ndefine i32 @f() {{\n  ret i32 {number}\n}}\n")
    };
    (0..8).for_each(|number| _ = project.write(format!("t/stale{number}.ll"), generated(number)));
    project.atomcheck("update t").exits(0);
    for name in (0..8).map(|number| format!("t/stale{number}.ll")) {
        project.write(&name, project.read(&name).replace("\n  ret i32 ", "\n  ret i32 9"));
    }
    for number in 0..25 {
        project.write(format!("t/person{number}.test"), format!("RUN: sh -c 'exit 1{number}'"));
    }
    project.write("t/z.test", "RUN: sh -c 'kill -ABRT $$'");
    let ran = (project.atomcheck("run t").exits(1))
        .says("and 5 rarer failures")
        .says("8 tests only need new checks: atomcheck update --failed t\n")
        .never_says("stale3");
    assert!(ran.stdout.lines().nth(2).unwrap().contains("SIGABRT"), "{}", ran.stdout);
    project.atomcheck("update --failed t").says("8 updated");
}

#[test]
fn a_pasted_command_has_the_limits_of_earlier_lines() {
    let project = Project::new();
    let test = "RUN: ulimit -n 50\nRUN: ulimit -f 1024\nRUN: umask 077\n\
                RUN: sh -c 'umask; ulimit -n; ulimit -f; exit 1'";
    let ran = project.write("a.test", test).atomcheck("run a.test").exits(1);
    assert_eq!(paste(&project, &ran)[0].stdout, "0077\n50\n2\n");
}
