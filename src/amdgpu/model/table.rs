//! The code sequences of "Memory Model" in LLVM's AMDGPUUsage, as one table per generation.
//!
//! The document has a row for each operation, ordering, scope and address space, but all of them
//! put the same parts in the same order: write-back, drain, the access with its bits, wait for the
//! access, invalidate. So a row here gives the parts for one scope, and `super` assembles them.

use std::ops::RangeInclusive;

use super::Llvm::{self, V21, V22, V23};
use crate::amdgpu::instruction::Counter::{self, Bvh, Ds, Km, Lgkm, Load, Sample, Store, Vm, Vs};
use Level::{Agent, Cluster, SplitGroup, System, Workgroup};
use Waits::{Always, Never, OnRelease};

/// A scope, as far as the hardware tells scopes apart. Narrower ones need nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// A work-group whose waves share one vector cache.
    Workgroup,
    /// A work-group spread over compute units: tgsplit mode, or WGP mode.
    SplitGroup,
    Cluster,
    Agent,
    System,
}

/// When vector memory is waited for. LDS is waited for at every level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waits {
    Never,
    OnRelease,
    Always,
}

/// What makes the waves of a work-group run on different compute units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    Impossible,
    /// The `tgsplit` feature, or from LLVM 23 the attribute `"amdgpu-tg-split"`. It also takes LDS away.
    Tgsplit,
    /// The absence of the `cumode` feature.
    WgpMode,
}

/// The parts of a sequence at one scope. An empty string is a part that is not needed.
#[derive(Debug)]
pub struct Row {
    pub level: Level,
    pub llvm: RangeInclusive<Llvm>,
    pub load: &'static str,
    pub store: &'static str,
    pub rmw: &'static str,
    pub write_back: &'static str,
    pub waits: Waits,
    pub invalidate: &'static [&'static str],
}

/// The bits of a load and of a store.
#[derive(Debug)]
pub struct Hint {
    pub load: &'static str,
    pub store: &'static str,
}

/// The counter on which each kind of work reports that it is complete.
#[derive(Debug)]
pub struct Counters {
    pub load: Counter,
    pub store: Counter,
    pub sample: Counter,
    pub bvh: Counter,
    pub lds: Counter,
    pub scalar: Counter,
}

/// One generation's section of the document.
#[derive(Debug)]
pub struct Table {
    pub section: &'static str,
    pub split: Split,
    pub counters: Counters,
    pub rows: &'static [Row],
    /// The bit with which an atomic returns the old value.
    pub returns: &'static str,
    pub volatile: Hint,
    pub nontemporal: Hint,
    /// The bits of a load marked `!amdgpu.last.use`, where there are any.
    pub last_use: Option<&'static str>,
    /// An LDS access orders vector memory too: it drains on release and invalidates on acquire.
    pub lds_orders_memory: bool,
    /// A release in LDS waits for LDS, although LDS completes in order.
    pub lds_drains_lds: bool,
    /// An acq_rel flat atomic waits for its memory half where the row says [`Waits::OnRelease`].
    pub flat_rmw_waits_on_release: bool,
    /// Atomic stores and rmws wait for address translation, so that a replay cannot repeat them.
    pub waits_for_translation: bool,
    /// Private atomics become flat ones.
    pub shared_scratch: bool,
    /// From this version, writes are complete before a write-back, and an invalidate at agent scope
    /// or wider is waited for.
    pub unordered_cache_operations: Option<Llvm>,
    /// A flat access reports in order on both its counters.
    pub flat_reports_in_order: bool,
    /// Vector loads of one kind write their registers in order, so one may overwrite another's.
    pub returns_data_in_order: bool,
    /// There are image instructions and exports, or at least their counters.
    pub has_graphics: bool,
}

const ANY: RangeInclusive<Llvm> = V21..=V23;

macro_rules! rows {
    ($($level:ident, $llvm:expr, $load:literal, $store:literal, $rmw:literal,
       $write_back:literal, $waits:ident, [$($invalidate:literal),*];)*) => {
        &[$(Row {
            level: $level, llvm: $llvm, load: $load, store: $store, rmw: $rmw,
            write_back: $write_back, waits: $waits, invalidate: &[$($invalidate),*],
        }),*]
    };
}

