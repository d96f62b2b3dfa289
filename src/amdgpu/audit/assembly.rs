//! Holds one function's assembly against every rule: the memory model's, and the data waits.

use super::check::Checker;
use super::compilation::{Compilation, Input};
use super::misorder::Misorder;
use super::reason::Reason;
use super::violation::{Pair, Violation};
use super::{judge, listing};
use crate::amdgpu::ir::{Function, LdsLoads};
use crate::amdgpu::model::{Llvm, Rule, Subtarget};
use crate::amdgpu::program::{AsmLine, FlatReach, Hazard, Hazards, Program};

/// What is certainly wrong with one pair, and why the rest cannot be vouched for, if it cannot.
#[derive(Default)]
pub struct Findings {
    pub violations: Vec<Violation>,
    pub doubt: Option<Reason>,
}

pub fn judge(
    function: &Function<'_>,
    lines: &[AsmLine<'_>],
    compilation: &Compilation<'_>,
    llvm: Llvm,
    pair: impl Fn() -> Pair,
) -> Result<Findings, Reason> {
    let target =
        Subtarget::new(&compilation.llc, function, llvm).ok_or(Reason::UnknownProcessor)?;
    let program = Program::parse(lines).map_err(|_| Reason::UnknownJump)?;
    let mut findings = Findings::default();
    if function.has_audited_operation() && compilation.input == Input::Transformed {
        findings.doubt = Some(Reason::Rewritten);
    } else if function.has_audited_operation() {
        let checker = Checker::new(function, &program, &target);
        match judge::judge(&checker) {
            Ok(judgement) => {
                let mut misorder = Misorder::new(&checker);
                let violation =
                    |fault| Violation::of_fault(pair(), fault, &checker, misorder.of(fault));
                findings.violations.extend(judgement.faults.iter().map(violation));
                findings.doubt = judgement.doubt;
            }
            Err(reason) => findings.doubt = Some(reason),
        }
    }

    let (hazards, doubt) = data_hazards(function, &program, lines, &target, compilation.input);
    let violation = |hazard| Violation::of_hazard(pair(), hazard, function, lines, &target);
    findings.violations.extend(hazards.iter().map(violation));
    if !findings.violations.is_empty() && listing::has_wildcards(lines) {
        return Err(Reason::PartialChecks);
    }
    let hidden = || listing::hides_registers(lines).then_some(Reason::PartialChecks);
    let mixed = (function.lds_loads == LdsLoads::Mixed).then_some(Reason::MixedLdsLoads);
    findings.doubt = findings.doubt.or(doubt).or(mixed).or_else(hidden);
    Ok(findings)
}

/// The hazards that hold whatever the assembly leaves open, and a reason if there may be others.
fn data_hazards(
    function: &Function<'_>,
    program: &Program<'_>,
    lines: &[AsmLine<'_>],
    target: &Subtarget,
    input: Input,
) -> (Vec<Hazard>, Option<Reason>) {
    let find = |flat| Hazards::find(program, lines, target, flat);
    // Before gfx9 a flat instruction may be a global access, which only the IR can tell.
    let has_generic =
        function.has_generic_pointers || input == Input::Transformed && function.casts_pointers;
    let may_reach_lds = !target.has_no_lds() && (target.has_global_instructions || has_generic);
    let mut hazards = find(if may_reach_lds { FlatReach::GlobalOrLds } else { FlatReach::Global });
    let mut doubt = None;
    let may_be_global = !target.has_global_instructions
        && (function.may_access_global || input == Input::Transformed);
    if !hazards.found.is_empty() && may_reach_lds && may_be_global {
        hazards = find(FlatReach::Global);
        doubt = Some(Reason::FlatOrGlobal);
    }
    if function.may_separate_lds && hazards.found.iter().any(|it| it.rule == Rule::LdsLoadWait) {
        hazards.found.retain(|hazard| hazard.rule != Rule::LdsLoadWait);
        doubt = Some(Reason::MayNotAlias);
    }
    (hazards.found, doubt.or(hazards.has_indirect_use.then_some(Reason::IndirectRegister)))
}
