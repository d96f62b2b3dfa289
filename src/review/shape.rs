//! A check line without its register numbers and value names, so that renaming is no change.

use std::sync::LazyLock;

use bstr::ByteSlice;
use filecheck::Piece;
use regex::bytes::Regex;

use super::target::Dialect;

/// What is left of a line.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    pub text: String,
    /// The names that were taken out, in order.
    pub names: Vec<String>,
}

/// Stands for a FileCheck variable or an IR value.
const VALUE: &str = "%_";

impl Shape {
    pub fn of(pattern: &[u8], dialect: Dialect) -> Self {
        let mut shape = Self::default();
        for piece in filecheck::pieces(pattern) {
            match piece {
                Piece::Text(text) => shape.push_text(&text.to_str_lossy(), dialect),
                Piece::Define { name, .. } | Piece::Use(name) => {
                    shape.push_name(&name.to_str_lossy(), VALUE)
                }
                Piece::Regex(regex) => shape.text += &format!("{{{{{}}}}}", regex.as_bstr()),
                Piece::Numeric(body) => shape.text += &format!("[[#{}]]", body.as_bstr()),
                Piece::Malformed(rest) => shape.text += &rest.to_str_lossy(),
            }
        }
        shape
    }

    fn push_name(&mut self, name: &str, placeholder: &str) {
        self.names.push(name.to_owned());
        self.text += placeholder;
    }

    fn push_text(&mut self, mut text: &str, dialect: Dialect) {
        while let Some(first) = text.chars().next() {
            let (word, rest) = text.split_at(word_length(text, dialect).max(first.len_utf8()));
            text = rest;
            if first.is_whitespace() {
                if !self.text.ends_with(' ') {
                    self.text.push(' ');
                }
            } else if let Some(placeholder) = placeholder(word, dialect) {
                self.push_name(word, &placeholder);
            } else {
                self.text += word;
            }
        }
    }

    /// The text without the name of its result.
    pub fn operation(&self) -> &str {
        self.text.strip_prefix("%_ = ").unwrap_or(&self.text)
    }

    /// The mnemonic, or for an IR call the callee too.
    pub fn opcode(&self, dialect: Dialect) -> &str {
        let operation = self.operation();
        let first = operation.split(' ').next().unwrap_or_default();
        let telling = match dialect {
            Dialect::Ir if matches!(first, "call" | "tail" | "musttail" | "invoke") => {
                operation.split([' ', '(']).find(|word| word.starts_with('@'))
            }
            Dialect::Mir => operation.split(' ').find(|word| word.starts_with(char::is_uppercase)),
            _ => None,
        };
        telling.unwrap_or(first)
    }

    /// Whether the line is one of the remarks on liveness and block numbers that llc prints.
    pub fn is_remark(&self) -> bool {
        let comment = self.text.trim_start_matches([';', '#', '/', '@']);
        let remarks = [" kill:", " implicit-def:", " %bb."];
        remarks.iter().any(|remark| comment.starts_with(remark))
    }
}

/// The length of the word that `text` starts with, its sigil and an AMDGPU `[0:1]` included.
fn word_length(text: &str, dialect: Dialect) -> usize {
    let bytes = text.as_bytes();
    let run = |from: usize, allowed: fn(&u8) -> bool| {
        from + bytes[from..].iter().take_while(|byte| allowed(byte)).count()
    };
    let sigil = usize::from(b"%$!#@".contains(&bytes[0]));
    let end = run(sigil, |byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte));
    if dialect == Dialect::Amdgpu && end > 0 && bytes.get(end) == Some(&b'[') {
        let close = run(end + 1, |byte| byte.is_ascii_digit() || *byte == b':');
        if bytes.get(close) == Some(&b']') {
            return close + 1;
        }
    }
    end
}

