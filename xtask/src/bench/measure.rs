//! Runs the two sides of a case in turn, so that a change in the machine's load hits both.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub struct Case<'a> {
    pub name: String,
    pub ours: Side<'a>,
    pub peer: Option<(&'static str, Side<'a>)>,
}

/// Commands that are timed together.
pub struct Side<'a> {
    /// Runs before each repeat, untimed.
    pub reset: Box<dyn Fn() -> Result<()> + 'a>,
    pub commands: Vec<Command>,
    /// Whether a repeat that is not counted comes first, to fill the cache.
    pub is_cached: bool,
}

#[derive(Clone, Copy)]
pub struct Measurement {
    pub seconds: f64,
    /// Of the largest single process that was waited for.
    pub peak_mib: u64,
}

impl Case<'_> {
    /// The medians of our side and of the peer's.
    pub fn measure(
        &mut self,
        repeats: usize,
    ) -> Result<(Measurement, Option<(&'static str, Measurement)>)> {
        if self.ours.is_cached {
            self.ours.run()?;
        }
        let (mut ours, mut peers) = (Vec::new(), Vec::new());
        let started = Instant::now();
        while ours.len() < repeats.max(1) || started.elapsed() < Duration::from_secs(3) {
            ours.push(self.ours.run()?);
            peers.extend(self.peer.as_mut().map(|(_, side)| side.run()).transpose()?);
        }
        Ok((median(ours), self.peer.as_ref().map(|(name, _)| (*name, median(peers)))))
    }
}

impl Side<'_> {
    fn run(&mut self) -> Result<Measurement> {
        (self.reset)()?;
        let (started, mut peak) = (Instant::now(), 0);
        for command in &mut self.commands {
            let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
            let ended = child
                .and_then(|child| child.wait4())
                .with_context(|| format!("cannot run {command:?}"))?;
            // 1 is a failing test, which is part of some cases.
            ensure!(matches!(ended.status.code(), Some(0 | 1)), "{command:?}: {}", ended.status);
            peak = peak.max(ended.rusage.maxrss);
        }
        Ok(Measurement { seconds: started.elapsed().as_secs_f64(), peak_mib: peak >> 20 })
    }
}

/// What a process that uses no memory is said to use: Linux starts its count at that of its parent.
pub fn memory_floor() -> Result<u64> {
    let mut nothing =
        Side { reset: Box::new(|| Ok(())), commands: vec![Command::new("true")], is_cached: false };
    Ok(nothing.run()?.peak_mib)
}

fn median(mut measurements: Vec<Measurement>) -> Measurement {
    measurements.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    measurements[measurements.len() / 2]
}
