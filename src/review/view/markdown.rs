//! The report as a pull-request comment.

use super::Options;
use super::example::Example;
use super::outline::{Entry, Outline, Part};
use super::sizes::{Sizes, signed};
use crate::review::report::Report;
use crate::words::{count, grouped};

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_LENGTH: usize = 60_000;

/// A mangled name can be many times this long.
const MAX_NAME: usize = 120;

pub fn markdown(report: &Report, options: &Options) -> String {
    let outline = Outline::of(report, options);
    let mut page = format!("### {}\n", escape(&outline.headline));
    page += &table(&outline);
    let is_limited = !(options.all || options.sites || options.blocks);
    let mut sizes = outline.sizes.as_ref().map(sizes);
    for each in &outline.parts {
        page.extend(sizes.take_if(|_| each.section.is_detail()));
        let room = if is_limited { MAX_LENGTH.saturating_sub(page.len()) } else { usize::MAX };
        page += &part(each, room);
    }
    page.extend(sizes);
    page.extend(outline.notes.iter().map(|note| format!("\n{}\n", escape(note))));
    page.extend(outline.blocks.iter().map(|block| example(block, "")));
    page
}

fn table(outline: &Outline) -> String {
    if outline.prefixes.is_empty() {
        return String::new();
    }
    let mut table =
        "\n| Prefix | Functions changed | In ordering | Weaker |\n|---|--:|--:|--:|\n".to_owned();
    for summary in &outline.prefixes {
        let numbers = [summary.functions, summary.ordering, summary.weaker];
        let cells = numbers.map(|number| if number == 0 { String::new() } else { grouped(number) });
        table += &format!("| {} | {} |\n", escape(summary.prefix), cells.join(" | "));
    }
    if outline.folded_prefixes > 0 {
        table += &format!("| and {} more | | | |\n", grouped(outline.folded_prefixes));
    }
    table
}

fn sizes(sizes: &Sizes) -> String {
    let totals =
        sizes.prefixes.iter().map(|&(it, growth)| format!("{} {}", escape(it), signed(growth)));
    let more =
        (sizes.folded_prefixes > 0).then(|| format!("and {} more", grouped(sizes.folded_prefixes)));
    let totals = Vec::from_iter(totals.chain(more)).join(", ");
    let mut text = format!("\n#### Code size, {}\n\n{totals}\n\n", sizes.summary);
    text += "| Change | Instructions | Prefix | Function |\n|--:|--:|---|---|\n";
    for it in &sizes.functions {
        let function: String = it.function.chars().take(MAX_NAME).collect();
        let place = escape(format!("{function} {}", it.remark).trim_end());
        text += &format!(
            "| {} | {} | {} | {place} |\n",
            signed(it.size.growth()),
            it.range(),
            escape(it.size.prefix)
        );
    }
    text
}

/// As much of `part` as fits in `room` bytes. Only ordering and coverage start unfolded.
fn part(part: &Part, room: usize) -> String {
    let mut list = String::new();
    for (index, each) in part.entries.iter().enumerate() {
        let leaves_heading =
            index > 0 && part.entries[index - 1].is_under_heading && !each.is_under_heading;
        let item = if leaves_heading { "\nElsewhere:\n\n" } else { "" }.to_owned() + &entry(each);
        if list.len() + item.len() > room {
            let more = part.entries[index..].iter().map(|entry| entry.titles.len()).sum();
            list +=
                &format!("- {} did not fit: run `atomcheck diff`\n", count(more, "more change"));
            break;
        }
        list += &item;
    }
    list.extend(part.folded.iter().map(|folded| format!("- {folded}\n")));
    let title = format!("{} in {}", part.section.title(), count(part.blocks, "block"));
    if part.section.is_detail() {
        format!("\n<details><summary>{title}</summary>\n\n{list}\n</details>\n")
    } else {
        format!("\n#### {title}\n\n{list}")
    }
}

fn entry(entry: &Entry) -> String {
    let titles = entry.titles.iter().map(|title| {
        format!("{}× **{}** {}", grouped(title.occurrences), title.verb, code(&title.subject))
    });
    let mut item: String =
        entry.heading.iter().map(|heading| format!("\nIn {}:\n\n", escape(heading))).collect();
    item += &format!("- {}", titles.collect::<Vec<_>>().join(", "));
    item += if entry.is_rare { " ⚠️ **rare**\n" } else { "\n" };
    for place in &entry.places {
        item +=
            &format!("  - {}\n", self::place([&place.prefixes, &place.functions, &place.files]));
    }
    item.extend(entry.remarks.iter().map(|remark| format!("  - {}\n", escape(remark))));
    item.extend(entry.example.iter().map(|shown| example(shown, "  ")));
    item
}

fn place(parts: [&String; 3]) -> String {
    let parts = parts.iter().filter(|part| !part.is_empty()).map(|part| escape(part));
    parts.collect::<Vec<_>>().join(" · ")
}

fn example(example: &Example, indent: &str) -> String {
    let mut lines =
        vec![format!("@@ {} · {} · {} @@", example.prefix, example.function, example.location)];
    lines.extend(example.input.iter().map(|input| format!("# {input}")));
    lines.extend(example.lines.iter().map(|line| format!("{} {}", line.sign, line.text())));
    let body: String =
        lines.iter().map(|line| format!("{indent}{}\n", line.replace('\n', " "))).collect();
    let fence = "`".repeat(longest_backticks(&body).max(2) + 1);
    format!("\n{indent}{fence}diff\n{body}{indent}{fence}\n")
}

fn code(text: &str) -> String {
    let ticks = "`".repeat(longest_backticks(text) + 1);
    let padding = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Names stay text: no emphasis, link, tag or mention comes of them.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '$' => {
                escaped.extend(['\\', c])
            }
            '@' | '#' => escaped.extend([c, '\u{2060}']),
            _ => escaped.push(if c.is_control() { ' ' } else { c }),
        }
    }
    escaped
}
