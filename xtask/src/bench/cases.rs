//! What is timed, and against which peer.

use std::convert::identity;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::inputs::{self, HUGE, Inputs, MATRIX, SMALL, TENFOLD};
use super::measure::{Case, Side};
use crate::generated;
use crate::projects::{self, CLANG, LLD, MC_AND_TOOLS, MLIR};
use crate::tools::Tools;

const UPDATE_ANY: &str = "update_any_test_checks.py";
const PROJECT_SAMPLE: usize = 600;

#[derive(Clone, Copy, PartialEq)]
enum Cache {
    Cold,
    Cached,
}

/// Where a set of tests runs.
#[derive(Clone, Copy)]
enum Place {
    Copies,
    /// For random tests, which have inputs and local configurations.
    Checkout,
}

/// A named set of tests, as paths under `llvm/test`.
#[derive(Clone)]
struct Set(&'static str, Vec<PathBuf>);

#[derive(Clone, Copy)]
struct Bench<'a> {
    tools: &'a Tools,
    inputs: &'a Inputs,
}

pub fn all<'a>(tools: &'a Tools, inputs: &'a Inputs) -> Vec<Case<'a>> {
    use Cache::{Cached, Cold};
    let bench = Bench { tools, inputs };
    let small = Set("one small test", vec![SMALL.into()]);
    let matrix = Set("one test with 14 RUN lines", vec![MATRIX.into()]);
    let tenfold = Set("that test ten times as long", vec![TENFOLD.into()]);
    let huge = Set("one huge test", vec![HUGE.into()]);
    let legalizer = Set("memory-legalizer", inputs.memory_legalizer());
    let mix = Set("600 random tests", inputs.mix(600));

    let mut cases = Vec::new();
    for set in [&small, &matrix, &tenfold, &huge, &legalizer] {
        cases.push(bench.run(set, Cold, Place::Copies));
    }
    cases.push(bench.run(&mix, Cold, Place::Checkout));
    cases.extend([&small, &legalizer].map(|set| bench.run(set, Cached, Place::Copies)));
    cases.push(bench.run(&mix, Cached, Place::Checkout));
    cases.extend([&small, &matrix, &tenfold, &huge, &legalizer].map(|set| bench.update(set, Cold)));
    for (name, script) in [
        ("100 random llc tests", "update_llc_test_checks"),
        ("100 random opt tests", "update_test_checks"),
        ("100 random MIR tests", "update_mir_test_checks"),
        ("100 random analysis tests", "update_analyze_test_checks"),
    ] {
        cases.push(bench.update(&Set(name, inputs.generated_by(script, 100)), Cold));
    }
    cases.extend([
        bench.update_stale(generated::CC, 100, generated::without_next_lines),
        bench.update_stale(generated::MC, 30, generated::first_instructions),
        bench.update_stale(generated::MCA, 100, generated::without_next_lines),
        bench.update_stale(generated::KNOWN_BITS, 100, generated::without_next_lines),
        bench.update_mlir(),
    ]);
    cases.extend([bench.update(&legalizer, Cached), bench.daily_loop(&legalizer)]);

    let gfx942 = "llc -mtriple=amdgcn-amd-amdhsa -O0 -mcpu=gfx942 -mattr=+tgsplit";
    let shuffle = "CodeGen/X86/vector-shuffle-256-v16.ll";
    cases.extend([
        bench.filecheck("small", SMALL, "llc -mtriple=amdgcn -mcpu=gfx900", "GFX9"),
        bench.filecheck("literal", MATRIX, gfx942, "GFX942-TGSPLIT"),
        bench.filecheck("literal, ten times as long", TENFOLD, gfx942, "GFX942-TGSPLIT"),
        bench.filecheck("literal, failing", MATRIX, gfx942, "GFX942-NOTTGSPLIT"),
        bench.filecheck(
            "variables",
            "Transforms/InstCombine/icmp.ll",
            "opt -passes=instcombine -S",
            "CHECK",
        ),
        bench.filecheck(
            "regexes",
            shuffle,
            "llc -mtriple=x86_64-unknown-unknown -mattr=+avx",
            "ALL,AVX1OR2,AVX1",
        ),
    ]);
    for set in [&small, &tenfold, &legalizer] {
        cases.push(bench.diff(set));
        cases.extend(["matrix", "audit", "lint"].map(|command| bench.alone(command, set)));
    }
    cases
}

