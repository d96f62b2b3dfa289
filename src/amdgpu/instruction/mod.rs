//! The one classification of AMDGPU instructions, shared by `diff`, `golden/` and the audit.
//!
//! A line may be real assembly or a CHECK pattern with `{{regex}}` and `[[variables]]`. No CPU is
//! needed: no two generations give one spelling different meanings.

mod bits;
mod classify;
mod registers;
mod wait;
mod words;

use bstr::ByteSlice;

use classify::classify;

pub use bits::{Bit, Bits, Reach};
pub use registers::{Registers, Use, registers_in};
pub use wait::{Counter, Wait};

/// One line of assembly, classified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction<'a> {
    /// The first word, or a label without its colon. Empty for a blank line or a comment.
    pub mnemonic: &'a [u8],
    pub class: Class,
    /// The cache bits of an access, invalidate or write-back.
    pub bits: Bits,
    /// What follows the mnemonic, comment included.
    rest: &'a [u8],
}

/// What an instruction means for memory ordering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Access(Access),
    Wait(Wait),
    /// Invalidates a cache. `buffer_wbinvl1` is one: the cache that it names is write-through.
    Invalidate,
    WriteBack,
    Barrier,
    Flow(Flow),
    Other,
}

/// A load, store or read-modify-write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub kind: AccessKind,
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AccessKind {
    Load,
    Store,
    Atomic,
}

/// The family of an access. It hints at the address space, but only the IR settles that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Unit {
    Global,
    Flat,
    Buffer,
    Scratch,
    Image,
    Lds,
    Scalar,
}

/// What a line does to the flow of control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flow {
    Label,
    Jump,
    /// A conditional jump.
    Branch,
    /// A jump through a register: a return, a tail call or the end of a long branch.
    Indirect,
    Call,
    End,
}

impl<'a> Instruction<'a> {
    /// Classifies one line. What is not understood is [`Class::Other`].
    pub fn parse(line: &'a [u8]) -> Self {
        let (mut mnemonic, rest) = words::split_mnemonic(line);
        let class = match mnemonic {
            [name @ .., b':'] => {
                mnemonic = name;
                Class::Flow(Flow::Label)
            }
            [] | [b'v', b'_', ..] => Class::Other,
            [b'{', ..] => classify(&words::first_alternative(mnemonic), rest),
            _ => classify(mnemonic, rest),
        };
        let bits = match class {
            Class::Access(_) | Class::Invalidate | Class::WriteBack => {
                words::literal(rest).filter_map(Bit::parse).collect()
            }
            _ => Bits::NONE,
        };
        Self { mnemonic, class, bits, rest }
    }

    /// Whether this is an access, a wait, a cache operation or a barrier.
    pub fn is_ordering(&self) -> bool {
        !matches!(self.class, Class::Flow(_) | Class::Other)
    }

    /// The access, if this is one.
    pub fn access(&self) -> Option<Access> {
        match self.class {
            Class::Access(access) => Some(access),
            _ => None,
        }
    }

    /// The counts that it waits for. An interpolation has a wait for `expcnt` built in.
    pub fn wait(&self) -> Option<Wait> {
        match self.class {
            Class::Wait(wait) => Some(wait),
            _ if self.mnemonic.starts_with(b"v_interp_p") => Wait::of_interpolation(self.rest),
            _ => None,
        }
    }

    /// Whether this is a load whose data goes straight into LDS.
    pub fn loads_into_lds(&self) -> bool {
        let has_modifier =
            || self.rest.contains_str(" lds") && self.operands().any(|it| it == b"lds");
        self.access().is_some_and(|it| it.kind == AccessKind::Load && it.unit != Unit::Lds)
            && (self.mentions("_lds") || has_modifier())
    }

    /// Whether it reports on `asynccnt`, for which the program itself must wait.
    pub fn is_asynchronous(&self) -> bool {
        self.mentions("_async")
    }

    /// Whether it makes `m0` or an index register choose which register is used.
    pub fn indexes_registers(&self) -> bool {
        self.mnemonic.starts_with(b"v_movrel") || self.mnemonic == b"s_set_gpr_idx_on"
    }

    fn mentions(&self, part: &str) -> bool {
        // Mnemonics are too short to repay the set-up of a real search.
        let part = part.as_bytes();
        self.mnemonic
            .windows(part.len())
            .any(|it| it.last() == part.last() && it[0] == part[0] && it == part)
    }

    fn mentions_any(&self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.mentions(part))
    }

    /// Whether this is a read-modify-write that returns the old value.
    pub fn returns(&self) -> bool {
        match self.access() {
            Some(Access { kind: AccessKind::Atomic, unit: Unit::Lds }) => {
                self.mnemonic.contains_str("_rtn")
            }
            Some(Access { kind: AccessKind::Atomic, .. }) => self.bits.intersects(Bits::RETURN),
            _ => false,
        }
    }

    /// The bits that steer caches: all but the one with which an atomic says "returns".
    pub fn cache_bits(&self) -> Bits {
        match self.access() {
            Some(Access { kind: AccessKind::Atomic, .. }) => self.bits.without(Bits::RETURN),
            _ => self.bits,
        }
    }

    /// How far the `sc0`, `sc1` or `scope:` bits make the instruction reach.
    pub fn reach(&self) -> Reach {
        match self.access() {
            // An atomic has only sc1 to tell agent from system scope.
            Some(Access { kind: AccessKind::Atomic, .. }) if self.bits.contains(Bit::Sc1) => {
                Reach::System
            }
            _ => self.cache_bits().reach(),
        }
    }

    /// How many bytes a load or store moves for each lane, if its name says so.
    pub fn width(&self) -> Option<u32> {
        self.mnemonic.split_str("_").find_map(|part| {
            Some(match part {
                b"byte" | b"ubyte" | b"sbyte" | b"b8" | b"u8" | b"i8" => 1,
                b"short" | b"ushort" | b"sshort" | b"b16" | b"u16" | b"i16" => 2,
                b"dword" | b"b32" => 4,
                b"dwordx2" | b"b64" => 8,
                b"dwordx3" | b"b96" => 12,
                b"dwordx4" | b"b128" => 16,
                _ => return None,
            })
        })
    }

    /// Whether the compiler's comment marks this as a register spill or reload.
    pub fn is_spill(&self) -> bool {
        let comment = self.rest.find_byte(b';').map_or(&[][..], |at| &self.rest[at..]);
        !comment.is_empty() && (comment.contains_str("Spill") || comment.contains_str("Reload"))
    }

    /// The operands and modifiers that are spelled out; patterns and the comment are left out.
    pub fn operands(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        words::literal(self.rest)
    }

    /// The label that a jump or branch names.
    pub fn target(&self) -> Option<&'a [u8]> {
        matches!(self.class, Class::Flow(Flow::Jump | Flow::Branch))
            .then(|| words::split_mnemonic(self.rest).0)
    }
}

