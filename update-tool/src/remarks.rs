//! What the user should know about a new text, and what speaks against writing it.

use std::fmt;

const LINES_SHOWN: usize = 10;

/// A line that the new text lacks, and that was no generated check of a RUN line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemovedLine {
    /// In the old text, counted from 1.
    pub line: usize,
    pub text: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It is hand-written, and generated checks take its place.
    Replaced,
    /// No RUN line reads it.
    PrunedGenerated,
    PrunedHandWritten,
}

/// A RUN line that has no prefix left for a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConflictingRun {
    /// The index of its feed.
    pub feed: usize,
    pub line: usize,
    /// Its position among the RUN lines of its generator, counted from 1.
    pub number: usize,
    pub prefixes: Vec<String>,
    /// The prefix to add.
    pub advice: String,
}

/// What one block of checks is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Checked {
    Function,
    /// One line of an llvm-mc test.
    Instruction,
    /// A paragraph of what llvm-mca prints.
    Paragraph,
    /// All that an MLIR tool prints.
    Module,
}

/// Something for which RUN lines that share their prefixes print different things.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub checked: Checked,
    /// The function's name, or else the first line of what is checked.
    pub function: String,
    /// Where the test defines it, if it does.
    pub line: Option<usize>,
    pub runs: Vec<ConflictingRun>,
}

impl fmt::Display for Conflict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let runs =
            join(&self.runs, |run| format!("line {} ({})", run.line, run.prefixes.join(",")));
        let advice = join(&self.runs, |run| format!("{} to line {}", run.advice, run.line));
        write!(
            formatter,
            "under the RUN {runs}: RUN lines with the same prefixes now differ. \
             Add the prefix {advice}, or let --split-prefixes do that"
        )
    }
}

fn join<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    let shown: Vec<String> = items.iter().map(show).collect();
    match &shown[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => shown.concat(),
    }
}

/// Something to know about a text that is fit to be written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Warning {
    /// It had no checks before either.
    #[error("{} '{}' gets no checks {}", .0.checked, .0.function, .0)]
    Conflict(Conflict),
    #[error(
        "RUN lines that print different kinds of text share {}, which can hold no checks; \
         give each kind prefixes of its own", join(.prefixes, String::clone)
    )]
    MixedPrefixes { prefixes: Vec<String> },
    #[error(
        "no function was found in the output of this RUN line, so it gets no checks; is its triple right, and does it print text?"
    )]
    NoFunctions { line: usize },
    #[error(
        "this RUN line prints other globals than a later one with the prefix {prefix}, which can check only \
         the later one's; give each a prefix of its own after {prefix}"
    )]
    GlobalsDiffer { line: usize, prefix: String },
    #[error(
        "{prefix}-NOT: {pattern} still holds, and is dropped with the other old checks; to keep it, put it between UTC_ARGS: --disable and --enable"
    )]
    DroppedCheckNot { line: usize, prefix: String, pattern: String },
    #[error(
        "function '{function}' has no checks, as LLVM's script skips it; give it a -LABEL check, and it gets the rest"
    )]
    SkippedByLlvm { function: String, line: usize },
    #[error(
        "the checks of function '{function}' leave out much of its code, as those of LLVM's script do; \
         check the rest by hand, under a prefix of its own"
    )]
    PartlyChecked { function: String, line: Option<usize> },
    #[error(
        "prefix {prefix} has a -NOT check, so its checks count as hand-written and are not regenerated"
    )]
    PrefixWithNot { line: usize, prefix: String },
    #[error("no RUN line reads the checks of prefix {prefix}; --prune removes them")]
    StalePrefix { line: usize, prefix: String },
}

impl Warning {
    /// The line of the old text that it is about, counted from 1.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Conflict(conflict) => conflict.line,
            Self::MixedPrefixes { .. } => None,
            Self::PartlyChecked { line, .. } => *line,
            Self::NoFunctions { line }
            | Self::SkippedByLlvm { line, .. }
            | Self::GlobalsDiffer { line, .. }
            | Self::DroppedCheckNot { line, .. }
            | Self::PrefixWithNot { line, .. }
            | Self::StalePrefix { line, .. } => Some(*line),
        }
    }

    /// What LLVM's scripts say in this case, for those who match on it.
    pub fn llvm_wording(&self) -> Option<String> {
        match self {
            Self::Conflict(conflict) => conflict.llvm_wording(),
            Self::MixedPrefixes { prefixes } => Some(format!(
                "The following prefixes are used for both ASM and MIR output, which will cause FileCheck failures: {}",
                prefixes.join(", ")
            )),
            Self::NoFunctions { .. } => Some(
                "Couldn't match any function. Possibly the wrong target triple has been provided"
                    .into(),
            ),
            _ => None,
        }
    }
}

impl Conflict {
    fn llvm_wording(&self) -> Option<String> {
        let run = |run: &ConflictingRun| {
            format!("RUN #{} (prefixes: {})", run.number, run.prefixes.join(", "))
        };
        (self.checked == Checked::Function).then(|| format!(
            "For function '{}', the following RUN lines will not generate checks due to conflicting output: {}",
            self.function,
            self.runs.iter().map(run).collect::<Vec<_>>().join(", ")
        ))
    }
}

