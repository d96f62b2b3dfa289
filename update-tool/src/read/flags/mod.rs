//! The flags of the scripts: from the command line, the header's `UTC_ARGS` and later ones.

mod command_line;
mod filter;
mod parse;
mod record;
mod table;
mod words;

pub use command_line::CommandLine;

pub(crate) use filter::{Filters, Pattern};
use parse::Argument;
pub use parse::FlagError;
use table::Key;
pub use table::{Flag, Takes, generation_flags, usage};

use crate::plan::script::Script;

/// Introduces flags in a test's header or in any later line.
pub(crate) const UTC_ARGS: &str = "UTC_ARGS:";
/// The format of a test that is generated for the first time.
pub(crate) const NEW_TEST_VERSION: i32 = 6;
const LATEST_VERSION: i32 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CheckGlobals {
    None,
    Smart,
    All,
}

/// The flags in force at some line. `table` says what each one means.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flags {
    version: Option<i32>,
    pub tool: Option<String>,
    pub function: Option<String>,
    pub disabled: bool,
    pub filters: Filters,
    pub include_generated_funcs: bool,
    pub no_footer: bool,
    pub update_only: bool,
    pub force_update: bool,

    pub default_march: Option<String>,
    extra_scrub: bool,
    pub no_x86_scrub_sp: bool,
    pub x86_scrub_rip: bool,
    pub no_x86_scrub_mem_shuffle: bool,

    pub print_fixed_stack: bool,

    pub clang_args: Vec<String>,
    pub functions: Vec<Pattern>,
    x86_extra_scrub: bool,

    pub unique: bool,
    pub sort: bool,

    pub source_delim_regex: Option<Pattern>,
    pub starts_from_scope: Option<usize>,
    pub variable_names: Option<String>,
    pub attribute_names: Option<String>,
    pub strict_name_re: bool,

    pub preserve_names: bool,
    function_signature: bool,
    pub scrub_attributes: bool,
    pub check_attributes: bool,
    check_globals: Option<CheckGlobals>,
    pub check_inst_comments: bool,
    pub reset_variable_names: bool,
    pub prefix_filecheck_ir_name: Option<String>,
    pub replace_value_regex: Vec<Pattern>,
    pub global_value_regex: Vec<Pattern>,
    pub global_hex_value_regex: Vec<Pattern>,
}

impl Flags {
    pub fn for_new_test() -> Self {
        Self { version: Some(NEW_TEST_VERSION), ..Self::default() }
    }

    pub fn version(&self) -> i32 {
        self.version.unwrap_or(1)
    }

    pub fn function_signature(&self) -> bool {
        self.function_signature || self.version() >= 2
    }

    pub fn check_globals(&self) -> CheckGlobals {
        self.check_globals.unwrap_or(self.default_check_globals())
    }

    fn default_check_globals(&self) -> CheckGlobals {
        if self.version() < 4 { CheckGlobals::None } else { CheckGlobals::Smart }
    }

    /// Whether `--function` leaves the function `name` to be updated.
    pub fn selects(&self, name: &[u8]) -> bool {
        self.function.as_ref().is_none_or(|only| only.as_bytes() == name)
    }

    /// Adds the flags among `words` to those in force.
    pub fn apply(&mut self, script: Script, words: &[String]) -> Result<(), FlagError> {
        for argument in parse::parse(script, words)? {
            if let Argument::Flag(flag, values) = argument {
                self.set(flag, &values)?;
            }
        }
        Ok(())
    }

    /// Adds the flags after `UTC_ARGS:`, if `line` has that.
    pub fn apply_line(&mut self, script: Script, line: &[u8]) -> Result<(), FlagError> {
        match String::from_utf8_lossy(line).rsplit_once(UTC_ARGS) {
            Some((_, text)) => {
                let words = words::split(&words::without_python_list(text));
                self.apply(script, &words.ok_or(FlagError::OpenQuote)?)
            }
            None => Ok(()),
        }
    }

