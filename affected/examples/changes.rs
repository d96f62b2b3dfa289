//! Lists what differs between builds of one file: `changes BEFORE AFTER...`.

use std::path::PathBuf;
use std::time::Instant;

use affected::{Build, Module, Unsupported};

fn main() -> Result<(), Unsupported> {
    let mut first: Option<Build> = None;
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let start = Instant::now();
        let build = Build::link(&[&Module::by_function(&path)?]);
        let file = &build.files[0];
        println!(
            "{}: {} functions, {} with a probe, {} of unknown origin, read in {:.2?}",
            path.display(),
            file.count(),
            file.probes.len(),
            file.of_unknown_origin,
            start.elapsed(),
        );
        file.obstacle.iter().for_each(|why| println!("  it {why}"));
        for difference in
            first.iter().flat_map(|it| Vec::from_iter(build.changes_since(&it.fingerprints).all()))
        {
            let name = difference.function.map(|function| build.name(function));
            println!("  {:?} {}", difference.change, name.unwrap_or_default());
        }
        first.get_or_insert(build);
    }
    Ok(())
}
