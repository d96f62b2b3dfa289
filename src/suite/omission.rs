//! Why the search for tests left something out.

use crate::skipped::{Reason, Severity};

#[derive(Debug, thiserror::Error)]
pub enum Omission {
    #[error("its lit test format is {0}")]
    OtherFormat(String),
    #[error("its lit configuration needs a build tree")]
    NeedsBuildTree,
    #[error("its programs are not built")]
    NotBuilt,
    #[error("not a test")]
    NotATest,
    #[error("it holds no test")]
    NoTests,
    #[error("it matches the glob, but `suffixes` or `excludes` rule it out")]
    NotTaken,
    #[error("it has a RUN line, but not one of the default `suffixes`")]
    UnknownSuffix,
    #[error("a golden digest, not a test")]
    Digest,
    #[error("a link to a folder above it")]
    LinkLoop,
    #[error("a link that leads nowhere")]
    DanglingLink,
    #[error("not a regular file")]
    SpecialFile,
    #[error("named as a test, but not a regular file")]
    NamedSpecialFile,
    #[error("cannot be read: {0}")]
    Unreadable(std::io::Error),
}

impl Omission {
    pub const OTHER_FORMAT: &str = "other-format";
}

impl Reason for Omission {
    fn kind(&self) -> &'static str {
        match self {
            Self::OtherFormat(_) => Self::OTHER_FORMAT,
            Self::NeedsBuildTree => "needs-build-tree",
            Self::NoTests => "no-tests",
            Self::NotBuilt => "not-built",
            Self::NotTaken | Self::NotATest => "not-a-test",
            Self::UnknownSuffix => "unknown-suffix",
            Self::Digest => "digest",
            Self::LinkLoop => "link-loop",
            Self::DanglingLink => "dangling-link",
            Self::SpecialFile | Self::NamedSpecialFile => "special-file",
            Self::Unreadable(_) => "unreadable",
        }
    }

    fn severity(&self) -> Severity {
        match self {
            Self::NamedSpecialFile | Self::Unreadable(_) => Severity::Mistake,
            _ => Severity::Harmless,
        }
    }
}
