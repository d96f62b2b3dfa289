//! A command line of `llc` or `opt`, split into what the driver does and what the library does.
//!
//! Most options belong to a pass or a backend. They live in the library and work as they do in the real
//! tool. The tools' own options do not exist there, so one that is not handled here is refused when
//! the library rejects it.

use std::ffi::{OsStr, OsString};

use super::Error;

/// As a file name, standard input or output.
pub const STANDARD_STREAM: &str = "-";

/// Options that the library accepts, but that need a part of the real driver to take effect.
const NEED_THE_DRIVER: [&str; 9] = [
    "debug-pass",
    "large-data-threshold",
    "mc-relax-all",
    "mxcoff-roptr",
    "print-all-options",
    "print-options",
    "print-pipeline-passes",
    "time-passes",
    "whole-program-visibility",
];

/// Options from which opt builds its knowledge of library calls. The C API has only the defaults.
const LIBRARY_CALL_OPTIONS: [&str; 5] =
    ["exception-model", "float-abi", "meabi", "target-abi", "vector-library"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Llc,
    Opt,
}

impl Tool {
    pub fn named(name: &OsStr) -> Option<Self> {
        [Self::Llc, Self::Opt].into_iter().find(|tool| name == tool.name())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Llc => "llc",
            Self::Opt => "opt",
        }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Command {
    pub version: bool,
    pub input: String,
    pub output: String,
    pub triple: Option<String>,
    pub cpu: String,
    attributes: Vec<String>,
    /// llc's `-O`.
    pub opt_level: u8,
    /// opt's pipeline.
    pub passes: Option<String>,
    textual_output: bool,
    pub disable_output: bool,
    /// One word each, as `-name` or `-name=value`.
    pub library_options: Vec<String>,
}

impl Command {
    pub fn parse(tool: Tool, arguments: &[OsString]) -> Result<Self, Error> {
        let words =
            arguments.iter().map(|word| word.to_str().ok_or_else(|| refuse(word.display())));
        let mut words = words.collect::<Result<Vec<_>, _>>()?.into_iter();
        let mut command = Self { opt_level: 2, ..Self::default() };
        let mut inputs = Vec::new();
        while let Some(word) = words.next() {
            if word.starts_with('-') && word != STANDARD_STREAM {
                command.add_option(tool, word, &mut words).ok_or_else(|| refuse(word))?;
            } else {
                inputs.push(word);
            }
        }
        command.input = match inputs[..] {
            [] => STANDARD_STREAM.to_owned(),
            [input] if !input.starts_with('@') && !input.ends_with(".mir") => input.to_owned(),
            _ => return Err(refuse(inputs.join(" "))),
        };
        command.settle_output(tool)?;
        Ok(command)
    }

    /// `None` if the option cannot be honoured.
    fn add_option<'a>(
        &mut self,
        tool: Tool,
        word: &'a str,
        rest: &mut impl Iterator<Item = &'a str>,
    ) -> Option<()> {
        let option = word.strip_prefix("--").unwrap_or(&word[1..]);
        let (name, attached) =
            option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
        let mut value = || attached.or_else(|| rest.next());
        match (tool, name) {
            (_, "version") => self.version = true,
            (_, "o") => self.output = value()?.to_owned(),
            (_, "mtriple") => {
                self.triple = Some(value()?.to_owned()).filter(|triple| !triple.is_empty())
            }
            (_, "mcpu" | "mattr" | "march") => {
                let value = value().filter(|value| !matches!(*value, "help" | "native"))?;
                match name {
                    "mcpu" => self.cpu = value.to_owned(),
                    "mattr" => self.attributes.extend(value.split(',').map(str::to_lowercase)),
                    _ => {}
                }
                self.library_options.push(format!("-{name}={value}"));
            }
            (Tool::Llc, "filetype") => value().filter(|kind| *kind == "asm").map(drop)?,
            (Tool::Llc, "O0" | "O1" | "O2" | "O3") => self.opt_level = option[1..].parse().ok()?,
            (Tool::Opt, "S") if attached.is_none() => self.textual_output = true,
            (Tool::Opt, "disable-output") if attached.is_none() => self.disable_output = true,
            (Tool::Opt, "passes" | "p") => self.set_passes(value()?.to_owned())?,
            (Tool::Opt, "O0" | "O1" | "O2" | "O3" | "Os" | "Oz") => {
                self.set_passes(format!("default<{option}>"))?
            }
            // Through the C API, a remark that was asked for looks like one that was not.
            (Tool::Llc, _) if name.starts_with("pass-remarks") => return None,
            // It reports on the verifier and the printer, which are passes only in the real tool.
            (Tool::Opt, "print-changed") => return None,
            (Tool::Opt, _) if LIBRARY_CALL_OPTIONS.contains(&name) => return None,
            _ if NEED_THE_DRIVER.contains(&name) || name == "h" || name.starts_with("help") => {
                return None;
            }
            _ => self.library_options.push(word.to_owned()),
        }
        Some(())
    }

