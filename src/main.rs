//! The `atomcheck` executable.

fn main() -> std::process::ExitCode {
    atomcheck::cli::main()
}
