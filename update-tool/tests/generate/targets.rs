//! Assembly: each row of the table of targets, the scrubbers, and functions that are easily missed.

use crate::support::*;

const ANSWER: &str =
    "define i16 @first() {\n  ret i16 42\n}\n\ndefine i16 @second() nounwind {\n  ret i16 7\n}\n";

#[test]
fn every_target_has_its_first_and_last_line_checked() {
    let targets = [
        ("aarch64", "// %bb.0:", "ret"),
        ("arm64-apple-ios", "; %bb.0:", "ret"),
        ("amdgcn", "; %bb.0:", "s_setpc_b64 s[30:31]"),
        ("armv7-linux-gnueabi", "@ %bb.0:", "bx lr"),
        ("armv7-apple-ios", "@ %bb.0:", "bx lr"),
        ("armv7-apple-darwin", "@ %bb.0:", "bx lr"),
        ("avr", "; %bb.0:", "ret"),
        ("bpf", "# %bb.0:", "exit"),
        ("hexagon", "  .cfi_startproc", "}"),
        ("lanai", "! %bb.0:", "ld -8[%fp], %fp"),
        ("loongarch64", "# %bb.0:", "ret"),
        ("mips", "# %bb.0:", "addiu $2, $zero, 42"),
        ("msp430", "  .cfi_startproc", "ret"),
        ("nvptx64", "{", "ret;"),
        ("powerpc64le", "# %bb.0:", "blr"),
        ("powerpc-ibm-aix", "# %bb.0:", "blr"),
        ("riscv64", "# %bb.0:", "ret"),
        ("s390x", "# %bb.0:", "br %r14"),
        ("sparc", "  .cfi_startproc", "mov 42, %o0"),
        ("ve", "# %bb.0:", "b.l.t (, %s10)"),
        ("wasm32", "  .functype first () -> (i32)", "# fallthrough-return"),
        ("x86_64-apple-darwin", "## %bb.0:", "retq"),
        ("i686-windows-msvc", "# %bb.0:", "retl"),
        // LLVM's script has no rules for these.
        ("s390x-ibm-zos", "* %bb.0:", "b 2(7)"),
        ("xcore", "# %bb.0:", ".cc_bottom first.function"),
        ("thumbv7m-apple-macho", "@ %bb.0:", "bx lr"),
    ];
    for (triple, first, last) in targets {
        let text = Case::new(format!("; RUN: llc -mtriple={triple} < %s | FileCheck %s\n{ANSWER}"))
            .update();
        let separator = if triple == "nvptx64" { '(' } else { ':' };
        assert_holds(&text, &format!("; CHECK-LABEL: first{separator}\n; CHECK:       {first}\n"));
        assert_holds(&text, &format!(" {last}\n  ret i16 42\n"));
        assert_holds(&text, "; CHECK-LABEL: second");
    }
}

#[test]
fn assembly_without_comments_is_checked() {
    let text = Case::new(format!("; RUN: {X86} -asm-verbose=false < %s | FileCheck %s\n{ANSWER}"))
        .update();
    assert_holds(
        &text,
        "; CHECK-LABEL: first:\n; CHECK:         movw $42, %ax\n; CHECK-NEXT:    retq\n  ret",
    );
    assert_holds(&text, "; CHECK-LABEL: second:\n");
}

#[test]
fn a_selection_dag_is_checked() {
    let run = "; RUN: llc -mtriple=x86_64 -stop-after=finalize-isel -debug-only=isel %s 2>&1 | FileCheck %s";
    let output = "Selected selection DAG: %bb.0 'first:entry'\nSelectionDAG has 2 nodes:\n    t0: ch = EntryToken\n  t1: ch = RET t0\n\n\
                  Total amount of phi nodes to update: 0\n";
    assert_holds(
        &Case::with_output(format!("{run}\n{ANSWER}"), output).update(),
        "; CHECK-LABEL: first:\n; CHECK:       SelectionDAG has 2 nodes:\n\
         ; CHECK-NEXT:    t0: ch = EntryToken\n; CHECK-NEXT:    t1: ch = RET t0\n  ret",
    );
}

