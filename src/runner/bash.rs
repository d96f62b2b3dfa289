//! Runs RUN lines in bash, for a lit configuration that asks for an external shell.
//!
//! They form one script, so that they share its variables. A FileCheck call that is not to check
//! anything is replaced by a shell function, which stores its input or drops it.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::check::Purpose;
use super::outcome::Captured;
use crate::files;
use crate::shell::{Command, Environment, Invocation, quote, verbatim};
use crate::suite::RunLine;
use testfile::FeedId;

/// Goes to stderr before each RUN line, followed by that line's index.
const MARKER: &str = "atomcheck: starting RUN line ";

const FUNCTIONS: &str = r#"atomcheck_drop() { cat > /dev/null; }
atomcheck_store() {
  local store=$1 input=-
  for ((; $#; )); do
    case $1 in
      -input-file | --input-file) input=$2 ;;
      -input-file=* | --input-file=*) input=${1#*=} ;;
    esac
    shift
  done
  cat -- "$input" > "$store"
}
"#;

pub struct BashScript<'a> {
    pub run_lines: &'a [RunLine],
    pub purpose: Purpose<'a>,
    pub environment: &'a Environment,
    /// Holds the script, and what it stores.
    pub folder: &'a Path,
}

/// What bash wrote to stderr during one RUN line.
pub struct Section<'a> {
    pub run: usize,
    pub stderr: &'a [u8],
}

impl BashScript<'_> {
    pub fn path(&self) -> PathBuf {
        self.folder.join("script.sh")
    }

    /// The lines that `chain` names. As under lit, bash traces them, which `( … ) 2>&1` can see.
    pub fn text(&self, chain: &[usize]) -> Vec<u8> {
        let mut script = String::from(FUNCTIONS);
        if matches!(self.purpose, Purpose::Capture(_)) {
            // For the calls that only bash can find, as in `then FileCheck`.
            script += "FileCheck() { atomcheck_drop; }\n";
        }
        script += ":";
        for &run in chain {
            let commands = insert_files(&self.divert_checks(run));
            if !commands.trim().is_empty() {
                script += &format!(
                    " &&\n{{ set +x; }} 2>/dev/null && echo '{MARKER}{run}' >&2 && set -x && {{ {commands}; }}"
                );
            }
        }
        verbatim::restore(&(script + "\n")).into_encoded_bytes()
    }

    /// What the wanted calls of `section`'s RUN line stored.
    pub fn captured(&self, section: &Section) -> Vec<Captured> {
        let untraced =
            section.stderr.lines_with_terminator().filter(|line| !line.starts_with(b"+"));
        let stderr = bstr::concat(untraced);
        let stored = |command: &Command| {
            let id = FeedId { run: section.run, position: command.position };
            let input = files::read(&self.store(id)).ok()?;
            Some(Captured { id, input, stderr: stderr.clone(), may_vary: true })
        };
        self.run_lines[section.run].commands.commands().filter_map(stored).collect()
    }

    fn store(&self, FeedId { run, position }: FeedId) -> PathBuf {
        self.folder.join(format!("input-{run}-{position}"))
    }

    /// The RUN line's text, with a function in place of each FileCheck, and of its `not` or `env`.
    fn divert_checks(&self, run: usize) -> String {
        let RunLine { text, commands, .. } = &self.run_lines[run];
        let (mut diverted, mut copied) = (String::new(), 0);
        for command in commands.commands() {
            let invocation = Invocation::of(command);
            let Some(Ok(options)) = invocation.filecheck_options(self.environment) else {
                continue;
            };
            let id = FeedId { run, position: command.position };
            let function = match self.purpose {
                Purpose::Verify { prefixes, .. } if prefixes.selects(&options.check_prefixes) => {
                    continue;
                }
                Purpose::Capture(wanted) if wanted.contains(&id) => {
                    format!("atomcheck_store {}", quote(self.store(id)))
                }
                _ => "atomcheck_drop".into(),
            };
            diverted.extend([&text[copied..command.words[0].span.start], &function]);
            copied = command.words[command.words.len() - invocation.argv.len()].span.end;
        }
        diverted + &text[copied..]
    }
}

/// Splits the script's stderr by RUN line. The last one is the line that ended it.
pub fn sections(stderr: &[u8]) -> impl Iterator<Item = Section<'_>> {
    stderr.split_str(MARKER).skip(1).filter_map(|section| {
        let (run, stderr) = section.split_once_str("\n")?;
        Some(Section { run: run.to_str().ok()?.parse().ok()?, stderr })
    })
}

/// Rewrites each `%{readfile:PATH}` for bash. A missing file fails the line.
fn insert_files(mut commands: &str) -> String {
    let (mut text, mut guards) = (String::new(), String::new());
    while let Some((before, opened)) = commands.split_once("%{readfile:")
        && let Some((path, after)) = opened.split_once('}')
    {
        let path = quote(verbatim::restore(path));
        text += &format!("{before}$(cat {path})");
        guards += &format!(" && test -e {path}");
        commands = after;
    }
    text + commands + &guards
}
