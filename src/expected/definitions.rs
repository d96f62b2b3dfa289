//! Where the functions of an IR or MIR file begin and end.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

/// One function's place in the text.
#[derive(Debug)]
pub(super) struct Definition<'t> {
    pub name: Cow<'t, str>,
    /// The 1-based line of its `define` or `name:`.
    pub line: usize,
    pub last_line: usize,
    pub span: Range<usize>,
}

/// Collects definitions from the lines of a file, given in order.
///
/// A MIR file's embedded IR is indented and so passed over: its functions are the MIR documents.
#[derive(Default)]
pub(super) struct Definitions<'t> {
    found: Vec<Definition<'t>>,
    state: State,
    /// The line and offset of a `define` whose name is on a later line.
    unnamed: Option<(usize, usize)>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum State {
    #[default]
    Between,
    Ir,
    EmbeddedIr,
    Mir,
}

impl<'t> Definitions<'t> {
    /// Takes the line with 1-based `number` that lies at `span`.
    pub fn read(&mut self, line: &'t [u8], number: usize, span: Range<usize>) {
        let code = line.trim_ascii();
        if code.is_empty() || line[0] == b'#' || (code[0] == b';' && self.state != State::Mir) {
            return;
        }
        if line.starts_with(b"---") || line.starts_with(b"...") {
            let embedded = code.ends_with(b"|");
            self.state = if embedded { State::EmbeddedIr } else { State::Between };
        } else if let Some(name) = line.strip_prefix(b"name:").filter(|_| self.state != State::Ir) {
            let name = name.trim_ascii().trim_with(|c| c == '\'' || c == '"');
            self.open(name, number, span, State::Mir);
        } else if matches!(self.state, State::Between | State::Ir) {
            self.read_ir(code, number, span);
        } else if self.state == State::Mir {
            self.extend(number, span.end);
        }
    }

    fn read_ir(&mut self, code: &'t [u8], number: usize, span: Range<usize>) {
        if code
            .strip_prefix(b"define")
            .is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
        {
            self.unnamed = Some((number, span.start));
        }
        if let Some((line, start)) = self.unnamed {
            let Some(name) = global_name(code) else {
                return;
            };
            self.unnamed = None;
            self.open(name, line, start..span.end, State::Ir);
        }
        if self.state == State::Ir {
            self.extend(number, span.end);
            if closes_body(code) {
                self.state = State::Between;
            }
        }
    }

    fn open(&mut self, name: &'t [u8], line: usize, span: Range<usize>, state: State) {
        self.found.push(Definition { name: name.to_str_lossy(), line, last_line: line, span });
        self.state = state;
    }

    fn extend(&mut self, line: usize, end: usize) {
        if let Some(last) = self.found.last_mut() {
            last.last_line = line;
            last.span.end = end;
        }
    }

    pub fn finish(self) -> Vec<Definition<'t>> {
        self.found
    }
}

/// Whether the line ends with a `}` that is not the end of a struct or metadata literal.
fn closes_body(code: &[u8]) -> bool {
    let code = code.find_byte(b';').map_or(code, |comment| code[..comment].trim_ascii_end());
    if !code.ends_with(b"}") {
        return false;
    }
    let count = |brace| code.iter().filter(|&&byte| byte == brace).count();
    count(b'}') > count(b'{') || code.starts_with(b"define")
}

/// The name after the first `@`, without its quotes.
pub fn global_name(code: &[u8]) -> Option<&[u8]> {
    let rest = &code[code.find_byte(b'@')? + 1..];
    let name = match rest.strip_prefix(b"\"") {
        Some(quoted) => &quoted[..quoted.find_byte(b'"')?],
        None => rest.split(|&byte| !is_name_byte(byte)).next()?,
    };
    (!name.is_empty()).then_some(name)
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-') || !byte.is_ascii()
}
