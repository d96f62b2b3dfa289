//! What is wrong with a directive or an option.

/// An error, and where it is.
#[derive(Clone, Debug)]
pub struct Diagnostic<'a> {
    /// A slice of the check file or of an option's value, whose address says which and where.
    pub at: Option<&'a [u8]>,
    pub message: Vec<u8>,
    /// LLVM prints an empty line after some errors.
    pub spaced: bool,
}

impl<'a> Diagnostic<'a> {
    pub fn new(at: &'a [u8], message: impl Into<Vec<u8>>) -> Self {
        Self { at: Some(at), message: message.into(), spaced: false }
    }

    pub fn spaced(at: &'a [u8], message: impl Into<Vec<u8>>) -> Self {
        Self { spaced: true, ..Self::new(at, message) }
    }

    /// A line that is printed as it is.
    pub fn unlocated(message: impl Into<Vec<u8>>) -> Self {
        Self { at: None, message: message.into(), spaced: false }
    }
}

/// Why checking cannot begin.
#[derive(Debug)]
pub struct Rejection<'a> {
    pub diagnostics: Vec<Diagnostic<'a>>,
    pub status: u8,
}

impl<'a> From<Vec<Diagnostic<'a>>> for Rejection<'a> {
    fn from(diagnostics: Vec<Diagnostic<'a>>) -> Self {
        Self { diagnostics, status: crate::output::UNUSABLE }
    }
}

impl<'a> From<Diagnostic<'a>> for Rejection<'a> {
    fn from(diagnostic: Diagnostic<'a>) -> Self {
        vec![diagnostic].into()
    }
}
