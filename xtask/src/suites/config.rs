//! `suites/atomcheck.toml`, which says for which LLVM the suites are written.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

const FILE: &str = "atomcheck.toml";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Llvm {
    #[value(name = "22")]
    V22 = 22,
    #[value(name = "23")]
    V23 = 23,
}

const RUST_LLVM: &str = "\
# `make test` compares Rust's LLVM with LLVM 22 on every RUN line here.
allow-rust-llvm = true
";

const WAIVERS_22: &str = r#"
[[waiver]]
rule = "write-back-wait"
targets = ["gfx942"]
reason = "llc 22 optimises away the wait after buffer_wbl2; fixed by llvm-project PR 178316"
"#;

pub fn text(llvm: Llvm) -> String {
    let (rust_llvm, waivers) = match llvm {
        Llvm::V22 => (RUST_LLVM, WAIVERS_22),
        Llvm::V23 => ("", ""),
    };
    let major = llvm as u32;
    format!(
        "# `cargo xtask suites` writes this file. The checks in these suites are the output of LLVM {major}.\n\
         llvm = {major}\n\
         {rust_llvm}\
         audit = true\n\
         # A digest of each test, for review.\n\
         golden = \"../golden\"\n\
         {waivers}"
    )
}

pub fn write(directory: &Path, llvm: Llvm) -> Result<()> {
    let path = directory.join(FILE);
    fs::write(&path, text(llvm)).with_context(|| format!("cannot write {}", path.display()))
}

pub fn configured(directory: &Path) -> Result<Llvm> {
    let text = fs::read_to_string(directory.join(FILE)).unwrap_or_default();
    let is_named =
        |llvm: &Llvm| text.lines().any(|line| line == format!("llvm = {}", *llvm as u32));
    [Llvm::V22, Llvm::V23].into_iter().find(is_named).context("name the suites' LLVM with --llvm")
}
