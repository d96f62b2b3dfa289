//! `diff` sees a changed check, whoever reads it and wherever it stands.

use crate::support::{Project, Ran};

const RUN: &str = "; RUN: llc < %s | FileCheck %s\n";

/// The report on `text`, once `release` has become `monotonic` in it.
fn weakened(text: &str) -> Ran {
    let project = Project::new();
    project.write("t.ll", text).commit().write("t.ll", text.replace("release", "monotonic"));
    project.atomcheck("diff --exit-code --sites t.ll")
}

#[test]
fn every_prefix_is_compared() {
    let checks = "; CHECK-LABEL: @raise\n; FAST: store atomic i8 1, ptr %p release\n; CHECK: ret\n";
    for header in [
        "",
        "//@ revisions: FAST SLOW\n",
        "; RUN: %check_fast %s\n",
        "; RUN: llc < %s | FileCheck %s %prefixes |\n",
        RUN,
    ] {
        weakened(&format!("{header}{checks}")).exits(1).says("FAST");
    }
    weakened("// x86: store atomic release\n").exits(1).says("x86");
}

#[test]
fn a_check_need_not_open_a_comment() {
    for check in
        ["CHECK: release", "@ CHECK: release", "f(x) // CHECK: release", "; see: CHECK: release"]
    {
        weakened(&format!("{RUN}{check}\n")).exits(1).says("monotonic");
        weakened(&format!("{check}\n")).exits(1).says("monotonic");
    }
}

#[test]
fn a_run_line_without_filecheck_is_compared() {
    let text = format!("{RUN}; RUN: %check --order release\n; CHECK: ret\n");
    weakened(&text).exits(1).says("a RUN line: release → monotonic");
}

#[test]
fn a_remark_is_no_check() {
    let remarks =
        "; TODO: release\n; Example: this is a release\n; COM: CHECK: release\n; CHECK: ret\n";
    weakened(&format!("{RUN}{remarks}")).exits(0);
    weakened(remarks).exits(0);
}

#[test]
fn an_at_sign_may_be_part_of_a_name() {
    let project = Project::new();
    let test = "; RUN: llc -mtriple=x86_64 < %s | FileCheck %s\n\
        define void @\"a@b\"() {\n  ret void\n}\ndefine void @b() {\n  ret void\n}\n\
        ; CHECK-LABEL: \"a@b\":\n; CHECK: mfence\n";
    project.write("t.ll", test).commit().write("t.ll", test.replace("mfence", "lfence"));
    project.atomcheck("run t.ll").exits(1).says(": a@b [CHECK]");
    let report = project.atomcheck("diff --format json t.ll").json();
    assert_eq!(report["groups"][0]["sites"][0]["function"], "a@b");
}

#[test]
fn a_pending_update_names_the_tests_that_it_skips() {
    let project = Project::new();
    project.write("t.ll", "; RUN: echo a | FileCheck %s\n; CHECK: a\n");
    project.atomcheck("diff --pending .").says("`update` would skip it").says("t.ll");
}

#[test]
fn a_changed_file_with_checks_is_compared_or_named_though_no_search_finds_it() {
    let project = Project::new();
    let checks = "// CHECK-LABEL: @f\n// FAST: store release\n";
    project.write("t.ll", RUN).write("t.rs", checks).write("gone.cl", format!("{RUN}{checks}"));
    project.commit().write("t.rs", checks.replace("release", "monotonic")).write("t.bak", checks);
    std::fs::remove_file(project.path("gone.cl")).unwrap();
    let ran =
        project.atomcheck("diff").exits(0).says("release → monotonic").says("lost a test file");
    ran.says("name it to compare it): t.bak");
}
