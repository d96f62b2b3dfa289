//! Runs RUN lines in bash, for a lit configuration that asks for an external shell.
//!
//! They form one script, so that they share its variables. A FileCheck call that is not to check
//! anything is replaced by a shell function, which stores its input or drops it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use super::check::Purpose;
use super::outcome::Captured;
use crate::files;
use crate::shell::{Command, Invocation, quote, verbatim};
use crate::suite::{RunLine, Test};
use testfile::FeedId;

/// Goes to stderr before each RUN line, followed by the line on which that starts.
const MARKER: &str = "atomcheck: RUN at line ";

/// What bash or lit's shell does by itself.
const SHELL_WORDS: &str = ". : @echo alias bg bind break builtin caller case cat cd command compgen \
    complete compopt continue coproc declare diff dirs disown do done echo elif else enable esac eval \
    exec exit export fc fg fi for function getopts hash help history if in jobs kill let local \
    logout mapfile mkdir popd printf pushd pwd read readarray readonly return rm select set shift \
    shopt source suspend test then time times trap type typeset ulimit umask unalias unset until \
    wait while";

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
    pub test: &'a Test,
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
            let line = self.run_lines[run].line;
            let commands = insert_files(&self.divert_checks(run));
            if !commands.trim().is_empty() {
                script += &format!(
                    " &&\n{{ set +x; }} 2>/dev/null && echo '{MARKER}{line}' >&2 && set -x && {{ {commands}; }}"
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

    /// Splits the script's stderr by RUN line. The last one is the line that ended it.
    pub fn sections<'s>(&self, stderr: &'s [u8]) -> impl Iterator<Item = Section<'s>> {
        stderr.split_str(MARKER).skip(1).filter_map(|section| {
            let (line, stderr) = section.split_once_str("\n")?;
            let line: usize = line.to_str().ok()?.parse().ok()?;
            let run = self.run_lines.binary_search_by_key(&line, |it| it.line).ok()?;
            Some(Section { run, stderr })
        })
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
            let Some(Ok(options)) = invocation
                .filecheck_options(&self.test.folder.environment, self.test.suite.filecheck())
            else {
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

/// Whether bash would do with the line just what our own shell does. Most lines are such plain
/// pipelines, and then have the cache, warm start and the FileCheck in process.
pub fn is_plain(RunLine { text, commands, .. }: &RunLine) -> bool {
    // Bare words, quotes with nothing to expand, the common redirections, pipes and `&&`.
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        let word = r#"(?:[[:word:]./:=,+@%-]|'[^'*?]*'|"[^"$`\\!*?]*")+"#;
        let command = format!(r"{word}(?:[ \t]+{word})*(?:[ \t]+<[ \t]*{word}(?:[ \t]+{word})*)?");
        let redirected = format!(r"{command}(?:[ \t]+>[ \t]*{word})?(?:[ \t]+2>&1)?");
        let line = format!(r"^[ \t]*{redirected}(?:[ \t]*(?:\||&&)[ \t]*{redirected})*[ \t]*$");
        Regex::new(&line).expect("valid")
    });
    let is_program = |command: &Command| {
        let invocation = Invocation::of(command);
        let wrappers = &command.words[..command.words.len() - invocation.argv.len()];
        let program = invocation.argv.first().map(|it| it.to_string_lossy()).unwrap_or_default();
        let is_stream =
            |path: &OsStr| path.as_encoded_bytes().starts_with(b"/dev/") && path != "/dev/null";
        !program.is_empty()
            && !program.contains('=')
            && !SHELL_WORDS.split(' ').any(|word| word == program)
            // The shells differ on `env`, and on a relative path.
            && wrappers.len() <= 1
            && wrappers.iter().all(|word| word.text != "env")
            && (program.starts_with('/') || !program.contains('/'))
            && !command.redirects.iter().any(|redirect| is_stream(&redirect.target.text))
    };
    PLAIN.is_match(text) && !commands.pipelines.is_empty() && commands.commands().all(is_program)
}

/// Rewrites each `%{readfile:PATH}` for bash. A missing file fails the line.
fn insert_files(commands: &str) -> String {
    let (mut text, mut guards, mut rest) = (String::new(), String::new(), commands.as_bytes());
    while let Some([before, path, after]) = crate::shell::split_at_readfile(rest) {
        let path = quote(verbatim::restore(&path.to_str_lossy()));
        text += &format!("{}$(cat {path})", before.as_bstr());
        guards += &format!(" && test -e {path}");
        rest = after;
    }
    format!("{text}{}{guards}", rest.as_bstr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_both_shells_read_alike_is_plain() {
        let is_plain = |text: &&str| {
            let commands = crate::shell::parse(text).unwrap_or_default();
            is_plain(&RunLine { line: 1, text: (*text).into(), commands })
        };
        let plain = [
            " /b/opt -passes='print<a>' -S < /t/a.ll -o - 2>&1 | FileCheck /t/a.ll \"-DX=a b\"",
            "not my-opt /t/a.mlir > /t/out && count 0 < /t/out",
        ];
        let others = [
            "opt $X",
            "opt \"$X\"",
            "opt *.ll",
            "opt ~",
            "opt {a,b}",
            "opt # a",
            "A=1 opt",
            "opt a\\b",
            "echo a",
            "time opt",
            "opt > /dev/stdout",
            "(opt)",
            "opt; opt",
            "opt > a > b",
            "opt 3>a",
            "env opt",
            "opt || opt",
            "! opt",
            "bin/opt",
            "not cat a",
            "opt &",
            "opt <(a)",
        ];
        assert_eq!(Vec::from_iter(plain.into_iter().filter(is_plain)), plain);
        assert_eq!(others.into_iter().find(is_plain), None);
    }
}
