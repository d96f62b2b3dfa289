//! The checks of `--check-globals`: variables before the functions, the rest after them.

use std::borrow::Cow;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::definition::{self, Category, Definition};
use super::function::functions;
use super::scope::Scopes;
use super::text::without_comment;
use super::value::Dialect;
use super::variables::{Style, generalize};
use crate::generators::Run;
use crate::read::flags::{CheckGlobals, Flags, Pattern};
use crate::remarks::Warning;
use crate::write::writer::{Tag, Writer, escape};
use testfile::scan;

pub const BEFORE_FUNCTIONS: [Category; 2] = [Category::NumberedVariables, Category::NamedVariables];
pub const AFTER_FUNCTIONS: [Category; 2] = [Category::AttributeGroups, Category::Metadata];

/// Writes one stretch of checks for globals.
pub struct GlobalChecks<'s, 'a> {
    runs: &'a [Run<'a>],
    flags: &'s Flags,
    style: Style<'a>,
    scopes: &'s mut Scopes<'a>,
    /// Checks that are not being regenerated use metadata too.
    for_all_functions: bool,
    only: Option<NameFilter>,
    in_hex: Option<NameFilter>,
    /// For each prefix, patterns that wait to be written, with the offsets that order them.
    pending: FxHashMap<&'a str, Vec<(usize, Vec<u8>)>>,
    warnings: Vec<Warning>,
}

impl<'s, 'a> GlobalChecks<'s, 'a> {
    pub fn new(
        runs: &'a [Run<'a>],
        flags: &'s Flags,
        style: Style<'a>,
        scopes: &'s mut Scopes<'a>,
    ) -> Self {
        Self {
            runs,
            flags,
            style: Style {
                dialect: (!flags.preserve_names).then_some(Dialect::Definition),
                ..style
            },
            scopes,
            for_all_functions: false,
            only: NameFilter::new(&flags.global_value_regex, &["@", "!"]),
            in_hex: NameFilter::new(&flags.global_hex_value_regex, &["@"]),
            pending: FxHashMap::default(),
            warnings: Vec::new(),
        }
    }

    pub fn for_all_functions(self) -> Self {
        Self { for_all_functions: true, ..self }
    }

    pub fn write(mut self, categories: [Category; 2], out: &mut Writer) -> Vec<Warning> {
        for category in categories {
            let wanted = match self.flags.check_globals() {
                CheckGlobals::None => false,
                CheckGlobals::Smart => category == Category::Metadata,
                CheckGlobals::All => true,
            };
            if wanted {
                self.add_category(category, out);
            }
        }
        if !self.pending.is_empty() {
            // As in LLVM's script, what waits under a run's later prefixes is not written.
            for run in self.runs {
                if let Some(prefix) =
                    run.prefixes.iter().find(|prefix| self.pending.contains_key(*prefix))
                {
                    self.flush(prefix, out);
                }
            }
            out.fence();
        }
        self.warnings
    }

    /// Gives each run the definitions under the first of its prefixes that has any.
    fn add_category(&mut self, category: Category, out: &mut Writer) {
        let by_run: Vec<_> = self.runs.iter().map(|run| category.definitions(run.output)).collect();
        let shared = share(self.runs, &by_run);
        let mut done: Vec<&str> = Vec::new();
        for run in self.runs {
            for (position, &prefix) in run.prefixes.iter().enumerate() {
                if done.contains(&prefix) {
                    break;
                }
                let visible = &run.prefixes[..=position];
                let chosen =
                    shared[prefix].map(|all| self.choose(all, run, visible)).unwrap_or_default();
                if chosen.is_empty() {
                    continue;
                }
                self.warn_of_conflict(prefix, &chosen, &by_run);
                // Named variables go among the numbered ones, in the order of the output.
                if category != Category::NamedVariables {
                    self.flush(prefix, out);
                }
                self.add_checks(&chosen, prefix, visible);
                done.push(prefix);
                break;
            }
        }
    }

    fn choose(&self, all: &[Definition<'a>], run: &Run, visible: &[&str]) -> Vec<Definition<'a>> {
        let mut chosen = match self.flags.check_globals() {
            CheckGlobals::Smart if self.for_all_functions => {
                let texts = functions(run.output).flat_map(|(_, it)| [it.signature, it.body]);
                definition::reachable(all, texts.flat_map(definition::references))
            }
            CheckGlobals::Smart => definition::reachable(all, self.scopes.scope(visible).symbols()),
            _ => all.to_vec(),
        };
        if let Some(only) = &self.only {
            chosen.retain(|definition| only.selects(definition.line));
        }
        chosen
    }

    fn warn_of_conflict(
        &mut self,
        prefix: &str,
        chosen: &[Definition],
        by_run: &[Vec<Definition>],
    ) {
        let mut readers =
            self.runs.iter().zip(by_run).filter(|(run, _)| run.prefixes.contains(&prefix));
        let Some((_, last)) = readers.next_back() else {
            return;
        };
        if let Some((run, _)) =
            readers.find(|(_, own)| *own != last && !definition::includes(own, chosen))
        {
            self.warnings
                .push(Warning::GlobalsDiffer { line: run.feed.line, prefix: prefix.into() });
        }
    }

    fn add_checks(&mut self, chosen: &[Definition], prefix: &'a str, visible: &[&str]) {
        let texts: Vec<Cow<[u8]>> =
            chosen.iter().map(|definition| self.prepare(definition.line)).collect();
        let texts: Vec<&[u8]> = texts.iter().map(|text| &**text).collect();
        let patterns = generalize(&texts, &[], self.style, &self.scopes.scope(visible));
        let checks = scan::lines(&patterns.text).map(definition::without_build_details);
        let offsets = chosen.iter().map(|definition| definition.offset);
        self.pending.entry(prefix).or_default().extend(offsets.zip(checks));
        self.scopes.define(prefix, patterns.new_globals);
    }

    fn prepare<'t>(&self, line: &'t [u8]) -> Cow<'t, [u8]> {
        let mut text = escape(without_comment(line), self.style.repairs);
        // Clang leaves the directory empty if its working folder has nothing in common with the
        // file's. LLVM's script would then keep the whole path.
        let is_from_clang =
            || self.runs[0].feed.producers[0].tool.is_some_and(|it| it.name == "clang");
        if text.contains_str(r#"!DIFile(filename: "/"#) && is_from_clang() {
            text = text.replace(r#"directory: """#, r#"directory: "/""#).into();
        }
        match &self.in_hex {
            Some(in_hex) if in_hex.selects(line) => {
                definition::with_hex_integers(&text).into_owned().into()
            }
            _ => text,
        }
    }

    fn flush(&mut self, prefix: &str, out: &mut Writer) {
        if let Some(checks) = self.pending.get_mut(prefix).filter(|checks| !checks.is_empty()) {
            out.fence();
            checks.sort();
            checks
                .drain(..)
                .for_each(|(_, pattern)| out.check(Tag { indent: 0, prefix }, ": ", &pattern));
        }
    }
}