const X86_OPERANDS: &str = "@g = dso_local global i32 0
define <4 x float> @f(<4 x float> %v, ptr %p) nounwind {
  %slot = alloca i32
  %x = load i32, ptr @g
  store volatile i32 %x, ptr %slot
  %sum = fadd <4 x float> %v, <float 1.0, float 2.0, float 3.0, float 4.0>
  call void @other()
  %s = shufflevector <4 x float> %sum, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x float> %s
}
declare void @other()
";

#[test]
fn x86_leaves_addresses_and_shuffle_operands_open() {
    let case = Case::new(format!("; RUN: {X86} < %s | FileCheck %s\n{X86_OPERANDS}"));
    let text = case.update();
    assert_holds(&text, "movl g(%rip), %eax\n");
    assert_holds(&text, "movl %eax, {{[0-9]+}}(%rsp)\n");
    assert_holds(&text, r"addps {{\.?LCPI[0-9]+_[0-9]+}}(%rip), %xmm0");
    assert_holds(&text, "movaps {{[-0-9]+}}(%r{{[sb]}}p), %xmm0 # 16-byte Reload\n");
    assert_holds(&text, "shufps {{.*#+}} xmm0 = xmm0[3,2,1,0]\n");

    let text = case.update_with(&with_flags(&["--no_x86_scrub_sp", "--x86_scrub_rip"]));
    assert_holds(&text, "UTC_ARGS: --no_x86_scrub_sp --x86_scrub_rip --version 6\n");
    assert_holds(&text, "movl {{.*}}(%rip), %eax\n");
    assert_holds(&text, "addps {{.*}}(%rip), %xmm0\n");
    assert_lacks(&text, "{{[0-9]+}}(%rsp)");
}

#[test]
fn x86_runs_of_both_widths_share_a_return() {
    let runs = format!(
        "; RUN: {X86} < %s | FileCheck %s\n; RUN: llc -mtriple=i686-linux < %s | FileCheck %s\n"
    );
    assert_holds(&Case::new(runs + ANSWER).update(), "; CHECK-NEXT:    ret{{[l|q]}}\n");
}

#[test]
fn opcode_numbers_become_variables() {
    let text =
        Case::new(format!("; RUN: {X86} -asm-show-inst < %s | FileCheck %s\n{ANSWER}")).update();
    assert_holds(&text, "movw $42, %ax # <MCInst #[[#MCINST1:]] MOV16ri\n");
    assert_holds(&text, "movw $7, %ax # <MCInst #[[#MCINST1]] MOV16ri\n");
}

#[test]
fn filters_choose_lines() {
    let case = Case::new(format!("; RUN: {X86} < %s | FileCheck %s\n{X86_OPERANDS}"));
    let text =
        case.update_with(&with_flags(&["--filter-out", "(?<=%eax), ", "--filter", "movl|call"]));
    assert_holds(&text, "f:\n; CHECK:    movl g(%rip), %eax\n; CHECK:    callq other@PLT\n  %slot");
    let text = case.update_with(&with_flags(&["--filter-out-after", "callq"]));
    assert_holds(&text, "; CHECK-NEXT:    callq other@PLT\n  %slot");
}

#[test]
fn functions_are_checked_whatever_their_names() {
    let names = [
        "\"with space\"",
        "\"a::b\"",
        "\"\\01raw\"",
        "dot.ted",
        "__reserved",
        "0",
        "\"caf\\C3\\A9\"",
        "\"[[x]]\"",
    ];
    let define = |name: &str| format!("define void @{name}() {{\n  ret void\n}}\n");
    let functions = names.map(define).concat()
        + "@kept = global ptr @hidden\ndefine private void @hidden() {\n  ret void\n}\n";
    for triple in [
        "amdgcn",
        "x86_64-linux",
        "x86_64-apple-darwin",
        "aarch64",
        "armv7-linux-gnueabi",
        "powerpc64le",
        "riscv32",
    ] {
        let text =
            Case::new(format!("; RUN: llc -mtriple={triple} < %s | FileCheck %s\n{functions}"))
                .update();
        assert_eq!(text.matches("CHECK-LABEL").count(), names.len() + 1, "for {triple}:\n{text}");
    }
}
