//! The machine that a function is compiled for, from llc's arguments and the function's attributes.

use super::Llvm;
use super::table::{self, Level, Split, Table};
use crate::amdgpu::ir::{Function, LdsLoads, Space};
use testfile::{Command, Tool};

/// The product names that llc accepts for gfx6, and for gfx7 and gfx8.
const GFX6_NAMES: &[&str] = &["tahiti", "pitcairn", "verde", "hainan", "oland", "generic"];
const GFX7_AND_GFX8_NAMES: &[&str] = &[
    "kaveri",
    "hawaii",
    "kabini",
    "mullins",
    "bonaire",
    "carrizo",
    "iceland",
    "tonga",
    "fiji",
    "polaris10",
    "polaris11",
    "tongapro",
    "stoney",
    "generic-hsa",
];

/// What llc's command line says about the code that it emits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LlcArguments {
    target: testfile::Target,
    unoptimized: bool,
    skips_invalidations: bool,
    emits_no_assembly: bool,
    /// A wrapper or a lit substitution may add arguments, so llc's defaults need not apply.
    may_be_incomplete: bool,
}

impl LlcArguments {
    pub fn new(command: &Command, target: testfile::Target) -> Self {
        let is_wrapper = Tool::named(command.name()).is_none_or(|tool| tool.name != "llc");
        Self {
            target,
            unoptimized: command.optimization_level() == Some("0"),
            skips_invalidations: command.is_on("amdgcn-skip-cache-invalidations"),
            emits_no_assembly: command.prints_mir()
                || command.value("filetype").is_some_and(|it| it != "asm"),
            may_be_incomplete: is_wrapper
                || command.arguments().iter().any(|it| it.starts_with('%')),
        }
    }

    /// Whether the code is for AMDGPU. `None` if the arguments and the module name no architecture.
    pub fn is_for_amdgpu(&self) -> Option<bool> {
        self.target.architecture().map(|_| self.target.is_amdgpu())
    }

    /// Whether a command that names no architecture could still be meant for AMDGPU.
    pub fn may_be_for_amdgpu(&self) -> bool {
        self.may_be_incomplete
            || self.target.triple.contains('%')
            || self.target.cpu.starts_with("gfx")
    }

    pub fn cpu(&self) -> &str {
        &self.target.cpu
    }

    pub fn emits_assembly(&self) -> bool {
        !self.emits_no_assembly
    }
}

/// Everything about a compilation that the rules depend on.
#[derive(Clone, Debug)]
pub struct Subtarget {
    pub cpu: String,
    pub llvm: Llvm,
    pub table: &'static Table,
    /// One work-group can span several compute units.
    pub split: bool,
    pub skips_invalidations: bool,
    /// Amendment "whole-l1": gfx6 has no `buffer_wbinvl1_vol`, and PAL and Mesa mark no memory as
    /// volatile, so `buffer_wbinvl1` must stand in for it.
    pub invalidates_whole_l1: bool,
    /// Before gfx9, flat instructions also serve the global address space.
    pub has_global_instructions: bool,
    /// Work from before the function may be in flight. At -O0 that is assumed of kernels too,
    /// because no wait is optimised away there and so each can be demanded.
    pub busy_on_entry: bool,
    /// Another function calls it, and not the hardware.
    pub is_callable: bool,
    pub has_epilog: bool,
    /// From LLVM 23, a work-group that fits in one wave needs no more ordering than a wave.
    pub group_is_one_wave: bool,
    pub lds_loads: LdsLoads,
    /// On gfx6 a store reads its data some time after it is issued.
    pub stores_read_late: bool,
    /// An access may be replayed after a page fault, until its address is translated.
    pub may_replay: bool,
    /// A wave at a barrier cannot handle a memory exception.
    pub drains_before_barrier: bool,
}

