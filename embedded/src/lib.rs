//! The embedded engine: acts as `llc` or `opt`, through a libLLVM found at run time.
//!
//! The compiler is all in the library. What the real tools add is a driver, of which this is the part
//! that turns textual IR into assembly or IR. It gives the real tool's bytes, or a [`Refusal`]: it
//! serves only the options that [`served_options`] lists, only with a triple, and only a success.
//!
//! LLVM's options are global and its errors end the process, so every job is a process of its own.
//!
//! # Safety argument
//!
//! `api.rs` declares the library's functions and `llvm.rs` wraps them. No other module is unsafe, and
//! no pointer leaves those two.
//!
//! - The library is trusted, as an executable would be. Its version is checked before any other call,
//!   because the declarations are LLVM 22's. A C++ function's symbol also encodes its parameters.
//! - The library is never unloaded and no object of LLVM's is freed, so every handle stays valid.
//! - LLVM is not thread-safe, and registers its options once. [`run`] therefore panics on a second
//!   call, and the wrappers are neither `Send` nor `Sync`.
//! - LLVM throws no exceptions. A fatal error ends this process, which holds nothing but the one job.

mod api;
mod arguments;
mod backends;
mod header;
mod libraries;
mod llvm;
mod options;

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::Path;

use self::arguments::{DriverArguments, STANDARD_STREAM};
pub use self::backends::BACKENDS;
use self::header::ModuleHeader;
pub use self::libraries::{chosen_library, rust_libraries, system_libraries};
use self::llvm::{LibLlvm, LlvmModule, TargetMachine};
pub use self::options::{ServedOption, served_options};

/// The version of LLVM whose drivers these are.
pub const MAJOR: u32 = 22;

/// The only argument of a job that asks for the library's version and targets, in llc's format.
/// `--version` is refused, because the real tools print more.
pub const DESCRIBE: &str = "--describe-library";

/// The tool to act as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Llc,
    Opt,
}

impl Driver {
    pub const ALL: [Self; 2] = [Self::Llc, Self::Opt];

    pub fn named(name: &OsStr) -> Option<Self> {
        Self::ALL.into_iter().find(|driver| name == driver.name())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Llc => "llc",
            Self::Opt => "opt",
        }
    }
}

/// Why a job has no result. It displays as the end of "the embedded engine cannot honour ...".
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("`{0}`")]
    Argument(String),
    #[error("a command with no triple, in `-mtriple` or in the module")]
    NoTriple,
    #[error("the triple `{0}`")]
    Triple(String),
    #[error("bitcode input")]
    BitcodeInput,
    #[error("bitcode output (`opt` without `-S`)")]
    BitcodeOutput,
    #[error("an input file without `-o`")]
    OutputBesideInput,
    #[error("the module flag `{0}`")]
    ModuleFlag(&'static str),
    /// The real tools word their diagnostics differently.
    #[error("a command for which LLVM reports \"{}\"", .0.lines().next().unwrap_or_default())]
    Diagnostic(String),
    #[error("the input {path}: {source}")]
    Unreadable { path: String, source: std::io::Error },
    #[error("any command, as its library does not load: {0}")]
    Library(#[from] libloading::Error),
    #[error("any command, as its library is LLVM {0}")]
    Version(u32),
}

/// Does what the real tool would do with `arguments`, on this process's standard streams.
///
/// # Panics
/// If the process has run a job before.
pub fn run(driver: Driver, library: &Path, arguments: &[OsString]) -> Result<(), Refusal> {
    if arguments == [DESCRIBE] {
        let llvm = LibLlvm::load(library)?;
        llvm.print(llvm.describe().as_bytes());
        return Ok(());
    }
    let command = DriverArguments::parse(driver, arguments)?;
    let source = read_input(&command.input)?;
    let header = ModuleHeader::scan(&source);
    let llvm = LibLlvm::load(library)?;
    for option in &command.library_options {
        llvm.set_option(driver, option)?;
    }
    let given = command.triple.as_deref().map(|triple| llvm.normalise(triple));
    let triple = given.or_else(|| header.triple.clone()).ok_or(Refusal::NoTriple)?;
    let job = DriverJob { llvm, command, source, header, triple };
    match driver {
        Driver::Llc => job.compile(),
        Driver::Opt => job.optimise(),
    }
}

/// Whether `input` is bitcode, bare or in its wrapper.
pub fn is_bitcode(input: &[u8]) -> bool {
    input.starts_with(b"BC\xC0\xDE") || input.starts_with(b"\xDE\xC0\x17\x0B")
}

struct DriverJob {
    llvm: &'static LibLlvm,
    command: DriverArguments,
    source: Vec<u8>,
    header: ModuleHeader,
    triple: String,
}

impl DriverJob {
    fn compile(&self) -> Result<(), Refusal> {
        // llc turns off SystemZ's check of argument extensions, in a field that the C API lacks.
        if ["s390x", "systemz"].iter().any(|name| self.triple.starts_with(name)) {
            self.llvm.set_option(Driver::Llc, "-argext-abi-check=false")?;
        }
        let machine = self.llvm.machine(&self.triple, self.command.opt_level)?;
        // llc overrides the module's data layout.
        let module = self.load(Some(&machine))?;
        // llc hands the target machine the module's code model, and the output's name for CodeView.
        module.refuse_flag("Code Model")?;
        if self.command.output != STANDARD_STREAM {
            module.refuse_flag("CodeView")?;
        }
        machine.write_assembly(&module, &self.command.output)?;
        // llc also verifies the IR that its own passes leave, and the C API does not.
        module.verify()
    }

    fn optimise(&self) -> Result<(), Refusal> {
        let machine = self.llvm.machine(&self.triple, 0)?;
        self.llvm.unique_debug_types();
        // opt only supplies a data layout that is missing.
        let module = self.load(Some(&machine).filter(|_| !self.header.has_layout))?;
        if let Some(passes) = &self.command.passes {
            module.run_passes(passes, &machine)?;
            module.verify()?;
        }
        if !self.command.disable_output {
            module.print();
        }
        Ok(())
    }

    /// Parses and verifies the input, and applies the command's triple, CPU and features to it.
    fn load(&self, layout_from: Option<&TargetMachine>) -> Result<LlvmModule<'static>, Refusal> {
        let Self { llvm, command, source, header, triple } = self;
        let name = match command.input.as_str() {
            STANDARD_STREAM => "<stdin>",
            path => path,
        };
        let module = match layout_from {
            Some(machine) => llvm.parse(name, &header.with_layout(source, &machine.layout()))?,
            None => llvm.parse(name, source)?,
        };
        if command.triple.is_some() {
            module.set_triple(triple);
        }
        module.verify()?;
        module.set_function_attributes(&command.cpu, &command.features());
        Ok(module)
    }
}

fn read_input(path: &str) -> Result<Vec<u8>, Refusal> {
    let mut source = Vec::new();
    let read = match path {
        STANDARD_STREAM => std::io::stdin().read_to_end(&mut source),
        _ => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut source)),
    };
    read.map_err(|source| Refusal::Unreadable { path: path.into(), source })?;
    if is_bitcode(&source) {
        return Err(Refusal::BitcodeInput);
    }
    Ok(source)
}
