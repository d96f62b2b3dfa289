//! The embedded engine: this program acts as `llc` or `opt`, through a libLLVM found at run time.
//!
//! LLVM's options are global and its errors end the process, so every job is a process of its own:
//! this executable, started under the tool's name. To the scheduler and the cache it is one more tool.
//!
//! The compiler is all in the library. What the real tools add is a driver, of which this is the part
//! that turns textual IR into assembly or IR. A command that needs any other part is refused.

mod api;
mod command;
mod header;
mod libraries;
mod llvm;

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use self::command::Tool;
use self::command::{Command, STANDARD_STREAM};
use self::header::Header;
pub use self::libraries::libraries;
use self::llvm::{Llvm, Machine, Module};
use super::syntax::is_bitcode;

/// The version of LLVM whose drivers these are.
pub const MAJOR: u32 = 22;

/// The exit status of a job that was refused. No outcome of the real tool is known then, so the
/// engine reports it as a command that could not start, which `not` does not turn into a pass.
pub const REFUSED: u8 = 125;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the embedded engine cannot honour {0}; \
         install LLVM {MAJOR}'s own tools, or pass --llvm-bin with the bin directory of a build"
    )]
    Refused(String),
    #[error("cannot load libLLVM: {0}")]
    Library(#[from] libloading::Error),
    #[error("cannot read {}: {source}", path.display())]
    Input { path: PathBuf, source: std::io::Error },
    /// What the real tool would fail on too, in LLVM's words.
    #[error("{0}")]
    Llvm(String),
    /// LLVM has printed its errors already.
    #[error("compilation failed")]
    Diagnosed,
}

/// Does what `tool` would do with `arguments`, on this process's standard streams.
pub fn run(tool: Tool, library: &Path, arguments: &[OsString]) -> Result<(), Error> {
    let command = Command::parse(tool, arguments)?;
    let llvm = Llvm::load(library)?;
    if command.version {
        llvm.print(llvm.describe().as_bytes());
        return Ok(());
    }
    for option in &command.library_options {
        if !llvm.set_option(tool.name(), option) {
            return Err(Error::Refused(format!("`{option}`")));
        }
    }
    let source = read_input(&command.input)?;
    match tool {
        Tool::Llc => compile(llvm, &command, &source),
        Tool::Opt => optimise(llvm, &command, &source),
    }
}

fn compile(llvm: &Llvm, command: &Command, source: &[u8]) -> Result<(), Error> {
    let header = Header::scan(source);
    let triple = triple(llvm, command, &header).unwrap_or_else(|| llvm.default_triple());
    let machine = llvm.machine(&triple, command.opt_level)?;
    // llc overrides the module's data layout.
    let module = load(llvm, command, &header, source, Some(&machine))?;
    if module.has_flag("Code Model") {
        return Err(Error::Refused("the module flag `Code Model`".to_owned()));
    }
    machine.write_assembly(&module, &command.output)
}

fn optimise(llvm: &Llvm, command: &Command, source: &[u8]) -> Result<(), Error> {
    let header = Header::scan(source);
    let machine = triple(llvm, command, &header)
        .filter(|triple| !triple.starts_with("unknown"))
        .map(|triple| {
            // opt would go on without the target, which this library may merely have been built without.
            let refusal = |_| Error::Refused(format!("the triple `{triple}`"));
            llvm.machine(&triple, 0).map_err(refusal)
        })
        .transpose()?;
    llvm.unique_debug_types();
    // opt only supplies a data layout that is missing.
    let layout_from = machine.as_ref().filter(|_| !header.has_layout);
    let module = load(llvm, command, &header, source, layout_from)?;
    if let Some(passes) = &command.passes {
        module.run_passes(passes, machine.as_ref())?;
        module.verify()?;
    }
    if !command.disable_output {
        module.print();
    }
    Ok(())
}

fn triple(llvm: &Llvm, command: &Command, header: &Header) -> Option<String> {
    let given = command.triple.as_deref().map(|triple| llvm.normalise(triple));
    given.or_else(|| header.triple.clone())
}

/// Parses and verifies the input, and applies the command's triple, CPU and features to it.
fn load<'l>(
    llvm: &'l Llvm,
    command: &Command,
    header: &Header,
    source: &[u8],
    layout_from: Option<&Machine>,
) -> Result<Module<'l>, Error> {
    let name = match command.input.as_str() {
        STANDARD_STREAM => "<stdin>",
        path => path,
    };
    let module = match layout_from {
        Some(machine) => llvm.parse(name, &header.with_layout(source, &machine.layout()))?,
        None => llvm.parse(name, source)?,
    };
    if let Some(triple) = &command.triple {
        module.set_triple(&llvm.normalise(triple));
    }
    module.verify()?;
    module.set_function_attributes(&command.cpu, &command.features());
    Ok(module)
}

fn read_input(path: &str) -> Result<Vec<u8>, Error> {
    let mut source = Vec::new();
    let read = match path {
        STANDARD_STREAM => std::io::stdin().read_to_end(&mut source),
        _ => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut source)),
    };
    read.map_err(|source| Error::Input { path: path.into(), source })?;
    if is_bitcode(&source) {
        return Err(Error::Refused("bitcode input".to_owned()));
    }
    Ok(source)
}
