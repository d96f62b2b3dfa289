//! Holds a test's assembly against the memory model.
//!
//! For each function and RUN line, `listing` finds the assembly, `align` pairs its instructions
//! with the IR's operations, `check` holds each pair against the model, and `judge` decides what of
//! that is certain.

mod align;
mod ambiguity;
mod check;
mod compilation;
mod cost;
mod judge;
mod listing;
mod reason;
mod violation;
mod waiver;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ir::{self, Module, Operation};
use super::model::{Llvm, Subtarget};
use super::program::{AsmLine, Program};
use crate::runner::Captured;
use crate::suite::{Parsed, PrefixFilter, Test};
use check::Checker;
use compilation::Compilation;
use listing::Author;
use reason::Reason;
use testfile::expected::{self, Blocks};
use testfile::{Feed, FeedId};

pub use reason::OutOfScope;
pub use violation::{Audit, Pair, Unjudged, Violation};
pub use waiver::{WaiverUse, check_waivers, waiver_uses};

/// The audit that `run` makes of the RUN lines that `prefixes` selects. It is empty unless the
/// suite has `audit = true`.
pub fn gate(parsed: &Parsed, prefixes: &PrefixFilter) -> Audit {
    let Some(feeds) = gated_feeds(parsed) else {
        return Audit::default();
    };
    let selected = feeds.iter().filter(|feed| prefixes.selects(feed.prefixes()));
    Subject::new(parsed, selected, None).audit_checks()
}

/// The violations that [`gate`] finds in `new` and did not find in `old`.
pub fn newly_violated(old: &Parsed, new: &Parsed) -> Vec<Violation> {
    let Some(feeds) = gated_feeds(new) else {
        return Vec::new();
    };
    let mut violations = Subject::new(new, feeds, None).audit_checks().violations;
    if !violations.is_empty() {
        // Lines move and prefixes are regrouped, but the RUN line and the operation stay.
        let identity =
            |v: &Violation| (v.pair.function.clone(), v.pair.run_line, v.operation.clone(), v.rule);
        let before = Subject::new(old, feeds, None).audit_checks().violations;
        let known: FxHashSet<_> = before.iter().map(identity).collect();
        violations.retain(|violation| !known.contains(&identity(violation)));
    }
    violations
}

/// The feeds of a test, if its suite has `audit = true`.
fn gated_feeds<'p>(parsed: &'p Parsed) -> Option<&'p [Feed]> {
    let is_gated = parsed.test.suite.config.as_ref().is_some_and(|config| config.audit);
    // RUN lines that do not parse have failed the test already.
    is_gated.then(|| parsed.feeds().unwrap_or_default())
}

/// One test, read as far as the audit needs.
pub struct Subject<'t> {
    test: &'t Test,
    llvm: Llvm,
    author: Author,
    compilations: Vec<Compilation<'t>>,
    /// The other FileCheck calls, by the line of their RUN line.
    out_of_scope: Vec<(usize, OutOfScope)>,
    /// The file speaks of atomics, but in no function of LLVM IR.
    has_foreign_atomics: bool,
    /// Only those with an operation that the memory model speaks of.
    functions: Vec<(&'t expected::Function<'t>, ir::Function<'t>)>,
    /// The names that several parts of a `split-file` test define.
    namesakes: FxHashSet<String>,
}

/// The functions of one output of the compiler.
type Listings<'a> = FxHashMap<Cow<'a, [u8]>, Vec<AsmLine<'a>>>;

/// Whether `text` has a word for an operation that the memory model speaks of. It saves parsing most
/// tests.
fn mentions_operation(text: &[u8]) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"atomic|ATOMIC|cmpxchg|fence|seq_cst|volatile|nontemporal|last\.use")
            .expect("a valid regex")
    });
    WORDS.is_match(text)
}

