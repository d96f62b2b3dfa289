//! `diff` finds a change wherever git keeps the test.

use std::os::unix::fs::symlink;

use crate::support::{ATOMCHECK, Project, Ran, run};

const OLD: &str = "; RUN: llc < %s | FileCheck %s\ndefine void @f() {\n\
    ; CHECK-LABEL: f:\n; CHECK: s_nop 0\n; CHECK: buffer_inv sc1\n  fence acquire\n  ret void\n}\n";

fn weaken(project: &Project, name: &str) {
    project.write(name, OLD.replace("; CHECK: buffer_inv sc1\n", ""));
}

#[track_caller]
fn shows_the_change(ran: Ran) -> Ran {
    ran.exits(0).says("1 block changed").says("lost buffer_inv sc1").never_says("renamed")
}

/// Makes `folder` a repository of its own, with one test.
fn repository_in(project: &Project, folder: &str) {
    project.write(format!("{folder}/t.ll"), OLD);
    for args in ["init -q", "add .", "commit -q -m test"] {
        project.git(&format!("-C {folder} {args}"));
    }
}

#[test]
fn a_change_in_a_submodule_is_found() {
    let project = Project::new();
    project.write("a.ll", OLD).commit();
    repository_in(&project, "sub");
    project.git("submodule -q add ./sub sub");
    project.git("commit -q -m submodule");
    project.atomcheck("diff").exits(0).says("No change").never_says("Left out");
    weaken(&project, "sub/t.ll");
    shows_the_change(project.atomcheck("diff"));
    project.git("-C sub commit -q -am weaken");
    for paths in ["", "sub", "sub/t.ll a.ll"] {
        shows_the_change(project.atomcheck(&format!("diff {paths}")));
    }
    project.git("commit -q -am bump");
    shows_the_change(project.atomcheck("diff --base HEAD~"));

    std::fs::remove_dir_all(project.path("sub")).unwrap();
    std::fs::create_dir(project.path("sub")).unwrap();
    project.atomcheck("diff --base HEAD~").exits(1).says("not checked out");
}

#[test]
fn a_change_behind_a_link_is_found() {
    let project = Project::new();
    project.write("suites/a.ll", OLD).write("shared/t.ll", OLD).write("one.txt", OLD);
    repository_in(&project, "../other");
    project.write("../loose/t.ll", OLD);
    for (target, link) in [
        ("../shared", "suites/near"),
        ("../../other", "suites/far"),
        ("../../loose", "suites/loose"),
        ("../one.txt", "suites/one.ll"),
        ("..", "suites/up"),
    ] {
        symlink(target, project.path(link)).unwrap();
    }
    project.commit();
    for (file, shown) in [
        ("shared/t.ll", "suites/near/t.ll"),
        ("../other/t.ll", "suites/far/t.ll"),
        ("one.txt", "suites/one.ll"),
    ] {
        weaken(&project, file);
        shows_the_change(project.atomcheck("diff")).says(shown).says("outside any git repository");
        project.write(file, OLD);
    }
    std::fs::remove_file(project.path("suites/near")).unwrap();
    project.atomcheck("diff").says("its old tests are not compared");
}

#[test]
fn a_file_that_git_does_not_watch_is_compared() {
    let project = Project::new();
    project.write("in/a.ll", OLD).write("out/t.ll", OLD).commit();
    weaken(&project, "out/t.ll");
    project.git("commit -q -am weaken");
    project.git("sparse-checkout set in");
    assert!(!project.path("out/t.ll").exists());
    project.atomcheck("diff").exits(0).says("No change");
    shows_the_change(project.atomcheck("diff --base HEAD~"));

    project.git("update-index --assume-unchanged in/a.ll");
    weaken(&project, "in/a.ll");
    shows_the_change(project.atomcheck("diff"));

    project.write(".gitignore", "b.ll").write("in/b.ll", OLD);
    project.atomcheck("diff in/b.ll").exits(1).says("git ignores it");
}

#[test]
fn the_variables_of_a_hook_change_nothing() {
    let project = Project::new();
    project.write("suites/t.ll", OLD).commit().git("worktree add -q ../linked");
    weaken(&project, "../linked/suites/t.ll");
    let diff = |folder: &str, variables: &[(&str, &str)]| {
        let mut command = project.command(ATOMCHECK);
        command.current_dir(project.path(folder)).envs(variables.iter().copied());
        shows_the_change(run(command.args(["diff", "."])));
    };
    let git_dir = project.path(".git/worktrees/linked");
    let git_dir = ("GIT_DIR", git_dir.to_str().unwrap());
    diff("../linked", &[git_dir]);
    diff("../linked/suites", &[git_dir, ("GIT_INDEX_FILE", ".git/index")]);
    diff("../linked/suites", &[git_dir, ("GIT_WORK_TREE", ".")]);

    weaken(&project, "../apart/suites/t.ll");
    diff("../apart", &[("GIT_DIR", "../work/.git"), ("GIT_WORK_TREE", ".")]);
}

#[test]
fn a_shallow_clone_is_told_how_to_get_the_merge_base() {
    let project = Project::new();
    project.write("t.ll", OLD).commit();
    for args in ["checkout -q -b topic", "commit -q --allow-empty -m topic"] {
        project.git(args);
    }
    let url = format!("file://{}", project.path("").display());
    project.git(&format!("clone -q --depth 1 --no-single-branch {url} ../shallow"));
    let ran = project.atomcheck("diff --base origin/trunk... ../shallow").exits(2);
    ran.says("merge base of origin/trunk and HEAD is missing").says("git fetch --unshallow");
}
