//! `--live`, against the real llc.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::column;
use crate::support::{Project, WRITE_BACK_BUG};

#[test]
fn live_judges_a_test_without_checks() {
    let project = Project::new();
    project.write("t.ll", WRITE_BACK_BUG);
    project.atomcheck("audit t.ll").exits(1).says("1 not judged").says("audit --live");
    let report = project.atomcheck("audit t.ll --live --format json").exits(1).json();
    assert_eq!(column(&report, "violations", "rule"), ["write-back-wait"]);
    assert_eq!(column(&report, "violations", "prefix"), ["GFX942"]);
    project.atomcheck("audit t.ll --llc '-mcpu=gfx942 -O0'").exits(0).says("judged 1 of 1");
}

#[test]
fn a_compiler_that_fails_or_ignores_the_processor_passes_nothing() {
    let project = Project::new();
    project.write("t.ll", WRITE_BACK_BUG);
    project
        .atomcheck("audit t.ll --llc -mcpu=gfx940")
        .exits(2)
        .says("not a recognized processor")
        .says("judged 0 of 1");
    project.write("t.ll", WRITE_BACK_BUG.replace("ret void", "ret"));
    project.atomcheck("audit t.ll --live").exits(2).says("t.ll").says("judged 0 of 1");
}

/// llc 22 finds nothing in flight on the first turn, and drops the wait for all of them.
#[test]
fn a_release_in_a_loop_must_wait_for_the_turn_before() {
    let ir = r#"
define amdgpu_kernel void @f(ptr addrspace(1) %data, ptr addrspace(1) %flag, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store atomic i32 %i, ptr addrspace(1) %flag syncscope("agent") release, align 4
  store i32 %i, ptr addrspace(1) %data
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}"#;
    let project = Project::new();
    project.write("t.ll", ir);
    project
        .atomcheck("audit t.ll --llc -mcpu=gfx1200")
        .exits(1)
        .says("release-wait")
        .says("storecnt");
    project.atomcheck("audit t.ll --llc '-mcpu=gfx1200 -O0'").exits(0);
}

/// One instruction, with `#` where its number goes.
fn instruction() -> impl Strategy<Value = String> {
    let form = select(
        &[
            "%v# = load i32, PTR",
            "%v# = load volatile i32, PTR",
            "%v# = load atomic i32, PTR SCOPE acquire, align 4",
            "%v# = load atomic i32, PTR SCOPE seq_cst, align 4",
            "store i32 #, PTR",
            "store i32 #, PTR, !nontemporal !{i32 1}",
            "store atomic i32 #, PTR SCOPE release, align 4",
            "%v# = atomicrmw add PTR, i32 %x SCOPE ORDERING",
            "%v# = atomicrmw nand PTR, i32 %x SCOPE ORDERING",
            "%v# = atomicrmw fadd PTR, float 1.0 SCOPE ORDERING, !amdgpu.no.fine.grained.memory !{}",
            "%v# = cmpxchg PTR, i32 %x, i32 # SCOPE ORDERING acquire",
            "fence SCOPE acquire",
            "fence SCOPE release",
            "call void @llvm.amdgcn.s.barrier()",
        ][..],
    );
    let pointer = select(&["ptr %p", "ptr addrspace(1) %g", "ptr addrspace(3) %l"][..]);
    let scope = select(&["", "agent", "workgroup", "wavefront", "agent-one-as"][..]);
    let ordering = select(&["monotonic", "acquire", "release", "acq_rel", "seq_cst"][..]);
    (form, pointer, scope, ordering).prop_map(|(form, pointer, scope, ordering)| {
        let scope = format!("syncscope(\"{scope}\")");
        form.replace("PTR", pointer).replace("SCOPE", &scope).replace("ORDERING", ordering)
    })
}

/// A function of four blocks in a diamond.
fn function(name: usize, runner: &mut TestRunner) -> String {
    let blocks: [Vec<String>; 4] =
        prop::array::uniform4(prop::collection::vec(instruction(), 0..3))
            .new_tree(runner)
            .unwrap()
            .current();
    let mut numbers = 0..;
    let [entry, left, right, exit] = blocks.map(|block| {
        let number = |line: &String| line.replace('#', &numbers.next().unwrap().to_string()) + "\n";
        block.iter().map(number).collect::<String>()
    });
    let convention = ["amdgpu_kernel", ""][name % 2];
    format!(
        "define {convention} void @f{name}(ptr %p, ptr addrspace(1) %g, ptr addrspace(3) %l, i32 %x, i1 %c) {{\n\
         {entry}br i1 %c, label %left, label %right\nleft:\n{left}br label %exit\n\
         right:\n{right}br label %exit\nexit:\n{exit}ret void\n}}\n"
    )
}

#[test]
fn random_functions_with_several_atomics_raise_no_false_alarm() {
    let mut runner = TestRunner::deterministic();
    let ir: String = (0..40).map(|name| function(name, &mut runner)).collect();
    let targets = [
        "gfx803",
        "gfx90a -O0",
        "gfx942 -O0",
        "gfx1030 -mattr=+cumode",
        "gfx1100",
        "gfx1200",
        "gfx1250 -O0",
    ];
    let flags = targets.map(|target| format!("--llc '-mcpu={target}'")).join(" ");
    let project = Project::new();
    let report = project
        .write("t.ll", ir)
        .atomcheck(&format!("audit t.ll --format json {flags}"))
        .exits(0)
        .json();
    let (judged, not_judged) =
        (report["judged"].as_u64().unwrap(), report["not_judged"].as_u64().unwrap());
    assert!(judged > 200 && not_judged * 12 < judged, "judged {judged}, not judged {not_judged}");
}
