//! A drop-in for LLVM's `FileCheck`. It shares one file with `atomcheck`, and links nothing else of it.

#[path = "../cli/filecheck.rs"]
mod cli;

fn main() -> std::process::ExitCode {
    cli::main(std::env::args_os()).into()
}
