//! Checks for what an analysis prints, as `update_analyze_test_checks.py` writes them.

use bstr::ByteSlice;
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Release;
use crate::generate::by_function::{Block, Function, FunctionGenerator, Merge};
use crate::generators::ir::{Attributes, checked_part, differ_only_in_comments, scrub};
use crate::generators::{Context, Run};
use crate::write::writer::{Tag, Writer, escape, push_as_regex};
use testfile::scan;

/// How one family of printers opens its report on a function.
struct Printer {
    /// The fixed text of the opening.
    marker: &'static str,
    /// One of these stands before the marker.
    passes: &'static [&'static str],
    /// Given the rest of the marker's line, the function's name.
    function: fn(&[u8]) -> Option<&[u8]>,
    /// It prints a VPlan, whose text is checked with its blanks, under a label that has the marker.
    is_plan: bool,
}

const VPLAN_MARKER: &str = "VPlan for loop in ";

/// An output is read as that of the first printer whose opening occurs in it.
const PRINTERS: [Printer; 3] = [
    Printer {
        marker: "Printing analysis ",
        passes: &[""],
        function: |line| {
            line.split_once_str("' for function '")?.1.trim_ascii_end().strip_suffix(b"':")
        },
        is_plan: false,
    },
    Printer {
        marker: ": Checking a loop in ",
        passes: &["LV", "LDist", "HashRecognize"],
        function: quoted_name,
        is_plan: false,
    },
    Printer { marker: VPLAN_MARKER, passes: &[""], function: quoted_name, is_plan: true },
];

fn quoted_name(line: &[u8]) -> Option<&[u8]> {
    Some(line.strip_prefix(b"'")?.split_once_str("'")?.0)
}

impl Printer {
    /// `None` if no report opens this way.
    fn reports<'a>(&self, output: &'a [u8]) -> Option<Vec<Function<'a, Report<'a>>>> {
        let opening = |at: usize| {
            let pass = self.passes.iter().find(|pass| output[..at].ends_with(pass.as_bytes()))?;
            Some(at - pass.len()..at + self.marker.len())
        };
        let openings: Vec<_> = memmem::find_iter(output, self.marker).filter_map(opening).collect();
        let ends = openings.iter().skip(1).map(|next| next.start).chain([output.len()]);
        let reports = openings.iter().zip(ends).filter_map(|(opening, end)| {
            let (heading, rest) = output.get(opening.end..end)?.split_once_str("\n")?;
            let name = (self.function)(heading)?;
            let (rest, first_line) = match self.is_plan {
                true => (rest.strip_suffix(b"\n").unwrap_or(rest), 0),
                false => (rest, scan::line_start(rest, rest.len() - rest.trim_ascii_start().len())),
            };
            Some(Function {
                name: name.into(),
                start: scan::line_start(output, opening.start),
                skipped_by_llvm: !name.iter().all(|&byte| testfile::ir::is_name_byte(byte)),
                body: Report {
                    name,
                    text: &rest[first_line..],
                    after_gap: first_line > 0,
                    widened: false,
                    is_plan: self.is_plan,
                },
            })
        });
        (!openings.is_empty()).then(|| reports.collect())
    }
}

pub(crate) struct Report<'a> {
    name: &'a [u8],
    text: &'a [u8],
    /// Empty lines come between its heading and its text.
    after_gap: bool,
    /// It stands for reports that differ in what looks like a comment.
    widened: bool,
    is_plan: bool,
}

impl Report<'_> {
    fn checked<'t>(&self, scrubbed: &'t [u8]) -> &'t [u8] {
        if self.widened { scrubbed } else { checked_part(self.name, scrubbed) }
    }
}

pub(crate) struct Analysis<'a> {
    context: Context<'a>,
    /// The number of each address's variable, counted through the whole test.
    groups: FxHashMap<Vec<u8>, usize>,
}

