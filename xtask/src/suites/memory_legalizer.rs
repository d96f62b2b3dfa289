//! `suites/memory-legalizer`: the waits, cache controls and bits around every kind of access.
//!
//! The kernels are compiled at -O0, so that no wait is optimised away.

use super::config::Llvm;
use super::ir::{
    self, CMPXCHG_FAILURE_ORDERINGS, FENCE_ORDERINGS, FLAT, GLOBAL, HSA, LEVELS, LOAD_ORDERINGS,
    LOCAL, RMW_ORDERINGS, SPACES, STORE_ORDERINGS, Scope, Space, TestFile, Usage,
};

/// Prefix, triple, CPU and further flags of each RUN line.
const TARGETS: [(&str, &str, &str, &[&str]); 14] = [
    ("GFX6", HSA, "gfx600", &[]),
    ("GFX7", HSA, "gfx700", &[]),
    ("GFX10-WGP", HSA, "gfx1010", &[]),
    ("GFX10-CU", HSA, "gfx1010", &["-mattr=+cumode"]),
    ("SKIP-CACHE-INV", PAL, "gfx700", &[SKIP_INVALIDATIONS]),
    ("GFX90A-NOTTGSPLIT", HSA, "gfx90a", &[]),
    ("GFX90A-TGSPLIT", HSA, "gfx90a", &[TGSPLIT]),
    ("GFX942-NOTTGSPLIT", HSA, "gfx942", &[]),
    ("GFX942-TGSPLIT", HSA, "gfx942", &[TGSPLIT]),
    ("GFX11-WGP", HSA, "gfx1100", &[]),
    ("GFX11-CU", HSA, "gfx1100", &["-mattr=+cumode"]),
    ("GFX12-WGP", HSA, "gfx1200", &[]),
    ("GFX12-CU", HSA, "gfx1200", &["-mattr=+cumode"]),
    ("GFX1250", HSA, "gfx1250", &[]),
];
const TGSPLIT: &str = "-mattr=+tgsplit";
/// From LLVM 23 the mode is an attribute of each function, and one file must serve both modes.
const ADD_TGSPLIT_ATTRIBUTE: &str = r#"sed '/^define/s/{$/"amdgpu-tg-split" {/' %s"#;
const PAL: &str = "amdgcn-amd-amdpal";
const SKIP_INVALIDATIONS: &str = "-amdgcn-skip-cache-invalidations";

pub fn files(llvm: Llvm) -> Vec<TestFile> {
    let mut files = vec![fences(llvm, None), fences(llvm, Some(GLOBAL)), fences(llvm, Some(LOCAL))];
    for space in SPACES {
        files.extend(LEVELS.map(|level| atomics(llvm, space, level)));
        files.extend([volatile(llvm, space), nontemporal(llvm, space)]);
    }
    files
}

fn new_file(llvm: Llvm, name: &str, space: Option<Space>, subject: &str) -> TestFile {
    let run_lines: Vec<String> = TARGETS
        .into_iter()
        // gfx6 has no flat instructions: llc cannot compile these accesses for it.
        .filter(|&(prefix, ..)| !(prefix == "GFX6" && space == Some(FLAT)))
        .map(|(prefix, triple, cpu, flags)| {
            if llvm == Llvm::V23 && flags == [TGSPLIT] {
                let llc = ir::llc(triple, cpu, &["-O0"], prefix).replace(" < %s", "");
                return format!("{ADD_TGSPLIT_ATTRIBUTE} | {llc}");
            }
            ir::llc(triple, cpu, &[&["-O0"], flags].concat(), prefix)
        })
        .collect();
    TestFile::new(format!("memory-legalizer/{name}.ll"), &run_lines, subject)
}

fn atomics(llvm: Llvm, space: Space, level: &'static str) -> TestFile {
    let subject =
        format!("Every atomic operation and ordering on {} memory at {level} scope.", space.name);
    let mut file = new_file(llvm, &format!("{}-{level}", space.name), Some(space), &subject);
    for scope in Scope::both_forms(level) {
        let name = |rest: String| format!("{}_{}_{rest}", space.name, scope.name());
        for ordering in LOAD_ORDERINGS {
            let access = Access::atomic(scope, ordering);
            access.load(&mut file, &name(format!("{ordering}_load")), space);
        }
        for ordering in STORE_ORDERINGS {
            let access = Access::atomic(scope, ordering);
            access.store(&mut file, &name(format!("{ordering}_store")), space);
        }
        for usage in Usage::BOTH {
            for ordering in RMW_ORDERINGS {
                let name = name(format!("{ordering}_atomicrmw_{}", usage.name()));
                atomicrmw(&mut file, &name, space, &scope.with(ordering), usage);
            }
        }
        for usage in Usage::BOTH {
            for success in RMW_ORDERINGS {
                for failure in CMPXCHG_FAILURE_ORDERINGS {
                    let name = name(format!("{success}_{failure}_cmpxchg_{}", usage.name()));
                    let orderings = format!("{} {failure}", scope.with(success));
                    cmpxchg(&mut file, &name, space, &orderings, usage);
                }
            }
        }
    }
    file
}

fn atomicrmw(file: &mut TestFile, name: &str, space: Space, ordering: &str, usage: Usage) {
    let pointer = space.pointer;
    let mut parameters = format!("{pointer} %object, i32 %value");
    let mut body =
        vec![format!("%old = atomicrmw add {pointer} %object, i32 %value {ordering}, align 4")];
    if usage == Usage::Used {
        keep_old_value(space, &mut parameters, &mut body);
    }
    file.kernel(name, &parameters, &body);
}

