//! Checks that lack a colon, or that do not reach their code.

use crate::support::Project;

#[test]
fn a_missing_colon_is_found_before_any_operation() {
    let checks = [
        "arith.muli",
        "llvm.fence release",
        "%[[X:.*]] = arith.subi",
        "scf.yield %0 : i32",
        "\"test.op\"()",
    ];
    let lines: String = checks.iter().map(|check| format!("// CHECK {check}\n")).collect();
    let text = format!(
        "// RUN: mlir-opt %s | FileCheck %s\n// CHECK: arith.addi\n// CHECK return\n{lines}\n\
         // CHECK that arith.addi is folded\n// CHECK e.g. folding\n"
    );
    Project::new().write("t.mlir", text).atomcheck("lint t.mlir").exits(1).says("6 mistyped");
}

#[test]
fn generated_checks_that_stop_early_are_found() {
    let branches = "br i1 %c, label %yes, label %no\nyes:\n  store atomic i32 1, ptr %p seq_cst, align 4\n  \
        ret void\nno:\n  fence seq_cst";
    let assembly = "call void asm sideeffect \".section .a\\0A.text\", \"\"()\n  fence seq_cst";
    for (flags, body, is_cut) in
        [("-basic-block-sections=all", branches, true), ("", assembly, true), ("", branches, false)]
    {
        let project = Project::new();
        let text = format!(
            "; RUN: llc -mtriple=x86_64-linux-gnu {flags} < %s | FileCheck %s\n\
             define void @gate(i1 %c, ptr %p) {{\n  {body}\n  ret void\n}}\n"
        );
        project.write("t.ll", text).atomcheck("update t.ll").exits(0);
        let verdict = if is_cut { "1 cut-function" } else { "No findings" };
        project.atomcheck("lint t.ll").exits(i32::from(is_cut)).says(verdict);
    }
}

#[test]
fn an_instruction_that_is_forbidden_after_the_end_is_found() {
    let lint = |checks: &str| {
        let text = format!(
            "; RUN: llc -mtriple=amdgcn < %s | FileCheck %s\n{checks}\
             define amdgpu_kernel void @post() {{\n  ret void\n}}\n"
        );
        Project::new().write("t.ll", text).atomcheck("lint t.ll")
    };
    let not = "; CHECK-NOT: buffer_wbl2\n";
    let dags = "; CHECK-DAG: s_endpgm\n; CHECK-DAG: s_load_dwordx2\n";
    lint(&format!("{dags}{not}")).exits(1).says("t.ll:4: not-out-of-range");
    lint(&format!("{not}{dags}")).exits(0);
    lint(&format!("{dags}; CHECK-NOT: .amdhsa_kernel\n")).exits(0);
}

#[test]
fn prefixes_that_a_substitution_may_read_are_counted() {
    let text = "; RUN: %check %s\n; RUN: llc < %s | FileCheck %s\n; CHECK: a\n; GFX9-LABEL: f:\n";
    let project = Project::new();
    project.write("t.ll", text).atomcheck("lint t.ll").exits(0).says("a lit substitution may name");
}

#[test]
fn a_prefix_that_a_neighbour_reads_is_read() {
    let project = Project::new();
    project.write("t.ll", "; RUN: llc < %s | FileCheck %s\n; CHECK: a\n; GISEL-LABEL: f:\n");
    project.atomcheck("lint t.ll").exits(1).says("unread-prefix");
    project.write("u.ll", "; RUN: llc < %S/t.ll | FileCheck -check-prefix=GISEL %S/t.ll\n");
    project.atomcheck("lint t.ll").exits(0);
}
