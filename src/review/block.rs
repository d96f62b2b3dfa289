//! What one RUN line expects of one function, read as instructions.

use std::rc::Rc;

use filecheck::Kind;
use testfile::expected::Check;

use super::form::{Form, Forms, repeats};
use super::target::{Class, Count, Dialect, Input, Instruction, Origin, Purpose};

pub struct Block<'c, 't> {
    pub lines: Vec<Line<'c, 't>>,
    pub dialect: Dialect,
    origin: &'c Origin,
    pub input: &'c Input<'t>,
}

/// A check with what is known of it.
pub struct Line<'c, 't> {
    pub check: &'c Check<'t>,
    pub form: Rc<Form>,
    /// Its row in a side-by-side diff.
    pub row: usize,
}

/// How much of its function a block spells out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// An instruction that it does not mention may be there all the same.
    Part,
    Whole,
}

/// One counter of a wait.
#[derive(Clone, Copy)]
pub struct Wait<'b> {
    /// The index of its line.
    pub line: usize,
    pub what: &'b Count,
    pub purpose: Purpose,
}

/// One item of a block's ordering.
pub enum Step<'b> {
    /// An access or a fence.
    Instruction(&'b Instruction),
    /// The waits that order memory before the next instruction, by counter.
    Waits(Vec<&'b Count>),
}

impl<'c, 't> Block<'c, 't> {
    pub fn new(
        checks: &[&'c Check<'t>],
        origin: &'c Origin,
        input: &'c Input<'t>,
        forms: &mut Forms<'t>,
    ) -> Self {
        let dialect = origin.dialect(checks);
        let line =
            |&check: &&'c Check<'t>| Line { check, form: forms.of(check.pattern, dialect), row: 0 };
        Self { lines: checks.iter().map(line).collect(), dialect, origin, input }
    }

    pub fn extent(&self) -> Extent {
        let [label, first, rest @ ..] = &self.lines[..] else {
            return Extent::Part;
        };
        let has_start = first.check.kind == Kind::Next
            || first.check.pattern.windows(5).any(|it| it == b"%bb.0");
        let has_no_gaps =
            rest.iter().all(|line| matches!(line.check.kind, Kind::Next | Kind::Empty));
        if label.check.kind == Kind::Label && has_start && has_no_gaps {
            Extent::Whole
        } else {
            Extent::Part
        }
    }

    /// How many instructions it expects.
    pub fn size(&self) -> usize {
        let code = self.lines.iter().filter(|line| line.instruction().class.is_code());
        code.map(|line| repeats(line.check.kind)).sum()
    }

    /// Whether the function or its code asks for any ordering.
    pub fn synchronises(&self) -> bool {
        let is_ordered = |line: &Line| {
            line.instruction().is_ordered() && line.instruction().class != Class::Wait
        };
        self.input.demand.anything || self.lines.iter().any(is_ordered)
    }

    /// Its waits, in order. Only of a whole function can it be told what is in flight.
    pub fn waits(&self, extent: Extent) -> Vec<Wait<'_>> {
        let mut waits = Vec::new();
        for (line, Line { check, form, .. }) in self.lines.iter().enumerate() {
            for what in (0..repeats(check.kind)).flat_map(|_| &form.instruction.counts) {
                waits.push(Wait { line, what, purpose: Purpose::Register });
            }
        }
        if !waits.iter().any(|wait| wait.what.counter.may_order) || !self.synchronises() {
            return waits;
        }
        let simulated = (extent == Extent::Whole).then(|| {
            let lines = self.lines.iter().map(|line| match line.check.kind {
                Kind::Label => (&b""[..], line.instruction()),
                _ => (line.check.pattern, line.instruction()),
            });
            self.origin.purposes(&lines.collect::<Vec<_>>(), self.input)
        });
        let simulated = simulated.flatten().filter(|purposes| purposes.len() == waits.len());
        for (index, wait) in waits.iter_mut().enumerate().filter(|it| it.1.what.counter.may_order) {
            let assumed = Purpose::Ordering { deadline: wait.line, source: Some(wait.line) };
            wait.purpose = simulated.as_ref().map_or(assumed, |purposes| purposes[index]);
        }
        self.demote_repeats(&mut waits);
        waits
    }

    /// Of the waits on one counter between two instructions, only the strictest orders.
    fn demote_repeats(&self, waits: &mut [Wait]) {
        let steps: Vec<usize> =
            (0..self.lines.len()).filter(|&at| self.lines[at].is_anchor()).collect();
        let gap = |wait: &Wait| steps.partition_point(|&at| Some(at) < wait.deadline());
        let mut order: Vec<usize> = (0..waits.len()).filter(|&at| waits[at].orders()).collect();
        order.sort_by_key(|&at| (gap(&waits[at]), waits[at].what.counter, waits[at].what.count));
        let key = |wait: &Wait| (gap(wait), wait.what.counter);
        let repeats = order.windows(2).filter(|it| key(&waits[it[0]]) == key(&waits[it[1]]));
        for at in repeats.map(|it| it[1]).collect::<Vec<_>>() {
            waits[at].purpose = Purpose::Idle;
        }
    }

    /// Its accesses and fences, and the waits that order them.
    pub fn steps(&self) -> Vec<Step<'_>> {
        let mut waits = self.waits(self.extent());
        waits.retain(Wait::orders);
        waits.sort_by_key(Wait::deadline);
        let (mut steps, mut waits) = (Vec::new(), &waits[..]);
        let mut wait_until = |line: usize, steps: &mut Vec<_>| {
            let due;
            (due, waits) = waits.split_at(waits.partition_point(|it| it.deadline() <= Some(line)));
            let mut counts: Vec<&Count> = due.iter().map(|wait| wait.what).collect();
            counts.sort_by_key(|it| (it.counter, it.count));
            counts.dedup_by_key(|it| it.counter);
            steps.extend((!counts.is_empty()).then_some(Step::Waits(counts)));
        };
        let synchronises = self.synchronises();
        for (index, line) in self.lines.iter().enumerate() {
            let class = line.instruction().class;
            if line.is_anchor() && class.is_ordering() && (synchronises || class != Class::Wait) {
                wait_until(index, &mut steps);
                steps.extend(
                    (0..repeats(line.check.kind)).map(|_| Step::Instruction(line.instruction())),
                );
            }
        }
        wait_until(usize::MAX, &mut steps);
        steps
    }
}

impl Line<'_, '_> {
    pub fn instruction(&self) -> &Instruction {
        &self.form.instruction
    }

    /// Whether waits are placed against it. A wait that names no counter is such a line itself.
    pub fn is_anchor(&self) -> bool {
        let instruction = self.instruction();
        instruction.class.is_step() && instruction.counts.is_empty() && repeats(self.check.kind) > 0
    }
}

impl Wait<'_> {
    /// The line before which it orders memory, if it does.
    pub fn deadline(&self) -> Option<usize> {
        match self.purpose {
            Purpose::Ordering { deadline, .. } => Some(deadline),
            _ => None,
        }
    }

    pub fn orders(&self) -> bool {
        self.deadline().is_some()
    }
}
