//! Finds the line of the source on which each function of the IR is defined.
//!
//! Only clang knows in general, and dumping its AST takes longer than compiling the test. But most
//! generated tests leave no doubt: a function's name is on one line only, right below its old checks.

use bstr::ByteSlice;
use filecheck::Kind;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use testfile::{Source, ir, scan};

use super::{ast, clang_command, stdout_of};
use crate::generate::extra::{Execute, InputError};
use crate::generators::ir::functions;
use crate::plan::Plan;
use crate::read::flags::CheckGlobals;

/// A function, and the line that its checks go above.
pub(crate) struct Placed {
    /// How many lines of code come before that line. New checks do not change this.
    pub code_line: usize,
    /// In the source.
    pub name: Vec<u8>,
    /// In the IR.
    pub symbol: Vec<u8>,
    /// Because a macro defines it, for one.
    pub skipped_by_llvm: bool,
}

/// The indices of the lines of code.
pub(super) fn code_lines(source: &Source) -> Vec<usize> {
    (0..source.lines.len()).filter(|&index| source.lines[index].is_code()).collect()
}

/// The function that an old label is for.
pub(super) fn labelled_symbol(line: &testfile::Line) -> Option<Vec<u8>> {
    let pattern = Some(line.pattern()).filter(|_| line.kind() == Some(Kind::Label))?;
    let after_regex = pattern.strip_prefix(b"define {{[^@]+}}").unwrap_or(pattern);
    Some(ir::symbol(ir::global_name(after_regex)?.0).into_owned())
}

/// The functions in the order of their lines. `outputs` are those of the feeds that `plan` needs.
pub(crate) fn locate<E: From<InputError> + Send>(
    plan: &Plan,
    outputs: &[&[u8]],
    execute: Execute<E>,
) -> Result<Vec<Placed>, E> {
    let locator = Locator::new(plan, outputs);
    let has_checks_at_end = plan.parts[0].flags.header.include_generated_funcs;
    let mut placed = match has_checks_at_end.then(Vec::new).or_else(|| locator.by_old_labels()) {
        Some(placed) => placed,
        None => {
            let dump = |(feed, output): (usize, &&[u8])| definitions(plan, feed, output, execute);
            let dumps: Result<Vec<_>, E> =
                plan.needed().into_par_iter().zip(outputs).map(dump).collect();
            locator.by_ast(dumps?.into_iter().flatten().collect())
        }
    };
    placed.extend(locator.vanished(&placed));
    placed.sort_by_key(|it| it.code_line);
    Ok(placed)
}

/// The functions that a feed compiles, under their names in its `output`.
fn definitions<E: From<InputError>>(
    plan: &Plan,
    feed: usize,
    output: &[u8],
    execute: Execute<E>,
) -> Result<Vec<ast::Definition>, E> {
    let mut command = clang_command(plan, feed);
    let through_driver = (!command.argv.iter().any(|it| it == "-cc1")).then_some("-Xclang");
    let words = ["-fsyntax-only", "-o", "-"].into_iter().chain(through_driver);
    command.argv.extend(words.chain(["-ast-dump=json"]).map(String::from));
    let mut found = ast::definitions(&stdout_of(plan, &command, execute)?).map_err(|error| {
        let message = format!("clang's dump of the AST for this RUN line cannot be read: {error}");
        InputError { line: plan.feeds[feed].line, message }
    })?;
    if has_underscores(output) {
        let decorated =
            found.iter_mut().filter(|it| !it.is_static && it.mangled_name.starts_with('_'));
        decorated.for_each(|it| _ = it.mangled_name.remove(0));
    }
    Ok(found)
}

/// Whether the data layout says that symbols get a `_`, as in Mach-O and 32-bit COFF.
fn has_underscores(module: &[u8]) -> bool {
    let layout = scan::lines(module).find(|line| line.starts_with(b"target datalayout"));
    layout
        .and_then(|it| it.split_once_str("m:"))
        .is_some_and(|(_, it)| matches!(it, [b'o' | b'x', ..]))
}

struct Locator<'a> {
    plan: &'a Plan<'a>,
    code_lines: Vec<usize>,
    /// The functions of all outputs, each once, in order.
    printed: Vec<Vec<u8>>,
    /// For each function that has old checks, the line of code below them.
    labelled: FxHashMap<Vec<u8>, usize>,
}

impl<'a> Locator<'a> {
    fn new(plan: &'a Plan<'a>, outputs: &[&[u8]]) -> Self {
        let code_lines = code_lines(plan.source);
        let mut seen = FxHashSet::default();
        let symbols = outputs.iter().flat_map(|it| functions(it)).map(|(_, it)| it.symbol);
        let printed =
            symbols.filter(|it| seen.insert(*it)).map(|it| ir::symbol(it).into_owned()).collect();
        let own: FxHashSet<&str> = plan.prefixes(&plan.parts[0].feeds).collect();
        let labelled = plan.source.lines.iter().enumerate().filter_map(|(index, line)| {
            line.prefix()
                .filter(|it| own.contains(it) && !plan.parts[0].flags.at(index).disabled)?;
            Some((labelled_symbol(line)?, code_lines.partition_point(|&it| it < index)))
        });
        Self { plan, labelled: labelled.collect(), code_lines, printed }
    }

