//! `--affected` and `atomcheck affected`, on a small tool that the system's compiler and linkers build.

mod tool;

use std::collections::BTreeSet;

use serde_json::json;

use self::tool::{EDITS, Linking, Tool, tasks};
use crate::support::{ATOMCHECK, Project, run};

/// As in LLVM's optimised builds.
const SECTIONS: &str = "-O2 -ffunction-sections -fdata-sections -Wl,--gc-sections";

/// The tasks that must run again after `edit`, where everything can be attributed.
fn affected_by(edit: &'static str) -> BTreeSet<&'static str> {
    let mut affected = match edit {
        "main_data" | "option" | "initialiser" | "thread_local_value" | "dependency" => {
            tasks().collect()
        }
        "moves" | "line_numbers" => BTreeSet::new(),
        "inline_function" => [edit, "inline_too"].into(),
        _ => [edit].into(),
    };
    // It throws an exception.
    affected.insert("handler");
    affected
}

fn recorded(linking: Linking, flags: &'static str) -> Tool {
    let tool = Tool::new(linking, flags);
    assert_eq!(tool.run_affected().0.len(), tasks().count());
    tool
}

#[test]
fn each_kind_of_edit_runs_the_commands_that_it_affects_and_no_others() {
    let mut tool = recorded(Linking::Archive, SECTIONS);
    for edit in EDITS {
        tool.edit(edit);
        let (started, ran) = tool.run_affected();
        assert_eq!(started, affected_by(edit), "after {edit}:\n{}", ran.stderr);
    }
}

#[test]
fn a_shared_library_is_compared_by_function() {
    let mut tool =
        recorded(Linking::SharedLibrary, "-O2 -ffunction-sections -fdata-sections -fuse-ld=gold");
    for edit in ["moves", "instruction", "vtable", "variable", "line_numbers", "main_data"] {
        tool.edit(edit);
        let (started, ran) = tool.run_affected();
        assert_eq!(started, affected_by(edit), "after {edit}:\n{}", ran.stderr);
    }
}

#[test]
fn nothing_is_missed_where_less_can_be_attributed() {
    let all = ["string", "jump_table", "biased_table", "names", "split_variable", "rare_path"];
    for (linking, flags, edits) in [
        (Linking::NoArchive, "-O2", &all[..]),
        (Linking::StaleArchive, SECTIONS, &all[..3]),
        (Linking::Archive, "-O0", &all[1..3]),
    ] {
        let mut tool = recorded(linking, flags);
        for edit in edits {
            tool.edit(edit);
            tool.run_affected();
        }
        if linking == Linking::NoArchive {
            tool.edit("constant");
            tool.run_affected().1.says("tool has changed, and matches no static library");
        }
        tool.edit("instruction");
        let (started, ran) = tool.run_affected();
        assert!(flags == "-O0" || started == affected_by("instruction"), "{}", ran.stderr);
    }
}

#[test]
fn only_the_flag_or_the_variable_reuses_an_earlier_builds_output() {
    let mut tool = Tool::new(Linking::Archive, SECTIONS);
    let atomcheck = |tool: &Tool, args| tool.project.atomcheck(args).exits(0);
    atomcheck(&tool, "run tests").says("24 commands started, 0 cached)");
    atomcheck(&tool, "run --affected tests").says("24 commands ran because there was no record of");
    atomcheck(&tool, "run --affected tests").says("0 commands started, 24 cached)");
    tool.edit("instruction");
    atomcheck(&tool, "run --affected tests")
        .says("2 commands started, 0 cached, 22 unaffected)")
        .says("1 command ran because instruction_task(int) has changed");
    let mut by_variable = tool.project.command(ATOMCHECK);
    by_variable.env("ATOMCHECK_AFFECTED", "1").args(["run", "--format", "json", "tests"]);
    assert!(run(&mut by_variable).stdout.contains("\"unaffected\": 22"));
    atomcheck(&tool, "run tests").says("22 commands started, 2 cached)");
    tool.undo("instruction");
    atomcheck(&tool, "run --affected tests").says("0 commands started, 24 cached)");
}

#[test]
fn filecheck_and_the_files_of_a_reused_command_still_count() {
    let mut tool = Tool::new(Linking::Archive, SECTIONS);
    let test = |check| {
        format!("; RUN: %S/build/bin/tool string < %S/input | FileCheck %s\n; CHECK: {check}\n")
    };
    tool.project.write("a.ll", test("old")).write("input", "1");
    tool.project.atomcheck("run --affected a.ll").exits(0);
    tool.edit("moves");
    tool.project.write("a.ll", test("new"));
    tool.project.atomcheck("run --affected a.ll").exits(1).says("1 unaffected");
    tool.project.write("input", "2");
    tool.project.atomcheck("run --affected a.ll").exits(1).says("1 command started");
    // A crash is the tool's own.
    tool.project.write("a.ll", "; RUN: %S/build/bin/tool crash\n");
    tool.project.atomcheck("run --affected a.ll").exits(1).says("SIGABRT");
}

#[test]
fn verifying_runs_everything_and_names_a_wrong_reuse() {
    let mut tool = recorded(Linking::Archive, SECTIONS);
    tool.edit("instruction");
    tool.project
        .atomcheck("run --verify-affected tests")
        .exits(0)
        .says("24 commands started")
        .says("compared 22 reusable outputs with a real run: 0 wrong");
    tool.add_test("cheat");
    tool.run_affected();
    tool.edit("moves");
    tool.project
        .atomcheck("run --verify-affected tests")
        .exits(1)
        .says("would have wrongly reused the output of tests/cheat.ll: ")
        .says(": 1 wrong");
}

#[test]
fn the_command_lists_what_changed_and_who_runs_it() {
    let mut tool = Tool::new(Linking::Archive, SECTIONS);
    tool.project.atomcheck("affected tests").exits(0).says("no earlier build is recorded");
    tool.run_affected();
    tool.project
        .atomcheck("affected tests")
        .exits(0)
        .says("not rebuilt")
        .says("24 tests: 0 affected");
    ["inline_function", "table", "added_function"].into_iter().for_each(|edit| tool.edit(edit));
    let some = "tests/inline_too.ll tests/added_function.ll tests/table.ll tests/tail.ll";
    tool.project
        .atomcheck(&format!("affected {some}"))
        .exits(0)
        .says("  inline_too_task(int) (code): run by 1 test\n    tests/inline_too.ll\n")
        .says("table_task(int) (data): run by 1 test")
        .says("No test runs these:\n    inline_function_task(int) (code)\n    added(int) (added)\n")
        .says("4 tests: 3 affected");
    tool.run_affected();
    tool.add_test("cheat");
    tool.project.write("tests/wrapped.ll", "; RUN: sh -c '%S/../build/bin/tool table; true'\n");
    let survey = tool.project.atomcheck("affected --previous --format json tests").exits(0).json();
    let added =
        json!({ "name": "added(int)", "kind": "added", "tests": ["tests/added_function.ll"] });
    assert!(survey["tools"][0]["functions"].as_array().unwrap().contains(&added), "{survey}");
    assert_eq!(survey["unrecorded"], json!(["tests/cheat.ll", "tests/wrapped.ll"]));
}

#[test]
fn what_cannot_be_attributed_runs_again_and_says_why() {
    for (flags, why) in
        [("-O2 -s", "tool is stripped"), ("-O2 -no-pie", "tool is not position-independent")]
    {
        let mut tool = recorded(Linking::Archive, flags);
        tool.edit("instruction");
        tool.run_affected().1.says(&format!(
            "24 commands ran because only the same build's outputs can serve: {why}"
        ));
    }
}

#[test]
fn update_takes_the_flag() {
    let project = Project::new();
    project.write("a.ll", "; RUN: opt -S < %s | FileCheck %s\ndefine void @f() {\n  ret void\n}\n");
    project.atomcheck("update --affected a.ll").exits(0).says("1 updated");
    project.atomcheck("run --affected a.ll").exits(0).says("1 cached");
}
