//! `suites/idempotent-rmw`: an `atomicrmw` that leaves memory as it was.
//!
//! Turning one into a load is tempting, and loses its release semantics. Each file checks the IR
//! after `atomic-expand`, where that would happen, and the assembly, where the audit would see it.

use super::ir::{self, GLOBAL, HSA, RMW_ORDERINGS, Scope, TestFile, Usage};

/// Each operation with the operand that makes it change nothing.
const IDENTITIES: [(&str, i32); 5] = [("or", 0), ("add", 0), ("sub", 0), ("xor", 0), ("and", -1)];

pub fn files() -> Vec<TestFile> {
    IDENTITIES.map(|(operation, operand)| file(operation, operand)).into()
}

fn file(operation: &str, operand: i32) -> TestFile {
    let mut file = TestFile::new(
        format!("idempotent-rmw/{operation}.ll"),
        &[ir::llc(HSA, "gfx942", &[], "GFX942"), ir::atomic_expand("gfx942", "EXPAND")],
        &format!("`atomicrmw {operation} {operand}` at every scope and ordering."),
    );
    let object = format!("{} %object", GLOBAL.pointer);
    for scope in Scope::all() {
        for ordering in RMW_ORDERINGS {
            let name = format!("global_{}_{ordering}_{operation}", scope.name());
            let ordering = scope.with(ordering);
            let body = [format!(
                "%old = atomicrmw {operation} {object}, i32 {operand} {ordering}, align 4"
            )];
            file.function(&name, &object, &body, "i32", Usage::Used);
        }
    }
    file
}
