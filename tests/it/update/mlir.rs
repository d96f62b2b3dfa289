//! Tests of MLIR. They go through a tool that prints its input as `mlir-opt` would with no pass.

use similar_asserts::assert_eq;

use super::stand_in::stand_in;
use super::{left_alone, project_with};
use crate::support::Project;

const CODE: &str = "func.func @twice(%arg0: i32) -> i32 {\n  %0 = arith.addi %arg0, %arg0 : i32\n  return %0 : i32\n}\n";
const CHECKS: &str = "\
// CHECK-LABEL: func.func @twice(
// CHECK-SAME:                   %[[ARG0:.*]]: i32) -> i32 {
// CHECK:         %[[ADDI_0:.*]] = arith.addi %[[ARG0]], %[[ARG0]] : i32
// CHECK:         return %[[ADDI_0]] : i32
// CHECK:       }
";

fn project_of(code: &str) -> Project {
    let project =
        project_with("a.mlir", format!("// RUN: %S/echo-opt %s | FileCheck %s\n\n{code}"));
    project.script("echo-opt", "echo 'module {'; grep -v -e '^//' -e dead \"$1\"; echo '}'");
    project
}

#[test]
fn a_second_update_changes_nothing() {
    let project = project_of(CODE);
    project.atomcheck("update a.mlir").exits(0);
    let fresh = project.read("a.mlir");
    assert!(fresh.ends_with(&format!("FileCheck %s\n\n{CHECKS}{CODE}")), "{fresh}");

    project
        .write("a.mlir", fresh.replace("= arith.addi %[[", "= arith.muli %[["))
        .atomcheck("update a.mlir")
        .exits(0);
    assert_eq!(project.read("a.mlir"), fresh);
    left_alone(&project, "a.mlir", &format!("{fresh}// CHECK-NOT: muli\n"))
        .says("// CHECK-NOT: muli");
}

#[test]
fn checks_find_their_function_where_the_script_would_give_up() {
    let private = CODE.replace("func @twice", "func private @other");
    let project = project_of(&format!("func.func @dead() {{ return }}\n{private}{CODE}"));
    project.atomcheck("update a.mlir").exits(0);
    let text = project.read("a.mlir");
    assert!(
        text.contains("return }\n// CHECK-LABEL: func.func private @other(")
            && text.ends_with(&format!("{CHECKS}{CODE}")),
        "{text}"
    );
}

#[test]
fn a_hand_written_label_and_the_checks_of_a_dropped_function_stay() {
    let project = project_of(&format!("{CODE}{}", CODE.replace("@twice", "@twice_more")));
    project.atomcheck("update a.mlir").exits(0);
    let fresh = project.read("a.mlir");
    let labelled = fresh.replacen("// CHECK-LABEL", "// CHECK-LABEL: module\n// CHECK-LABEL", 1);
    left_alone(&project, "a.mlir", &labelled).says("// CHECK-LABEL: module");
    let dropped = fresh.replace(CODE, "func.func @twice() { dead }\n");
    left_alone(&project, "a.mlir", &dropped).says("'twice' would lose its checks");
}

#[test]
fn a_prefix_that_gets_no_checks_goes_in_the_footer() {
    let project = project_of(CODE);
    let text = project.read("a.mlir").replace("FileCheck", "FileCheck --check-prefixes=CHECK,ONE");
    project.write("a.mlir", text).atomcheck("update a.mlir").exits(0);
    assert!(project.read("a.mlir").ends_with("\n// ONE: {{.*}}\n"));
    project.atomcheck("update --check a.mlir").exits(0);
}

#[test]
fn the_link_reads_a_tools_output() {
    let project = project_with("a.mlir", CODE);
    project.write("output", format!("module {{\n{CODE}}}\n"));
    stand_in(&project, "generate-test-checks.py", "output").exits(0).says(CHECKS);
    stand_in(
        &project,
        "generate-test-checks.py",
        "output --source a.mlir -i --source_delim_regex x",
    )
    .exits(2);
    assert_eq!(project.read("a.mlir"), CODE);
    stand_in(&project, "generate-test-checks.py", "output --source a.mlir -i").exits(0);
    assert!(project.read("a.mlir").ends_with(&format!("{CHECKS}{CODE}")));
}
