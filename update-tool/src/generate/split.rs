//! Names a prefix for each RUN line in a conflict, and writes it into that line.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::plan::Plan;
use crate::remarks::Remarks;
use testfile::Feed;
use testfile::scan;

/// A prefix that ends in one of these would be read as a directive of FileCheck or lit.
const RESERVED_ENDINGS: [&str; 12] = [
    "-NEXT",
    "-SAME",
    "-EMPTY",
    "-NOT",
    "-DAG",
    "-LABEL",
    "-COUNT",
    "RUN",
    "XFAIL",
    "REQUIRES",
    "UNSUPPORTED",
    "DEFINE",
];

/// The prefix to add, by feed.
pub(crate) type Advice = BTreeMap<usize, String>;

/// Fills in the advice of every conflict.
pub(crate) fn advise(plan: &Plan, outputs: &[&[u8]], remarks: &mut Remarks) -> Advice {
    let runs = remarks.conflicts_mut().flat_map(|conflict| &conflict.runs);
    let mut advice: Advice = runs.map(|run| (run.feed, String::new())).collect();
    if advice.is_empty() {
        return advice;
    }
    let checks = plan.source.lines.iter().filter_map(|line| line.prefix()).map(str::as_bytes);
    let words: FxHashSet<&[u8]> = plan.source.run_words().chain(checks).collect();
    let feeds: Vec<usize> = advice.keys().copied().collect();
    for (position, &index) in feeds.iter().enumerate() {
        let feed = &plan.feeds[index];
        let is_twin = |it: &&usize| {
            plan.reads_feeds()
                && plan.feeds[**it].prefixes() == feed.prefixes()
                && outputs[**it] == outputs[index]
        };
        let name = match feeds[..position].iter().find(is_twin) {
            Some(twin) => advice[twin].clone(),
            None => new_prefix(feed, plan.feeds, |name| {
                words.contains(name.as_bytes()) || advice.values().any(|it| it == name)
            }),
        };
        advice.insert(index, name);
    }
    for run in remarks.conflicts_mut().flat_map(|conflict| &mut conflict.runs) {
        run.advice.clone_from(&advice[&run.feed]);
    }
    advice
}

