//! The report for a terminal.

use std::fmt::{self, Display, Formatter};

use super::Options;
use super::bundle::Title;
use super::example::Example;
use super::outline::{Entry, Outline, Part};
use super::places::Place;
use super::sizes::{Sizes, signed};
use crate::review::change::Section;
use crate::review::report::{PrefixSummary, Report};
use crate::style::{ADDED, BAD, FAINT, GOOD, HEADING, PLAIN, REMOVED, Style, WARNING};
use crate::words::{count, grouped};

/// Places and examples line up under the text of a change, past its count.
const INDENT: &str = "          ";
/// A change to a line of MIR can be many times this long.
const MAX_SUBJECT: usize = 110;
/// What a row of totals may fill.
const LINE_WIDTH: usize = 110;
/// The places of a change with a longer title go below it.
const MAX_TITLE_COLUMN: usize = 42;

pub fn text(report: &Report, options: &Options) -> impl Display {
    let outline = Outline::of(report, options);
    let unfolded = options.all;
    let max_subject = if unfolded { usize::MAX } else { MAX_SUBJECT };
    fmt::from_fn(move |f| {
        writeln!(f, "{HEADING}{}{HEADING:#}", outline.headline)?;
        table(f, &outline)?;
        let (main, details) =
            outline.parts.split_at(outline.parts.partition_point(|it| !it.section.is_detail()));
        main.iter().try_for_each(|each| part(f, each, max_subject))?;
        outline.sizes.iter().try_for_each(|it| sizes(f, it))?;
        details.iter().try_for_each(|each| part(f, each, max_subject))?;
        if !outline.notes.is_empty() && !outline.prefixes.is_empty() {
            writeln!(f)?;
        }
        outline.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        for block in &outline.blocks {
            writeln!(f)?;
            example(f, block, "")?;
        }
        if !unfolded && outline.blocks.is_empty() && !outline.prefixes.is_empty() {
            let gap = if outline.notes.is_empty() { "\n" } else { "" };
            writeln!(
                f,
                "{gap}{FAINT}More: --all (every change), --sites (every place), --blocks (whole blocks), --function, --prefix{FAINT:#}"
            )?;
        }
        Ok(())
    })
}

/// The table takes two columns where it can, to leave the first screen to the changes.
fn table(f: &mut Formatter, outline: &Outline) -> fmt::Result {
    let prefixes = &outline.prefixes;
    let Some(width) = prefixes.iter().map(|summary| summary.prefix.len().max(6)).max() else {
        return Ok(());
    };
    let has_ordering = prefixes.iter().any(|summary| summary.ordering > 0);
    let columns = if prefixes.len() > 4 { 2 } else { 1 };
    let height = prefixes.len().div_ceil(columns);

    let ordering = if has_ordering { " ordering weaker" } else { "" };
    let heading = format!("{:width$} functions{ordering}", "prefix");
    writeln!(f, "\n  {FAINT}{}{FAINT:#}", vec![heading; columns].join("    "))?;
    let number = |number| {
        if number == 0 { "-".to_owned() } else { grouped(number) }
    };
    let cell = |summary: &PrefixSummary| {
        let style = if summary.weaker > 0 { BAD } else { PLAIN };
        let ordering = format!(
            " {:>8} {style}{:>6}{style:#}",
            number(summary.ordering),
            number(summary.weaker)
        );
        format!(
            "{:width$} {:>9}{}",
            summary.prefix,
            number(summary.functions),
            if has_ordering { &ordering } else { "" }
        )
    };
    for row in 0..height {
        let cells: Vec<String> = prefixes.iter().skip(row).step_by(height).map(cell).collect();
        writeln!(f, "  {}", cells.join("    "))?;
    }
    if outline.folded_prefixes > 0 {
        writeln!(f, "  {FAINT}and {}{FAINT:#}", count(outline.folded_prefixes, "more prefix"))?;
    }
    Ok(())
}

fn sizes(f: &mut Formatter, sizes: &Sizes) -> fmt::Result {
    writeln!(f, "\n{HEADING}Code size{HEADING:#}, {}", sizes.summary)?;
    let style = |growth| if growth > 0 { WARNING } else { GOOD };
    let width = sizes.prefixes.iter().map(|(prefix, _)| prefix.len()).max().unwrap_or(0);
    for row in sizes.prefixes.chunks((LINE_WIDTH / (width + 9)).max(1)) {
        let cells = row.iter().map(|&(prefix, growth)| {
            let style = style(growth);
            format!("{style}{:>7}{style:#} {prefix:width$} ", signed(growth))
        });
        writeln!(f, "{}", cells.collect::<String>().trim_end())?;
    }
    if sizes.folded_prefixes > 0 {
        writeln!(f, "        {FAINT}and {}{FAINT:#}", count(sizes.folded_prefixes, "more prefix"))?;
    }
    let width = sizes.functions.iter().map(|it| it.size.prefix.len()).max().unwrap_or(0);
    let range_width =
        sizes.functions.iter().map(|it| it.range().chars().count()).max().unwrap_or(0);
    for run in sizes.functions.chunk_by(|a, b| a.size.growth().signum() == b.size.growth().signum())
    {
        writeln!(
            f,
            "  {FAINT}{} most{FAINT:#}",
            if run[0].size.growth() > 0 { "grew" } else { "shrank" }
        )?;
        for it in run {
            let (style, growth) = (style(it.size.growth()), signed(it.size.growth()));
            write!(
                f,
                "{style}{growth:>7}{style:#} {:range_width$}  {:width$}  {}",
                it.range(),
                it.size.prefix,
                it.function
            )?;
            match it.remark.as_str() {
                "" => writeln!(f),
                remark => writeln!(f, "  {FAINT}{remark}{FAINT:#}"),
            }?;
        }
    }
    Ok(())
}

