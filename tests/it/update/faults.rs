//! Whatever goes wrong, every file is wholly old or wholly new.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Stdio;

use similar_asserts::assert_eq;

use super::{FRESH, project_with, refused, stale, updated};
use crate::support::{ATOMCHECK, Project, llvm_bin, run};

/// Puts an `llc` in `bin/` that does `action` before it compiles.
fn wrap_llc(project: &Project, action: &str) {
    let llc = llvm_bin().join("llc");
    let body =
        format!("[ \"$1\" = --version ] || {{ {action}; }}\nexec '{}' \"$@\"", llc.display());
    project.script("bin/llc", &body);
}

fn files_in(project: &Project, folder: &str) -> usize {
    fs::read_dir(project.path(folder)).unwrap().count()
}

#[test]
fn keeps_the_mode_and_symbolic_links() {
    let project = project_with("real/test.ll", stale());
    let path = project.path("real/test.ll");
    fs::set_permissions(&path, Permissions::from_mode(0o754)).unwrap();
    symlink("real/test.ll", project.path("link.ll")).unwrap();

    assert_eq!(updated(&project, "", "link.ll"), FRESH);

    assert!(project.path("link.ll").is_symlink());
    assert_eq!(fs::metadata(&path).unwrap().mode() & 0o777, 0o754);
}

#[test]
fn says_that_a_hard_link_keeps_the_old_text() {
    let project = project_with("test.ll", stale());
    fs::hard_link(project.path("test.ll"), project.path("snapshot")).unwrap();

    project.atomcheck("update test.ll").exits(0).says("hard link");

    assert_eq!(project.read("test.ll"), FRESH);
    assert_eq!(project.read("snapshot"), stale());
}

#[test]
fn an_edit_saved_during_the_run_wins() {
    let project = project_with("t/test.ll", stale());
    wrap_llc(&project, &format!("echo '; saved' >> '{}'", project.path("t/test.ll").display()));

    project.atomcheck("update --force --llvm-bin bin t").exits(1).says("update again");

    assert_eq!(project.read("t/test.ll"), stale() + "; saved\n");
    assert_eq!(files_in(&project, "t"), 1);
}

#[test]
fn a_compiler_that_fails_leaves_the_file_even_with_force() {
    for action in ["kill -SEGV $$", "echo acquire:; exit 3"] {
        let project = project_with("test.ll", stale());
        wrap_llc(&project, action);
        refused(&project, "--force --llvm-bin bin", "test.ll").says("llc");
    }
}

#[test]
fn a_compiler_that_prints_nothing_does_not_erase_the_checks() {
    let project = project_with("test.ll", stale());
    wrap_llc(&project, "exit 0");
    refused(&project, "--llvm-bin bin", "test.ll");
}

/// Updates the folder `t` with room for only a part of the new text.
fn update_with_little_space(project: &Project, on_overflow: &str) -> crate::support::Ran {
    let script = format!("trap {on_overflow} XFSZ; ulimit -c 0; ulimit -f 16; exec \"$0\" \"$@\"");
    let arguments = ["update", "--no-cache", "--no-warm-start", "t"];
    run(project.command("sh").args(["-c", &script, ATOMCHECK]).args(arguments))
}

fn large_stale_test() -> String {
    stale() + &"; A remark that makes the file larger than the limit.\n".repeat(1000)
}

#[test]
fn a_full_disk_leaves_the_old_text() {
    let project = project_with("t/large.ll", large_stale_test());
    project.write("t/small.ll", stale());

    update_with_little_space(&project, "''").exits(1).says("large.ll").says("cannot write");

    assert_eq!(project.read("t/large.ll"), large_stale_test());
    assert_eq!(project.read("t/small.ll"), FRESH);
    assert_eq!(files_in(&project, "t"), 2);
}

#[test]
fn a_death_in_the_middle_of_a_write_leaves_the_old_text() {
    let project = project_with("t/large.ll", large_stale_test());

    assert_eq!(update_with_little_space(&project, "-").status, None);

    assert_eq!(project.read("t/large.ll"), large_stale_test());
    project.atomcheck("update t").exits(0).says("1 test: 1 updated");
}

#[test]
fn a_kill_leaves_every_file_old_or_new() {
    let project = Project::new();
    let names: Vec<_> = (0..40).map(|index| format!("t/{index:02}.ll")).collect();
    for name in &names {
        project.write(name, stale());
    }
    let fresh = || names.iter().filter(|name| project.read(name) == FRESH).count();

    // Each round is killed as soon as it is seen to have written something.
    for _ in 0..5 {
        let before = fresh();
        let mut command = project.command(ATOMCHECK);
        let mut child = command.args(["update", "t"]).stdout(Stdio::null()).spawn().unwrap();
        while fresh() == before && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();
        for name in &names {
            let text = project.read(name);
            assert!(text == FRESH || text == stale(), "{name} is torn:\n{text}");
        }
    }
    assert!(fresh() > 0);
}

#[test]
fn a_read_only_file_is_left_alone() {
    let project = project_with("test.ll", stale());
    fs::set_permissions(project.path("test.ll"), Permissions::from_mode(0o444)).unwrap();
    refused(&project, "--force", "test.ll").says("read-only");
}
