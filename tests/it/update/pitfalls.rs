//! The inputs that LLVM's scripts get wrong, and others of the same kinds.

use similar_asserts::assert_eq;

use super::{FRESH, LLC, NEW, project_with, refused, updated};
use crate::support::{Project, Ran};

#[track_caller]
fn update(name: &str, flags: &str) -> String {
    updated(Project::new().pitfall(name), flags, name)
}

#[track_caller]
fn refuse(name: &str, flags: &str) -> Ran {
    refused(Project::new().pitfall(name), flags, name)
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[test]
fn a_conflict_may_not_cost_a_function_its_checks() {
    let name = "conflict-loses-checks.ll";
    refuse(name, "").says("differs_with_tgsplit").says("--split-prefixes");
    let text = update(name, "--split-prefixes");
    assert_eq!(text.matches("-LABEL: differs_with_tgsplit:").count(), 2);
}

#[test]
fn force_writes_llvms_result_in_spite_of_lost_checks() {
    let project = Project::new();
    project.pitfall("conflict-loses-checks.ll");
    project.atomcheck("update --force .").exits(0).says("differs_with_tgsplit");
    assert!(!project.read("conflict-loses-checks.ll").contains("-LABEL:"));
}

#[test]
fn a_conflict_in_a_function_that_never_had_checks_is_a_warning() {
    for name in ["conflict-drop.ll", "mir-conflict.mir"] {
        let project = Project::new();
        let ran = project.pitfall(name).atomcheck("update .").exits(0);
        ran.says("warning").says("differs").says("--split-prefixes");
        assert_eq!(project.read(name).matches("-LABEL:").count(), 1);
        assert_eq!(updated(&project, "--split-prefixes", name).matches("-LABEL:").count(), 3);
    }
}

#[test]
fn a_function_below_the_footer_is_kept_and_checked() {
    let text = update("below-footer.ll", "");
    assert_has(&text, &["@appended_later()", "-LABEL: appended_later:"]);
}

#[test]
fn a_violated_check_not_is_not_blessed() {
    refuse("drops-check-not.ll", "--convert").says(":4").says("buffer_inv");
}

#[test]
fn the_code_of_a_fallback_cpu_is_not_blessed() {
    refuse("unknown-cpu.ll", "").says("gfx924");
    let in_attribute = NEW.replace("-mcpu=gfx942", "").replace("()", r#"() "target-cpu"="gfx924""#);
    refused(&project_with("test.ll", in_attribute), "", "test.ll").says("gfx924");
    for redirection in ["2>&1", "2>/dev/null"] {
        let test = NEW.replace("gfx942 < %s", &format!("gfx924 < %s {redirection}"));
        refused(&project_with("test.ll", test), "", "test.ll").says("gfx924");
    }
}

#[test]
fn a_mistyped_feature_is_not_blessed() {
    let test = NEW.replace("gfx942", "gfx942 -mattr=+tgsplt");
    refused(&project_with("test.ll", test), "", "test.ll").says("+tgsplt");
}

#[test]
fn an_unknown_function_is_refused_with_the_near_name() {
    refuse("function-flag.ll", "--function agent_aquire").says("agent_acquire");
}

#[test]
fn no_run_line_is_a_plain_error() {
    refuse("no-run-line.ll", "").says("RUN");
}

#[test]
fn stop_after_gets_mir_checks() {
    assert_has(
        &update("stop-after.ll", "--convert"),
        &["CHECK-LABEL: name: agent_acquire", "BUFFER_INV"],
    );
}

#[test]
fn line_ends_are_kept() {
    let text = update("crlf.ll", "");
    assert_eq!(
        text,
        FRESH
            .replace("acquire:", "agent_acquire:")
            .replace("@acq", "@agent_acq")
            .replace('\n', "\r\n")
    );
}

#[test]
fn a_byte_order_mark_is_kept_or_named() {
    let project = project_with("test.ll", format!("\u{feff}{NEW}"));
    refused(&project, "", "test.ll").says("byte order mark");
}

#[test]
fn lone_carriage_returns_are_named() {
    let project = project_with("test.ll", NEW.replace('\n', "\r"));
    refused(&project, "", "test.ll").says("carriage return");
}

#[test]
fn every_function_is_checked() {
    assert_eq!(update("quoted-name.ll", "").matches("CHECK-LABEL").count(), 4);
    assert_eq!(update("mir-no-separator.mir", "").matches("CHECK-LABEL").count(), 2);
}

#[test]
fn run_lines_mean_what_they_mean_to_run() {
    assert_has(&update("define-subst.ll", ""), &["buffer_inv sc1"]);
    assert_has(&update("if-run-line.ll", "--convert"), &["GFX90A-LABEL", "GFX942-LABEL"]);

    let pipe = format!("{LLC} -mcpu=gfx942 < %s | FileCheck %s");
    for run_line in [
        format!("{LLC} -mcpu=gfx942 %s -o %t.s && FileCheck %s < %t.s"),
        format!("{LLC} -mcpu=gfx942 %s -o %t.s\n; RUN: FileCheck --input-file=%t.s %s"),
        format!("opt %s -o %t.bc\n; RUN: {LLC} -mcpu=gfx942 < %t.bc | FileCheck %s"),
        format!("env LC_ALL=C {LLC} '-mcpu=gfx942' < %s | \\\n; RUN: FileCheck %s"),
    ] {
        let project = project_with("a test.ll", NEW.replace(&pipe, &run_line));
        assert_eq!(updated(&project, "", "a test.ll"), FRESH.replace(&pipe, &run_line));
    }
}

#[test]
fn two_generators_run_in_one_go() {
    assert_has(&update("two-generators.ll", ""), &["IR-LABEL", "ISA-LABEL"]);
}

#[test]
fn a_run_line_gets_one_block() {
    assert_eq!(update("prefix-order.ll", "").matches("-LABEL").count(), 1);
}

#[test]
fn checks_above_a_function_are_replaced() {
    assert_eq!(update("checks-above.ll", "--convert").matches("CHECK-LABEL").count(), 1);
}

#[test]
fn only_a_label_that_matches_an_operand_is_anchored() {
    let text = update("label-in-operand.ll", "");
    assert_has(&text, &["CHECK-LABEL: first:", "CHECK-LABEL: {{^}}scope:"]);
}

#[test]
fn strings_in_ir_are_left_alone() {
    assert_eq!(update("ir-dot-string.ll", "").matches("// %.tag").count(), 2);
}

#[test]
fn llvms_weak_but_passing_checks_are_kept() {
    assert_has(&update("ir-semicolon.ll", ""), &["sideeffect \"s_nop 0\n"]);
    assert!(!update("stress-name.ll", "").contains("buffer_inv"));
}

#[test]
fn a_block_that_no_run_line_reads_is_kept_until_pruned() {
    let project = Project::new();
    let ran = project.pitfall("stale-prefix.ll").atomcheck("update stale-prefix.ll");
    ran.exits(0).says("stale-prefix.ll:5: warning").says("GFX940").says("--prune");
    assert_has(&project.read("stale-prefix.ll"), &["GFX940-LABEL", "GFX942-LABEL"]);
    assert!(!updated(&project, "--prune", "stale-prefix.ll").contains("GFX940"));
}

#[test]
fn prune_keeps_the_block_of_a_run_line_that_is_off_here() {
    let off =
        format!("\n; RUN: %if false %{{ {LLC} < %s | FileCheck --check-prefix=OFF %s %}}\n\n");
    let test = FRESH.replace("\n\n", &off).replace("  fence", "; OFF-LABEL: acquire:\n  fence");
    let project = project_with("test.ll", test);
    assert_has(&updated(&project, "--prune", "test.ll"), &["OFF-LABEL: acquire:"]);
}

#[test]
fn a_test_that_passes_on_a_substring_is_stale() {
    let project = Project::new();
    project.pitfall("substring-scope.ll").atomcheck("run .").exits(0);
    refused(&project, "--check", "substring-scope.ll");
    project.write("atomcheck.toml", "").atomcheck("run .").exits(1);
    project.write("atomcheck.toml", "exact = false").atomcheck("run .").exits(0);
}

#[test]
fn whatever_the_compiler_prints_matches_itself() {
    let asm = r#"call void asm sideeffect "; [[x]] {{y}} [[#z]]", ""()"#;
    let test = NEW.replace(r#"fence syncscope("agent") acquire"#, asm);
    assert_has(&updated(&project_with("llc.ll", &test), "", "llc.ll"), &["y"]);
    let test = test.replace(&format!("{LLC} -mcpu=gfx942"), "opt -S").replace("\"; ", "\"");
    assert_has(&updated(&project_with("opt.ll", &test), "", "opt.ll"), &["CHECK-NEXT:    call"]);
}
