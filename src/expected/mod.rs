//! CHECK lines as data: which function each belongs to, and what a RUN line expects of it.
//!
//! Generated checks lie inside their function. Hand-written ones often stand above it, and
//! `--include-generated-funcs` puts them at the end of the file; there the label decides.

mod blocks;
mod definitions;
mod label;
pub mod prose;

use std::borrow::Cow;

use bstr::ByteSlice;
use filecheck::lexical::is_prefix_byte;
use filecheck::{Directive, Kind};
use rustc_hash::FxHashMap;

pub use blocks::Blocks;
pub use definitions::global_name;
use definitions::{Definition, Definitions};
use label::Label;

use crate::files;

/// Ends the note that opens the update scripts' footer of unused prefixes.
pub(crate) const FOOTER_MARK: &str = "Do not add tests below this line:";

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
    /// Without `@` or quotes.
    pub name: Cow<'t, str>,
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
    pub fn parse(text: &'t [u8]) -> Self {
        Self::read(text, Check::parse)
    }

    /// As [`Self::parse`]. Like FileCheck, it also finds a directive anywhere else in a line, if
    /// its prefix `is_known`.
    pub fn parse_knowing(text: &'t [u8], is_known: impl Fn(&str) -> bool) -> Self {
        Self::read(text, |line, number| {
            let opening = Check::parse(line, number);
            if opening.is_some_and(|check| is_known(check.prefix)) {
                return opening;
            }
            Check::all_in(line, number).find(|check| is_known(check.prefix)).or(opening)
        })
    }

    fn read(text: &'t [u8], check_in: impl Fn(&'t [u8], usize) -> Option<Check<'t>>) -> Self {
        let text = files::without_byte_order_mark(text);
        let Scan { definitions, checks, globals } = Scan::of(text, check_in);
        let mut sorter = Sorter::new(text, &definitions);
        let mut rest = &checks[..];
        let mut take_before = |line| {
            let taken;
            (taken, rest) = rest.split_at(rest.partition_point(|check| check.line < line));
            taken
        };
        for (index, definition) in definitions.iter().enumerate() {
            let above = take_before(definition.line);
            let inside = take_before(definition.last_line + 1);
            let labelled = inside.iter().any(|check| check.kind == Kind::Label);
            sorter.sort_gap(above, index.checked_sub(1), Some(index), labelled);
            sorter.sorted.functions[index].checks.extend(inside);
        }
        sorter.sort_gap(rest, definitions.len().checked_sub(1), None, false);

        let mut sorted = sorter.sorted;
        sorted.outside.extend(globals);
        sorted.outside.sort_by_key(|check| check.line);
        sorted
    }
}

/// One pass over the text.
struct Scan<'t> {
    definitions: Vec<Definition<'t>>,
    checks: Vec<Check<'t>>,
    /// Checks that the update scripts mark as no function's.
    globals: Vec<Check<'t>>,
}

impl<'t> Scan<'t> {
    fn of(text: &'t [u8], check_in: impl Fn(&'t [u8], usize) -> Option<Check<'t>>) -> Self {
        let mut definitions = Definitions::default();
        let (mut checks, mut globals) = (Vec::new(), Vec::new());
        let (mut start, mut among_globals) = (0, false);
        for (index, line) in text.lines_with_terminator().enumerate() {
            let number = index + 1;
            definitions.read(line, number, start..start + line.len());
            start += line.len();
            let opens = opens_globals(line.trim_ascii());
            match check_in(line, number).filter(|_| !opens) {
                Some(check) => {
                    among_globals &= check.kind != Kind::Label;
                    if among_globals { &mut globals } else { &mut checks }.push(check);
                }
                None => among_globals = opens,
            }
        }
        Self { definitions: definitions.finish(), checks, globals }
    }
}

/// Whether the checks right below `line` are for globals, or are the footer of unused prefixes.
fn opens_globals(line: &[u8]) -> bool {
    matches!(line, b";." | b"//.") || line.ends_with(FOOTER_MARK.as_bytes())
}

impl<'t> Check<'t> {
    /// Only comments count: a label of the IR or a key of the MIR is no directive.
    fn parse(line: &'t [u8], number: usize) -> Option<Self> {
        let line = line.trim_ascii_start();
        let comment = match line.first()? {
            b';' | b'#' | b'/' => line,
            _ => &line[line.find_byte(b';')?..],
        };
        Self::at_start(comment, number).filter(|check| !check.hides_its_line())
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
struct Sorter<'t> {
    sorted: Expectations<'t>,
    by_name: FxHashMap<Cow<'t, str>, usize>,
}

impl<'t> Sorter<'t> {
    fn new(text: &'t [u8], definitions: &[Definition<'t>]) -> Self {
        let mut sorter = Self { sorted: Expectations::default(), by_name: FxHashMap::default() };
        for Definition { name, line, span, .. } in definitions {
            sorter.add(name.clone(), *line, Some(&text[span.clone()]));
        }
        sorter
    }

    fn add(&mut self, name: Cow<'t, str>, line: usize, source: Option<&'t [u8]>) -> usize {
        let index = self.sorted.functions.len();
        self.by_name.insert(name.clone(), index);
        self.sorted.functions.push(Function { name, line, source, checks: Vec::new() });
        index
    }

    /// Sorts the checks between the functions `previous` and `next`.
    ///
    /// As in FileCheck, a check belongs to the label before it. If `next` has no label at all, the
    /// checks above it are taken for its own.
    fn sort_gap(
        &mut self,
        checks: &[Check<'t>],
        previous: Option<usize>,
        next: Option<usize>,
        next_is_labelled: bool,
    ) {
        let labelled = next_is_labelled || checks.iter().any(|check| check.kind == Kind::Label);
        let mut owner = if labelled { previous } else { next.or(previous) };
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
        let known = neighbours
            .find(|&index| label.names().any(|name| name == functions[index].name))
            .or_else(|| label.names().find_map(|name| self.by_name.get(&name).copied()));
        // Above a function, an unknown name is more likely a mangled form of that function's.
        let is_new = next.is_none() && (label.is_header() || previous.is_none());
        known.or_else(|| Some(self.add(label.names().next().filter(|_| is_new)?, check.line, None)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config as ProptestConfig, RngSeed};

    use super::*;

    /// `function: line line ...` for each function, then the lines outside.
    fn owners(text: &str) -> String {
        let Expectations { functions, outside } = Expectations::parse(text.as_bytes());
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

        let expectations = Expectations::parse(text.as_bytes());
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
            let Expectations { functions, outside } = Expectations::parse(text.as_bytes());
            let owned: usize = functions.iter().map(|function| function.checks.len()).sum();
            proptest::prop_assert_eq!(owned + outside.len(), text.matches("; A").count());
        }
    }
}
