//! A command line of `llc` or `opt`, split into what the driver does and what the library does.

use std::ffi::OsString;

use crate::options::{REFUSED_PASSES, served_options};
use crate::{Driver, Refusal};

/// As a file name, standard input or output.
pub const STANDARD_STREAM: &str = "-";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct DriverArguments {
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

impl DriverArguments {
    pub fn parse(driver: Driver, arguments: &[OsString]) -> Result<Self, Refusal> {
        let words =
            arguments.iter().map(|word| word.to_str().ok_or_else(|| refuse(word.display())));
        let mut words = words.collect::<Result<Vec<_>, _>>()?.into_iter();
        let mut command = Self { opt_level: 2, ..Self::default() };
        let mut inputs = Vec::new();
        while let Some(word) = words.next() {
            if word.starts_with('-') && word != STANDARD_STREAM {
                command.add_option(driver, word, &mut words).ok_or_else(|| refuse(word))?;
            } else {
                inputs.push(word);
            }
        }
        command.input = match inputs[..] {
            [] => STANDARD_STREAM.to_owned(),
            [input] if !input.starts_with('@') && !input.ends_with(".mir") => input.to_owned(),
            _ => return Err(refuse(inputs.join(" "))),
        };
        command.settle_output(driver)?;
        Ok(command)
    }

    /// `None` if the option is not served.
    fn add_option<'a>(
        &mut self,
        driver: Driver,
        word: &'a str,
        rest: &mut impl Iterator<Item = &'a str>,
    ) -> Option<()> {
        let option = word.strip_prefix("--").unwrap_or(&word[1..]);
        let (name, attached) =
            option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
        let served = served_options(driver).find(|served| served.name == name)?;
        let value =
            if served.needs_value { Some(attached.or_else(|| rest.next())?) } else { attached };
        match (name, value) {
            (_, Some("")) | ("mcpu" | "mattr", Some("help" | "native")) => return None,
            ("o", Some(path)) => self.output = path.to_owned(),
            ("mtriple", Some(triple)) => self.triple = Some(triple.to_owned()),
            ("mcpu", Some(cpu)) => {
                self.cpu = cpu.to_owned();
                self.library_options.push(format!("-mcpu={cpu}"));
            }
            ("mattr", Some(features)) => {
                self.attributes.extend(features.split(',').map(str::to_ascii_lowercase));
                self.library_options.push(format!("-mattr={features}"));
            }
            ("filetype", Some(kind)) => (kind == "asm").then_some(())?,
            ("S", None) => self.textual_output = true,
            ("disable-output", None) => self.disable_output = true,
            ("passes" | "p", Some(passes)) => self.set_passes(passes.to_owned())?,
            ("O0" | "O1" | "O2" | "O3" | "Os", None) => match driver {
                Driver::Llc => self.opt_level = name[1..].parse().ok()?,
                Driver::Opt => self.set_passes(format!("default<{name}>"))?,
            },
            // The library does not know the driver's options, so it rejects their other forms.
            (_, Some(value)) => self.library_options.push(format!("-{name}={value}")),
            (_, None) => self.library_options.push(format!("-{name}")),
        }
        Some(())
    }

    /// `None` for a second pipeline, or one with a pass that is not served.
    fn set_passes(&mut self, passes: String) -> Option<()> {
        let is_served = !REFUSED_PASSES.iter().any(|pass| passes.contains(pass));
        (self.passes.replace(passes).is_none() && is_served).then_some(())
    }

    fn settle_output(&mut self, driver: Driver) -> Result<(), Refusal> {
        match (driver, self.output.as_str()) {
            (Driver::Llc, "") if self.input != STANDARD_STREAM => {
                return Err(Refusal::OutputBesideInput);
            }
            (Driver::Opt, _) if !self.textual_output && !self.disable_output => {
                return Err(Refusal::BitcodeOutput);
            }
            (_, "") => self.output = STANDARD_STREAM.to_owned(),
            // opt warns of an `-o` beside `-disable-output`.
            (Driver::Opt, path) if path != STANDARD_STREAM || self.disable_output => {
                return Err(refuse(format!("-o {path}")));
            }
            _ => {}
        }
        Ok(())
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

fn refuse(argument: impl std::fmt::Display) -> Refusal {
    Refusal::Argument(argument.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(driver: Driver, line: &str) -> Result<DriverArguments, Refusal> {
        DriverArguments::parse(driver, &line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_value_may_be_attached_or_follow() {
        let attached = parse(Driver::Llc, "-mtriple=amdgcn -mcpu=gfx942 -o=- a.ll").unwrap();
        let following = parse(Driver::Llc, "--mtriple amdgcn a.ll -mcpu gfx942 -o -").unwrap();
        assert_eq!(attached, following);
        assert_eq!(attached.library_options, ["-mcpu=gfx942"]);
    }

    #[test]
    fn features_add_up_and_get_a_sign() {
        let command = parse(Driver::Llc, "-mattr=TgSplit,,-xnack -mattr +cumode").unwrap();
        assert_eq!(command.features(), "+tgsplit,-xnack,+cumode");
    }

    #[test]
    fn what_needs_the_real_driver_is_named() {
        for (driver, line, named) in [
            (Driver::Llc, "-filetype=obj", "`-filetype=obj`"),
            (Driver::Llc, "-march=amdgcn", "`-march=amdgcn`"),
            (Driver::Opt, "-S -passes=dce,expand-ir-insts", "expand-ir-insts"),
            (Driver::Opt, "-disable-output -o -", "`-o -`"),
            (Driver::Llc, "-mcpu=native", "`-mcpu=native`"),
            (Driver::Llc, "-mtriple", "`-mtriple`"),
            (Driver::Llc, "a.mir -o -", "`a.mir`"),
            (Driver::Llc, "@flags", "`@flags`"),
            (Driver::Llc, "a.ll", "without `-o`"),
            (Driver::Opt, "-passes=dce", "without `-S`"),
            (Driver::Opt, "-S -O2 -passes=dce", "`-passes=dce`"),
            (Driver::Opt, "-S -vector-library=SVML", "`-vector-library=SVML`"),
        ] {
            let message = parse(driver, line).unwrap_err().to_string();
            assert!(message.contains(named), "{line}: {message}");
        }
    }
}