fn part(f: &mut Formatter, part: &Part, max_subject: usize) -> fmt::Result {
    let style = match part.section {
        Section::Broken | Section::Weaker => BAD,
        Section::Altered => WARNING,
        Section::Stronger => GOOD,
        _ => HEADING,
    };
    writeln!(f, "\n{style}{}{style:#} in {}", part.section.title(), count(part.blocks, "block"))?;
    let columns = Columns::of(part, style, max_subject);
    for (index, entry) in part.entries.iter().enumerate() {
        let is_apart = |above: &Entry| {
            above.example.is_some()
                || entry.heading.is_some()
                || above.is_under_heading != entry.is_under_heading
        };
        if part.entries[..index].last().is_some_and(is_apart) {
            writeln!(f)?;
        }
        entry
            .heading
            .iter()
            .try_for_each(|heading| writeln!(f, "  {FAINT}in{FAINT:#} {heading}"))?;
        columns.entry(f, entry)?;
    }
    part.folded.iter().try_for_each(|folded| writeln!(f, "        {FAINT}{folded}{FAINT:#}"))
}

/// Lays out the changes of a section as a table: how often, what, under which prefixes, and where.
struct Columns {
    style: Style,
    max_subject: usize,
    title: usize,
    prefixes: usize,
}

impl Columns {
    fn of(part: &Part, style: Style, max_subject: usize) -> Self {
        let titles = part.entries.iter().flat_map(|entry| &entry.titles).map(title_width);
        let places = part.entries.iter().flat_map(|entry| &entry.places);
        Self {
            style,
            max_subject,
            title: titles.filter(|&width| width <= MAX_TITLE_COLUMN).max().unwrap_or(0),
            prefixes: places
                .map(|place| place.prefixes.chars().count())
                .filter(|&width| width <= 24)
                .max()
                .unwrap_or(0),
        }
    }

    fn entry(&self, f: &mut Formatter, entry: &Entry) -> fmt::Result {
        for (index, title) in entry.titles.iter().enumerate() {
            self.title(f, title)?;
            let fits = title_width(title) <= self.title;
            let padding = " ".repeat(self.title.saturating_sub(title_width(title)) + 2);
            let host = if entry.is_rare { entry.titles.len() - 1 } else { 0 };
            let mut places = entry.places.iter().filter(|_| index == host);
            if entry.is_rare {
                writeln!(f, "{padding}{WARNING}◀ {}{WARNING:#}", title.rarity())?;
            } else if index > 0 && !entry.places.is_empty() {
                writeln!(f, "{padding}{FAINT}in the same blocks{FAINT:#}")?;
            } else if let Some(place) = fits.then(|| places.next()).flatten() {
                self.place(f, &padding, place)?;
            } else {
                writeln!(f)?;
            }
            let lead =
                " ".repeat(INDENT.len() + if fits && !entry.is_rare { self.title } else { 0 });
            places.try_for_each(|place| self.place(f, &lead, place))?;
        }
        entry.remarks.iter().try_for_each(|remark| writeln!(f, "{INDENT}{remark}"))?;
        entry.example.iter().try_for_each(|shown| example(f, shown, INDENT))
    }

    fn title(&self, f: &mut Formatter, title: &Title) -> fmt::Result {
        let (style, times) = (self.style, format!("{}×", grouped(title.occurrences)));
        let (subject, ellipsis) = match title.subject.char_indices().nth(self.max_subject) {
            Some((end, _)) => (&title.subject[..end], "…"),
            None => (title.subject.as_str(), ""),
        };
        write!(
            f,
            "{times:>7} {style}{}{style:#} {HEADING}{subject}{ellipsis}{HEADING:#}",
            title.verb
        )
    }

    fn place(&self, f: &mut Formatter, lead: &str, place: &Place) -> fmt::Result {
        write!(f, "{lead}{:width$}  {}", place.prefixes, place.functions, width = self.prefixes)?;
        if place.files.is_empty() {
            writeln!(f)
        } else {
            writeln!(f, "  {FAINT}in {}{FAINT:#}", place.files)
        }
    }
}

fn title_width(title: &Title) -> usize {
    title.verb.len() + 1 + title.subject.chars().count()
}

fn example(f: &mut Formatter, example: &Example, indent: &str) -> fmt::Result {
    let Example { prefix, function, location, .. } = example;
    writeln!(f, "{indent}{FAINT}┌{FAINT:#} {prefix}  {function}  {FAINT}{location}{FAINT:#}")?;
    let edited = example.edited.then_some("the function itself was edited too");
    for remark in example.input.iter().map(String::as_str).chain(edited) {
        writeln!(f, "{indent}{FAINT}│ ; {remark}{FAINT:#}")?;
    }
    for line in &example.lines {
        let style = match line.sign {
            '-' => REMOVED,
            '+' => ADDED,
            _ => PLAIN,
        };
        write!(f, "{indent}{FAINT}│{FAINT:#} {style}{} {style:#}", line.sign)?;
        for words in line.words.chunk_by(|a, b| a.1 == b.1) {
            let style = if words[0].1 { style.invert() } else { style };
            let text: String = words.iter().map(|(word, _)| word.as_str()).collect();
            write!(f, "{style}{text}{style:#}")?;
        }
        writeln!(f)?;
    }
    Ok(())
}
