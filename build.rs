//! Builds the library that warm starts preload, for the executable to carry inside itself.
//!
//! Cargo cannot yet depend on a `cdylib`, so this calls rustc: the library has no dependencies.

use std::env;
use std::path::Path;
use std::process::Command;

const SOURCE: &str = "src/engine/warm/preload";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rustc-check-cfg=cfg(warm_start)");
    let var = |name| env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"));
    let target = var("TARGET");
    if !["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"].contains(&target.as_str()) {
        return;
    }
    let status = Command::new(var("RUSTC"))
        .args([
            "--edition=2024",
            "--crate-type=cdylib",
            "--crate-name=preload",
            "--target",
            &target,
        ])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Clto", "-Cstrip=symbols"])
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .arg("-o")
        .arg(Path::new(&var("OUT_DIR")).join("preload.so"))
        .arg(Path::new(SOURCE).join("mod.rs"))
        .status()
        .expect("rustc should start");
    assert!(status.success(), "cannot build {SOURCE}");
    println!("cargo::rustc-cfg=warm_start");
}
