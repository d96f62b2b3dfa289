//! What the search for tests leaves out, it names.

use std::os::unix::fs::symlink;

use crate::support::{ATOMCHECK, Project, llvm_bin, run};

const SUITE: &str =
    "import lit.formats\nconfig.test_format = lit.formats.ShTest()\nconfig.suffixes = ['.test']\n";

#[test]
fn a_broken_local_configuration_is_an_error_unless_lit_would_not_read_it() {
    for (folder, config, complaint) in [
        ("plain", "config.suffixes = ['.ll'", "SyntaxError"),
        ("llvm/test", "config.sufixes.add('.c')", "sufixes"),
    ] {
        let project = Project::new();
        project
            .write(format!("{folder}/ok.test"), "RUN: true")
            .write(format!("{folder}/Inputs/lit.local.cfg"), config);
        project.atomcheck(&format!("run {folder}")).exits(0);
        project
            .write(format!("{folder}/sub/a.test"), "RUN: false")
            .write(format!("{folder}/sub/lit.local.cfg"), config);
        project
            .atomcheck(&format!("run {folder}"))
            .exits(2)
            .says(complaint)
            .says("sub/lit.local.cfg");
    }
}

#[test]
fn the_summary_says_what_needs_a_build_tree() {
    let project = Project::new();
    project
        .write("llvm/test/lit.site.cfg.py.in", "config.zebras = @ZEBRAS@")
        .write("llvm/test/ok.yaml", "# RUN: true")
        .write("llvm/test/Needy/lit.local.cfg", "config.unsupported = not config.zebras")
        .write("llvm/test/Needy/a.ll", "; RUN: false")
        .write("llvm/test/Unit/lit.cfg.py", "config.test_exec_root = config.llvm_obj_root");
    project
        .atomcheck("run llvm/test")
        .exits(0)
        .says("1 test (unsupported: its lit.local.cfg needs a build tree): llvm/test/Needy/a.ll")
        .says("1 suite (its lit configuration needs a build tree): llvm/test/Unit")
        .says("1 passed, 1 unsupported");
    project.atomcheck("run llvm/test/Unit").exits(2).says("needs a build tree");
}

#[test]
fn a_site_configuration_that_raises_is_an_error() {
    let project = Project::new();
    let map =
        "{os.path.abspath('llvm/test/lit.cfg.py'): os.path.abspath('build/test/lit.site.cfg.py')}";
    let library = llvm_bin().with_file_name("utils").join("lit");
    let lit = format!("import os, lit.main; lit.main.main(dict(config_map={map}))");
    project
        .script(
            "build/bin/llvm-lit",
            &format!("PYTHONPATH={library:?} python3 -c \"{lit}\" \"$@\""),
        )
        .write("build/test/lit.site.cfg.py", "raise ValueError('no such SDK')")
        .write("llvm/test/lit.cfg.py", "")
        .write("llvm/test/a.ll", "; RUN: true");
    symlink(llvm_bin().join("llc"), project.path("build/bin/llc")).unwrap();
    project.atomcheck("run llvm/test --llvm-bin build/bin").exits(2).says("no such SDK");
}

#[test]
fn tests_in_another_format_fail_a_run_and_are_named() {
    let project = Project::new();
    let unit = "import lit.formats\nconfig.test_format = lit.formats.GoogleTest('.', 'Tests')\n\
        config.test_source_root = __file__ + '.unbuilt'";
    let own = "import lit.formats\nconfig.test_format = lit.formats.ExecutableTest()";
    project
        .write("s/lit.cfg.py", SUITE)
        .write("s/a.test", "RUN: true")
        .write("s/Unit/lit.cfg.py", unit)
        .write("s/own/lit.local.cfg", own)
        .write("s/own/deep/b.test", "");
    project
        .atomcheck("run s --junit report.xml -o report.json")
        .exits(1)
        .says("1 suite (its programs are not built): s/Unit\n")
        .says("1 folder (its lit test format is ExecutableTest): s/own\n")
        .says("1 passed");
    assert!(project.read("report.xml").contains(r#"errors="1""#));
    assert!(project.read("report.json").contains(r#""kind": "other-format""#));
    project.atomcheck("update --check s").exits(0).says("GoogleTest");
}

#[test]
fn a_build_folder_inside_its_sources_is_searched_once() {
    let project = Project::new();
    let site = format!("{SUITE}import os\nconfig.test_source_root = os.getcwd()");
    project.write("build/lit.site.cfg.py", site).write("a.test", "RUN: true");
    project.atomcheck("run build").exits(0).says("1 passed");
}

#[test]
fn reading_commands_find_lit_tests_without_running_the_configuration() {
    let project = Project::new();
    let test = "// RUN: cat %s | FileCheck %s\n// CHECK: fence acquire\n// CHECK-NEXT ret void\n";
    project
        .write("s/lit.local.cfg", "config.suffixes = ['.cl']\nopen('evaluated', 'w')")
        .write("s/a.cl", test)
        .write("s/gone.cl", test)
        .write("s/README.md", test)
        .commit();
    project.atomcheck("lint s").exits(1).says("s/a.cl:3").never_says("README");
    project.write("s/a.cl", test.replace("acquire", "release")).git("rm -q s/gone.cl");
    project.atomcheck("diff s").says("release").says("gone.cl");
    assert!(!project.path("evaluated").exists());
}

#[test]
fn a_path_means_what_it_means_to_the_system() {
    let project = Project::new();
    project.write("s/b.ll", "; RUN: false").write("far/b.ll", "; RUN: true").write("far/dir/x", "");
    symlink("../far/dir", project.path("s/dir")).unwrap();
    project.atomcheck("run -a s/dir/../b.ll").exits(0).says("PASS: far/b.ll");
    project.atomcheck("run s/missing/../b.ll").exits(2).says("No such file");
}

#[test]
fn what_is_no_test_after_all_is_named() {
    let project = Project::new();
    project.write("s/a.ll", "; RUN: true").write("s/b.cl", "// RUN: false").write("none/x.h", "");
    symlink(".", project.path("s/loop")).unwrap();
    symlink("nowhere", project.path("s/more")).unwrap();
    run(project.command("mkfifo").arg("s/pipe.ll")).exits(0);
    project
        .atomcheck("run s none")
        .exits(0)
        .says("(a link to a folder above it): s/loop")
        .says("(a link that leads nowhere): s/more")
        .says("(not a regular file): s/pipe.ll")
        .says("not one of the default `suffixes`): s/b.cl")
        .says("(it holds no test): none");
    project.atomcheck("run s/a.ll 'none/*'").exits(0).says("rule it out): none/x.h");
    for command in ["run", "update", "lint", "audit"] {
        project.atomcheck(&format!("{command} s/a.ll s/pipe.ll")).exits(2).says("s/pipe.ll");
    }
    project.write("s/c.ll", "; RUN: false");
    run(project.command(ATOMCHECK).env("LIT_FILTER", "a.ll").args(["run", "s"]))
        .exits(0)
        .says("LIT_ variables): s/c.ll");
}
