//! Times each command beside its peer, and prints the table of `docs/performance.md`.

mod cases;
mod inputs;
mod measure;
pub mod rebuilds;

use std::path::PathBuf;

use anyhow::Result;

use self::inputs::Inputs;
use self::measure::Measurement;
use crate::tools::Tools;

#[derive(clap::Args)]
pub struct Args {
    /// Only the rows whose name contains one of these
    filters: Vec<String>,

    /// How often each side runs, at least. A row is repeated until it has taken three seconds.
    #[arg(long, default_value_t = 1)]
    repeats: usize,

    /// A bin folder like --llvm-bin, whose llc is linked statically, as LLVM's default build has it
    #[arg(long, env = "LLVM_STATIC_BIN")]
    static_bin: Option<PathBuf>,

    #[command(flatten)]
    tools: Tools,
}

pub fn run(args: &Args) -> Result<()> {
    let inputs = Inputs::new(&args.tools)?;
    let static_bin = args.static_bin.as_deref().map(std::path::absolute).transpose()?;
    let static_tools = static_bin.map(|bin| args.tools.with_llvm_bin(bin));
    let mut cases = cases::all(&args.tools, &inputs);
    match &args.tools.llvm_build {
        Some(build) => cases.extend(cases::of_projects(&args.tools, &inputs, build)),
        None => eprintln!("note: the rows for Clang, MLIR, MC and lld need LLVM_BUILD"),
    }
    match &static_tools {
        Some(tools) => cases.extend(cases::of_static_llc(tools, &inputs)),
        None => eprintln!("note: the rows for a statically linked llc need LLVM_STATIC_BIN"),
    }
    println!("| Work | atomcheck | Peer | Peer's time | Speed-up | Peak memory, ours / peer's |");
    println!("|---|--:|---|--:|--:|--:|");
    for mut case in cases {
        if !args.filters.is_empty() && !args.filters.iter().any(|filter| case.name.contains(filter))
        {
            continue;
        }
        let (ours, peer) = case.measure(args.repeats)?;
        let floor = measure::memory_floor()? + 2;
        let memory = |side: &Measurement| match side.peak_mib {
            peak if peak < floor => format!("<{floor}"),
            peak => peak.to_string(),
        };
        let (name, time, our_memory) = (&case.name, duration(&ours), memory(&ours));
        match peer {
            Some((peer_name, peer)) => {
                let (ratio, peer_time) = (peer.seconds / ours.seconds, duration(&peer));
                println!(
                    "| {name} | {time} | {peer_name} | {peer_time} | {ratio:.1}x | {our_memory} / {} MiB |",
                    memory(&peer)
                );
            }
            None => println!("| {name} | {time} | | | | {our_memory} MiB |"),
        }
    }
    Ok(())
}

fn duration(measurement: &Measurement) -> String {
    match measurement.seconds {
        seconds if seconds < 0.01 => format!("{:.1} ms", seconds * 1000.0),
        seconds if seconds < 1.0 => format!("{:.0} ms", seconds * 1000.0),
        seconds => format!("{seconds:.1} s"),
    }
}
