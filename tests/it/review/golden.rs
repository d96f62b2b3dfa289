//! Golden digests: what they hold, and how `update` and `run` keep them true.

use crate::support::{Project, repository};

const DIGEST: &str = "golden/load.ll.golden";

/// A suite with one generated test and its digest.
fn suite() -> Project {
    let project = Project::new();
    let run = |cpu, prefix| {
        format!(
            "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu={cpu} < %s | FileCheck --check-prefix={prefix} %s\n"
        )
    };
    let runs = run("gfx942", "GFX942") + &run("gfx950", "GFX950") + &run("gfx1200", "GFX12");
    let function = "define amdgpu_kernel void @acquire(ptr addrspace(1) %p) {\n  \
        %v = load atomic i32, ptr addrspace(1) %p syncscope(\"agent\") acquire, align 4\n  ret void\n}\n";
    project
        .write("suites/atomcheck.toml", "golden = \"../golden\"\n")
        .write("suites/load.ll", runs + function);
    project.atomcheck("update").exits(0);
    project
}

#[test]
fn a_digest_lists_the_ordering_of_each_function() {
    similar_asserts::assert_eq!(
        suite().read(DIGEST),
        "# atomcheck golden 2: accesses and ordering, written by `atomcheck update`\n\n\
         run GFX942\nrun GFX950 as GFX942\nrun GFX12\n\n@acquire\n  \
         GFX12: global_load_b32 scope:SCOPE_DEV; wait load; global_inv scope:SCOPE_DEV\n  \
         GFX942: global_load_dword sc1; wait vm; buffer_inv sc1\n"
    );
}

#[test]
fn a_digest_of_ir_lists_its_memory_operations() {
    let project = suite();
    project.write(
        "suites/ir.ll",
        "; RUN: opt -S %s | FileCheck %s\ndefine i32 @f(ptr addrspace(1) %p) {\n  fence release\n  \
         %v = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope(\"agent\") acquire\n  ret i32 %v\n}\n",
    );
    project.atomcheck("update").exits(0);
    let expected =
        "@f\n  CHECK: fence release; atomicrmw add addrspace(1) syncscope(\"agent\") acquire\n";
    assert!(project.read("golden/ir.ll.golden").ends_with(expected));
}

#[test]
fn only_a_change_of_ordering_makes_a_digest_stale() {
    let project = suite();
    let (test, digest) = (project.read("suites/load.ll"), project.read(DIGEST));
    project.write(DIGEST, digest.replace('\n', "\r\n"));
    project.write(
        "suites/load.ll",
        test.replace("(ptr addrspace(1) %p)", "(i32 %unused, ptr addrspace(1) %p)"),
    );
    project.atomcheck("update").exits(0);
    assert_eq!(project.read(DIGEST), digest.replace('\n', "\r\n"));
    project.atomcheck("run").exits(0);

    project.write("suites/load.ll", test.replace("\"agent\"", "\"workgroup\""));
    project.atomcheck("update").exits(0);
    assert!(project.read(DIGEST).contains("global_load_dword sc0"));
}

#[test]
fn a_stale_missing_or_orphaned_digest_fails_until_an_update() {
    let project = suite();
    let digest = project.read(DIGEST);
    let fails_until_updated = |complaint| {
        project.atomcheck("run").exits(1).says(complaint);
        project.atomcheck("update --check").exits(1).says(complaint);
        project.atomcheck("update").exits(0);
        project.atomcheck("update --check").exits(0);
        assert_eq!(project.read(DIGEST), digest);
    };
    project.write(DIGEST, digest.replace("; buffer_inv sc1", ""));
    fails_until_updated("golden/load.ll.golden:9 is stale, first in acquire");
    std::fs::remove_file(project.path(DIGEST)).unwrap();
    fails_until_updated("golden/load.ll.golden is missing");

    project.write("golden/gone/old.ll.golden", &digest).write("golden/notes.golden", "mine");
    project.atomcheck("run suites/load.ll").exits(0);
    fails_until_updated("golden/gone/old.ll.golden");
    assert_eq!(project.read("golden/notes.golden"), "mine");
}

#[test]
fn a_digest_of_a_later_format_is_left_alone() {
    let project = suite();
    let later = project.read(DIGEST).replace("golden 2", "golden 3");
    project.write(DIGEST, &later);
    for command in ["run", "update"] {
        project.atomcheck(command).exits(1).says("has format 3");
    }
    assert_eq!(project.read(DIGEST), later);
}

