//! Progress on stderr: a bar on a terminal, and a plain line now and then elsewhere.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::terminal;
use crate::sync::lock;
use crate::words::grouped;

const PLAIN_INTERVAL: Duration = Duration::from_secs(5);

/// The bar disappears when this is dropped.
pub struct Progress {
    total: usize,
    bar: Option<ProgressBar>,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    done: usize,
    failed: usize,
    /// `None` when nothing is to be shown.
    last_shown: Option<Instant>,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        let bar = std::io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {elapsed} {msg:.red}")
                .expect("valid");
            let bar = ProgressBar::new(total as u64)
                .with_style(style)
                .with_finish(ProgressFinish::AndClear);
            bar.enable_steady_tick(Duration::from_millis(250));
            bar
        });
        let tally = Tally { last_shown: Some(Instant::now()), ..Tally::default() };
        Self { total, bar, tally: Mutex::new(tally) }
    }

    /// It only counts.
    pub fn hidden() -> Self {
        Self { total: 0, bar: None, tally: Mutex::default() }
    }

    /// Takes the bar away while `print` writes.
    pub fn above(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    /// Counts a finished test, and gives the number that have failed.
    pub fn advance(&self, failed: bool) -> usize {
        let mut tally = lock(&self.tally);
        tally.done += 1;
        tally.failed += usize::from(failed);
        if let Some(bar) = &self.bar {
            if failed {
                bar.set_message(format!("{} failed", tally.failed));
            }
            bar.inc(1);
        } else if tally.last_shown.is_some_and(|shown| shown.elapsed() >= PLAIN_INTERVAL) {
            tally.last_shown = Some(Instant::now());
            let [done, total, failed] = [tally.done, self.total, tally.failed].map(grouped);
            terminal::note(format_args!("{done} of {total} tests done, {failed} failed"));
        }
        tally.failed
    }
}
