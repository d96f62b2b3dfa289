//! `atomcheck diff`, on small changes of each kind and on a large one.

use std::collections::BTreeSet;

use super::{ACQUIRE, check_block, check_files, committed, function, groups, run_line};
use crate::support::{Project, repository};

#[test]
fn each_weakening_is_named() {
    for (from, to, change) in [
        ("buffer_inv sc1; ", "", "lost buffer_inv sc1"),
        ("buffer_inv sc1", "buffer_inv sc0", "narrowed buffer_inv: sc1 → sc0"),
        ("s[0:1] sc1", "s[0:1]", "narrowed a load: sc1 → none"),
        ("s_waitcnt vmcnt(0); ", "", "lost s_waitcnt vmcnt(0)"),
        ("vmcnt(0)", "vmcnt(1)", "loosened s_waitcnt vmcnt(0) → vmcnt(1)"),
        (
            "s_waitcnt vmcnt(0); buffer_inv sc1",
            "buffer_inv sc1; s_waitcnt vmcnt(0)",
            "moved s_waitcnt vmcnt(0) after buffer_inv",
        ),
    ] {
        check_block(ACQUIRE, &ACQUIRE.replace(from, to), &[&format!("weaker: {change}")]);
    }
    check_block(
        "flat_load_dword v0, v[0:1] glc dlc",
        "flat_load_dword v0, v[0:1] glc",
        &["weaker: lost dlc on a load"],
    );
    check_block(
        "global_atomic_or v0, v[0:1], v2, off sc0",
        "global_load_dword v0, v[0:1], off sc1",
        &["weaker: replaced global_atomic_or → global_load_dword"],
    );
    check_block(
        "buffer_wbl2 sc1; flat_store_dword v[0:1], v2 sc1",
        "flat_store_dword v[0:1], v2 sc1; buffer_wbl2 sc1",
        &["weaker: moved a store before buffer_wbl2"],
    );
}

#[test]
fn weakenings_come_first_and_registers_last() {
    check_block(
        "v_mov_b32 v0, 0; buffer_wbl2 sc1; flat_store_dword v[0:1], v0 offset:4 sc1; s_endpgm",
        "v_mov_b32 v3, 0; s_waitcnt vmcnt(0); flat_store_dword v[0:1], v3 sc0 sc1; s_nop 0; s_endpgm",
        &[
            "weaker: lost buffer_wbl2 sc1",
            "stronger: widened a store: sc1 → sc0 sc1",
            "stronger: gained s_waitcnt vmcnt(0)",
            "instructions: changed flat_store_dword: drops offset:4",
            "instructions: gained s_nop 0",
            "cosmetic: renamed registers",
        ],
    );
}

#[test]
fn waits_are_compared_by_counter() {
    check_block(
        "s_wait_dscnt 0x0",
        "s_wait_loadcnt_dscnt 0x0",
        &["stronger: gained s_wait_loadcnt 0x0"],
    );
    check_block(
        "s_wait_dscnt 0x0; s_wait_loadcnt 0x0",
        "s_wait_loadcnt_dscnt 0x0",
        &["cosmetic: rearranged waits"],
    );
}

#[test]
fn what_only_looks_like_ordering_or_like_renaming_is_neither() {
    check_block(
        "flat_atomic_add v0, v[0:1], v2 sc0",
        "flat_atomic_add v[0:1], v2",
        &["instructions: changed flat_atomic_add: drops v#, drops sc0"],
    );
    check_block("v_mov_b32 v0, 1; s_nop 0", "s_nop 0; v_mov_b32 v0, 1", &["cosmetic: moved lines"]);
    check_block(
        "v_sub_u32 v0, v1, v2",
        "v_sub_u32 v0, v2, v1",
        &["instructions: changed v_sub_u32: other operands"],
    );
}

#[test]
fn ir_and_mir_are_grouped_too() {
    let ir = "; RUN: opt -S %s | FileCheck %s\ndefine i32 @f(ptr %p, i32 %a) {\n; CHECK-LABEL: @f(\n\
        ; CHECK-NEXT: [[X:%.*]] = load atomic i32, ptr [[P:%.*]] acquire\n\
        ; CHECK-NEXT: [[Y:%.*]] = sub i32 [[X]], [[A:%.*]]\n; CHECK-NEXT: ret i32 [[Y]]\n  ret i32 0\n}\n";
    check_files(
        ir,
        &ir.replace("acquire", "monotonic"),
        &["weaker: weakened a load: acquire → monotonic @ f/CHECK"],
    );
    check_files(ir, &ir.replace("[[X", "[[TMP1"), &["cosmetic: renamed registers @ f/CHECK"]);
    check_files(
        ir,
        &ir.replace("i32 [[Y]]", "i32 [[X]]"),
        &["instructions: changed ret: other operands @ f/CHECK"],
    );

    let mir = "# RUN: llc -run-pass=none %s -o - | FileCheck %s\n---\nname: f\nbody: |\n  bb.0:\n    ; CHECK-LABEL: name: f\n    \
        ; CHECK: %0:_(s32) = COPY $vgpr0\n    ; CHECK-NEXT: BUFFER_INV 16, implicit $exec\n    S_ENDPGM 0\n...\n";
    check_files(
        mir,
        &mir.replace("s32", "s64").replace("16", "1"),
        &[
            "weaker: narrowed BUFFER_INV: 16 → 1 @ f/CHECK",
            "instructions: changed COPY: %v:_(s32) → %v:_(s64) @ f/CHECK",
        ],
    );
}

