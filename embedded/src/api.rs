//! The functions of libLLVM that the embedded engine calls, as LLVM 22's headers declare them.
//!
//! Most are its C API. That API builds a target machine with other defaults than the tools have, and
//! ignores an option that it does not know, so a few C++ functions with plain arguments join it.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::mem::MaybeUninit;
use std::path::Path;

use libloading::Library;

use crate::BACKENDS;

/// Any of LLVM's objects.
pub type Handle = *mut c_void;
/// A string that the callee does not keep.
type CText = *const c_char;
/// A string that the callee allocated.
pub type OwnedCText = *mut c_char;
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
/// destructor; C does the same for a struct that is too large for registers, hence the padding,
/// which the callee does not write.
#[repr(C)]
pub struct Expected {
    pub value_or_error: Handle,
    flags: u8,
    padding: MaybeUninit<[usize; 2]>,
}

const _: () = assert!(size_of::<Expected>() > 2 * size_of::<usize>());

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
    default_triple = "LLVMGetDefaultTargetTriple"() -> OwnedCText;
    normalise_triple = "LLVMNormalizeTargetTriple"(CText) -> OwnedCText;
    first_target = "LLVMGetFirstTarget"() -> Handle;
    next_target = "LLVMGetNextTarget"(Handle) -> Handle;
    target_name = "LLVMGetTargetName"(Handle) -> CText;
    target_description = "LLVMGetTargetDescription"(Handle) -> CText;
    error_message = "LLVMGetErrorMessage"(Handle) -> OwnedCText;

    create_context = "LLVMContextCreate"() -> Handle;
    diagnostic_description = "LLVMGetDiagInfoDescription"(Handle) -> OwnedCText;

    copy_to_buffer = "LLVMCreateMemoryBufferWithMemoryRangeCopy"(*const u8, usize, CText) -> Handle;
    parse_ir = "LLVMParseIRInContext2"(Handle, Handle, *mut Handle, *mut OwnedCText) -> Bool;
    set_triple = "LLVMSetTarget"(Handle, CText);
    module_flag = "LLVMGetModuleFlag"(Handle, *const u8, usize) -> Handle;
    verify_module = "LLVMVerifyModule"(Handle, c_int, *mut OwnedCText) -> Bool;
    module_text = "LLVMPrintModuleToString"(Handle) -> OwnedCText;
    pass_options = "LLVMCreatePassBuilderOptions"() -> Handle;
    run_passes = "LLVMRunPasses"(Handle, CText, Handle, Handle) -> Handle;

    data_layout = "LLVMCreateTargetDataLayout"(Handle) -> Handle;
    data_layout_text = "LLVMCopyStringRepOfTargetData"(Handle) -> OwnedCText;
    set_verbose_assembly = "LLVMSetTargetMachineAsmVerbosity"(Handle, Bool);
    emit_to_file = "LLVMTargetMachineEmitToFile"(Handle, Handle, CText, c_int, *mut OwnedCText) -> Bool;

    // llvm::codegen, from llvm/CodeGen/CommandFlags.h
    register_codegen_flags = "_ZN4llvm7codegen20RegisterCodeGenFlagsC1Ev"(*mut u8);
    create_machine = "_ZN4llvm7codegen28createTargetMachineForTripleENS_9StringRefENS_15CodeGenOptLevelE"
        (StringRef, c_int) -> Expected;
    set_function_attributes = "_ZN4llvm7codegen21setFunctionAttributesENS_9StringRefES1_RNS_6ModuleE"
        (StringRef, StringRef, Handle);
    // llvm::cl::ParseCommandLineOptions
    parse_options = "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamEPNS_3vfs10FileSystemES2_b"
        (c_int, *const CText, StringRef, Handle, Handle, CText, bool) -> bool;
    // llvm::LLVMContext::enableDebugTypeODRUniquing
    unique_debug_types = "_ZN4llvm11LLVMContext26enableDebugTypeODRUniquingEv"(Handle);
    // llvm::LLVMContext::setDiagnosticHandlerCallBack. Its flag leaves out the remarks that are off.
    set_diagnostic_handler = "_ZN4llvm11LLVMContext28setDiagnosticHandlerCallBackEPFvPKNS_14DiagnosticInfoEPvES4_b"
        (Handle, extern "C" fn(Handle, Handle), Handle, bool);
    // llvm::Module::removeDebugIntrinsicDeclarations
    remove_debug_declarations = "_ZN4llvm6Module32removeDebugIntrinsicDeclarationsEv"(Handle);
    // llvm/Support/raw_ostream.h
    standard_output = "_ZN4llvm4outsEv"() -> Handle;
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
