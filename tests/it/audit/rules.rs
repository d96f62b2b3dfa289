//! Each rule, on assembly written for the purpose.

use super::{ACQUIRE_LOAD, PLAIN_STORE, RELEASE_STORE, check, test_file, verdict_on};
use crate::support::Project;

#[test]
fn an_acquire_has_its_bits_waits_and_invalidates() {
    check(
        "-mcpu=gfx942",
        ACQUIRE_LOAD,
        &[
            ("global_load_dword sc1 | s_waitcnt vmcnt(0) | buffer_inv sc1", ""),
            ("global_load_dword sc0 sc1 | s_waitcnt vmcnt(0) | buffer_inv sc0 sc1", ""),
            ("global_load_dword sc0 | s_waitcnt vmcnt(0) | buffer_inv sc1", "scope-bits"),
            ("global_load_dword sc1 | s_waitcnt vmcnt(1) | buffer_inv sc1", "acquire-wait"),
            ("global_load_dword sc1 | s_waitcnt vmcnt(0) | buffer_inv sc0", "acquire-invalidate"),
        ],
    );
    check(
        "-mcpu=gfx1100",
        ACQUIRE_LOAD,
        &[(
            "global_load_b32 glc | s_waitcnt vmcnt(0) | buffer_gl0_inv | buffer_gl1_inv",
            "acquire-invalidate",
        )],
    );
    check(
        "-mcpu=gfx900",
        &format!("{ACQUIRE_LOAD} | {PLAIN_STORE}"),
        &[(
            "global_load_dword glc | s_waitcnt vmcnt(0) | global_store_dword | buffer_wbinvl1_vol",
            "acquire-invalidate",
        )],
    );
}

#[test]
fn a_release_needs_a_wait_only_for_what_is_in_flight() {
    check("-mcpu=gfx900", RELEASE_STORE, &[("global_store_dword", "")]);
    check(
        "-mcpu=gfx900 -O0",
        RELEASE_STORE,
        &[("s_waitcnt lgkmcnt(0) | global_store_dword", "release-wait")],
    );
    check(
        "-mcpu=gfx1010",
        &format!("{PLAIN_STORE} | {RELEASE_STORE}"),
        &[
            ("global_store_dword | s_waitcnt_vscnt null, 0x0 | global_store_dword", ""),
            ("global_store_dword | s_waitcnt vmcnt(0) | global_store_dword", "release-wait"),
            (
                "global_store_dword | scratch_store_dword ; Folded Spill | s_waitcnt_vscnt null, 0x1 | global_store_dword",
                "",
            ),
            (
                "global_store_dword | s_cbranch_scc0 .L1 | s_waitcnt_vscnt null, 0x0 | .L1: | global_store_dword",
                "release-wait",
            ),
        ],
    );
}

#[test]
fn a_missing_write_back_wait_does_not_hide_a_missing_drain() {
    check(
        "-mcpu=gfx942",
        &format!("{PLAIN_STORE} | {RELEASE_STORE}"),
        &[
            (
                "global_store_dword | buffer_wbl2 sc1 | s_waitcnt vmcnt(0) | global_store_dword sc1",
                "",
            ),
            (
                "global_store_dword | s_waitcnt vmcnt(0) | buffer_wbl2 sc1 | global_store_dword sc1",
                "write-back-wait",
            ),
            (
                "global_store_dword | buffer_wbl2 sc1 | global_store_dword sc1",
                "write-back-wait release-wait",
            ),
            (
                "buffer_wbl2 sc1 | global_store_dword | s_waitcnt vmcnt(0) | global_store_dword sc1",
                "release-write-back",
            ),
        ],
    );
}

