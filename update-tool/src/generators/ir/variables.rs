//! Turns lines of IR into patterns, with a FileCheck variable for each value.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::names::{NameId, Names, write_default_name};
use super::scope::{NewGlobal, Scope};
use super::stable::{self, Skeleton};
use super::value::{Dialect, Kind, Value, values};
use crate::generate::repairs::Repairs;

/// How values become variables.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    /// `None` leaves all values as they are.
    pub dialect: Option<Dialect>,
    /// See [`write_default_name`].
    pub guard: &'a str,
    pub repairs: &'a Repairs,
}

/// Patterns for some lines of IR.
pub struct Patterns {
    /// A line for each.
    pub text: Vec<u8>,
    pub new_globals: Vec<NewGlobal>,
}

/// `old` are the patterns that all `lines` but the first, a signature, had before.
pub fn generalize(lines: &[&[u8]], old: &[&[u8]], style: Style, scope: &Scope) -> Patterns {
    let mut table = VariableTable::scan(lines, style, scope);
    let defaults = std::mem::take(&mut table.default_names);
    let is_reserved = |name: &[u8]| scope.has_name(name);
    let mut names = Names::new(table.variables.len(), &is_reserved);
    table.assign_names(&defaults, &mut names, style.repairs);
    if !old.is_empty() {
        table.follow_old_names(lines, old, &mut names);
    }

    let mut text = Vec::with_capacity(lines.iter().map(|line| 2 * line.len()).sum());
    for (index, line) in lines.iter().enumerate() {
        let mut copied = 0;
        for mention in table.mentions_on(index) {
            write_text(&mut text, &line[copied..mention.start], style.repairs);
            table.write_mention(&mut text, mention, line, &names);
            copied = mention.end;
        }
        write_text(&mut text, &line[copied..], style.repairs);
        text.push(b'\n');
    }

    let new_globals = table.variables.iter().filter(|variable| variable.is_new_global);
    let to_new_global = |variable: &Variable| NewGlobal {
        symbol: variable.symbol.into(),
        kind: variable.kind,
        name: names.text(variable.name).into(),
    };
    Patterns { text, new_globals: new_globals.map(to_new_global).collect() }
}

/// LLVM's script spells `%.` as `%dot` even where it is no value, and so cannot match.
fn write_text(out: &mut Vec<u8>, text: &[u8], repairs: &Repairs) {
    let has_percent = text.iter().fold(false, |found, &byte| found | (byte == b'%'));
    let is_hazard = has_percent && text.contains_str("%.");
    repairs.note_if(is_hazard);
    if is_hazard && !repairs.wanted() {
        out.extend(text.replace("%.", "%dot"));
    } else {
        out.extend_from_slice(text);
    }
}

/// All mentions of one value.
struct Variable<'t> {
    symbol: &'t [u8],
    kind: Kind,
    /// The prefix and the suffix that all mentions of a local have, which its variable then captures.
    prefix: &'t [u8],
    suffix: &'t [u8],
    qualifier: &'t [u8],
    is_new_global: bool,
    /// Its place in [`VariableTable::default_names`].
    default_name: Range<usize>,
    name: NameId,
}

struct Mention {
    variable: usize,
    defines: bool,
    /// Offsets in its line. The prefix ends, and the suffix starts, at the ends of `name`.
    start: usize,
    name: Range<usize>,
    end: usize,
}

struct VariableTable<'t> {
    variables: Vec<Variable<'t>>,
    mentions: Vec<Mention>,
    /// Where the mentions of each line start, and where those of the last one end.
    starts: Vec<usize>,
    default_names: Vec<u8>,
}

