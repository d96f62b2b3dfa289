//! CHECK lines as data: which function each belongs to, and what a RUN line expects of it.
//!
//! Generated checks lie inside their function. Hand-written ones often stand above it, and
//! `--include-generated-funcs` puts them at the end of the file; there the label decides.

mod blocks;
pub mod prose;

use std::borrow::Cow;

use bstr::ByteSlice;
use filecheck::lexical::is_prefix_byte;
use filecheck::{Directive, Kind};
use rustc_hash::FxHashMap;

pub use self::blocks::Blocks;
use crate::definition::Language;
use crate::ir;
use crate::label::Label;
use crate::source::{FOOTER_NOTE, Line, Source};

/// One directive. Prose such as `; TODO: x` looks the same, so pick checks by their prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Check<'t> {
    /// 1-based.
    pub line: usize,
    pub prefix: &'t str,
    pub kind: Kind,
    pub pattern: &'t [u8],
}

/// A function of a test, with its checks under all prefixes.
#[derive(Debug)]
pub struct Function<'t> {
    /// As it is written, without `@` or quotes.
    pub name: Cow<'t, str>,
    /// What the compiler's output calls it.
    pub symbol: Cow<'t, [u8]>,
    /// The 1-based line on which `source` starts, or else that of the first label.
    pub line: usize,
    /// From `define` to `}`, or a MIR document, comments included. A function that only the
    /// compiler's output holds has none.
    pub source: Option<&'t [u8]>,
    /// In file order.
    pub checks: Vec<Check<'t>>,
}

/// Everything that a test expects.
#[derive(Debug, Default)]
pub struct Expectations<'t> {
    /// Those with a source first, in file order.
    pub functions: Vec<Function<'t>>,
    /// Checks of no function: globals, metadata, the footer of unused prefixes.
    pub outside: Vec<Check<'t>>,
}

impl<'t> Function<'t> {
    /// The lines of the source that are neither blank nor comments, trimmed.
    pub fn code(&self) -> impl Iterator<Item = &'t [u8]> + use<'t> {
        let lines = self.source.unwrap_or_default().lines();
        lines.map(<[u8]>::trim_ascii).filter(|line| !matches!(line, [] | [b';' | b'#', ..]))
    }
}

impl<'t> Expectations<'t> {
    /// Reads the directives that open a comment of LLVM IR, MIR, assembly or C.
    pub fn of(source: &Source<'t>) -> Self {
        Self::read(source, Check::opening)
    }

    /// As [`Self::of`]. Like FileCheck, it also finds a directive anywhere else in a line, if
    /// its prefix `is_known`.
    pub fn knowing(source: &Source<'t>, is_known: impl Fn(&str) -> bool) -> Self {
        Self::read(source, |line, number| {
            let opening = Check::opening(line, number);
            if opening.is_some_and(|check| is_known(check.prefix)) {
                return opening;
            }
            Check::all_in(line.text, number).find(|check| is_known(check.prefix)).or(opening)
        })
    }

    fn read(source: &Source<'t>, check_in: impl Fn(&Line<'t>, usize) -> Option<Check<'t>>) -> Self {
        let (mut checks, mut globals) = (Vec::new(), Vec::new());
        let mut among_globals = false;
        for (line, number) in source.lines.iter().zip(1..) {
            let opens = opens_globals(line.trimmed());
            match check_in(line, number).filter(|_| !opens) {
                Some(check) => {
                    among_globals &= check.kind != Kind::Label;
                    if among_globals { &mut globals } else { &mut checks }.push(check);
                }
                None => among_globals = opens,
            }
        }

        // The functions of a MIR file are its documents.
        let definitions = source.definitions.iter().filter(|it| it.language != Language::IrInMir);
        let mut sorter = Sorter::default();
        for definition in definitions.clone() {
            let text = source.text_of(definition.start..definition.end);
            sorter.add(
                definition.name,
                definition.symbol.clone(),
                definition.start + 1,
                Some(text),
            );
        }
        let mut rest = &checks[..];
        let mut take_up_to = |line| {
            let taken;
            (taken, rest) = rest.split_at(rest.partition_point(|check| check.line <= line));
            taken
        };
        let count = sorter.sorted.functions.len();
        for (index, definition) in definitions.enumerate() {
            let (above, inside) = (take_up_to(definition.start), take_up_to(definition.end));
            let labelled = above.iter().chain(inside).any(|check| check.kind == Kind::Label);
            let previous = index.checked_sub(1);
            // If a function has no label at all, the checks above it are taken for its own.
            sorter.sort_gap(
                above,
                if labelled { previous } else { Some(index) },
                previous,
                Some(index),
            );
            sorter.sorted.functions[index].checks.extend(inside);
        }
        sorter.sort_gap(rest, count.checked_sub(1), count.checked_sub(1), None);

