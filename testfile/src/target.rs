//! The machine that a command compiles for.

use crate::command::Command;

/// What a compiler's options and its input say. A part that neither names is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub triple: String,
    /// `-march`
    pub march: String,
    pub cpu: String,
    /// As for `-mattr`: `+a,-b`.
    pub features: String,
}

impl Target {
    /// The options of `command` prevail over the module's triple.
    pub fn of(command: &Command, module_triple: &str) -> Self {
        let value = |name| command.value(name).unwrap_or_default().to_owned();
        let triple =
            ["mtriple", "triple", "target"].into_iter().find_map(|name| command.value(name));
        Self {
            triple: triple.unwrap_or(module_triple).to_owned(),
            march: value("march"),
            cpu: value("mcpu"),
            features: Vec::from_iter(command.values("mattr")).join(","),
        }
    }

    /// `amdgcn`, `x86_64` or the like. `None` if it is the compiler's default, or a substitution.
    pub fn architecture(&self) -> Option<&str> {
        let name = if self.march.is_empty() { self.triple.split('-').next()? } else { &self.march };
        Some(name).filter(|name| !name.is_empty() && !name.contains('%'))
    }
}
