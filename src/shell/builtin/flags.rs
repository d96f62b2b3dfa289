//! The flags of lit's builtins, which Python's `getopt` reads.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

#[derive(Default)]
pub struct Flags<'a> {
    /// Each letter with its value, in order.
    given: Vec<(u8, &'a OsStr)>,
    pub operands: Vec<&'a OsStr>,
}

impl<'a> Flags<'a> {
    /// In `letters`, a `:` follows each that takes a value. `long` is a flag that may be shortened,
    /// and the letter that it counts as.
    pub fn parse(
        args: &'a [OsString],
        letters: &str,
        long: Option<(&str, u8)>,
    ) -> Result<Self, String> {
        let mut flags = Self::default();
        let mut args = args.iter().map(OsString::as_os_str);
        while let Some(arg) = args.next() {
            let unknown = || format!("option {} not recognized", arg.display());
            match arg.as_bytes() {
                b"--" => flags.operands.extend(&mut args),
                [b'-', b'-', start @ ..] => {
                    let known = long.filter(|(name, _)| name.as_bytes().starts_with(start));
                    flags.given.push((known.ok_or_else(unknown)?.1, arg));
                }
                [b'-', group @ ..] if !group.is_empty() => {
                    for (index, &letter) in group.iter().enumerate() {
                        let known = letters.split_once(char::from(letter));
                        let (_, after) = known.filter(|_| letter != b':').ok_or_else(unknown)?;
                        if !after.starts_with(':') {
                            flags.given.push((letter, arg));
                            continue;
                        }
                        let value = match &group[index + 1..] {
                            [] => args.next(),
                            joined => Some(OsStr::from_bytes(joined)),
                        };
                        let missing = || format!("option {} requires argument", arg.display());
                        flags.given.push((letter, value.ok_or_else(missing)?));
                        break;
                    }
                }
                _ => flags.operands.push(arg),
            }
        }
        Ok(flags)
    }

    pub fn has(&self, letter: u8) -> bool {
        self.value(letter).is_some()
    }

    pub fn value(&self, letter: u8) -> Option<&'a OsStr> {
        self.given.iter().rfind(|(other, _)| *other == letter).map(|(_, value)| *value)
    }
}
