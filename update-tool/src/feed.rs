//! What a RUN line hands to FileCheck.

/// One FileCheck call of a RUN line, with the commands that make its input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Feed {
    /// The line of the test on which the RUN line starts, counted from 1.
    pub line: usize,
    /// The argv of each stage before FileCheck, in order.
    pub producers: Vec<Vec<String>>,
    /// FileCheck's arguments, without the program's name.
    pub filecheck: Vec<String>,
    /// FileCheck's prefixes in the order given, `CHECK` by default.
    pub prefixes: Vec<String>,
}