#[test]
fn an_rmw_stays_an_rmw() {
    let load = "global_load_dword glc | s_waitcnt vmcnt(0) | buffer_wbinvl1_vol";
    let rmw = |ordering| format!("%v = atomicrmw or ptr addrspace(1) %g, i32 0 {ordering}");
    check("-mcpu=gfx900", &rmw("release"), &[(load, "rmw-became-load")]);
    check("-mcpu=gfx900", &rmw("seq_cst"), &[(load, "rmw-became-load")]);
    check(
        "-mcpu=gfx900",
        &rmw("acquire"),
        &[
            (load, "warning:rmw-became-load"),
            (
                "global_load_dword glc | s_waitcnt vmcnt(0)",
                "acquire-invalidate warning:rmw-became-load",
            ),
            ("v_nop", "unjudged:unmatched"),
        ],
    );
    check(
        "-mcpu=gfx900",
        &format!("{} | store i32 %v, ptr %p", rmw("monotonic")),
        &[("global_atomic_or | flat_store_dword", "rmw-returns")],
    );
}

#[test]
fn a_fence_lies_between_its_neighbours() {
    let ir = format!(r#"{PLAIN_STORE} | fence syncscope("agent") acq_rel | {PLAIN_STORE}"#);
    check(
        "-mcpu=gfx1200",
        &ir,
        &[
            (
                "global_store_b32 | s_wait_storecnt 0x0 | global_inv scope:SCOPE_DEV | global_store_b32",
                "",
            ),
            (
                "global_inv scope:SCOPE_DEV | global_store_b32 | s_wait_storecnt 0x0 | global_store_b32",
                "acquire-invalidate",
            ),
            (
                "global_store_b32 | global_inv scope:SCOPE_DEV | s_wait_storecnt 0x0 | global_store_b32",
                "release-wait",
            ),
        ],
    );
}

#[test]
fn a_fence_after_a_branch_is_due_on_both_paths() {
    let ir = format!(
        "br i1 %c, label %a, label %b | a: | {ACQUIRE_LOAD} | br label %b | b: | fence acquire"
    );
    let arm =
        "s_cbranch_scc1 .L1 | global_load_dword glc | s_waitcnt vmcnt(0) | buffer_wbinvl1_vol";
    check(
        "-mcpu=gfx900",
        &ir,
        &[
            (&format!("{arm} | .L1: | buffer_wbinvl1_vol"), ""),
            (&format!("{arm} | s_endpgm | .L1: | buffer_wbinvl1_vol"), ""),
            (&format!("{arm} | .L1:"), "acquire-invalidate"),
        ],
    );
}

#[test]
fn a_fence_is_not_passed_on_the_invalidate_of_another_arm() {
    let ir = "br i1 %c, label %a, label %b | a: | fence acquire | ret void | b: | fence acquire";
    let arm = "s_cbranch_scc1 .L1 | buffer_wbinvl1_vol | s_endpgm | .L1:";
    check(
        "-mcpu=gfx900",
        ir,
        &[(&format!("{arm} | buffer_wbinvl1_vol"), ""), (arm, "unjudged:ambiguous")],
    );
}

#[test]
fn every_part_of_a_split_access_is_judged() {
    let part = "global_store_b128 dlc | s_waitcnt_vscnt null, 0x0";
    check(
        "-mcpu=gfx1100",
        "store volatile <8 x i32> zeroinitializer, ptr addrspace(1) %g",
        &[
            (&format!("{part} | {part}"), ""),
            (&format!("{part} | global_store_b128 | s_waitcnt_vscnt null, 0x0"), "volatile-bits"),
            (&format!("global_store_b128 dlc | {part}"), "volatile-wait"),
        ],
    );
    check(
        "-mcpu=gfx942",
        "store <8 x i32> zeroinitializer, ptr addrspace(1) %g, !nontemporal !0",
        &[
            ("global_store_dwordx4 nt | global_store_dwordx4 nt", ""),
            ("global_store_dwordx4 nt | global_store_dwordx4", "unjudged:ambiguous"),
        ],
    );
}

#[test]
fn the_rules_have_versions() {
    let tagged = r#"fence syncscope("workgroup") release, !mmra !{!"amdgpu-as", !"local"}"#;
    let fence = |assembly| test_file("-mcpu=gfx1200 -O0", tagged, assembly);
    assert_eq!(verdict_on(&fence("s_wait_dscnt 0x0"), "--llvm 21"), "");
    assert_eq!(verdict_on(&fence("v_nop"), "--llvm 21"), "release-wait");
    assert!(verdict_on(&fence("s_wait_dscnt 0x0"), "").starts_with("release-wait"));

    let store = RELEASE_STORE.replace("agent", "workgroup");
    let cu_mode = test_file(
        "-mcpu=gfx1100 -mattr=+cumode -O0",
        &store,
        "s_waitcnt vmcnt(0) lgkmcnt(0) | global_store_b32",
    );
    assert_eq!(verdict_on(&cu_mode, "--llvm 21"), "");
    assert_eq!(verdict_on(&cu_mode, "--llvm 22"), "release-wait");
    assert_eq!(
        verdict_on(&test_file("-mcpu=gfx1250", &store, "v_nop"), "--llvm 21"),
        "unjudged:unknown-processor"
    );
}

#[test]
fn a_function_may_choose_its_own_target() {
    let load = ACQUIRE_LOAD.replace("agent", "workgroup");
    let text = test_file("-mcpu=gfx900", &load, "global_load_dword glc | s_waitcnt vmcnt(0)");
    assert_eq!(verdict_on(&text, ""), "");
    let group = r#"attributes #0 = { "target-cpu"="gfx90a" "target-features"="+tgsplit" }"#;
    assert_eq!(verdict_on(&(text.replace("%c) {", "%c) #0 {") + group), ""), "acquire-invalidate");
}

#[test]
fn volatile_nontemporal_and_replayed_accesses() {
    check(
        "-mcpu=gfx1100",
        "store volatile i32 1, ptr addrspace(1) %g",
        &[
            ("global_store_b32 dlc | s_waitcnt_vscnt null, 0x0", ""),
            ("global_store_b32 | s_waitcnt vmcnt(0)", "volatile-bits volatile-wait"),
        ],
    );
    check(
        "-mcpu=gfx942",
        "store i32 1, ptr addrspace(1) %g, !nontemporal !0",
        &[("global_store_dword nt", ""), ("global_store_dword", "nontemporal-bits")],
    );
    check(
        "-mcpu=gfx1250",
        &format!(
            r#"{PLAIN_STORE} | store atomic i32 1, ptr %p syncscope("wavefront") monotonic, align 4"#
        ),
        &[
            ("global_store_b32 | s_wait_xcnt 0x0 | flat_store_b32", ""),
            ("global_store_b32 | flat_store_b32", "translation-wait"),
        ],
    );
}

#[test]
fn the_arms_of_a_branch_may_be_laid_out_either_way() {
    let ir = format!(
        "br i1 %c, label %a, label %b | a: | {ACQUIRE_LOAD} | ret void | b: | {}",
        ACQUIRE_LOAD.replace("acquire", "monotonic")
    );
    let assembly = |acquire| {
        format!(
            "s_cbranch_scc1 .L1 | global_load_dword glc | s_endpgm | .L1: | global_load_dword glc | {acquire}"
        )
    };
    check(
        "-mcpu=gfx900",
        &ir,
        &[
            (&assembly("s_waitcnt vmcnt(0) | buffer_wbinvl1_vol"), ""),
            (&assembly("s_waitcnt vmcnt(0)"), "acquire-invalidate"),
        ],
    );
}

#[test]
fn what_cannot_be_judged_is_not_passed() {
    check("-mcpu=gfx1300", ACQUIRE_LOAD, &[("v_nop", "unjudged:unknown-processor")]);
    check(
        "-mcpu=gfx900",
        &ACQUIRE_LOAD.replace("agent", "galaxy"),
        &[("global_load_dword", "unjudged:undocumented-operation")],
    );
    check(
        "-mcpu=gfx900",
        ACQUIRE_LOAD,
        &[
            ("s_branch .Lelsewhere", "unjudged:unknown-jump"),
            (
                "global_load_dword {{.*}} | s_waitcnt vmcnt(0) | buffer_wbinvl1_vol",
                "unjudged:partial-checks",
            ),
        ],
    );
    let text = test_file("-mcpu=gfx900", ACQUIRE_LOAD, "global_load_dword glc");
    assert_eq!(
        verdict_on(&text.replace("-NEXT: s_endpgm", ": s_endpgm"), ""),
        "unjudged:partial-checks"
    );
    assert_eq!(
        verdict_on(&text.replace("FileCheck", "FileCheck --check-prefix=X"), ""),
        "unjudged:no-checks"
    );
    assert_eq!(verdict_on(&text.replace("RUN: ", "RUN: opt -O2 %s | "), ""), "unjudged:rewritten");
}

#[test]
fn an_lds_atomic_under_tgsplit_still_orders_other_memory() {
    check(
        "-mcpu=gfx90a -mattr=+tgsplit",
        "%v = load atomic i32, ptr addrspace(3) %l acquire, align 4",
        &[("ds_read_b32 | buffer_wbinvl1_vol", ""), ("ds_read_b32", "acquire-invalidate")],
    );
}

#[test]
fn a_misplaced_instruction_is_called_misordered() {
    let complaint = |ir: &str, assembly| {
        let text = test_file("-mcpu=gfx942", ir, assembly);
        let report = Project::new().write("t.ll", text).atomcheck("audit t.ll").exits(1).stdout;
        let mut lines = report.lines().map(str::trim);
        lines.find(|line| line.starts_with("mis")).unwrap().to_owned()
    };
    let (load, wait, store) =
        ("global_load_dword v0 sc1", "s_waitcnt vmcnt(0)", "global_store_dword");
    let then_store = &format!("{ACQUIRE_LOAD} | {PLAIN_STORE}");
    let twice = &format!("{then_store} | {ACQUIRE_LOAD}");
    let cases = [
        (
            ACQUIRE_LOAD,
            format!("{load} | buffer_inv sc1 | {wait}"),
            "misordered `s_waitcnt vmcnt(0)`",
        ),
        (
            then_store,
            format!("{load} | {wait} | {store} | buffer_inv sc1"),
            "misordered `buffer_inv sc1`",
        ),
        (
            twice,
            format!("{load} | {wait} | {store} | {load} | {wait} | buffer_inv sc1"),
            "missing ",
        ),
        (RELEASE_STORE, format!("{store} sc1 | buffer_wbl2 sc1"), "misordered `buffer_wbl2 sc1`"),
        ("", format!("{load} | v_mov_b32 v1, v0 | {wait}"), "misordered `s_waitcnt vmcnt(0)`"),
    ];
    for (ir, assembly, expected) in &cases {
        let complaint = complaint(ir, assembly);
        assert!(complaint.starts_with(expected), "{assembly}: {complaint}");
    }
}

#[test]
fn an_intrinsic_that_llvm_reads_as_an_rmw_is_one() {
    check(
        "-mcpu=gfx900",
        "%v = call i32 @llvm.amdgcn.atomic.inc.i32.p1(ptr addrspace(1) %g, i32 1, i32 4, i32 0, i1 false)",
        &[("global_atomic_inc | s_waitcnt vmcnt(0)", "acquire-invalidate")],
    );
}

#[test]
fn a_release_is_judged_where_plain_lds_and_global_stores_changed_places() {
    let ir = "store i32 1, ptr addrspace(3) %l | store i32 1, ptr addrspace(1) %g \
        | fence syncscope(\"workgroup\") release | call void @llvm.amdgcn.s.barrier() \
        | %v = load i32, ptr addrspace(3) %l | store i32 %v, ptr addrspace(1) %g";
    let copy = "ds_read_b32 v1, v2 | s_waitcnt lgkmcnt(0) | global_store_dword v0, v1, s[0:1]";
    let stores = "global_store_dword v0, v1, s[0:1] | ds_write_b32 v2, v1";
    check(
        "-mcpu=gfx942",
        ir,
        &[
            (&format!("{stores} | s_waitcnt lgkmcnt(0) | s_barrier | {copy}"), ""),
            (&format!("{stores} | s_barrier | {copy}"), "release-wait"),
        ],
    );
}
