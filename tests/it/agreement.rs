//! Every command reads a test in the same way.

use crate::support::{Project, llvm_bin};

const LLC: &str = "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942";

fn project(run_lines: &str, name: &str) -> Project {
    let body = "  fence syncscope(\"agent\") acquire\n  ret void";
    let project = Project::new();
    project.write(
        "t.ll",
        format!("; RUN: {run_lines}\ndefine amdgpu_kernel void @{name}() {{\n{body}\n}}\n"),
    );
    project
}

#[track_caller]
fn assert_all_agree(project: &Project) {
    project.atomcheck("update t.ll").exits(0).says("1 updated");
    project.atomcheck("run t.ll").exits(0);
    project.atomcheck("lint t.ll").exits(0);
    for audit in ["audit t.ll", "audit --live t.ll", "audit --llc=-mcpu=gfx942 t.ll"] {
        project.atomcheck(audit).exits(0).says("judged 1 of 1 pair");
    }
}

#[test]
fn on_a_prefix_from_the_environment() {
    for run_lines in [
        format!("{LLC} < %s | env FILECHECK_OPTS=--check-prefix=X FileCheck %s"),
        format!("export FILECHECK_OPTS=--check-prefix=X\n; RUN: {LLC} < %s | FileCheck %s"),
    ] {
        let project = project(&run_lines, "f");
        assert_all_agree(&project);
        assert!(project.read("t.ll").contains("; X-LABEL: f:"));
        project.atomcheck("run --prefix X t.ll").exits(0).says("1 passed");
    }
}

#[test]
fn on_which_command_is_llc() {
    assert_all_agree(&project(&format!("env -u FOO {LLC} < %s | FileCheck %s"), "f"));

    let project =
        project(&format!("{} < %s | FileCheck %s", LLC.replace("llc", "%S/llc-trunk")), "f");
    std::os::unix::fs::symlink(llvm_bin().join("llc"), project.path("llc-trunk")).unwrap();
    assert_all_agree(&project);
}

#[test]
fn on_what_a_function_is_called() {
    for name in [r#""\01foo""#, r#""a b\22""#, r#""a@b""#] {
        assert_all_agree(&project(&format!("{LLC} < %s | FileCheck %s"), name));
    }
}

#[test]
fn on_a_feature_that_the_compiler_does_not_know() {
    let project = project(&format!("{LLC} -mattr=+bogus < %s | FileCheck %s"), "f");
    project.atomcheck("update t.ll").exits(1).says("does not know the feature '+bogus'");
    project.atomcheck("audit --live t.ll").exits(2).says("does not know the feature '+bogus'");
}

#[test]
fn json_gives_each_problem_a_kind() {
    let project = Project::new();
    project.pitfall("substring-scope.ll").pitfall("unknown-cpu.ll").pitfall("drops-check-not.ll");
    let kinds = |json: serde_json::Value, list: &str| -> Vec<String> {
        let tests = json["tests"].as_array().unwrap();
        tests.iter().map(|test| test[list][0]["kind"].as_str().unwrap().to_owned()).collect()
    };
    let update = project.atomcheck("update --check --convert --format json .").exits(1).json();
    assert_eq!(kinds(update, "errors"), ["violated-check-not", "stale", "unknown-target"]);

    project.write("atomcheck.toml", "").atomcheck("run -o report.json").exits(1);
    let run = serde_json::from_str(&project.read("report.json")).unwrap();
    assert_eq!(kinds(run, "findings"), ["mismatch", "stale", "mismatch"]);
}
