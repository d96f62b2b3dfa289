//! The compiler's complaint about a processor or a feature that it does not know.
//!
//! It goes on without, and succeeds, so its output is not for the target that the test names.

use std::fmt;
use std::sync::LazyLock;

use bstr::{BStr, ByteSlice};
use regex::bytes::Regex;

const COMPLAINT: &str = "is not a recognized";

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnknownTarget<'a> {
    /// `processor` or `feature`.
    kind: &'a BStr,
    name: &'a BStr,
}

impl<'a> UnknownTarget<'a> {
    /// Those that the compiler's `output` names, unless `test` is about this very complaint.
    pub fn all_in(output: &'a [u8], test: &[u8]) -> impl Iterator<Item = Self> {
        static UNKNOWN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!("'([^'\n]*)' {COMPLAINT} (processor|feature) for this target"))
                .expect("valid")
        });
        let is_news = output.contains_str(COMPLAINT) && !test.contains_str(COMPLAINT);
        is_news.then(|| UNKNOWN.captures_iter(output)).into_iter().flatten().map(|found| {
            let (_, [name, kind]) = found.extract();
            Self { kind: kind.as_bstr(), name: name.as_bstr() }
        })
    }

    pub fn is_processor(&self) -> bool {
        self.kind == "processor"
    }
}

impl fmt::Display for UnknownTarget<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { kind, name } = self;
        write!(
            f,
            "the compiler does not know the {kind} '{name}', so its output is for some other target; \
             correct the name, or choose a newer compiler with --llvm-bin"
        )
    }
}
