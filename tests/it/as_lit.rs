//! lit's command line, GoogleTest, and the paths that need no naming.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use crate::support::{ATOMCHECK, Project, Ran, llvm_bin, run};

const CONFIG: &str = "\
import lit.formats
config.name = 's'
config.test_format = lit.formats.ShTest()
config.suffixes = ['.test', '.ll']
";

const UNIT_TESTS: &str = r#"
#include <cstdlib>
#include <gtest/gtest.h>
TEST(Plain, Passes) {}
TEST(Plain, Fails) { EXPECT_EQ(1, 2); }
TEST(Plain, Skips) { GTEST_SKIP(); }
TEST(Plain, DISABLED_Never) { FAIL(); }
TEST(Plain, Ends) { if (getenv("END")) std::abort(); }
struct Each : testing::TestWithParam<int> {};
TEST_P(Each, IsOdd) { EXPECT_TRUE(GetParam() % 2); }
INSTANTIATE_TEST_SUITE_P(Some, Each, testing::Values(1, 2, 3));
"#;

fn suite() -> Project {
    let project = Project::new();
    project
        .write("s/lit.cfg.py", CONFIG)
        .write("s/pass.test", "RUN: true")
        .write("s/fail.test", "RUN: false")
        .write("s/xfail.test", "XFAIL: *\nRUN: false")
        .write("s/skip.test", "UNSUPPORTED: true\nRUN: true")
        .write("bin/.keep", "");
    symlink(ATOMCHECK, project.path("bin/lit")).unwrap();
    project
}

/// Ours is first on `PATH`, where it must not take itself for the real one.
fn lit(project: &Project, program: &str, args: &str, variables: &[(&str, &str)]) -> Ran {
    let (ours, theirs) = (project.path("bin"), llvm_bin().display());
    let search_path = format!("{}:{theirs}:{}", ours.display(), std::env::var("PATH").unwrap());
    let mut command = project.command(project.path("").join(program));
    command.env("PATH", search_path).envs(variables.iter().copied());
    run(command.args(shlex::split(args).unwrap()))
}

fn real_lit() -> String {
    llvm_bin().join("lit").display().to_string()
}

fn codes(project: &Project, report: &str) -> BTreeMap<String, String> {
    let report: serde_json::Value = serde_json::from_str(&project.read(report)).unwrap();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let tests = report["tests"].as_array().unwrap().iter();
    tests.map(|test| (text(&test["name"]), text(&test["code"]))).collect()
}

#[test]
fn flags_and_variables_give_lits_output_and_status() {
    let project = suite();
    let cases: [(&str, &[(&str, &str)]); 8] = [
        ("", &[]),
        ("--show-tests", &[]),
        ("--xfail 'other.test;s :: fail.test' --show-xfail", &[("LIT_XFAIL_NOT", "xfail.test")]),
        ("-q --ignore-fail", &[]),
        ("--max-tests 2 --show-excluded", &[]),
        ("--filter pass", &[("LIT_OPTS", "--filter 'x?fail' --show-pass")]),
        ("--num-shards 2 --run-shard 2 --show-unsup", &[]),
        ("--max-failures 1 --filter-out xfail", &[("LIT_XFAIL", "fail.test")]),
    ];
    let time = regex::Regex::new(r"Time: .*").unwrap();
    for (flags, variables) in cases {
        let args = format!("-j1 --order lexical --skip-test-time-recording {flags} s");
        let [ours, theirs] = ["bin/lit", &real_lit()].map(|it| lit(&project, it, &args, variables));
        let [our_text, their_text] = [&ours, &theirs].map(|it| time.replace(&it.stdout, ""));
        similar_asserts::assert_eq!(our_text, their_text, "{flags}: {}", ours.stderr);
        assert_eq!(ours.status, theirs.status, "{flags}");
    }
}

#[test]
fn what_cannot_be_honoured_is_an_error() {
    let project = suite();
    lit(&project, "bin/lit", "--vg s", &[]).exits(2).says("cannot honour --vg");
    lit(&project, "bin/lit", "s", &[("LIT_OPTS", "--no-execute")]).exits(2).says("--no-execute");
    lit(&project, ATOMCHECK, "run s", &[("LIT_OPTS", "--vg")]).exits(2).says("LIT_OPTS");
    lit(&project, "bin/lit", "s", &[("LIT_MAX_WORKERS", "many")]).exits(2).says("many");
}

