//! Golden digests: what they hold, and how `update` and `run` keep them true.

use crate::support::Project;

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
        "# atomcheck golden 1: accesses and ordering, written by `atomcheck update`\n\n@acquire\n  \
         GFX942 GFX950: wait lgkm; global_load_dword sc1; wait vm; buffer_inv sc1\n  \
         GFX12: wait km; global_load_b32 scope:SCOPE_DEV; wait load; global_inv scope:SCOPE_DEV\n"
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
    fails_until_updated("golden/load.ll.golden:4 is stale, first in acquire");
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
    let later = project.read(DIGEST).replace("golden 1", "golden 2");
    project.write(DIGEST, &later);
    for command in ["run", "update"] {
        project.atomcheck(command).exits(1).says("has format 2");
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
