//! Tests of llvm-mca.

use similar_asserts::assert_eq;

use super::{generated, left_alone};

fn run_line(cpu: &str, prefixes: &str) -> String {
    format!(
        "# RUN: llvm-mca -mtriple=x86_64 -mcpu={cpu} -all-views=false -summary-view < %s | FileCheck --check-prefixes={prefixes} %s\n"
    )
}

#[test]
fn lines_that_all_processors_print_get_the_common_prefix() {
    let runs = run_line("btver2", "ALL,JAGUAR") + &run_line("skylake", "ALL,SKL");
    let project = generated("a.s", &format!("{runs}\n\n\n    imul %eax, %ebx\n"), "");
    let fresh = project.read("a.s");
    let opening = "\n  imul %eax, %ebx\n\n# ALL:         Iterations:        100\n# ALL-NEXT:    Instructions:      100\n";
    assert!(fresh.contains(&format!("{runs}{opening}")), "{fresh}");
    assert!(fresh.contains("\n\n# SKL:         Dispatch Width:    6\n"), "{fresh}");

    project.write("a.s", fresh.replace("100", "7")).atomcheck("update a.s").exits(0);
    assert_eq!(project.read("a.s"), fresh);
    left_alone(&project, "a.s", &format!("{fresh}# SKL: IPC\n")).says("# SKL: IPC");
    left_alone(&project, "a.s", &fresh.replace("imul", "nonsense"))
        .says("invalid instruction mnemonic");
}

#[test]
fn run_lines_that_begin_to_differ_are_refused_or_split() {
    let project = generated("a.s", &(run_line("btver2", "ALL") + "imul %eax, %ebx\n"), "");
    let text = project.read("a.s").replace("imul", &(run_line("skylake", "ALL") + "imul"));
    left_alone(&project, "a.s", &text).says("paragraph 'Dispatch Width:");
    project.atomcheck("update --split-prefixes a.s").exits(0);
    assert!(project.read("a.s").contains("# ALL-SKYLAKE-NEXT: IPC:"));
}

#[test]
fn a_prefix_with_a_not_keeps_its_checks() {
    let runs = run_line("btver2", "A") + &run_line("skylake", "B");
    let own = "# B: Iterations\n# B-NOT: Timeline\n";
    let text = generated("a.s", &format!("{runs}nop\n{own}"), "--convert").read("a.s");
    assert!(text.contains(own) && text.contains("# A-NEXT: Instructions:"), "{text}");
}
