//! Finds the values in a line of IR whose spelling a check should not depend on.
//!
//! This is a lexical scan, not a parse: like LLVM's script it also takes `%struct.type` for a
//! value, and looks inside strings. A value counts only if a delimiter follows it, and the
//! delimiter is used up with it. A few forms count only at the *start* of what is left of the line.

use testfile::scan;

/// What a value is, as far as the text around it tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Block,
    Local,
    Attributes,
    NumberedGlobal,
    NamedGlobal,
    /// A metadata node, with the stem that its attachment gives it.
    Metadata(&'static str),
}

const PLAIN_NODE: Kind = Kind::Metadata("META");
pub const TBAA_NODE: Kind = Kind::Metadata("TBAA");

impl Kind {
    /// The word that turns the value's number into a variable name.
    pub fn stem(self) -> &'static str {
        match self {
            Kind::Block => "BB",
            Kind::Local => "TMP",
            Kind::Attributes => "ATTR",
            Kind::NumberedGlobal => "GLOB",
            Kind::NamedGlobal => "GLOBNAMED",
            Kind::Metadata(stem) => stem,
        }
    }

    /// The regex that a variable of this kind captures.
    pub fn pattern(self) -> &'static str {
        match self {
            Kind::Block | Kind::Local => ".*",
            Kind::Attributes | Kind::NumberedGlobal => "[0-9]+",
            Kind::NamedGlobal => r#"[a-zA-Z0-9_$\"\\.-]*[a-zA-Z_$\"\\.-][a-zA-Z0-9_$\"\\.-]*"#,
            Kind::Metadata(_) => "![0-9]+",
        }
    }

    pub fn is_local(self) -> bool {
        matches!(self, Kind::Block | Kind::Local)
    }
}

/// One mention of a value. `prefix`, `name` and `suffix` follow each other from `start` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value<'a> {
    pub kind: Kind,
    pub start: usize,
    /// Such as `%`, `label %` or `!dbg `.
    pub prefix: &'a [u8],
    /// Without its sigil, except that a metadata node keeps its `!`.
    pub name: &'a [u8],
    /// The colon of a block's label.
    pub suffix: &'a [u8],
    /// What tells the value from all others: its name and, where it is written, its sigil.
    pub symbol: &'a [u8],
}

impl Value<'_> {
    pub fn end(&self) -> usize {
        self.start + self.prefix.len() + self.name.len() + self.suffix.len()
    }
}

/// Which values to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// A signature or an instruction, before version 5.
    Code,
    /// The same, with basic blocks as values of their own kind.
    CodeWithBlocks,
    /// A global's definition, in which only numbers are unstable.
    Definition,
}

/// The values of `line`, from left to right.
pub fn values(line: &[u8], dialect: Dialect) -> impl Iterator<Item = Value<'_>> {
    let mut scanner = Scanner { line, dialect, start: 0 };
    std::iter::from_fn(move || {
        let value = scanner.find()?;
        scanner.start = line.len().min(value.end() + 1);
        Some(value)
    })
}

const NAME: u8 = 1;
const SIGIL: u8 = 2;
const DELIMITER: u8 = 4;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'-' => NAME,
            b'%' | b'#' | b'@' | b'!' => SIGIL,
            b',' | b'(' | b')' | b'}' | b']' | b' ' | b'\t'..=b'\r' => DELIMITER,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

fn is(class: u8, byte: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

struct Scanner<'a> {
    line: &'a [u8],
    dialect: Dialect,
    /// Where the text not yet used up begins.
    start: usize,
}

