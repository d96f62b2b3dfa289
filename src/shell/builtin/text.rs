//! `cat`, `count`, `echo` and a bare `env`.

use std::ffi::OsString;
use std::path::Path;

use super::flags::Flags;
use super::{Call, complain, succeed};
use crate::engine::Output;
use crate::shell::failure::Cause;
use crate::shell::input::{self, with_unix_line_ends};
use crate::shell::state::Environment;

/// lit's has no `-` for standard input, and changes the line ends of a file that is text.
pub fn cat(call: &mut Call) -> Result<Output, Cause> {
    let flags = match Flags::parse(call.args, "v", Some(("show-nonprinting", b'v'))) {
        Ok(flags) => flags,
        Err(error) => return Ok(complain(format_args!("Unsupported: 'cat':  {error}"))),
    };
    if flags.operands.is_empty() {
        return Ok(succeed(call.input.read_stdin()?.into_owned()));
    }
    let mut stdout = Vec::new();
    for file in &flags.operands {
        let content = match call.input.read_file(&call.state.cwd.join(file)) {
            Ok(content) => content,
            Err(error) => {
                return Ok(Output { stdout, ..complain(input::python_words(error, file)?) });
            }
        };
        let content = match with_unix_line_ends(&content) {
            Some(text) => text,
            None if input::descriptor(Path::new(file)).is_some() => {
                return Err(Cause::Unresolved(
                    "lit's `cat` loses binary input that it reads by name; leave the name out"
                        .into(),
                ));
            }
            None => content.into_owned(),
        };
        stdout.extend(if flags.has(b'v') { caret_notation(&content) } else { content });
    }
    Ok(succeed(stdout))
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

pub fn expected_lines(args: &[OsString]) -> Option<usize> {
    let [lines] = args else { return None };
    lines.to_str()?.parse().ok()
}

pub fn count(call: &mut Call) -> Result<Output, Cause> {
    let expected = expected_lines(call.args).unwrap_or_default();
    Ok(match memchr::memchr_iter(b'\n', &call.input.read_stdin()?).count() {
        found if found == expected => succeed(Vec::new()),
        found => complain(format_args!("Expected {expected} lines, got {found}.")),
    })
}

pub fn echo(call: &mut Call) -> Result<Output, Cause> {
    let flag_count = call.args.iter().take_while(|word| *word == "-e" || *word == "-n").count();
    let (flags, words) = call.args.split_at(flag_count);
    let has_escapes = flags.contains(&"-e".into());
    let print = |word: &OsString| match word.as_encoded_bytes() {
        bytes if !has_escapes => Ok(bytes.to_vec()),
        bytes => unescape(bytes).map(String::into_bytes).ok_or_else(|| {
            Cause::Unresolved(format!("`echo -e` cannot read an escape in `{}`", word.display()))
        }),
    };
    let mut text = words.iter().map(print).collect::<Result<Vec<_>, _>>()?.join(&b' ');
    if !flags.contains(&"-n".into()) {
        text.push(b'\n');
    }
    Ok(succeed(text))
}

/// Reads the escapes of a Python string, as lit's `echo -e` does. Other bytes count as Latin-1.
fn unescape(word: &[u8]) -> Option<String> {
    let mut text = String::new();
    let mut bytes = word.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            text.push(byte.into());
            continue;
        }
        let letter = bytes.next()?;
        let mut hexadecimal = |digits| {
            (0..digits)
                .try_fold(0, |code, _| Some(code << 4 | char::from(bytes.next()?).to_digit(16)?))
        };
        let code = match letter {
            b'x' => hexadecimal(2)?,
            b'u' => hexadecimal(4)?,
            b'U' => hexadecimal(8)?,
            b'N' => return None,
            b'\n' => continue,
            b'\\' | b'\'' | b'"' => letter.into(),
            b'0'..=b'7' => {
                let more = std::iter::from_fn(|| bytes.next_if(|next| matches!(next, b'0'..=b'7')));
                let digits = [letter].into_iter().chain(more.take(2));
                digits.fold(0, |code, digit| code << 3 | u32::from(digit - b'0'))
            }
            // The letters of the codes 7 to 13, in order.
            _ => match b"abtnvfr".iter().position(|&known| known == letter) {
                Some(index) => 7 + index as u32,
                None => {
                    text.push('\\');
                    letter.into()
                }
            },
        };
        text.push(char::from_u32(code)?);
    }
    Some(text)
}

pub fn list(environment: &Environment) -> Vec<u8> {
    let line = |(name, value): &(OsString, OsString)| {
        [name.as_encoded_bytes(), b"=", value.as_encoded_bytes(), b"\n"].concat()
    };
    environment.variables().iter().flat_map(line).collect()
}
