//! Each target's ways to order memory, and to lose that.

use super::{changes_in, check_edits, check_files};
use crate::support::Project;

const INPUT: &str = "fence seq_cst";

/// Expects that each edit to its line is weaker, and that undoing it is not.
#[track_caller]
fn check_weaker(command: &str, edits: &[(&str, &str, &str)]) {
    let pairs = edits.iter().flat_map(|&(line, from, to)| {
        let (strong, weak) = (line.to_owned(), line.replacen(from, to, 1));
        [(strong.clone(), weak.clone()), (weak, strong)]
    });
    let found = changes_in(command, INPUT, &Vec::from_iter(pairs));
    let is_weaker = |changes: &Vec<String>| changes.iter().any(|it| it.starts_with("weaker"));
    for (edit, both) in edits.iter().zip(found.chunks(2)) {
        assert!(is_weaker(&both[0]) && !is_weaker(&both[1]), "{edit:?}: {both:?}");
    }
}

#[test]
fn aarch64() {
    let block = "ldar w8, [x0]; ldaddalb w1, w9, [x0]; dmb ish; bl __aarch64_cas4_acq_rel; \
        stlxr w10, w8, [x1]; add w0, w0, #1 // =0x1; ret";
    check_edits(
        "llc -mtriple=arm64-apple-macos",
        INPUT,
        block,
        &[
            ("ldar", "ldr", "weaker: weakened a load: acquire → none"),
            ("ldar", "ldapr", "weaker: weakened a load: acquire → RCpc acquire"),
            ("ldaddalb", "ldaddlb", "weaker: weakened an atomic: acquire and release → release"),
            (
                "w9",
                "wzr",
                "weaker: weakened an atomic: acquire and release → acquire and release into the zero register",
            ),
            (
                "ldaddalb w1, w9",
                "staddlb w1",
                "weaker: weakened an atomic: acquire and release → release | altered: replaced ldaddb → staddb",
            ),
            ("dmb ish", "dmb ishld", "weaker: weakened a fence: dmb ish → dmb ishld"),
            ("dmb ish", "dmb sy", "stronger: strengthened a fence: dmb ish → dmb sy"),
            ("dmb ish; ", "", "weaker: lost dmb ish"),
            ("_acq_rel", "_relax", "weaker: weakened an atomic: acquire and release → none"),
            ("stlxr", "stxr", "weaker: weakened a store: release → none"),
            ("// =0x1", "// one", "cosmetic: changed compiler comments"),
        ],
    );
}

#[test]
fn riscv() {
    let block = "lw a1, 0(a0); fence r, rw; amoadd.w.aqrl a2, a1, (a0); lr.w.aq a3, (a0); subw a0, a2, a3; ret";
    check_edits(
        "llc -mtriple=riscv64",
        INPUT,
        block,
        &[
            (".aqrl", ".rl", "weaker: weakened an atomic: .aqrl → .rl"),
            ("lr.w.aq", "lr.w", "weaker: weakened a load: .aq → none"),
            ("r, rw", "rw, w", "weaker: weakened a fence: fence r, rw → fence rw, w"),
            ("fence r, rw", "fence.tso", "stronger: strengthened a fence: fence r, rw → fence.tso"),
            (
                "lw a1, 0(a0); fence r, rw",
                "fence r, rw; lw a1, 0(a0)",
                "weaker: moved fence r, rw before a load",
            ),
            ("subw", "sub", "instructions: replaced subw → sub"),
        ],
    );
}

#[test]
fn x86() {
    let block = "lock xaddl %eax, (%rdi); mfence; xchgl %ecx, flag; #MEMBARRIER; retq";
    check_edits(
        "llc -mtriple=i686",
        INPUT,
        block,
        &[
            ("lock ", "", "weaker: lost lock on an atomic"),
            ("mfence; ", "", "weaker: lost mfence"),
            ("mfence", "sfence", "weaker: weakened a fence: mfence → sfence"),
            ("mfence", "lock orl $0, (%esp)", "instructions: replaced mfence → orl"),
            ("xchgl", "movl", "weaker: replaced xchgl → movl"),
            ("#MEMBARRIER; ", "", "weaker: lost MEMBARRIER"),
        ],
    );
}

#[test]
fn ptx() {
    let block = "fence.sc.sys;; atom.acquire.sys.global.cas.b32 %r1, [%rd1], 0, 1;; st.volatile.b32 [%rd1], %r1;";
    check_edits(
        "llc -march=nvptx64",
        INPUT,
        block,
        &[
            ("sc.sys", "sc.cta", "weaker: narrowed a fence: sys → cta"),
            ("fence.sc", "fence.acq_rel", "weaker: weakened a fence: sc → acq_rel"),
            ("fence.sc", "membar", "instructions: replaced fence.sc.sys → membar.sys"),
            (
                ".acquire.sys",
                "",
                "weaker: narrowed an atomic: sys → gpu | weaker: weakened an atomic: acquire → relaxed",
            ),
            (".volatile", "", "weaker: lost volatile on a store"),
        ],
    );
}

