//! What one FileCheck call has to verify: its directives, parsed and validated.

mod check;
mod defines;
mod pattern;

use std::collections::BTreeSet;

use bstr::ByteSlice;

pub use check::{Body, Check, Definition, Part, Substitution};

use crate::bytes::{LineCounter, first_line, trim_end};
use crate::check_file::{BadDirective, Index};
use crate::diagnostic::{Diagnostic, Rejection};
use crate::directive::{BadHead, Directive, Kind};
use crate::lexical::next_opening;
use crate::options::Options;
use crate::output::UNUSABLE;
use crate::regex::Program;
use crate::variables::{Symbols, Values};

use pattern::PatternParser;

#[derive(Debug)]
pub struct Checklist<'a> {
    pub options: &'a Options,
    /// In file order. The last one is never floating.
    pub checks: Vec<Check<'a>>,
    /// The `--implicit-check-not` patterns, which go before the floating checks of every other check.
    pub implicit: Vec<Check<'a>>,
    /// The values from the command line.
    pub defined: Values<'a>,
    /// Errors in implicit patterns. LLVM prints them, and goes on with the part that it understood.
    pub complaints: Vec<Diagnostic<'a>>,
}

impl<'a> Checklist<'a> {
    pub fn parse(options: &'a Options, index: &'a Index) -> Result<Self, Rejection<'a>> {
        let mut symbols = Symbols::default();
        let defined = defines::evaluate(&options.defines, &mut symbols)?;
        let mut parser = Parser {
            script: Self {
                options,
                checks: Vec::new(),
                implicit: Vec::new(),
                defined,
                complaints: Vec::new(),
            },
            index,
            lines: LineCounter::new(&index.text),
            symbols,
            scratch: Program::default(),
            parts: Vec::new(),
        };
        match parser.read_implicit().and_then(|()| parser.read_file()) {
            Ok(()) => Ok(parser.script),
            Err(mut rejection) => {
                rejection.diagnostics.splice(..0, parser.script.complaints);
                Err(rejection)
            }
        }
    }
}

struct Parser<'a> {
    script: Checklist<'a>,
    index: &'a Index,
    lines: LineCounter<'a>,
    symbols: Symbols<'a>,
    scratch: Program,
    /// The current pattern's parts, before they get an allocation of just their size.
    parts: Vec<Part<'a>>,
}

