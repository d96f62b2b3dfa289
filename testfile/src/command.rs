//! One command of a RUN line, and its options in LLVM's style.

use std::fmt;

use crate::tool::{Output, Tool};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// `None` for a program that is not in the table.
    pub tool: Option<&'static Tool>,
    /// The `env` and `not` before the program, with their arguments.
    pub wrappers: Vec<String>,
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// The test expects it to fail.
    pub is_negated: bool,
    /// Its stderr goes where the next stage reads, as with `2>&1`.
    pub passes_stderr_on: bool,
}

/// The name and any attached value of `-name=value` or `--name`. `None` if `argument` is no option.
pub fn split_option(argument: &str) -> Option<(&str, Option<&str>)> {
    let option = argument.strip_prefix('-')?.trim_start_matches('-');
    Some(option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))))
}

impl Command {
    pub fn new(argv: Vec<String>) -> Self {
        let tool = argv.first().and_then(|program| Tool::named(program));
        Self { tool, argv, ..Self::default() }
    }

    /// The program's name, without its folder.
    pub fn name(&self) -> &str {
        self.argv.first().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
    }

    pub fn arguments(&self) -> &[String] {
        self.argv.get(1..).unwrap_or_default()
    }

    pub fn output(&self) -> Option<Output> {
        self.tool.map(|tool| tool.output)
    }

    /// The value of each `-name=value` or `-name value`, with one dash or two.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        let arguments = self.arguments();
        arguments.iter().enumerate().filter_map(move |(at, word)| {
            let (_, attached) = split_option(word).filter(|(option, _)| *option == name)?;
            attached.or(Some(arguments.get(at + 1).map_or("", String::as_str)))
        })
    }

    /// The last of [`Self::values`], which is the one that counts.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).last()
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        let mut options = self.arguments().iter().filter_map(|word| split_option(word));
        options.any(|(option, _)| names.contains(&option))
    }

    /// Whether a boolean option is given, and last given as true.
    pub fn is_on(&self, name: &str) -> bool {
        let mut options = self.arguments().iter().filter_map(|word| split_option(word));
        options
            .rfind(|(option, _)| *option == name)
            .is_some_and(|(_, it)| !matches!(it, Some("0" | "false")))
    }

    /// The `2` of `-O2`, `-O=2` or `-O 2`.
    pub fn optimization_level(&self) -> Option<&str> {
        let options = self.arguments().iter().filter_map(|word| split_option(word));
        match options.filter_map(|(option, _)| option.strip_prefix('O')).next_back()? {
            "" => self.value("O"),
            level => Some(level),
        }
    }

    /// Whether an llc with these options stops short of assembly.
    pub fn prints_mir(&self) -> bool {
        self.has_any(&["stop-after", "stop-before", "run-pass", "passes", "p"])
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&[&self.wrappers[..], &self.argv].concat().join(" "))
    }
}
