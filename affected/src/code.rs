//! Describing code: its instructions, with each address replaced by what it refers to.

use std::ops::Range;

use iced_x86::{
    Code, Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register,
};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::binary::{Binary, Definition, PointerValue, Role, span};
use crate::data::relative_entries;
use crate::layout::Kind;
use crate::origins::{Anchor, Meant};
use crate::reference::{Description, Image, Link, is_fragment};

/// These take a line number as their third argument, and report a failure.
pub const LINE_REPORTERS: [&[u8]; 2] =
    [b"__assert_fail", b"_ZN4llvm25llvm_unreachable_internalEPKcS1_j"];
/// How far a line number may be from the call that takes it, in instructions.
const LONGEST_REPORT: usize = 16;

pub struct CodeReader<'a> {
    image: &'a Image<'a>,
    /// The functions, stubs and slots through which [`LINE_REPORTERS`] are called.
    reporters: FxHashSet<u64>,
    /// The C run-time code compares this address with itself. It lies in whatever comes next.
    clone_table: Option<u64>,
}

impl<'a> CodeReader<'a> {
    pub fn new(image: &'a Image<'a>) -> Self {
        let binary = image.binary;
        let defined = binary.symbols.iter().filter(|symbol| LINE_REPORTERS.contains(&symbol.name));
        let slots = binary.pointers.iter().filter(|pointer| match pointer.value {
            PointerValue::Symbol { name, .. } => {
                LINE_REPORTERS.contains(&name) && binary.role_at(pointer.at) == Some(Role::Slots)
            }
            PointerValue::Address(_) => false,
        });
        let clone_table = binary.symbols.iter().find(|symbol| symbol.name == b"__TMC_END__");
        Self {
            image,
            reporters: defined.map(|it| it.address).chain(slots.map(|it| it.at)).collect(),
            clone_table: clone_table.map(|symbol| symbol.address),
        }
    }

    /// Also gives a hash of the instructions alone.
    pub fn function(&self, function: &Definition<'_>) -> (Description, u64) {
        let (mut description, instructions) = self.describe(&function.range);
        description.hash.word(function.id);
        (description, instructions)
    }

    /// The code from `start` to the first instruction that does not go on to the next.
    pub fn stub(&self, start: u64) -> Description {
        let binary = self.image.binary;
        let (mut end, mut loaded) = (start, Register::None);
        let mut goes_on = Some(Link::Everything);
        for instruction in decoder(binary.bytes_from(start), start) {
            if binary.function_at(instruction.ip()).is_some() {
                break;
            }
            end = instruction.next_ip();
            let is_load = instruction.mnemonic() == Mnemonic::Mov;
            match instruction.flow_control() {
                _ if is_load && instruction.is_ip_rel_memory_operand() => {
                    loaded = instruction.op0_register();
                    continue;
                }
                // It may be a jump table, of which nothing is known.
                FlowControl::IndirectBranch
                    if !instruction.is_ip_rel_memory_operand()
                        && (loaded == Register::None || instruction.op0_register() != loaded) => {}
                FlowControl::IndirectBranch
                | FlowControl::UnconditionalBranch
                | FlowControl::Return
                | FlowControl::Exception => goes_on = None,
                _ if matches!(instruction.mnemonic(), Mnemonic::Hlt | Mnemonic::Int3) => {
                    goes_on = None
                }
                _ => continue,
            }
            break;
        }
        let (mut description, _) = self.describe(&(start..end));
        description.links.extend(goes_on);
        description
    }

    fn describe(&self, range: &Range<u64>) -> (Description, u64) {
        let original = self.image.binary.bytes(range);
        let anchors = self.image.anchors_in(range);
        let (mut bytes, mut description) = (original.to_vec(), Description::default());
        let mut guessed = Vec::new();
        let (mut decoder, mut instruction) = (decoder(original, range.start), Instruction::new());
        while decoder.can_decode() {
            let start = decoder.position();
            decoder.decode_out(&mut instruction);
            let (offset, width) = if instruction.is_invalid() {
                description.links.push(Link::Everything);
                continue;
            } else if instruction.op0_kind() == OpKind::NearBranch64 {
                if self.is_within(range, instruction.near_branch64()) {
                    continue;
                }
                self.image.refer_to_code(&mut description, instruction.near_branch64());
                let fields = decoder.get_constant_offsets(&instruction);
                (fields.immediate_offset(), fields.immediate_size())
            } else if instruction.is_ip_rel_memory_operand() {
                let offset = decoder.get_constant_offsets(&instruction).displacement_offset();
                let field = instruction.ip() + offset as u64;
                let target = instruction.ip_rel_memory_address();
                let first = anchors.partition_point(|anchor| anchor.field < field);
                if anchors.get(first).is_none_or(|anchor| anchor.field != field) {
                    self.refer_unanchored(&mut description, &instruction);
                    guessed.push(target);
                }
                for anchor in anchors[first..].iter().take_while(|it| it.field == field) {
                    self.image.refer_as(&mut description, target, &anchor.meant);
                }
                (offset, 4)
            } else if self.is_line_number(&instruction) {
                (instruction.len() - 4, 4)
            } else {
                continue;
            };
            bytes[start + offset..][..width].fill(0);
        }
        self.note_lengths(&mut description, guessed);
        let instructions = xxh3_64(&bytes);
        description.hash.word(instructions);
        (description, instructions)
    }

