//! The changes that are no matter of ordering: sizes, opcodes, types and operands.

use super::{changes_in, check_edits, committed, function, run_line};

#[test]
fn only_a_consistent_renaming_of_values_is_folded() {
    let block = "[[X:%.*]] = add nsw i32 [[A:%.*]], 1; [[Y:%.*]] = add nsw i32 [[B:%.*]], 1; \
        [[S:%.*]] = select i1 [[C:%.*]], i32 [[X]], i32 [[Y]]; ret i32 [[S]]";
    let swapped = block.replace("i32 [[X]], i32 [[Y]]", "i32 [[Y]], i32 [[X]]");
    let (first, rest) = block.split_once("; ").unwrap();
    let versions = [
        block.replace("[[X", "[[T").replace("[[Y", "[[X").replace("[[T", "[[Y"),
        rest.replacen("; ", &format!("; {first}; "), 1),
        swapped.clone(),
        swapped.replacen(" nsw", "", 1),
        format!("[[N:%.*]] = freeze i32 0; {swapped}").replace("[[S", "[[TMP1"),
    ];
    let found = changes_in("opt -S", "", &versions.map(|new| (block.to_owned(), new)));
    let is_folded = |changes: &Vec<String>| changes.iter().all(|it| it.starts_with("cosmetic"));
    assert!(found[..2].iter().all(is_folded), "{found:?}");
    let swap = "instructions: changed select: other operands".to_owned();
    assert!(found[2..].iter().all(|changes| changes.contains(&swap)), "{found:?}");
}

#[test]
fn registers_are_traced_to_the_lines_that_wrote_them() {
    let block = "ldr w8, [x0]; ldr w9, [x1]; sub w8, w8, w9; lsl w9, w8, #2; str w9, [x0]; ret";
    check_edits(
        "llc -mtriple=aarch64",
        "",
        block,
        &[
            (
                "sub w8, w8, w9; lsl w9, w8",
                "sub w10, w8, w9; lsl w9, w10",
                "cosmetic: renamed registers",
            ),
            (
                "w8, [x0]; ldr w9, [x1]; sub w8, w8, w9",
                "w9, [x1]; ldr w8, [x0]; sub w8, w8, w9",
                "cosmetic: moved lines",
            ),
            (
                "w8, [x0]; ldr w9, [x1]",
                "w9, [x0]; ldr w8, [x1]",
                "instructions: changed sub: other operands | cosmetic: renamed registers",
            ),
            (
                "w8, w8, w9",
                "w8, w9, w8; nop",
                "instructions: changed sub: other operands | instructions: gained nop",
            ),
        ],
    );
}

#[test]
fn a_change_that_is_the_same_for_every_type_is_one_entry() {
    let pairs = [("4", "i32", 4), ("2", "double", 8)].map(|(lanes, element, align)| {
        let call = format!(
            "[[V:%.*]] = call <{lanes} x {element}> @llvm.masked.load.v{lanes}i{}.p0",
            align * 8
        );
        (
            format!("{call}(ptr %p, i32 {align}, <{lanes} x i1> %m)"),
            format!("{call}(ptr align {align} %p, <{lanes} x i1> %m)"),
        )
    });
    let entry = ["instructions: changed @llvm.masked.load: adds align N, drops T N"];
    assert_eq!(changes_in("opt -S", "", &pairs), [entry, entry]);
    let pairs =
        ["b32", "b64"].map(|it| (format!("s_load_{it} s0, s1"), format!("s_load_{it} s0, s1 nv")));
    let entry = ["instructions: changed s_load_*: adds nv"];
    assert_eq!(changes_in("llc -mtriple=amdgcn", "", &pairs), [entry, entry]);
}

#[test]
fn lines_of_ir_go_by_their_names() {
    let block = "br label [[SCALAR_PH:%.*]]; scalar.ph:; [[BC_RESUME_VAL1:%.*]] = phi i64 [ 0, [[ENTRY:%.*]] ]; \
        [[TMP1:%.*]] = call i64 @llvm.vscale.i64(); ret void";
    check_edits(
        "opt -S",
        "",
        block,
        &[
            (
                "[[BC_RESUME_VAL1:%.*]] = phi i64 [ 0, [[ENTRY:%.*]] ]; ",
                "",
                "instructions: lost phi %bc_resume_val",
            ),
            ("[[TMP1:%.*]] = call i64 @llvm.vscale.i64(); ", "", "instructions: lost @llvm.vscale"),
            ("ret void", "[[VECTOR_BODY]]:; ret void", "instructions: gained block %vector_body"),
            (
                "[[SCALAR_PH:%.*]]; scalar.ph:",
                "%[[SCALAR_PH:.*]]; [[SCALAR_PH]]:",
                "cosmetic: renamed registers",
            ),
            ("[ 0,", "[ 1, [[B:%.*]] ], [ 0,", "instructions: changed phi: more incoming values"),
        ],
    );
}

#[test]
fn sizes_count_instructions_and_nothing_else() {
    let test = |f, g| {
        let runs = run_line("gfx942", "A") + &run_line("gfx950", "B");
        runs + &function("f", &[("A", f), ("B", "s_endpgm")])
            + &function("g", &[("A", g), ("B", g)])
    };
    let project = committed(&[("t.ll", &test("s_endpgm", "s_nop 0; s_endpgm"))]);
    let grown = test("s_nop 0; .LBB0_1:; .p2align 4; s_nop 1; KILL; s_nop 2; s_endpgm", "s_endpgm");
    project.write("t.ll", grown.replace("KILL", "; kill: def $vgpr0"));
    let size = |function, prefix, before, after| serde_json::json!({ "file": "t.ll", "function": function, "prefix": prefix, "before": before, "after": after });
    assert_eq!(
        project.atomcheck("diff --format json").json()["sizes"],
        serde_json::json!([size("f", "A", 1, 4), size("g", "A", 2, 1), size("g", "B", 2, 1)])
    );
    let text = project.atomcheck("diff").says("1 instruction more: 1 block grew and 2 shrank");
    text.says("+2 A").says("-1 B").says("grew most\n     +3 1 → 4  A  f");
    project.atomcheck("diff --format markdown").says("| +3 | 1 → 4 | A | f |");
}

#[test]
fn checks_that_became_generated_are_one_change_unless_ordering_was_lost() {
    let old = run_line("gfx942", "A")
        + "define void @f() {\n; A-LABEL: f:\n; A: buffer_inv sc1\n; A-NOT: s_nop\n}\n";
    let header = "; NOTE: Assertions have been autogenerated by utils/update_llc_test_checks.py\n";
    let new =
        |lines| format!("{header}{}{}", run_line("gfx942", "A"), function("f", &[("A", lines)]));
    let converted = "coverage: replaced hand-written checks with generated ones @ f/A";
    super::check_files(&old, &new(super::ACQUIRE), &[converted]);
    super::check_files(&old, &new("s_endpgm"), &["weaker: lost buffer_inv sc1 @ f/A", converted]);
}
