//! Hands each feed to a generator, or to none.
//!
//! LLVM's scripts read only RUN lines of the form `tool ... | FileCheck ...`, and many generated
//! tests rely on that to keep hand-written checks for their other RUN lines. So any other feed is
//! taken only where no such checks are at stake, or the user has asked to convert them.

use crate::generate::verify;
use crate::generators::OutputKind;
use crate::plan::Origin;
use crate::plan::request::{PlanError, Request};
use crate::plan::script::Script;
use crate::read::authorship::seems_generated;
use crate::read::file_type::FileType;
use crate::read::flags::Timeline;
use crate::read::layout::Layout;
use testfile::Source;
use testfile::{Command, Feed, Language, Output, Tool};

const KNOWN_BITS_PASS: &str = "print<gisel-value-tracking>";

/// The feeds that one generator handles for one script.
#[derive(Clone)]
pub(crate) struct Part {
    pub script: Script,
    pub output: OutputKind,
    pub layout: Layout,
    pub flags: Timeline,
    pub feeds: Vec<usize>,
    /// Those of `feeds` that LLVM's script skips, as we do if they print no function.
    pub skipped_by_llvm: Vec<usize>,
    /// Feeds that `Request::only` leaves out. Their blocks are copied unchanged, in their original order.
    pub held: Vec<usize>,
}

struct Selector<'s> {
    source: &'s Source<'s>,
    declared: &'s [Script],
    converting: bool,
    standing_in: bool,
    /// `--tool`, with the script that it is given for.
    tools: Vec<(String, Script)>,
    is_mir_file: bool,
    /// Some feed has llc print assembly.
    has_assembly: bool,
}

struct Assignment {
    feed: usize,
    script: Script,
    output: OutputKind,
    /// LLVM's script skips the feed.
    skipped_by_llvm: bool,
}

pub(crate) fn parts(
    source: &Source,
    feeds: &[Feed],
    declared: &[Script],
    origin: Origin,
    file_type: FileType,
    request: &Request,
    flags_of: impl Fn(Script) -> Result<Timeline, PlanError>,
) -> Result<Vec<Part>, PlanError> {
    let mut timelines = Vec::new();
    let candidates = if declared.is_empty() { &Script::ALL[..] } else { declared };
    for &script in candidates.iter().filter(|it| it.is_for_ir()) {
        timelines.push((script, flags_of(script)?));
    }
    let selector = Selector {
        source,
        declared,
        converting: origin == Origin::HandWritten,
        standing_in: request.mode.script().is_some(),
        tools: timelines
            .iter()
            .filter_map(|(script, flags)| Some((flags.header.tool.clone()?, *script)))
            .collect(),
        is_mir_file: file_type == FileType::Mir,
        has_assembly: (feeds.iter().filter_map(Feed::printer))
            .any(|it| it.output() == Some(Output::MachineCode) && !it.prints_mir()),
    };
    let assignments = selector.assignments(feeds);
    let mut parts = Vec::new();
    for group in assignments
        .chunk_by(|left, right| (left.script, left.output) == (right.script, right.output))
    {
        let Assignment { script, output, .. } = group[0];
        let read = timelines.iter().find(|(it, _)| *it == script);
        parts.push(Part {
            script,
            output,
            layout: selector.layout(script, group.iter().map(|assigned| &feeds[assigned.feed])),
            flags: read.map_or_else(|| flags_of(script), |(_, flags)| Ok(flags.clone()))?,
            feeds: group.iter().map(|assigned| assigned.feed).collect(),
            skipped_by_llvm: group
                .iter()
                .filter(|it| it.skipped_by_llvm)
                .map(|assigned| assigned.feed)
                .collect(),
            held: Vec::new(),
        });
    }
    Ok(parts)
}

/// Leaves all feeds but `only` out, if the checks of the others can be carried over.
pub(super) fn hold_back(parts: &mut [Part], only: &[usize], source: &Source) {
    let checks_globals = source.lines.iter().any(|line| line.is_fence(";") || line.is_fence("//"));
    let is_one_piece = |part: &Part| {
        part.flags.header.include_generated_funcs
            || matches!(part.script, Script::Mca | Script::Mlir)
    };
    if checks_globals || parts.iter().any(is_one_piece) {
        return;
    }
    for part in parts {
        (part.feeds, part.held) = part.feeds.iter().partition(|feed| only.contains(feed));
    }
}