impl<'t> VariableTable<'t> {
    fn scan(lines: &[&'t [u8]], style: Style, scope: &Scope<'t, '_>) -> Self {
        let mut table = Self {
            variables: Vec::with_capacity(2 * lines.len()),
            mentions: Vec::with_capacity(4 * lines.len()),
            starts: Vec::with_capacity(lines.len() + 1),
            default_names: Vec::with_capacity(16 * lines.len()),
        };
        let mut by_symbol =
            FxHashMap::with_capacity_and_hasher(2 * lines.len(), Default::default());
        for line in lines {
            table.starts.push(table.mentions.len());
            let Some(dialect) = style.dialect else {
                continue;
            };
            for value in values(line, dialect) {
                let mut defines = false;
                let variable = *by_symbol.entry(value.symbol).or_insert_with(|| {
                    defines = table.add_variable(&value, style.guard, scope);
                    table.variables.len() - 1
                });
                table.add_mention(variable, &value).defines = defines;
            }
        }
        table.starts.push(table.mentions.len());
        table
    }

    /// Says whether it has yet to be defined.
    fn add_variable(&mut self, value: &Value<'t>, guard: &str, scope: &Scope<'t, '_>) -> bool {
        let is_local = value.kind.is_local();
        let known = if is_local { None } else { scope.kind_of(value.symbol) };
        let kind = known.unwrap_or(value.kind);
        let start = self.default_names.len();
        write_default_name(&mut self.default_names, kind, value, guard);
        self.variables.push(Variable {
            symbol: value.symbol,
            kind,
            prefix: if is_local { value.prefix } else { b"" },
            suffix: value.suffix,
            qualifier: scope.qualifier(kind, value.symbol),
            is_new_global: !is_local && known.is_none(),
            default_name: start..self.default_names.len(),
            name: 0,
        });
        known.is_none()
    }

    fn add_mention(&mut self, index: usize, value: &Value) -> &mut Mention {
        let variable = &mut self.variables[index];
        // A local's prefixes (none, `%`, `label %`) all differ in length, and so do its suffixes.
        if variable.prefix.len() != value.prefix.len() {
            variable.prefix = b"";
        }
        if variable.suffix.len() != value.suffix.len() {
            variable.suffix = b"";
        }
        let name = value.start + value.prefix.len();
        let (start, end) = (value.start, value.end());
        self.mentions.push(Mention {
            variable: index,
            defines: false,
            start,
            name: name..name + value.name.len(),
            end,
        });
        self.mentions.last_mut().expect("just pushed")
    }

    fn mentions_on(&self, line: usize) -> &[Mention] {
        &self.mentions[self.starts[line]..self.starts[line + 1]]
    }

    /// Gives each variable its default name. `%a.b` and `%A_b`, or `%1` and `%tmp1`, have the same.
    fn assign_names<'n>(&mut self, defaults: &'n [u8], names: &mut Names<'n>, repairs: &Repairs) {
        for variable in &mut self.variables {
            variable.name = names.intern(&defaults[variable.default_name.clone()]);
        }
        let clashes = self.clashes(names);
        let is_hazard = clashes.contains(&true);
        repairs.note_if(is_hazard);
        if is_hazard && repairs.wanted() {
            self.separate_names(&clashes, names);
        }
    }

    /// For each name, whether a variable takes it over while it is still needed for another. That
    /// of a global is needed to the end of the test.
    fn clashes(&self, names: &mut Names) -> Vec<bool> {
        let mut holders = vec![None; names.len()];
        let mut clashes = vec![false; names.len()];
        for mention in &self.mentions {
            let name = self.variables[mention.variable].name;
            if mention.defines {
                holders[name] = Some(mention.variable);
            }
            clashes[name] |= holders[name].is_some_and(|holder| holder != mention.variable);
        }
        self.take_global_names(names);
        for (name, holder) in holders.into_iter().enumerate() {
            clashes[name] |=
                names.is_taken(name) && holder.is_some_and(|it| self.variables[it].kind.is_local());
        }
        clashes
    }

    /// Renames each local that clashes with a global or an earlier local.
    fn separate_names(&mut self, clashes: &[bool], names: &mut Names) {
        let mut late = Vec::new();
        for variable in self.variables.iter_mut().filter(|variable| variable.kind.is_local()) {
            if clashes[variable.name] && names.is_taken(variable.name) {
                late.push(variable);
            } else {
                names.take(variable.name);
            }
        }
        for variable in late {
            variable.name = names.take_variant(variable.name);
        }
        names.release_all();
    }

    fn take_global_names(&self, names: &mut Names) {
        let globals = self.variables.iter().filter(|variable| !variable.kind.is_local());
        globals.for_each(|variable| names.take(variable.name));
    }

    fn follow_old_names<'n>(&mut self, lines: &[&[u8]], old: &[&'n [u8]], names: &mut Names<'n>) {
        self.take_global_names(names);
        let in_signature = self.mentions_on(0);
        in_signature.iter().for_each(|mention| names.take(self.variables[mention.variable].name));

        let mut new = Skeleton::with_capacity(lines.len());
        for (index, line) in lines.iter().enumerate().skip(1) {
            let mut copied = 0;
            for mention in self.mentions_on(index) {
                new.push_variable(
                    &line[copied..mention.start],
                    self.variables[mention.variable].name,
                );
                copied = mention.end;
            }
            new.end_line(&line[copied..]);
        }
        let renamed = stable::rename(&Skeleton::of_patterns(old, names), &new, names);
        self.variables.iter_mut().for_each(|variable| variable.name = renamed[variable.name]);
    }

    fn write_mention(&self, out: &mut Vec<u8>, mention: &Mention, line: &[u8], names: &Names) {
        let variable = &self.variables[mention.variable];
        if variable.prefix.is_empty() {
            out.extend_from_slice(&line[mention.start..mention.name.start]);
        }
        out.extend_from_slice(b"[[");
        out.extend_from_slice(variable.qualifier);
        out.extend_from_slice(names.text(variable.name));
        if mention.defines {
            out.push(b':');
            out.extend_from_slice(variable.prefix);
            out.extend_from_slice(variable.kind.pattern().as_bytes());
            out.extend_from_slice(variable.suffix);
        }
        out.extend_from_slice(b"]]");
        if variable.suffix.is_empty() {
            out.extend_from_slice(&line[mention.name.end..mention.end]);
        }
    }
}