/// Tests that need `build`, a build tree of the checkout.
pub fn of_projects<'a>(tools: &'a Tools, inputs: &'a Inputs, build: &Path) -> Vec<Case<'a>> {
    let bench = Bench { tools, inputs };
    let mut cases = Vec::new();
    for project in [MLIR, MC_AND_TOOLS, CLANG, LLD] {
        let tests = project.sample(tools, PROJECT_SAMPLE);
        for cache in [Cache::Cold, Cache::Cached] {
            let ours = projects::atomcheck(tools, build, &bench.cache(), &tests);
            let peer = projects::lit(tools, build, &tests);
            cases.push(Case {
                name: name("run", cache, &format!("{} random {} tests", tests.len(), project.name)),
                ours: bench.side(&[], identity, cache, vec![ours]),
                peer: Some(("lit", bench.side(&[], identity, Cache::Cached, vec![peer]))),
            });
        }
    }
    cases
}

/// `tools` has a statically linked llc, which starts faster than one that loads libLLVM.
pub fn of_static_llc<'a>(tools: &'a Tools, inputs: &'a Inputs) -> Vec<Case<'a>> {
    let bench = Bench { tools, inputs };
    let legalizer = Set("static llc, memory-legalizer", inputs.memory_legalizer());
    let random =
        Set("static llc, 300 random llc tests", inputs.generated_by("update_llc_test_checks", 300));
    vec![
        bench.run(&legalizer, Cache::Cold, Place::Copies),
        bench.run(&random, Cache::Cold, Place::Checkout),
        bench.run(&legalizer, Cache::Cached, Place::Copies),
    ]
}