impl<'a> Scanner<'a> {
    fn find(&self) -> Option<Value<'a>> {
        if self.dialect == Dialect::CodeWithBlocks
            && let Some(label) = self.block_label()
        {
            return Some(label);
        }
        let mut at = self.start;
        loop {
            at += self.line[at..].iter().position(|&byte| is(SIGIL, byte))?;
            let value = match self.line[at] {
                b'%' => self.local(at),
                b'#' => self.attribute_group(at),
                b'@' => self.global(at),
                _ => self.metadata(at),
            };
            if value.is_some() {
                return value;
            }
            at += 1;
        }
    }

    fn block_label(&self) -> Option<Value<'a>> {
        let colon = self.name_end(self.start)?;
        (self.line.get(colon) == Some(&b':') && self.is_delimited(colon + 1)).then(|| Value {
            suffix: b":",
            ..self.value(Kind::Block, self.start, self.start, colon)
        })
    }

    fn local(&self, sigil: usize) -> Option<Value<'a>> {
        if self.dialect == Dialect::Definition {
            return None;
        }
        let end = self.name_end(sigil + 1).filter(|&end| self.is_delimited(end))?;
        let is_block = self.dialect == Dialect::CodeWithBlocks
            && self.line[self.start..sigil].ends_with(b"label ");
        Some(if is_block {
            self.value(Kind::Block, sigil - "label ".len(), sigil + 1, end)
        } else {
            self.value(Kind::Local, sigil, sigil + 1, end)
        })
    }

    fn attribute_group(&self, sigil: usize) -> Option<Value<'a>> {
        let end = self.number_end(sigil + 1)?;
        let counts = self.dialect != Dialect::Definition
            || self.line[self.start..sigil].ends_with(b"attributes ");
        counts.then(|| self.value(Kind::Attributes, sigil, sigil + 1, end))
    }

    fn global(&self, sigil: usize) -> Option<Value<'a>> {
        if let Some(end) = self.number_end(sigil + 1) {
            return Some(self.value(Kind::NumberedGlobal, sigil, sigil + 1, end));
        }
        if self.dialect == Dialect::Definition || sigil != self.start {
            return None;
        }
        let end = self.name_end(sigil + 1).filter(|&end| self.is_delimited(end))?;
        Some(self.value(Kind::NamedGlobal, sigil, sigil + 1, end))
    }

    fn metadata(&self, sigil: usize) -> Option<Value<'a>> {
        let anywhere = self.dialect == Dialect::Definition;
        if let Some(end) = self.number_end(sigil + 1) {
            let start = if anywhere || sigil == self.start {
                sigil
            } else if matches!(self.line[sigil - 1], b',' | b' ' | b'(') {
                sigil - 1
            } else {
                return None;
            };
            return Some(self.value(PLAIN_NODE, start, sigil, end));
        }
        if anywhere {
            return None;
        }
        let space = self.name_end(sigil + 1)?;
        let kind = attachment(&self.line[sigil + 1..space])?;
        let end = self.line[space..].starts_with(b" !").then(|| self.number_end(space + 2))??;
        Some(self.value(kind, sigil, space + 1, end))
    }

    fn value(&self, kind: Kind, start: usize, name: usize, end: usize) -> Value<'a> {
        // `%x` and `x:` are one value. LLVM's script makes two of `%.x` and `.x:`.
        let keeps_sigil = match kind {
            Kind::Metadata(_) => false,
            Kind::Block | Kind::Local => start < name && self.line[name] == b'.',
            Kind::Attributes | Kind::NumberedGlobal | Kind::NamedGlobal => true,
        };
        Value {
            kind,
            start,
            prefix: &self.line[start..name],
            name: &self.line[name..end],
            suffix: b"",
            symbol: &self.line[name - usize::from(keeps_sigil)..end],
        }
    }

    /// The end of the name at `at`, if a variable can be called after it.
    fn name_end(&self, at: usize) -> Option<usize> {
        let (name, _) = scan::split_while(&self.line[at..], |byte| is(NAME, byte));
        let usable = !name.first()?.is_ascii_digit() || name.iter().all(u8::is_ascii_digit);
        usable.then_some(at + name.len())
    }

    /// The end of the delimited number at `at`.
    fn number_end(&self, at: usize) -> Option<usize> {
        let end = at + scan::split_digits(&self.line[at..]).0.len();
        (end > at && self.is_delimited(end)).then_some(end)
    }

    fn is_delimited(&self, end: usize) -> bool {
        self.line.get(end).is_none_or(|&byte| is(DELIMITER, byte))
    }
}

/// The kind of the node in `!name !7`.
fn attachment(name: &[u8]) -> Option<Kind> {
    Some(match name {
        b"dbg" => Kind::Metadata("DBG"),
        b"DIAssignID" => Kind::Metadata("DIASSIGNID"),
        b"prof" => Kind::Metadata("PROF"),
        b"tbaa" => TBAA_NODE,
        b"tbaa.struct" => Kind::Metadata("TBAA_STRUCT"),
        b"range" => Kind::Metadata("RNG"),
        b"llvm.loop" => Kind::Metadata("LOOP"),
        b"llvm.access.group" => Kind::Metadata("ACC_GRP"),
        _ if name.iter().all(|&byte| byte.is_ascii_lowercase() || byte == b'.') => PLAIN_NODE,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;

    fn check(dialect: Dialect, line: &str, expected: &[&str]) {
        let found: Vec<String> = values(line.as_bytes(), dialect)
            .map(|value| {
                let text = &line[value.start..value.end()];
                format!("{} {} in `{text}`", value.kind.stem(), value.name.as_bstr())
            })
            .collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn blocks_are_values_from_version_5() {
        let line = "next: br label %exit";
        check(Dialect::Code, line, &["TMP exit in `%exit`"]);
        check(Dialect::CodeWithBlocks, line, &["BB next in `next:`", "BB exit in `label %exit`"]);
    }

    #[test]
    fn an_attachment_names_its_node() {
        check(
            Dialect::Code,
            "  call void @f() #2, !dbg !7, !alias.scope !8, !Mixed !9",
            &[
                "ATTR 2 in `#2`",
                "DBG !7 in `!dbg !7`",
                "META !8 in `!alias.scope !8`",
                "META !9 in ` !9`",
            ],
        );
    }

    #[test]
    fn a_named_global_counts_only_right_after_a_value() {
        check(Dialect::Code, "call i32 @f(ptr @0)", &["GLOB 0 in `@0`"]);
        check(Dialect::Code, "call %pair @f()", &["TMP pair in `%pair`", "GLOBNAMED f in `@f`"]);
    }

    #[test]
    fn what_cannot_name_a_variable_stays_text() {
        check(Dialect::Code, r#"asm "%5d %a$b %.tag", %"a b""#, &[]);
    }

    #[test]
    fn a_definition_has_only_numbers() {
        check(
            Dialect::Definition,
            "!1 = !{!2, %type @g, ptr @3, #4}",
            &["META !1 in `!1`", "META !2 in `!2`", "GLOB 3 in `@3`"],
        );
    }
}
