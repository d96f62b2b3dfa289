//! Safe wrappers around libLLVM, for a process that does one job and ends.
//!
//! Nothing is ever freed, so every handle that LLVM has returned stays valid.

#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::fmt::Write;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::api::{Api, Handle, OwnedCText};
use crate::{Driver, MAJOR, Refusal};

const VERIFIER_RETURNS_STATUS: c_int = 2;
const ASSEMBLY_FILE: c_int = 0;

pub struct LibLlvm {
    api: Api,
    context: Handle,
    first_diagnostic: OnceCell<String>,
}

pub struct LlvmModule<'l> {
    llvm: &'l LibLlvm,
    handle: Handle,
}

pub struct TargetMachine<'l> {
    llvm: &'l LibLlvm,
    handle: Handle,
}

impl LibLlvm {
    pub fn load(library: &Path) -> Result<&'static Self, Refusal> {
        static LOADED: AtomicBool = AtomicBool::new(false);
        assert!(!LOADED.swap(true, Ordering::Relaxed), "a process runs one job");
        let api = Api::load(library)?;
        let [major, ..] = version(&api);
        if major != MAJOR {
            return Err(Refusal::Version(major));
        }
        api.initialise_backends();
        // SAFETY: the constructor is that of an empty class, which takes one byte.
        let context = unsafe {
            (api.register_codegen_flags)(&mut 0);
            (api.create_context)()
        };
        Ok(Box::leak(Box::new(Self { api, context, first_diagnostic: OnceCell::new() })))
    }

    /// The version and the targets, in the format of `llc --version`.
    pub fn describe(&self) -> String {
        let [major, minor, patch] = version(&self.api);
        let mut description = format!(
            "LLVM version {major}.{minor}.{patch}\n  Default target: {}\n\n  Registered Targets:\n",
            self.default_triple()
        );
        // SAFETY: the targets are a list that ends in null, and each has both strings.
        unsafe {
            let mut target = (self.api.first_target)();
            while !target.is_null() {
                let name = text((self.api.target_name)(target));
                let _ = writeln!(
                    description,
                    "    {name} - {}",
                    text((self.api.target_description)(target))
                );
                target = (self.api.next_target)(target);
            }
        }
        description
    }

    /// Sets one of the library's options, unless it has none of that name or the value is wrong.
    pub fn set_option(&self, driver: Driver, option: &str) -> Result<(), Refusal> {
        // An option may keep a reference to its value.
        let argv = [driver.name(), option].map(|word| c_string(word).into_raw().cast_const());
        // SAFETY: `argv` holds two strings that are never freed; the null arguments are optional.
        let is_set = unsafe {
            let errors = (self.api.null_stream)();
            (self.api.parse_options)(2, argv.as_ptr(), "".into(), errors, null_mut(), null(), false)
        };
        if is_set { Ok(()) } else { Err(Refusal::Argument(option.to_owned())) }
    }

    /// Writes through LLVM's buffer, to keep the order with what its passes print.
    pub fn print(&self, bytes: &[u8]) {
        // SAFETY: the pointer and the length are those of `bytes`.
        unsafe { (self.api.write)((self.api.standard_output)(), bytes.as_ptr(), bytes.len()) };
    }

    fn default_triple(&self) -> String {
        // SAFETY: it returns a string.
        unsafe { text((self.api.default_triple)()) }
    }

    pub fn normalise(&self, triple: &str) -> String {
        // SAFETY: it takes a string and returns one.
        unsafe { text((self.api.normalise_triple)(c_string(triple).as_ptr())) }
    }

    /// Merges debug types that have the same identifier, as opt does and llc does not.
    pub fn unique_debug_types(&self) {
        // SAFETY: a context handle points to the C++ object.
        unsafe { (self.api.unique_debug_types)(self.context) };
    }

    /// The target machine for `triple` and the options set so far.
    pub fn machine(&self, triple: &str, opt_level: u8) -> Result<TargetMachine<'_>, Refusal> {
        assert!(opt_level <= 3);
        // SAFETY: `load` has registered the options that it reads, and the level is in range.
        let outcome = unsafe { (self.api.create_machine)(triple.into(), opt_level.into()) };
        // The header's triple is taken as written, so one with an escape is not the module's.
        if outcome.is_error() || triple.contains('\\') {
            return Err(Refusal::Triple(triple.to_owned()));
        }
        Ok(TargetMachine { llvm: self, handle: outcome.value_or_error })
    }

    pub fn parse(&self, name: &str, source: &[u8]) -> Result<LlvmModule<'_>, Refusal> {
        let mut handle = null_mut();
        // SAFETY: the buffer copies `source` and its name.
        checked(|message| unsafe {
            let buffer =
                (self.api.copy_to_buffer)(source.as_ptr(), source.len(), c_string(name).as_ptr());
            (self.api.parse_ir)(self.context, buffer, &mut handle, message)
        })?;
        Ok(LlvmModule { llvm: self, handle })
    }
}