impl Selector<'_> {
    /// In the order in which their blocks are written, which is that of the header.
    fn assignments(&self, feeds: &[Feed]) -> Vec<Assignment> {
        let declared = self.declared;
        let rank = |script| {
            declared.iter().position(|it| *it == script).unwrap_or(declared.len() + script as usize)
        };
        let mut assignments: Vec<Assignment> =
            feeds.iter().enumerate().filter_map(|(index, feed)| self.select(index, feed)).collect();
        assignments.sort_by_key(|assigned| (rank(assigned.script), assigned.output as u8));
        assignments
    }

    fn select(&self, index: usize, feed: &Feed) -> Option<Assignment> {
        // `--tool` may name a program that is otherwise taken for a filter, such as `cat`.
        let is_renamed = |it: &&Command| self.tools.iter().any(|(tool, _)| tool == it.name());
        let named = || feed.producers.last().filter(is_renamed).filter(|it| !it.is_negated);
        let command = feed.printer().or_else(named).filter(|_| !feed.checker.is_negated)?;
        let renamed = self.tools.iter().find(|(tool, _)| tool == command.name());
        let tool = renamed.map_or(command.tool, |(_, script)| Tool::named(script.tool()))?;
        let (script, output) = match tool.output {
            Output::Ir => self.for_opt(command),
            Output::MachineCode => self.for_llc(command, feed),
            _ => return None,
        };
        let declared = self.declared.contains(&script);
        let run_text = self.source.run_text(feed.line.saturating_sub(1));
        let plain = is_plain(&run_text, renamed.map_or(tool.name, |(name, _)| name), script);
        let taken = match (declared, plain) {
            (true, true) => true,
            (false, _) if self.standing_in => false,
            _ if self.converting => true,
            (true, false) => {
                feed.prefixes().iter().all(|prefix| self.seem_generated(prefix, output))
            }
            (false, _) => !self.has_checks(feed),
        };
        let skipped_by_llvm = !plain || !declared && !self.converting;
        taken.then_some(Assignment { feed: index, script, output, skipped_by_llvm })
    }

    /// The llc script knows only functions of IR, and checks nothing in a MIR test without any.
    /// There we use the MIR bodies, unless they have checks of another kind.
    fn layout<'f>(&self, script: Script, mut feeds: impl Iterator<Item = &'f Feed>) -> Layout {
        let lacks_ir = || self.source.definitions.iter().all(|it| it.language == Language::Mir);
        let fits = |feed: &Feed| {
            let is_ours = |prefix: &String| self.seem_generated(prefix, OutputKind::Assembly);
            !feed.printer().is_some_and(Command::prints_mir)
                && (self.converting || feed.prefixes().iter().all(is_ours))
        };
        match matches!(script, Script::Mir | Script::ValueTracking)
            || self.is_mir_file && lacks_ir() && feeds.all(fits)
        {
            true => Layout::Mir,
            false => Layout::Ir,
        }
    }

    fn for_opt(&self, command: &Command) -> (Script, OutputKind) {
        let is_analysis = match [Script::Opt, Script::Analyze].map(|it| self.declared.contains(&it))
        {
            [true, false] => false,
            [false, true] => true,
            _ => command.has_any(&["disable-output"]),
        };
        if is_analysis {
            (Script::Analyze, OutputKind::Analysis)
        } else {
            (Script::Opt, OutputKind::Ir)
        }
    }

    fn for_llc(&self, command: &Command, feed: &Feed) -> (Script, OutputKind) {
        let [llc, mir] = [Script::Llc, Script::Mir].map(|it| self.declared.contains(&it));
        let debugs = command.has_any(&["debug-only"]);
        let stops = command.has_any(&["stop-after", "stop-before"]);
        let tracks_values = self.declared.contains(&Script::ValueTracking);
        let prints_known_bits = command.passes_stderr_on
            && ["passes", "p"].iter().any(|it| command.value(it) == Some(KNOWN_BITS_PASS));
        if tracks_values && !llc && !mir || prints_known_bits && (tracks_values || !mir) {
            return (Script::ValueTracking, OutputKind::KnownBits);
        }
        match command.prints_mir() {
            true if mir => (Script::Mir, OutputKind::Mir),
            true if debugs && (llc || command.value("debug-only") == Some("isel")) => {
                (Script::Llc, OutputKind::Assembly)
            }
            true if stops && (llc || self.converting && self.has_assembly && !self.is_mir_file) => {
                (Script::Llc, OutputKind::Mir)
            }
            // The llc script takes `-run-pass` for assembly, which leaves MIR bodies as they are.
            true if llc && self.has_checks(feed) => (Script::Llc, OutputKind::Assembly),
            true => (Script::Mir, OutputKind::Mir),
            false => (Script::Llc, OutputKind::Assembly),
        }
    }

    fn has_checks(&self, feed: &Feed) -> bool {
        verify::reads_checks(std::slice::from_ref(feed), self.source.text, &[])
    }

    /// Whether the checks of `prefix`, if any, have the shape that a generator gives them.
    fn seem_generated(&self, prefix: &str, output: OutputKind) -> bool {
        let all = 0..self.source.lines.len();
        seems_generated(self.source, all, output, ";", |line| line.prefix() == Some(prefix))
    }
}

/// Whether `run_text` has the form that LLVM's `script` reads.
fn is_plain(run_text: &str, tool: &str, script: Script) -> bool {
    let conditional =
        run_text.split_once("%{").filter(|_| script == Script::Opt && run_text.contains("%if"));
    let text =
        conditional.and_then(|(_, rest)| rest.split_once("%}")).map_or(run_text, |(text, _)| text);
    let programs: Vec<&str> =
        text.split('|').map(|stage| stage.split_whitespace().next().unwrap_or("")).collect();
    match script {
        Script::Opt | Script::Llc => programs.ends_with(&[tool, "FileCheck"]),
        _ => programs.starts_with(&[tool, "FileCheck"]),
    }
}
