//! The memory operations of a function, read from the input IR.
//!
//! The audit starts from the IR because assembly alone can look right: an rmw that became a load
//! is a perfectly good load.

mod atomicity;
mod body;
mod memory;
mod module;
mod operation;

use bstr::ByteSlice;
use testfile::ir::{self, syntax};

use body::{Body, ORDER_LIMIT, Statement, permute};

pub use atomicity::{Atomicity, Ordering, Scope};
pub use memory::LdsLoads;
pub use module::Module;
pub use operation::{Kind, Operation, Space};

const KERNELS: &[&str] = &["amdgpu_kernel", "spir_kernel"];

/// The calling conventions whose work-group is one wave, unless an attribute says otherwise.
const ONE_WAVE_SHADERS: &[&str] =
    &["amdgpu_vs", "amdgpu_gs", "amdgpu_ps", "amdgpu_hs", "amdgpu_es", "amdgpu_ls"];

/// What the audit needs of one IR function.
#[derive(Debug)]
pub struct Function<'a> {
    /// Its first line, up to the parameters.
    pub heading: &'a [u8],
    pub cpu: Option<&'a str>,
    pub features: &'a str,
    /// The hardware starts it, with nothing in flight.
    pub is_entry_point: bool,
    /// A shader that returns a value: it ends by running into the next part.
    pub has_epilog: bool,
    /// It has the attribute `"amdgpu-tg-split"`.
    pub splits_work_groups: bool,
    /// How many work-items a work-group can have, if it says.
    pub max_group_size: Option<u32>,
    pub lds_loads: LdsLoads,
    /// The compiler may know that an LDS access and a load into LDS do not alias.
    pub may_separate_lds: bool,
    pub has_generic_pointers: bool,
    /// Some access may be known to be global.
    pub may_access_global: bool,
    /// The reachable operations, in an order in which they can run.
    pub operations: Vec<Operation<'a>>,
    /// The orders of the blocks with operations, where the compiler may swap the arms of a branch.
    /// Empty if there are too many to try.
    block_orders: Vec<Vec<usize>>,
    /// The compiler may see through a cast, and find that a generic pointer is something else.
    pub casts_pointers: bool,
    /// It asks which address space a generic pointer is in.
    pub tests_pointers: bool,
    /// It may access private memory in any order, so such accesses cannot anchor the alignment.
    pub uses_stack: bool,
    /// Inlined code or inline assembly may add atomics that are not among the operations.
    pub may_gain_atomics: bool,
}

impl<'a> Function<'a> {
    /// Reads the definition `source`, which starts on line `first_line`.
    pub fn parse(source: &'a [u8], first_line: usize, module: &Module<'a>) -> Self {
        let lines = (first_line..).zip(ir::code_lines(source));
        let (header, statements) = split_header(lines.filter(|(_, code)| !code.is_empty()));
        let attribute = |key| header.iter().find_map(|line| module.attribute(line, key));
        let mut body = Body::parse(&statements, module);
        let mut block_orders = Vec::new();
        if let Some(earlier) = body.sort() {
            permute(&earlier, &mut Vec::new(), &mut block_orders);
        }
        if block_orders.len() > ORDER_LIMIT {
            block_orders.clear();
        }
        let is_atomic_assembly =
            |code: &[u8]| code.contains_str(" asm ") && code.contains_str("atomic");
        let body_code = || statements.iter().map(|&(_, code)| code);
        let code = || header.iter().copied().chain(body_code());
        let has_convention = |names: &[&str]| {
            let mut words = header.iter().flat_map(|line| syntax::words(line));
            words.any(|word| names.iter().any(|name| name.as_bytes() == word))
        };
        let is_shader = has_convention(ONE_WAVE_SHADERS) || has_convention(&["amdgpu_cs"]);
        let lds_loads = LdsLoads::of(body_code());
        let first = header.first().copied().unwrap_or_default();
        let group_sizes = attribute("\"amdgpu-flat-work-group-size\"");
        Self {
            heading: ir::global_name(first)
                .map_or(first, |(_, rest)| &first[..first.len() - rest.len()]),
            has_epilog: is_shader && !has_convention(&["void"]),
            splits_work_groups: attribute("\"amdgpu-tg-split\"").is_some(),
            max_group_size: match group_sizes {
                Some(sizes) => sizes.split(',').nth(1).and_then(|size| size.trim().parse().ok()),
                None => has_convention(ONE_WAVE_SHADERS).then_some(1),
            },
            lds_loads,
            may_separate_lds: lds_loads != LdsLoads::Absent && code().any(memory::may_separate_lds),
            has_generic_pointers: code().any(memory::has_generic_pointer),
            // A kernel's arguments are in global memory, and so is what they point to.
            may_access_global: has_convention(KERNELS) || code().any(memory::may_access_global),
            cpu: attribute("\"target-cpu\""),
            features: attribute("\"target-features\"").unwrap_or_default(),
            is_entry_point: is_shader || has_convention(KERNELS),
            block_orders,
            casts_pointers: statements.iter().any(|(_, code)| code.contains_str("addrspacecast")),
            tests_pointers: body_code().any(|code| code.contains_str("@llvm.amdgcn.is.")),
            uses_stack: body.operations.iter().any(may_use_stack),
            may_gain_atomics: body.operations.iter().any(|operation| operation.kind == Kind::Call)
                || statements.iter().any(|(_, code)| is_atomic_assembly(code)),
            operations: body.operations,
        }
    }

