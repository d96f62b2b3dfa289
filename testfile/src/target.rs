//! The machine that a command compiles for.

use crate::command::Command;

/// What a compiler's options and its input say. A part that neither names is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub triple: String,
    /// `-march`
    pub march: String,
    /// From `-mcpu`, or else from a triple such as `amdgpu9.42-amd-amdhsa`.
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
        let triple = triple.unwrap_or(module_triple);
        let cpu = Some(value("mcpu")).filter(|cpu| !cpu.is_empty());
        Self {
            triple: triple.to_owned(),
            march: value("march"),
            cpu: cpu.or_else(|| processor_in(triple)).unwrap_or_default(),
            features: Vec::from_iter(command.values("mattr")).join(","),
        }
    }

    /// `amdgcn`, `x86_64` or the like. `None` if it is the compiler's default, or a substitution.
    pub fn architecture(&self) -> Option<&str> {
        let name = if self.march.is_empty() { self.triple.split('-').next()? } else { &self.march };
        Some(name).filter(|name| !name.is_empty() && !name.contains('%'))
    }

    /// In any spelling: `amdgcn`, `amdgpu` or `amdgpu9.42`. R600 is another target.
    pub fn is_amdgpu(&self) -> bool {
        self.architecture().is_some_and(|name| name == "amdgcn" || name.starts_with("amdgpu"))
    }
}

/// The processor that an AMDGPU triple names, or the one that llc takes for a family.
fn processor_in(triple: &str) -> Option<String> {
    let version = triple.split('-').next()?.strip_prefix("amdgpu")?;
    Some(match version.split_once('.').unwrap_or((version, "")) {
        ("", _) => return None,
        (major @ ("6" | "7"), "") => format!("gfx{major}00"),
        ("8", "") => "gfx801".to_owned(),
        ("10", "") => "gfx10-1-generic".to_owned(),
        (major, "") => format!("gfx{major}-generic"),
        (major, minor) if minor.len() == 1 => format!("gfx{major}-{minor}-generic"),
        (major, rest) => format!("gfx{major}{rest}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triple_may_name_the_processor() {
        let cpu = |line: &str, module| {
            Target::of(&Command::new(line.split(' ').map(String::from).collect()), module).cpu
        };
        assert_eq!(cpu("llc -mtriple=amdgpu9.0a-amd-amdhsa", "amdgpu12.50"), "gfx90a");
        assert_eq!(cpu("llc", "amdgpu11.7-amd-amdpal"), "gfx11-7-generic");
        assert_eq!(cpu("llc -mcpu=gfx950", "amdgpu9.4"), "gfx950");
        assert_eq!(cpu("llc -mtriple=amdgpu-amd-amdhsa", ""), "");
    }
}
