//! Compiles this crate a second time, as the shared library that is preloaded.
//!
//! Cargo cannot yet depend on a `cdylib`, so this calls rustc.

use std::env;
use std::path::Path;
use std::process::Command;

/// Add a target only once `make test` and `make conformance` have passed on it with warm starts.
const TESTED_TARGETS: [&str; 1] = ["x86_64-unknown-linux-gnu"];

fn main() {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-check-cfg=cfg(tested_target, shared_library)");
    let var = |name| env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"));
    let target = var("TARGET");
    if !TESTED_TARGETS.contains(&target.as_str()) {
        return;
    }
    let status = Command::new(var("RUSTC"))
        .args(["--edition=2024", "--crate-type=cdylib", "--crate-name=preload"])
        .args(["--cfg=tested_target", "--cfg=shared_library", "--target", &target])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Clto", "-Cstrip=symbols"])
        // Its initialiser runs before those of the tool's libraries, so that they are recorded too.
        .arg("-Clink-arg=-Wl,-z,initfirst")
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .arg("-o")
        .arg(Path::new(&var("OUT_DIR")).join("preload.so"))
        .arg("src/lib.rs")
        .status()
        .expect("rustc should start");
    assert!(status.success(), "cannot build the shared library");
    println!("cargo::rustc-cfg=tested_target");
    println!("cargo::metadata=built=1");
}
