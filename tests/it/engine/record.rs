//! The cache follows what a command did to files, whatever the tool.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use atomcheck::engine::Status;
use proptest::prelude::{Just, Strategy, prop_assert_eq, prop_oneof};
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::{Call, Starts, cached, engine, file_tool, stdout};
use crate::support::{Project, llvm_bin, run, wait_until};

/// `first` comes before `second` on a search path.
const PATHS: &[&str] = &["a", "b", "first", "first/h", "second", "second/h", "out"];
/// `include` reads the file that another names. The first two have the same size.
const TEXTS: &[&str] = &["a", "b", "first/h", ""];
/// Names that the key does not see, so that only the record can notice a change, and some that it sees.
const COMMANDS: &[&str] = &[
    "include a",
    "include b",
    "read-in-thread a",
    "search first/h second/h",
    "stat first/h lstat first",
    "lstat a resolve b resolve first/h",
    "list first list .",
    "copy first/h out",
    "copy a b read b",
    "write out x read a",
    "create out x read out",
    "patch a y",
    "append out z",
    "replace out r stat out",
    "replace first/h r read second/h",
    "rename a out",
    "rename first second",
    "remove first/h remove first",
    "mkdir first write first/h new list first",
    "chmod a",
];

#[derive(Clone, Debug)]
enum Step {
    Write(&'static str, &'static str),
    MakeFolder(&'static str),
    Link(&'static str, &'static str),
    HardLink(&'static str, &'static str),
    MakeExecutable(&'static str),
    Remove(&'static str),
    Run,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let path = || select(PATHS);
    let step = prop_oneof![
        4 => (path(), select(TEXTS)).prop_map(|(path, text)| Step::Write(path, text)),
        1 => path().prop_map(Step::MakeFolder),
        1 => (path(), path()).prop_map(|(path, target)| Step::Link(path, target)),
        1 => (path(), path()).prop_map(|(path, target)| Step::HardLink(path, target)),
        1 => path().prop_map(Step::MakeExecutable),
        2 => path().prop_map(Step::Remove),
        8 => Just(Step::Run),
    ];
    proptest::collection::vec(step, 12..24)
}

/// A step that is impossible in this tree changes nothing.
fn edit(tree: &Path, step: &Step) {
    let cleared = |path| {
        let path = tree.join(path);
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        path
    };
    let _ = match *step {
        Step::Write(path, text) => fs::write(tree.join(path), text),
        Step::MakeFolder(path) => fs::create_dir(cleared(path)),
        Step::Link(path, target) => symlink(target, cleared(path)),
        Step::HardLink(path, target) => fs::hard_link(tree.join(target), cleared(path)),
        Step::MakeExecutable(path) => {
            fs::set_permissions(tree.join(path), Permissions::from_mode(0o755))
        }
        Step::Remove(path) => fs::metadata(cleared(path)).map(drop),
        Step::Run => Ok(()),
    };
}

fn contents(tree: &Path) -> BTreeMap<PathBuf, (u32, Option<Vec<u8>>)> {
    let entries = walkdir::WalkDir::new(tree).into_iter().map(Result::unwrap);
    let describe = |entry: walkdir::DirEntry| {
        let facts = (entry.metadata().unwrap().mode(), fs::read(entry.path()).ok());
        (entry.path().strip_prefix(tree).unwrap().to_owned(), facts)
    };
    entries.map(describe).collect()
}

#[test]
fn whatever_is_edited_added_removed_or_shadowed_no_hit_is_stale() {
    let project = Project::new();
    let bin = file_tool(&project);
    let caching = engine(Some(project.cache_dir()), Starts::Warm);
    let plain = engine(None, Starts::Plain);
    let trees = ["cached/tree", "plain/tree"].map(|tree| project.path(tree));
    let config = Config { cases: 200, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::default()));
    let agrees = |(command, steps): (&str, Vec<Step>)| {
        for tree in &trees {
            let _ = fs::remove_dir_all(tree);
            ["first", "second"].iter().for_each(|it| fs::create_dir_all(tree.join(it)).unwrap());
            [("a", "b"), ("second/h", "a")]
                .iter()
                .for_each(|it| edit(tree, &Step::Write(it.0, it.1)));
        }
        let calls = trees
            .clone()
            .map(|cwd| Call { cwd, ..Call::new(&project, &bin, &format!("tool {command}")) });
        for step in [Step::Run].iter().chain(&steps) {
            trees.iter().for_each(|tree| edit(tree, step));
            if let Step::Run = step {
                let (ours, real) = (calls[0].on(&caching), calls[1].on(&plain));
                prop_assert_eq!((stdout(&ours), &ours.status), (stdout(&real), &real.status));
                prop_assert_eq!(contents(&trees[0]), contents(&trees[1]));
            }
        }
        Ok(())
    };
    runner.run(&(select(COMMANDS), steps()), agrees).unwrap();
    let counters = caching.counters();
    assert!(counters.cached > 500 && counters.warm > 300, "{counters:?}");
}

#[test]
fn what_no_record_can_stand_for_always_runs() {
    let project = Project::new();
    let bin = file_tool(project.write("a", ""));
    let engine = engine(Some(project.cache_dir()), Starts::Warm);
    for action in [
        "clock",
        "random",
        "random open a",
        "socket",
        "spawn",
        "lock a",
        "chdir bin",
        "open /dev/urandom",
        "open /proc/uptime",
        "open /proc/cpuinfo",
        "open /usr/../proc/uptime",
    ] {
        let call = Call::new(&project, &bin, &format!("tool {action}"));
        for output in [call.on(&engine), call.on(&engine)] {
            assert!(output.status.success() && !output.cached && output.may_vary, "{action}");
        }
    }
}

#[test]
fn the_date_of_a_file_counts_where_it_shows() {
    let project = Project::new();
    let bin = file_tool(project.write("a", ""));
    for (command, counts) in
        [("tool date-of a", true), ("tool day-of a", true), ("tool stat a read a", false)]
    {
        let call = Call::new(&project, &bin, command);
        let run_dated = |seconds| {
            let date = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
            File::open(project.path("a")).unwrap().set_modified(date).unwrap();
            cached(&project, &call).cached
        };
        let hits = [1_700_000_000, 1_700_000_000, 1_700_000_001].map(run_dated);
        assert_eq!(hits, [false, true, !counts], "{command}");
    }
}

#[test]
fn dates_count_where_a_command_compares_them() {
    for line in [
        "test %s -nt %S/dep.h",
        "clang -cc1 -fsyntax-only -Werror %s",
        "cp %S/old.a %t.a && llvm-ar ruU %t.a %S/dep.h && llvm-ar p %t.a | grep old",
    ] {
        let project = Project::new();
        let date = |seconds| {
            let date = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
            File::open(project.path("dep.h")).unwrap().set_modified(date).unwrap();
        };
        project.write("a.c", format!("// RUN: {line}\n#pragma GCC dependency \"dep.h\"\n"));
        project.write("dep.h", "old");
        date(2000);
        run(project.command(llvm_bin().join("llvm-ar")).args(["rcU", "old.a", "dep.h"])).exits(0);
        project.write("dep.h", "new");
        date(1000);
        project.atomcheck("run a.c").exits(0);
        date(4_000_000_000);
        project.atomcheck("run a.c").exits(1);
    }
}

#[test]
fn a_replayed_change_of_mode_leaves_the_file_in_place() {
    let project = Project::new();
    project.write("a.test", "RUN: chmod 600 %S/a.h").write("a.h", "text");
    let file = File::open(project.path("a.h")).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    for hits in ["0 cached", "1 cached"] {
        file.set_permissions(Permissions::from_mode(0o644)).unwrap();
        project.atomcheck("run a.test").exits(0).says(hits);
        let now = project.path("a.h").metadata().unwrap();
        let inode = file.metadata().unwrap().ino();
        assert_eq!((now.mode() & 0o777, now.mtime(), now.ino()), (0o600, 0, inode));
    }
}

#[test]
fn the_inode_of_a_file_counts_where_it_shows() {
    let project = Project::new();
    let text = "void f(void) {\n#pragma omp target\n  ;\n}\n";
    for (flags, counts) in [("-fopenmp -fopenmp-targets=x86_64-pc-linux-gnu", true), ("-w", false)]
    {
        let command = format!("clang -cc1 {flags} -emit-llvm-bc -o - a.c");
        let call = Call::new(project.write("a.c", text), llvm_bin(), &command);
        assert_eq!([(); 2].map(|()| cached(&project, &call).cached), [false, true]);
        // As `git checkout` does.
        fs::rename(project.write("new", text).path("new"), project.path("a.c")).unwrap();
        assert_eq!(cached(&project, &call).cached, !counts, "{command}");
    }
}

#[test]
fn a_warm_job_that_runs_again_finds_its_files_as_they_were() {
    let project = Project::new();
    let bin = file_tool(&project);
    let warm = engine(None, Starts::Warm);
    let call = Call::new(&project, &bin, "tool append log x create new x crash");
    for runs in 1..4 {
        let output = call.on(&warm);
        assert_eq!(
            (stdout(&output), &output.status),
            ("0\n0\n", &Status::Signalled(libc::SIGABRT))
        );
        assert_eq!(project.read("log"), "x".repeat(runs));
        fs::remove_file(project.path("new")).unwrap();
    }
}

#[test]
fn a_process_that_outlives_its_command_can_still_use_files() {
    let project = Project::new();
    let bin = file_tool(&project);
    let engine = engine(Some(project.cache_dir()), Starts::Warm);
    for round in ["plain", "warm"] {
        Call::new(&project, &bin, &format!("tool daemon {round} {round}.copy")).on(&engine);
        project.write(round, "text");
        wait_until("the copy", || project.path(format!("{round}.copy")).exists());
    }
    assert_eq!(engine.counters().warm, 1);
}

#[test]
fn a_chain_of_object_tools_is_cached_through_its_temporary_files() {
    let project = Project::new();
    project.write("name.inc", "old:\n").write(
        "a.s",
        "# RUN: llvm-mc -triple=x86_64 -filetype=obj -I %S %s -o %t.o\n\
         # RUN: llvm-objcopy --prefix-symbols=x %t.o\n\
         # RUN: llvm-ar rc %t.a %t.o\n\
         # RUN: llvm-nm %t.a | FileCheck %s\n\
         # CHECK: t xold\n.include \"name.inc\"\n",
    );
    project.atomcheck("run a.s").exits(0).says("4 commands started");
    project.atomcheck("run a.s").exits(0).says("0 commands started, 4 cached");
    project.write("name.inc", "new:\n").atomcheck("run a.s").exits(1).says("xnew");
}

#[test]
fn clang_notices_a_header_that_shadows_another_and_one_that_was_touched() {
    let project = Project::new();
    project.write("second/h.h", "#define N 7\n").write("first/.keep", "").write(
        "a.c",
        "// RUN: clang -S -emit-llvm -I %S/first -I %S/second %s -o - | FileCheck %s\n\
         // RUN: clang -cc1 -emit-pch -x c-header %S/second/h.h -o %t\n\
         // RUN: clang -cc1 -include-pch %t -I %S/second -fsyntax-only %s\n\
         // CHECK: ret i32 7\n#include \"h.h\"\nint f(void) { return N; }\n",
    );
    project.atomcheck("run --explain a.c").exits(0).says("2 started warm");
    project.atomcheck("run a.c").exits(0).says("0 commands started, 3 cached");
    // The precompiled header holds the date, and Clang would reject an old one.
    let header = File::open(project.path("second/h.h")).unwrap();
    header.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    project.atomcheck("run a.c").exits(0).says("2 commands started, 1 cached");
    project.write("first/h.h", "#define N 8\n").atomcheck("run a.c").exits(1).says("i32 8");
}
