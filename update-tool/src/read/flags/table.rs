//! Every flag of the scripts, in the order in which a header lists them.

use super::filter::Action;
use crate::plan::script::Script::{self, Analyze, Cc, Llc, Mc, Mca, Mir, Mlir, Opt, ValueTracking};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    Help,
    Binary,
    OptBinary,
    LlvmBin,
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
    ClangArgs,
    Functions,
    X86ExtraScrub,
    Unique,
    Sort,
    Warnings,
    CheckPrefix,
    OutputFile,
    SourceFile,
    InPlace,
    SourceDelimRegex,
    StartsFromScope,
    VariableNames,
    AttributeNames,
    StrictNameRe,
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

/// MLIR's script shares no flag with them.
const ALL: &[Script] = &[Opt, Analyze, Llc, Mir, ValueTracking, Cc, Mc, Mca];

#[rustfmt::skip]
pub(super) const FLAGS: &[Flag] = {
    use Key::*;
    use Takes::*;
    &[
        flag(Help, &["-h", "--help"], Nothing, &Script::ALL, "Show this text"),
        flag(Binary, &["--llc-binary"], One, &[Llc, Mir, ValueTracking], "The program to run for llc"),
        flag(Binary, &["--opt-binary"], One, &[Opt, Analyze], "The program to run for opt"),
        flag(Binary, &["--tool-binary"], One, &[Opt], "The program to run for the tool"),
        flag(Binary, &["--llvm-mc-binary"], One, &[Mc], "The program to run for llvm-mc"),
        flag(Binary, &["--llvm-mca-binary"], One, &[Mca], "The program to run for llvm-mca"),
        flag(LlvmBin, &["--llvm-bin"], One, &[Cc], "The folder with clang and opt"),
        flag(Binary, &["--clang"], One, &[Cc], "The program to run for clang"),
        flag(OptBinary, &["--opt"], One, &[Cc], "The program to run for opt"),
        flag(ClangArgs, &["--clang-args"], One, &[Cc], "More arguments for clang, in one word"),
        flag(Functions, &["--functions"], OneOrMore, &[Cc], "Update only C and C++ functions that match these regexes"),
        flag(X86ExtraScrub, &["--x86_extra_scrub"], Nothing, &[Cc], "Recorded in the header; changes no check"),
        flag(Tool, &["--tool"], One, &[Opt], "Read the RUN lines of this tool in place of opt's"),
        flag(Function, &["--function"], One, &[Opt, Analyze, Llc], "Update only this function"),
        flag(ExtraScrub, &["--extra_scrub"], Nothing, &[Llc], "Recorded in the header; changes no check"),
        flag(X86ScrubSp(true), &["--x86_scrub_sp"], Nothing, &[Llc], "Accept any x86 stack offset (the default)"),
        flag(X86ScrubSp(false), &["--no_x86_scrub_sp"], Nothing, &[Llc], "Check x86 stack offsets"),
        flag(X86ScrubRip(true), &["--x86_scrub_rip"], Nothing, &[Llc], "Accept any symbol before (%rip)"),
        flag(X86ScrubRip(false), &["--no_x86_scrub_rip"], Nothing, &[Llc], "Check symbols before (%rip) (the default)"),
        flag(NoX86ScrubMemShuffle, &["--no_x86_scrub_mem_shuffle"], Nothing, &[Llc], "Check the operands of shuffles from memory"),
        flag(Tool, &["--tool"], One, &[Llc, Mc], "Read the RUN lines of this tool as well"),
        flag(DefaultMarch, &["--default-march"], One, &[Llc, Mc], "The target of RUN lines that name none"),
        flag(Unique, &["--unique"], Nothing, &[Mc], "Remove paragraphs that repeat an instruction"),
        flag(Sort, &["--sort"], Nothing, &[Mc], "Sort the paragraphs by their instruction"),
        flag(Warnings, &["-w", "-Werror"], Nothing, &[Mca], "Accepted and ignored"),
        flag(PreserveNames, &["-p", "--preserve-names"], Nothing, &[Opt], "Check value names as they are"),
        flag(FunctionSignature, &["--function-signature"], Nothing, &[Opt, Cc], "Check arguments (always, from version 2)"),
        flag(ScrubAttributes, &["--scrub-attributes"], Nothing, &[Opt], "Leave out a trailing #0"),
        flag(CheckAttributes, &["--check-attributes"], Nothing, &[Opt, Cc], "Check the Function Attrs comment"),
        flag(CheckGlobals, &["--check-globals"], OneOrNone, &[Opt, Cc], "Check none, smart (those used) or all of the globals"),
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
        flag(CheckPrefix, &["--check-prefix"], One, &[Mlir], "The prefix of the checks (CHECK)"),
        flag(OutputFile, &["-o", "--output"], OneOrNone, &[Mlir], "Write to this file in place of stdout"),
        flag(SourceFile, &["--source"], One, &[Mlir], "Put the checks among the lines of this test"),
        flag(InPlace, &["-i", "--inplace"], Nothing, &[Mlir], "Write the result over the --source"),
        flag(SourceDelimRegex, &["--source_delim_regex"], One, &[Mlir], "MLIR checks go above the lines that match this regex (func @)"),
        flag(StartsFromScope, &["--starts_from_scope"], One, &[Mlir], "How many levels of MLIR, such as the module, are left out (1)"),
        flag(VariableNames, &["--variable_names"], One, &[Mlir], "Names for the first MLIR values, with commas between"),
        flag(AttributeNames, &["--attribute_names"], One, &[Mlir], "Names for the first MLIR attributes, with commas between"),
        flag(StrictNameRe, &["--strict_name_re"], One, &[Mlir], "With any value, an MLIR argument's variable matches only a name"),
    ]
};

pub(super) fn flags_of(script: Script) -> impl Iterator<Item = &'static Flag> + Clone {
    FLAGS.iter().filter(move |flag| flag.scripts.contains(&script))
}

/// The flags that decide what is generated, each name once, for a command that serves every script.
pub fn generation_flags() -> impl Iterator<Item = &'static Flag> {
    FLAGS.iter().filter(|flag| match flag.key {
        Key::Help | Key::Verbose | Key::Warnings | Key::ForceUpdate => false,
        Key::Binary | Key::OptBinary | Key::LlvmBin => false,
        Key::CheckPrefix | Key::OutputFile | Key::SourceFile | Key::InPlace => false,
        Key::Tool => flag.scripts == [Opt],
        _ => true,
    })
}

/// The help text of the binary when it stands in for `script`.
pub fn usage(script: Script) -> String {
    let (operands, job) = match script {
        Mlir => ("[INPUT]", "Writes CHECK lines for the MLIR in INPUT, or on stdin."),
        _ => ("TEST...", "Regenerates the CHECK lines of each TEST."),
    };
    let mut text = format!("Usage: {script} [FLAG...] {operands}\n\n{job}\n\n");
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
