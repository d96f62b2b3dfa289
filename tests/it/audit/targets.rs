//! Each spelling of a target, and the choice of the rules' version.

use super::{ACQUIRE_LOAD, PLAIN_STORE, RELEASE_STORE, test_file, verdict_on};
use crate::support::Project;

const LLC: &str = "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s";

/// Right for a work-group acquire on gfx942, unless the group is split.
fn unsplit_acquire() -> String {
    test_file("-mcpu=gfx942", &ACQUIRE_LOAD.replace("agent", "workgroup"), "global_load_dword sc0")
}

#[test]
fn tgsplit_is_judged_by_the_ir_that_llc_gets() {
    let verdict = |command: &str| verdict_on(&unsplit_acquire().replace(LLC, command), "--llvm 23");
    let llc = "llc -mtriple=amdgpu9.42-amd-amdhsa";
    assert_eq!(verdict(&format!("{llc} < %s")), "");
    let split = format!(r#"sed '/^define/s/{{$/"amdgpu-tg-split" {{/' %s | {llc}"#);
    assert_eq!(verdict(&split), "acquire-wait acquire-invalidate");
    assert_eq!(
        verdict(&format!("sed -e s/workgroup/wavefront/ < %s | {split}").replace("' %s", "'")),
        ""
    );
    assert_eq!(verdict(&format!("sed 1,2d %s | {llc}")), "unjudged:rewritten");

    let in_module = unsplit_acquire().replace(LLC, "sed s/ARCH/9.42/ %s | llc")
        + "target triple = \"amdgpuARCH-amd-amdhsa\"\n";
    assert_eq!(verdict_on(&in_module, ""), "");
    assert_eq!(verdict_on(&in_module.replace("9.42", "13.10"), ""), "unjudged:unknown-processor");
}

#[test]
fn the_gate_reads_the_edited_ir_too() {
    let project = Project::new();
    let test = "; RUN: sed 's/ORDER/release/' %s | llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 | FileCheck %s\n\
        define amdgpu_kernel void @f(ptr addrspace(1) %g) {\n  store atomic i32 1, ptr addrspace(1) %g ORDER, align 4\n  ret void\n}\n";
    project.write("t.ll", test).write("atomcheck.toml", "audit = true");
    project.atomcheck("update").says("write-back-wait");
    project.atomcheck("run").exits(1).says("release, align 4");
}

#[test]
fn llvm_23_waits_around_the_cache_operations_of_gfx1250() {
    let verdicts = |ir: &str, assembly: &str| {
        ["--llvm 22", "--llvm 23"]
            .map(|flag| verdict_on(&test_file("-mcpu=gfx1250", ir, assembly), flag))
    };
    let acquire =
        "global_load_b32 scope:SCOPE_DEV | s_wait_loadcnt 0x0 | global_inv scope:SCOPE_DEV";
    assert_eq!(verdicts(ACQUIRE_LOAD, acquire), ["", "invalidate-wait"]);
    assert_eq!(verdicts(ACQUIRE_LOAD, &format!("{acquire} | s_wait_loadcnt 0x0")), ["", ""]);
    let ir = format!("{PLAIN_STORE} | {RELEASE_STORE}");
    let release =
        "global_wb scope:SCOPE_DEV | s_wait_storecnt 0x0 | global_store_b32 scope:SCOPE_DEV";
    assert_eq!(verdicts(&ir, &format!("global_store_b32 | {release}")), ["", "write-back-order"]);
    assert_eq!(
        verdicts(&ir, &format!("global_store_b32 | s_wait_storecnt 0x0 | {release}")),
        ["", ""]
    );
}

#[test]
fn from_llvm_23_a_group_of_one_wave_needs_nothing() {
    let text = test_file("-mcpu=gfx1100", r#"fence syncscope("workgroup") acquire"#, "v_nop");
    let sized = |size| {
        text.replace("%c) {", &format!(r#"%c) "amdgpu-flat-work-group-size"="1,{size}" {{"#))
    };
    assert_eq!(verdict_on(&sized(32), "--llvm 23"), "");
    assert_eq!(verdict_on(&sized(64), "--llvm 23"), "acquire-invalidate");
    assert_eq!(verdict_on(&sized(32), "--llvm 22"), "acquire-invalidate");
}

#[test]
fn the_version_follows_the_suite_the_checkout_or_the_compiler() {
    let project = Project::new();
    project.write("llvm/test/t.ll", unsplit_acquire());
    let audit = |flags: &str| project.atomcheck(&format!("audit llvm/test/t.ll {flags}")).exits(0);
    audit("").says("rules of LLVM 22");
    audit("--llvm-bin nowhere").says("rules of LLVM 23");
    project.write("cmake/Modules/LLVMVersion.cmake", "  set(LLVM_VERSION_MAJOR 99)\n");
    audit("").says("rules of LLVM 23").says("the checkout is LLVM 99, newer than the newest rules");
    audit("--live").says("rules of LLVM 23");
    project.write("llvm/test/atomcheck.toml", "llvm = 21");
    assert_eq!(audit("--format json").json()["rules"][0]["chosen_by"], "suite");
    audit("--llvm 23").says("rules of LLVM 23").never_says("note");
}
