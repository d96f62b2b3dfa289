//! `suites/global-atomics`: optimised code for every i32 `atomicrmw` at system scope.
//!
//! PCIe carries few atomic operations, so most become a cmpxchg loop unless the IR promises that
//! the memory is not remote.

use super::ir::{self, GLOBAL, HSA, TestFile, Usage};

const OPERATIONS: [&str; 13] = [
    "xchg",
    "add",
    "sub",
    "and",
    "nand",
    "or",
    "xor",
    "max",
    "min",
    "umax",
    "umin",
    "uinc_wrap",
    "udec_wrap",
];

/// Prefix and CPU of each RUN line.
const TARGETS: [(&str, &str); 3] = [("SI", "gfx600"), ("VI", "gfx803"), ("GFX9", "gfx900")];

/// How an operation gets its address and operand.
struct Form {
    suffix: &'static str,
    /// The parameters arrive in scalar registers.
    scalar: bool,
    offset: bool,
    no_remote_memory: bool,
}

const PLAIN: Form = Form { suffix: "", scalar: false, offset: false, no_remote_memory: false };
const FORMS: [Form; 5] = [
    PLAIN,
    Form { suffix: "_offset", offset: true, ..PLAIN },
    Form { suffix: "_scalar", scalar: true, ..PLAIN },
    Form { suffix: "_scalar_offset", scalar: true, offset: true, ..PLAIN },
    Form { suffix: "_no_remote_memory", no_remote_memory: true, ..PLAIN },
];

pub fn files() -> Vec<TestFile> {
    // The optimiser would turn an atomic with a scalar address into a reduction over the wave.
    let flags = ["-amdgpu-atomic-optimizer-strategy=None"];
    let mut file = TestFile::new(
        "global-atomics/i32-system.ll".to_owned(),
        &TARGETS.map(|(prefix, cpu)| ir::llc(HSA, cpu, &flags, prefix)),
        "Every i32 atomicrmw operation on global memory at system scope.",
    );
    for operation in OPERATIONS {
        for form in &FORMS {
            for usage in Usage::BOTH {
                add_function(&mut file, operation, form, usage);
            }
        }
    }
    file.item("!0 = !{}");
    vec![file]
}

fn add_function(file: &mut TestFile, operation: &str, form: &Form, usage: Usage) {
    let pointer = GLOBAL.pointer;
    let mut body = Vec::new();
    let mut address = "%object";
    if form.offset {
        body.push(format!("%element = getelementptr inbounds i32, {pointer} %object, i64 7"));
        address = "%element";
    }
    let promise = if form.no_remote_memory { ", !amdgpu.no.remote.memory !0" } else { "" };
    body.push(format!(
        "%old = atomicrmw {operation} {pointer} {address}, i32 %value seq_cst, align 4{promise}"
    ));
    let name = format!("global_{operation}{}_{}", form.suffix, usage.name());
    let register = if form.scalar { " inreg" } else { "" };
    let parameters = format!("{pointer}{register} %object, i32{register} %value");
    file.function(&name, &parameters, &body, "i32", usage);
}