    /// A branch that is never taken may lead to the padding just after its function.
    fn is_within(&self, range: &Range<u64>, target: u64) -> bool {
        let is_padding = || {
            self.image.binary.function_at(target).is_none()
                && matches!(self.decode_at(target).mnemonic(), Mnemonic::Nop | Mnemonic::Int3)
        };
        range.contains(&target) || (target == range.end && is_padding())
    }

    fn refer_unanchored(&self, to: &mut Description, instruction: &Instruction) {
        let (binary, target) = (self.image.binary, instruction.ip_rel_memory_address());
        let takes_address = instruction.mnemonic() == Mnemonic::Lea;
        match binary.role_at(target) {
            _ if takes_address
                && Some(target) == self.clone_table
                && binary.function_at(instruction.ip()).is_none() =>
            {
                to.refer_to_nothing();
            }
            // It reads code or the file's headers as data.
            Some(Role::Code) | None if !takes_address => to.links.push(Link::Everything),
            // The large code model adds any offset to the address of the table.
            Some(Role::Slots)
                if takes_address && binary.pointers_in(&span(target, 1)).is_empty() =>
            {
                to.links.push(Link::Everything);
            }
            _ => self.image.refer(to, target),
        }
    }

    /// Zeros at the end of unnamed data pass for padding. They count if the code has the end's address.
    fn note_lengths(&self, to: &mut Description, mut targets: Vec<u64>) {
        let layout = self.image.layout;
        targets.sort_unstable();
        for pair in targets.windows(2) {
            let piece = layout.piece_at(pair[0]).map(|index| &layout.0[index]);
            if piece.is_some_and(|it| it.kind == Kind::Unnamed && it.range.end == pair[1]) {
                to.hash.word(pair[1] - pair[0]);
            }
        }
    }

    /// Whether it sets the third argument on a way that can only end in one of [`LINE_REPORTERS`].
    fn is_line_number(&self, instruction: &Instruction) -> bool {
        if instruction.code() != Code::Mov_r32_imm32
            || instruction.op0_register() != Register::EDX
            || self.reporters.is_empty()
        {
            return false;
        }
        let (mut next, mut has_called) = (instruction.next_ip(), false);
        for _ in 0..LONGEST_REPORT {
            let instruction = self.decode_at(next);
            next = match instruction.flow_control() {
                // After the call, only a stub's jump is followed.
                FlowControl::Next if !has_called || instruction.mnemonic() == Mnemonic::Endbr64 => {
                    instruction.next_ip()
                }
                FlowControl::UnconditionalBranch | FlowControl::Call if !has_called => {
                    has_called = instruction.flow_control() == FlowControl::Call;
                    instruction.near_branch_target()
                }
                FlowControl::IndirectBranch | FlowControl::IndirectCall => {
                    return instruction.is_ip_rel_memory_operand()
                        && self.reporters.contains(&instruction.ip_rel_memory_address());
                }
                _ => return false,
            };
            if self.reporters.contains(&next) {
                return true;
            }
        }
        false
    }

    fn decode_at(&self, address: u64) -> Instruction {
        decoder(self.image.binary.bytes_from(address), address).decode()
    }
}

fn decoder(bytes: &[u8], address: u64) -> Decoder<'_> {
    Decoder::with_ip(64, bytes, address, DecoderOptions::NONE)
}

/// The tables of distances that a function of unknown origin seems to use.
#[derive(Default)]
pub struct RelativeTables {
    pub jump_tables: Vec<Range<u64>>,
    /// An entry of any other table keeps its bytes, in case it is no distance.
    pub entries: Vec<Anchor>,
}

impl RelativeTables {
    pub fn of(binary: &Binary<'_>, function: &Definition<'_>) -> Self {
        let (mut tables, mut own, mut loads_distance) = (Vec::new(), vec![&function.range], false);
        for instruction in decoder(binary.bytes(&function.range), function.range.start) {
            let other = binary.function_at(instruction.near_branch_target());
            let other = other.map(|index| &binary.functions[index]);
            own.extend(
                other.filter(|it| is_fragment(it) || is_fragment(function)).map(|it| &it.range),
            );
            loads_distance |= instruction.mnemonic() == Mnemonic::Movsxd
                && instruction.memory_index() != Register::None;
            if instruction.mnemonic() == Mnemonic::Lea && instruction.is_ip_rel_memory_operand() {
                tables.push(instruction.ip_rel_memory_address());
            }
        }
        tables.retain(|table| table % 4 == 0 && binary.role_at(*table) == Some(Role::Constants));
        tables.sort_unstable();
        tables.dedup();
        let mut found = Self::default();
        for (index, &table) in tables.iter().enumerate() {
            let bytes =
                binary.bytes(&(table..tables.get(index + 1).copied().unwrap_or(u64::MAX >> 1)));
            let jumps = relative_entries(bytes, table).map_while(|(field, target)| {
                let code = own.iter().find(|it| (it.start..=it.end).contains(&target))?;
                Some(Anchor { field, width: 4, target, meant: Meant::Code((*code).clone()) })
            });
            let others = relative_entries(bytes, table).map_while(|(field, target)| {
                let is_data = binary.role_at(target) == Some(Role::Constants)
                    && !(table..field + 4).contains(&target);
                is_data.then_some(Anchor { field, width: 0, target, meant: Meant::Holder(target) })
            });
            let (jumps, others) = (Vec::from_iter(jumps), Vec::from_iter(others));
            if !jumps.is_empty() {
                found.jump_tables.push(span(table, 4 * jumps.len() as u64));
                found.entries.extend(jumps);
            } else if loads_distance && others.len() > 1 {
                found.entries.extend(others);
            }
        }
        found
    }
}
