//! One test, read as far as the audit needs, and the loop over its functions and RUN lines.

use std::sync::LazyLock;

use rayon::prelude::*;
use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use testfile::expected::{self, Blocks, Check};
use testfile::{Feed, FeedId, Source};

use super::assembly::{self, Findings};
use super::compilation::{Compilation, EditedTexts, Input, Product};
use super::listing::{self, Author, Listings};
use super::reason::{OutOfScope, Reason};
use super::tally::{Audit, Unjudged};
use super::violation::{Pair, Violation};
use super::{RuleVersion, reproducer, rewrite, waiver};
use crate::amdgpu::ir::{self, Module};
use crate::amdgpu::model::Llvm;
use crate::amdgpu::program::AsmLine;
use crate::runner::Captured;
use crate::suite::{Parsed, Test};

pub struct Subject<'t> {
    test: &'t Test,
    llvm: Llvm,
    author: Author,
    /// `None` if the test is neither for AMDGPU nor about atomics, and so was not read.
    source: Option<&'t Source<'t>>,
    compilations: Vec<Compilation<'t>>,
    edited: EditedTexts<'t>,
    /// The other FileCheck calls, by the line of their RUN line.
    out_of_scope: Vec<(usize, OutOfScope)>,
    /// The file has a word for an operation that the memory model speaks of.
    mentions_operation: bool,
    /// Those of LLVM IR.
    functions: Vec<&'t expected::Function<'t>>,
    /// The names that several parts of a `split-file` test define.
    namesakes: FxHashSet<&'t str>,
}

/// A text that a compiler gets: the test, or an edited copy with the same line numbers.
struct InputText<'s> {
    source: &'s Source<'s>,
    module: Module<'s>,
}

impl<'s> InputText<'s> {
    fn new(source: &'s Source<'s>) -> Self {
        Self { source, module: Module::parse(source) }
    }

    /// The function that starts on `line`, and its symbol.
    fn function_at(&self, line: usize) -> Option<(ir::Function<'s>, &'s [u8])> {
        let definitions = &self.source.definitions;
        let found =
            &definitions[definitions.binary_search_by_key(&line, |it| it.start + 1).ok()?];
        let text = self.source.text_of(found.start..found.end);
        Some((ir::Function::parse(text, line, &self.module), &found.symbol))
    }
}

