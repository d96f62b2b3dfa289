//! `atomcheck completions` and `atomcheck man`, both made from the command line's own definition.

use clap_complete::Shell;
use clap_mangen::Man;

use super::{Exit, terminal};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  atomcheck completions bash > ~/.local/share/bash-completion/completions/atomcheck")]
pub struct CompletionsArgs {
    shell: Shell,
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  atomcheck man run | man -l -
  atomcheck man > ~/.local/share/man/man1/atomcheck.1")]
pub struct ManArgs {
    /// The command whose page to print [default: the overview]
    command: Option<String>,
}

pub fn completions(args: CompletionsArgs, mut definition: clap::Command) -> anyhow::Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut definition, "atomcheck", &mut script);
    terminal::print(String::from_utf8(script)?)?;
    Ok(Exit::Success)
}

pub fn man(args: ManArgs, mut definition: clap::Command) -> anyhow::Result<Exit> {
    definition.build();
    if let Some(name) = args.command {
        let command = definition.find_subcommand(&name).cloned();
        definition = command.ok_or_else(|| {
            anyhow::anyhow!("there is no command `{name}`; see `atomcheck --help`")
        })?;
    }
    let mut page = Vec::new();
    Man::new(definition).render(&mut page)?;
    terminal::print(String::from_utf8(page)?)?;
    Ok(Exit::Success)
}
