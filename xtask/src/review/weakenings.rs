//! The ways to weaken each target's checks. They share nothing with the tables that `diff` reads.

pub struct Target {
    pub name: &'static str,
    /// Of the paths under `llvm/test`.
    pub tests: &'static str,
    /// A regex for the pattern of a check, and its replacement. An empty one deletes the line.
    pub edits: &'static [(&'static str, &'static str)],
}

/// An invalidate, a write-back, or a wait for vector memory or LDS.
pub const AMDGPU_EDITS: &[(&str, &str)] = &[
    (r"^(buffer_(inv|wbinvl1|gl[01]_inv)|global_inv)", ""),
    (r"^(buffer_wbl2|global_wb scope)", ""),
    (r"^s_waitcnt vmcnt\(0\)", ""),
    (r"^s_waitcnt_vscnt", ""),
    (r"^s_wait_(load|store|sample|bvh|ds)cnt", ""),
];

const IR_EDITS: &[(&str, &str)] = &[
    (
        r"^(.*(?:atomic |atomicrmw |cmpxchg ).*) (?:seq_cst|acq_rel|acquire|release),",
        "$1 monotonic,",
    ),
    (r"^(.*(?:load|store|atomicrmw|cmpxchg)(?: atomic)?) volatile", "$1"),
    (r#"syncscope\("agent"\)"#, r#"syncscope("workgroup")"#),
    (r"^fence (seq_cst|acq_rel)", "fence release"),
    (r"^fence ", ""),
];

const MIR_EDITS: &[(&str, &str)] = &[
    (r"( :: .*) (?:seq_cst|acq_rel|acquire|release) \(", "$1 monotonic ("),
    (r" :: \(volatile ", " :: ("),
    (r#"syncscope\("agent"\)"#, r#"syncscope("workgroup")"#),
    (r"^(G_FENCE|ATOMIC_FENCE|BUFFER_(WBINVL1|GL[01]_INV))", ""),
];

pub const TARGETS: [Target; 7] = [
    Target {
        name: "AMDGPU",
        tests: r"^CodeGen/AMDGPU/memory-legalizer-(global|flat|local|fence).*\.ll",
        edits: AMDGPU_EDITS,
    },
    Target {
        name: "AArch64",
        tests: r"^CodeGen/AArch64/(Atomics/|.*atomic).*\.ll",
        edits: &[
            (r"^ld(?:a|ap)(r|xr|xp|ur)", "ld$1"),
            (r"^stl(r|xr|xp|ur)", "st$1"),
            (r"^(ld(?:add|clr|eor|set|[su]m(?:ax|in))|swp|casp?)a(l?[bh]? )", "$1$2"),
            (r"^((?:ld(?:add|clr|eor|set|[su]m(?:ax|in))|swp|casp?)a?)l([bh]? )", "$1$2"),
            (r"^((?:ld(?:add|clr|eor|set)|swp)al?[bh]? [wx]\d+, [wx])\d+", "${1}zr"),
            (r"^(bl __aarch64_\w+?)_(acq_rel|acq|rel)$", "${1}_relax"),
            (r"^dmb ish$", "dmb ishld"),
            (r"^dmb ", ""),
        ],
    },
    Target {
        name: "RISC-V",
        tests: r"^CodeGen/RISCV/.*atomic.*\.ll",
        edits: &[
            (r"\.aqrl ", ".rl "),
            (r"\.(aq|rl) ", " "),
            (r"^fence rw, rw", "fence r, rw"),
            (r"^fence", ""),
        ],
    },
    Target {
        name: "x86",
        tests: r"^CodeGen/X86/.*(atomic|fence).*\.ll",
        edits: &[
            (r"^lock (\w)", "$1"),
            (r"^xchg([bwlq] .*\()", "mov$1"),
            (r"^(mfence|lock orl \$0)", ""),
        ],
    },
    Target {
        name: "NVPTX",
        tests: r"^CodeGen/NVPTX/(atomics|cmpxchg|fence|load-store).*\.ll",
        edits: &[
            (r"^(ld|st|atom)\.(acquire|release|acq_rel)\.", "$1.relaxed."),
            (r"^((?:ld|st|atom|fence)\.\S*?)\.(sys|gpu)\b", "$1.cta"),
            (r"^(ld|st)\.volatile", "$1"),
            (r"^fence\.sc", "fence.acq_rel"),
            (r"^(fence|membar)\.", ""),
        ],
    },
    Target {
        name: "IR",
        tests: r"^Transforms/(AtomicExpand/|.*(atomic|fence|volatile)).*\.ll",
        edits: IR_EDITS,
    },
    Target {
        name: "MIR",
        tests: r"^CodeGen/.*(atomic|fence|memory-legalizer).*\.mir",
        edits: MIR_EDITS,
    },
];
