//! Merge conflicts: those between generated lines are settled by regenerating.

use similar_asserts::assert_eq;

use super::{FRESH, HEADER, project_with, refused, updated};
use crate::support::Project;

/// `FRESH`, with `line` replaced by a conflict.
fn conflict(line: &str, ours: &str, theirs: &str) -> String {
    assert!(FRESH.contains(line));
    FRESH.replace(line, &format!("<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n"))
}

#[test]
fn a_conflict_between_check_lines_is_regenerated() {
    let project = Project::new();
    project.pitfall("merge-markers.ll");
    refused(&project, "--check", "merge-markers.ll");
    let text = updated(&project, "", "merge-markers.ll");
    assert!(text.contains("%bb.0:\n; CHECK-NEXT:    buffer_inv sc1\n; CHECK-NEXT:"), "{text}");
}

#[test]
fn sides_may_name_their_variables_differently() {
    let test = "; RUN: opt -S < %s | FileCheck %s\ndefine i32 @f() {\n  %x = freeze i32 1\n  ret i32 %x\n}\n";
    let project = project_with("test.ll", test);
    let fresh = updated(&project, "", "test.ll");
    let ours = "; CHECK-NEXT:    [[X:%.*]] = freeze i32 1\n; CHECK-NEXT:    ret i32 [[X]]\n";
    let theirs = ours.replace("[[X", "[[Y");
    assert!(fresh.contains(ours), "{fresh}");
    let conflict = format!("<<<<<<< a\n{ours}=======\n{theirs}>>>>>>> b\n");
    project.write("test.ll", fresh.replace(ours, &conflict));

    assert_eq!(updated(&project, "", "test.ll"), fresh);
}

#[test]
fn checks_under_a_prefix_that_one_side_renamed_do_not_count() {
    let line = "; CHECK-NEXT:    buffer_inv sc1\n";
    let test = conflict(line, line, "; OLD-NEXT:    buffer_inv sc0\n");
    assert_eq!(updated(&project_with("test.ll", test), "", "test.ll"), FRESH);
}

#[test]
fn any_other_conflict_is_refused_even_with_force() {
    let older_header = HEADER.replace("version 6", "version 5");
    for test in [
        conflict("  ret void\n", "  ret void\n", "  unreachable\n"),
        conflict("  ret void\n", "; our remark\n  ret void\n", "; their remark\n  ret void\n"),
        conflict("}\n", "}\n; CHECK: .amdhsa_kernel\n", "}\n; CHECK: .end_amdhsa_kernel\n"),
        conflict(HEADER, HEADER, &older_header),
        FRESH.replace("  ret", "<<<<<<< ours\n  ret"),
    ] {
        refused(&project_with("test.ll", test), "--force", "test.ll").says("merge conflict");
    }
}

#[test]
fn a_check_not_on_their_side_still_counts() {
    let line = "; CHECK-NEXT:    buffer_inv sc1\n";
    let test = conflict(line, line, "; CHECK-NOT: buffer_inv\n");
    refused(&project_with("test.ll", test), "", "test.ll").says("buffer_inv");
}

#[test]
fn the_other_commands_name_a_conflict_instead_of_reading_both_sides() {
    let line = "; CHECK-NEXT:    buffer_inv sc1\n";
    let project = project_with("test.ll", conflict(line, line, ""));
    for (command, status) in [("run", 1), ("lint", 1), ("audit", 2)] {
        let ran = project.atomcheck(&format!("{command} .")).exits(status);
        ran.says("7: ").says("merge conflict is unresolved; `atomcheck update`");
    }
}