/// A reason not to write the new text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Objection {
    #[error("{} '{}' would lose its checks {}", .0.checked, .0.function, .0)]
    Conflict(Conflict),
    #[error(
        "function '{function}' would lose its checks under the RUN {}, whose output does not hold it; \
         delete those checks if that is meant", join(.runs, |line| format!("line {line}"))
    )]
    NotInOutput { function: String, line: usize, runs: Vec<usize> },
    #[error(
        "instruction '{text}' would lose its checks, as the RUN line {run} now prints nothing for it; \
         delete those checks if that is meant{}", .cause.as_ref().map(|it| format!("\n{it}")).unwrap_or_default()
    )]
    NothingPrinted { text: String, line: usize, run: usize, cause: Option<String> },
    #[error(
        "the output of the RUN line {run} has what {prefix}-NOT: {pattern} forbids, and the new checks would expect it; \
         mend the compiler, or delete this line if it no longer applies"
    )]
    ViolatedCheckNot { line: usize, prefix: String, pattern: String, run: usize },
    #[error(
        "{} has more of what --implicit-check-not={pattern} forbids than its checks allowed, \
         and the new checks would expect it; mend the compiler, or change the RUN line {run}",
        .function.as_ref().map_or("the output".into(), |name| format!("function '{name}'"))
    )]
    ViolatedImplicitCheckNot {
        function: Option<String>,
        line: Option<usize>,
        pattern: String,
        run: usize,
    },
    #[error(
        "regenerating would remove {} that it did not write; move {} between `UTC_ARGS: --disable` and `--enable`, \
         or let {1} go with --convert\n{}",
        if .lines.len() == 1 { "a line".into() } else { format!("{} lines", .lines.len()) },
        if .lines.len() == 1 { "it" } else { "them" },
        .lines.iter().take(LINES_SHOWN).map(|it| format!("{}: {}\n", it.line, it.text)).collect::<String>()
    )]
    HandWrittenLines { lines: Vec<RemovedLine> },
    #[error(
        "no generator understands what the RUN lines print, so the test would check nothing; write its checks by hand"
    )]
    NothingUnderstood { line: usize },
    #[error(
        "this RUN line prints an analysis, which the generated checks would leave out; write its checks by hand"
    )]
    AnalysisUnchecked { line: usize },
    #[error(
        "--function names '{name}', which the test does not define{}",
        .near.as_ref().map(|near| format!("; did you mean '{near}'?")).unwrap_or_default()
    )]
    UnknownFunction { name: String, near: Option<String> },
}

impl Objection {
    /// The line of the old text that it is about, counted from 1.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Conflict(conflict) => conflict.line,
            Self::NotInOutput { line, .. }
            | Self::NothingPrinted { line, .. }
            | Self::ViolatedCheckNot { line, .. }
            | Self::NothingUnderstood { line }
            | Self::AnalysisUnchecked { line } => Some(*line),
            Self::ViolatedImplicitCheckNot { line, run, .. } => line.or(Some(*run)),
            Self::HandWrittenLines { lines } => lines.first().map(|removed| removed.line),
            Self::UnknownFunction { .. } => None,
        }
    }

    /// What LLVM's scripts say in this case, for those who match on it.
    pub fn llvm_wording(&self) -> Option<String> {
        match self {
            Self::Conflict(conflict) => conflict.llvm_wording(),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Remarks {
    pub warnings: Vec<Warning>,
    pub objections: Vec<Objection>,
}

impl Remarks {
    /// A conflict is an objection if one of its RUN lines had checks, going by their `old` prefixes.
    pub fn add_conflict(&mut self, conflict: Conflict, old: &[&str]) {
        let mut prefixes = conflict.runs.iter().flat_map(|run| &run.prefixes);
        match prefixes.any(|prefix| old.contains(&prefix.as_str())) {
            true => self.objections.push(Objection::Conflict(conflict)),
            false => self.warnings.push(Warning::Conflict(conflict)),
        }
    }

    pub fn conflicts_mut(&mut self) -> impl Iterator<Item = &mut Conflict> {
        let warned = self.warnings.iter_mut().filter_map(|warning| match warning {
            Warning::Conflict(conflict) => Some(conflict),
            _ => None,
        });
        warned.chain(self.objections.iter_mut().filter_map(|objection| match objection {
            Objection::Conflict(conflict) => Some(conflict),
            _ => None,
        }))
    }
}

/// The candidate that `name` is most likely a slip for.
pub(crate) fn nearest<T: AsRef<str>>(name: &str, candidates: impl Iterator<Item = T>) -> Option<T> {
    let scored = candidates.map(|it| (strsim::damerau_levenshtein(name, it.as_ref()), it));
    let close = scored.filter(|(distance, _)| *distance <= name.len().div_ceil(3));
    close.min_by_key(|(distance, _)| *distance).map(|(_, it)| it)
}
