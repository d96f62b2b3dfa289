//! Data waits and loads into LDS, on assembly written for the purpose.

use super::{check, test_file, verdict_on};

#[test]
fn loads_return_in_order_and_scalar_loads_do_not() {
    let loads = "global_load_dword v[0:1], v4, off | global_load_dword v2, v4, off";
    let scalars = "s_load_dword s0, s[4:5] | s_load_dword s1, s[4:5]";
    check(
        "-mcpu=gfx900",
        "",
        &[
            (&format!("{loads} | s_waitcnt vmcnt(1) | v_mov_b32 v3, v1"), ""),
            (&format!("{loads} | s_waitcnt vmcnt(1) | v_mov_b32 v3, v2"), "data-wait"),
            (&format!("{loads} | s_waitcnt lgkmcnt(0) | v_mov_b32 v1, 0"), "data-wait"),
            (&format!("{scalars} | s_waitcnt lgkmcnt(1) | s_mov_b32 s2, s0"), "data-wait"),
            (
                "ds_read_b32 v0, v4 | ds_write_b32 v4, v5 | s_waitcnt lgkmcnt(1) | v_mov_b32 v1, v0",
                "",
            ),
            (
                "ds_read_b32 v0, v4 | s_load_dword s0, s[4:5] | s_waitcnt lgkmcnt(1) | v_mov_b32 v1, v0",
                "data-wait",
            ),
            ("ds_bpermute_b32 v0, v4, v5 | ;;#ASMSTART | ; use v0 | ;;#ASMEND", "data-wait"),
        ],
    );
}

#[test]
fn generations_differ_in_what_is_ordered() {
    let past_store = "global_load_dword v0, v4, off | global_store_dword v4, v5, off | s_waitcnt vmcnt(1) | v_mov_b32 v1, v0";
    check("-mcpu=gfx900", "", &[(past_store, "")]);
    check("-mcpu=gfx1030", "", &[(past_store, "data-wait")]);
    let overwrite = "global_load_b32 v0, v4, off | global_load_b32 v0, v5, off";
    check("-mcpu=gfx1100", "", &[(overwrite, "")]);
    check("-mcpu=gfx1200", "", &[(overwrite, "data-wait")]);
    let sample = "image_sample v0, v4, s[0:7], s[8:11] | s_wait_loadcnt 0x0 | v_mov_b32 v1, v0";
    check("-mcpu=gfx1200", "", &[(sample, "data-wait")]);
}

#[test]
fn a_flat_access_counts_twice() {
    let flat = |wait| {
        format!(
            "flat_load_dword v0, v[4:5] | flat_load_dword v1, v[4:5] | s_waitcnt {wait} | v_mov_b32 v2, v0"
        )
    };
    let (both, one, partial) =
        (flat("vmcnt(0) lgkmcnt(0)"), flat("vmcnt(0)"), flat("vmcnt(1) lgkmcnt(1)"));
    check(
        "-mcpu=gfx900",
        "",
        &[(&both, ""), (&one, "data-wait"), (&partial, "data-wait data-wait")],
    );
    check("-mcpu=gfx1030", "", &[(&partial, "")]);
    check("-mcpu=gfx803", "", &[(&one, "unjudged:flat-or-global")]);
    let only_global = test_file("-mcpu=gfx803", "", &one).replace("ptr %p, ", "");
    assert_eq!(verdict_on(&only_global, ""), "");
}

#[test]
fn every_path_counts() {
    let load = "global_load_dword v0, v4, off";
    check(
        "-mcpu=gfx900",
        "",
        &[
            (
                &format!(
                    "{load} | s_cbranch_scc0 .L1 | s_waitcnt vmcnt(0) | .L1: | v_mov_b32 v1, v0"
                ),
                "data-wait",
            ),
            (&format!(".L1: | v_mov_b32 v1, v0 | {load} | s_cbranch_scc0 .L1"), "data-wait"),
            (
                &format!(
                    ".L1: | s_waitcnt vmcnt(0) | v_mov_b32 v1, v0 | {load} | s_cbranch_scc0 .L1"
                ),
                "",
            ),
            (&format!("{load} | v_movrels_b32 v1, v2"), "unjudged:indirect-register"),
            (&format!("{load} | v_mov_b32 v1, v{{{{[0-9]+}}}}"), "unjudged:partial-checks"),
        ],
    );
}

