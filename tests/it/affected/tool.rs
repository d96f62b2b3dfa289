//! A small tool in a build tree, which is rebuilt with one more edit each time.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::{Project, Ran, run};

/// Each edit, in order. All but the first change what the task of the same name does or could do.
#[rustfmt::skip]
pub const EDITS: [&str; 23] = [
    "moves", "instruction", "constant", "string", "jump_table", "vtable", "table", "biased_table",
    "names", "inline_function", "added_function", "removed_function", "variable", "split_variable",
    "line_numbers", "rare_path", "handler", "threaded", "main_data", "option", "initialiser",
    "thread_local_value", "dependency",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Linking {
    Archive,
    /// The archive is left in `lib/`, as in LLVM's build.
    SharedLibrary,
    /// `lib/` keeps the archive of the first build.
    StaleArchive,
    NoArchive,
}

pub struct Tool {
    pub project: Project,
    linking: Linking,
    /// For the compiler and the linker.
    flags: &'static str,
    made: BTreeSet<&'static str>,
}

pub fn tasks() -> impl Iterator<Item = &'static str> {
    EDITS[1..].iter().copied().chain(["tail", "inline_too"])
}

impl Tool {
    /// Each task has a test, which leaves the tool's output beside itself.
    pub fn new(linking: Linking, flags: &'static str) -> Self {
        let project = Project::new();
        project
            .write("main.cpp", include_str!("main.cpp"))
            .write("tasks.cpp", include_str!("tasks.cpp"))
            .write("tasks.h", include_str!("tasks.h"))
            .write("dependency.c", include_str!("dependency.c"))
            .write("build/bin/.keep", "")
            .write("build/lib/.keep", "");
        let tool = Self { project, linking, flags, made: BTreeSet::new() };
        tasks().for_each(|task| tool.add_test(task));
        tool.build(None);
        tool
    }

    pub fn add_test(&self, task: &str) {
        let test = format!("; RUN: %S/../build/bin/tool {task} > %s.out\n");
        self.project.write(format!("tests/{task}.ll"), test);
    }

    pub fn edit(&mut self, edit: &'static str) {
        self.made.insert(edit);
        self.build(Some(edit));
    }

    pub fn undo(&mut self, edit: &'static str) {
        self.made.remove(edit);
        self.build(Some(edit));
    }

    pub fn shell(&self, script: &str) {
        run(self.project.command("sh").args(["-ec", script])).exits(0);
    }

    fn build(&self, edit: Option<&str>) {
        let define = |edit: &str| {
            format!("-D{}={}", edit.to_uppercase(), u8::from(self.made.contains(edit)))
        };
        let flags = format!("-fPIC {} {}", self.flags, EDITS.map(define).join(" "));
        let mut script = Vec::new();
        if matches!(edit, None | Some("dependency")) {
            script
                .push(format!("cc {flags} -shared -s dependency.c -o build/lib/libdependency.so"));
        }
        if matches!(edit, None | Some("main_data")) {
            script.push(format!("c++ {flags} -c main.cpp"));
        }
        script.push(format!("c++ {flags} -c tasks.cpp"));
        if self.linking != Linking::NoArchive
            && (edit.is_none() || self.linking != Linking::StaleArchive)
        {
            script.push("rm -f build/lib/libtasks.a; ar rc build/lib/libtasks.a tasks.o".into());
        }
        let libraries = "-pthread -Lbuild/lib -ldependency '-Wl,-rpath,$ORIGIN/../lib'";
        let mut tasks = "tasks.o";
        if self.linking == Linking::SharedLibrary {
            script
                .push(format!("c++ {flags} -shared tasks.o {libraries} -o build/lib/libtasks.so"));
            tasks = "-ltasks";
        }
        script.push(format!("c++ {flags} main.o {tasks} {libraries} -o build/bin/tool"));
        self.shell(&script.join("\n"));
    }

    /// Runs the tests with `--affected`, and checks each output against a real run. Also gives the tasks
    /// that were started.
    #[track_caller]
    pub fn run_affected(&self) -> (BTreeSet<&'static str>, Ran) {
        let ran = self.project.atomcheck("run --affected --explain -j2 tests").exits(0);
        for task in tasks() {
            let real = run(Command::new(self.project.path("build/bin/tool")).arg(task)).exits(0);
            let given = self.project.read(format!("tests/{task}.ll.out"));
            assert_eq!(given, real.stdout, "{task} after {:?}:\n{}", self.made, ran.stderr);
        }
        let was_started = |task: &&str| ran.stderr.contains(&format!("tool {task}: started"));
        (tasks().filter(was_started).collect(), ran)
    }
}