fn starts_with_any(word: &[u8], starts: &[&str]) -> bool {
    starts.iter().any(|start| word.starts_with(start.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Instruction<'_> {
        Instruction::parse(line.as_bytes())
    }

    fn waits(line: &str) -> String {
        match parse(line).class {
            Class::Wait(wait) => wait.to_string(),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn accesses_have_a_kind_and_a_unit() {
        use {AccessKind::*, Unit::*};
        for (line, kind, unit) in [
            ("\tglobal_load_dword v0, v[0:1], off", Load, Global),
            ("flat_atomic_cmpswap_b32 v[0:1], v[2:3]", Atomic, Flat),
            ("ds_write2_b32 v0, v1, v2", Store, Lds),
            ("ds_storexchg_rtn_b32 v0, v0, v1", Atomic, Lds),
            ("s_buffer_load_dword s0, s[0:3], 0x0", Load, Scalar),
            ("image_sample v0, v0, s[0:7], s[8:11]", Load, Image),
            ("{{buffer|flat}}_store_dword [[V:v[0-9]+]]", Store, Buffer),
            ("{{(flat|global)}}_load_{{dword|b32}} v0", Load, Flat),
        ] {
            assert_eq!(parse(line).access(), Some(Access { kind, unit }), "{line}");
        }
    }

    #[test]
    fn other_classes() {
        for (line, class) in [
            ("buffer_wbinvl1_vol", Class::Invalidate),
            ("buffer_gl0_inv{{$}}", Class::Invalidate),
            ("buffer_wbl2 sc1", Class::WriteBack),
            ("global_wb scope:SCOPE_SYS", Class::WriteBack),
            ("s_barrier_wait -1", Class::Barrier),
            ("{{^}}global_atomic_add: ; @global_atomic_add", Class::Flow(Flow::Label)),
            ("s_endpgm{{$}}", Class::Flow(Flow::End)),
            ("ds_bpermute_b32 v0, v0, v1", Class::Other),
            ("s_waitcnt_depctr depctr_vm_vsrc(0)", Class::Other),
            ("s_wait_alu 0xfffe", Class::Other),
            ("; global_load_dword v0:", Class::Other),
        ] {
            assert_eq!(parse(line).class, class, "{line}");
        }
        assert_eq!(parse("s_cbranch_execz .LBB0_2 ; far").target(), Some(&b".LBB0_2"[..]));
    }

    #[test]
    fn waits_are_split_by_counter() {
        assert_eq!(waits("s_waitcnt vmcnt(2) & lgkmcnt(0){{$}}"), "vmcnt(2) lgkmcnt(0)");
        assert_eq!(waits("s_waitcnt_vscnt null, 0x0"), "vscnt(0)");
        assert_eq!(waits("s_wait_loadcnt_dscnt 0x301"), "loadcnt(3) dscnt(1)");
        assert_eq!(waits("s_wait_xcnt 0x0 ; encoding: [0x01]"), "xcnt(0)");
        assert_eq!(waits("s_waitcnt vmcnt({{[0-9]+}}) expcnt(0)"), "expcnt(0)");
    }

    #[test]
    fn the_return_bit_is_no_scope() {
        let atomic = parse("global_atomic_add v0, v0, v1, s[0:1] sc0");
        assert!(atomic.returns());
        assert_eq!(atomic.reach(), Reach::Unit);
        assert_eq!(parse("global_load_dword v0, v0, s[0:1] sc0").reach(), Reach::Group);
        assert_eq!(parse("global_atomic_add v0, v1, off sc1").reach(), Reach::System);
        let hinted =
            parse("flat_atomic_add_u32 v0, v[0:1], v2 th:TH_ATOMIC_NT_RETURN scope:SCOPE_DEV");
        assert!(hinted.returns());
        assert_eq!(hinted.reach(), Reach::Device);
    }

    #[test]
    fn bits_come_from_neither_patterns_nor_comments() {
        let load = parse("buffer_load_dword [[glc:v[0-9]+]], {{slc|x}} dlc{{$}} ; nt Reload");
        assert_eq!(load.bits.to_string(), "dlc");
        assert!(load.is_spill());
    }

    proptest::proptest! {
        #[test]
        fn any_line_is_classified(line in r"(s_wait|global_|ds_|cnt|vm|[{}\[\]()|:; 0x9_]){0,12}") {
            let instruction = parse(&line);
            proptest::prop_assert!(instruction.operands().all(|word| !word.is_empty()));
        }
    }
}