#[test]
fn hand_written_checks_above_a_function_count_under_their_own_prefix() {
    let old = run_line("gfx942", "GCN,A")
        + &run_line("gfx950", "GCN,B")
        + "; GCN-LABEL: {{^}}f:\n; GCN: s_waitcnt vmcnt(0){{$}}\n; GCN-NEXT: buffer_inv\n; A-NOT: buffer_wbl2\n; B: s_endpgm\ndefine void @f() {\n  ret void\n}\n";
    check_files(
        &old,
        &old.replace("; GCN-NEXT: buffer_inv\n", ""),
        &["weaker: lost buffer_inv @ f/GCN"],
    );
    check_files(
        &old,
        &old.replace("; A-NOT: buffer_wbl2\n", ""),
        &["coverage: lost CHECK-NOT: buffer_wbl2 @ f/A"],
    );
    check_files(
        &old,
        &old.replace("GCN-NEXT", "GCN"),
        &["coverage: relaxed CHECK-NEXT → CHECK @ f/GCN"],
    );
}

#[test]
fn moving_checks_between_prefixes_is_no_change() {
    let runs = run_line("gfx942", "GCN,A") + &run_line("gfx950", "GCN,B");
    let project = committed(&[("t.ll", &(runs.clone() + &function("f", &[("GCN", ACQUIRE)])))]);
    let split = runs.clone() + &function("f", &[("A", ACQUIRE), ("B", ACQUIRE)]);
    for text in [
        &split,
        &split.replace("GCN,B", "GCN,C").replace("; B-", "; C-"),
        &split.replace('\n', "\r\n"),
    ] {
        project.write("t.ll", text);
        project
            .atomcheck("diff --exit-code")
            .exits(0)
            .says("No change against HEAD")
            .says("2 blocks moved to another prefix");
    }

    let weak = ACQUIRE.replace("buffer_inv sc1; ", "");
    project.write("t.ll", runs + &function("f", &[("A", ACQUIRE), ("B", &weak)]));
    assert_eq!(groups(&project, ""), ["weaker: lost buffer_inv sc1 @ f/B"]);
    project.atomcheck("diff --exit-code").exits(1);
    project.atomcheck("diff --exit-code --prefix A").exits(0);
}

#[test]
fn coverage_that_comes_and_goes() {
    let (a, b) = (run_line("gfx942", "A"), run_line("gfx950", "B"));
    let [f, g] = ["f", "g"].map(|name| function(name, &[("A", ACQUIRE), ("B", ACQUIRE)]));
    let only_a = function("f", &[("A", ACQUIRE)]);
    let old = format!("{a}{b}{f}");
    for (new, expected) in [
        (format!("{a}{b}"), "lost functions @ f/A f/B"),
        (format!("{a}{b}{f}{g}"), "gained functions @ g/A g/B"),
        (format!("{a}{b}{g}"), "renamed functions @ g/A g/B"),
        (format!("{a}{b}{only_a}"), "lost all checks of a function @ f/B"),
        (format!("{a}{f}"), "lost the RUN line for B @ f/B"),
        (
            old.replace("gfx950", "gfx90a"),
            "changed a RUN line: -mcpu=gfx950 → -mcpu=gfx90a @ (header)/B",
        ),
        (format!("; XFAIL: *\n{old}"), "gained XFAIL: * @ (header)/*"),
    ] {
        check_files(&old, &new, &[&format!("coverage: {expected}")]);
    }
    check_files(
        &format!("{a}{f}"),
        &format!("{a}{only_a}"),
        &["coverage: changed checks that no RUN line reads @ f/B"],
    );
}

