//! The registers that an instruction names, and which of them it writes.

use testfile::scan;

use super::{AccessKind, Class, Instruction, Unit};

/// Consecutive registers. They are counted in halves, as a load may fill only 16 bits, and all
/// register files share one numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Registers {
    start: u16,
    end: u16,
}

/// Where each file starts in that numbering, in whole registers.
const VGPRS: u16 = 0;
const AGPRS: u16 = 1024;
const SGPRS: u16 = 1280;
const VCC: u16 = SGPRS + 106;
const TTMPS: u16 = SGPRS + 108;
const M0: u16 = SGPRS + 124;
const EXEC: u16 = SGPRS + 126;
const END: u16 = SGPRS + 128;

impl Registers {
    pub const NONE: Self = Self::whole(0, 0);
    pub const ALL: Self = Self::whole(VGPRS, END);
    pub const VECTOR: Self = Self::whole(VGPRS, SGPRS);
    pub const SCALAR: Self = Self::whole(SGPRS, END);
    pub const EXEC: Self = Self::whole(EXEC, EXEC + 2);
    /// Where a callable function finds its return address.
    pub const RETURN_ADDRESS: Self = Self::whole(SGPRS + 30, SGPRS + 32);
    /// Stands for the contents of LDS, which a load into LDS writes.
    pub const LDS: Self = Self::whole(END, END + 1);

    const fn whole(first: u16, end: u16) -> Self {
        Self { start: 2 * first, end: 2 * end }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    fn low_half(self) -> Self {
        Self { end: self.start + 1, ..self }
    }

    fn high_half(self) -> Self {
        Self { start: self.start + 1, end: self.start + 2 }
    }

    /// Reads `v3`, `v3.h`, `s[4:7]` or `vcc` at the start of `text`, and gives the rest.
    fn parse(text: &[u8]) -> Option<(Self, &[u8])> {
        let (name, rest) = scan::split_while(text, |byte| matches!(byte, b'a'..=b'z' | b'_'));
        let (registers, rest) = match name {
            b"v" => Self::numbered(VGPRS, rest)?,
            b"s" => Self::numbered(SGPRS, rest)?,
            b"a" => Self::numbered(AGPRS, rest)?,
            b"ttmp" => Self::numbered(TTMPS, rest)?,
            b"m" => (Self::whole(M0, M0 + 1), rest.strip_prefix(b"0")?),
            b"vcc" => (Self::whole(VCC, VCC + 2), rest),
            b"vcc_lo" => (Self::whole(VCC, VCC + 1), rest),
            b"vcc_hi" => (Self::whole(VCC + 1, VCC + 2), rest),
            b"exec" => (Self::EXEC, rest),
            b"exec_lo" => (Self::whole(EXEC, EXEC + 1), rest),
            b"exec_hi" => (Self::whole(EXEC + 1, EXEC + 2), rest),
            _ => return None,
        };
        let (registers, rest) = match rest {
            [b'.', b'l', rest @ ..] => (registers.low_half(), rest),
            [b'.', b'h', rest @ ..] => (registers.high_half(), rest),
            _ => (registers, rest),
        };
        match rest {
            // Above v255 the encoding holds only the low bits, and a comment names the register.
            [b' ', b'/', b'*', comment @ ..] => Self::parse(comment).or(Some((registers, rest))),
            [next, ..] if is_symbol_byte(*next) => None,
            _ => Some((registers, rest)),
        }
    }

    fn numbered(file: u16, text: &[u8]) -> Option<(Self, &[u8])> {
        let (first, last, rest) = match text.strip_prefix(b"[") {
            Some(range) => {
                let (first, rest) = number(range)?;
                let (last, rest) = rest.strip_prefix(b":").map_or(Some((first, rest)), number)?;
                (first, last, rest.strip_prefix(b"]")?)
            }
            None => number(text).map(|(only, rest)| (only, only, rest))?,
        };
        (first <= last && file + last < END)
            .then(|| (Self::whole(file + first, file + last + 1), rest))
    }
}

fn number(text: &[u8]) -> Option<(u16, &[u8])> {
    let (digits, rest) = scan::split_digits(text);
    let value = || digits.iter().fold(0, |value, digit| value * 10 + u16::from(digit - b'0'));
    (1..=4).contains(&digits.len()).then(|| (value(), rest))
}

fn is_symbol_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'@' | b'$')
}

/// Each register in `text` up to a comment, with the index of its operand. The second half of a
/// dual instruction counts its operands anew.
pub fn registers_in(mut text: &[u8]) -> impl Iterator<Item = (usize, Registers)> {
    let mut operand = 0;
    std::iter::from_fn(move || {
        loop {
            text = match text {
                [] | [b';', ..] => return None,
                [b',', rest @ ..] => {
                    operand += 1;
                    rest
                }
                [b':', b':', rest @ ..] => {
                    operand = 0;
                    rest
                }
                [first, ..] if is_symbol_byte(*first) => match Registers::parse(text) {
                    Some((registers, rest)) => {
                        text = rest;
                        return Some((operand, registers));
                    }
                    None => scan::split_while(text, is_symbol_byte).1,
                },
                [_, rest @ ..] => rest,
            };
        }
    })
}

