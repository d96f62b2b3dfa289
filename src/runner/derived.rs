//! Runs a command that is derived from a RUN line, with the tools and the environment of a test.

use std::io::Write;

use super::check::{LastOutput, Purpose};
use super::execute::{Runner, plan};
use super::outcome::Problem;
use super::schedule::Order;
use crate::engine::{Output, Start, Status};
use crate::shell::{Cause, List};
use crate::suite::Parsed;

impl Runner<'_> {
    /// What `argv` prints, whether it succeeds or not. If it names the test's `%t`, that is as the
    /// RUN lines before the one at the index `run` leave it.
    pub fn run_derived(
        &self,
        parsed: &Parsed,
        run: usize,
        argv: &[String],
        stdin: &[u8],
    ) -> Result<Output, Problem> {
        let run_lines = parsed.run_lines()?;
        let prepared = self.prepare(parsed, run_lines);
        let mut command = List::single(argv.iter().map(Into::into));
        let mut input = None;
        if !stdin.is_empty() {
            let file = input.insert(tempfile::NamedTempFile::new_in(self.workspaces.scratch())?);
            file.write_all(stdin)?;
            command = command.reading(file.path());
        }
        let start = || {
            let (mut shell, mut last) =
                (prepared.shell(prepared.workspace.plain_state()), LastOutput(None));
            match shell.run(&command, &|_| Start::Any, &mut last) {
                Err(failure)
                    if !matches!(
                        failure.cause,
                        Cause::Ended(Status::Exited(_) | Status::Signalled(_))
                    ) =>
                {
                    let (line, command) =
                        (run_lines.get(run).map(|it| it.line), shell.pasteable(&command));
                    Err(Problem::Command { line, command, failure: failure.into() })
                }
                _ => Ok(last.0.unwrap_or(Status::Exited(0).into())),
            }
        };
        let temporary = prepared.workspace.output();
        if !argv.iter().any(|word| word.contains(&*temporary.to_string_lossy())) {
            return start();
        }
        let mut schedule = plan(&prepared, Order::Strict, |index| index == run).as_one_chain();
        schedule.chains[0].retain(|&index| index != run);
        let mut result = Ok(Status::Exited(0).into());
        let before = prepared.in_workspace(&schedule, || {
            let executed = prepared.execute(&schedule, Purpose::Capture(&Default::default()));
            result = start();
            executed
        });
        before.problems.into_iter().next().map_or(result, Err)
    }
}
