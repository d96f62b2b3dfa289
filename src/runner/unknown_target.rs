//! The compiler's complaint about a processor or a feature that it does not know.
//!
//! It goes on without, and succeeds, so its output is not for the target that the test names.

use std::fmt;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::outcome::Captured;

const COMPLAINT: &str = "is not a recognized";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnknownTarget {
    Processor(String),
    /// With its `+` or `-`.
    Feature(String),
}

impl UnknownTarget {
    /// Those that the compiler's `output` names, unless `test` is about this very complaint.
    pub fn all_in(output: &[u8], test: &[u8]) -> impl Iterator<Item = Self> {
        static UNKNOWN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!("'([^'\n]*)' {COMPLAINT} (processor|feature) for this target"))
                .expect("valid")
        });
        let is_news = output.contains_str(COMPLAINT) && !test.contains_str(COMPLAINT);
        is_news.then(|| UNKNOWN.captures_iter(output)).into_iter().flatten().map(|found| {
            let (_, [name, kind]) = found.extract();
            let name = name.to_str_lossy().into_owned();
            if kind == b"processor" { Self::Processor(name) } else { Self::Feature(name) }
        })
    }

    /// Those of which the commands before a FileCheck call complained.
    pub fn in_captured(captured: &Captured, test: &[u8]) -> impl Iterator<Item = Self> {
        // After `2>&1` the complaint is among the output.
        Self::all_in(&captured.stderr, test).chain(Self::all_in(&captured.input, test))
    }

    pub fn is_processor(&self) -> bool {
        matches!(self, Self::Processor(_))
    }

    /// Turning off a feature that no longer exists gives the code that was asked for.
    pub fn alters_code(&self) -> bool {
        !matches!(self, Self::Feature(name) if name.starts_with('-'))
    }
}

impl fmt::Display for UnknownTarget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (kind, name) = match self {
            Self::Processor(name) => ("processor", name),
            Self::Feature(name) => ("feature", name),
        };
        write!(f, "the compiler does not know the {kind} '{name}', ")?;
        f.write_str(match self.alters_code() {
            true if name == "+tgsplit" => {
                "so its output is for the other mode; from LLVM 23 it is the function attribute \
                 \"amdgpu-tg-split\", which a RUN line can add: \
                 sed '/^define/s/{$/\"amdgpu-tg-split\" {/' %s | llc ..."
            }
            true => {
                "so its output is for some other target; correct the name, or choose a newer \
                 compiler with --llvm-bin"
            }
            false => "so there is nothing to turn off; correct the name, or remove it",
        })
    }
}