impl<'t> Subject<'t> {
    /// `llvm` overrides the suite's version.
    pub fn new(
        parsed: &'t Parsed,
        feeds: impl IntoIterator<Item = &'t Feed>,
        llvm: Option<Llvm>,
    ) -> Self {
        let (test, text) = (parsed.test, parsed.text());
        let (mut compilations, mut out_of_scope) = (Vec::new(), Vec::new());
        for feed in feeds {
            match Compilation::new(feed) {
                Ok(compilation) => compilations.push(compilation),
                Err(reason) => out_of_scope.push((feed.line, reason)),
            }
        }
        let is_amdgpu = compilations.iter().any(|compilation| compilation.obstacle.is_none());
        let is_mentioned = LazyCell::new(|| mentions_operation(text));
        let defined =
            if is_amdgpu || *is_mentioned { &parsed.expectations().functions[..] } else { &[] };
        let module = LazyCell::new(|| Module::parse(parsed.source()));
        let is_ir = |it: &expected::Function| it.source.is_some_and(|it| !it.starts_with(b"name:"));
        let has_foreign_atomics = !defined.iter().any(is_ir) && *is_mentioned;
        let mut seen = FxHashSet::default();
        let names = defined.iter().filter(|it| it.source.is_some()).map(|it| &*it.name);
        let namesakes = names.filter(|name| !seen.insert(*name)).map(str::to_owned).collect();
        let read = |function: &'t expected::Function<'t>| {
            let ir = ir::Function::parse(function.source?, function.line, &module);
            ir.operations.iter().any(Operation::is_audited).then_some((function, ir))
        };
        let configured = test.suite.config.as_ref().and_then(|config| config.llvm);
        Self {
            test,
            llvm: llvm.or(configured.map(Llvm::nearest)).unwrap_or_default(),
            author: if parsed.is_generated() { Author::Script } else { Author::Person },
            compilations,
            out_of_scope,
            has_foreign_atomics,
            functions: defined.iter().filter_map(read).collect(),
            namesakes,
        }
    }

    /// Leaves out the functions whose name is not `wanted`.
    pub fn retain(&mut self, wanted: impl Fn(&str) -> bool) {
        self.functions.retain(|(function, _)| wanted(&function.name));
    }

    /// Whether the file holds an operation that the memory model speaks of.
    pub fn has_operations(&self) -> bool {
        !self.functions.is_empty() || self.has_foreign_atomics
    }

    /// Why those operations make no pair, if that holds for the whole test.
    pub fn whole_test_out_of_scope(&self) -> Option<OutOfScope> {
        self.has_foreign_atomics.then_some(OutOfScope::NoIr)
    }

    /// The RUN lines whose FileCheck call makes no pair.
    pub fn lines_out_of_scope(&self) -> &[(usize, OutOfScope)] {
        &self.out_of_scope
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
            .filter(|each| each.obstacle.is_none() && !self.functions.is_empty());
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
        let audit_function = |(function, ir): &(&expected::Function<'_>, ir::Function<'_>)| {
            let mut audit = Audit::default();
            let blocks = Blocks::of(&function.checks);
            for compilation in &self.compilations {
                let checks = blocks.expected_by(&compilation.prefixes);
                let pair = || {
                    self.pair(function, compilation.feed, checks.first().map(|check| check.prefix))
                };
                let mut judge =
                    |lines: &[AsmLine<'_>]| self.judge(ir, compilation, lines, pair, &mut audit);
                let outcome = match (compilation.obstacle, outputs) {
                    (Some(reason), _) => Err(reason),
                    _ if self.namesakes.contains(&*function.name) => Err(Reason::Namesake),
                    (_, None) => {
                        listing::from_checks(&checks, self.author).and_then(|lines| judge(&lines))
                    }
                    (_, Some(outputs)) => (outputs.get(&compilation.feed.id))
                        .and_then(|listings| listings.get(&*function.symbol))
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
        lines: &[AsmLine<'_>],
        pair: impl Fn() -> Pair,
        audit: &mut Audit,
    ) -> Result<(), Reason> {
        let target = Subtarget::new(&compilation.llc, function, self.llvm)
            .ok_or(Reason::UnknownProcessor)?;
        let program = Program::parse(lines).map_err(|_| Reason::UnknownJump)?;
        let checker = Checker::new(function, &program, &target);
        let judgement = judge::judge(&checker)?;
        if !judgement.faults.is_empty() && listing::has_wildcards(lines) {
            return Err(Reason::PartialChecks);
        }
        for fault in &judgement.faults {
            let list =
                if fault.breach.is_warning { &mut audit.warnings } else { &mut audit.violations };
            list.push(Violation::new(pair(), fault, &checker));
        }
        let has_failed = judgement.faults.iter().any(|fault| !fault.breach.is_warning);
        judgement.doubt.filter(|_| !has_failed).map_or(Ok(()), Err)
    }
}
