//! Names the change to one line, in words that are the same wherever that change occurs.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use filecheck::Kind;
use regex::Regex;

use super::edit::Edit;
use crate::review::block::Line;
use crate::review::change::{Change, Rank};
use crate::review::form::Form;
use crate::review::target::{Class, Dialect, is_type, without_overloads};

/// `CHECK-NEXT:`.
pub fn directive(kind: Kind) -> String {
    format!("CHECK{kind}:")
}

pub fn comments() -> Change {
    Change::new(Rank::Cosmetic, "changed", "compiler comments")
}

pub fn lost(line: &Line) -> Change {
    came_or_went(line, "lost", Rank::CoverageLost)
}

pub fn gained(line: &Line) -> Change {
    came_or_went(line, "gained", Rank::CoverageGained)
}

fn came_or_went(line: &Line, verb: &'static str, coverage: Rank) -> Change {
    let Form { shape, opcode, dialect, instruction, .. } = &*line.form;
    let change = |subject: String| {
        Change::new(Rank::Instruction, verb, subject).in_family(&dialect.without_types(opcode))
    };
    match (line.role(), instruction.class) {
        (Kind::Not, _) => {
            let subject = format!("CHECK-NOT: {}", line.check.pattern.as_bstr());
            Change::new(coverage, verb, subject).in_family("CHECK-NOT lines")
        }
        (_, Class::Comment) => comments(),
        (Kind::Empty, _) => Change::new(Rank::Cosmetic, "changed", "blank lines"),
        (Kind::Plain, _) if *dialect == Dialect::Ir && !shape.title.is_empty() => {
            change(format!("{opcode} %{}", shape.title))
        }
        (Kind::Plain, _) if dialect.is_ssa() => change(opcode.clone()),
        (Kind::Plain, Class::Label) if !shape.names.is_empty() => {
            Change::new(Rank::Instruction, verb, "a basic block")
        }
        (Kind::Plain, _) => {
            let general = text(line).replacen(opcode, &dialect.without_types(opcode), 1);
            // Offsets say little, but another instruction's constant may say what it is for.
            let is_memory = instruction.class.is_access() || instruction.class == Class::Private;
            let general = if is_memory { without_offsets(&general) } else { general };
            change(text(line).to_owned()).or_generally(without_lanes(&general))
        }
        (kind, _) => {
            let directive = directive(kind);
            let subject = format!("{directive} {}", line.check.pattern.as_bstr());
            Change::new(Rank::Instruction, verb, subject)
                .in_family(&directive.replace(':', " lines"))
        }
    }
}

/// `changed select: other operands`.
pub fn detail(line: &Line, detail: &str) -> Change {
    let Form { opcode, dialect, .. } = &*line.form;
    Change::new(Rank::Instruction, "changed", format!("{opcode}: {detail}"))
        .or_generally(format!("{}: {detail}", dialect.without_types(opcode)))
}

/// How `old` became `new`. `None` if their words are the same.
pub fn edited(old: &Line, new: &Line) -> Option<Change> {
    let (from, to) = (old.opcode_key().1, new.opcode_key().1);
    if from != to {
        let general = [old, new].map(|it| it.form.dialect.without_types(&it.form.opcode));
        let change = Change::new(Rank::Instruction, "replaced", format!("{from} → {to}"));
        return Some(if general[0] == general[1] {
            change
        } else {
            change.or_generally(general.join(" → "))
        });
    }
    if is_restyled(old, new) {
        return Some(Change::new(Rank::Cosmetic, "respelled", "lines"));
    }
    Some(describe(new, &Edit::between(&words(old), &words(new))?))
}

/// Whether two labels of IR were written by different versions of LLVM's script.
pub fn is_restyled(old: &Line, new: &Line) -> bool {
    let style =
        |line: &Line| ["define ", "define {{"].map(|it| line.form.shape.text.starts_with(it));
    new.role() == Kind::Label && style(old) != style(new)
}

/// What else changed in a line whose ordering did.
pub fn beyond_ordering(old: &Line, new: &Line) -> Option<Change> {
    let [before, after] = [old, new].map(|line| {
        let ordering = split(&line.instruction().spelling, line.form.dialect);
        let is_said = |word: &str| word == line.form.opcode || ordering.contains(&word);
        let mut words = words(line);
        words.retain(|word| !is_said(word));
        words
    });
    let is_fence = new.instruction().class == Class::Barrier;
    let is_zeroed =
        [old, new].iter().any(|it| it.instruction().spelling.ends_with("zero register"));
    Edit::between(&before, &after)
        .filter(|_| !is_fence && !is_zeroed)
        .map(|edit| describe(new, &edit))
}