/// What stands in for `word`, if it is a register, a value or a numbered label.
fn placeholder(word: &str, dialect: Dialect) -> Option<String> {
    static NUMBERED: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"[vsa]\d+(\.[lh])?|([vsa]|ttmp)\[\d+:\d+\]|ttmp\d+|\$\w+",
            r"[rwxbhdqvzpf]\d+(\.\w+)?|%([xyz]?mm|k|[a-z]{1,2})\d+|\$\w+",
            r"[!#]\d+",
            r"\$\w+|!\d+|%(fixed-)?stack\.\d+",
        ]
        .map(|registers| {
            Regex::new(&format!(r"(?-u)^({registers}|\.?L?BB\d\w*|\.L\w+|%?bb\.\d\S*)$"))
                .expect("a valid regex")
        })
    });
    match (dialect, word.as_bytes()) {
        (_, [] | [_]) => return None,
        (Dialect::Assembly, [b'$', b'0'..=b'9', ..]) => return None,
        (Dialect::Assembly, name) if is_general_register(name) => return Some("reg".to_owned()),
        (Dialect::Ir, [b'%', ..]) | (Dialect::Mir, [b'%', b'0'..=b'9', ..]) => {
            return Some(VALUE.to_owned());
        }
        _ => {}
    }
    let numbered = word.contains(|c: char| c.is_ascii_digit())
        && NUMBERED[dialect as usize].is_match(word.as_bytes());
    numbered.then(|| without_numbers(word))
}

/// x86's and RISC-V's registers, whose names differ by more than a number.
fn is_general_register(name: &[u8]) -> bool {
    match name {
        [b'%', b'r', b'0'..=b'9', ..] => true,
        [b'%', name @ ..] => matches!(
            name.strip_prefix(b"r").or(name.strip_prefix(b"e")).unwrap_or(name),
            [b'a'..=b'd', b'x' | b'l' | b'h']
                | [b's' | b'd', b'i']
                | b"sil"
                | b"dil"
                | b"bp"
                | b"bpl"
        ),
        [b'f', b'a' | b's' | b't', number @ ..] | [b'a' | b's' | b't', number @ ..] => {
            !number.is_empty() && number.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// `v#` for `v12`. The lanes of `v0.4s` and the width of `v[0:3]` are no matter of naming, and stay.
fn without_numbers(word: &str) -> String {
    if let Some((file, range)) = word.strip_suffix(']').and_then(|word| word.split_once('[')) {
        let bounds: Vec<u64> = range.split(':').filter_map(|bound| bound.parse().ok()).collect();
        if let [first, last] = bounds[..] {
            return match last.saturating_sub(first) {
                1 => format!("{file}[#:#]"),
                more => format!("{file}[#:#+{more}]"),
            };
        }
    }
    let lanes = word.find('.').filter(|&dot| word[..dot].ends_with(|c: char| c.is_ascii_digit()));
    let (name, lanes) = word.split_at(lanes.unwrap_or(word.len()));
    let mut shape = String::with_capacity(word.len());
    for c in name.chars() {
        if !c.is_ascii_digit() {
            shape.push(c);
        } else if !shape.ends_with('#') {
            shape.push('#');
        }
    }
    shape + lanes
}

#[cfg(test)]
mod tests {
    use super::Dialect::*;
    use super::*;

    #[test]
    fn names_go_and_meaning_stays() {
        for (dialect, line, text, opcode) in [
            (
                Amdgpu,
                "flat_load_b32  v2, v[4:5] offset:16 sc1",
                "flat_load_b32 v#, v[#:#] offset:16 sc1",
                "flat_load_b32",
            ),
            (Amdgpu, "s_cbranch_execz .LBB3_12", "s_cbranch_execz .LBB#_#", "s_cbranch_execz"),
            (Assembly, "addl $16, 8(%rsp,%r10), %eax", "addl $16, 8(%rsp,reg), reg", "addl"),
            (Assembly, "add v1.4s, w3, #12", "add v#.4s, w#, #12", "add"),
            (Assembly, "amoadd.w.aq a0, t1, (s2)", "amoadd.w.aq reg, reg, (reg)", "amoadd.w.aq"),
            (
                Ir,
                "[[X:%.*]] = call i32 @f.2(i32 %y, i32 7) #3",
                "%_ = call i32 @f.2(i32 %_, i32 7) #",
                "@f.2",
            ),
            (
                Mir,
                "%3:_(s32) = nsw G_ADD [[COPY]], $vgpr1",
                "%_:_(s32) = nsw G_ADD %_, $vgpr#",
                "G_ADD",
            ),
        ] {
            let shape = Shape::of(line.as_bytes(), dialect);
            assert_eq!((shape.text.as_str(), shape.opcode(dialect)), (text, opcode));
        }
    }
}