#[test]
fn having_no_failures_to_rerun_is_an_error_only_to_lit() {
    let project = suite();
    lit(&project, "bin/lit", "--filter-failed s", &[]).exits(2).says("--allow-empty-runs");
    lit(&project, "bin/lit", "--filter-failed --allow-empty-runs s", &[]).exits(0);
    project.atomcheck("run --failed s").exits(0);
}

#[test]
fn lit_23_can_overrule_unsupported_lines() {
    let variables = [("LIT_UNSUPPORTED_NOT", "skip.test")];
    (lit(&suite(), "bin/lit", "--unsupported fail.test s", &variables).exits(0))
        .says("UNSUPPORTED: s :: fail.test")
        .says("PASS: s :: skip.test");
}

#[test]
fn python_starts_it_as_cmake_does() {
    let project = suite();
    (lit(&project, "/usr/bin/env", "python3 bin/lit -sv s", &[]).exits(1))
        .says("TEST 's :: fail.test' FAILED")
        .says("Failed Tests (1):");
}

#[test]
fn update_tests_regenerates_what_failed() {
    let project = suite();
    project
        .write("s/a.ll", "; RUN: opt -S < %s | FileCheck %s\ndefine i32 @f() {\n  ret i32 1\n}\n");
    project.atomcheck("update s/a.ll").exits(0);
    project.write("s/a.ll", project.read("s/a.ll").replace("\n  ret i32 1", "\n  ret i32 2"));
    lit(&project, "bin/lit", "--update-tests s/a.ll", &[]).exits(1).says("1 updated");
    lit(&project, "bin/lit", "s/a.ll", &[]).exits(0);
}

#[test]
fn a_configurations_time_limit_is_for_the_whole_test() {
    let project = Project::new();
    let config = format!("{CONFIG}config.maxIndividualTestTime = 1\n");
    project.write("lit.cfg.py", config).write("a.test", "RUN: sleep 0.6\nRUN: sleep 0.6");
    project.atomcheck("run").exits(1).says("TIMEOUT: a.test");
}

#[test]
fn every_command_starts_in_lits_working_folder() {
    let project = Project::new();
    let line = "# RUN: llvm-mc -triple=x86_64 %s | grep nop\n";
    let other = line.replace("x86_64", "i686");
    project.write("lit.cfg.py", CONFIG).write("helper.inc", "nop\n");
    project.write("one.test", format!("{line}.include \"helper.inc\"\n"));
    project.write("two.test", format!("{line}{other}.include \"helper.inc\"\n"));
    project.atomcheck("run .").exits(0);
    project.atomcheck("run .").exits(0).says("0 commands started");
}

#[test]
fn lines_keep_their_order_if_one_leaves_a_file_in_lits_working_folder() {
    let project = Project::new();
    project.write("lit.cfg.py", CONFIG).write("in.s", ".incbin \".f.dot\"\n");
    for word in ["first", "second"] {
        let test = format!(
            "; RUN: opt -passes=dot-cfg -disable-output < %s\n\
             ; RUN: llvm-mc -triple=x86_64 %S/in.s | grep {word}\n\
             define void @f() {{\n{word}:\n  ret void\n}}\n"
        );
        project.write("a.ll", test);
        project.atomcheck("run -j2 a.ll").exits(0);
    }
}

