//! `cat`, `count`, `echo` and a bare `env`.

use std::ffi::OsString;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::Call;
use crate::shell::state::Environment;

pub fn cat(call: &Call) -> Result<Vec<u8>, String> {
    #[derive(clap::Parser)]
    struct Args {
        #[arg(short = 'v', long)]
        show_nonprinting: bool,
        #[arg(default_value = "-")]
        files: Vec<OsString>,
    }
    let args: Args = call.parse()?;
    let mut output = Vec::new();
    for file in &args.files {
        output.extend_from_slice(&call.read(file)?);
    }
    Ok(if args.show_nonprinting { caret_notation(&output) } else { output })
}

fn caret_notation(text: &[u8]) -> Vec<u8> {
    let mut shown = Vec::new();
    for &byte in text {
        if !byte.is_ascii() {
            shown.extend(b"M-");
        }
        let low = byte & 0x7f;
        if low.is_ascii_control() && !matches!(byte, b'\t' | b'\n') {
            shown.extend([b'^', low ^ 0x40]);
        } else {
            shown.push(low);
        }
    }
    shown
}

pub fn count(call: &Call) -> Result<Vec<u8>, String> {
    #[derive(clap::Parser)]
    struct Args {
        lines: usize,
    }
    let Args { lines: expected } = call.parse()?;
    match memchr::memchr_iter(b'\n', &call.read("-".as_ref())?).count() {
        found if found == expected => Ok(Vec::new()),
        found => Err(format!("Expected {expected} lines, got {found}.")),
    }
}

pub fn echo(call: &Call) -> Result<Vec<u8>, String> {
    let flag_count = call.args.iter().take_while(|word| *word == "-e" || *word == "-n").count();
    let (flags, words) = call.args.split_at(flag_count);
    let mut text = words.join(" ".as_ref()).into_encoded_bytes();
    if flags.contains(&"-e".into()) {
        text = unescape(&text);
    }
    if !flags.contains(&"-n".into()) {
        text.push(b'\n');
    }
    Ok(text)
}

/// Reads the escapes of a Python string, as lit's `echo -e` does.
fn unescape(text: &[u8]) -> Vec<u8> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\\([0-7]{1,3}|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|[\\'"abfnrtv])"#)
            .expect("valid")
    });
    let replace = |captures: &Captures| {
        let escape = String::from_utf8_lossy(&captures[1]);
        let code = match escape.split_at(1) {
            ("x" | "u", digits) => u32::from_str_radix(digits, 16).ok(),
            ("\\" | "'" | "\"", _) => Some(captures[1][0].into()),
            // The letters of the codes 7 to 13, in order.
            (letter, _) => "abtnvfr".find(letter).map(|index| 7 + index as u32),
        };
        let code = code.or(u32::from_str_radix(&escape, 8).ok());
        code.and_then(char::from_u32).map(String::from).unwrap_or_default()
    };
    ESCAPE.replace_all(text, replace).into_owned()
}

pub fn list(environment: &Environment) -> Vec<u8> {
    let line = |(name, value): &(OsString, OsString)| {
        [name.as_encoded_bytes(), b"=", value.as_encoded_bytes(), b"\n"].concat()
    };
    environment.variables().iter().flat_map(line).collect()
}