        let mut sorted = sorter.sorted;
        sorted.outside.extend(globals);
        sorted.outside.sort_by_key(|check| check.line);
        sorted
    }
}

/// Whether the checks right below `line` are for globals, or are the footer of unused prefixes.
fn opens_globals(line: &[u8]) -> bool {
    matches!(line, b";." | b"//.") || line.ends_with(FOOTER_NOTE.as_bytes())
}

impl<'t> Check<'t> {
    fn opening(line: &Line<'t>, number: usize) -> Option<Self> {
        let comment = line.comment?;
        let (prefix, kind, pattern) = (comment.prefix, comment.kind, comment.pattern);
        Some(Self { line: number, prefix, kind, pattern }).filter(|check| !check.hides_its_line())
    }

    /// Every word of `line` that would be a directive to a FileCheck call with its prefix.
    pub fn all_in(line: &'t [u8], number: usize) -> impl Iterator<Item = Self> {
        let starts = memchr::memchr_iter(b':', line).filter_map(|colon| {
            let head = line[..colon].strip_suffix(b"{LITERAL}").unwrap_or(&line[..colon]);
            let length = head.iter().rev().take_while(|&&byte| is_prefix_byte(byte)).count();
            (length > 0).then(|| head.len() - length)
        });
        let checks = starts.filter_map(move |start| Self::at_start(&line[start..], number));
        checks.take_while(|check| !check.hides_its_line())
    }

    fn at_start(text: &'t [u8], line: usize) -> Option<Self> {
        let Directive { prefix, kind, pattern, .. } = Directive::parse(text.trim_ascii_end())?;
        Some(Self { line, prefix, kind, pattern })
    }

    fn hides_its_line(&self) -> bool {
        matches!(self.prefix, "RUN" | "COM")
    }
}

/// Hands the checks between functions to their owners.
#[derive(Default)]
struct Sorter<'t> {
    sorted: Expectations<'t>,
    by_symbol: FxHashMap<Cow<'t, [u8]>, usize>,
}

impl<'t> Sorter<'t> {
    fn add(
        &mut self,
        name: &'t [u8],
        symbol: Cow<'t, [u8]>,
        line: usize,
        source: Option<&'t [u8]>,
    ) -> usize {
        let (index, name) = (self.sorted.functions.len(), name.to_str_lossy());
        self.by_symbol.insert(symbol.clone(), index);
        self.sorted.functions.push(Function { name, symbol, line, source, checks: Vec::new() });
        index
    }