impl<'a> Bench<'a> {
    fn run(self, set: &Set, cache: Cache, place: Place) -> Case<'a> {
        let (tests, copied) = match place {
            Place::Copies => (self.inputs.tests(), &set.1[..]),
            Place::Checkout => (self.tools.tests(), &[][..]),
        };
        let ours = self.side(copied, identity, cache, vec![self.atomcheck("run", &tests, set)]);
        let peer = self.side(copied, identity, Cache::Cached, vec![self.tools.lit(&tests, &set.1)]);
        Case { name: name("run", cache, set.0), ours, peer: Some(("lit", peer)) }
    }

    fn update(self, set: &Set, cache: Cache) -> Case<'a> {
        let ours = vec![self.atomcheck("update", &self.inputs.tests(), set)];
        let ours = self.side(&set.1, identity, cache, ours);
        let peer = self.side(&set.1, identity, Cache::Cached, vec![self.update_any(set)]);
        Case { name: name("update", cache, set.0), ours, peer: Some(("update_any", peer)) }
    }

    fn update_stale(
        self,
        kind: generated::Kind,
        size: usize,
        edit: fn(String) -> String,
    ) -> Case<'a> {
        self.stale_case(&Set(kind.name, kind.tests(&self.tools.tests()).take(size).collect()), edit)
    }

    fn stale_case(self, set: &Set, edit: fn(String) -> String) -> Case<'a> {
        let ours = vec![self.atomcheck("update", &self.inputs.tests(), set)];
        let peer = self.side(&set.1, edit, Cache::Cached, vec![self.update_any(set)]);
        Case {
            name: format!("`update`, cold, {} stale {} tests", set.1.len(), set.0),
            ours: self.side(&set.1, edit, Cache::Cold, ours),
            peer: Some(("update_any", peer)),
        }
    }

    /// `update_any` does not know MLIR's script, which reads the tool's output from a pipe.
    fn update_mlir(self) -> Case<'a> {
        let script = self.tools.llvm_src.join(generated::MLIR.script);
        let mut peer = Command::new("sh");
        peer.current_dir(self.inputs.tests()).env("PATH", self.tools.search_path());
        let in_parallel = format!("xargs -0 -n3 -P{} sh -c", self.tools.jobs);
        peer.args(["-c", &format!("printf '%s\\0' \"$@\" | {in_parallel}; true"), "sh"]);
        let mut set = Set(generated::MLIR.name, Vec::new());
        for test in generated::MLIR.tests(&self.tools.tests()) {
            let text = self.inputs.read(&test).unwrap_or_default();
            if let Some(producer) = generated::mlir_producer(&text) {
                peer.arg(format!("{producer} | python3 \"$1\" -i --source \"$0\""));
                peer.args([&test, &script]);
                set.1.push(test);
            }
        }
        let edit = generated::without_every_second_check;
        let peer = self.side(&set.1, edit, Cache::Cached, vec![peer]);
        Case { peer: Some(("its script", peer)), ..self.stale_case(&set, edit) }
    }

    fn daily_loop(self, set: &Set) -> Case<'a> {
        let tests = self.inputs.tests();
        let ours = ["run", "update", "run"].map(|command| self.atomcheck(command, &tests, set));
        let peer = vec![
            self.tools.lit(&tests, &set.1),
            self.update_any(set),
            self.tools.lit(&tests, &set.1),
        ];
        Case {
            name: name("run, update, run", Cache::Cold, set.0),
            ours: self.side(&set.1, inputs::make_stale, Cache::Cold, ours.into()),
            peer: Some((
                "lit, update_any, lit",
                self.side(&set.1, inputs::make_stale, Cache::Cached, peer),
            )),
        }
    }

    fn filecheck(self, name: &str, test: &'a str, producer: &'a str, prefixes: &str) -> Case<'a> {
        let (checks, input) =
            (self.inputs.tests().join(test), self.inputs.scratch(&format!("{name}.out")));
        let side = |bin: &Path| {
            let mut command = Command::new(bin.join("FileCheck"));
            command
                .arg(&checks)
                .arg("--input-file")
                .arg(&input)
                .arg(format!("--check-prefixes={prefixes}"));
            let input = input.clone();
            let reset = move || {
                if input.exists() { Ok(()) } else { self.produce(test, producer, &input) }
            };
            Side { reset: Box::new(reset), commands: vec![command], is_cached: true }
        };
        let (ours, peer) = (side(&self.tools.our_bin), side(&self.tools.llvm_bin));
        Case { name: format!("`FileCheck`, {name}"), ours, peer: Some(("FileCheck", peer)) }
    }

    fn produce(self, test: &str, producer: &str, output: &Path) -> Result<()> {
        self.inputs.copy(&[test.into()], identity)?;
        let words: Vec<&str> = producer.split(' ').collect();
        let mut command = Command::new(self.tools.llvm_bin.join(words[0]));
        command
            .args(&words[1..])
            .stdin(File::open(self.inputs.tests().join(test))?)
            .stdout(File::create(output)?);
        ensure!(command.status()?.success(), "{producer} failed on {test}");
        Ok(())
    }

    fn diff(self, set: &Set) -> Case<'a> {
        let mut case = self.alone("diff", set);
        let selection = set.1.clone();
        case.ours.reset = Box::new(move || {
            self.inputs.copy(&selection, |text| {
                text.replace("NEXT:    s_wait", "NEXT:    s_nop 0 ; s_wait")
            })?;
            self.inputs.commit()?;
            self.inputs.copy(&selection, identity)
        });
        let mut git = Command::new("git");
        git.current_dir(self.inputs.tests()).args(["diff", "HEAD"]).args(&set.1);
        case.peer = Some(("git diff", self.side(&[], identity, Cache::Cached, vec![git])));
        case
    }

    fn alone(self, command: &str, set: &Set) -> Case<'a> {
        let ours = self.side(
            &set.1,
            identity,
            Cache::Cached,
            vec![self.atomcheck(command, &self.inputs.tests(), set)],
        );
        Case { name: format!("`{command}`, {}", set.0), ours, peer: None }
    }

    /// Each repeat starts from fresh copies of `copied`, and a cold one from an empty cache.
    fn side(
        self,
        copied: &[PathBuf],
        edit: fn(String) -> String,
        cache: Cache,
        commands: Vec<Command>,
    ) -> Side<'a> {
        let copied = copied.to_vec();
        let reset = move || {
            if cache == Cache::Cold && self.cache().exists() {
                fs::remove_dir_all(self.cache())?;
            }
            self.inputs.copy(&copied, edit)
        };
        Side { reset: Box::new(reset), commands, is_cached: cache == Cache::Cached }
    }

    fn atomcheck(self, command: &str, tests: &Path, set: &Set) -> Command {
        let mut atomcheck = self.tools.atomcheck(command, &self.cache());
        atomcheck.current_dir(tests).args(&set.1);
        atomcheck
    }

    fn update_any(self, set: &Set) -> Command {
        let mut script = Command::new(self.tools.llvm_src.join("llvm/utils").join(UPDATE_ANY));
        script.arg(format!("-j{}", self.tools.jobs)).arg("--path").arg(&self.tools.llvm_bin);
        script.current_dir(self.inputs.tests()).args(&set.1);
        script
    }

    fn cache(self) -> PathBuf {
        self.inputs.scratch("cache")
    }
}

fn name(commands: &str, cache: Cache, subject: &str) -> String {
    format!("`{commands}`, {}, {subject}", if cache == Cache::Cold { "cold" } else { "cached" })
}
