//! `atomcheck matrix`, `--between` with globs, and what `diff` says of a new RUN line.

use serde_json::json;

use super::{ACQUIRE, committed, function, groups, run_line};
use crate::support::Project;

/// `A-CU` lacks an invalidate in `g`. `B-CU` equals `A-CU`, and `B-WGP` has a `s_nop` more than `A-WGP`.
fn test(prefixes: &[&str]) -> String {
    let (weak, longer) = (ACQUIRE.replace("buffer_inv sc1; ", ""), format!("s_nop 0; {ACQUIRE}"));
    let blocks = [("A-WGP", ACQUIRE), ("A-CU", &weak), ("B-WGP", &longer), ("B-CU", &weak)];
    let blocks: Vec<_> = blocks.into_iter().filter(|it| prefixes.contains(&it.0)).collect();
    let run = |prefix: &&str| {
        run_line("gfx942", &format!("GCN,{prefix}")).replace(" <", &format!(" -o={prefix} <"))
    };
    prefixes.iter().map(run).collect::<String>()
        + &function("f", &[("GCN", ACQUIRE)])
        + &function("g", &blocks)
}

const ALL: [&str; 4] = ["A-WGP", "A-CU", "B-WGP", "B-CU"];

#[test]
fn equal_prefixes_are_listed_and_the_others_measured() {
    let project = Project::new();
    project.write("t.ll", test(&ALL)).write("u.ll", test(&ALL[..2]).replace('\n', "\r\n"));
    let matrix = project.atomcheck("matrix . --format json").exits(0).json();
    assert_eq!(matrix["same"], json!([{ "file": "t.ll", "prefixes": ["A-CU", "B-CU"] }]));
    assert_eq!(
        matrix["distances"].as_array().unwrap()[..2],
        [
            json!({ "prefixes": ["A-WGP", "A-CU"], "functions": 4, "code": 2, "ordering": 2 }),
            json!({ "prefixes": ["A-WGP", "B-WGP"], "functions": 2, "code": 1, "ordering": 0 }),
        ]
    );
    let text =
        project.atomcheck("matrix .").exits(0).says("1 of 6 pairs of file and prefix repeat");
    text.says("A-CU = B-CU  in t.ll").says("3 B-WGP   =  50   \\  50");
    project.atomcheck("matrix t.ll --function f").says("A-WGP = A-CU = B-WGP = B-CU");
    project.atomcheck("matrix t.ll --prefix '*-WGP'").never_says("-CU");
    project.atomcheck("matrix t.ll --prefix C").exits(2).says("the tests have");
}

#[test]
fn checks_outside_functions_tell_prefixes_apart_too() {
    let project = Project::new();
    project.write("t.ll", test(&ALL) + ";.\n; A-CU: .amdhsa_reserve_vcc 0\n;.\n");
    assert_eq!(project.atomcheck("matrix t.ll --format json").json()["same"], json!([]));
}

#[test]
fn globs_pair_the_prefixes_whose_wildcards_agree() {
    let project = Project::new();
    project.write("t.ll", test(&ALL));
    let between = |globs| groups(&project, &format!("t.ll --between {globs}"));
    assert_eq!(
        between("'*-WGP' '*-CU'"),
        ["weaker: lost buffer_inv sc1 @ g/A-CU g/B-CU", "instructions: lost s_nop 0 @ g/B-CU"]
    );
    assert_eq!(between("'A-*' 'B-*'"), ["instructions: gained s_nop 0 @ g/B-WGP"]);
    assert_eq!(
        between("A-WGP '*'"),
        ["weaker: lost buffer_inv sc1 @ g/A-CU g/B-CU", "instructions: gained s_nop 0 @ g/B-WGP"]
    );
    project.atomcheck("diff t.ll --between 'A-*' '*-CU'").exits(2).says("stand for the same text");
    project
        .atomcheck("diff t.ll --between 'C*' A-CU")
        .exits(2)
        .says("no RUN line has the prefix C*");
}

#[test]
fn functions_of_one_name_count_once_for_each_file() {
    let test = |block| {
        let functions = ["f", "g", "h", "i"].map(|name| function(name, &[("A", block)]));
        run_line("gfx942", "A") + &functions.concat()
    };
    let project = committed(&[("t.ll", &test(ACQUIRE)), ("u.ll", &test(ACQUIRE))]);
    project.write("t.ll", test("s_endpgm")).write("u.ll", test("s_endpgm"));
    project.atomcheck("diff").says("8 functions in 2 files").says("all 8 functions");
}

#[test]
fn a_new_run_line_is_placed_among_the_old_and_counted_once() {
    let project = committed(&[("t.ll", &test(&ALL[..2]))]);
    project.write("t.ll", test(&["A-WGP", "A-CU", "B-CU"]));
    let text = project.atomcheck("diff").says("Expects the same as A-CU.");
    text.says("1 block changed against HEAD: 1 function").says("1× gained the RUN line for B-CU");
    project.write("t.ll", test(&ALL[..3]));
    project.atomcheck("diff").says("Nearest is A-WGP: 1 of 2 functions differ, none in ordering.");
    assert_eq!(
        project.atomcheck("diff --format json").json()["new_run_lines"][0]["nearest"],
        "A-WGP"
    );
}
