//! The options that the engine serves. Any other is refused.
//!
//! An option belongs here only if the real driver does nothing with it beyond what this one does.
//! `tests/it/embedded.rs` compares each with the real tool, and `make conformance` does so on LLVM's
//! tests. `docs/engine.md` repeats the list.

use crate::Driver;

// In these lists, a final `=` marks an option that needs a value.

const BOTH: &str = "o= mtriple= mcpu= mattr= O0 O1 O2 O3 amdgpu-atomic-optimizer-strategy=";

const LLC: &str = "
    filetype= verify-machineinstrs global-isel global-isel-abort= new-reg-bank-select fast-isel
    fast-isel-abort= relocation-model= code-model= target-abi= float-abi= frame-pointer=
    function-sections data-sections no-integrated-as denormal-fp-math= denormal-fp-math-f32=
    regalloc= enable-misched disable-peephole disable-post-ra
    amdgcn-skip-cache-invalidations amdgpu-enable-delay-alu amdgpu-enable-vopd
    amdgpu-scalarize-global-loads amdhsa-code-object-version=
    aarch64-sve-vector-bits-min= force-streaming ppc-asm-full-reg-names ppc-vsr-nums-as-vr
    wasm-keep-registers wasm-disable-explicit-locals disable-wasm-fallthrough-return-opt";

const OPT: &str = "
    S disable-output passes= p= Os cost-kind= force-vector-width= force-vector-interleave=
    slp-threshold= unroll-runtime verify-dom-info verify-loop-info verify-memoryssa";

/// These ask which runtime library calls exist. opt answers from the target's options, and the C API
/// from the triple alone.
pub const REFUSED_PASSES: [&str; 5] = [
    "declare-runtime-libcalls",
    "expand-ir-insts",
    "libcall-lowering-info",
    "pre-isel-intrinsic-lowering",
    "runtime-libcall-info",
];

#[derive(Clone, Copy, Debug)]
pub struct ServedOption {
    /// Without its dashes.
    pub name: &'static str,
    /// If so, the value follows `=` or is the next argument.
    pub needs_value: bool,
}

pub fn served_options(driver: Driver) -> impl Iterator<Item = ServedOption> {
    let own = match driver {
        Driver::Llc => LLC,
        Driver::Opt => OPT,
    };
    [BOTH, own].into_iter().flat_map(str::split_whitespace).map(|entry| ServedOption {
        name: entry.trim_end_matches('='),
        needs_value: entry.ends_with('='),
    })
}
