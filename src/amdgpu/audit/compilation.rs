//! Which FileCheck calls read AMDGPU assembly or IR, or might, and which IR their compiler gets.

use std::collections::BTreeSet;

use testfile::{Command, Feed, Output, Target, ir};

use super::passes::Freedom;
use super::reason::{OutOfScope, Reason};
use super::sed::Edits;
use crate::amdgpu::model::LlcArguments;
use crate::suite::Parsed;

/// A FileCheck call that may read a compiler's output for AMDGPU.
pub struct Compilation<'t> {
    pub feed: &'t Feed,
    pub prefixes: BTreeSet<String>,
    pub llc: LlcArguments,
    pub product: Product,
    pub input: Input,
    /// Why no function can be judged under it.
    pub obstacle: Option<Reason>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Assembly,
    Ir(Freedom),
}

/// What the compiler reads.
#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Test,
    /// The text at this index of the [`EditedTexts`].
    Edited(usize),
    /// The test after another tool, such as opt.
    Transformed,
}

/// The test as each distinct series of seds leaves it.
#[derive(Default)]
pub struct EditedTexts<'t>(Vec<(Vec<&'t Command>, Vec<u8>)>);

impl<'t> EditedTexts<'t> {
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(|(_, text)| &text[..])
    }

    /// What `stages`, which stand before the compiler, make of the test.
    fn input_after(&mut self, stages: &'t [Command], parsed: &Parsed) -> Input {
        let changing: Vec<_> =
            stages.iter().filter(|it| it.output() != Some(Output::Unchanged)).collect();
        if changing.is_empty() {
            return Input::Test;
        } else if let Some(index) = self.0.iter().position(|(seds, _)| *seds == changing) {
            return Input::Edited(index);
        }
        let are_seds = changing.iter().all(|stage| stage.name() == "sed");
        let test = parsed.paths.source.to_string_lossy();
        let Some(edits) = are_seds.then(|| Edits::parse(&changing, &test)).flatten() else {
            return Input::Transformed;
        };
        self.0.push((changing, edits.apply(parsed.source().text)));
        Input::Edited(self.0.len() - 1)
    }
}

impl<'t> Compilation<'t> {
    pub fn new(
        feed: &'t Feed,
        parsed: &Parsed,
        edited: &mut EditedTexts<'t>,
    ) -> Result<Self, OutOfScope> {
        if feed.producers.iter().chain([&feed.checker]).any(|stage| stage.is_negated) {
            return Err(OutOfScope::ExpectedToFail);
        }
        let compiler = feed.compiler().unwrap_or(&feed.checker);
        let position = feed.producers.iter().position(|stage| std::ptr::eq(stage, compiler));
        let (before, after) = match position {
            Some(position) => (&feed.producers[..position], &feed.producers[position + 1..]),
            None => Default::default(),
        };
        let is_foreign = compiler.has_any(&["mtriple"])
            && feed.target.architecture().is_some()
            && !feed.target.is_amdgpu();
        let input =
            if is_foreign { Input::Transformed } else { edited.input_after(before, parsed) };
        // The sed may be there to fill in the module's triple.
        let triple = match input {
            Input::Edited(index) => ir::declared_triple(&edited.0[index].1),
            _ => "",
        };
        let mut target =
            if triple.is_empty() { feed.target.clone() } else { Target::of(compiler, triple) };
        // opt writes its own processor into each function, and that prevails over llc's.
        let mut earlier = before.iter().filter(|stage| stage.output() == Some(Output::Ir));
        target.cpu = earlier.find_map(|opt| opt.value("mcpu")).map_or(target.cpu, str::to_owned);
        let llc = LlcArguments::new(compiler, target);
        let is_for_amdgpu = llc.is_for_amdgpu();
        if !is_for_amdgpu.unwrap_or(llc.may_be_for_amdgpu()) {
            return Err(OutOfScope::OtherTarget);
        }
        let product = match compiler.output().filter(|_| position.is_some()) {
            Some(Output::Ir) if prints_ir(compiler, after) => Product::Ir(Freedom::of(compiler)),
            Some(Output::MachineCode) | None if llc.emits_assembly() => Product::Assembly,
            _ => return Err(OutOfScope::NoAssembly),
        };
        let is_rewritten = after.iter().any(|stage| stage.output() != Some(Output::Unchanged))
            || input == Input::Transformed && product != Product::Assembly;
        let obstacle = if position.is_none() || compiler.tool.is_none() {
            Some(Reason::UnknownTool)
        } else if is_for_amdgpu.is_none() {
            Some(Reason::UnknownTarget)
        } else {
            is_rewritten.then_some(Reason::Rewritten)
        };
        let prefixes = feed.prefixes().iter().cloned().collect();
        Ok(Self { feed, prefixes, llc, product, input, obstacle })
    }

    /// The commands that make its output of the text that [`Self::input`] names.
    pub fn stages_to_reproduce(&self) -> impl Iterator<Item = &'t Command> {
        let compiler = self.feed.compiler();
        let is_needed = move |stage: &&Command| match self.input {
            Input::Transformed => true,
            _ => {
                compiler.is_some_and(|it| std::ptr::eq(it, *stage))
                    || stage.name().starts_with("llvm-dis") && self.product != Product::Assembly
            }
        };
        self.feed.producers.iter().filter(is_needed)
    }

    /// Whether it is sure to be a known compiler for AMDGPU.
    pub fn is_amdgpu(&self) -> bool {
        !matches!(self.obstacle, Some(Reason::UnknownTool | Reason::UnknownTarget))
    }
}

fn prints_ir(opt: &Command, later: &[Command]) -> bool {
    let is_text = opt.is_on("S") || later.iter().any(|stage| stage.name().starts_with("llvm-dis"));
    is_text && !opt.is_on("disable-output")
}