impl LlvmModule<'_> {
    pub fn set_triple(&self, triple: &str) {
        // SAFETY: the module copies the string.
        unsafe { (self.llvm.api.set_triple)(self.handle, c_string(triple).as_ptr()) };
    }

    /// Gives the functions `target-cpu`, `target-features` and what other options ask for.
    pub fn set_function_attributes(&self, cpu: &str, features: &str) {
        // SAFETY: a module handle points to the C++ object, which copies the strings.
        unsafe {
            (self.llvm.api.set_function_attributes)(cpu.into(), features.into(), self.handle)
        };
    }

    pub fn refuse_flag(&self, name: &'static str) -> Result<(), Refusal> {
        // SAFETY: the pointer and the length are those of `name`.
        let flag = unsafe { (self.llvm.api.module_flag)(self.handle, name.as_ptr(), name.len()) };
        if flag.is_null() { Ok(()) } else { Err(Refusal::ModuleFlag(name)) }
    }

    pub fn verify(&self) -> Result<(), Refusal> {
        // SAFETY: the handle is a module's.
        checked(|message| unsafe {
            (self.llvm.api.verify_module)(self.handle, VERIFIER_RETURNS_STATUS, message)
        })
    }

    pub fn run_passes(&self, pipeline: &str, machine: &TargetMachine) -> Result<(), Refusal> {
        let api = &self.llvm.api;
        // SAFETY: the pipeline is a string, and the result is an error or null.
        unsafe {
            let error = (api.run_passes)(
                self.handle,
                c_string(pipeline).as_ptr(),
                machine.handle,
                (api.pass_options)(),
            );
            match error.is_null() {
                true => Ok(()),
                false => Err(Refusal::Diagnostic(text((api.error_message)(error)))),
            }
        }
    }

    pub fn print(&self) {
        let api = &self.llvm.api;
        // SAFETY: a module handle points to the C++ object, and the second call returns a string.
        let module = unsafe {
            (api.remove_debug_declarations)(self.handle);
            CStr::from_ptr((api.module_text)(self.handle))
        };
        self.llvm.print(module.to_bytes());
    }
}

impl TargetMachine<'_> {
    pub fn layout(&self) -> String {
        let api = &self.llvm.api;
        // SAFETY: the first call returns a layout, and the second a string.
        unsafe { text((api.data_layout_text)((api.data_layout)(self.handle))) }
    }

    pub fn write_assembly(&self, module: &LlvmModule, path: &str) -> Result<(), Refusal> {
        let LibLlvm { api, context, first_diagnostic } = self.llvm;
        // SAFETY: the `LibLlvm` that `note_diagnostic` is given is never freed.
        checked(|message| unsafe {
            (api.set_diagnostic_handler)(
                *context,
                note_diagnostic,
                std::ptr::from_ref(self.llvm).cast_mut().cast(),
                true,
            );
            (api.set_verbose_assembly)(self.handle, 1);
            (api.emit_to_file)(
                self.handle,
                module.handle,
                c_string(path).as_ptr(),
                ASSEMBLY_FILE,
                message,
            )
        })?;
        first_diagnostic.get().map_or(Ok(()), |text| Err(Refusal::Diagnostic(text.clone())))
    }
}

/// Keeps the first diagnostic of code generation.
extern "C" fn note_diagnostic(diagnostic: Handle, llvm: Handle) {
    // SAFETY: LLVM passes a live diagnostic, and the pointer that `write_assembly` gave it.
    unsafe {
        let LibLlvm { api, first_diagnostic, .. } = &*llvm.cast::<LibLlvm>();
        first_diagnostic.get_or_init(|| text((api.diagnostic_description)(diagnostic)));
    }
}

fn version(api: &Api) -> [u32; 3] {
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: the three pointers are to live integers.
    unsafe { (api.version)(&mut major, &mut minor, &mut patch) };
    [major, minor, patch]
}

/// Calls a function of the C API that returns non-zero and sets a message when it fails.
fn checked(call: impl FnOnce(&mut OwnedCText) -> c_int) -> Result<(), Refusal> {
    let mut message = null_mut();
    if call(&mut message) == 0 {
        return Ok(());
    }
    // SAFETY: the call failed, so it has set the message.
    Err(Refusal::Diagnostic(unsafe { text(message) }.trim_end().to_owned()))
}

/// Cuts `text` at a NUL, as C would.
fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

/// # Safety
///
/// `string` must point to a NUL-terminated string.
unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned()
}
