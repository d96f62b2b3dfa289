//! The report, waivers, and the gate in `run` and `update`.

use super::{column, test_file};
use crate::support::{Project, WRITE_BACK_BUG, repository};

fn waiver(rule: &str, target: &str) -> String {
    format!(
        "audit = true\n[[waiver]]\nrule = '{rule}'\ntargets = ['{target}']\nreason = 'known to the maintainers'\n"
    )
}

fn lost_invalidate() -> String {
    let ir = "%v = load atomic i32, ptr addrspace(1) %g acquire, align 4";
    test_file("-mcpu=gfx900", ir, "global_load_dword v0, v0, s[0:1] glc | s_waitcnt vmcnt(0)")
}

#[test]
fn a_violation_shows_the_operation_the_assembly_and_the_rule() {
    let project = Project::new();
    let ran = project.write("t.ll", lost_invalidate()).atomcheck("audit t.ll").exits(1);
    similar_asserts::assert_eq!(
        ran.stdout,
        "\
violation[acquire-invalidate] t.ll:9: @f under CHECK (gfx900)
  IR            9  %v = load atomic i32, ptr addrspace(1) %g acquire, align 4
  assembly      6  global_load_dword v0, v0, s[0:1] glc  <- the access
                7  s_waitcnt vmcnt(0)
                8  s_endpgm
  missing   `buffer_wbinvl1_vol` after the access
  rule      acquire-invalidate: an acquire invalidates the caches inside its scope before memory is used
            (AMDGPUUsage, Memory Model GFX6-GFX9)

1 violation; judged 1 of 1 pair (function x RUN line) by the rules of LLVM 22
"
    );
    let report = project.atomcheck("audit t.ll --format json").exits(1).json();
    for (field, value) in
        [("file", "t.ll"), ("function", "f"), ("prefix", "CHECK"), ("rule", "acquire-invalidate")]
    {
        assert_eq!(column(&report, "violations", field), [value]);
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let project = Project::new();
    let clean = project.write("a b.ll", lost_invalidate()).atomcheck("audit 'a b.ll'").stdout;
    let messy = format!(
        "\u{feff}{}",
        lost_invalidate().trim_end().replace('\n', "\r\n").replace("NEXT: ", "NEXT:\t")
    );
    project.write("a b.ll", [messy.as_bytes(), b" ; \xff"].concat());
    assert_eq!(project.atomcheck("audit 'a b.ll'").exits(1).stdout, clean);
}

#[test]
fn an_llc_behind_env_is_audited() {
    let text = lost_invalidate().replace("RUN: llc", "RUN: env A=1 llc");
    Project::new().write("t.ll", text).atomcheck("audit t.ll").exits(1).says("acquire-invalidate");
}

#[test]
fn bad_usage_names_the_way_out() {
    let project = Project::new();
    project.write("t.ll", lost_invalidate()).write("plain.ll", "define void @f() {\nret void\n}\n");
    project.atomcheck("audit t.ll --prefix GFX9").exits(2).says("they have CHECK");
    project.atomcheck("audit t.ll --llvm 19").exits(2).says("21, 22");
    project.atomcheck("audit plain.ll").exits(2).says("--llc");
}

#[test]
fn a_waiver_excuses_one_rule_on_its_targets() {
    let project = Project::new();
    project.write("t.ll", lost_invalidate()).write("other.ll", WRITE_BACK_BUG);
    project.write("atomcheck.toml", waiver("acquire-invalidate", "gfx9*"));
    project
        .atomcheck("audit")
        .exits(0)
        .says("1 waived: acquire-invalidate on gfx9*: known to the maintainers");
    // A part of the suite cannot show that a waiver is stale.
    project.atomcheck("audit other.ll").says("not judged").never_says("stale");

    project.write("atomcheck.toml", waiver("acquire-invalidate", "gfx942"));
    project.atomcheck("audit").exits(1).says("1 violation").says("stale waiver atomcheck.toml");
    project.write("atomcheck.toml", waiver("acquire-invalidat", "gfx900"));
    project.atomcheck("audit").exits(2).says("atomcheck.toml").says("the rules are");
    project.write(
        "atomcheck.toml",
        waiver("acquire-invalidate", "gfx900").replace("known to the maintainers", ""),
    );
    project.atomcheck("audit").exits(2).says("needs a target and a reason");
}

#[test]
fn update_reports_a_new_violation_and_run_fails_on_it() {
    let project = Project::new();
    project.write("t.ll", WRITE_BACK_BUG).write("atomcheck.toml", "audit = true");
    project.atomcheck("update").says("write-back-wait");
    project.atomcheck("update").never_says("write-back-wait");
    project.atomcheck("run").exits(1).says("@publish").says("still in flight");
    project.write("atomcheck.toml", waiver("write-back-wait", "gfx942"));
    project.atomcheck("run").exits(0);
    project.write("atomcheck.toml", "");
    project.atomcheck("run").exits(0);
}

#[test]
fn the_projects_suites_pass() {
    let report = Project::new()
        .atomcheck(&format!("audit --format json '{}'", repository("suites").display()))
        .exits(0)
        .json();
    assert!(report["judged"].as_u64().unwrap() > 20_000);
    assert_eq!(report["not_judged"], 0);
}

#[test]
fn functions_of_one_name_in_a_split_file_are_not_held_to_each_others_code() {
    let part = |ordering| {
        format!(";--- {ordering}.ll\ndefine void @f() {{\n  fence {ordering}\n  ret void\n}}\n")
    };
    let runs = "; RUN: split-file %s %t\n\
        ; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %t/release.ll | FileCheck %s\n";
    let project = Project::new();
    project.write("t.ll", format!("{runs}{}{}", part("acquire"), part("release")));
    project.atomcheck("audit --live t.ll").exits(1).says("several functions of that name");
}