/// The feed's last prefix, followed by the argument that sets it apart from those that share it.
fn new_prefix(feed: &Feed, all: &[Feed], is_taken: impl Fn(&str) -> bool) -> String {
    let base = feed.prefixes().last().cloned().unwrap_or_default();
    let sharers: Vec<Vec<String>> =
        all.iter().filter(|it| it.prefixes().contains(&base)).map(traits).collect();
    let rarest = traits(feed)
        .into_iter()
        .map(|own| (sharers.iter().filter(|it| it.contains(&own)).count(), own));
    let distinct =
        rarest.filter(|(count, _)| *count < sharers.len()).min_by_key(|(count, _)| *count);
    let stem = format!("{base}-{}", distinct.map_or("DEFAULT".into(), |(_, name)| name));
    let numbered = (2..).map(|number| {
        format!(
            "{stem}{}{number}",
            if stem.ends_with(|it: char| it.is_ascii_digit()) { "_" } else { "" }
        )
    });
    let is_free =
        |name: &String| !is_taken(name) && !RESERVED_ENDINGS.iter().any(|it| name.ends_with(it));
    [stem.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
}

/// The options of a feed as pieces of a prefix: `-mattr=+tgsplit` is `TGSPLIT`, `-O0` is `O0`.
fn traits(feed: &Feed) -> Vec<String> {
    let options = feed
        .producers
        .iter()
        .flat_map(|it| it.arguments())
        .filter(|word| word.starts_with('-') && !word.contains('/'));
    let mut names = Vec::new();
    for option in options.map(|it| it.trim_start_matches('-')) {
        match option.split_once('=') {
            Some((name, "1" | "true")) => names.push(name.to_owned()),
            Some((name, "0" | "false")) => names.push(format!("NO-{name}")),
            Some(("mtriple", triple)) => names.extend(triple.split('-').map(String::from)),
            Some((_, values)) => {
                names.extend(values.split(',').map(|it| match it.strip_prefix('-') {
                    Some(feature) => format!("NO-{feature}"),
                    None => it.to_owned(),
                }))
            }
            None => names.push(option.to_owned()),
        }
    }
    let spell = |name: String| {
        let pieces = name
            .split(|it: char| !it.is_ascii_alphanumeric() && it != '_')
            .filter(|it| !it.is_empty());
        pieces.collect::<Vec<_>>().join("-").to_uppercase()
    };
    names.into_iter().map(spell).filter(|name| !name.is_empty()).collect()
}

/// The test and its feeds with the advice taken, as far as the RUN lines show where it goes.
pub(crate) fn apply(plan: &Plan, advice: &Advice) -> Option<(Vec<u8>, Vec<Feed>)> {
    let mut feeds = plan.feeds.to_vec();
    let mut edits = Vec::new();
    for (&index, prefix) in advice {
        if let Some(edit) = edit(plan, index, prefix) {
            edits.push(edit);
            feeds[index].options.check_prefixes.push(prefix.clone());
        }
    }
    edits.sort_by_key(|(range, _)| range.start);
    let mut text = plan.source.byte_order_mark.to_vec();
    let mut copied = 0;
    for (range, replacement) in &edits {
        text.extend(plan.source.text.get(copied..range.start)?);
        text.extend(replacement.as_bytes());
        copied = range.end;
    }
    text.extend(&plan.source.text[copied..]);
    (!edits.is_empty()).then_some((text, feeds))
}

/// What to replace in the RUN line of a feed, and with what, so that it reads `prefix` too.
fn edit(plan: &Plan, index: usize, prefix: &str) -> Option<(Range<usize>, String)> {
    let (source, feed) = (plan.source, &plan.feeds[index]);
    let lines = &source.lines[source.run_line(feed.line.saturating_sub(1))];
    let whole = lines.first()?.offset..lines.last().map(|line| line.offset + line.text.len())?;
    let run_line = &source.text[whole.clone()];
    let starts: Vec<usize> = run_line.find_iter("FileCheck").map(|at| whole.start + at).collect();
    let calls = starts
        .iter()
        .enumerate()
        .map(|(nth, &start)| start..starts.get(nth + 1).map_or(whole.end, |next| *next));
    let alike = |it: &&Feed| it.line == feed.line && it.prefixes() == feed.prefixes();
    let last_prefix = feed.prefixes().last()?;
    let mut fitting =
        calls.filter_map(|call| match last_prefix_option(&source.text[call.clone()]) {
            Some((option, list)) if list.rsplit(',').next() == Some(last_prefix) => Some((
                call.start + option.start..call.start + option.end,
                format!("check-prefixes={list},{prefix}"),
            )),
            None if !feed.checker.argv.iter().any(|it| it.contains("check-prefix")) => {
                let after_name = call.start
                    + scan::split_while(&source.text[call], scan::is_prefix_byte).0.len();
                Some((after_name..after_name, format!(" --check-prefixes={last_prefix},{prefix}")))
            }
            _ => None,
        });
    let nth = plan.feeds[..index].iter().filter(alike).count();
    fitting.nth(nth).or_else(|| {
        // The prefixes come from a substitution, which ends the line if it holds the only call.
        let alone = plan.feeds.iter().filter(|it| it.line == feed.line).count() == 1
            && !run_line.contains_str("%if");
        let has_own = feed.checker.argv.iter().any(|it| it.contains("check-prefix"));
        let list = if has_own { prefix.to_owned() } else { format!("{last_prefix},{prefix}") };
        alone.then(|| (whole.end..whole.end, format!(" --check-prefixes={list}")))
    })
}

/// Where the last `check-prefix=LIST` or `check-prefixes LIST` is in `call`, and its list.
fn last_prefix_option(call: &[u8]) -> Option<(Range<usize>, String)> {
    let start = call.rfind("check-prefix")?;
    let (_, after_name) = scan::split_while(&call[start..], scan::is_prefix_byte);
    let (_, value) = scan::split_while(after_name, |byte| byte == b'=' || scan::is_blank(byte));
    let (written, rest) =
        scan::split_while(value, |byte| scan::is_prefix_byte(byte) || b",\"'".contains(&byte));
    Some((start..call.len() - rest.len(), scan::lossy(written).replace(['"', '\''], "")))
}