#[test]
fn calls_returns_and_entries() {
    let callable = |assembly: &str| {
        let text = test_file("-mcpu=gfx900", "", assembly).replace("amdgpu_kernel ", "");
        verdict_on(&text.replace("s_endpgm", "s_setpc_b64 s[30:31]"), "")
    };
    let entry = "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)";
    assert_eq!(callable(entry), "");
    assert_eq!(callable("s_waitcnt expcnt(0) lgkmcnt(0) | v_mov_b32 v1, v0"), "entry-wait");
    assert_eq!(callable(&format!("{entry} | global_load_dword v0, v1, off")), "return-wait");
    let call = "s_swappc_b64 s[30:31], s[4:5] | v_mov_b32 v1, v0";
    assert_eq!(callable(&format!("{entry} | global_load_dword v0, v1, off | {call}")), "");
    assert_eq!(callable(&format!("{entry} | s_load_dwordx2 s[4:5], s[4:5] | {call}")), "data-wait");
}

#[test]
fn a_source_is_not_overwritten_before_it_is_read() {
    let store = "buffer_store_dword v0, off, s[0:3], 0";
    check(
        "-mcpu=tahiti",
        "",
        &[
            (&format!("{store} | v_mov_b32 v0, 0"), "source-wait"),
            (&format!("{store} | v_mov_b32 v1, v0"), ""),
        ],
    );
    check("-mcpu=bonaire", "", &[(&format!("{store} | v_mov_b32 v0, 0"), "")]);
    let load = "global_load_b32 v0, v1, s[0:1]";
    check(
        "-mcpu=gfx1250",
        "",
        &[
            (&format!("{load} | s_mov_b32 s0, 0"), "source-wait"),
            (&format!("{load} | s_wait_xcnt 0x0 | s_mov_b32 s0, 0"), ""),
        ],
    );
}

#[test]
fn a_barrier_drains_where_it_cannot_back_off() {
    let assembly = "global_store_dword v0, v1, off | s_barrier";
    check("-mcpu=gfx908", "", &[(assembly, "barrier-wait")]);
    check("-mcpu=gfx90a", "", &[(assembly, "")]);
}

#[test]
fn a_release_waits_for_a_load_into_lds() {
    let stage = "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %g, ptr addrspace(3) %l, i32 4, i32 0, i32 0)";
    let then = |rest| format!("{stage} | {rest} | call void @llvm.amdgcn.s.barrier()");
    let fence = then(r#"fence syncscope("workgroup") release"#);
    let racy = "global_load_lds_dword v0, s[0:1] | s_waitcnt lgkmcnt(0) | s_barrier";
    check(
        "-mcpu=gfx942",
        &fence,
        &[(racy, "lds-load-release"), (&racy.replace("lgkmcnt", "vmcnt"), "")],
    );
    check("-mcpu=gfx942", &fence.replace("load.lds", "load.async.lds"), &[(racy, "")]);
    check(
        "-mcpu=gfx942",
        &format!(
            r#"{stage} | fence syncscope("workgroup") release, !mmra !{{!"amdgpu-synchronize-as", !"global"}}"#
        ),
        &[(racy, "")],
    );

    let read = "buffer_load_dword v0, s[0:3], 0 offen lds | ds_read_b32 v0, v1";
    check(
        "-mcpu=gfx942",
        &format!("{stage} | %v = load i32, ptr addrspace(3) %l"),
        &[(read, "lds-load-wait")],
    );
    check(
        "-mcpu=gfx942",
        &format!("{stage} | %v = load i32, ptr addrspace(3) @other"),
        &[(read, "unjudged:may-not-alias")],
    );
}

#[test]
fn a_waterfall_loop_waits_for_the_load_of_its_last_turn() {
    let waterfall = |wait| {
        format!(
            ".LBB0_1: | {wait} | buffer_load_b32 v5, v4, s[4:7], null idxen \
             | s_xor_b32 exec_lo, exec_lo, s0 | s_cbranch_execnz .LBB0_1"
        )
    };
    check(
        "-mcpu=gfx1200",
        "",
        &[(&waterfall("s_wait_loadcnt 0x0"), ""), (&waterfall("s_nop 0"), "data-wait")],
    );
}