#[test]
fn files_are_followed_when_added_deleted_and_renamed() {
    let test = |name, block: &str| run_line("gfx942", "A") + &function(name, &[("A", block)]);
    let (gone, moved) = (test("gone", ACQUIRE), test("moved", ACQUIRE));
    let project = committed(&[("old/gone.ll", &gone), ("t/a b.ll", &moved), ("t/notes.md", "")]);
    std::fs::remove_dir_all(project.path("old")).unwrap();
    std::fs::remove_file(project.path("t/a b.ll")).unwrap();
    project.write("t/c.ll", moved.replace("vmcnt(0)", "vmcnt(2)"));
    project
        .write("t/new.ll", test("new", ACQUIRE))
        .write("t/notes.md", &gone)
        .write("t/Inputs/data.ll", &gone);
    let lost = "coverage: lost a test file @ gone/A";
    let all = [
        "weaker: loosened s_waitcnt vmcnt(0) → vmcnt(2) @ moved/A",
        lost,
        "coverage: renamed t/a b.ll → t/c.ll @ (header)/*",
        "coverage: gained a test file @ new/A",
    ];
    assert_eq!(groups(&project, ""), all);
    assert_eq!(groups(&project, "old"), [lost]);
    assert_eq!(groups(&project, "'*/g*.ll'"), [lost]);

    project.git("add -A");
    project.git("commit -q -m more");
    project.atomcheck("diff --exit-code").exits(0);
    assert_eq!(groups(&project, "--base HEAD~1 old t"), all);
}

#[test]
fn two_prefixes_are_compared_without_git() {
    let project = Project::new();
    let blocks = [("A", "s_endpgm"), ("B", "buffer_inv sc0; s_endpgm")];
    let functions =
        function("f", &blocks) + &function("g", &blocks) + &function("h", &[("GCN", "s_endpgm")]);
    project.write("t.ll", run_line("gfx942", "GCN,A") + &run_line("gfx950", "GCN,B") + &functions);
    assert_eq!(
        groups(&project, "--between A B t.ll"),
        ["stronger: gained buffer_inv sc0 @ f/B g/B"]
    );
    assert_eq!(
        groups(&project, "--between B A --function g t.ll"),
        ["weaker: lost buffer_inv sc0 @ g/A"]
    );
    project
        .atomcheck("diff --between A C t.ll")
        .exits(2)
        .says("the prefix C; the tests have A, B, GCN");
    project.atomcheck("diff t.ll").exits(2).says("is not in a git repository");
}

#[test]
fn a_mistake_is_never_taken_for_no_change() {
    let project = committed(&[(
        "t.ll",
        &(run_line("gfx942", "GFX942") + &function("acquire", &[("GFX942", ACQUIRE)])),
    )]);
    project.atomcheck("diff --prefix 'GFX9*' --function 'acq*'").exits(0).says("No change");
    for (args, complaint) in [
        ("--base main", "there is no revision 'main'; there are HEAD, trunk"),
        ("--prefix GFX924", "GFX924; the tests have GFX942"),
        ("--function aquire", "aquire; the tests have acquire"),
        ("u.ll", "u.ll"),
    ] {
        project.atomcheck(&format!("diff {args}")).exits(2).says(complaint);
    }
}

#[test]
fn the_text_of_a_test_stays_text() {
    let old = run_line("gfx942", "A") + &function("f", &[("A", "s_endpgm")]);
    let project = committed(&[("t.ll", &old)]);
    project.write("t.ll", old.replace("s_endpgm", "</script><b> ``` \x1b[2J"));
    project.atomcheck("diff --color always").exits(0).never_says("\x1b[2J");
    project
        .atomcheck("diff --format markdown")
        .exits(0)
        .says("  ````diff\n")
        .says("```` </script><b> ``` ");
    let page = project.atomcheck("diff --format html").exits(0).never_says("<b>").never_says("://");
    assert_eq!(page.stdout.matches("</script>").count(), 2);
}

