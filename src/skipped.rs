//! What a command was asked to look at and did not, so that no summary leaves it out.
//!
//! Each part of the program has its own enum of [`Reason`]s. A command gathers them in one
//! [`Skipped`], which starts as the one that came with its tests, and prints that above its summary.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::style::{BAD, WARNING, printable};
use crate::words::{count, list};

/// How many items the text names for each reason. JSON names them all.
const ITEMS_NAMED: usize = 3;
/// How many reasons the text gives, besides those that fail the command.
const HARMLESS_REASONS_SHOWN: usize = 10;

/// Why something was left out. Items whose reasons read the same are counted together, so the words
/// should suit one item or many: "no RUN line", "llc has no AVR target".
pub trait Reason: Display {
    /// A stable name for JSON, such as `no-run-line`.
    fn kind(&self) -> &'static str;

    fn severity(&self) -> Severity {
        Severity::Harmless
    }
}

/// What leaving something out does to the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Harmless,
    /// The command cannot vouch for what it was given: exit status 1.
    Failure,
    /// A mistake in the set-up: exit status 2.
    Mistake,
}

/// One thing that was left out. Give paths as they are to be shown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Suite(PathBuf),
    Folder(PathBuf),
    File(PathBuf),
    Test(PathBuf),
    RunLine { file: PathBuf, line: usize },
    Function { file: PathBuf, name: String },
}

/// The tally. `Display` gives a line for each reason, and nothing if nothing was left out.
#[derive(Clone, Debug, Default)]
pub struct Skipped {
    groups: BTreeMap<Heading, BTreeSet<Item>>,
}

/// What the items that are counted together have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Heading {
    severity: Severity,
    kind: &'static str,
    reason: String,
    unit: &'static str,
}

impl Skipped {
    /// An item counts once for each reason, however often it is added.
    pub fn add(&mut self, item: Item, reason: &impl Reason) {
        let heading = Heading {
            severity: reason.severity(),
            kind: reason.kind(),
            reason: reason.to_string(),
            unit: item.unit(),
        };
        self.groups.entry(heading).or_default().insert(item);
    }

    pub fn merge(&mut self, other: Self) {
        for (heading, items) in other.groups {
            self.groups.entry(heading).or_default().extend(items);
        }
    }

    /// Makes the reasons of this `kind` fail a command for which they are not harmless.
    pub fn escalate(&mut self, kind: &str) {
        let groups: Vec<_> =
            self.groups.extract_if(.., |heading, _| heading.kind == kind).collect();
        for (heading, items) in groups {
            self.groups.insert(Heading { severity: Severity::Failure, ..heading }, items);
        }
    }

    /// The items that fail the command, each with its reason.
    pub fn failures(&self) -> impl Iterator<Item = (&Item, &str)> {
        let grave = self.groups.iter().filter(|(heading, _)| heading.severity > Severity::Harmless);
        grave.flat_map(|(heading, items)| items.iter().map(|item| (item, heading.reason.as_str())))
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// That of the gravest reason.
    pub fn severity(&self) -> Severity {
        self.groups.keys().map(|heading| heading.severity).max().unwrap_or(Severity::Harmless)
    }

    /// `report`, which must be a JSON object, with the tally as its field `left_out`.
    pub fn added_to<'a>(&'a self, report: &'a impl Serialize) -> impl Serialize + 'a {
        #[derive(Serialize)]
        struct Both<'a, R> {
            #[serde(flatten)]
            report: &'a R,
            left_out: &'a Skipped,
        }
        Both { report, left_out: self }
    }
}

impl Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (mut harmless, grave): (Vec<_>, Vec<_>) =
            self.groups.iter().partition(|(heading, _)| heading.severity == Severity::Harmless);
        harmless.sort_by_key(|(_, items)| std::cmp::Reverse(items.len()));
        let rare = harmless.split_off(harmless.len().min(HARMLESS_REASONS_SHOWN));
        harmless.into_iter().try_for_each(|group| write_group(f, group))?;
        if !rare.is_empty() {
            let items = rare.iter().map(|(_, items)| items.len()).sum();
            let (items, reasons) = (count(items, "more item"), count(rare.len(), "rarer reason"));
            writeln!(f, "{WARNING}Left out{WARNING:#} {items} for {reasons}; see --format json")?;
        }
        grave.into_iter().try_for_each(|group| write_group(f, group))
    }
}