    fn text(&self, code_line: usize) -> &'a [u8] {
        self.plan.source.lines[self.code_lines[code_line]].text
    }

    /// `None` if there is any doubt.
    fn by_old_labels(&self) -> Option<Vec<Placed>> {
        let flags = &self.plan.parts[0].flags;
        // Variables are checked above the first function, which need not be in the output.
        let checks_variables = flags.header.check_globals() == CheckGlobals::All;
        if self.plan.is_converting() || checks_variables || !flags.changes.is_empty() {
            return None;
        }
        // For each word, the only line that has it.
        let mut words: FxHashMap<&[u8], Option<usize>> = FxHashMap::default();
        for line in 0..self.code_lines.len() {
            for word in self.text(line).split(|&byte| !scan::is_identifier(byte)) {
                words
                    .entry(word)
                    .and_modify(|only| *only = only.filter(|&it| it == line))
                    .or_insert(Some(line));
            }
        }
        let mut placed = Vec::new();
        for symbol in &self.printed {
            let name = source_name(symbol)?;
            match (words.get(name), self.labelled.get(symbol)) {
                (Some(&Some(code_line)), Some(&below_label)) if code_line == below_label => {
                    let (name, symbol) = (name.to_vec(), symbol.clone());
                    placed.push(Placed { code_line, name, symbol, skipped_by_llvm: false });
                }
                // It is from a header.
                (None, None) => {}
                _ => return None,
            }
        }
        (placed.len() == self.labelled.len()).then_some(placed)
    }

    fn by_ast(&self, definitions: Vec<ast::Definition>) -> Vec<Placed> {
        let mut placed = Vec::new();
        let mut seen = FxHashSet::default();
        for it in &definitions {
            let code_line =
                it.line.and_then(|line| self.code_lines.binary_search(&line.checked_sub(1)?).ok());
            if let Some(code_line) =
                code_line.filter(|&line| self.text(line).contains_str(&it.word_on_line))
                && seen.insert((code_line, &it.mangled_name))
            {
                let (name, symbol) = (it.name.clone().into(), it.mangled_name.clone().into());
                placed.push(Placed { code_line, name, symbol, skipped_by_llvm: false });
            }
        }
        let found: FxHashSet<&[u8]> = seen.iter().map(|(_, symbol)| symbol.as_bytes()).collect();
        let by_symbol: FxHashMap<&[u8], &ast::Definition> =
            definitions.iter().map(|it| (it.mangled_name.as_bytes(), it)).collect();
        let others = self.printed.iter().filter(|symbol| !found.contains(&symbol[..]));
        placed.extend(others.filter_map(|symbol| {
            let definition = by_symbol.get(&symbol[..]);
            let by_label =
                self.labelled.get(symbol).copied().filter(|&it| it < self.code_lines.len());
            let code_line = by_label.or_else(|| self.code_line_at(definition?.offset?))?;
            let name = definition.map_or(symbol.clone(), |it| it.name.clone().into());
            Some(Placed { code_line, name, symbol: symbol.clone(), skipped_by_llvm: true })
        }));
        placed
    }

    /// The functions that have checks and are still in the source, but neither printed nor `placed`.
    fn vanished(&self, placed: &[Placed]) -> Vec<Placed> {
        let known = self.printed.iter().chain(placed.iter().map(|it| &it.symbol));
        let known: FxHashSet<&Vec<u8>> = known.collect();
        let place = |(symbol, &below_label): (&Vec<u8>, &usize)| {
            let name = source_name(symbol).filter(|_| !known.contains(symbol))?;
            let has_name = |line: &usize| {
                self.text(*line).split(|&byte| !scan::is_identifier(byte)).any(|word| word == name)
            };
            // Checks at the end of the test do not say where their function is.
            let code_line = match below_label < self.code_lines.len() {
                true => Some(below_label).filter(has_name),
                false => (0..self.code_lines.len()).find(has_name),
            }?;
            let (name, symbol) = (name.to_vec(), symbol.clone());
            Some(Placed { code_line, name, symbol, skipped_by_llvm: true })
        };
        self.labelled.iter().filter_map(place).collect()
    }

    fn code_line_at(&self, offset: usize) -> Option<usize> {
        let source = self.plan.source;
        let offset = offset.checked_sub(source.byte_order_mark.len())?;
        let index = source.lines.partition_point(|line| line.offset <= offset).checked_sub(1)?;
        self.code_lines.binary_search(&index).ok()
    }
}

/// The name of a C function, or of a C++ function that is in no class or namespace.
fn source_name(symbol: &[u8]) -> Option<&[u8]> {
    let Some(mangled) = symbol.strip_prefix(b"_Z") else {
        return symbol.iter().all(|&byte| scan::is_identifier(byte)).then_some(symbol);
    };
    let (length, rest) = scan::split_digits(mangled.strip_prefix(b"L").unwrap_or(mangled));
    rest.get(..length.to_str().ok()?.parse().ok()?)
}
