//! The three forms of configuration: `atomcheck.toml`, a bare checkout, and lit's own.

use crate::support::{ATOMCHECK, Project, llvm_bin, run};

#[test]
fn every_key_of_our_own_format_has_its_effect() {
    let project = Project::new();
    let config = r#"
        version = 1
        name = "mine"
        suffixes = [".case"]
        excludes = ["old"]
        features = ["gpu"]
        substitutions = { "%say" = "false", "%say_it" = "greet %s" }
        environment = { WORD = "hello" }
        tools = { greet = "bin/tool" }
    "#;
    project
        .write("s/atomcheck.toml", format!("\u{feff}{}", config.replace('\n', "\r\n")))
        .script("s/bin/tool", "echo $WORD $(basename $1)")
        .write("s/deep/a.case", "REQUIRES: gpu\nRUN: %say_it | FileCheck %s\nCHECK: hello a.case")
        .write("s/old/b.case", "RUN: false")
        .write("s/Inputs/c.case", "RUN: false")
        .write("s/d.ll", "RUN: false");
    let report = run(project
        .command(ATOMCHECK)
        .current_dir(project.path("s/deep"))
        .args(["run", "--format=json"]))
    .exits(0)
    .json();
    assert_eq!(report["tests"].as_array().unwrap().len(), 1);
    assert_eq!(
        [&report["tests"][0]["name"], &report["tests"][0]["code"]],
        ["mine :: deep/a.case", "PASS"]
    );
    project.atomcheck("run .").exits(0).says("1 passed");
}

#[test]
fn an_unknown_key_or_a_later_format_is_an_error() {
    let project = Project::new();
    project.write("a.ll", "RUN: true").write("atomcheck.toml", "\nsufixes = []");
    project.atomcheck("run").exits(2).says("atomcheck.toml").says("line 2").says("`suffixes`");
    project.write("atomcheck.toml", "version = 2\nnovel = true");
    project.atomcheck("run").exits(2).says("upgrade atomcheck");
}

#[test]
fn init_writes_a_configuration_that_works() {
    let project = Project::new();
    project
        .write("t/a.ll", "; RUN: true")
        .write("t/b.mir", "# RUN: true")
        .write("t/notes.txt", "prose");
    project.atomcheck("init t").exits(0);
    project.atomcheck("run t").exits(0).says("2 passed");
    let written = project.read("t/atomcheck.toml");
    project.atomcheck("init t").exits(2).says("already");
    assert_eq!(project.read("t/atomcheck.toml"), written);

    // Every setting that it shows commented out is a real one.
    let is_setting =
        |line: &&str| line.starts_with("#[") || line.contains(" = ") && !line.starts_with("# ");
    let settings: Vec<&str> =
        written.lines().filter(is_setting).map(|line| line.trim_start_matches('#')).collect();
    project.write("t/atomcheck.toml", settings.join("\n"));
    project.atomcheck("lint t").exits(0);
}

#[test]
fn a_checkout_needs_only_the_tools() {
    let project = Project::new();
    project
        .write("llvm/test/lit.cfg.py", "raise SystemExit('this needs a build tree')")
        .write("llvm/test/CodeGen/AMDGPU/a.ll", "; REQUIRES: amdgpu-registered-target\n; RUN: llc < %s")
        .write("llvm/test/CodeGen/CSKY/deep/a.ll", "; RUN: false")
        .write("llvm/test/Local/lit.local.cfg", "config.substitutions.append((r'\\bfalse\\b', 'true' if 'X86' in config.root.targets else ''))")
        .write("llvm/test/Local/a.ll", "; RUN: false")
        .write("llvm/test/Needy/lit.local.cfg", "config.unsupported = not config.have_dia_sdk")
        .write("llvm/test/Needy/a.ll", "; RUN: false");
    project
        .atomcheck("run . --show-unsupported -o out.json")
        .exits(0)
        .says("2 passed, 2 unsupported")
        .says("llc has no CSKY target")
        .says("needs a build tree");
    assert!(project.read("out.json").contains("LLVM :: CodeGen/AMDGPU/a.ll"));
}