fn write_group(
    f: &mut fmt::Formatter,
    (heading, items): (&Heading, &BTreeSet<Item>),
) -> fmt::Result {
    let (style, label) = match heading.severity {
        Severity::Harmless => (WARNING, "Left out"),
        Severity::Failure | Severity::Mistake => (BAD, "error: left out"),
    };
    writeln!(
        f,
        "{style}{label}{style:#} {} ({}): {}",
        count(items.len(), heading.unit),
        printable(&heading.reason),
        printable(list(items.iter().map(Item::to_string), ITEMS_NAMED)),
    )
}

impl Serialize for Skipped {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.groups.iter().map(|(heading, items)| {
            let Heading { severity, kind, reason, unit } = heading;
            let items: Vec<_> = items.iter().map(Item::json).collect();
            json!({
                "kind": kind,
                "reason": reason,
                "severity": severity,
                "unit": unit,
                "count": items.len(),
                "items": items,
            })
        }))
    }
}

impl Item {
    fn unit(&self) -> &'static str {
        match self {
            Self::Suite(_) => "suite",
            Self::Folder(_) => "folder",
            Self::File(_) => "file",
            Self::Test(_) => "test",
            Self::RunLine { .. } => "RUN line",
            Self::Function { .. } => "function",
        }
    }

    fn path(&self) -> &Path {
        match self {
            Self::Suite(path) | Self::Folder(path) | Self::File(path) | Self::Test(path) => path,
            Self::RunLine { file, .. } | Self::Function { file, .. } => file,
        }
    }

    fn json(&self) -> serde_json::Value {
        let path = self.path().to_string_lossy();
        match self {
            Self::RunLine { line, .. } => json!({ "path": path, "line": line }),
            Self::Function { name, .. } => json!({ "path": path, "function": name }),
            _ => json!({ "path": path }),
        }
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let path = self.path().display();
        match self {
            Self::RunLine { line, .. } => write!(f, "{path}:{line}"),
            Self::Function { name, .. } => write!(f, "@{name} in {path}"),
            _ => path.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, thiserror::Error)]
    #[error("reason {0}")]
    struct Numbered(usize, Severity);

    impl Reason for Numbered {
        fn kind(&self) -> &'static str {
            "numbered"
        }

        fn severity(&self) -> Severity {
            self.1
        }
    }

    fn plain(skipped: &Skipped) -> String {
        crate::style::without_colour(&skipped.to_string())
    }

    #[test]
    fn items_are_counted_once_and_named_under_their_reason() {
        let mut skipped = Skipped::default();
        for name in ["d", "c", "b", "a", "a"] {
            skipped.add(Item::File(name.into()), &Numbered(1, Severity::Harmless));
        }
        assert_eq!(plain(&skipped), "Left out 4 files (reason 1): a, b, c and 1 more\n");
        let report = json!({ "files": 0 });
        let json = serde_json::to_value(skipped.added_to(&report)).unwrap();
        assert_eq!((&json["files"], &json["left_out"][0]["count"]), (&json!(0), &json!(4)));
        assert_eq!(json["left_out"][0]["items"][3], json!({ "path": "d" }));
    }

    #[test]
    fn a_mistake_is_never_among_the_reasons_that_are_only_counted() {
        let mut skipped = Skipped::default();
        for number in 0..12 {
            skipped.add(Item::Test("t".into()), &Numbered(number, Severity::Harmless));
        }
        assert_eq!(skipped.severity(), Severity::Harmless);
        skipped.add(Item::Suite("s".into()), &Numbered(99, Severity::Mistake));
        assert_eq!(skipped.severity(), Severity::Mistake);
        assert!(plain(&skipped).ends_with(
            "2 more items for 2 rarer reasons; see --format json\nerror: left out 1 suite (reason 99): s\n"
        ));
    }
}
