//! The palette of every text report, and the one filter between a report and the terminal.
//!
//! Use as `format!("{BAD}failed{BAD:#}")`. A style is written between two NUL bytes, which no path
//! or argument can hold, so [`for_terminal`] can tell it from an escape in a user's text.

use std::fmt;
use std::sync::LazyLock;

use anstyle::AnsiColor;
use bstr::ByteSlice;
use regex::Regex;

pub const BAD: Style = Style(AnsiColor::Red.on_default().bold());
pub const WARNING: Style = Style(AnsiColor::Yellow.on_default().bold());
pub const GOOD: Style = Style(AnsiColor::Green.on_default().bold());
pub const HEADING: Style = Style(anstyle::Style::new().bold());
pub const FAINT: Style = Style(anstyle::Style::new().dimmed());
pub const REMOVED: Style = Style(AnsiColor::Red.on_default());
pub const ADDED: Style = Style(AnsiColor::Green.on_default());
pub const PLAIN: Style = Style(anstyle::Style::new());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style(anstyle::Style);

impl Style {
    pub const fn invert(self) -> Self {
        Self(self.0.invert())
    }
}

impl fmt::Display for Style {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match f.alternate() {
            _ if *self == PLAIN => Ok(()),
            true => write!(f, "\0{:#}\0", self.0),
            false => write!(f, "\0{}\0", self.0),
        }
    }
}

/// Text from a test, a tool or a file's name, as one line that cannot steer a terminal.
pub fn printable(text: impl AsRef<[u8]>) -> String {
    let replace = |c| if steers(c) || c == '\n' { char::REPLACEMENT_CHARACTER } else { c };
    text.as_ref().chars().map(replace).collect()
}

/// A tool's output, marked so that the colours it was asked for reach the terminal.
pub fn keeping_colours(text: &str) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[[0-9;]+m").expect("valid"));
    COLOUR.replace_all(&text.replace('\0', "\u{fffd}"), "\0$0\0").into_owned()
}

/// A whole report, in which only the palette's own escapes survive.
pub fn for_terminal(report: &str) -> String {
    filter(report, |style| style)
}

/// A whole report without colour, for a view that is not a terminal.
pub fn without_colour(report: &str) -> String {
    filter(report, |_| "")
}

fn filter(report: &str, keep: fn(&str) -> &str) -> String {
    let mut filtered = String::with_capacity(report.len());
    let mut rest = report;
    while let Some((before, after)) = rest.split_once(steers) {
        filtered.push_str(before);
        let found = &rest[before.len()..];
        let marked = found.strip_prefix('\0').and_then(|marked| marked.split_once('\0'));
        rest = after;
        match marked.filter(|(style, _)| is_colour(style)) {
            Some((style, after)) => {
                filtered.push_str(keep(style));
                rest = after;
            }
            None if found.starts_with("\r\n") => filtered.push('\r'),
            None => filtered.push(char::REPLACEMENT_CHARACTER),
        }
    }
    filtered + rest
}

/// Control characters but tab and newline, and those that reverse the direction of text.
pub fn steers(c: char) -> bool {
    c.is_control() && c != '\t' && c != '\n'
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_colour(escapes: &str) -> bool {
    let are_numbers = |codes: &str| codes.split(';').all(|code| code.parse::<u8>().is_ok());
    let is_code = |code: &str| code.strip_suffix('m').is_some_and(are_numbers);
    escapes.strip_prefix("\x1b[").is_some_and(|codes| codes.split("\x1b[").all(is_code))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_palette_reaches_the_terminal() {
        let report = format!("{REMOVED}\x1b[31m{REMOVED:#}\r\u{9b}\0\x1b[2J\0\t\r\n");
        let rest = "\u{fffd}\u{fffd}\u{fffd}\u{fffd}[2J\u{fffd}\t\r\n";
        assert_eq!(for_terminal(&report), format!("\x1b[31m\u{fffd}[31m\x1b[0m{rest}"));
        assert_eq!(without_colour(&report), format!("\u{fffd}[31m{rest}"));
    }
}
