//! The blocks of a function, and the orders in which their operations can run.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};
use testfile::ir::syntax;

use super::{Module, Operation};
use crate::amdgpu::order::{reverse_post_order, unavoidable};

/// The intrinsics that end a wave without a branch in the IR.
const EARLY_ENDS: &[&str] = &["kill", "demote", "trap", "endpgm"];

/// How many orders of a function's blocks are tried: enough for five branches with two arms.
pub const ORDER_LIMIT: usize = 32;

/// A bit for each block that has operations.
pub type BlockSet = u128;

/// One instruction or label, with its line number.
pub type Statement<'a> = (usize, &'a [u8]);

/// A function's operations in the order of the text, and the graph of its blocks.
pub struct Body<'a> {
    pub operations: Vec<Operation<'a>>,
    successors: Vec<Vec<usize>>,
    may_end_early: bool,
}

impl<'a> Body<'a> {
    pub fn parse(statements: &[Statement<'a>], module: &Module<'a>) -> Self {
        let mut labels = FxHashMap::default();
        let mut targets = vec![Vec::new()];
        let mut instructions = Vec::new();
        for &(line, mut code) in statements {
            let label = syntax::name(code);
            if let Some(rest) = code[label.len()..].strip_prefix(b":") {
                if !instructions.is_empty() {
                    targets.push(Vec::new());
                }
                labels.insert(label, targets.len() - 1);
                code = rest.trim_ascii_start();
            }
            if !code.is_empty() {
                let block = targets.len() - 1;
                targets[block].extend(syntax::names_after(code, "label %"));
                instructions.push((line, block, code));
            }
        }
        // A block without a label is numbered implicitly, and is here part of the one before it.
        let resolve = |names: &Vec<&[u8]>| {
            names.iter().filter_map(|name| labels.get(name).copied()).collect()
        };
        Self {
            operations: read_operations(&instructions, module),
            successors: targets.iter().map(resolve).collect(),
            may_end_early: instructions
                .iter()
                .flat_map(|(.., code)| syntax::names_after(code, "@llvm."))
                .any(|name| EARLY_ENDS.iter().any(|end| name.ends_with(end.as_bytes()))),
        }
    }

    /// Drops unreachable operations and sorts the others by control flow. Returns, for each block
    /// with operations in that order, the set of such blocks that lead to it without looping.
    pub fn sort(&mut self) -> Option<Vec<BlockSet>> {
        let count = self.successors.len();
        let order = reverse_post_order(count, |block| self.successors[block].iter().copied());
        let mut rank = vec![None; count];
        for (position, &block) in order.iter().enumerate() {
            rank[block] = Some(position);
        }
        self.operations.retain(|operation| rank[operation.block].is_some());
        self.operations.sort_by_key(|operation| rank[operation.block]);

        let always = unavoidable(count, &order, |block| self.successors[block].iter().copied());
        for operation in &mut self.operations {
            operation.is_unconditional =
                !self.may_end_early && rank[operation.block].is_some_and(|rank| always[rank]);
        }

        let busy: FxHashSet<usize> = self.operations.iter().map(|op| op.block).collect();
        let mut reached_from = vec![0; count];
        let mut earlier = Vec::new();
        for block in order {
            let mut leading: BlockSet = reached_from[block];
            if busy.contains(&block) {
                let itself = BlockSet::checked_shl(1, earlier.len() as u32)?;
                earlier.push(leading);
                leading |= itself;
            }
            for &next in &self.successors[block] {
                reached_from[next] |= leading;
            }
        }
        Some(earlier)
    }
}

/// Adds to `orders` each way to continue `chosen` that keeps every block after its `earlier` ones.
pub fn permute(earlier: &[BlockSet], chosen: &mut Vec<usize>, orders: &mut Vec<Vec<usize>>) {
    if chosen.len() == earlier.len() {
        orders.push(chosen.clone());
    }
    let placed: BlockSet = chosen.iter().map(|block| 1 << block).sum();
    for (block, needs) in earlier.iter().enumerate() {
        if placed & 1 << block == 0 && needs & !placed == 0 && orders.len() <= ORDER_LIMIT {
            chosen.push(block);
            permute(earlier, chosen, orders);
            chosen.pop();
        }
    }
}

/// Reads backwards, so as to know at each result whether a later `ret` or `store` depends on it.
fn read_operations<'a>(
    instructions: &[(usize, usize, &'a [u8])],
    module: &Module<'a>,
) -> Vec<Operation<'a>> {
    let has_alloca = instructions.iter().any(|(.., code)| code.contains_str("alloca "));
    let mut used = FxHashSet::default();
    let mut operations = Vec::new();
    for &(line, block, code) in instructions.iter().rev() {
        let (result, instruction) = match code.strip_prefix(b"%") {
            Some(rest) => {
                let (name, rest) = rest.split_at(syntax::name(rest).len());
                (Some(name), rest.trim_start_with(|c| c == '=' || c.is_ascii_whitespace()))
            }
            None => (None, code),
        };
        let is_used = result.is_some_and(|name| used.contains(name));
        // Arithmetic could fold a use away, and a store to the stack may be removed.
        match syntax::name(instruction) {
            b"store" if has_alloca && instruction.contains_str("addrspace(5)") => {}
            b"ret" | b"store" => used.extend(syntax::names_after(instruction, "%")),
            b"extractvalue" | b"bitcast" | b"zext" | b"sext" | b"getelementptr" if is_used => {
                used.extend(syntax::names_after(instruction, "%"));
            }
            _ => {}
        }
        if let Some(mut operation) = Operation::parse(code, instruction, module) {
            (operation.line, operation.block, operation.is_used) = (line, block, is_used);
            operations.push(operation);
        }
    }
    operations.reverse();
    operations
}
