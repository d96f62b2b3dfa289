//! Holds a test's assembly against the memory model.
//!
//! For each function and RUN line, `listing` finds the assembly, `align` pairs its instructions
//! with the IR's operations, `check` holds each pair against the model, and `judge` decides what of
//! that is certain.

mod align;
mod check;
mod cost;
mod finding;
mod judge;
mod listing;
mod reason;
mod waiver;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ir::{self, Module, Operation};
use super::model::{LlcArguments, Llvm, Target};
use super::program::{Line, Program};
use crate::expected::{self, Expectations};
use crate::runner::Captured;
use crate::shell::Invocation;
use crate::suite::{self, Feed, FeedId, PrefixFilter, Test};
use check::Checker;
use reason::Reason;

pub use finding::{Audit, Pair, Unjudged, Violation};
pub use waiver::{WaiverUse, check_waivers, waiver_uses};

/// The violations that fail `run`: those of the RUN lines that `prefixes` selects, less the waived
/// ones. There are none unless the suite has `audit = true`.
pub fn gate(test: &Test, text: &[u8], prefixes: &PrefixFilter) -> Vec<Violation> {
    let Some(mut feeds) = gated_feeds(test, text) else {
        return Vec::new();
    };
    feeds.retain(|feed| prefixes.selects(feed.prefixes()));
    violations_in(test, text, &feeds)
}

/// The violations that [`gate`] finds in `new` and did not find in `old`.
pub fn newly_violated(test: &Test, old: &[u8], new: &[u8]) -> Vec<Violation> {
    let Some(feeds) = gated_feeds(test, new) else {
        return Vec::new();
    };
    let mut violations = violations_in(test, new, &feeds);
    if !violations.is_empty() {
        // Lines move and prefixes are regrouped, but the RUN line and the operation stay.
        let identity =
            |v: &Violation| (v.pair.function.clone(), v.pair.run_line, v.operation.clone(), v.rule);
        let known: FxHashSet<_> = violations_in(test, old, &feeds).iter().map(identity).collect();
        violations.retain(|violation| !known.contains(&identity(violation)));
    }
    violations
}

/// The feeds of `text`, if the suite has `audit = true`.
fn gated_feeds(test: &Test, text: &[u8]) -> Option<Vec<Feed>> {
    let is_gated = test.suite.config.as_ref().is_some_and(|config| config.audit);
    // RUN lines that do not parse have failed the test already.
    is_gated.then(|| suite::feeds(test, text).unwrap_or_default())
}

fn violations_in(test: &Test, text: &[u8], feeds: &[Feed]) -> Vec<Violation> {
    Subject::new(test, text, feeds, None).audit_checks().violations
}

/// One test, read as far as the audit needs.
pub struct Subject<'t> {
    test: &'t Test,
    llvm: Llvm,
    is_generated: bool,
    compilations: Vec<Compilation<'t>>,
    /// Only those with an operation that the memory model speaks of.
    functions: Vec<(expected::Function<'t>, ir::Function<'t>)>,
    /// The names that several parts of a `split-file` test define.
    namesakes: FxHashSet<String>,
}

/// A FileCheck call that reads AMDGPU assembly.
struct Compilation<'t> {
    feed: &'t Feed,
    llc: LlcArguments,
    /// Something else stands between the test and llc, or between llc and FileCheck.
    is_rewritten: bool,
}

/// The functions of one output of the compiler.
type Listings<'a> = FxHashMap<&'a [u8], Vec<Line<'a>>>;

impl<'t> Compilation<'t> {
    fn new(feed: &'t Feed, module: &Module<'_>) -> Option<Self> {
        let invocation =
            |stage: &Vec<String>| Invocation::new(stage.iter().map(Into::into).collect());
        let stages: Vec<Invocation> = feed.producers.iter().map(invocation).collect();
        let is = |stage: &Invocation, tool: &str| {
            let version = stage.name().strip_prefix(tool);
            !stage.is_negated()
                && version.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        let arguments = &stages.iter().find(|stage| is(stage, "llc"))?.argv[1..];
        let arguments: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
        let llc = LlcArguments::parse(&arguments, module.triple);
        let is_faithful = |stage| ["llc", "llvm-as", "cat"].iter().any(|tool| is(stage, tool));
        let is_rewritten = !stages.iter().all(is_faithful);
        (llc.emits_amdgpu_assembly() && !feed.negated).then_some(Self { feed, llc, is_rewritten })
    }
}

impl<'t> Subject<'t> {
    /// `llvm` overrides the suite's version.
    pub fn new(test: &'t Test, text: &'t [u8], feeds: &'t [Feed], llvm: Option<Llvm>) -> Self {
        let module = Module::parse(text);
        let compilations: Vec<_> =
            feeds.iter().filter_map(|feed| Compilation::new(feed, &module)).collect();
        let defined =
            if compilations.is_empty() { Vec::new() } else { Expectations::parse(text).functions };
        let mut seen = FxHashSet::default();
        let names = defined.iter().filter(|it| it.source.is_some()).map(|it| &*it.name);
        let namesakes = names.filter(|name| !seen.insert(*name)).map(str::to_owned).collect();
        let read = |function: expected::Function<'t>| {
            let ir = ir::Function::parse(function.source?, function.line, &module);
            ir.operations.iter().any(Operation::is_audited).then_some((function, ir))
        };
        let configured = test.suite.config.as_ref().and_then(|config| config.llvm);
        Self {
            test,
            llvm: llvm.or(configured.map(Llvm::nearest)).unwrap_or_default(),
            is_generated: update_tool::is_generated(text),
            compilations,
            functions: defined.into_iter().filter_map(read).collect(),
            namesakes,
        }
    }

