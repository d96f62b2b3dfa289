//! What `llc --version` says about a build of LLVM.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LlvmVersion {
    /// As printed, such as `22.1.8` or `23.0.0git`.
    pub number: String,
    pub default_triple: String,
    /// As llc lists them: `amdgcn`, `r600`, `x86-64`, ...
    pub targets: Vec<String>,
    pub assertions: bool,
}

impl LlvmVersion {
    pub fn parse(text: &str) -> Self {
        let word_after = |label| text.split_once(label)?.1.split_whitespace().next();
        let targets = text.split_once("Registered Targets:").map_or("", |(_, list)| list);
        Self {
            number: word_after("LLVM version ").unwrap_or("of unknown version").to_owned(),
            default_triple: text
                .lines()
                .find_map(|line| line.trim().strip_prefix("Default target: "))
                .unwrap_or_default()
                .to_owned(),
            targets: targets
                .lines()
                .filter_map(|line| Some(line.split_once(" - ")?.0.trim().to_owned()))
                .collect(),
            assertions: text.contains("with assertions"),
        }
    }

    pub fn major(&self) -> Option<u32> {
        self.number.split('.').next()?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_development_build() {
        let version = LlvmVersion::parse(
            "LLVM (http://llvm.org/):\n  LLVM version 23.0.0git\n  DEBUG build with assertions.\n  \
             Default target: aarch64-unknown-linux-gnu\n\n  Registered Targets:\n    \
             amdgcn - AMD GCN GPUs\n    x86-64 - 64-bit X86: EM64T and AMD64\n",
        );
        assert_eq!(version.major(), Some(23));
        assert_eq!(version.default_triple, "aarch64-unknown-linux-gnu");
        assert_eq!(version.targets, ["amdgcn", "x86-64"]);
        assert!(version.assertions);
    }

    #[test]
    fn a_build_may_have_no_default_target() {
        let version =
            LlvmVersion::parse("LLVM version 22.1.8\n  Default target: \n  Host CPU: znver5\n");
        assert_eq!(version.default_triple, "");
    }
}
