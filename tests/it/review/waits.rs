//! A wait is judged by what is in flight at it.

use super::{changes_in, check_edits, test_for};
use crate::support::{Project, repository};

const UNOPTIMISED: &str = "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -O0";
const OPTIMISED: &str = "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a";
const ARGUMENT: &str = "s_load_dword s0, s[8:9], 0x0; s_waitcnt lgkmcnt(0); v_mov_b32 v0, s0";

#[test]
fn a_wait_for_an_argument_is_no_ordering_and_the_wait_of_a_release_is() {
    let block =
        format!("{ARGUMENT}; s_waitcnt lgkmcnt(0); global_store_dword v1, v0, s[2:3]; s_endpgm");
    let input = "store atomic i32 1, ptr addrspace(1) %p syncscope(\"workgroup\") release, align 4";
    check_edits(
        UNOPTIMISED,
        input,
        &block,
        &[
            (
                "s_load",
                "s_load_dword s1, s[8:9], 0x4; s_waitcnt lgkmcnt(0); s_load",
                "instructions: gained a data wait on lgkmcnt | instructions: gained s_load_dword s#, s[#:#], 0x4",
            ),
            ("s_waitcnt lgkmcnt(0); global", "global", "weaker: lost s_waitcnt lgkmcnt(0)"),
            ("0x0", "0x0 nv", "instructions: changed s_load_dword: adds nv"),
        ],
    );
}

#[test]
fn only_the_waits_that_an_atomic_depends_on_are_ordering() {
    let block = "global_load_dword v0, v1, s[0:1]; global_load_dword v2, v1, s[2:3]; s_waitcnt vmcnt(1); \
        v_not_b32 v0, v0; s_waitcnt vmcnt(0); global_store_dword v1, v2, s[0:1]; s_waitcnt vmcnt(0); \
        global_atomic_add v1, v0, s[0:1]; s_waitcnt vmcnt(0); buffer_wbinvl1_vol; s_endpgm";
    check_edits(
        OPTIMISED,
        "atomicrmw add ptr addrspace(1) %p, i32 1 acq_rel",
        block,
        &[
            ("vmcnt(1)", "vmcnt(0)", "instructions: changed a data wait on vmcnt"),
            (
                "s_waitcnt vmcnt(0); global_store",
                "global_store",
                "instructions: lost a data wait on vmcnt",
            ),
            (
                "; s_endpgm",
                "; s_waitcnt lgkmcnt(0); s_endpgm",
                "instructions: gained an idle wait on lgkmcnt",
            ),
            (
                "s_waitcnt vmcnt(0); global_atomic",
                "global_atomic",
                "weaker: lost s_waitcnt vmcnt(0)",
            ),
            ("s_waitcnt vmcnt(0); buffer", "buffer", "weaker: lost s_waitcnt vmcnt(0)"),
        ],
    );
}

#[test]
fn new_waits_say_where_they_stand_and_a_write_back_that_stays_is_not_new() {
    let old = "global_wb scope:SCOPE_DEV; s_wait_storecnt 0x0; s_wait_loadcnt_dscnt 0x0; \
        global_atomic_add_u32 v0, v1, s[0:1] scope:SCOPE_DEV; s_wait_storecnt 0x0; global_inv scope:SCOPE_DEV";
    let new = format!("global_wb; s_wait_loadcnt 0x0; {old}; s_wait_loadcnt 0x0");
    let pair = (format!("{old}; s_endpgm"), format!("{new}; s_endpgm"));
    let input = "atomicrmw add ptr addrspace(1) %p, i32 1 syncscope(\"agent\") acq_rel";
    assert_eq!(
        changes_in("llc -mtriple=amdgpu12.50-amd-amdhsa -O0", input, &[pair])[0],
        [
            "stronger: gained s_wait_loadcnt 0x0 after global_inv",
            "stronger: gained s_wait_loadcnt 0x0 before global_wb",
            "stronger: gained global_wb",
        ]
    );
}

