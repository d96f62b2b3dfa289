//! The verdict on one function under one RUN line.

use super::align::{Alignment, Goal, align};
use super::check::{Breach, Checker};
use super::finding::Reason;
use crate::amdgpu::ir::{Function, Operation};
use crate::amdgpu::model::{self, Target, Undocumented};

/// A breach, with the operation and the node at which it was found.
pub struct Fault<'a> {
    pub operation: &'a Operation<'a>,
    pub node: usize,
    pub breach: Breach,
}

/// What is certainly wrong, and why the rest cannot be vouched for, if it cannot.
pub struct Verdict<'a> {
    pub faults: Vec<Fault<'a>>,
    pub doubt: Option<Reason>,
}

/// Why the document says nothing about one of the operations, if that is so.
fn undocumented(function: &Function<'_>, target: &Target) -> Option<Reason> {
    let mut sequences = function
        .operations
        .iter()
        .map(|op| model::sequence(op, op.space, target));
    sequences.find_map(Result::err).map(|gap| match gap {
        Undocumented::Scope => Reason::UndocumentedOperation,
        Undocumented::LdsUnderTgsplit => Reason::LdsUnderTgsplit,
    })
}

/// Judges the likeliest alignment. Its violations stand if it explains every instruction.
/// Otherwise it may be the wrong one, and only what the kindest alignment breaks is certain.
pub fn judge<'a>(checker: &'a Checker<'a>) -> Result<Verdict<'a>, Reason> {
    let Checker {
        function, target, ..
    } = checker;
    let best = |operations, goal| align(checker, operations, goal).ok_or(Reason::TooLarge);
    let likeliest = best(&function.operations, Goal::Likeliest)?;
    let doubt =
        undocumented(function, target).or((!likeliest.is_whole).then_some(Reason::Unmatched));
    let is_certain =
        likeliest.cost.unexplained == 0 && likeliest.is_whole && function.has_one_order;
    if likeliest.cost.broken == 0 || is_certain {
        return Ok(Verdict {
            faults: faults(checker, &likeliest),
            doubt,
        });
    }

    let mut certain = Vec::new();
    if function.has_one_order && likeliest.is_whole {
        certain = faults(checker, &best(&function.operations, Goal::Kindest)?);
    } else {
        for block in function.operations.chunk_by(|a, b| a.block == b.block) {
            if block.iter().any(Operation::is_audited) {
                certain.extend(faults(checker, &best(block, Goal::KindestForPart)?));
            }
        }
    }
    let is_cleared = certain.iter().all(|fault| fault.breach.is_warning);
    Ok(Verdict {
        faults: certain,
        doubt: doubt.or(is_cleared.then_some(Reason::Ambiguous)),
    })
}

fn faults<'a>(checker: &Checker<'_>, alignment: &Alignment<'a>) -> Vec<Fault<'a>> {
    let at_place = |&(operation, node)| {
        let breaches = checker.breaches(operation, node).into_iter();
        breaches.map(move |breach| Fault {
            operation,
            node,
            breach,
        })
    };
    alignment.places.iter().flat_map(at_place).collect()
}