/// For each prefix, the definitions that its runs agree on. A run's last prefix has no other to fall
/// back on, so it takes that run's definitions in any case.
fn share<'d, 'a>(
    runs: &'a [Run<'a>],
    by_run: &'d [Vec<Definition<'a>>],
) -> FxHashMap<&'a str, Option<&'d [Definition<'a>]>> {
    let mut shared = FxHashMap::default();
    for (run, own) in runs.iter().zip(by_run) {
        let own = Some(own.as_slice());
        for prefix in &run.prefixes {
            let slot = shared.entry(*prefix).or_insert(own);
            if *slot != own {
                *slot = own.filter(|_| run.prefixes.last() == Some(prefix));
            }
        }
    }
    shared
}

/// Picks out definitions by the name that they define.
struct NameFilter(Vec<Pattern>);

impl NameFilter {
    fn new(names: &[Pattern], sigils: &[&str]) -> Option<Self> {
        let anchored =
            |name: &Pattern, sigil| Pattern::new(&format!("^(?:{sigil}{} = )", name.source())).ok();
        let patterns = names
            .iter()
            .flat_map(|name| sigils.iter().filter_map(move |sigil| anchored(name, sigil)));
        (!names.is_empty()).then(|| Self(patterns.collect()))
    }

    fn selects(&self, line: &[u8]) -> bool {
        self.0.iter().any(|pattern| pattern.is_match(line))
    }
}