    /// The operations in each order in which their instructions may follow one another.
    pub fn orders(&self) -> impl Iterator<Item = Vec<&Operation<'a>>> {
        let blocks: Vec<_> = self.operations.chunk_by(|a, b| a.block == b.block).collect();
        let arrange =
            move |order: &Vec<usize>| order.iter().flat_map(|&block| blocks[block]).collect();
        let only_guess = (!self.knows_every_order()).then(|| self.operations.iter().collect());
        self.block_orders.iter().map(arrange).chain(only_guess)
    }

    /// Whether the memory model has anything to say about it.
    pub fn has_audited_operation(&self) -> bool {
        self.operations.iter().any(Operation::is_audited)
    }

    pub fn knows_every_order(&self) -> bool {
        !self.block_orders.is_empty()
    }
}

/// A generic rmw may get an arm for private memory, where it is a plain load and a store.
fn may_use_stack(operation: &Operation<'_>) -> bool {
    match operation.space {
        Space::Private => operation.atomic.is_some() || !operation.is_audited(),
        Space::Generic => operation.kind == Kind::Rmw,
        _ => false,
    }
}

/// Splits a definition at the brace that opens its body.
fn split_header<'a>(
    mut lines: impl Iterator<Item = Statement<'a>>,
) -> (Vec<&'a [u8]>, Vec<Statement<'a>>) {
    let mut header = Vec::new();
    let (mut named, mut parentheses) = (false, 0);
    for (number, code) in lines.by_ref() {
        for (at, byte, _) in syntax::unquoted(code) {
            named |= byte == b'@';
            parentheses += i32::from(byte == b'(') - i32::from(byte == b')');
            if byte == b'{' && named && parentheses == 0 {
                header.push(&code[..at]);
                let first = (number, code[at + 1..].trim_ascii_start());
                return (header, std::iter::once(first).chain(lines).collect());
            }
        }
        header.push(code);
    }
    (header, Vec::new())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Function<'_> {
        Function::parse(
            text.as_bytes(),
            1,
            &Module::parse(&testfile::Source::new(text.as_bytes(), [])),
        )
    }

    #[test]
    fn operations_keep_their_space_scope_and_ordering() {
        let function = parse(
            "define { i32, i1 } @f(\n; CHECK: fence seq_cst {\n ptr addrspace(3) %p) #0 {\n\
             store atomic ptr addrspace(3) %p, ptr @g syncscope(\"agent-one-as\") release, align 4\n\
             %\"a;b\" = cmpxchg weak volatile ptr addrspace(3) %p, i32 0, i32 1 release acquire\n\
             ret { i32, i1 } %\"a;b\"\n}\n\
             attributes #0 = { \"target-cpu\"=\"gfx90a\" }",
        );
        assert_eq!(function.cpu, Some("gfx90a"));
        let [store, cmpxchg] = &function.operations[..] else { panic!("{function:?}") };
        assert_eq!((store.line, store.space), (4, Space::Generic));
        let agent_release = Atomicity {
            ordering: Ordering::Release,
            on_success: Ordering::Release,
            on_failure: Ordering::Monotonic,
            scope: Scope::Agent,
            one_address_space: true,
        };
        assert_eq!(store.atomic, Some(agent_release));
        assert_eq!((cmpxchg.space, cmpxchg.is_used), (Space::Local, true));
        assert_eq!(cmpxchg.atomic.unwrap().ordering, Ordering::AcqRel);
    }

    #[test]
    fn tags_are_found_through_tuples() {
        let function = parse(
            "define void @f() { fence acquire, !mmra !0\n ret void }\n\
             !0 = !{!1, !2}\n!1 = !{!\"a\", !\"b\"}\n!2 = !{!\"as\", !\"local\"}",
        );
        assert!(function.operations[0].has_tag("as", "local"));
        assert!(!function.operations[0].has_tag("b", "as"));
    }

    #[test]
    fn order_follows_control_flow() {
        let chain = parse(
            "define void @f() {\n br label %a\nb: fence acquire\n ret void\n\
             dead: fence seq_cst\n ret void\na: fence release\n br label %b\n}",
        );
        assert_eq!(chain.operations.iter().map(|op| op.line).collect::<Vec<_>>(), [7, 3]);
        assert_eq!(chain.orders().count(), 1);
        let fork = parse(
            "define void @f(i1 %c) {\n br i1 %c, label %a, label %b\n\
             a: fence release\n ret void\nb: fence acquire\n ret void\n}",
        );
        assert_eq!(fork.orders().map(|order| order[0].line).collect::<Vec<_>>(), [3, 5]);
    }
}
