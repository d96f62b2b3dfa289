//! The vocabulary that the suites share: address spaces, scopes, orderings, and the text of a test.

use std::fmt::Write;

/// An address space that atomics can act on.
#[derive(Clone, Copy, PartialEq)]
pub struct Space {
    pub name: &'static str,
    /// The IR type of a pointer into it.
    pub pointer: &'static str,
}

pub const GLOBAL: Space = Space { name: "global", pointer: "ptr addrspace(1)" };
pub const FLAT: Space = Space { name: "flat", pointer: "ptr" };
pub const LOCAL: Space = Space { name: "local", pointer: "ptr addrspace(3)" };
pub const SPACES: [Space; 3] = [GLOBAL, FLAT, LOCAL];

/// The sets of threads that an atomic can synchronise with, narrowest first.
pub const LEVELS: [&str; 5] = ["singlethread", "wavefront", "workgroup", "agent", "system"];

pub const LOAD_ORDERINGS: [&str; 4] = ["unordered", "monotonic", "acquire", "seq_cst"];
pub const STORE_ORDERINGS: [&str; 4] = ["unordered", "monotonic", "release", "seq_cst"];
pub const RMW_ORDERINGS: [&str; 5] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];
pub const CMPXCHG_FAILURE_ORDERINGS: [&str; 3] = ["monotonic", "acquire", "seq_cst"];
pub const FENCE_ORDERINGS: [&str; 4] = ["acquire", "release", "acq_rel", "seq_cst"];

/// A synchronisation scope.
#[derive(Clone, Copy)]
pub struct Scope {
    level: &'static str,
    /// Orders only the address space that is accessed.
    one_as: bool,
}

impl Scope {
    pub const fn of(level: &'static str) -> Self {
        Scope { level, one_as: false }
    }

    /// The scope of `level`, and its `-one-as` form.
    pub fn both_forms(level: &'static str) -> [Self; 2] {
        [false, true].map(|one_as| Scope { level, one_as })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        LEVELS.into_iter().flat_map(Self::both_forms)
    }

    /// The scope as part of a function's name.
    pub fn name(self) -> String {
        let suffix = if self.one_as { "_one_as" } else { "" };
        format!("{}{suffix}", self.level)
    }

    /// The scope and `ordering`, as they end an atomic instruction.
    pub fn with(self, ordering: &str) -> String {
        match (self.level, self.one_as) {
            ("system", false) => ordering.to_owned(),
            ("system", true) => format!("syncscope(\"one-as\") {ordering}"),
            (level, false) => format!("syncscope(\"{level}\") {ordering}"),
            (level, true) => format!("syncscope(\"{level}-one-as\") {ordering}"),
        }
    }
}

/// Whether the value that an atomic returns is used. Many targets have an instruction for each case.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Unused,
    Used,
}

impl Usage {
    pub const BOTH: [Self; 2] = [Usage::Unused, Usage::Used];

    /// The usage as part of a function's name.
    pub fn name(self) -> &'static str {
        match self {
            Usage::Unused => "noret",
            Usage::Used => "ret",
        }
    }
}

/// A RUN line that compiles the file for `cpu` with `flags`, and checks the assembly under `prefix`.
pub fn llc(triple: &str, cpu: &str, flags: &[&str], prefix: &str) -> String {
    let flags: String = flags.iter().flat_map(|flag| [" ", flag]).collect();
    format!(
        "llc -mtriple={triple} -mcpu={cpu}{flags} < %s | FileCheck --check-prefixes={prefix} %s"
    )
}

/// A RUN line that expands the file's atomics for `cpu`, and checks the IR under `prefix`.
pub fn atomic_expand(cpu: &str, prefix: &str) -> String {
    format!(
        "opt -S -mtriple={HSA} -mcpu={cpu} -passes=atomic-expand < %s \
         | FileCheck --check-prefixes={prefix} %s"
    )
}

pub const HSA: &str = "amdgcn-amd-amdhsa";

/// A test before `atomcheck update` has written its checks.
pub struct TestFile {
    /// Relative to `suites/`.
    pub path: String,
    pub text: String,
}

impl TestFile {
    pub fn new(path: String, run_lines: &[String], subject: &str) -> Self {
        let mut text: String = run_lines.iter().flat_map(|run| ["; RUN: ", run, "\n"]).collect();
        let _ = write!(
            text,
            "\n;; {subject}\n\
             ;; `cargo xtask suites` writes this IR, and `atomcheck update` writes the checks.\n"
        );
        TestFile { path, text }
    }

    /// Adds a kernel, which starts with no memory operation outstanding and returns nothing.
    pub fn kernel(&mut self, name: &str, parameters: &str, body: &[String]) {
        self.define(&format!("amdgpu_kernel void @{name}({parameters})"), body, "void");
    }

    /// Adds a callable function whose `body` defines `%old`, of type `ty`, and returns it or drops it.
    pub fn function(
        &mut self,
        name: &str,
        parameters: &str,
        body: &[String],
        ty: &str,
        usage: Usage,
    ) {
        match usage {
            Usage::Unused => self.define(&format!("void @{name}({parameters})"), body, "void"),
            Usage::Used => {
                self.define(&format!("{ty} @{name}({parameters})"), body, &format!("{ty} %old"))
            }
        }
    }

    /// Adds a declaration or a metadata node.
    pub fn item(&mut self, text: &str) {
        let _ = write!(self.text, "\n{text}\n");
    }

    fn define(&mut self, signature: &str, body: &[String], returned: &str) {
        let body: String = body.iter().flat_map(|line| ["  ", line, "\n"]).collect();
        self.item(&format!("define {signature} {{\n{body}  ret {returned}\n}}"));
    }
}