/// What an instruction does with a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
}

/// Scalar instructions whose first operand is a source.
const SCALAR_WITHOUT_RESULT: &[&str] = &[
    "cmp_",
    "cmpk_",
    "bitcmp",
    "setreg",
    "setpc",
    "set_",
    "add_pc",
    "cbranch",
    "sleep",
    "barrier",
    "wakeup",
    "prefetch",
    "buffer_prefetch",
    "alloc",
    "atc",
    "dcache",
    "rfe",
    "setvskip",
];

/// Vector instructions whose second operand is a result too.
const TWO_RESULTS: &[&str] =
    &["_co_", "v_addc_", "v_subb", "v_div_scale", "v_mad_u64", "v_mad_i64", "_swap"];

impl Instruction<'_> {
    /// Every register that is spelled out, and `exec` where it is written without being named.
    pub fn registers(&self) -> impl Iterator<Item = (Registers, Use)> {
        let results = self.result_count();
        let named = registers_in(self.rest).map(move |(operand, registers)| {
            let registers = self.accessed_part(operand, registers);
            (registers, if operand < results { Use::Write } else { Use::Read })
        });
        let writes_exec = self.mnemonic.starts_with(b"v_cmpx")
            || self.mnemonic.starts_with(b"s_") && self.mentions("exec_b");
        named.chain(writes_exec.then_some((Registers::EXEC, Use::Write)))
    }

    /// How many of the first operands are written.
    fn result_count(&self) -> usize {
        let has_result = match (self.class, self.mnemonic) {
            (Class::Access(access), _) => match access.kind {
                AccessKind::Load => !self.loads_into_lds(),
                AccessKind::Store => false,
                AccessKind::Atomic => self.returns() || self.mentions_any(&["append", "consume"]),
            },
            (_, [b'v', b'_', ..]) if self.mentions_any(TWO_RESULTS) => return 2,
            (_, [b'v', b'_', rest @ ..]) => !rest.starts_with(b"cmpx"),
            (_, [b's', b'_', rest @ ..]) => !super::starts_with_any(rest, SCALAR_WITHOUT_RESULT),
            (_, [b'd', b's', b'_', rest @ ..]) => !rest.starts_with(b"gws"),
            (_, other) => other.starts_with(b"lds_"),
        };
        usize::from(has_result)
    }

    /// A 16-bit load or store names a whole register, and uses half of it.
    fn accessed_part(&self, operand: usize, registers: Registers) -> Registers {
        let Some(access) = self.access().filter(|_| registers.end - registers.start == 2) else {
            return registers;
        };
        let data = match (access.kind, access.unit) {
            (AccessKind::Load, _) | (AccessKind::Store, Unit::Buffer) => 0,
            _ => 1,
        };
        let is_narrow = match access.kind {
            AccessKind::Load => self.mentions("d16"),
            _ => true,
        };
        match operand == data && is_narrow && matches!(self.width(), Some(1 | 2)) {
            false => registers,
            true if self.mentions("_hi") => registers.high_half(),
            true => registers.low_half(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The halves that `line` writes, and those that it reads.
    fn halves(line: &str) -> [Vec<(u16, u16)>; 2] {
        let instruction = Instruction::parse(line.as_bytes());
        [Use::Write, Use::Read].map(|wanted| {
            let used = instruction.registers().filter(|&(_, usage)| usage == wanted);
            used.map(|(registers, _)| (registers.start, registers.end)).collect()
        })
    }

    #[test]
    fn operands_are_read_in_every_spelling() {
        assert_eq!(halves("v_add_f16 v1.h, -|v2.l|, 1.0 ; v9"), [[(3, 4)], [(4, 5)]]);
        assert_eq!(halves("v_mov_b64 v[0:1] /*v[256:257]*/, v3"), [[(512, 516)], [(6, 8)]]);
        assert_eq!(
            halves("v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v3"),
            [[(0, 2), (4, 6)], [(2, 4), (6, 8)]]
        );
        assert_eq!(halves("ds_read_u16_d16_hi v1, v0"), [[(3, 4)], [(0, 2)]]);
        assert_eq!(halves("buffer_load_dword v1, off lds"), [vec![], vec![(2, 4)]]);
        assert_eq!(halves("v_mov_b32 v0, v1@abs32@lo+a2b"), [vec![(0, 2)], vec![]]);
    }

    proptest::proptest! {
        #[test]
        fn any_operands_are_read(text in r"(v|s|a|\[|\]|:|,| |/\*|\.h|9|999|vcc){0,12}") {
            for (_, registers) in registers_in(text.as_bytes()) {
                proptest::prop_assert!(registers.overlaps(Registers::ALL));
            }
        }
    }
}