impl<'a> Analysis<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self { context, groups: FxHashMap::default() }
    }

    fn scrubbed(&self, report: &Report) -> Vec<u8> {
        let kept = self.context.flags.filters.apply(report.text);
        if report.is_plan { kept.into_owned() } else { scrub(&kept, Attributes::Kept) }
    }

    /// Puts a variable for each `vp<%1>`, a value of a VPlan that has no name.
    fn generalize_plan_values(&self, text: &[u8]) -> Vec<u8> {
        const OPENING: &str = "vp<%";
        let mut out = Vec::with_capacity(text.len());
        let mut defined = FxHashSet::default();
        let mut copied = 0;
        for at in memmem::find_iter(text, OPENING) {
            let (number, rest) = scan::split_digits(&text[at + OPENING.len()..]);
            let is_delimiter = |byte: &u8| byte.is_ascii_whitespace() || b",()}]:".contains(byte);
            if !number.is_empty() && rest.starts_with(b">") && rest.get(1).is_none_or(is_delimiter)
            {
                self.write_text(&mut out, &text[copied..at]);
                let capture = if defined.insert(number) { ":%[0-9]+" } else { "" };
                out.extend(format!("vp<[[VP{}{capture}]]", number.as_bstr()).bytes());
                copied = text.len() - rest.len();
            }
        }
        self.write_text(&mut out, &text[copied..]);
        out
    }

    /// Puts a variable for each `0x1f:` and `0x1f):`, an address that differs from run to run.
    fn generalize_addresses(&mut self, text: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(text.len());
        let mut defined = FxHashSet::default();
        let mut copied = 0;
        for at in memmem::find_iter(text, "0x") {
            let (digits, rest) = scan::split_while(
                &text[at + 2..],
                |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'),
            );
            if !digits.is_empty() && matches!(rest, [b':', ..] | [b')', b':', ..]) {
                self.write_text(&mut out, &text[copied..at]);
                let next = self.groups.len() + 1;
                let group = *self.groups.entry(digits.to_vec()).or_insert(next);
                let capture = if defined.insert(group) { ":0x[0-9a-f]+" } else { "" };
                out.extend(format!("[[GRP{group}{capture}]]").bytes());
                copied = text.len() - rest.len();
            }
        }
        self.write_text(&mut out, &text[copied..]);
        out
    }

    /// Nested recurrences begin with `{{`, so LLVM's script escapes that. It does the same to `}}`,
    /// in a way that FileCheck rejects.
    fn write_text(&self, out: &mut Vec<u8>, text: &[u8]) {
        let repairs = self.context.repairs;
        let mut copied = 0;
        for at in memchr::memchr2_iter(b'{', b'}', text) {
            if at < copied {
                continue;
            }
            let brace = text[at];
            let length = scan::split_while(&text[at..], |byte| byte == brace).0.len();
            repairs.note_if(length > 1 && brace == b'}');
            if length > 1 && (brace == b'{' || !repairs.wanted()) {
                out.extend_from_slice(&escape(&text[copied..at], repairs));
                push_as_regex(&text[at..at + length], out);
                copied = at + length;
            }
        }
        out.extend_from_slice(&escape(&text[copied..], repairs));
    }
}

impl<'a> FunctionGenerator<'a> for Analysis<'a> {
    type Body = Report<'a>;

    const ENDS_BLOCKS_WITH_SEPARATOR: bool = true;

    fn functions(&mut self, run: &Run<'a>) -> Option<Vec<Function<'a, Report<'a>>>> {
        PRINTERS.iter().find_map(|printer| printer.reports(run.output))
    }

    fn merge(&self, shared: &Report<'a>, new: &Report<'a>) -> Merge<Report<'a>> {
        if shared.text == new.text {
            return Merge::Same;
        }
        let (left, right) = (self.scrubbed(shared), self.scrubbed(new));
        if shared.checked(&left) == new.checked(&right) {
            Merge::Same
        } else if differ_only_in_comments(&left, &right) {
            Merge::Widened(Report { widened: true, ..*new })
        } else {
            Merge::Conflict
        }
    }

    fn label_occurs_in(&self, name: &[u8], report: &Report<'a>, earlier: &[u8]) -> bool {
        !report.is_plan
            && memchr::memchr_iter(b'\'', earlier).any(|at| {
                earlier[at + 1..].strip_prefix(name).is_some_and(|after| after.starts_with(b"'"))
            })
    }

    fn write(&mut self, block: &Block<'_, 'a, Report<'a>>, out: &mut Writer) {
        let tag = Tag { indent: 0, prefix: block.prefix };
        let anchor: &[u8] = match block.anchored {
            _ if block.body.is_plan => VPLAN_MARKER.as_bytes(),
            true => b"{{for function|a loop in}} ",
            false => b"",
        };
        out.check(
            tag,
            "-LABEL: ",
            &[anchor, b"'", &escape(block.body.name, self.context.repairs), b"'"].concat(),
        );

        let knows_plans = block.body.is_plan || self.context.release() >= Release::Llvm23;
        let scrubbed = self.scrubbed(block.body);
        let patterns = match knows_plans {
            true => self.generalize_plan_values(block.body.checked(&scrubbed)),
            false => self.generalize_addresses(block.body.checked(&scrubbed)),
        };
        let repairs = self.context.repairs;
        let filtered = self.context.flags.filters.leave_gaps();
        for (index, pattern) in scan::lines(&patterns).enumerate() {
            let follows_gap = index == 0 && block.body.after_gap;
            repairs.note_if(if pattern.is_empty() { filtered } else { follows_gap && !filtered });
            let directive = match pattern.trim_ascii() {
                // The line before it may have been removed.
                [] if filtered && repairs.wanted() => continue,
                [] => "-EMPTY:",
                _ if knows_plans && pattern.contains_str("VPlan") => ":  ",
                _ if filtered || follows_gap && repairs.wanted() => ":  ",
                _ => "-NEXT:  ",
            };
            out.check_untrimmed(tag, directive, if directive == "-EMPTY:" { b"" } else { pattern });
        }
        if !patterns.is_empty() {
            out.separator(0);
        }
    }
}