#[test]
fn googletest_cases_get_lits_names_and_verdicts() {
    let project = suite();
    let config = "import lit.formats, os\nconfig.name = 'unit'\n\
                  config.test_format = lit.formats.GoogleTest('.', 'Tests')\n\
                  config.environment.update(os.environ)\n";
    project.write("s/Unit/lit.cfg.py", config).write("s/Unit/sub/a.cpp", UNIT_TESTS);
    let build = "s/Unit/sub/a.cpp -o s/Unit/sub/SomeTests -lgtest_main -lgtest -pthread";
    run(project.command("c++").args(build.split(' '))).exits(0);

    lit(&project, &real_lit(), "s -o theirs.json", &[]).exits(1);
    project.atomcheck("run s -o ours.json").exits(1).says("SomeTests --gtest_filter=Plain.Fails");
    let mut ours = codes(&project, "ours.json");
    // lit's report leaves these out.
    assert_eq!(ours.remove("unit :: sub/./SomeTests/Plain/Skips").unwrap(), "SKIPPED");
    similar_asserts::assert_eq!(ours, codes(&project, "theirs.json"));
    project.atomcheck("run --failed s").says("0 passed, 3 failed");

    // A crash costs its own case, and no other.
    lit(&project, "bin/lit", "s/Unit -o ended.json", &[("END", "1")]).exits(1);
    let ended = codes(&project, "ended.json");
    assert_eq!(ended["unit :: sub/./SomeTests/Plain/Ends"], "FAIL");
    assert_eq!(ended.values().filter(|code| *code == "PASS").count(), 3);

    project.write("s/Unit/BrokenTests", "");
    project.atomcheck("run s/Unit --filter Broken").exits(1).says("failed_to_discover");
    project.atomcheck("update --check s").says("its lit test format is GoogleTest");
}

#[test]
fn a_failure_outside_every_googletest_case_fails_the_run() {
    let project = Project::new();
    let config = "import lit.formats\nconfig.test_format = lit.formats.GoogleTest('.', 'Tests')\n";
    project.write("lit.cfg.py", config).script(
        "SomeTests",
        r#"[ -n "$GTEST_OUTPUT" ] || exec printf 'S.\n  A\n'
cp "$0.json" "${GTEST_OUTPUT#json:}"; exit 1"#,
    );
    for result in ["COMPLETED", "SKIPPED"] {
        let report = serde_json::json!({"testsuites": [
            {"name": "S", "testsuite": [{"name": "A", "result": result, "time": "0s"}]},
            {"name": "NonTestSuiteFailure", "testsuite": [{"name": "", "failures": [], "time": "0s"}]},
        ]});
        project.write("SomeTests.json", report.to_string());
        project.atomcheck("run .").exits(1).says("--gtest_filter=S.A");
    }
}

#[test]
fn a_folder_of_tests_needs_no_path() {
    let project = Project::new();
    project.write("far/far/below/a.test", "RUN: true");
    project.atomcheck("run").exits(2).says("Name the tests");
    project.write("b.test", "RUN: true").atomcheck("run").exits(0).says("2 passed");
}

#[test]
fn a_checkouts_one_build_tree_is_found() {
    let project = Project::new();
    project.write("llvm/test/a.ll", "; RUN: llc --version").write("build/bin/.keep", "");
    symlink(llvm_bin().join("llc"), project.path("build/bin/llc")).unwrap();
    let unnamed = || {
        run(project.command(ATOMCHECK).env_remove("ATOMCHECK_LLVM_BIN").args(["run", "llvm/test"]))
    };
    unnamed().exits(0).says("work/build/bin/llc");
    project.write("other/bin/llc", "");
    unnamed().exits(2).says("several build trees").says("build/bin, other/bin");
    project.write("other/CMakeCache.txt", "CMAKE_HOME_DIRECTORY:INTERNAL=/elsewhere/llvm\n");
    unnamed().exits(0).says("work/build/bin/llc");
}

#[test]
fn a_hook_may_name_every_staged_file() {
    let project = Project::new();
    let others = ["README.md", "llvm/lib/a.cpp", "llvm/CMakeLists.txt", "llvm/test/lit.local.cfg"];
    others.iter().for_each(|name| _ = project.write(name, "# text\n"));
    project.write("llvm/test/Inputs/data.ll", "").write("llvm/test/a.ll", "; RUN: true\n");
    let others = others.join(" ") + " llvm/test/Inputs/data.ll";
    for command in ["run", "update --check", "lint", "audit"] {
        for test in ["", "llvm/test/a.ll"] {
            let ran = project.atomcheck(&format!("{command} {others} {test}"));
            ran.exits(0).says("Left out 5 files (not a test)");
        }
    }
    project.write("llvm/test/a.ll", "").atomcheck("run llvm/test/a.ll README.md").exits(1);
}