    /// Leaves out the functions whose name is not `wanted`.
    pub fn retain(&mut self, wanted: impl Fn(&str) -> bool) {
        self.functions.retain(|(function, _)| wanted(&function.name));
    }

    /// The version of the rules that the test is held to.
    pub fn llvm(&self) -> Llvm {
        self.llvm
    }

    /// The FileCheck calls whose input [`Self::audit_outputs`] can use.
    pub fn wanted(&self) -> Vec<FeedId> {
        let usable = self
            .compilations
            .iter()
            .filter(|each| !each.is_rewritten && !self.functions.is_empty());
        usable.map(|compilation| compilation.feed.id).collect()
    }

    /// Judges the assembly that the CHECK lines expect.
    pub fn audit_checks(&self) -> Audit {
        self.audit(None)
    }

    /// Judges the assembly that the compiler has emitted.
    pub fn audit_outputs(&self, outputs: &[Captured]) -> Audit {
        self.audit(Some(
            &outputs
                .iter()
                .map(|output| (output.id, listing::from_output(&output.input)))
                .collect(),
        ))
    }

    fn audit(&self, outputs: Option<&FxHashMap<FeedId, Listings<'_>>>) -> Audit {
        let audit_function = |(function, ir): &(expected::Function<'_>, ir::Function<'_>)| {
            let mut audit = Audit::default();
            for compilation in &self.compilations {
                let checks: Vec<_> = function.expected_by(compilation.feed.prefixes()).collect();
                let pair = || {
                    self.pair(function, compilation.feed, checks.first().map(|check| check.prefix))
                };
                let mut judge =
                    |lines: &[Line<'_>]| self.judge(ir, compilation, lines, pair, &mut audit);
                let outcome = match outputs {
                    _ if compilation.is_rewritten => Err(Reason::Rewritten),
                    _ if self.namesakes.contains(&*function.name) => Err(Reason::Namesake),
                    None => listing::from_checks(&checks, self.is_generated)
                        .and_then(|lines| judge(&lines)),
                    Some(outputs) => (outputs.get(&compilation.feed.id))
                        .and_then(|listings| listings.get(function.name.as_bytes()))
                        .map_or(Err(Reason::NoOutput), |lines| judge(lines)),
                };
                match outcome {
                    Ok(()) => audit.judged += 1,
                    Err(reason) => audit.unjudged.push(Unjudged { pair: pair(), reason }),
                }
            }
            audit
        };
        let mut audit =
            self.functions.par_iter().map(audit_function).reduce(Audit::default, Audit::merge);
        waiver::waive(&mut audit, &self.test.suite);
        audit
    }

    /// Without checks, a pair goes by the last of its RUN line's prefixes, the most specific.
    fn pair(&self, function: &expected::Function<'_>, feed: &Feed, prefix: Option<&str>) -> Pair {
        Pair {
            file: self.test.display_path().to_string_lossy().into_owned(),
            function: function.name.to_string(),
            prefix: prefix
                .or(feed.prefixes().last().map(String::as_str))
                .unwrap_or_default()
                .to_owned(),
            run_line: feed.line,
        }
    }

    /// Adds what is wrong with one pair to `audit`, or tells why the pair is not judged.
    fn judge(
        &self,
        function: &ir::Function<'_>,
        compilation: &Compilation<'_>,
        lines: &[Line<'_>],
        pair: impl Fn() -> Pair,
        audit: &mut Audit,
    ) -> Result<(), Reason> {
        let target =
            Target::new(&compilation.llc, function, self.llvm).ok_or(Reason::UnknownProcessor)?;
        let program = Program::parse(lines).map_err(|_| Reason::UnknownJump)?;
        let checker = Checker::new(function, &program, &target);
        let verdict = judge::judge(&checker)?;
        if !verdict.faults.is_empty() && listing::has_wildcards(lines) {
            return Err(Reason::PartialChecks);
        }
        for fault in &verdict.faults {
            let list =
                if fault.breach.is_warning { &mut audit.warnings } else { &mut audit.violations };
            list.push(Violation::new(pair(), fault, &checker));
        }
        let has_failed = verdict.faults.iter().any(|fault| !fault.breach.is_warning);
        verdict.doubt.filter(|_| !has_failed).map_or(Ok(()), Err)
    }
}
