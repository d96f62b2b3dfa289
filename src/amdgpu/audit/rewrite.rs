//! Holds the atomics in opt's output against those of its input.
//!
//! LangRef's rules for optimisers apply: a pass may expand an atomic or make it stronger, and
//! may give its ordering to fences, but no other thread may be able to tell.

use bstr::ByteSlice;

use super::passes::Freedom;
use super::reason::Reason;
use crate::amdgpu::ir::{Atomicity, Function, Kind, Operation, Ordering, Scope, Space};
use crate::amdgpu::model::Rule;
use crate::amdgpu::program::AsmLine;

/// Something that an atomic had, and its counterpart lacks.
pub struct Loss<'a> {
    pub rule: Rule,
    pub original: &'a Operation<'a>,
    /// The index of the counterpart's line.
    pub line: Option<usize>,
    pub missing: String,
    pub is_warning: bool,
}

/// The atomics of an output, and for each the original that it stands for. A pass may add fences,
/// and the load that a cmpxchg loop starts from.
type Counterparts<'a, 'o> = [(&'o Operation<'o>, Option<&'a Operation<'a>>)];

pub fn judge<'a>(
    function: &'a Function<'a>,
    lines: &[AsmLine<'_>],
    freedom: Freedom,
) -> Result<Vec<Loss<'a>>, Reason> {
    let mut originals: Vec<_> =
        function.operations.iter().filter(|it| it.is_atomic_instruction()).collect();
    originals.sort_by_key(|operation| operation.line);
    let parsed: Vec<_> = lines
        .iter()
        .enumerate()
        .filter_map(|(index, line)| Operation::printed(index, line.text))
        .collect();
    let mut outputs: Vec<_> = parsed.iter().filter(|it| it.is_atomic_instruction()).collect();
    // Only one thread sees private memory, so an atomic there may become plain.
    if outputs.len() < originals.len() && originals.iter().any(|it| it.space == Space::Private) {
        originals.retain(|it| it.space != Space::Private);
        outputs.retain(|it| it.space != Space::Private);
    }
    if outputs.iter().any(|it| it.text.contains_str("{{") && atomicity(it).scope == Scope::Unknown)
    {
        return Err(Reason::PartialChecks);
    } else if originals.iter().any(|it| atomicity(it).scope == Scope::Unknown) {
        return Err(Reason::UndocumentedOperation);
    }

    let Some(counterparts) = pair(&originals, &outputs) else {
        let is_call = |line: &AsmLine<'_>| {
            line.text.contains_str("call ") && line.text.contains_str("atomic")
        };
        let lost =
            originals.iter().find(|it| !outputs.iter().any(|output| may_stand_for(output, it)));
        return match lost {
            _ if lines.iter().any(is_call) => Err(Reason::BecameCall),
            _ if freedom != Freedom::Rewrite => Err(Reason::PassMayRemove),
            Some(original) => {
                Ok(vec![Loss::of(Rule::AtomicKept, original, None, "an atomic instruction".into())])
            }
            None => Err(Reason::Unmatched),
        };
    };
    let casts_pointers =
        lines.iter().any(|line| line.text.contains_str("addrspacecast")) || function.casts_pointers;
    let mut losses = Vec::new();
    for (index, &(output, original)) in counterparts.iter().enumerate() {
        let Some(original) =
            original.filter(|it| (it.space, output.space) != (Space::Private, Space::Private))
        else {
            continue;
        };
        let mut lose =
            |rule, missing| losses.push(Loss::of(rule, original, Some(output.line), missing));
        let (old, new) = (atomicity(original), atomicity(output));
        let became_load = original.kind == Kind::Rmw && output.kind == Kind::Load;
        if became_load {
            lose(Rule::RmwBecameLoad, "an atomic write; the rmw became a load".into());
        }
        if !(became_load && old.ordering.releases(Kind::Rmw))
            && let Some(ordering) = lost_ordering(original, &counterparts, index)
        {
            lose(Rule::OrderingKept, ordering);
        }
        if !new.reaches(old) {
            lose(Rule::ScopeKept, "the scope of the original".into());
        }
        // gfx1250 reaches private memory atomically through a generic pointer.
        let is_cast = matches!(
            (original.space, output.space),
            (Space::Generic, _) | (Space::Private, Space::Generic)
        );
        if output.space != original.space && !(is_cast && casts_pointers) {
            lose(Rule::AddressSpaceKept, "the address space of the original".into());
        }
        if original.volatile && !output.volatile {
            lose(Rule::VolatileKept, "`volatile`".into());
        }
    }
    // Only a test that the pass added tells of an expansion, and only while the blocks keep their order.
    if freedom == Freedom::Rewrite && !function.tests_pointers {
        losses.extend(lost_arms(&counterparts, lines));
    }
    // A pass that moves code may have put two atomics in another order.
    let is_elsewhere = |loss: &Loss<'_>| {
        let count =
            |list: &[&Operation<'_>]| list.iter().filter(|it| is_same(it, loss.original)).count();
        count(&outputs) >= count(&originals)
    };
    let may_be_legal = |loss: &Loss<'_>| match freedom {
        Freedom::Rewrite => false,
        Freedom::Remove => is_elsewhere(loss),
        Freedom::Weaken => true,
    };
    match losses.first().is_some_and(may_be_legal) {
        true => Err(Reason::PassMayRemove),
        false => Ok(losses),
    }
}

impl<'a> Loss<'a> {
    fn of(rule: Rule, original: &'a Operation<'a>, line: Option<usize>, missing: String) -> Self {
        let is_warning =
            rule == Rule::RmwBecameLoad && !atomicity(original).ordering.releases(Kind::Rmw);
        Self { rule, original, line, missing, is_warning }
    }
}

