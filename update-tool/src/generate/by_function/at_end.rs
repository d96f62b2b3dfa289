//! `--include-generated-funcs`: blocks for every function of the output, after the last old line.

use super::{ByFunction, Turn};
use crate::generate::by_function::FunctionGenerator;
use crate::generate::sharing::Choice;
use crate::write::writer::Writer;

impl<'a, G: FunctionGenerator<'a>> ByFunction<'a, G> {
    /// LLVM's script writes every block of every prefix, a prefix at a time, which
    /// passes only if no run reads two prefixes.
    pub(super) fn write_all_at_end(&mut self, out: &mut Writer) {
        let table = &self.table;
        let choices = (0..table.runs.len()).flat_map(|run| {
            (0..table.prefixes_of[run].len()).map(move |position| Choice { run, position })
        });
        let choices: Vec<Choice> = choices.collect();
        let shares = table.prefixes_of.iter().any(|prefixes| prefixes.len() > 1);
        let all_prefixes = |row| {
            (0..table.prefixes.len())
                .filter(|&it| table.body(row, it).is_some())
                .collect::<Vec<_>>()
        };
        let unsound =
            shares || (0..table.rows.len()).any(|row| !table.is_sound(row, &all_prefixes(row)));
        self.written.fill(Some(Vec::new()));
        self.context.repairs.note_if(unsound);
        if unsound && self.context.repairs.wanted() {
            return self.write_all_in_output_order(out);
        }
        let mut any_written = false;
        for choice in choices {
            let prefix = self.table.prefix_of(choice);
            for row in self.table.prefixes[prefix].functions.clone() {
                if self.written[row].iter().flatten().all(|&it| it != prefix) {
                    if any_written {
                        out.separator(0);
                    }
                    any_written |= self.table.body(row, prefix).is_some();
                    self.write_block(row, choice, None, Turn::First, out);
                }
            }
        }
    }

    fn write_all_in_output_order(&mut self, out: &mut Writer) {
        let mut first = true;
        for row in self.table.rows_in_output_order() {
            for choice in self.table.one_block_per_run(row) {
                if !std::mem::take(&mut first) {
                    out.separator(0);
                }
                self.write_block(row, choice, None, Turn::First, out);
            }
        }
    }
}
