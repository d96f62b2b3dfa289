//! A digest never takes the place of a user's file, or of another suite's digest.

use std::os::unix::fs::symlink;

use crate::support::Project;

const TEST: &str =
    "; RUN: opt -S %s | FileCheck %s\ndefine void @f() {\n  fence release\n  ret void\n}\n";

fn add_suite(project: &Project, root: &str, golden: &str, test: &str) {
    project.write(format!("{root}/atomcheck.toml"), format!("golden = '{golden}'"));
    project.write(format!("{root}/{test}"), TEST);
}

#[test]
fn a_users_file_is_neither_overwritten_nor_deleted() {
    let project = Project::new();
    add_suite(&project, "a", "../golden", "t.ll");
    let digest = project.path("golden/t.ll.golden");
    project.write("golden/t.ll.golden", "mine").write("notes", "mine");
    symlink("../notes", project.path("golden/gone.ll.golden")).unwrap();
    project.atomcheck("update a").exits(1).says("it is no digest");
    project.atomcheck("run a").exits(1).says("it is no digest");
    assert_eq!(project.read(&digest), "mine");
    for target in ["../notes", "../nowhere"] {
        std::fs::remove_file(&digest).unwrap();
        symlink(target, &digest).unwrap();
        project.atomcheck("update a").exits(1).says("it is no digest");
        assert!(digest.is_symlink());
    }
    assert_eq!(project.read("golden/gone.ll.golden"), "mine");
}

#[test]
fn two_suites_cannot_share_a_folder() {
    for (first, second, test) in [
        ("../golden", "../golden", "t.ll"),
        ("../golden", "../golden", "u.ll"),
        ("../golden", "../golden/b", "u.ll"),
        ("golden", "../a/golden/b", "u.ll"),
    ] {
        let project = Project::new();
        add_suite(&project, "b", second, test);
        project.atomcheck("update b").exits(0);
        add_suite(&project, "a", first, "t.ll");
        for paths in ["a", "b", "a/t.ll", "a b"] {
            project.atomcheck(&format!("update {paths}")).exits(2).says("both keep golden digests");
        }
        project.write("a/atomcheck.toml", "").atomcheck("run b").exits(0);
    }
}

#[test]
fn a_suite_inside_another_may_keep_its_digests_in_the_matching_place() {
    let project = Project::new();
    add_suite(&project, "a", "../golden", "t.ll");
    add_suite(&project, "a/b", "../../golden/b", "t.ll");
    project.atomcheck("update a").exits(0);
    project.atomcheck("run a").exits(0).says("2 passed");
}