    /// Sorts the checks between the functions `previous` and `next`. As in FileCheck, a check belongs
    /// to the label before it. Those before any label are `owner`'s.
    fn sort_gap(
        &mut self,
        checks: &[Check<'t>],
        mut owner: Option<usize>,
        previous: Option<usize>,
        next: Option<usize>,
    ) {
        let mut after_label = false;
        for &check in checks {
            if check.kind == Kind::Label {
                let stray = if after_label { owner } else { next.or(previous) };
                owner = self.owner_of(&check, previous, next).or(stray);
                after_label = true;
            }
            match owner {
                Some(owner) => self.sorted.functions[owner].checks.push(check),
                None => self.sorted.outside.push(check),
            }
        }
    }

    /// The function that a label names. A neighbour comes first, as names may repeat in a file.
    fn owner_of(
        &mut self,
        check: &Check<'t>,
        previous: Option<usize>,
        next: Option<usize>,
    ) -> Option<usize> {
        let label = Label::read(check.pattern);
        let functions = &self.sorted.functions;
        let mut neighbours = next.into_iter().chain(previous);
        let is_named = |&index: &usize| {
            label.find(|it| (*it == *functions[index].symbol).then_some(())).is_some()
        };
        let known =
            neighbours.find(is_named).or_else(|| label.find(|it| self.by_symbol.get(it).copied()));
        // Above a function, an unknown name is more likely a mangled form of that function's.
        let is_new = next.is_none() && (label.is_header() || previous.is_none());
        let new = label.names().next().filter(|_| is_new);
        known.or_else(|| new.map(|name| self.add(name, ir::symbol(name), check.line, None)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config as ProptestConfig, RngSeed};

    use super::*;

    /// `function: line line ...` for each function, then the lines outside.
    fn owners(text: &str) -> String {
        let Expectations { functions, outside } =
            Expectations::of(&Source::new(text.as_bytes(), []));
        let lines = |checks: &[Check]| -> String {
            checks.iter().map(|check| format!(" {}", check.line)).collect()
        };
        let functions = functions
            .iter()
            .map(|function| format!("{}:{}; ", function.name, lines(&function.checks)));
        format!("{}outside:{}", functions.collect::<String>(), lines(&outside))
    }

    #[test]
    fn generated_checks_belong_to_the_function_around_them() {
        let text = "; RUN: opt | FileCheck %s\n;.\n; A: @g = global\n;.\n\
            define { i32 } @f() {\n; A-LABEL: @f(\n; B-LABEL: @f(\n; A-NEXT: ret\nentry:\n  ret { i32 } { i32 0 }\n}\n\
            define void @\"a b\"() {\n  ret void ; A: ret\n}\n;.\n; A: attributes\n;.\n\
            ;; NOTE: These prefixes are unused and the list is autogenerated. Do not add tests below this line:\n; C: {{.*}}\n";
        assert_eq!(owners(text), "f: 6 7 8; a b: 13; outside: 3 16 19");
        assert_eq!(owners(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), owners(text));

        let expectations = Expectations::of(&Source::new(text.as_bytes(), []));
        let function = &expectations.functions[0];
        assert!(function.source.unwrap().ends_with(b"{ i32 0 }\n}\n"));
        let blocks = Blocks::of(&function.checks);
        assert_eq!(blocks.expected_by(&["A".into()].into()).len(), 2);
        assert_eq!(blocks.expected_by(&["B".into()].into()).len(), 1);
    }

    #[test]
    fn hand_written_checks_follow_their_label() {
        let text = "; A-LABEL: {{^}}_one:\n; A: x\ndefine void @one() {\n}\n; A: y\n\n\
            ; A-LABEL: two\n; A-LABEL: loop:\n; A: z\ndefine void @two() { ret void }\n\
            ; A: three:\ndefine void\n@three() {\n}\n";
        assert_eq!(owners(text), "one: 1 2 5; two: 7 8 9; three: 11; outside:");
    }

    #[test]
    fn checks_at_the_end_may_name_functions_that_the_compiler_made() {
        let text = "define void @f() {\n}\ndefine void @g() {\n}\n\
            ; A-LABEL: define {{[^@]+}}@f\n; A-NEXT: x\n; A-LABEL: define {{[^@]+}}@f.cold(\n; A-NEXT: y\n\
            ; A-LABEL: OUTLINED_FUNCTION_0:\n";
        assert_eq!(owners(text), "f: 5 6; g:; f.cold: 7 8; OUTLINED_FUNCTION_0: 9; outside:");
    }

    #[test]
    fn mir_documents_are_functions() {
        let text = "--- |\n  define void @one() {\n    ; A-LABEL: name: one\n    ret void\n  }\n...\n---\n\
            name: one\nbody: |\n  bb.0:\n    ; B-LABEL: name: one\n    S_ENDPGM 0\n\
            # A-LABEL: name:{{ +}}two\n---\nname:   'two'\n# A: x\nbody: |\n...\n";
        assert_eq!(owners(text), "one: 3 11; two: 13 16; outside:");
    }

    proptest::proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_check_has_one_owner(text in r#"(define void @[fg]\(\) \{\n|\}\n|name: [fg]\n|---\n|;\.\n|; A: x\n|; A-LABEL: [@"fgh{}]{0,4}:?\n){0,20}"#) {
            let Expectations { functions, outside } = Expectations::of(&Source::new(text.as_bytes(), []));
            let owned: usize = functions.iter().map(|function| function.checks.len()).sum();
            proptest::prop_assert_eq!(owned + outside.len(), text.matches("; A").count());
        }
    }
}
