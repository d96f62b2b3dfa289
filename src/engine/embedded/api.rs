//! The functions of libLLVM that the embedded engine calls, as LLVM 22's headers declare them.
//!
//! Most are its C API. That API builds a target machine with other defaults than the tools have, and
//! ignores an option that it does not know, so a few C++ functions with plain arguments join it.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::Path;

use libloading::Library;

use crate::engine::BACKENDS;

/// Any of LLVM's objects.
pub type Handle = *mut c_void;
/// A string that the callee does not keep.
type Text = *const c_char;
/// A string that the callee allocated.
pub type Message = *mut c_char;
type Bool = c_int;

/// `llvm::StringRef`.
#[repr(C)]
pub struct StringRef(*const u8, usize);

impl From<&str> for StringRef {
    fn from(text: &str) -> Self {
        Self(text.as_ptr(), text.len())
    }
}

/// `llvm::Expected<std::unique_ptr<T>>`. C++ returns it through a hidden pointer because it has a
/// destructor; C does the same for a struct that is too large for registers, hence the padding.
#[repr(C)]
pub struct Expected {
    pub value_or_error: Handle,
    flags: u8,
    padding: [usize; 2],
}

impl Expected {
    pub fn is_error(&self) -> bool {
        self.flags & 1 != 0
    }
}

macro_rules! functions {
    ($($name:ident = $symbol:literal ($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Api {
            library: &'static Library,
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            /// The library stays loaded until the process ends.
            pub fn load(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: libLLVM's initialisers only register its options.
                let library: &'static Library = Box::leak(Box::new(unsafe { Library::new(path) }?));
                // SAFETY: each type is the function's declaration, and the library is never unloaded.
                unsafe { Ok(Self { library, $($name: *library.get($symbol.as_bytes())?,)* }) }
            }
        }
    };
}

functions! {
    version = "LLVMGetVersion"(*mut c_uint, *mut c_uint, *mut c_uint);
    default_triple = "LLVMGetDefaultTargetTriple"() -> Message;
    normalise_triple = "LLVMNormalizeTargetTriple"(Text) -> Message;
    first_target = "LLVMGetFirstTarget"() -> Handle;
    next_target = "LLVMGetNextTarget"(Handle) -> Handle;
    target_name = "LLVMGetTargetName"(Handle) -> Text;
    target_description = "LLVMGetTargetDescription"(Handle) -> Text;
    error_message = "LLVMGetErrorMessage"(Handle) -> Message;

    create_context = "LLVMContextCreate"() -> Handle;
    set_diagnostic_handler = "LLVMContextSetDiagnosticHandler"(Handle, extern "C" fn(Handle, Handle), Handle);
    diagnostic_severity = "LLVMGetDiagInfoSeverity"(Handle) -> c_int;
    diagnostic_description = "LLVMGetDiagInfoDescription"(Handle) -> Message;

    copy_to_buffer = "LLVMCreateMemoryBufferWithMemoryRangeCopy"(*const u8, usize, Text) -> Handle;
    parse_ir = "LLVMParseIRInContext2"(Handle, Handle, *mut Handle, *mut Message) -> Bool;
    set_triple = "LLVMSetTarget"(Handle, Text);
    module_flag = "LLVMGetModuleFlag"(Handle, *const u8, usize) -> Handle;
    verify_module = "LLVMVerifyModule"(Handle, c_int, *mut Message) -> Bool;
    module_text = "LLVMPrintModuleToString"(Handle) -> Message;
    pass_options = "LLVMCreatePassBuilderOptions"() -> Handle;
    run_passes = "LLVMRunPasses"(Handle, Text, Handle, Handle) -> Handle;

    data_layout = "LLVMCreateTargetDataLayout"(Handle) -> Handle;
    data_layout_text = "LLVMCopyStringRepOfTargetData"(Handle) -> Message;
    set_verbose_assembly = "LLVMSetTargetMachineAsmVerbosity"(Handle, Bool);
    emit_to_file = "LLVMTargetMachineEmitToFile"(Handle, Handle, Text, c_int, *mut Message) -> Bool;

    // llvm::codegen, from llvm/CodeGen/CommandFlags.h
    register_codegen_flags = "_ZN4llvm7codegen20RegisterCodeGenFlagsC1Ev"(*mut u8);
    create_machine = "_ZN4llvm7codegen28createTargetMachineForTripleENS_9StringRefENS_15CodeGenOptLevelE"
        (StringRef, c_int) -> Expected;
    set_function_attributes = "_ZN4llvm7codegen21setFunctionAttributesENS_9StringRefES1_RNS_6ModuleE"
        (StringRef, StringRef, Handle);
    // llvm::cl::ParseCommandLineOptions
    parse_options = "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamEPNS_3vfs10FileSystemES2_b"
        (c_int, *const Text, StringRef, Handle, Handle, Text, bool) -> bool;
    // llvm::LLVMContext::enableDebugTypeODRUniquing
    unique_debug_types = "_ZN4llvm11LLVMContext26enableDebugTypeODRUniquingEv"(Handle);
    // llvm/Support/raw_ostream.h
    standard_output = "_ZN4llvm4outsEv"() -> Handle;
    standard_error = "_ZN4llvm4errsEv"() -> Handle;
    null_stream = "_ZN4llvm5nullsEv"() -> Handle;
    write = "_ZN4llvm11raw_ostream5writeEPKcm"(Handle, *const u8, usize) -> Handle;
}

impl Api {
    /// Registers every backend that the library was built with. The C API's function for that is inline.
    pub fn initialise_backends(&self) {
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
            for (backend, _) in BACKENDS {
                let symbol = format!("LLVMInitialize{backend}{part}");
                // SAFETY: these functions take and return nothing, and the parts are in LLVM's order.
                unsafe {
                    if let Ok(initialise) =
                        self.library.get::<unsafe extern "C" fn()>(symbol.as_bytes())
                    {
                        initialise();
                    }
                }
            }
        }
    }
}
