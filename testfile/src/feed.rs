//! A FileCheck call that reads the test's own checks, with the commands that make its input.

use crate::command::Command;
use crate::target::Target;
use crate::tool::{Output, Tool};

/// Which FileCheck call of a test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FeedId {
    /// The index of its RUN line.
    pub run: usize,
    /// Its position in that line.
    pub position: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Feed {
    pub id: FeedId,
    /// Where its RUN line starts, counted from 1.
    pub line: usize,
    /// The commands that its input passes through. A temporary file is traced to those that wrote it.
    pub producers: Vec<Command>,
    /// The call of FileCheck as it is written.
    pub checker: Command,
    /// From its arguments and from `FILECHECK_OPTS`.
    pub options: filecheck::Options,
    /// That of [`Self::compiler`].
    pub target: Target,
    /// Its RUN line is one pipeline, which ends with it.
    pub is_whole_line: bool,
}

impl Feed {
    /// In the order given, `CHECK` by default.
    pub fn prefixes(&self) -> &[String] {
        &self.options.check_prefixes
    }

    pub fn reads(&self, prefix: &str) -> bool {
        self.prefixes().iter().any(|own| own == prefix)
    }

    /// The producer that makes code of the test: the last llc or opt, or else the last program
    /// that does more than edit text.
    pub fn compiler(&self) -> Option<&Command> {
        let known = self.producers.iter().rfind(|it| it.tool.is_some_and(Tool::is_compiler));
        let is_filter =
            |it: &&Command| matches!(it.output(), Some(Output::Unchanged | Output::Edited));
        known.or_else(|| self.producers.iter().rfind(|it| !is_filter(it)))
    }

    /// [`Self::compiler`], if FileCheck reads its text and it is meant to succeed. An unknown program
    /// after it is taken for a filter such as `grep`.
    pub fn printer(&self) -> Option<&Command> {
        let compiler = self.compiler()?;
        let mut later = self.producers.iter().rev().take_while(|it| !std::ptr::eq(*it, compiler));
        let hides_it = |it: &Command| {
            it.is_negated
                || matches!(it.output(), Some(Output::Comparison | Output::Status | Output::Other))
        };
        (!compiler.is_negated && !later.any(hides_it)).then_some(compiler)
    }
}
