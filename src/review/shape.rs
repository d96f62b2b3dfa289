//! A check line without its registers, value names and comment, so that renaming is no change.

use std::hash::{Hash, Hasher};

use bstr::ByteSlice;
use filecheck::Piece;
use rustc_hash::FxHasher;

use super::target::{Dialect, Naming, Register};

/// What is left of a line.
#[derive(Debug, Default)]
pub struct Shape {
    pub text: String,
    /// With its marker.
    pub comment: String,
    /// The names that were taken out, in order.
    pub names: Vec<Name>,
    /// Where an ` = ` ends the names that the line defines.
    pub assignment: Option<usize>,
    /// The first name as a reader would call it, if it has a telling name: `wide_load`.
    pub title: String,
    /// Equal where the names are written alike.
    pub spelling: u64,
}

/// A register, a value or a label in a line.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub naming: Naming,
    pub id: u64,
    pub width: u8,
    /// Where its placeholder starts in the text.
    pub offset: usize,
    /// The position of its operand, unless it is part of an address.
    pub operand: Option<u8>,
}

struct Reader {
    shape: Shape,
    dialect: Dialect,
    spelling: FxHasher,
    operand: u8,
    /// The brackets that are open.
    open: Vec<char>,
}

impl Shape {
    pub fn of(pattern: &[u8], dialect: Dialect) -> Self {
        let (shape, spelling, operand, open) = Default::default();
        let mut reader = Reader { shape, dialect, spelling, operand, open };
        reader.shape.text.reserve(pattern.len());
        for piece in filecheck::pieces(pattern) {
            reader.push(piece);
        }
        let mut shape = Self { spelling: reader.spelling.finish(), ..reader.shape };
        shape.text.truncate(shape.text.trim_end().len());
        shape.assignment = shape.text.find(" = ");
        if dialect == Dialect::Ir {
            shape.name_label();
        }
        shape
    }

    /// Older tests spell a block's label out, and newer ones capture it.
    fn name_label(&mut self) {
        if let Some(label) = self.text.strip_suffix(':')
            && self.names.is_empty()
            && !label.contains([' ', '{'])
        {
            let Register { id, .. } = Register::value(label);
            self.names.push(Name { naming: Naming::Label, id, width: 1, offset: 0, operand: None });
            (self.title, self.spelling) = (title(label), id);
            self.text = format!("{}:", Register::VALUE);
        }
    }
}

impl Reader {
    fn push(&mut self, piece: Piece) {
        let is_comment = !self.shape.comment.is_empty();
        let verbatim = match piece {
            Piece::Text(text) if !is_comment => return self.push_text(&text.to_str_lossy()),
            Piece::Define { .. } | Piece::Use(_) if is_comment => Register::VALUE.to_owned(),
            Piece::Define { name, .. } | Piece::Use(name) => {
                // The sigil may stand inside the variable or before it.
                if self.shape.text.ends_with('%') {
                    self.shape.text.pop();
                }
                let name = name.to_str_lossy();
                self.push_name(&name, Register::value(&name));
                // A label that nothing refers to is captured with its colon.
                let is_label = matches!(piece, Piece::Define { regex: b".*:", .. });
                return self.shape.text.extend(is_label.then_some(':'));
            }
            // Anchors say nothing of the instruction.
            Piece::Regex(b"^" | b"$") => return,
            Piece::Regex(regex) => format!("{{{{{}}}}}", regex.as_bstr()),
            Piece::Numeric(body) => format!("[[#{}]]", body.as_bstr()),
            Piece::Text(text) | Piece::Malformed(text) => text.to_str_lossy().into_owned(),
        };
        *if is_comment { &mut self.shape.comment } else { &mut self.shape.text } += &verbatim;
    }

    fn push_text(&mut self, mut text: &str) {
        let table = self.dialect.table();
        while let Some(first) = text.chars().next() {
            if !first.is_ascii_alphanumeric() && self.opens_comment(text) {
                return self.shape.comment += text;
            }
            let (word, rest) = text.split_at(word_length(text, self.dialect).max(first.len_utf8()));
            text = rest;
            if first.is_whitespace() {
                if !self.shape.text.is_empty() && !self.shape.text.ends_with(' ') {
                    self.shape.text.push(' ');
                }
            } else if let Some(register) =
                (word.len() > 1).then(|| (table.register)(word)).flatten()
                && (!self.shape.text.is_empty() || self.may_open_line(&register))
            {
                self.push_name(word, register);
            } else {
                self.punctuate(first);
                self.shape.text += word;
            }
        }
    }

    /// `bl` is a register of x86 and an opcode of ARM.
    fn may_open_line(&self, register: &Register) -> bool {
        register.naming != Naming::Register || self.dialect.is_ssa()
    }

