//! The LLVM that is chosen is the one that the user meant.

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use atomcheck::engine::{EngineChoice, Toolchain, ToolchainRequest};

use super::{Starts, engine, fake_llc};
use crate::support::{Project, llvm_bin};

/// A project with three installations: an old one, and LLVM 22 as Debian and conda-forge lay it out.
fn machine() -> Project {
    let project = Project::new();
    let version = |number| format!("echo 'LLVM version {number}'");
    for (path, number) in [
        ("usr/bin/llc", "14.0.6"),
        ("usr/bin/opt", "14.0.6"),
        ("usr/lib/llvm-22/bin/llc", "22.1.8"),
        ("usr/lib/llvm-22/bin/opt", "22.1.8"),
        ("conda/bin/llc-22", "22.1.2"),
        ("conda/bin/opt-22", "22.1.2"),
        ("conda/libexec/llvm/split-file", "22.1.2"),
        ("build/llc", "23.0.0git"),
    ] {
        project.script(path, &version(number));
    }
    symlink("../lib/llvm-22/bin/llc", project.path("usr/bin/llc-22")).unwrap();
    project
}

fn request(
    project: &Project,
    llvm_bin: Option<&str>,
    major: Option<u32>,
    path: &[&str],
) -> ToolchainRequest {
    ToolchainRequest {
        llvm_bin: llvm_bin.map(|bin| project.path(bin)),
        major,
        engine: EngineChoice::External,
        allow_rust_llvm: false,
        search_path: std::env::join_paths(path.iter().map(|dir| project.path(dir))).unwrap(),
    }
}

/// Where `tool` resolves to under `request`, or the error message.
fn resolve(request: &ToolchainRequest, tool: &str) -> Result<PathBuf, String> {
    let toolchain = Toolchain::choose(request, &engine(None, Starts::Plain))
        .map_err(|error| error.to_string())?;
    let program = toolchain.resolve(tool.as_ref(), &request.search_path, "/".as_ref());
    Ok(program.map_err(|error| error.to_string())?.path.canonicalize().unwrap())
}

#[test]
fn tools_come_from_the_chosen_installation() {
    let project = machine();
    for (llvm_bin, major, path, tool, expected) in [
        (None, None, &["usr/bin"][..], "opt", "usr/bin/opt"),
        (None, None, &["build", "usr/bin"], "opt", "usr/bin/opt"),
        (None, Some(14), &["usr/bin"], "llc", "usr/bin/llc"),
        (None, Some(22), &["usr/bin"], "opt", "usr/lib/llvm-22/bin/opt"),
        (None, Some(22), &["conda/bin", "usr/bin"], "opt", "conda/bin/opt-22"),
        (Some("conda/bin"), None, &["usr/bin"], "llc", "conda/bin/llc-22"),
        (Some("conda/bin"), None, &["usr/bin"], "split-file", "conda/libexec/llvm/split-file"),
        (Some("build"), Some(22), &["usr/bin"], "llc", "build/llc"),
    ] {
        let expected = project.path(expected).canonicalize().unwrap();
        assert_eq!(resolve(&request(&project, llvm_bin, major, path), tool), Ok(expected));
    }
}

#[test]
fn a_choice_that_cannot_be_honoured_is_an_error_with_a_way_out() {
    let project = machine();
    project.script("broken/llc", "echo 'libLLVM.so: cannot open' >&2; exit 127");
    for (llvm_bin, major, path, words) in [
        (Some("usr"), None, &["usr/bin"][..], ["there is no llc in", "--llvm-bin"]),
        (Some("build"), None, &["usr/bin"], ["there is no opt in", "build or install it"]),
        (Some("broken"), None, &["usr/bin"], ["libLLVM.so: cannot open", "rebuild"]),
        (None, Some(21), &["usr/bin"], ["llc is LLVM 14.0.6", "apt-get install llvm-21"]),
        (None, None, &["nowhere"], ["no llc on PATH", "conda-forge"]),
    ] {
        let message = resolve(&request(&project, llvm_bin, major, path), "opt").unwrap_err();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}

#[test]
fn the_real_llc_is_described() {
    let request = ToolchainRequest { llvm_bin: Some(llvm_bin().into()), ..Default::default() };
    let toolchain = Toolchain::choose(&request, &engine(None, Starts::Plain)).unwrap();
    assert!(toolchain.to_string().starts_with("LLVM 22."));
    assert!(toolchain.version.targets.iter().any(|target| target == "amdgcn"));
}

#[test]
#[cfg(warm_start)]
fn the_version_is_remembered_until_the_tool_changes() {
    let project = Project::new();
    let request = ToolchainRequest { llvm_bin: Some(project.path("bin")), ..Default::default() };
    // The fake's version differs each time that it is asked.
    let version = || {
        let engine = engine(Some(project.cache_dir()), Starts::Plain);
        Toolchain::choose(&request, &engine).unwrap().to_string()
    };
    let [old, new] = ["-DBUILD=1", "-DBUILD=2"].map(|flags| {
        fake_llc(&project, flags);
        [version(), version()]
    });
    assert!(old[0] == old[1] && old[1] != new[0] && new[0] == new[1], "{old:?} {new:?}");
}