#[test]
fn in_a_block_with_gaps_every_wait_may_order() {
    let test = test_for(OPTIMISED, "fence release", ARGUMENT).replace("-NEXT", "");
    let without: String =
        test.split_inclusive('\n').filter(|it| !it.contains("s_waitcnt")).collect();
    super::check_files(&test, &without, &["weaker: lost s_waitcnt lgkmcnt(0) @ f/CHECK"]);
}

/// What LLVM 23 does to every kernel at -O0, and then one deletion in each function of a real test.
#[test]
fn among_waits_for_arguments_every_deleted_ordering_line_shows_in_the_report_and_the_digest() {
    let whole =
        std::fs::read_to_string(repository("suites/memory-legalizer/global-agent.ll")).unwrap();
    let (header, functions) = whole.split_at(whole.find("define ").unwrap());
    let functions = functions.split_inclusive("\n}\n").filter(|it| it.contains("seq_cst"));
    let functions: Vec<&str> = functions.step_by(3).collect();
    // Without the first line, `update` leaves the checks alone and writes only the digest.
    let header = header.split_once('\n').unwrap().1;
    let project = Project::new();
    project.write("atomcheck.toml", "golden = 'golden'");
    let digest_of = |functions: &[String]| {
        project.write("t.ll", header.to_owned() + &functions.concat()).atomcheck("update").exits(0);
        project.read("golden/t.ll.golden")
    };
    let digest = digest_of(&Vec::from_iter(functions.iter().map(|&it| it.to_owned())));
    project.commit();

    let load = regex::Regex::new(r"(?m)^(; GFX(?:6|7|9|10|11)\S*-NEXT: +)s_load.*\n").unwrap();
    let upgrade = |it: &&str| load.replace_all(it, "$0${1}s_waitcnt lgkmcnt(0)\n$0").into_owned();
    let mut upgraded: Vec<String> = functions.iter().map(upgrade).collect();
    assert_eq!(digest_of(&upgraded), digest);
    project.atomcheck("diff").says("no change to memory ordering");

    let ordering = regex::Regex::new(
        r"(?m)^.*NEXT: +(\w+_(inv|wb)|s_wait\w*(store|load|vs)cnt|s_waitcnt vm).*\n",
    )
    .unwrap();
    for (index, function) in upgraded.iter_mut().enumerate() {
        let lines: Vec<_> = ordering.find_iter(function).map(|it| it.range()).collect();
        function.replace_range(lines[(index * 17 + 3) % lines.len()].clone(), "");
    }
    let weakened = digest_of(&upgraded);
    let changed =
        digest.split('@').zip(weakened.split('@')).skip(1).filter(|(old, new)| old != new);
    let report = project.atomcheck("diff --format json").json();
    let weaker =
        report["prefixes"].as_array().unwrap().iter().map(|it| it["weaker"].as_u64().unwrap());
    assert!(upgraded.len() >= 5);
    assert_eq!([changed.count(), weaker.sum::<u64>() as usize], [upgraded.len(); 2]);
}

#[test]
fn a_store_that_sinks_below_a_release_without_bits_is_altered() {
    let (data, flag) = ("global_store_short v[2:3], v4, off", "global_store_dword v[0:1], v5, off");
    let wait = "s_waitcnt_vscnt null, 0x0";
    let sunk =
        (format!("{data}; {wait}; {flag}; s_endpgm"), format!("{wait}; {flag}; {data}; s_endpgm"));
    let scheduled = (
        format!("{data}; global_store_byte v[6:7], v4, off; {wait}; {flag}; s_endpgm"),
        format!("global_store_byte v[6:7], v4, off; {data}; {wait}; {flag}; s_endpgm"),
    );
    let changes = super::changes_in(
        "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030",
        "store atomic i32 1, ptr addrspace(1) %p syncscope(\"agent\") release, align 4",
        &[sunk, scheduled],
    );
    assert_eq!(changes[0][0], "altered: moved a store before a store, across an ordering wait");
    assert!(changes[1].iter().all(|it| it.starts_with("cosmetic")), "{changes:?}");
}