#[rustfmt::skip]
pub const GFX6: Table = Table {
    section: "GFX6-GFX9",
    split: Split::Impossible,
    counters: Counters { load: Vm, store: Vm, sample: Vm, bvh: Vm, lds: Lgkm, scalar: Lgkm },
    rows: rows! {
        // scope   LLVM load   store rmw write-back waits   invalidate
        Workgroup, ANY, "",    "",   "", "",        Never,  [];
        Agent,     ANY, "glc", "",   "", "",        Always, ["buffer_wbinvl1_vol"];
        System,    ANY, "glc", "",   "", "",        Always, ["buffer_wbinvl1_vol"];
    },
    returns: "glc",
    volatile:    Hint { load: "glc",     store: "" },
    nontemporal: Hint { load: "glc slc", store: "glc slc" },
    last_use: None,
    lds_orders_memory: false,
    lds_drains_lds: false,
    flat_rmw_waits_on_release: false,
    waits_for_translation: false,
    shared_scratch: false,
    unordered_cache_operations: None,
    flat_reports_in_order: false,
    returns_data_in_order: true,
    has_graphics: true,
};

#[rustfmt::skip]
pub const GFX90A: Table = Table {
    section: "GFX90A",
    split: Split::Tgsplit,
    rows: rows! {
        // scope    LLVM load   store rmw write-back     waits   invalidate
        Workgroup,  ANY, "",    "",   "", "",            Never,  [];
        SplitGroup, ANY, "glc", "",   "", "",            Always, ["buffer_wbinvl1_vol"];
        Agent,      ANY, "glc", "",   "", "",            Always, ["buffer_wbinvl1_vol"];
        System,     ANY, "glc", "",   "", "buffer_wbl2", Always, ["buffer_invl2", "buffer_wbinvl1_vol"];
    },
    // Amendment "tgsplit-lds": under tgsplit no LDS is allocated, and its rows say no more than that.
    // An LDS atomic there still orders other memory, as on gfx10 in WGP mode.
    lds_orders_memory: true,
    ..GFX6
};

// Amendment "gfx942-release-rmw": the document gives a release rmw the bits of a store. On an rmw
// sc0 means "returns", and the rows for every other ordering agree with the column below.
#[rustfmt::skip]
pub const GFX942: Table = Table {
    section: "GFX942",
    rows: rows! {
        // scope    LLVM load       store      rmw    write-back             waits   invalidate
        Workgroup,  ANY, "sc0",     "sc0",     "",    "",                    Never,  [];
        SplitGroup, ANY, "sc0",     "sc0",     "",    "",                    Always, ["buffer_inv sc0"];
        Agent,      ANY, "sc1",     "sc1",     "",    "buffer_wbl2 sc1",     Always, ["buffer_inv sc1"];
        System,     ANY, "sc0 sc1", "sc0 sc1", "sc1", "buffer_wbl2 sc0 sc1", Always, ["buffer_inv sc0 sc1"];
    },
    returns: "sc0",
    volatile:    Hint { load: "sc0 sc1", store: "sc0 sc1" },
    nontemporal: Hint { load: "nt",      store: "nt" },
    ..GFX90A
};

// Amendment "cu-mode-lds-rmw": the document forgets "omit in CU mode" on the invalidate of an LDS
// acquire rmw. Its rows for the acquire load and the acq_rel rmw have it.
#[rustfmt::skip]
pub const GFX10: Table = Table {
    section: "GFX10-GFX11",
    split: Split::WgpMode,
    counters: Counters { load: Vm, store: Vs, sample: Vm, bvh: Vm, lds: Lgkm, scalar: Lgkm },
    rows: rows! {
        // scope    LLVM       load       store rmw write-back waits      invalidate
        Workgroup,  V21..=V21, "",        "",   "", "",        Never,     [];
        Workgroup,  V22..=V23, "",        "",   "", "",        OnRelease, [];
        SplitGroup, ANY,       "glc",     "",   "", "",        Always,    ["buffer_gl0_inv"];
        Agent,      ANY,       "glc dlc", "",   "", "",        Always,    ["buffer_gl1_inv", "buffer_gl0_inv"];
        System,     ANY,       "glc dlc", "",   "", "",        Always,    ["buffer_gl1_inv", "buffer_gl0_inv"];
    },
    volatile:    Hint { load: "glc dlc", store: "" },
    nontemporal: Hint { load: "slc",     store: "glc slc" },
    lds_orders_memory: true,
    flat_rmw_waits_on_release: true,
    flat_reports_in_order: true,
    ..GFX6
};

