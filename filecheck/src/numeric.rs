//! Integers of any size, and the formats in which they are written and matched.

use std::fmt;

use num_bigint::{BigInt, Sign};

use crate::bytes::eat;
use crate::lexical::split_while;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Conversion {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

impl Conversion {
    pub fn from_letter(letter: u8) -> Option<Self> {
        Some(match letter {
            b'u' => Self::Unsigned,
            b'd' => Self::Signed,
            b'x' => Self::LowerHex,
            b'X' => Self::UpperHex,
            _ => return None,
        })
    }

    pub fn is_hex(self) -> bool {
        matches!(self, Self::LowerHex | Self::UpperHex)
    }
}

impl fmt::Display for Conversion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unsigned => "%u",
            Self::Signed => "%d",
            Self::LowerHex => "%x",
            Self::UpperHex => "%X",
        })
    }
}

/// `%#.8x` and the like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Format {
    pub conversion: Conversion,
    /// The least number of digits.
    pub precision: u32,
    /// Whether the digits follow `0x`.
    pub prefixed: bool,
}

impl Format {
    fn prefix(self) -> &'static str {
        if self.prefixed { "0x" } else { "" }
    }

    /// A regex for any number in this format.
    pub fn wildcard(self) -> String {
        let (lead, letters) = match self.conversion {
            Conversion::Unsigned => ("", ""),
            Conversion::Signed => ("-?", ""),
            Conversion::LowerHex => (self.prefix(), "a-f"),
            Conversion::UpperHex => (self.prefix(), "A-F"),
        };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            digits => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    /// `value` as text, unless it is negative and the format is not.
    pub fn write(self, value: &BigInt) -> Option<String> {
        let sign = match (value.sign(), self.conversion) {
            (Sign::Minus, Conversion::Signed) => "-",
            (Sign::Minus, _) => return None,
            _ => "",
        };
        let digits = match self.conversion {
            Conversion::Unsigned | Conversion::Signed => value.magnitude().to_string(),
            Conversion::LowerHex => format!("{value:x}"),
            Conversion::UpperHex => format!("{value:X}"),
        };
        let zeros = "0".repeat((self.precision as usize).saturating_sub(digits.len()));
        Some([sign, self.prefix(), &zeros, &digits].concat())
    }

    /// The value of text that matched this format.
    pub fn read(self, text: &[u8]) -> BigInt {
        let radix = if self.conversion.is_hex() { 16 } else { 10 };
        let digits = text.get(self.prefix().len()..).unwrap_or_default();
        BigInt::parse_bytes(digits, radix).unwrap_or_default()
    }
}

/// Reads an unsigned integer in C's notation: decimal, or after `0x`, `0b`, `0o` or `0`.
pub fn read_integer(rest: &mut &[u8]) -> Option<BigInt> {
    let (radix, mut digits) = match *rest {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', b'o', digits @ ..] => (8, digits),
        [b'0', b'0'..=b'9', ..] => (8, *rest),
        _ => (10, *rest),
    };
    // LLVM takes a prefix with no digits for zero, unless the text ends there.
    let bare_prefix = radix != 10 && !digits.is_empty();
    let value = read_digits(&mut digits, radix).or(bare_prefix.then_some(BigInt::ZERO))?;
    *rest = digits;
    Some(value)
}

pub fn read_digits(rest: &mut &[u8], radix: u32) -> Option<BigInt> {
    let digits;
    (digits, *rest) = split_while(rest, |byte| char::from(byte).is_digit(radix));
    BigInt::parse_bytes(digits, radix)
}

/// Reads an optional minus sign, and then a number with `read`.
pub fn read_signed(
    rest: &mut &[u8],
    read: impl FnOnce(&mut &[u8]) -> Option<BigInt>,
) -> Option<BigInt> {
    let negative = eat(rest, "-");
    read(rest).map(|value| if negative { -value } else { value })
}
