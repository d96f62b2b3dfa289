//! The checks of one function under one prefix.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::function::{Body, Printed, without_attachments};
use super::old_checks::labelled_function;
use super::scope::Scope;
use super::text::{self, Attributes, Matches};
use super::variables::{Patterns, Style, generalize};
use crate::generate::by_function::Block;
use crate::generators::Context;
use crate::read::flags::CheckGlobals;
use crate::write::writer::{Tag, Writer, escape};
use testfile::scan;

/// How often renaming is repeated in search of names that the next update keeps.
const MAX_ROUNDS: usize = 16;

pub struct FunctionChecks<'d, 'a> {
    context: Context<'a>,
    block: &'d Block<'d, 'a, Body<'a>>,
    printed: &'d Printed<'a>,
    /// The lines to check, with their comments.
    body: Vec<&'d [u8]>,
}

impl<'d, 'a> FunctionChecks<'d, 'a> {
    pub fn new(context: Context<'a>, block: &'d Block<'d, 'a, Body<'a>>, body: &'d [u8]) -> Self {
        Self { context, block, printed: &block.body.printed, body: scan::lines(body).collect() }
    }

    /// The patterns of the signature and the body, with names that follow the `old` patterns.
    ///
    /// Given its own result as the old checks, LLVM's script now and then renames again, so a test
    /// would be stale right after its update. We go on until the names come back to where they were.
    pub fn patterns(&self, old: &[&[u8]], style: Style, scope: &Scope) -> Patterns {
        let signature = self.signature();
        let uncomment = match self.block.flags.check_inst_comments {
            true => text::without_predecessors,
            false => text::without_comment,
        };
        let lines: Vec<&[u8]> = [&signature[..]]
            .into_iter()
            .chain(self.body.iter().map(|line| uncomment(line)))
            .collect();

        let follow =
            |old: &[&[u8]]| self.stop_at_comments(&lines, generalize(&lines, old, style, scope));
        let mut patterns = follow(old);
        let mut earlier: Vec<Vec<u8>> = Vec::new();
        while !self.context.is_forced()
            && super::keeps_names(self.context)
            && earlier.len() < MAX_ROUNDS
            && !earlier.contains(&patterns.text)
        {
            let read_back = self.read_back(&patterns);
            if read_back == old {
                break;
            }
            let next = follow(&read_back);
            earlier.push(std::mem::replace(&mut patterns, next).text);
        }
        patterns
    }

    pub fn write(&self, patterns: &Patterns, out: &mut Writer) {
        let tag = Tag { indent: 0, prefix: self.block.prefix };
        if !self.printed.attributes.is_empty() {
            out.check(tag, ": Function Attrs: ", self.printed.attributes);
        }
        let (label, arguments) = self.label(patterns);
        out.check(tag, "-LABEL: ", &label);
        if !arguments.is_empty() {
            out.check(tag, "-SAME: ", arguments);
        }
        self.body_checks(patterns)
            .for_each(|(directive, pattern)| out.check(tag, directive, pattern));
    }

    /// A variable that is defined at the end of one of the `lines` would also capture its comment.
    fn stop_at_comments(&self, lines: &[&[u8]], mut patterns: Patterns) -> Patterns {
        let is_cut = |index: usize| index > 0 && lines[index].len() < self.body[index - 1].len();
        if (0..lines.len()).all(|index| !is_cut(index) || lines[index].ends_with(b":")) {
            return patterns;
        }
        let mended = scan::lines(&patterns.text).enumerate().flat_map(|(index, pattern)| {
            let start = pattern.strip_suffix(b".*]]").filter(|_| is_cut(index));
            self.context.repairs.note_if(start.is_some());
            match start {
                Some(start) if self.context.repairs.wanted() => [start, b"[^ ]*]]\n"],
                _ => [pattern, b"\n"],
            }
        });
        patterns.text = bstr::concat(mended);
        patterns
    }

    /// The old patterns that the next update would find.
    fn read_back<'p>(&self, patterns: &'p Patterns) -> Vec<&'p [u8]> {
        let mut found = Vec::with_capacity(self.body.len());
        if labelled_function(&self.label(patterns).0).is_some() {
            found.extend(self.body_checks(patterns).map(|(_, pattern)| pattern.trim_ascii()));
        }
        found
    }

    fn signature(&self) -> Vec<u8> {
        let scrubbed = text::scrub(self.printed.signature, Attributes::Kept);
        let signature =
            escape(text::without_comment(scrubbed.trim_ascii_end()), self.context.repairs);
        match self.context.flags.check_globals() {
            CheckGlobals::None => without_attachments(&signature).into_owned(),
            _ => signature.into_owned(),
        }
    }

    /// The label, and the part of the signature that cannot go in it because it has variables.
    fn label<'p>(&self, patterns: &'p Patterns) -> (Vec<u8>, &'p [u8]) {
        let Context { flags, repairs, .. } = self.context;
        let (define, returns): (&[u8], Cow<[u8]>) = match self.block.flags.function_signature() {
            true if flags.version() >= 2 => (b"define ", escape(self.printed.returns, repairs)),
            true => (b"define ", b"{{[^@]+}}".into()),
            false if self.block.anchored => (b"define ", b"{{.*}}".into()),
            false => (b"", b"".into()),
        };
        let symbol = text::replace_values(
            escape(self.printed.symbol, repairs),
            &flags.replace_value_regex,
            Matches::AtStart,
        );
        let signature = scan::lines(&patterns.text).next().unwrap_or_default();
        let (in_label, arguments) = signature.split_at(match signature.contains_str("[[") {
            true => usize::from(flags.version() >= 3 || self.block.anchored),
            false => signature.len(),
        });
        ([define, &returns, b"@", &symbol, in_label].concat(), arguments)
    }

    /// The directive and the pattern of each line that is checked.
    fn body_checks<'p>(
        &self,
        patterns: &'p Patterns,
    ) -> impl Iterator<Item = (&'static str, &'p [u8])> {
        let Context { flags, repairs, .. } = self.context;
        let filtered = flags.filters.leave_gaps();
        let next = if filtered { ":  " } else { "-NEXT:  " };
        let mut after_gap = false;
        self.body.iter().zip(scan::lines(&patterns.text).skip(1)).filter_map(
            move |(printed, pattern)| {
                // A filter may have removed the line before an empty one.
                let is_checked_blank = printed.is_empty() && flags.version() >= 7;
                repairs.note_if(is_checked_blank && filtered);
                if is_checked_blank && !(filtered && repairs.wanted()) {
                    return Some(("-EMPTY:", pattern));
                }
                let follows_gap = std::mem::replace(&mut after_gap, pattern.is_empty());
                (!pattern.is_empty())
                    .then_some((if follows_gap { ":       " } else { next }, pattern))
            },
        )
    }
}
