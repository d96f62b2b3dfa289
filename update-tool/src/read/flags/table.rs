//! Every flag of the four scripts, in the order in which a header lists them.

use super::filter::Action;
use crate::plan::script::Script::{self, Analyze, Llc, Mir, Opt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    Help,
    Binary,
    Tool,
    Function,
    ExtraScrub,
    X86ScrubSp(bool),
    X86ScrubRip(bool),
    NoX86ScrubMemShuffle,
    DefaultMarch,
    PreserveNames,
    FunctionSignature,
    ScrubAttributes,
    CheckAttributes,
    CheckGlobals,
    CheckInstComments,
    ResetVariableNames,
    PrintFixedStack,
    Filter(Action),
    IncludeGeneratedFuncs,
    Verbose,
    UpdateOnly,
    ForceUpdate,
    Enable(bool),
    ReplaceValueRegex,
    PrefixFilecheckIrName,
    GlobalValueRegex,
    GlobalHexValueRegex,
    NoFooter,
    Version,
}

/// How many values follow a flag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    One,
    OneOrNone,
    OneOrMore,
}

/// A flag of one or more of the scripts.
pub struct Flag {
    pub(super) key: Key,
    /// A header uses the first.
    pub names: &'static [&'static str],
    pub takes: Takes,
    pub scripts: &'static [Script],
    pub help: &'static str,
}

const fn flag(
    key: Key,
    names: &'static [&'static str],
    takes: Takes,
    scripts: &'static [Script],
    help: &'static str,
) -> Flag {
    Flag { key, names, takes, scripts, help }
}

const ALL: &[Script] = &Script::ALL;

#[rustfmt::skip]
pub(super) const FLAGS: &[Flag] = {
    use Key::*;
    use Takes::*;
    &[
        flag(Help, &["-h", "--help"], Nothing, ALL, "Show this text"),
        flag(Binary, &["--llc-binary"], One, &[Llc, Mir], "The program to run for llc"),
        flag(Binary, &["--opt-binary"], One, &[Opt, Analyze], "The program to run for opt"),
        flag(Binary, &["--tool-binary"], One, &[Opt], "The program to run for the tool"),
        flag(Tool, &["--tool"], One, &[Opt], "Read the RUN lines of this tool in place of opt's"),
        flag(Function, &["--function"], One, &[Opt, Analyze, Llc], "Update only this function"),
        flag(ExtraScrub, &["--extra_scrub"], Nothing, &[Llc], "Recorded in the header; changes no check"),
        flag(X86ScrubSp(true), &["--x86_scrub_sp"], Nothing, &[Llc], "Accept any x86 stack offset (the default)"),
        flag(X86ScrubSp(false), &["--no_x86_scrub_sp"], Nothing, &[Llc], "Check x86 stack offsets"),
        flag(X86ScrubRip(true), &["--x86_scrub_rip"], Nothing, &[Llc], "Accept any symbol before (%rip)"),
        flag(X86ScrubRip(false), &["--no_x86_scrub_rip"], Nothing, &[Llc], "Check symbols before (%rip) (the default)"),
        flag(NoX86ScrubMemShuffle, &["--no_x86_scrub_mem_shuffle"], Nothing, &[Llc], "Check the operands of shuffles from memory"),
        flag(Tool, &["--tool"], One, &[Llc], "Read the RUN lines of this tool as well as llc's"),
        flag(DefaultMarch, &["--default-march"], One, &[Llc], "The target of RUN lines that name none"),
        flag(PreserveNames, &["-p", "--preserve-names"], Nothing, &[Opt], "Check value names as they are"),
        flag(FunctionSignature, &["--function-signature"], Nothing, &[Opt], "Check arguments (always, from version 2)"),
        flag(ScrubAttributes, &["--scrub-attributes"], Nothing, &[Opt], "Leave out a trailing #0"),
        flag(CheckAttributes, &["--check-attributes"], Nothing, &[Opt], "Check the Function Attrs comment"),
        flag(CheckGlobals, &["--check-globals"], OneOrNone, &[Opt], "Check none, smart (those used) or all of the globals"),
        flag(CheckInstComments, &["--check-inst-comments"], Nothing, &[Opt], "Check comments on instructions"),
        flag(ResetVariableNames, &["--reset-variable-names"], Nothing, &[Opt], "Name variables afresh"),
        flag(PrintFixedStack, &["--print-fixed-stack"], Nothing, &[Mir], "Check fixedStack as well"),
        flag(Filter(Action::Keep), &["--filter"], One, ALL, "Check lines that match this regex; the first filter to match decides"),
        flag(Filter(Action::Drop), &["--filter-out"], One, ALL, "Skip lines that match this regex"),
        flag(Filter(Action::DropAfter), &["--filter-out-after"], One, ALL, "Skip a function's lines after one that matches this regex"),
        flag(IncludeGeneratedFuncs, &["--include-generated-funcs"], Nothing, ALL, "Check every function of the output, at the end of the test"),
        flag(Verbose, &["-v", "--verbose"], Nothing, ALL, "Accepted and ignored"),
        flag(UpdateOnly, &["-u", "--update-only"], Nothing, ALL, "Skip tests that were not generated"),
        flag(ForceUpdate, &["--force-update"], Nothing, ALL, "Take over a test of another script"),
        flag(Enable(true), &["--enable"], Nothing, ALL, "Generate checks from here on"),
        flag(Enable(false), &["--disable"], Nothing, ALL, "Leave the test alone from here on"),
        flag(ReplaceValueRegex, &["--replace-value-regex"], OneOrMore, ALL, "Write names that match these regexes as the regex"),
        flag(PrefixFilecheckIrName, &["--prefix-filecheck-ir-name"], One, ALL, "Put this before names that look like generated ones"),
        flag(GlobalValueRegex, &["--global-value-regex"], OneOrMore, ALL, "Check only globals that match these regexes"),
        flag(GlobalHexValueRegex, &["--global-hex-value-regex"], OneOrMore, ALL, "Check these globals' integers in hexadecimal"),
        flag(NoFooter, &["--no-generate-body-for-unused-prefixes"], Nothing, ALL, "Write no list of unused prefixes"),
        flag(Version, &["--version"], One, ALL, "The format, from 1 to 7; new tests get 6"),
    ]
};

pub(super) fn flags_of(script: Script) -> impl Iterator<Item = &'static Flag> + Clone {
    FLAGS.iter().filter(move |flag| flag.scripts.contains(&script))
}

/// The flags that decide what is generated, each name once, for a command that serves every script.
pub fn generation_flags() -> impl Iterator<Item = &'static Flag> {
    FLAGS.iter().filter(|flag| match flag.key {
        Key::Help | Key::Binary | Key::Verbose | Key::ForceUpdate => false,
        Key::Tool => flag.scripts == [Opt],
        _ => true,
    })
}

/// The help text of the binary when it stands in for `script`.
pub fn usage(script: Script) -> String {
    let mut text = format!(
        "Usage: {script} [FLAG...] TEST...\n\nRegenerates the CHECK lines of each TEST.\n\n"
    );
    for flag in flags_of(script) {
        let value = match flag.takes {
            Takes::Nothing => "",
            Takes::One => " VALUE",
            Takes::OneOrNone => " [VALUE]",
            Takes::OneOrMore => " VALUE...",
        };
        text += &format!("  {:40}{}\n", flag.names.join(", ") + value, flag.help);
    }
    text
}