#[test]
fn ir() {
    let block = "[[A:%.*]] = load atomic volatile i32, ptr %p seq_cst, align 4; fence syncscope(\"agent\") release; \
        [[B:%.*]] = cmpxchg ptr %p, i32 0, i32 1 acq_rel acquire, align 4; call void @__atomic_store_4(ptr %p, i32 1, i32 5)";
    check_edits(
        "opt -S",
        INPUT,
        block,
        &[
            ("seq_cst", "monotonic", "weaker: weakened a load: seq_cst → monotonic"),
            (" volatile", "", "weaker: lost volatile on a load"),
            (
                "atomic volatile i32, ptr %p seq_cst",
                "volatile i32, ptr %p",
                "weaker: weakened a load: seq_cst → none",
            ),
            (
                "%p seq_cst",
                "%p syncscope(\"one-as\") seq_cst",
                "weaker: narrowed a load: system → one-as",
            ),
            ("agent", "workgroup", "weaker: narrowed a fence: agent → workgroup"),
            (" syncscope(\"agent\")", "", "stronger: widened a fence: agent → system"),
            (") release", ") acquire", "weaker: weakened a fence: release → acquire"),
            (
                "acq_rel acquire",
                "acq_rel monotonic",
                "weaker: weakened an atomic: acq_rel acquire → acq_rel monotonic",
            ),
            (
                "i32 5",
                "i32 0",
                "weaker: weakened an atomic: seq_cst → monotonic | instructions: changed @__atomic_store_4: i32 5 → i32 0",
            ),
        ],
    );
}

#[test]
fn ir_orderings_in_calls_and_beside_wildcards() {
    check_weaker(
        "opt -S",
        &[
            ("call void @__atomic_load(i64 noundef 16, ptr %p, ptr %t, i32 noundef 5)", "5", "0"),
            ("%a = call i32 @__atomic_load_4(ptr %p, i32 signext 5)", "5", "0"),
            (
                "%a = call i64 @llvm.riscv.masked.atomicrmw.add.i64.p0(ptr %p, i64 %m, i64 7)",
                "7",
                "2",
            ),
            ("%a = call i32 @llvm.arm.ldaex.p0(ptr elementtype(i32) %p)", "ldaex", "ldrex"),
            ("%a = call i32 @llvm.arm.stlexd(i32 %l, i32 %h, ptr %p)", "stlex", "strex"),
            ("call void @llvm.arm.dmb(i32 11)", "11", "10"),
            ("call void @llvm.aarch64.dmb(i32 11)", "11", "9"),
            ("%a = atomicrmw add ptr %p, i32 1 seq_cst{{.*}}", "seq_cst", "monotonic"),
            ("{{.*}}load atomic i32{{.*}}seq_cst, align 4", "seq_cst", "monotonic"),
        ],
    );
}

#[test]
fn mir() {
    let test = "# RUN: llc -mtriple=aarch64 -run-pass=legalizer %s -o - | FileCheck %s\n---\nname: f\nbody: |\n  bb.0:\n    \
        ; CHECK-LABEL: name: f\n    ; CHECK: [[A:%[0-9]+]]:_(s32) = G_LOAD %0(p0) :: (volatile load acquire (s32))\n    \
        ; CHECK-NEXT: G_FENCE 7, 1\n    ; CHECK-NEXT: DMB 11\n    RET_ReallyLR\n...\n";
    for (from, to, change) in [
        ("acquire", "monotonic", "weakened a load: acquire → monotonic"),
        ("volatile ", "", "lost volatile on a load"),
        ("7, 1", "4, 1", "weakened a fence: seq_cst → acquire"),
        ("7, 1", "7, 0", "narrowed a fence: system → singlethread"),
        ("DMB 11", "DMB 9", "weakened a fence: dmb ish → dmb ishld"),
    ] {
        check_files(test, &test.replace(from, to), &[&format!("weaker: {change} @ f/CHECK")]);
    }
}

#[test]
fn a_target_without_a_table_or_a_triple_still_shows_a_lost_fence() {
    check_edits(
        "llc -mtriple=powerpc64",
        INPUT,
        "lwsync; stw 4, 0(3)",
        &[("lwsync; ", "", "weaker: lost lwsync")],
    );
    check_edits(
        "llc",
        INPUT,
        "ldar w0, [x0]; lock incl (%rdi)",
        &[("; lock incl (%rdi)", "", "weaker: lost lock incl")],
    );
}