/// A build tree whose configuration counts its evaluations in `evaluations`.
fn build_tree() -> Project {
    let project = Project::new();
    let site = r#"
import os, lit.formats
from lit.llvm.subst import ToolSubst
here = os.path.dirname(__file__)
with open(here + "/../evaluations", "a") as log: log.write("x")
config.name = "Down" + "stream"
config.test_format = lit.formats.ShTest(lit_config.params.get("shell") == "bash")
config.suffixes = [".mlir"]
config.test_source_root = here + "/../source"
config.test_exec_root = here
config.available_features.add(open(here + "/feature").read())
config.substitutions.append((ToolSubst("my-opt").regex, "echo optimised"))
"#;
    project.write("build/lit.site.cfg.py", site).write("build/feature", "fast").write(
        "source/a.mlir",
        "REQUIRES: fast\nRUN: my-opt x-my-opt | FileCheck %s\nCHECK: {{^}}optimised x-my-opt",
    );
    project
}

#[test]
fn a_lit_configuration_is_evaluated_once_until_an_input_changes() {
    let project = build_tree();
    assert_eq!(
        project.atomcheck("run build --format json").exits(0).json()["tests"][0]["name"],
        "Downstream :: a.mlir"
    );
    project.atomcheck("run build/a.mlir").exits(0).says("1 passed");
    assert_eq!(project.read("evaluations"), "x");
    project.write("build/feature", "slow");
    project.atomcheck("run build").exits(0).says("1 unsupported");
}

#[test]
fn local_configurations_and_an_external_shell_are_honoured() {
    let project = build_tree();
    project
        .write("source/off/lit.local.cfg", "config.unsupported = True")
        .write("source/off/b.mlir", "RUN: false")
        .write("source/c.mlir", "RUN: A=$(echo 1)\nRUN: test $A = 1");
    project.atomcheck("run build -Dshell=bash").exits(0).says("2 passed, 1 unsupported");
    project.atomcheck("run build").exits(1).says("FAIL: source/c.mlir");
}

#[test]
fn the_configuration_finds_the_tools_unless_the_user_names_an_llvm() {
    let project = Project::new();
    let config = "import os, lit.formats\nconfig.test_format = lit.formats.ShTest()\nconfig.suffixes = ['.ll']\n\
        config.llvm_tools_dir = os.path.dirname(__file__) + '/bin'\n\
        config.substitutions.append(('%llc', config.llvm_tools_dir + '/llc'))";
    project
        .write("lit.cfg.py", config)
        .script("bin/llc", "exit 1")
        .write("a.ll", "; RUN: %llc < %s");
    project.atomcheck("run a.ll").exits(0);
    let search_path =
        std::env::join_paths([llvm_bin(), "/usr/bin".as_ref(), "/bin".as_ref()]).unwrap();
    run(project
        .command(ATOMCHECK)
        .env_remove("ATOMCHECK_LLVM_BIN")
        .env("PATH", search_path)
        .args(["run", "a.ll"]))
    .exits(1);
}

#[test]
fn a_broken_lit_configuration_is_one_error() {
    let project = Project::new();
    project.write("lit.cfg.py", "config.name = config.no_such_field").write("a.ll", "; RUN: true");
    project.atomcheck("run .").exits(2).says("no_such_field").says("atomcheck.toml");
}

#[test]
fn a_setting_that_would_silently_do_nothing_is_an_error() {
    let project = Project::new();
    project.write("a.ll", "RUN: true");
    for (config, complaint) in [
        ("excludes = ['wip/a.ll']", "`wip/a.ll` would exclude nothing"),
        ("excludes = ['*.mir']", "`*.mir` would exclude nothing"),
        ("[[waiver]]\nrule = 'writeback'\ntargets = ['*']\nreason = 'known'", "writeback"),
    ] {
        project.write("atomcheck.toml", config).atomcheck("run").exits(2).says(complaint);
    }
}
