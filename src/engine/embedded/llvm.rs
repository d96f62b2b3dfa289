//! Safe wrappers around libLLVM, for a process that does one job and ends.
//!
//! Nothing is ever freed, so every handle that LLVM has returned stays valid.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::fmt::Write;
use std::path::Path;
use std::ptr::{null, null_mut};

use super::Error;
use super::api::{Api, Handle, Message};

const SEVERITY_ERROR: c_int = 0;
const SEVERITY_WARNING: c_int = 1;
const SEVERITY_NOTE: c_int = 3;
const VERIFIER_RETURNS_STATUS: c_int = 2;
const ASSEMBLY_FILE: c_int = 0;

pub struct Llvm {
    api: Api,
    context: Handle,
    /// Whether code generation has reported an error.
    failed: Cell<bool>,
}

pub struct Module<'l> {
    llvm: &'l Llvm,
    handle: Handle,
}

pub struct Machine<'l> {
    llvm: &'l Llvm,
    handle: Handle,
}

impl Llvm {
    pub fn load(library: &Path) -> Result<&'static Self, Error> {
        let api = Api::load(library)?;
        api.initialise_backends();
        // SAFETY: the constructor is that of an empty class, which takes one byte.
        let context = unsafe {
            (api.register_codegen_flags)(&mut 0);
            (api.create_context)()
        };
        Ok(Box::leak(Box::new(Self { api, context, failed: Cell::new(false) })))
    }

    /// The answer to `--version`, in llc's format.
    pub fn describe(&self) -> String {
        let [mut major, mut minor, mut patch] = [0; 3];
        // SAFETY: the three pointers are to live integers.
        unsafe { (self.api.version)(&mut major, &mut minor, &mut patch) };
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

    /// Sets one of the library's options. False if there is none of that name, or the value is wrong.
    pub fn set_option(&self, tool: &str, option: &str) -> bool {
        // An option may keep a reference to its value.
        let argv = [tool, option].map(|word| c_string(word).into_raw().cast_const());
        // SAFETY: `argv` holds two strings that are never freed; the null arguments are optional.
        unsafe {
            let errors = (self.api.null_stream)();
            (self.api.parse_options)(2, argv.as_ptr(), "".into(), errors, null_mut(), null(), false)
        }
    }

    /// Writes through LLVM's buffer, to keep the order with what its passes print.
    pub fn print(&self, bytes: &[u8]) {
        // SAFETY: the pointer and the length are those of `bytes`.
        unsafe { (self.api.write)((self.api.standard_output)(), bytes.as_ptr(), bytes.len()) };
    }

    pub fn default_triple(&self) -> String {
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
    pub fn machine(&self, triple: &str, opt_level: u8) -> Result<Machine<'_>, Error> {
        assert!(opt_level <= 3);
        // SAFETY: `load` has registered the options that it reads, and the level is in range.
        let outcome = unsafe { (self.api.create_machine)(triple.into(), opt_level.into()) };
        let handle = outcome.value_or_error;
        if outcome.is_error() {
            // SAFETY: an error handle of the C API is the payload of a C++ error.
            return Err(Error::Llvm(unsafe { text((self.api.error_message)(handle)) }));
        }
        Ok(Machine { llvm: self, handle })
    }

    pub fn parse(&self, name: &str, source: &[u8]) -> Result<Module<'_>, Error> {
        let mut handle = null_mut();
        // SAFETY: the buffer copies `source` and its name.
        checked(|message| unsafe {
            let buffer =
                (self.api.copy_to_buffer)(source.as_ptr(), source.len(), c_string(name).as_ptr());
            (self.api.parse_ir)(self.context, buffer, &mut handle, message)
        })?;
        Ok(Module { llvm: self, handle })
    }
}

impl Module<'_> {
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

    pub fn has_flag(&self, name: &str) -> bool {
        // SAFETY: the pointer and the length are those of `name`.
        !unsafe { (self.llvm.api.module_flag)(self.handle, name.as_ptr(), name.len()) }.is_null()
    }

    pub fn verify(&self) -> Result<(), Error> {
        // SAFETY: the handle is a module's.
        checked(|message| unsafe {
            (self.llvm.api.verify_module)(self.handle, VERIFIER_RETURNS_STATUS, message)
        })
    }

    pub fn run_passes(&self, pipeline: &str, machine: Option<&Machine>) -> Result<(), Error> {
        let api = &self.llvm.api;
        let machine = machine.map_or(null_mut(), |machine| machine.handle);
        // SAFETY: the machine is optional, and the result is an error or null.
        unsafe {
            let error = (api.run_passes)(
                self.handle,
                c_string(pipeline).as_ptr(),
                machine,
                (api.pass_options)(),
            );
            match error.is_null() {
                true => Ok(()),
                false => Err(Error::Llvm(text((api.error_message)(error)))),
            }
        }
    }

    pub fn print(&self) {
        // SAFETY: it returns a string.
        let module = unsafe { CStr::from_ptr((self.llvm.api.module_text)(self.handle)) };
        self.llvm.print(module.to_bytes());
    }
}

impl Machine<'_> {
    pub fn layout(&self) -> String {
        let api = &self.llvm.api;
        // SAFETY: the first call returns a layout, and the second a string.
        unsafe { text((api.data_layout_text)((api.data_layout)(self.handle))) }
    }

    pub fn write_assembly(&self, module: &Module, path: &str) -> Result<(), Error> {
        let Llvm { api, context, failed } = self.llvm;
        // SAFETY: the `Llvm` that `report` is given is never freed.
        checked(|message| unsafe {
            (api.set_diagnostic_handler)(
                *context,
                report,
                std::ptr::from_ref(self.llvm).cast_mut().cast(),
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
        if failed.get() { Err(Error::Diagnosed) } else { Ok(()) }
    }
}

/// Prints a diagnostic and goes on, as llc does. LLVM's default is to exit at the first error.
extern "C" fn report(diagnostic: Handle, llvm: Handle) {
    // SAFETY: LLVM passes a live diagnostic, and the pointer that `write_assembly` gave it.
    unsafe {
        let Llvm { api, failed, .. } = &*llvm.cast::<Llvm>();
        let severity = match (api.diagnostic_severity)(diagnostic) {
            SEVERITY_ERROR => {
                failed.set(true);
                "error"
            }
            SEVERITY_WARNING => "warning",
            SEVERITY_NOTE => "note",
            _ => return,
        };
        let line = format!("{severity}: {}\n", text((api.diagnostic_description)(diagnostic)));
        (api.write)((api.standard_error)(), line.as_ptr(), line.len());
    }
}

/// Calls a function of the C API that returns non-zero and sets a message when it fails.
fn checked(call: impl FnOnce(&mut Message) -> c_int) -> Result<(), Error> {
    let mut message = null_mut();
    if call(&mut message) == 0 {
        return Ok(());
    }
    // SAFETY: the call failed, so it has set the message.
    Err(Error::Llvm(unsafe { text(message) }.trim_end().to_owned()))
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