    /// After code, only a marker with space around it does: `#` also starts an immediate.
    fn opens_comment(&self, text: &str) -> bool {
        let code = &self.shape.text;
        self.dialect.table().comments.iter().any(|marker| {
            text.starts_with(marker)
                && (code.is_empty() && *marker != "@"
                    || (code.is_empty() || code.ends_with(' '))
                        && text.trim_start_matches(marker).starts_with([' ', '\t', 'M']))
        })
    }

    fn punctuate(&mut self, mark: char) {
        match mark {
            '(' | '[' | '{' => self.open.push(mark),
            ')' | ']' | '}' => drop(self.open.pop()),
            ',' if self.open.is_empty() => self.operand = self.operand.saturating_add(1),
            // It joins two instructions of AMDGPU.
            ':' if self.shape.text.ends_with(" :") => self.operand = 0,
            _ => {}
        }
    }

    fn push_name(&mut self, word: &str, register: Register) {
        let Shape { text, names, .. } = &mut self.shape;
        let before = text.trim_end().rsplit(' ').next().unwrap_or_default();
        let naming = match register.naming {
            Naming::Value if before.starts_with('!') || before.ends_with(['#', '@']) => {
                Naming::Arbitrary
            }
            Naming::Value if before == "metadata" => Naming::Arbitrary,
            // The second of a phi's pair is a block.
            Naming::Value
                if before == "label" || self.open.last() == Some(&'[') && before.ends_with(',') =>
            {
                Naming::Label
            }
            naming => naming,
        };
        let is_address = self.open.iter().any(|&bracket| bracket != '{');
        let operand = Some(self.operand).filter(|_| !is_address);
        names.push(Name {
            naming,
            id: register.id,
            width: register.width,
            offset: text.len(),
            operand,
        });
        if text.is_empty() {
            self.shape.title = title(word);
        }
        word.hash(&mut self.spelling);
        self.shape.text += &register.placeholder;
    }
}

/// A name without the number that makes it unique. Empty for one that the script made up.
fn title(name: &str) -> String {
    let stem = name.trim_matches(|c: char| c.is_ascii_digit() || c == '%' || c == '_');
    let stem = stem.to_ascii_lowercase().replace('.', "_");
    if matches!(&*stem, "tmp" | "bb") { String::new() } else { stem }
}

/// The length of the word that `text` starts with, its sigil and an AMDGPU `[0:1]` included.
fn word_length(text: &str, dialect: Dialect) -> usize {
    let bytes = text.as_bytes();
    let run = |from: usize, allowed: fn(&u8) -> bool| {
        from + bytes[from..].iter().take_while(|byte| allowed(byte)).count()
    };
    let sigil = usize::from(b"%$!#@".contains(&bytes[0]));
    let end = run(sigil, |byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte));
    if matches!(dialect, Dialect::Amdgpu | Dialect::Unknown)
        && end > 0
        && bytes.get(end) == Some(&b'[')
    {
        let close = run(end + 1, |byte| byte.is_ascii_digit() || *byte == b':');
        if bytes.get(close) == Some(&b']') {
            return close + 1;
        }
    }
    end
}

#[cfg(test)]
mod tests {
    use super::Dialect::*;
    use super::*;

    #[test]
    fn names_go_and_meaning_stays() {
        for (dialect, line, text) in [
            (
                Amdgpu,
                "flat_load_b32  v2, v[4:5] offset:16 sc1",
                "flat_load_b32 v#, v[#:#] offset:16 sc1",
            ),
            (Amdgpu, "s_cbranch_execz .LBB3_12", "s_cbranch_execz .LBB#_#"),
            (X86, "addl $16, 8(%rsp,%r10), %eax # imm = 0x10", "addl $16, 8(%rsp,reg), reg"),
            (Aarch64, "add v1.4s, w3, #12 // =0xc", "add v#.4s, w#, #12"),
            (Other, "add r1, r3, #12 @ twelve", "add r#, r#, #12"),
            (Riscv, "amoadd.w.aq a0, t1, (s2)", "amoadd.w.aq reg, reg, (reg)"),
            (
                Ir,
                "[[X:%.*]] = call i32 @f.2(i32 %y, i32 7) #3",
                "%v = call i32 @f.2(i32 %v, i32 7) #",
            ),
            (Ir, "vector.body:", "%v:"),
            (Ir, "br label %[[LOOP:.*]]", "br label %v"),
            (Mir, "%3:_(s32) = nsw G_ADD [[COPY]], $vgpr1", "%v:_(s32) = nsw G_ADD %v, $vgpr#"),
        ] {
            assert_eq!(Shape::of(line.as_bytes(), dialect).text, text);
        }
    }
}
