//! The flags of LLVM's scripts as flags of `atomcheck update`, made from `update_tool`'s table.

use clap::{Arg, ArgAction, ArgMatches, Command};
use update_tool::{CommandLine, Flag, FlagError, Script, Takes, generation_flags};

/// The flags that were given, in their order, which matters for filters.
pub struct ScriptFlags(Vec<String>);

impl ScriptFlags {
    /// The flags as a script would get them. A bad value is an error here, before any test is read.
    pub fn words(&self) -> Result<Vec<String>, FlagError> {
        // Each script takes the flags of the others too.
        Ok(CommandLine::parse(Script::Llc, &self.0)?.flags)
    }
}

fn long_name(flag: &Flag) -> &'static str {
    flag.names.iter().find_map(|name| name.strip_prefix("--")).unwrap_or_default()
}

fn argument(flag: &Flag) -> Arg {
    let short = flag.names.iter().find_map(|name| name.strip_prefix('-')?.parse::<char>().ok());
    let argument = Arg::new(long_name(flag)).long(long_name(flag)).short(short).help(flag.help);
    let argument = argument
        .action(ArgAction::Append)
        .help_heading("Flags of LLVM's scripts")
        .hide_short_help(true);
    match flag.takes {
        Takes::Nothing => argument.num_args(0).default_missing_value(""),
        Takes::OneOrNone => argument.value_name("VALUE").num_args(0..=1).default_missing_value(""),
        // A greedy list would swallow the paths, and leave the whole suite to be updated.
        Takes::One | Takes::OneOrMore => argument.value_name("VALUE"),
    }
}

impl clap::Args for ScriptFlags {
    fn augment_args(command: Command) -> Command {
        command.args(generation_flags().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for ScriptFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given: Vec<(usize, Vec<String>)> = Vec::new();
        for flag in generation_flags() {
            let id = long_name(flag);
            let (Some(mut positions), Some(values)) =
                (matches.indices_of(id), matches.get_many::<String>(id))
            else {
                continue;
            };
            let name = format!("--{id}");
            if flag.takes == Takes::OneOrMore {
                given.extend(
                    positions
                        .next()
                        .map(|first| (first, [name].into_iter().chain(values.cloned()).collect())),
                );
            } else {
                let word = |value: &String| {
                    if value.is_empty() { name.clone() } else { format!("{name}={value}") }
                };
                given.extend(positions.zip(values.map(|value| vec![word(value)])));
            }
        }
        given.sort();
        Ok(Self(given.into_iter().flat_map(|(_, words)| words).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
