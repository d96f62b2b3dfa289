//! A cache that is restored in another folder, as CI does on another machine.

use std::fs;

use super::file_tool;
use crate::support::{ATOMCHECK, Project, Ran, run};

/// A checkout with its own tool, a home and a cache, all under `folder`. The checkout has that name too.
fn run_in(project: &Project, folder: &str) -> Ran {
    let mut command = project.command(ATOMCHECK);
    command.current_dir(project.path(folder).join(folder)).args(["run", "--explain"]);
    command.env("ATOMCHECK_CACHE_DIR", project.path(folder).join("cache"));
    run(command.env("HOME", project.path(folder).join("home")))
}

fn copied(test: &str) -> Project {
    copied_after(0, test)
}

/// Runs `test` in one folder, where it ends with `status`, and copies everything to a longer one.
fn copied_after(status: i32, test: &str) -> Project {
    let project = Project::new();
    project.write("one/one/a.ll", test).write("one/one/atomcheck.toml", "");
    project.write("one/one/Inputs/data", "old");
    project.write("one/one/Inputs/path", project.path("one/one/Inputs/data").to_str().unwrap());
    fs::rename(file_tool(&project), project.path("one/one/Inputs/bin")).unwrap();
    run_in(&project, "one").exits(status);
    run(project.command("cp").args(["-r", "one", "another"])).exits(0);
    fs::rename(project.path("another/one"), project.path("another/another")).unwrap();
    project
}

#[test]
fn it_hits_and_names_the_new_folder() {
    let project = copied(
        "; RUN: opt -S %s | FileCheck %s -DFILE=%s\n\
         ; RUN: llc -mtriple=x86_64 -filetype=obj < %s -o %t.o\n\
         ; RUN: llvm-objdump -h %t.o | FileCheck %s -DFILE=%t.o\n\
         ; RUN: %S/Inputs/bin/tool copy %S/Inputs/data %t.txt\n\
         ; RUN: grep old %t.txt\n\
         ; CHECK: [[FILE]]\n",
    );
    fs::remove_dir_all(project.path("one")).unwrap();
    run_in(&project, "another").exits(0).says("0 commands started, 5 cached");
    project.write("another/another/Inputs/data", "new");
    run_in(&project, "another").exits(1);
}

#[test]
fn a_path_that_is_part_of_the_data_is_not_rewritten() {
    let project = copied("; RUN: %S/Inputs/bin/tool measure %s\n; RUN: llvm-as %s -o %t\n");
    run_in(&project, "another").exits(0).says("2 cache miss (its result depends on a folder");
}

#[test]
fn an_input_that_spells_out_the_old_folder_still_leads_there() {
    let project = copied("; RUN: %S/Inputs/bin/tool include %S/Inputs/path | grep old\n");
    project.write("one/one/Inputs/data", "new");
    run_in(&project, "another").exits(1);
}

#[test]
fn a_hash_of_the_old_folder_never_meets_one_of_the_new() {
    let clang = "// RUN: clang -cc1 -x c -funique-internal-linkage-names -emit-llvm %s";
    for (kind, status) in [("CHECK", 0), ("CHECK-NOT", 1)] {
        let project = copied_after(
            status,
            &format!(
                "{clang} -o %t.1\n\
                 {clang} -debug-info-kind=limited -o %t.2\n\
                 // RUN: cat %t.1 %t.2 | FileCheck %s\n\
                 // CHECK: define {{{{.*}}}}__uniq.[[HASH:[0-9]+]](\n\
                 // {kind}: define {{{{.*}}}}__uniq.[[HASH]](\n\
                 static int f(void) {{ return 1; }} int g(void) {{ return f(); }}\n"
            ),
        );
        run_in(&project, "another").exits(status);
        run_in(&project, "another").exits(status).says("0 commands started");
    }
}