impl<'t> Subject<'t> {
    /// `llvm` overrides the version of the suite, its checkout and its compiler.
    pub fn new(
        parsed: &'t Parsed,
        feeds: impl IntoIterator<Item = &'t Feed>,
        llvm: Option<Llvm>,
    ) -> Self {
        static WORDS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"atomic|ATOMIC|cmpxchg|fence|seq_cst|volatile|nontemporal|last\.use")
                .expect("a valid regex")
        });
        let suite = &parsed.test.suite;
        let (mut compilations, mut out_of_scope, mut edited) =
            (Vec::new(), Vec::new(), EditedTexts::default());
        for feed in feeds {
            match Compilation::new(feed, parsed, &mut edited) {
                Ok(compilation) => compilations.push(compilation),
                Err(reason) => out_of_scope.push((feed.line, reason)),
            }
        }
        let mentions_operation = WORDS.is_match(parsed.text());
        let is_read = mentions_operation
            || compilations.iter().any(|it| it.is_amdgpu() && it.product == Product::Assembly);
        let defined = if is_read { &parsed.expectations().functions[..] } else { &[] };
        let is_ir = |it: &&expected::Function| {
            it.source.is_some_and(|it| !it.trim_ascii_start().starts_with(b"name:"))
        };
        let functions: Vec<_> = defined.iter().filter(is_ir).collect();
        let mut seen = FxHashSet::default();
        Self {
            test: parsed.test,
            llvm: RuleVersion::choose(llvm, suite, suite.compiler_version).llvm,
            author: if parsed.is_generated() { Author::Script } else { Author::Person },
            source: is_read.then(|| parsed.source()),
            compilations,
            edited,
            out_of_scope,
            mentions_operation,
            namesakes: functions
                .iter()
                .map(|it| &*it.name)
                .filter(|name| !seen.insert(*name))
                .collect(),
            functions,
        }
    }

    /// Leaves out the functions whose name is not `wanted`.
    pub fn retain(&mut self, wanted: impl Fn(&str) -> bool) {
        self.functions.retain(|function| wanted(&function.name));
    }

    /// Whether some RUN line compiles it for AMDGPU.
    pub fn is_for_amdgpu(&self) -> bool {
        self.compilations.iter().any(|it| it.is_amdgpu() && it.product == Product::Assembly)
    }

    /// Why no RUN line makes a pair, if that holds for the whole test.
    pub fn whole_test_out_of_scope(&self) -> Option<OutOfScope> {
        self.functions.is_empty().then_some(OutOfScope::NoIr)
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
        let usable = self.compilations.iter().filter(|it| {
            let has_rules = it.product == Product::Assembly || self.mentions_operation;
            it.obstacle.is_none() && has_rules && !self.functions.is_empty()
        });
        usable.map(|compilation| compilation.feed.id).collect()
    }

    /// Judges what the CHECK lines expect.
    pub fn audit_checks(&self) -> Audit {
        self.audit(None)
    }

    /// Judges what the compiler has emitted.
    pub fn audit_outputs(&self, outputs: &[Captured]) -> Audit {
        let products: FxHashMap<_, _> =
            self.compilations.iter().map(|it| (it.feed.id, it.product)).collect();
        self.audit(Some(
            &outputs
                .iter()
                .map(|output: &Captured| {
                    (output.id, listing::from_output(&output.input, products[&output.id]))
                })
                .collect(),
        ))
    }

    /// A test of its own for one of this test's violations.
    pub fn reproducer(&self, violation: &Violation) -> Option<Vec<u8>> {
        let compilation = self.compilations.iter().find(|it| it.feed.id == violation.pair.feed)?;
        let source = match compilation.input {
            Input::Edited(index) => &Source::new(self.edited.texts().nth(index)?, []),
            _ => self.source?,
        };
        reproducer::write(source, compilation, violation, &self.test.path)
    }

    fn audit(&self, outputs: Option<&FxHashMap<FeedId, Listings<'_>>>) -> Audit {
        let Some(source) = self.source else {
            return Audit::default();
        };
        let edited: Vec<_> = self.edited.texts().map(|text| Source::new(text, [])).collect();
        let inputs: Vec<_> = [source].into_iter().chain(&edited).map(InputText::new).collect();
        let audit_function =
            |function: &&expected::Function<'_>| self.audit_function(function, &inputs, outputs);
        let mut audit =
            self.functions.par_iter().map(audit_function).reduce(Audit::default, Audit::merge);
        // Atomics in MIR or in another language are there all the same.
        audit.has_operations |= self.functions.is_empty() && self.mentions_operation;
        waiver::waive(&mut audit, &self.test.suite);
        audit
    }

    fn audit_function(
        &self,
        function: &expected::Function<'_>,
        inputs: &[InputText<'_>],
        outputs: Option<&FxHashMap<FeedId, Listings<'_>>>,
    ) -> Audit {
        let versions: Vec<_> = inputs.iter().map(|it| it.function_at(function.line)).collect();
        let has_operations = versions.iter().flatten().any(|(ir, _)| ir.has_audited_operation());
        let mut audit = Audit { has_operations, ..Audit::default() };
        let blocks = Blocks::of(&function.checks);
        for compilation in &self.compilations {
            let version = match compilation.input {
                Input::Edited(index) => &versions[index + 1],
                Input::Test | Input::Transformed => &versions[0],
            };
            let Some((ir, symbol)) = version else { continue };
            let has_rules = match compilation.product {
                Product::Assembly => compilation.is_amdgpu() || has_operations,
                Product::Ir(_) => ir.operations.iter().any(ir::Operation::is_atomic_instruction),
            };
            if !has_rules {
                continue;
            }
            let checks = blocks.expected_by(&compilation.prefixes);
            let pair = || self.pair(function, compilation.feed, checks.first().copied());
            let judge = |lines: &[AsmLine<'_>]| self.judge(ir, lines, compilation, pair);
            let findings = match (compilation.obstacle, outputs) {
                (Some(reason), _) => Err(reason),
                _ if self.namesakes.contains(&*function.name) => Err(Reason::Namesake),
                (_, None) => listing::from_checks(&checks, self.author, compilation.product)
                    .and_then(|lines| judge(&lines)),
                (_, Some(outputs)) => (outputs.get(&compilation.feed.id))
                    .and_then(|listings| listings.get(*symbol))
                    .map_or(Err(Reason::NoOutput), |lines| judge(lines)),
            };
            let Findings { violations, doubt } = findings
                .unwrap_or_else(|reason| Findings { doubt: Some(reason), ..Findings::default() });
            match doubt.filter(|_| violations.iter().all(|it| it.is_warning)) {
                Some(reason) => audit.unjudged.push(Unjudged { pair: pair(), reason }),
                None => {
                    audit.judged += 1;
                    audit.has_judged_operation |= has_operations;
                }
            }
            for violation in violations {
                if violation.is_warning { &mut audit.warnings } else { &mut audit.violations }
                    .push(violation);
            }
        }
        audit
    }

    fn judge(
        &self,
        function: &ir::Function<'_>,
        lines: &[AsmLine<'_>],
        compilation: &Compilation<'_>,
        pair: impl Fn() -> Pair,
    ) -> Result<Findings, Reason> {
        let Product::Ir(freedom) = compilation.product else {
            return assembly::judge(function, lines, compilation, self.llvm, pair);
        };
        let cpu = function.cpu.unwrap_or(compilation.llc.cpu());
        let losses = rewrite::judge(function, lines, freedom)?.into_iter();
        let violations = losses.map(|loss| Violation::of_loss(pair(), loss, lines, cpu)).collect();
        Ok(Findings { violations, doubt: None })
    }

    /// Without checks, a pair goes by the last of its RUN line's prefixes, the most specific.
    fn pair(
        &self,
        function: &expected::Function<'_>,
        feed: &Feed,
        check: Option<&Check<'_>>,
    ) -> Pair {
        let prefix = check.map(|check| check.prefix).or(feed.prefixes().last().map(String::as_str));
        Pair {
            file: self.test.display_path().to_string_lossy().into_owned(),
            function: function.name.to_string(),
            prefix: prefix.unwrap_or_default().to_owned(),
            run_line: feed.line,
            feed: feed.id,
            function_line: function.line,
        }
    }
}
