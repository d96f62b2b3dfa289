//! The two suites about `atomicrmw fadd`, which only some targets have an instruction for.
//!
//! `suites/atomic-fadd` checks the assembly, and `suites/atomic-expand` the IR that leads to it.

use super::ir::{self, FLAT, HSA, SPACES, Scope, Space, TestFile, Usage};

#[derive(Clone, Copy)]
struct Type {
    name: &'static str,
    ir: &'static str,
    bytes: u32,
}

const TYPES: [Type; 3] = [
    Type { name: "f32", ir: "float", bytes: 4 },
    Type { name: "f64", ir: "double", bytes: 8 },
    Type { name: "v2f16", ir: "<2 x half>", bytes: 4 },
];

const ASSEMBLY_CPUS: [&str; 7] =
    ["gfx900", "gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"];
const EXPANSION_CPUS: [&str; 4] = ["gfx908", "gfx90a", "gfx942", "gfx1100"];

/// The promises without which most native instructions would give a wrong result.
const RELAXED: &str = ", !amdgpu.no.fine.grained.memory !0, !amdgpu.ignore.denormal.mode !0";

pub fn files() -> Vec<TestFile> {
    SPACES.map(assembly).into_iter().chain(TYPES.map(expansion)).collect()
}

fn assembly(space: Space) -> TestFile {
    let mut file = TestFile::new(
        format!("atomic-fadd/{}.ll", space.name),
        &ASSEMBLY_CPUS.map(|cpu| ir::llc(HSA, cpu, &[], &cpu.to_uppercase())),
        &format!(
            "Which targets have a native fadd on {} memory, with and without a result.",
            space.name
        ),
    );
    for ty in TYPES {
        let name = format!("{}_{}", space.name, ty.name);
        add_functions(&mut file, &name, space, ty, Scope::of("agent"), RELAXED);
    }
    file.item("!0 = !{}");
    file
}

fn expansion(ty: Type) -> TestFile {
    let mut file = TestFile::new(
        format!("atomic-expand/flat-fadd-{}.ll", ty.name),
        &EXPANSION_CPUS.map(|cpu| ir::atomic_expand(cpu, &cpu.to_uppercase())),
        "A flat fadd stays native, becomes a cmpxchg loop, or is split by address space.",
    );
    let not_private = format!("{RELAXED}, !noalias.addrspace !1");
    for scope in ["agent", "system"].map(Scope::of) {
        for (kind, promises) in
            [("strict", ""), ("relaxed", RELAXED), ("not_private", &not_private)]
        {
            let name = format!("flat_{}_{}_{kind}", ty.name, scope.name());
            add_functions(&mut file, &name, FLAT, ty, scope, promises);
        }
    }
    file.item("!0 = !{}\n!1 = !{i32 5, i32 6}");
    file
}

/// Adds one function that uses the result of the fadd, and one that does not.
fn add_functions(
    file: &mut TestFile,
    name: &str,
    space: Space,
    ty: Type,
    scope: Scope,
    promises: &str,
) {
    let operands = format!("{} %object, {} %value", space.pointer, ty.ir);
    let ordering = scope.with("seq_cst");
    let body =
        [format!("%old = atomicrmw fadd {operands} {ordering}, align {}{promises}", ty.bytes)];
    for usage in Usage::BOTH {
        file.function(&format!("{name}_{}", usage.name()), &operands, &body, ty.ir, usage);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// N is a native instruction and C a cmpxchg loop. `N/C` is native only when the result is
    /// unused, and `*` is behind a run-time test of the address space.
    const SUPPORT: &str = "\
              gfx900  gfx908  gfx90a  gfx942  gfx1030 gfx1100 gfx1200
global_f32    C       N/C     N       N       C       N       N
global_f64    C       C       N       N       C       C       C
global_v2f16  C       N/C     N       N       C       C       N
flat_f32      C       N*/C    N*      N       C       N       N
flat_f64      C*      C*      N*      N*      C*      C*      C*
flat_v2f16    C       C       C       N       C       C       N
local_f32     N       N       N       N       N       N       N
local_f64     C       C       N       N       C       C       C
local_v2f16   C       C       C       N       C       C       N";

    fn committed(path: &str) -> String {
        std::fs::read_to_string(crate::suites::directory().join(path)).unwrap()
    }

    /// The check lines of `function` under the prefix of `cpu`.
    fn block(text: &str, function: &str, cpu: &str) -> String {
        let (_, body) = text.split_once(&format!(" @{function}(")).unwrap();
        let (body, _) = body.split_once("\n}\n").unwrap();
        let prefix = format!("; {}", cpu.to_uppercase());
        body.lines().filter(|line| line.starts_with(&prefix)).collect()
    }

    fn lowering(assembly: &str) -> String {
        let has = |words: &[&str]| words.iter().any(|word| assembly.contains(word));
        let native = has(&["atomic_add_f", "atomic_pk_add_f", "ds_add_", "ds_pk_add_"]);
        let form = match (native, has(&["cmpswap", "ds_cmpst"])) {
            (true, false) => "N",
            (false, true) => "C",
            _ => panic!("expected either a native fadd or a loop: {assembly}"),
        };
        let split = has(&["src_shared_base", "src_private_base"]);
        format!("{form}{}", if split { "*" } else { "" })
    }

    #[test]
    fn the_checks_of_atomic_fadd_hold_the_support_table() {
        let mut table = vec![ASSEMBLY_CPUS.map(String::from).to_vec()];
        for space in SPACES {
            let text = committed(&format!("atomic-fadd/{}.ll", space.name));
            for ty in TYPES {
                let name = format!("{}_{}", space.name, ty.name);
                let cells = ASSEMBLY_CPUS.map(|cpu| {
                    let function = |usage: Usage| format!("{name}_{}", usage.name());
                    let [unused, used] =
                        Usage::BOTH.map(|usage| lowering(&block(&text, &function(usage), cpu)));
                    if unused == used { used } else { format!("{unused}/{used}") }
                });
                table.push([name].into_iter().chain(cells).collect());
            }
        }
        let expected: Vec<Vec<&str>> =
            SUPPORT.lines().map(|row| row.split_whitespace().collect()).collect();
        assert_eq!(table, expected);
    }

    #[test]
    fn the_checks_of_atomic_expand_hold_all_three_forms() {
        let text = committed("atomic-expand/flat-fadd-f32.ll");
        let expansion = |cpu| block(&text, "flat_f32_agent_relaxed_ret", cpu);
        assert!(expansion("gfx908").contains("cmpxchg ptr "));
        for part in ["is.shared", "is.private", "atomicrmw fadd ptr addrspace(1) "] {
            assert!(expansion("gfx90a").contains(part), "{part}");
        }
        for cpu in ["gfx942", "gfx1100"] {
            assert!(expansion(cpu).contains("atomicrmw fadd ptr [[OBJECT]]"), "{cpu}");
        }
    }
}