impl Subtarget {
    /// The target of `function`, or `None` if that version of the document lacks its processor, or
    /// if that cannot be told.
    pub fn new(llc: &LlcArguments, function: &Function<'_>, llvm: Llvm) -> Option<Self> {
        let cpu = match (function.cpu, llc.target.cpu.as_str()) {
            (Some(cpu), _) => cpu,
            (None, "") if llc.may_be_incomplete => return None,
            (None, "") if llc.target.triple.contains("amdhsa") => "generic-hsa",
            (None, "") => "generic",
            (None, cpu) => cpu,
        };
        let (major, table) = generation(cpu)?;
        table.row(Level::System, llvm)?;
        // The last mention of a feature wins, and llc puts its own after the function's.
        let features = function.features.split(',').chain(llc.target.features.split(','));
        let setting = |name| {
            let mut mentions =
                features.clone().filter(|f| f.trim_start_matches(['+', '-']) == name);
            mentions.next_back().map(|mention| !mention.starts_with('-'))
        };
        let has = |name| setting(name) == Some(true);
        let wave_size = if major < 10 || has("wavefrontsize64") { 64 } else { 32 };
        Some(Self {
            cpu: cpu.to_owned(),
            llvm,
            table,
            split: match table.split {
                Split::Impossible => false,
                Split::Tgsplit => has("tgsplit") || function.splits_work_groups,
                Split::WgpMode => !has("cumode"),
            },
            skips_invalidations: llc.skips_invalidations,
            invalidates_whole_l1: major == 6
                || llc.target.triple.contains("amdpal")
                || llc.target.triple.contains("mesa3d"),
            has_global_instructions: major >= 9,
            busy_on_entry: llc.unoptimized || !function.is_entry_point,
            has_epilog: function.has_epilog,
            is_callable: !function.is_entry_point,
            // Amendment "one-wave-lds-load": a load into LDS is not ordered with the wave's own LDS accesses.
            group_is_one_wave: llvm >= Llvm::V23
                && function.lds_loads == LdsLoads::Absent
                && function.max_group_size.is_some_and(|size| size <= wave_size),
            lds_loads: function.lds_loads,
            stores_read_late: major == 6,
            may_replay: table.waits_for_translation && setting("wait-xcnt") != Some(false),
            drains_before_barrier: table.section == table::GFX6.section
                && !has("auto-waitcnt-before-barrier")
                && !has("back-off-barrier"),
        })
    }

    pub fn has_no_lds(&self) -> bool {
        self.split && self.table.split == Split::Tgsplit
    }

    /// The address space whose rules an atomic in `space` follows.
    pub fn space_of_atomic(&self, space: Space) -> Space {
        if space == Space::Private && self.table.shared_scratch { Space::Generic } else { space }
    }
}

/// A processor's major version and its table.
fn generation(cpu: &str) -> Option<(u8, &'static Table)> {
    if GFX6_NAMES.contains(&cpu) {
        return Some((6, &table::GFX6));
    }
    if GFX7_AND_GFX8_NAMES.contains(&cpu) {
        return Some((7, &table::GFX6));
    }
    Some(match cpu.strip_prefix("gfx")?.as_bytes() {
        b"90a" => (9, &table::GFX90A),
        b"940" | b"941" | b"942" | b"950" | b"9-4-generic" => (9, &table::GFX942),
        [major @ b'6'..=b'8', _, _] => (major - b'0', &table::GFX6),
        [b'9', b'0', _] | b"9-generic" => (9, &table::GFX6),
        [b'1', b'0', _, _] | b"10-1-generic" | b"10-3-generic" => (10, &table::GFX10),
        [b'1', b'1', _, _] | b"11-generic" | b"11-7-generic" => (11, &table::GFX11),
        [b'1', b'2', b'0', _] | b"12-generic" => (12, &table::GFX12),
        [b'1', b'2', b'5', _] | b"12-5-generic" => (12, &table::GFX1250),
        _ => return None,
    })
}