#[test]
fn a_conflict_in_a_digest_is_settled_by_updating_the_files_that_git_lists() {
    let project = suite();
    let digest = project.read(DIGEST);
    project.write(DIGEST, format!("{digest}<<<<<<< a\n  A: x\n=======\n  A: y\n>>>>>>> b\n"));
    project.atomcheck(&format!("update {DIGEST}")).exits(2).says("name its test");
    project.atomcheck(&format!("update {DIGEST} suites/load.ll")).exits(0).says("1 test");
    assert_eq!(project.read(DIGEST), digest);
}

#[test]
fn a_run_line_that_behaves_like_another_costs_a_line_or_two() {
    let project = suite();
    let changed_lines = |edit: &dyn Fn(&str) -> String| {
        let before = project.read(DIGEST);
        project.write("suites/load.ll", edit(&project.read("suites/load.ll")));
        project.atomcheck("update --prune").exits(0);
        project.atomcheck("update --check").exits(0);
        let after = project.read(DIGEST);
        let changes = similar::TextDiff::from_lines(&before, &after);
        let changes = changes.iter_all_changes().filter(|it| it.tag() != similar::ChangeTag::Equal);
        changes.map(|it| format!("{}{}", it.tag(), it.value())).collect::<String>()
    };
    let run = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 < %s | FileCheck --check-prefix=A %s\n";
    assert_eq!(
        changed_lines(&|test| test.replacen("; RUN", &format!("{run}; RUN"), 1)),
        "+run A as GFX12\n"
    );
    assert_eq!(
        changed_lines(&|test| test.replace("GFX942", "CDNA")),
        "-run GFX942\n+run CDNA as GFX942\n"
    );
    let without =
        |test: &str| test.split_inclusive('\n').filter(|it| !it.contains("GFX12")).collect();
    assert_eq!(changed_lines(&without), "-run GFX12\n");
}

#[test]
fn a_run_line_that_departs_from_its_label_is_named_where_it_does() {
    let project = Project::new();
    let block = |name, b| super::function(name, &[("A", super::ACQUIRE), ("B", b)]);
    let test = |b| {
        let runs = super::run_line("gfx942", "A") + &super::run_line("gfx950", "B");
        runs + &block("f", super::ACQUIRE) + &block("g", b) + &block("h", super::ACQUIRE)
    };
    project.write("atomcheck.toml", "golden = 'golden'").write("t.ll", test(super::ACQUIRE));
    project.atomcheck("update").exits(0);
    let before = project.read("golden/t.ll.golden");
    let weak = super::ACQUIRE.replace("buffer_inv sc1; ", "");
    project.write("t.ll", test(&weak)).atomcheck("update").exits(0);
    let departure = "  B: global_load_dword sc1; wait vm\n\n@h";
    assert_eq!(project.read("golden/t.ll.golden"), before.replace("\n@h", departure));
}

/// `tests/released` has three functions of a test and of its digest, as release 0.1 wrote them.
#[test]
fn a_digest_of_format_1_passes_with_a_note_until_update_migrates_it() {
    let [test, released] = ["or.ll", "or.ll.golden"]
        .map(|name| std::fs::read_to_string(repository("tests/released").join(name)).unwrap());
    let project = Project::new();
    project.write("atomcheck.toml", "golden = 'golden'").write("or.ll", &test);
    project.write("golden/or.ll.golden", &released);
    project.atomcheck("run").exits(0).says("format 1").says("`atomcheck update` migrates it");
    project.atomcheck("update --check").exits(1).says("has format 1");
    assert_eq!(project.read("golden/or.ll.golden"), released);

    project.atomcheck("update").exits(0).says("wrote 1 golden digest");
    project.atomcheck("run").exits(0).never_says("format 1");
    let migrated = project.read("golden/or.ll.golden");
    assert!(migrated.starts_with("# atomcheck golden 2:") && project.read("or.ll") == test);
    // Only waits and the order of the lines may differ.
    let [before, after] = [&released, &migrated].map(|digest| {
        let waits = regex::Regex::new("wait[^;]*; |; wait[^;]*$").unwrap();
        let function =
            |text: &str| text.lines().map(|it| waits.replace_all(it, "").into_owned()).collect();
        digest.split("\n\n@").skip(1).map(function).collect::<Vec<std::collections::BTreeSet<_>>>()
    });
    assert_eq!((before.len(), &before), (3, &after));

    project
        .write("golden/or.ll.golden", &released)
        .write("or.ll", test.replace("buffer_inv", "s_nop"));
    project.atomcheck("run").exits(1);
}