fn atomicity(operation: &Operation<'_>) -> Atomicity {
    operation.atomic.unwrap_or(Atomicity::UNKNOWN)
}

fn is_same(a: &Operation<'_>, b: &Operation<'_>) -> bool {
    (a.kind, a.space, a.atomic, a.volatile) == (b.kind, b.space, b.atomic, b.volatile)
}

fn may_stand_for(output: &Operation<'_>, original: &Operation<'_>) -> bool {
    match (original.kind, output.kind) {
        (Kind::Load | Kind::Store, Kind::Rmw) | (Kind::Rmw, Kind::Load) => true,
        (old, new) => old == new,
    }
}

/// Pairs the two lists in order, if they fit.
fn pair<'a, 'o>(
    originals: &[&'a Operation<'a>],
    outputs: &[&'o Operation<'o>],
) -> Option<Vec<(&'o Operation<'o>, Option<&'a Operation<'a>>)>> {
    let mut spare = outputs.len().checked_sub(originals.len())?;
    let mut remaining = originals.iter().copied().peekable();
    let mut counterparts = Vec::new();
    for (index, &output) in outputs.iter().enumerate() {
        let next = remaining.peek().copied();
        let starts_loop =
            output.kind == Kind::Load && outputs.get(index + 1).is_some_and(|it| it.is_cmpxchg);
        let may_be_added = output.kind == Kind::Fence || starts_loop;
        if spare > 0 && may_be_added && next.is_none_or(|next| next.kind != output.kind) {
            spare -= 1;
            counterparts.push((output, None));
            continue;
        }
        let original = next.filter(|original| may_stand_for(output, original))?;
        counterparts.push((output, Some(original)));
        // A flat atomic may test its address, and have an instruction for LDS before the global one.
        let has_second_arm = original.space == Space::Generic && output.space == Space::Local;
        match spare > 0 && has_second_arm {
            true => spare -= 1,
            false => drop(remaining.next()),
        }
    }
    remaining.next().is_none().then_some(counterparts)
}

/// A flat atomic that comes to test its address needs an atomic for global memory, and one for LDS
/// if it tests for that. The arm for private memory is plain.
fn lost_arms<'a>(counterparts: &Counterparts<'a, '_>, lines: &[AsmLine<'_>]) -> Vec<Loss<'a>> {
    let paired: Vec<_> = counterparts.iter().filter_map(|&(arm, it)| Some((arm, it?))).collect();
    let (mut losses, mut start) = (Vec::new(), 0);
    for arms in paired.chunk_by(|a, b| std::ptr::eq(a.1, b.1)) {
        let (first, original) = arms[0];
        let tests =
            |name: &str| lines[start..first.line].iter().any(|it| it.text.contains_str(name));
        let reaches =
            |space| arms.iter().any(|(arm, _)| [space, Space::Generic].contains(&arm.space));
        for (test, space, name) in [
            ("@llvm.amdgcn.is.shared(", Space::Local, "LDS"),
            ("@llvm.amdgcn.is.", Space::Global, "global memory"),
        ] {
            if original.space == Space::Generic && !reaches(space) && tests(test) {
                let missing = format!("an atomic instruction for {name}");
                losses.push(Loss::of(Rule::AtomicKept, original, None, missing));
            }
        }
        start = arms[arms.len() - 1].0.line;
    }
    losses
}

/// The ordering of `original`, if the counterpart at `index` and the fences added around it lack it.
fn lost_ordering(
    original: &Operation<'_>,
    counterparts: &Counterparts<'_, '_>,
    index: usize,
) -> Option<String> {
    let output = counterparts[index].0;
    let (old, new) = (atomicity(original), atomicity(output));
    let strongest_fence = |added: &mut dyn Iterator<
        Item = &(&Operation<'_>, Option<&Operation<'_>>),
    >,
                           wanted: fn(Ordering, Kind) -> bool| {
        let added = added.take_while(|(_, original)| original.is_none());
        let fences = added.filter(|(it, _)| it.kind == Kind::Fence).map(|(it, _)| atomicity(it));
        fences
            .filter(|it| it.reaches(old) && wanted(it.ordering, Kind::Fence))
            .map(|it| it.ordering)
            .max()
    };
    let before = strongest_fence(&mut counterparts[..index].iter().rev(), Ordering::releases);
    let after = strongest_fence(&mut counterparts[index + 1..].iter(), Ordering::acquires);
    let keeps = |has: Ordering, wanted: Ordering, kind: Kind| {
        let is_seq_cst = [Some(has), before, after].contains(&Some(Ordering::SeqCst));
        (has > Ordering::Unordered || wanted == Ordering::Unordered)
            && (!wanted.releases(kind) || has.releases(Kind::Rmw) || before.is_some())
            && (!wanted.acquires(kind) || has.acquires(Kind::Rmw) || after.is_some())
            && (wanted != Ordering::SeqCst || is_seq_cst)
    };
    // Amendment "failure-ordering": the audit does not prove that a cmpxchg is retried when it
    // fails. So a failure must order as much as the load in the original did.
    let on_failure = match original.kind {
        Kind::Store => Ordering::Unordered,
        _ => old.on_failure,
    };
    if !keeps(new.on_success, old.on_success, original.kind) {
        Some(format!("the ordering `{}`", old.on_success))
    } else if output.is_cmpxchg && !keeps(new.on_failure, on_failure, Kind::Load) {
        Some(format!("the ordering `{on_failure}` when the cmpxchg fails"))
    } else {
        None
    }
}
