//! No shortcut repeats what a second plain start would not.

use std::collections::HashSet;
use std::fs;

use atomcheck::engine::Output;

use super::{Call, Starts, engine, fake_llc, stdout};
use crate::support::{Project, llvm_bin, run};

/// llc prints the unnamed scope as its address.
const PRINTS_ADDRESS: &str = r#"--- |
  define void @f() { ret void }
  !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1)
  !1 = !DIFile(filename: "a.c", directory: "/")
  !2 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
...
---
name: f
body: |
  bb.0:
    S_ENDPGM 0, debug-location !DILocation(line: 1, scope: !2)
...
"#;

/// Runs `call` four times on one engine, which is enough for two jobs on one server.
fn repeated(project: &Project, call: &Call) -> [Output; 4] {
    let engine = engine(Some(project.cache_dir()), Starts::Warm);
    [(); 4].map(|()| call.on(&engine))
}

#[track_caller]
fn assert_varies(project: &Project, call: &Call) {
    let outputs = repeated(project, call);
    let distinct: HashSet<_> =
        outputs.iter().map(|output| (&output.stdout, &output.stderr)).collect();
    assert_eq!(distinct.len(), outputs.len(), "{outputs:?}");
}

#[test]
fn an_address_is_neither_cached_nor_shared_by_warm_jobs() {
    let project = Project::new();
    project.write("a.mir", PRINTS_ADDRESS);
    let command = "llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=none a.mir -o -";
    assert_varies(&project, &Call::new(&project, llvm_bin(), command));
}

#[test]
fn nor_is_one_on_stderr_wherever_it_points() {
    let project = Project::new();
    for flags in ["-pie", "-no-pie"] {
        let bin = fake_llc(&project, flags);
        // A number is a distance into the heap, in MiB.
        for place in ["stack", "mapping", "0", "40"] {
            assert_varies(&project, &Call::new(&project, &bin, &format!("llc -address {place}")));
        }
    }
}

#[test]
fn a_constant_that_looks_like_an_address_is_cached() {
    let project = Project::new();
    project.write(
        "a.ll",
        "@d = global double 0.0\nmodule asm \".quad 0x55ca87fddb30, 0x7f1234567890\"\n",
    );
    let outputs = repeated(&project, &Call::new(&project, llvm_bin(), "opt -S < a.ll"));
    assert!(stdout(&outputs[1]).contains("0x55ca87fddb30") && outputs[1].cached);
}

#[test]
fn what_reads_the_clock_is_not_cached() {
    let project = Project::new();
    project.write(
        "a.ll",
        "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] \
         [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]\n\
         define internal void @f() {\n  ret void\n}\n",
    );
    for command in [
        "llc -mtriple=x86_64-windows-msvc -filetype=obj -incremental-linker-compatible < a.ll",
        "llc -mtriple=powerpc64-ibm-aix < a.ll",
    ] {
        for output in repeated(&project, &Call::new(&project, llvm_bin(), command)) {
            assert!(output.status.success() && !output.cached, "{command}");
        }
    }
}

#[test]
fn a_build_that_measures_coverage_writes_its_profile_every_time() {
    for (flags, library_flags) in [("--coverage", "-O0"), ("", "--coverage")] {
        let project = Project::new();
        let call = Call::new(&project, &fake_llc(&project, flags), "llc -build");
        let library = ["-shared", "-fPIC", "-o", "bin/libfake.so", "bin/libfake.so.c"];
        run(project.command("cc").args(library).arg(library_flags)).exits(0);
        let engine = engine(Some(project.cache_dir()), Starts::Warm);
        for _ in 0..3 {
            call.on(&engine);
            let files = walkdir::WalkDir::new(project.path("")).into_iter().flatten();
            let mut profiles =
                files.filter(|file| file.path().extension() == Some("gcda".as_ref()));
            fs::remove_file(profiles.next().expect("a profile").path()).unwrap();
        }
    }
}