    fn set(&mut self, flag: &Flag, values: &[&str]) -> Result<(), FlagError> {
        let text = || parse::text_value(values);
        let pattern = |value: &&str| {
            Pattern::new(value.trim_matches('"')).map_err(|error| flag.reject(value, error))
        };
        let patterns = || values.iter().map(pattern).collect::<Result<_, _>>();
        match flag.key {
            // `CommandLine` reads these.
            Key::Help | Key::Binary | Key::OptBinary | Key::LlvmBin => {}
            Key::CheckPrefix | Key::OutputFile | Key::SourceFile | Key::InPlace => {}
            Key::Verbose | Key::Warnings => {}
            Key::ClangArgs => {
                self.clang_args = words::split(values[0]).ok_or(FlagError::OpenQuote)?
            }
            Key::Functions => self.functions = patterns()?,
            Key::X86ExtraScrub => self.x86_extra_scrub = true,
            Key::Unique => self.unique = true,
            Key::Sort => self.sort = true,
            Key::SourceDelimRegex => self.source_delim_regex = Some(pattern(&values[0])?),
            Key::StartsFromScope => {
                self.starts_from_scope =
                    Some(values[0].parse().map_err(|it| flag.reject(values[0], it))?)
            }
            Key::VariableNames => self.variable_names = text(),
            Key::AttributeNames => self.attribute_names = text(),
            Key::StrictNameRe => self.strict_name_re = text().is_some(),
            Key::Tool => self.tool = text(),
            Key::Function => self.function = text(),
            Key::ExtraScrub => self.extra_scrub = true,
            Key::X86ScrubSp(on) => self.no_x86_scrub_sp = !on,
            Key::X86ScrubRip(on) => self.x86_scrub_rip = on,
            Key::NoX86ScrubMemShuffle => self.no_x86_scrub_mem_shuffle = true,
            Key::DefaultMarch => self.default_march = text(),
            Key::PreserveNames => self.preserve_names = true,
            Key::FunctionSignature => self.function_signature = true,
            Key::ScrubAttributes => self.scrub_attributes = true,
            Key::CheckAttributes => self.check_attributes = true,
            Key::CheckGlobals => {
                self.check_globals = Some(match values {
                    [] | ["all"] => CheckGlobals::All,
                    ["smart"] => CheckGlobals::Smart,
                    ["none"] => CheckGlobals::None,
                    [other, ..] => return Err(flag.reject(other, "choose none, smart or all")),
                })
            }
            Key::CheckInstComments => self.check_inst_comments = true,
            Key::ResetVariableNames => self.reset_variable_names = true,
            Key::PrintFixedStack => self.print_fixed_stack = true,
            Key::Filter(action) => self.filters.add(action, pattern(&values[0])?),
            Key::IncludeGeneratedFuncs => self.include_generated_funcs = true,
            Key::UpdateOnly => self.update_only = true,
            Key::ForceUpdate => self.force_update = true,
            Key::Enable(on) => self.disabled = !on,
            Key::ReplaceValueRegex => self.replace_value_regex = patterns()?,
            Key::PrefixFilecheckIrName => self.prefix_filecheck_ir_name = text(),
            Key::GlobalValueRegex => self.global_value_regex = patterns()?,
            Key::GlobalHexValueRegex => self.global_hex_value_regex = patterns()?,
            Key::NoFooter => self.no_footer = true,
            Key::Version => match values[0].parse() {
                Ok(version @ ..=LATEST_VERSION) => self.version = Some(version),
                Ok(version) => return Err(FlagError::NewerVersion(version)),
                Err(error) => return Err(flag.reject(values[0], error)),
            },
        }
        Ok(())
    }
}

/// The flags of a whole test: the header's, and how later `UTC_ARGS` lines change them.
#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    pub header: Flags,
    /// Each with the index of the line from which it holds, in order.
    pub changes: Vec<(usize, Flags)>,
}

impl Timeline {
    pub fn at(&self, index: usize) -> &Flags {
        let passed = self.changes.partition_point(|(from, _)| *from <= index);
        self.changes[..passed].last().map_or(&self.header, |(_, flags)| flags)
    }

    pub fn at_end(&self) -> &Flags {
        self.at(usize::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recorded(script: Script, text: &str) -> Result<String, String> {
        let mut flags = Flags::default();
        let line = format!("; UTC_ARGS: {text}");
        flags.apply_line(script, line.as_bytes()).map_err(|error| error.to_string())?;
        Ok(flags.recorded(script).join(" "))
    }

    #[test]
    fn headers_list_flags_in_one_order_and_without_defaults() {
        let cases = [
            (
                Script::Llc,
                "--version=3 --x86_scrub_sp --default-m nvptx64 -v --extra",
                "--extra_scrub --default-march nvptx64 --version 3",
            ),
            (
                Script::Llc,
                "--filter-out a --filter 'b c' --filter-out=a",
                r#"--filter-out "a" --filter "b c""#,
            ),
            (
                Script::Opt,
                "--check-globals all --function-signature --preserve-names",
                "-p --function-signature --check-globals",
            ),
            (
                Script::Opt,
                "--check-globals --function-signature --version 5",
                "--check-globals all --version 5",
            ),
            (Script::Opt, "--global-value-regex a b --tool opt", r#"--global-value-regex "a" "b""#),
            (Script::Mir, "--function f --print-fixed-stack", "--print-fixed-stack"),
        ];
        for (script, given, expected) in cases {
            assert_eq!(recorded(script, given).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn bad_flags_are_named() {
        let error = |text| recorded(Script::Llc, text).unwrap_err();
        assert_eq!(error("--verison 2"), "unknown flag --verison; did you mean --version?");
        assert_eq!(error("--version 8"), "--version cannot take '8': the versions are 1 to 7");
        assert_eq!(error("--filter"), "--filter needs a value");
        assert_eq!(error("--x86"), "--x86 is short for several flags; write it out");
        assert!(error("--filter (").starts_with("--filter cannot take '('"));
    }

    #[test]
    fn a_command_line_is_split_into_flags_and_tests() {
        let words = ["a.ll", "--llc-binary", "", "--filter=-x", "--function", "f", "b.ll"]
            .map(String::from);
        let line = CommandLine::parse(Script::Llc, &words).unwrap();
        assert_eq!(line.tests, ["a.ll", "b.ll"]);
        assert_eq!(line.flags, ["--llc-binary=", "--filter=-x", "--function=f"]);
        assert_eq!(line.binary, None);
    }
}