/// The tables are held against what the real llc prints.
#[test]
fn on_every_target_a_relaxed_input_gives_weaker_code() {
    let project = Project::new();
    let targets = [
        "aarch64",
        "aarch64 -mattr=+lse",
        "riscv64 -mattr=+a",
        "x86_64",
        "nvptx64 -mcpu=sm_80 -mattr=+ptx70",
        "amdgcn -mcpu=gfx942",
    ];
    let write = |ordering: &str| {
        for (index, target) in targets.iter().enumerate() {
            let name = format!("{index}.ll");
            project.write(&name, format!(
                "; RUN: llc -mtriple={target} < %s | FileCheck %s\ndefine i32 @f(ptr %p, ptr %q) {{\n  \
                 %r = cmpxchg ptr %p, i32 0, i32 1 {ordering} {ordering}\n  %v = extractvalue {{ i32, i1 }} %r, 0\n  \
                 store atomic i32 %v, ptr %q {ordering}, align 4\n  ret i32 %v\n}}\n"
            ));
        }
        project.atomcheck("update .").exits(0);
    };
    write("seq_cst");
    project.commit();
    write("monotonic");
    for index in 0..targets.len() {
        project
            .atomcheck(&format!("diff {index}.ll"))
            .says("Weaker ordering in 1 block")
            .never_says("Stronger");
    }
}

#[test]
fn rarer_spellings_of_an_atomic() {
    check_weaker(
        "llc -mtriple=i686",
        &[
            ("xchgl %eax, %gs:tls@NTPOFF", "xchg", "mov"),
            ("xchgl %eax, 4096", "xchg", "mov"),
            ("xchgl %eax, regs", "xchg", "mov"),
            ("xacquire lock addl $1, (%edi)", "lock ", ""),
            ("jmp __atomic_store_8@PLT", "__atomic_store_8", "plain"),
        ],
    );
    check_weaker(
        "llc -mtriple=aarch64",
        &[
            ("bl \"#__aarch64_cas4_acq_rel\"", "acq_rel", "acq"),
            ("ldtaddal w1, w0, [x0]", "addal", "add"),
            ("swptal w1, w0, [x0]", "tal", "t"),
            ("casalt x1, x2, [x0]", "alt", "lt"),
            ("ldatxr w0, [x0]", "lda", "ld"),
            ("b __atomic_store_16", "__atomic_store_16", "plain"),
        ],
    );
    check_weaker(
        "llc -mtriple=nvptx64",
        &[
            ("mbarrier.arrive.shared.b64 %rd2, [%rd1];", "arrive", "arrive.relaxed.cta"),
            ("mbarrier.try_wait.shared.b64 %p1, [%rd1], %rd2;", "wait", "wait.relaxed.cta"),
            ("multimem.st.release.sys.global.b32 [%rd1], %r1;", "release", "relaxed"),
        ],
    );
}

#[test]
fn selected_mir_is_ranked_by_opcode_and_cache_policy() {
    // The memory operand stays as it is, and tells that these lines are MIR.
    check_weaker(
        "llc -stop-after=finalize-isel",
        &[
            ("$w0 = LDARW $x0 :: (load acquire (s32))", "LDARW $x0", "LDRWui $x0, 0"),
            ("$w0 = LDAXRW $x0 :: (volatile load (s32))", "LDAXRW", "LDXRW"),
            ("$w0 = LDADDALW $w1, $x0 :: (load store seq_cst (s32))", "ALW", "W"),
            ("$w0 = LDADDALW $w1, $x0 :: (load store seq_cst (s32))", "$w0", "$wzr"),
            ("$x1 = AMOADD_W_AQRL $x1, $x2 :: (load store seq_cst (s32))", "_AQRL", ""),
            (
                "LOCK_ADD32mr $rdi, 1, $noreg, 0, $noreg, $esi :: (load store seq_cst (s32))",
                "LOCK_",
                "",
            ),
            ("$eax = XCHG32rm $eax, $rdi :: (store seq_cst (s32))", "$eax = XCHG32rm", "MOV32mr"),
            (
                "OR32mi8Locked $rsp, 1; $eax = MOV32rm $rdi :: (load (s32))",
                "OR32mi8Locked $rsp, 1; ",
                "",
            ),
            (
                "$vgpr0 = FLAT_LOAD_DWORD $vgpr0_vgpr1, 0, 17, implicit $exec :: (load monotonic (s32))",
                "17",
                "0",
            ),
            (
                "BUFFER_STORE_DWORD_OFFSET $vgpr0, 0, 4, 17, 0 :: (store monotonic (s32))",
                "17",
                "16",
            ),
        ],
    );
}

#[test]
fn a_fence_that_crosses_a_label_a_call_or_a_return_is_altered() {
    let swap = |command, fence: &str, others: &[&str]| {
        let pairs = others.iter().map(|it| (format!("{fence}; {it}"), format!("{it}; {fence}")));
        let pairs: Vec<_> = pairs.flat_map(|(a, b)| [(a.clone(), b.clone()), (b, a)]).collect();
        for (pair, changes) in pairs.iter().zip(changes_in(command, INPUT, &pairs)) {
            assert!(
                changes.iter().any(|it| it.starts_with("altered: moved")),
                "{pair:?}: {changes:?}"
            );
        }
    };
    swap("llc -mtriple=aarch64", "dmb ish", &[".LBB0_2:", "bl foo", "ret"]);
    swap("opt -S", "fence release", &["join:", "call void @g()"]);
}
