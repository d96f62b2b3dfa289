//! Text with LLVM's exact colour escapes, which tests match on.

/// The bold colours that FileCheck uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Color {
    Plain,
    Black,
    Red,
    Green,
    Blue,
    Magenta,
    Cyan,
    OnCyan,
}

/// A buffer that takes colours only if they are enabled.
pub struct Painter {
    pub out: Vec<u8>,
    pub colored: bool,
}

impl Painter {
    pub fn new(colored: bool) -> Self {
        Self { out: Vec::new(), colored }
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    pub fn repeat(&mut self, byte: u8, count: usize) {
        self.out.resize(self.out.len() + count, byte);
    }

    pub fn painted(&mut self, color: Color, text: impl AsRef<[u8]>) {
        self.set(color);
        self.text(text);
        self.reset();
    }

    pub fn set(&mut self, color: Color) {
        self.escape(match color {
            Color::Plain => "\x1b[1m",
            Color::Black => "\x1b[0;1;30m",
            Color::Red => "\x1b[0;1;31m",
            Color::Green => "\x1b[0;1;32m",
            Color::Blue => "\x1b[0;1;34m",
            Color::Magenta => "\x1b[0;1;35m",
            Color::Cyan => "\x1b[0;1;36m",
            Color::OnCyan => "\x1b[0;1;46m",
        });
    }

    pub fn reset(&mut self) {
        self.escape("\x1b[0m");
    }

    fn escape(&mut self, code: &str) {
        if self.colored {
            self.text(code);
        }
    }
}