fn describe(line: &Line, edit: &Edit) -> Change {
    let (opcode, dialect) = (line.opcode_key().1.trim_end_matches(':'), line.form.dialect);
    let change =
        |edit: &str| Change::new(Rank::Instruction, "changed", format!("{opcode}: {edit}"));
    if opcode == "phi" && edit.words().any(|word| word == "[") {
        let count = |words: &[&str]| words.iter().filter(|&&word| word == "[").count() as isize;
        match edit.0.iter().map(|(dropped, added)| count(added) - count(dropped)).sum() {
            ..0 => return change("fewer incoming values"),
            1.. => return change("more incoming values"),
            0 => {}
        }
    }
    let general = edit.describe_as(|word, others| match others {
        _ if !dialect.is_ssa() => without_lanes(word),
        // Where one type or number became another, that is the change.
        [other] if skeleton(word) == skeleton(other) => match [word, other]
            .map(|it| it.rsplit_once(" x "))
        {
            [Some((lanes, element)), Some((_, same))] if element == same => format!("{lanes} x T>"),
            _ => word.to_owned(),
        },
        _ => skeleton(word),
    });
    let change = change(&edit.describe())
        .or_generally(format!("{}: {general}", dialect.without_types(opcode)));
    let without_digits =
        |words: &[&str]| words.concat().replace(|c: char| c.is_ascii_digit() || c == '-', "");
    let is_numeric = edit.words().all(is_number)
        || edit.0.iter().all(|(dropped, added)| without_digits(dropped) == without_digits(added));
    match () {
        () if opcode == "metadata" || opcode == "attributes" => change.in_family(opcode),
        () if is_numeric && !edit.words().any(is_type) => {
            change.in_family(&format!("{opcode}: other numbers"))
        }
        () => change,
    }
}

fn is_number(word: &str) -> bool {
    word.trim_start_matches(['-', '#', '$']).starts_with(|c: char| c.is_ascii_digit())
}

/// A word of IR with `T` for a type and `N` for a number.
fn skeleton(word: &str) -> String {
    match word.rsplit_once(' ') {
        Some((before, last)) if is_number(last) => format!("{} N", skeleton(before)),
        _ if is_type(word) && word != "i1" && word != "ptr" => "T".to_owned(),
        _ if is_number(word) => "N".to_owned(),
        _ => word.to_owned(),
    }
}

fn without_offsets(text: &str) -> String {
    static OFFSET: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([ :]#?)-?[0-9][0-9a-fx]*").expect("a valid regex"));
    OFFSET.replace_all(text, "${1}N").into_owned()
}

/// `v#` for `v#.4s` and for `v[#:#]`.
fn without_lanes(text: &str) -> String {
    static LANES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"#\.[0-9a-z]+|\[#:#[+0-9]*\]").expect("a valid regex"));
    LANES.replace_all(text, "#").into_owned()
}

fn text<'l>(line: &'l Line) -> &'l str {
    let shape = &line.form.shape;
    if shape.text.is_empty() { &shape.comment } else { &shape.text }
}

fn words<'l>(line: &'l Line) -> Vec<&'l str> {
    split(text(line), line.form.dialect)
}

/// In IR, a vector type is one word, and so is a number with the type or the `align` before it.
fn split(text: &str, dialect: Dialect) -> Vec<&str> {
    let mut depth = 0_usize;
    let mut words: Vec<Range<usize>> = Vec::new();
    let mut start = 0;
    for (at, byte) in text.bytes().chain([b',']).enumerate() {
        match byte {
            b'<' if dialect.is_ssa() => depth += 1,
            b'>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let separates =
            matches!(byte, b' ' | b',') || dialect == Dialect::Ir && matches!(byte, b'(' | b')');
        if separates && depth == 0 || at == text.len() {
            let takes_number = |last: &&mut Range<usize>| {
                let word = &text[last.start..last.end];
                dialect == Dialect::Ir
                    && &text[last.end..start] == " "
                    && (word == "align" || is_type(word))
            };
            match words.last_mut().filter(takes_number).filter(|_| is_number(&text[start..at])) {
                Some(last) => last.end = at,
                None => words.extend((start < at).then_some(start..at)),
            }
            start = at + 1;
        }
    }
    words.into_iter().map(|word| without_overloads(text[word].trim_start_matches('('))).collect()
}