#[test]
fn one_lost_invalidate_among_hundreds_of_changes_is_on_the_first_screen() {
    let old = std::fs::read_to_string(repository("suites/memory-legalizer/fence.ll")).unwrap();
    let project = committed(&[("fence.ll", &old)]);
    let (mut new, mut changed) = (String::new(), BTreeSet::new());
    let mut name = "";
    for line in old.lines() {
        if let Some((_, rest)) = line.split_once("void @") {
            name = rest.split('(').next().unwrap();
        }
        let block = line.strip_prefix("; ").and_then(|line| line.split_once("-NEXT:"));
        let is_lost = |prefix, text: &str| {
            text.contains("samplecnt")
                || (name, prefix) == ("agent_acquire_fence", "GFX942-TGSPLIT")
                    && text.contains("buffer_inv")
        };
        match block {
            Some((prefix, text)) if is_lost(prefix, text) => {}
            Some((prefix, text)) if text.contains("s_endpgm") => {
                new += &format!("; {prefix}-NEXT:    s_nop 0\n{line}\n");
                changed.insert((name, prefix));
            }
            _ => new += &format!("{line}\n"),
        }
    }
    project.write("fence.ll", new);

    let text = project.atomcheck("diff").exits(0).stdout;
    let screen: Vec<&str> = text.lines().take(24).collect();
    let at = screen.iter().position(|line| line.contains("1× lost buffer_inv sc1")).expect(&text);
    assert!(
        screen[at..].iter().any(|line| line.contains("GFX942-TGSPLIT  agent_acquire_fence")),
        "{text}"
    );
    assert!(changed.len() > 400 && text.lines().count() < 70, "{text}");

    let report = project.atomcheck("diff --format json").json();
    let sites = report["groups"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|group| group["sites"].as_array().unwrap());
    let listed: BTreeSet<_> = sites
        .map(|site| (site["function"].as_str().unwrap(), site["prefix"].as_str().unwrap()))
        .collect();
    assert_eq!(listed, changed);
    let blocks = project.atomcheck("diff --blocks").stdout;
    assert!(blocks.matches("+ s_nop 0").count() >= changed.len());
}

#[test]
fn a_changed_block_that_lacks_what_it_never_had_is_named() {
    let whole = std::fs::read_to_string(repository("suites/memory-legalizer/fence.ll")).unwrap();
    let without = |text: &str, words: &[&str]| -> String {
        let is_kept = |line: &&str| {
            !(line.starts_with("; GFX942-TGSPLIT-NEXT")
                && words.iter().any(|word| line.contains(word)))
        };
        text.split_inclusive('\n').filter(is_kept).collect()
    };
    let project = committed(&[("fence.ll", &without(&whole, &["buffer_inv", "s_waitcnt"]))]);
    project.write("fence.ll", &whole);
    project.atomcheck("diff").exits(0).says("gained buffer_inv sc1").never_says("memory model");

    let (head, tail) = whole.split_at(whole.find("@agent_acquire_fence").unwrap());
    let (function, tail) = tail.split_at(tail.find("\n}").unwrap());
    project.write("fence.ll", [head, &without(function, &["buffer_inv"]), tail].concat());
    let report = project.atomcheck("diff").says("Against the memory model in 1 block");
    report
        .says("lacks buffer_inv sc1 after the fence  GFX942-TGSPLIT  agent_acquire_fence")
        .never_says("Weaker");
}

#[test]
fn pending_shows_what_update_would_write_and_writes_nothing() {
    let project = Project::new();
    project.write(
        "t.ll",
        run_line("gfx942", "A")
            + "define amdgpu_kernel void @f() {\n  fence acquire\n  ret void\n}\n",
    );
    assert_eq!(
        groups(&project, "--pending t.ll"),
        ["coverage: gained checks for a function that had none @ f/A"]
    );
    project.atomcheck("update t.ll").exits(0);
    project.atomcheck("diff --pending --exit-code t.ll").exits(0).says("No change");

    let narrower =
        project.read("t.ll").replace("fence acquire", "fence syncscope(\"agent\") acquire");
    project.write("t.ll", &narrower);
    let shown = project.atomcheck("diff --pending --exit-code t.ll").exits(1);
    shown.says("narrowed buffer_inv: sc0 sc1 → sc1");
    assert_eq!(project.read("t.ll"), narrower);

    project.write("t.ll", narrower.replace("ret void", "ret i1"));
    project.atomcheck("diff --pending t.ll").exits(1).says("cannot regenerate").says("t.ll");
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let test = |line| {
        format!(
            "; RUN: llc < %s | FileCheck %s\ndefine void @\"a\x1b[8m\"() {{\n; CHECK: {line}\n}}\n"
        )
    };
    let project = committed(&[("a.ll", &test("s_nop 0"))]);
    project.write("a.ll", test("s_sleep 1"));
    project.atomcheck("diff . --sites --blocks --color=always").says("[8m").never_says("\x1b[8m");
}

#[test]
fn three_dots_leave_out_what_the_other_branch_changed() {
    let test = |lines| run_line("gfx942", "A") + &function("f", &[("A", lines)]);
    let project = committed(&[("t.ll", &test(ACQUIRE))]);
    project.git("branch topic");
    project.write("t.ll", test("s_endpgm")).commit().git("checkout -q topic");
    project.atomcheck("diff --exit-code --base trunk").exits(1);
    project.atomcheck("diff --exit-code --base trunk...").exits(0);
    project.atomcheck("diff --exit-code --base trunk...HEAD").exits(0);
    project.atomcheck("diff --base absent...").exits(2).says("no revision 'absent'");
}