    /// `None` for a second pipeline.
    fn set_passes(&mut self, passes: String) -> Option<()> {
        self.passes.replace(passes).is_none().then_some(())
    }

    fn settle_output(&mut self, tool: Tool) -> Result<(), Error> {
        let to_stdout = self.output.is_empty() || self.output == STANDARD_STREAM;
        let refusal = match tool {
            _ if self.version => None,
            Tool::Llc if self.output.is_empty() && self.input != STANDARD_STREAM => {
                Some("an input file without `-o`")
            }
            Tool::Opt if !self.textual_output && !self.disable_output => {
                Some("bitcode output (`opt` without `-S`)")
            }
            Tool::Opt if !to_stdout => Some("`opt -o FILE`"),
            _ => None,
        };
        if to_stdout {
            self.output = STANDARD_STREAM.to_owned();
        }
        refusal.map_or(Ok(()), |what| Err(Error::Refused(what.to_owned())))
    }

    /// `-mattr` as a `target-features` attribute, in which every feature has a sign.
    pub fn features(&self) -> String {
        let signed = |feature: &String| match feature.starts_with(['+', '-']) {
            true => feature.clone(),
            false => format!("+{feature}"),
        };
        let named = self.attributes.iter().filter(|feature| !feature.is_empty());
        named.map(signed).collect::<Vec<_>>().join(",")
    }
}

fn refuse(argument: impl std::fmt::Display) -> Error {
    Error::Refused(format!("`{argument}`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(tool: Tool, line: &str) -> Result<Command, Error> {
        Command::parse(tool, &line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_value_may_be_attached_or_follow() {
        let attached = parse(Tool::Llc, "-mtriple=amdgcn -mcpu=gfx942 -o=- a.ll").unwrap();
        let following = parse(Tool::Llc, "--mtriple amdgcn a.ll -mcpu gfx942 -o -").unwrap();
        assert_eq!(attached, following);
        assert_eq!(attached.library_options, ["-mcpu=gfx942"]);
    }

    #[test]
    fn features_add_up_and_get_a_sign() {
        let command = parse(Tool::Llc, "-mattr=TgSplit,,-xnack -mattr +cumode").unwrap();
        assert_eq!(command.features(), "+tgsplit,-xnack,+cumode");
    }

    #[test]
    fn what_needs_the_real_driver_is_named() {
        for (tool, line, named) in [
            (Tool::Llc, "-filetype=obj", "`-filetype=obj`"),
            (Tool::Llc, "-mcpu=native", "`-mcpu=native`"),
            (Tool::Llc, "-mtriple", "`-mtriple`"),
            (Tool::Llc, "a.mir -o -", "`a.mir`"),
            (Tool::Llc, "@flags", "`@flags`"),
            (Tool::Llc, "a.ll", "without `-o`"),
            (Tool::Opt, "-passes=dce", "without `-S`"),
            (Tool::Opt, "-S -O2 -passes=dce", "`-passes=dce`"),
            (Tool::Opt, "-S -vector-library=SVML", "`-vector-library=SVML`"),
        ] {
            let message = parse(tool, line).unwrap_err().to_string();
            assert!(message.contains(named), "{line}: {message}");
        }
    }
}