impl<'a> Parser<'a> {
    fn read_implicit(&mut self) -> Result<(), Rejection<'a>> {
        for text in &self.script.options.implicit_check_not {
            let text = if self.keeps_blanks() { text } else { trim_end(text) };
            let mut check = Check {
                prefix: "IMPLICIT-CHECK",
                kind: Kind::Not,
                literal: false,
                text,
                body: Body::Fixed,
            };
            match self.read_body(&mut check, None) {
                Err(rejection) if rejection.status != UNUSABLE => return Err(rejection),
                Err(rejection) => self.script.complaints.extend(rejection.diagnostics),
                Ok(()) => {}
            }
            self.script.implicit.push(check);
        }
        Ok(())
    }

    fn read_file(&mut self) -> Result<(), Rejection<'a>> {
        let options = self.script.options;
        let mut unused: BTreeSet<&str> =
            options.check_prefixes.iter().map(String::as_str).collect();
        let mut anchored = false;
        let mut scan = self.index.scan(options);
        self.script.checks.reserve(scan.size_hint().1.unwrap_or(0));
        for directive in &mut scan {
            let check = self.read_directive(directive.map_err(bad_directive)?, anchored)?;
            unused.remove(check.prefix);
            anchored |= !check.is_floating();
            self.script.checks.push(check);
        }

        let script = &mut self.script;
        let implicit_suffices = !script.implicit.is_empty() && !options.prefixes_given;
        let missing =
            script.checks.is_empty() || !(unused.is_empty() || options.allow_unused_prefixes);
        if missing && !implicit_suffices {
            return Err(no_checks(unused).into());
        }
        if !script.implicit.is_empty() || script.checks.last().is_some_and(Check::is_floating) {
            let text = &self.index.text[scan.last_stop()..][..0];
            script.checks.push(Check {
                prefix: "",
                kind: Kind::Plain,
                literal: false,
                text,
                body: Body::End,
            });
        }
        Ok(())
    }

    /// `anchored` says whether an earlier check has a place for this one to follow.
    fn read_directive(
        &mut self,
        directive: Directive<'a>,
        anchored: bool,
    ) -> Result<Check<'a>, Rejection<'a>> {
        let Directive { prefix, kind, literal, pattern, start, pattern_start } = directive;
        let text = if self.keeps_blanks() {
            first_line(&self.index.text[pattern_start..])
        } else {
            pattern
        };
        let mut check = Check { prefix, kind, literal, text, body: Body::Fixed };
        self.read_body(&mut check, Some(start))?;

        let uses_variables = || {
            check.substitutions().next().is_some()
                || check.definitions().any(|defined| defined.format.is_none())
        };
        let message = match kind {
            Kind::Label if uses_variables() => {
                format!("found '{prefix}-LABEL:' with variable definition or use")
            }
            Kind::Next | Kind::Same | Kind::Empty if !anchored => {
                format!("found '{prefix}{kind}' without previous '{prefix}: line")
            }
            _ => return Ok(check),
        };
        Err(Diagnostic::new(&self.index.text[start..], message).into())
    }

    /// Parses the pattern of a check that is at `start` in the file. On an error, it keeps the parts before that.
    fn read_body(
        &mut self,
        check: &mut Check<'a>,
        start: Option<usize>,
    ) -> Result<(), Rejection<'a>> {
        let Check { prefix, kind, text, .. } = *check;
        let options = self.script.options;
        let full_line = options.match_full_lines && kind != Kind::Not;
        if !text.is_empty()
            && kind != Kind::Empty
            && (check.literal || !full_line && next_opening(text).is_none())
        {
            return Ok(());
        }

        let regex = |regex: &'static str| Part::Regex(regex.as_bytes());
        let line = start.map(|start| self.lines.line_at(start));
        let parts = &mut self.parts;
        let parsed = match (kind, text) {
            (Kind::Empty, []) => {
                parts.push(regex("(\n$)"));
                Ok(())
            }
            (Kind::Empty, _) => {
                let message =
                    format!("found non-empty check string for empty check with prefix '{prefix}:'");
                Err(Diagnostic::new(text, message).into())
            }
            (_, []) => Err(Diagnostic::new(
                text,
                format!("found empty check string with prefix '{prefix}:'"),
            )
            .into()),
            _ => {
                let (front, back) =
                    if options.strict_whitespace { ("^", "$") } else { ("^ *", " *$") };
                parts.extend(full_line.then(|| regex(front)));
                let parsed = PatternParser::new(
                    &mut self.symbols,
                    &mut self.scratch,
                    line,
                    parts,
                    self.script.options.release,
                )
                .parse(text);
                parts.extend(full_line.then(|| regex(back)));
                parsed
            }
        };
        check.body = Body::Pattern { parts: parts.drain(..).collect(), line };
        parsed
    }

    /// Whether the blanks around a pattern are part of it.
    fn keeps_blanks(&self) -> bool {
        self.script.options.strict_whitespace && self.script.options.match_full_lines
    }
}

fn bad_directive(BadDirective { fault, prefix, head }: BadDirective<'_>) -> Diagnostic<'_> {
    let end = &head[head.len()..];
    match fault {
        BadHead::Misspelled => {
            Diagnostic::new(head, format!("misspelled directive '{}'", head.as_bstr()))
        }
        BadHead::NotCombination => {
            Diagnostic::new(end, format!("unsupported -NOT combo on prefix '{prefix}'"))
        }
        BadHead::Count => Diagnostic::new(
            end,
            format!("invalid count in -COUNT specification on prefix '{prefix}'"),
        ),
    }
}

fn no_checks(prefixes: BTreeSet<&str>) -> Diagnostic<'static> {
    let prefixes = Vec::from_iter(prefixes);
    let plural = if prefixes.len() > 1 { "es" } else { "" };
    Diagnostic::unlocated(format!(
        "error: no check strings found with prefix{plural} '{}:'",
        prefixes.join(":', '")
    ))
}