#[rustfmt::skip]
pub const GFX11: Table = Table {
    rows: rows! {
        // scope    LLVM       load   store rmw write-back waits      invalidate
        Workgroup,  V21..=V21, "",    "",   "", "",        Never,     [];
        Workgroup,  V22..=V23, "",    "",   "", "",        OnRelease, [];
        SplitGroup, ANY,       "glc", "",   "", "",        Always,    ["buffer_gl0_inv"];
        Agent,      ANY,       "glc", "",   "", "",        Always,    ["buffer_gl1_inv", "buffer_gl0_inv"];
        System,     ANY,       "glc", "",   "", "",        Always,    ["buffer_gl1_inv", "buffer_gl0_inv"];
    },
    volatile:    Hint { load: "glc dlc", store: "dlc" },
    nontemporal: Hint { load: "slc dlc", store: "glc slc dlc" },
    ..GFX10
};

#[rustfmt::skip]
pub const GFX12: Table = Table {
    section: "GFX12",
    counters: Counters { load: Load, store: Store, sample: Sample, bvh: Bvh, lds: Ds, scalar: Km },
    rows: rows! {
        // scope    LLVM       load               store              rmw                write-back                   waits      invalidate
        Workgroup,  V21..=V21, "",                "",                "",                "",                          Never,     [];
        Workgroup,  V22..=V23, "",                "",                "",                "",                          OnRelease, [];
        SplitGroup, ANY,       "scope:SCOPE_SE",  "scope:SCOPE_SE",  "scope:SCOPE_SE",  "",                          Always,    ["global_inv scope:SCOPE_SE"];
        Agent,      ANY,       "scope:SCOPE_DEV", "scope:SCOPE_DEV", "scope:SCOPE_DEV", "",                          Always,    ["global_inv scope:SCOPE_DEV"];
        System,     ANY,       "scope:SCOPE_SYS", "scope:SCOPE_SYS", "scope:SCOPE_SYS", "global_wb scope:SCOPE_SYS", Always,    ["global_inv scope:SCOPE_SYS"];
    },
    returns: "th:TH_ATOMIC_RETURN",
    volatile:    Hint { load: "scope:SCOPE_SYS", store: "scope:SCOPE_SYS" },
    nontemporal: Hint { load: "th:TH_LOAD_NT",   store: "th:TH_STORE_NT" },
    last_use: Some("th:TH_LOAD_LU"),
    lds_drains_lds: true,
    returns_data_in_order: false,
    flat_rmw_waits_on_release: false,
    ..GFX10
};

// Amendment "cluster-acq-rel": the document's acq_rel rows file `cluster` with `workgroup`, which
// loses the invalidate that its acquire rows ask for.
#[rustfmt::skip]
pub const GFX1250: Table = Table {
    section: "GFX125x",
    split: Split::Impossible,
    rows: rows! {
        // scope   LLVM       load               store              rmw                write-back                   waits   invalidate
        Workgroup, V22..=V23, "",                "",                "",                "",                          Always, [];
        Cluster,   V22..=V23, "scope:SCOPE_SE",  "scope:SCOPE_SE",  "scope:SCOPE_SE",  "",                          Always, ["global_inv scope:SCOPE_SE"];
        Agent,     V22..=V23, "scope:SCOPE_DEV", "scope:SCOPE_DEV", "scope:SCOPE_DEV", "global_wb scope:SCOPE_DEV", Always, ["global_inv scope:SCOPE_DEV"];
        System,    V22..=V23, "scope:SCOPE_SYS", "scope:SCOPE_SYS", "scope:SCOPE_SYS", "global_wb scope:SCOPE_SYS", Always, ["global_inv scope:SCOPE_SYS"];
    },
    // There is no image hardware, so nothing can be in flight but loads and stores.
    counters: Counters { load: Load, store: Store, sample: Load, bvh: Load, lds: Ds, scalar: Km },
    waits_for_translation: true,
    shared_scratch: true,
    unordered_cache_operations: Some(V23),
    has_graphics: false,
    ..GFX12
};

impl Table {
    /// The row for a level, if that version of the document has one.
    pub fn row(&self, level: Level, llvm: Llvm) -> Option<&'static Row> {
        self.rows.iter().find(|row| row.level == level && row.llvm.contains(&llvm))
    }
}