fn cmpxchg(file: &mut TestFile, name: &str, space: Space, orderings: &str, usage: Usage) {
    let pointer = space.pointer;
    let mut parameters = format!("{pointer} %object, i32 %expected, i32 %value");
    let mut body = vec![format!(
        "%outcome = cmpxchg {pointer} %object, i32 %expected, i32 %value {orderings}, align 4"
    )];
    if usage == Usage::Used {
        body.push("%old = extractvalue { i32, i1 } %outcome, 0".to_owned());
        keep_old_value(space, &mut parameters, &mut body);
    }
    file.kernel(name, &parameters, &body);
}

/// A kernel returns nothing, so it uses `%old` by storing it through one more parameter.
fn keep_old_value(space: Space, parameters: &mut String, body: &mut Vec<String>) {
    *parameters += &format!(", {} %result", space.pointer);
    body.push(format!("store i32 %old, {} %result, align 4", space.pointer));
}

/// The ways in which the suite's loads and stores differ.
#[derive(Clone, Default)]
struct Access {
    /// The scope and ordering of an atomic access.
    atomic: Option<String>,
    volatile: bool,
    nontemporal: bool,
    /// Each lane has an address of its own, which rules out a scalar instruction.
    per_lane: bool,
}

impl Access {
    fn atomic(scope: Scope, ordering: &str) -> Self {
        Access { atomic: Some(scope.with(ordering)), ..Access::default() }
    }

    fn load(&self, file: &mut TestFile, name: &str, space: Space) {
        let mut parameters = format!("{} %object", space.pointer);
        let mut body = self.instructions("%old = load", "i32", space);
        keep_old_value(space, &mut parameters, &mut body);
        file.kernel(name, &parameters, &body);
    }

    fn store(&self, file: &mut TestFile, name: &str, space: Space) {
        let parameters = format!("{} %object, i32 %value", space.pointer);
        file.kernel(name, &parameters, &self.instructions("store", "i32 %value", space));
    }

    fn instructions(&self, opcode: &str, operand: &str, space: Space) -> Vec<String> {
        let pointer = space.pointer;
        let mut body = Vec::new();
        let mut address = "%object";
        if self.per_lane {
            body.push("%lane = call i32 @llvm.amdgcn.workitem.id.x()".to_owned());
            body.push(format!(
                "%element = getelementptr inbounds i32, {pointer} %object, i32 %lane"
            ));
            address = "%element";
        }
        let (atomic, ordering) = match &self.atomic {
            Some(ordering) => (" atomic", format!(" {ordering}")),
            None => ("", String::new()),
        };
        let volatile = if self.volatile { " volatile" } else { "" };
        let hint = if self.nontemporal { ", !nontemporal !0" } else { "" };
        body.push(format!(
            "{opcode}{atomic}{volatile} {operand}, {pointer} {address}{ordering}, align 4{hint}"
        ));
        body
    }

    /// Adds a load and a store, each with one address for all lanes and with one for each lane.
    fn in_every_shape(self, file: &mut TestFile, kind: &str, space: Space) {
        for (per_lane, addressing) in [(false, "uniform"), (true, "per_lane")] {
            let access = Access { per_lane, ..self.clone() };
            let name = format!("{}_{kind}_{addressing}", space.name);
            access.load(file, &format!("{name}_load"), space);
            access.store(file, &format!("{name}_store"), space);
        }
    }
}

const LANE_ID: &str = "declare i32 @llvm.amdgcn.workitem.id.x()";

fn volatile(llvm: Llvm, space: Space) -> TestFile {
    let subject = format!("Volatile accesses to {} memory, plain and atomic.", space.name);
    let mut file = new_file(llvm, &format!("{}-volatile", space.name), Some(space), &subject);
    Access { volatile: true, ..Access::default() }.in_every_shape(&mut file, "volatile", space);
    for scope in ["workgroup", "agent"].map(Scope::of) {
        let name = format!("{}_volatile_{}", space.name, scope.name());
        let access = |ordering| Access { volatile: true, ..Access::atomic(scope, ordering) };
        access("acquire").load(&mut file, &format!("{name}_acquire_load"), space);
        access("release").store(&mut file, &format!("{name}_release_store"), space);
    }
    file.item(LANE_ID);
    file
}

fn nontemporal(llvm: Llvm, space: Space) -> TestFile {
    let subject = format!("Nontemporal accesses to {} memory, plain and volatile.", space.name);
    let mut file = new_file(llvm, &format!("{}-nontemporal", space.name), Some(space), &subject);
    for (volatile, kind) in [(false, "nontemporal"), (true, "nontemporal_volatile")] {
        let access = Access { volatile, nontemporal: true, ..Access::default() };
        access.in_every_shape(&mut file, kind, space);
    }
    file.item(LANE_ID);
    file.item("!0 = !{i32 1}");
    file
}

/// Fences at every scope and ordering, for all of memory or tagged for `only` one address space.
fn fences(llvm: Llvm, only: Option<Space>) -> TestFile {
    let (name, subject, tag) = match only {
        None => ("fence".to_owned(), "all of", ""),
        Some(space) => (format!("fence-{}", space.name), space.name, ", !mmra !0"),
    };
    let subject = format!("Fences that order {subject} memory, at every scope and ordering.");
    let mut file = new_file(llvm, &name, only, &subject);
    for scope in Scope::all() {
        for ordering in FENCE_ORDERINGS {
            let name = format!("{}_{ordering}_fence", scope.name());
            file.kernel(&name, "", &[format!("fence {}{tag}", scope.with(ordering))]);
        }
    }
    if let Some(space) = only {
        file.item(&format!("!0 = !{{!\"amdgpu-synchronize-as\", !\"{}\"}}", space.name));
    }
    file
}
