//! A test without the comment lines that the compiler cannot see.
//!
//! Two texts that are equal without them parse to the same module, or both fail to parse. Where
//! that is not certain, there is no answer, and the cache goes by the whole text.

use bstr::ByteSlice;
use testfile::ir::{Within, split_comment};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Ir,
    Mir,
}

pub fn without_comments(text: &[u8], language: Language) -> Option<Vec<u8>> {
    let mut kept = Vec::new();
    let mut ir = IrScanner::default();
    let mut mir = MirScanner::default();
    for line in text.lines_with_terminator() {
        let matters = match language {
            Language::Ir => ir.matters(line)?,
            Language::Mir => mir.matters(line, &mut kept)?,
        };
        if matters {
            kept.extend_from_slice(line);
        }
    }
    // Give up on a carriage return without a line feed, which ends a comment in mid-line.
    let mut returns = memchr::memchr_iter(b'\r', text);
    returns.all(|at| text.get(at + 1) == Some(&b'\n')).then_some(kept)
}

/// Reads IR, and the instructions of MIR, line by line.
#[derive(Default)]
struct IrScanner {
    /// A string may span lines.
    in_string: bool,
}

impl IrScanner {
    /// Whether the compiler can see `line`. `None` if that is not certain.
    fn matters(&mut self, line: &[u8]) -> Option<bool> {
        let first = line.iter().find(|byte| !matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
        if !self.in_string && matches!(first, None | Some(b';')) {
            return Some(false);
        }
        let start = if self.in_string { Within::String } else { Within::Code };
        let (_, end) = split_comment(line, start);
        self.in_string = end == Within::String;
        // Give up on a block comment that spans lines: a `;` line inside it could close it.
        (end != Within::BlockComment).then_some(true)
    }
}

/// Reads the YAML around MIR, line by line.
#[derive(Default)]
enum MirScanner {
    /// Before the first document, or after a `...`.
    #[default]
    Outside,
    InDocument,
    /// In the literal text of the IR module or of a function's body, whose first line sets its indent.
    InCode {
        indent: Option<usize>,
        ir: IrScanner,
    },
}

impl MirScanner {
    fn matters(&mut self, line: &[u8], kept: &mut Vec<u8>) -> Option<bool> {
        let content = line.trim_end_with(|c| c == '\r' || c == '\n');
        let spaces = content.iter().take_while(|byte| **byte == b' ').count();
        // YAML rejects some bytes even in a comment.
        let printable = content.iter().all(|byte| matches!(byte, b' '..=b'~' | b'\t'));
        match self {
            Self::InCode { ir, .. } if content.is_empty() => Some(ir.in_string),
            Self::InCode { .. } if spaces == content.len() => Some(true),
            Self::InCode { indent, ir } if spaces > 0 => {
                let indent = *indent.get_or_insert_with(|| {
                    kept.extend_from_slice(format!("\0{spaces}\n").as_bytes());
                    spaces
                });
                (spaces >= indent).then_some(ir.matters(line)? || !printable)
            }
            Self::Outside if content.is_empty() || content.starts_with(b"#") => Some(!printable),
            _ => {
                *self = Self::after(content)?;
                Some(true)
            }
        }
    }

    /// The state after a line of plain YAML. `None` if it leaves a quoted scalar open.
    fn after(line: &[u8]) -> Option<Self> {
        let opens_code =
            |key: &str| line.strip_prefix(key.as_bytes()).is_some_and(|rest| rest.trim() == b"|");
        if opens_code("--- ") || opens_code("body: ") {
            return Some(Self::InCode { indent: None, ir: IrScanner::default() });
        }
        if line.trim_end() == b"..." {
            return Some(Self::Outside);
        }
        let mut rest = if line.trim_start().starts_with(b"#") { b"" } else { line };
        while let Some(at) = memchr::memchr2(b'\'', b'"', rest) {
            let (quoted, after) = rest[at + 1..].split_once_str(&[rest[at]])?;
            rest = (!quoted.ends_with(b"\\")).then_some(after)?;
        }
        Some(Self::InDocument)
    }
}

#[cfg(test)]
mod tests {
    use super::Language::{Ir, Mir};
    use super::*;

    fn alike(language: Language, a: &str, b: &str) -> bool {
        let [a, b] = [a, b].map(|text| without_comments(text.as_bytes(), language));
        a.is_some() && a == b
    }

    #[test]
    fn comment_lines_of_ir_do_not_matter() {
        let bare = "define void @f() { ; \"\r\n  ret void /* \" */\r\n}";
        let checked = "; RUN: llc\r\n\r\ndefine void @f() { ; \"\r\n\t; CHECK: \"\r\n  ret void /* \" */\r\n;\r\n}";
        assert!(alike(Ir, bare, checked));
    }

    #[test]
    fn what_only_looks_like_a_comment_matters() {
        for text in [
            "module asm \"a\n; X\nb\"\n",
            "@s = constant [1 x i8] c\";\" @\"\n; X\n\"\n",
            "; a comment\r@X = global i8 0\n",
            "/* open\n; */ @X = global i8 0\n",
            "/*/\n; */ @X = global i8 0\n",
        ] {
            assert!(!alike(Ir, text, &text.replace('X', "Y")), "{text}");
        }
        assert!(!alike(Ir, "@\"a\n\nb\"", "@\"a\nb\""));
    }

    #[test]
    fn check_lines_of_mir_do_not_matter() {
        let bare = "--- |\n  define void @f() {\n  }\n...\n---\nname: 'f'\nbody: |\n  bb.0:\n    RET\n...\n";
        let checked = "# NOTE: it's\n\n--- |\n  ; A\n  define void @f() {\n  }\n...\n# B\n---\nname: 'f'\n\
                       body: |\n  ; C\n  bb.0:\n    ; D: /* x */\n\n    RET\n...\n## E\n";
        assert!(alike(Mir, bare, checked));
    }

    #[test]
    fn comments_that_change_the_yaml_matter() {
        let body = |lines: &str| format!("---\nname: f\nbody: |\n{lines}  bb.0:\n    RET\n...\n");
        for lines in [
            "    ; deeper\n",
            " ; shallower\n",
            "; outside\n",
            "  ; a\n# ends\n",
            "  ; \u{1}\n",
            "      \n",
        ] {
            assert!(!alike(Mir, &body(""), &body(lines)), "{lines:?}");
        }
        for text in
            ["name: 'a\n...\n# X\n'\n", "name: \"a\\\"\nbody: |\n  ; X\n\"\n", "other: |\n  ; X\n"]
        {
            assert!(!alike(Mir, text, &text.replace('X', "Y")), "{text}");
        }
    }
}
