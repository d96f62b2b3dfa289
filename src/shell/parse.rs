//! Text to [`List`], in the dialect of lit's internal shell: no variables, comments or subshells.

use std::iter::Peekable;

use super::syntax::{Command, Joint, List, Pipeline, Redirect, Word};
use super::verbatim;

#[derive(Clone, Debug, thiserror::Error, PartialEq, Eq)]
pub enum SyntaxError {
    #[error("a command is missing before `{0}`")]
    NoCommandBefore(String),
    #[error("the line ends where a command should follow")]
    NoCommandAtEnd,
    #[error("a file name is missing after `{0}`")]
    NoTarget(String),
    #[error("lit's shell has no `&`; use `sh -c`")]
    Background,
    #[error("a `{0}` opens a quote that is never closed")]
    OpenQuote(char),
    #[error("the line ends in a `\\` that escapes nothing")]
    OpenEscape,
    #[error("a command's name is empty")]
    EmptyCommand,
    #[error("lit's shell cannot have `*` or `?` both inside and outside the quotes of one word")]
    MixedGlob,
}

enum Token {
    Word(Word),
    Redirect(String),
    Pipe,
    Joint(Joint, &'static str),
    Background,
}

pub fn parse(line: &str) -> Result<List, SyntaxError> {
    let tokens: Vec<Token> =
        Lexer { line, rest: line, plain_from: 0, chunk_end: 0 }.collect::<Result<_, _>>()?;
    let mut tokens = tokens.into_iter().peekable();
    let mut list = List::default();
    if tokens.peek().is_none() {
        return Ok(list);
    }
    let mut joint = Joint::Always;
    let mut commands = Vec::new();
    for position in 0.. {
        commands.push(command(&mut tokens, position)?);
        let separator = tokens.next();
        if let Some(Token::Pipe) = separator {
            continue;
        }
        let commands = std::mem::take(&mut commands);
        list.pipelines.push((joint, Pipeline { commands }));
        match separator {
            Some(Token::Joint(next, _)) => joint = next,
            Some(Token::Background) => return Err(SyntaxError::Background),
            _ => break,
        }
    }
    Ok(list)
}

fn command(
    tokens: &mut Peekable<impl Iterator<Item = Token>>,
    position: usize,
) -> Result<Command, SyntaxError> {
    let program = match tokens.next().ok_or(SyntaxError::NoCommandAtEnd)? {
        Token::Word(word) if word.text.is_empty() => return Err(SyntaxError::EmptyCommand),
        Token::Word(word) => word,
        Token::Redirect(operator) => return Err(SyntaxError::NoCommandBefore(operator)),
        Token::Background => return Err(SyntaxError::Background),
        Token::Pipe => return Err(SyntaxError::NoCommandBefore("|".into())),
        Token::Joint(_, text) => return Err(SyntaxError::NoCommandBefore(text.into())),
    };
    let mut command = Command { position, words: vec![program], redirects: Vec::new() };
    loop {
        match tokens.next_if(|token| matches!(token, Token::Word(_) | Token::Redirect(_))) {
            Some(Token::Word(word)) => command.words.push(word),
            Some(Token::Redirect(operator)) => match tokens.next() {
                Some(Token::Word(target)) if !target.text.is_empty() => {
                    command.redirects.push(Redirect { operator, target })
                }
                _ => return Err(SyntaxError::NoTarget(operator)),
            },
            _ => return Ok(command),
        }
    }
}

const OPERATORS: [char; 5] = [';', '|', '&', '<', '>'];
const WILDCARDS: [char; 2] = ['*', '?'];

struct Lexer<'a> {
    line: &'a str,
    rest: &'a str,
    /// The end of the present stretch without blanks, and from where on it has no special character.
    chunk_end: usize,
    plain_from: usize,
}

impl Iterator for Lexer<'_> {
    type Item = Result<Token, SyntaxError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.rest = self.rest.trim_start();
        let Some(operator) = self.take_if(|c| OPERATORS.contains(&c)) else {
            return (!self.rest.is_empty()).then(|| self.word());
        };
        Some(Ok(match operator {
            ';' => Token::Joint(Joint::Always, ";"),
            '|' if self.eat('|') => Token::Joint(Joint::OnFailure, "||"),
            '|' => Token::Pipe,
            '&' if self.eat('&') => Token::Joint(Joint::OnSuccess, "&&"),
            '&' if self.eat('>') => Token::Redirect("&>".into()),
            '&' => Token::Background,
            arrow => self.redirect(String::new(), arrow),
        }))
    }
}

impl Lexer<'_> {
    fn offset(&self) -> usize {
        self.line.len() - self.rest.len()
    }

    fn take_if(&mut self, is_wanted: impl Fn(char) -> bool) -> Option<char> {
        let next = self.rest.chars().next().filter(|&c| is_wanted(c))?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, expected: char) -> bool {
        self.take_if(|c| c == expected).is_some()
    }

    fn redirect(&mut self, mut operator: String, arrow: char) -> Token {
        operator.push(arrow);
        operator.extend(self.take_if(|c| matches!(c, '&' | '>')));
        Token::Redirect(operator)
    }

    /// A word, or a redirection that begins with a descriptor number.
    fn word(&mut self) -> Result<Token, SyntaxError> {
        let start = self.offset();
        let mut text = String::new();
        // lit takes a backslash that opens a word literally, and in some words a wildcard too.
        text.extend(self.take_if(|c| c == '\\'));
        if text.is_empty() && self.rest.starts_with(WILDCARDS) && !self.is_plain_up_to_blank() {
            text.extend(self.take_if(|_| true));
        }
        let (mut is_glob, mut quotes_wildcard) = (false, false);
        while let Some(c) = self.take_if(|c| !c.is_whitespace() && !OPERATORS.contains(&c)) {
            match c {
                '\'' | '"' => {
                    let opens_word = self.offset() == start + 1;
                    let quoted = self.quoted(c)?;
                    quotes_wildcard |= !opens_word && quoted.contains(WILDCARDS);
                    text += &quoted;
                }
                '\\' => text.push(self.take_if(|_| true).ok_or(SyntaxError::OpenEscape)?),
                _ => {
                    is_glob |= WILDCARDS.contains(&c);
                    text.push(c);
                }
            }
        }
        let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if is_number && let Some(arrow) = self.take_if(|c| matches!(c, '<' | '>')) {
            return Ok(self.redirect(text, arrow));
        } else if is_glob && quotes_wildcard {
            return Err(SyntaxError::MixedGlob);
        }
        let glob = is_glob.then(|| verbatim::glob_pattern(&text));
        Ok(Token::Word(Word { text: verbatim::restore(&text), glob, span: start..self.offset() }))
    }

    /// Whether no operator, quote or backslash comes before the next blank.
    fn is_plain_up_to_blank(&mut self) -> bool {
        let start = self.offset();
        if start >= self.chunk_end {
            let chunk = self.rest.split(char::is_whitespace).next().unwrap_or_default();
            let special = chunk.rfind(|c| OPERATORS.contains(&c) || "'\"\\".contains(c));
            self.chunk_end = start + chunk.len();
            self.plain_from = start + special.map_or(0, |index| index + 1);
        }
        start >= self.plain_from
    }

    fn quoted(&mut self, quote: char) -> Result<String, SyntaxError> {
        let mut text = String::new();
        loop {
            let c = self.take_if(|_| true).ok_or(SyntaxError::OpenQuote(quote))?;
            if c == quote {
                return Ok(text);
            }
            let escapes = c == '\\' && quote == '"';
            let escaped = self.take_if(|next| escapes && matches!(next, '"' | '\\' | '$'));
            text.push(escaped.unwrap_or(c));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;
    use std::os::unix::ffi::OsStringExt;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[track_caller]
    fn check(line: &str, expected: &str) {
        assert_eq!(parse(line).unwrap().to_string(), expected);
    }

    #[test]
    fn operators_need_no_spaces() {
        check("llc<a 2>&1|b&&c>>d||e;f", "llc < a 2>&1 | b && c >> d || e ; f");
        check("llc -O2>out a2>b", "llc -O2 a2 > out > b");
    }

    #[test]
    fn quotes_and_escapes_follow_lit() {
        check(r#"a "b\"\n\$" 'c\' d\ e"#, r#"a 'b"\n$' 'c\' 'd e'"#);
        check(r#"a "" \b"#, r"a '' '\b'");
        check("a *.ll '*.ll'", "a *.ll '*.ll'");
    }

    #[test]
    fn a_missing_part_is_named() {
        assert_eq!(parse("a 'b | c"), Err(SyntaxError::OpenQuote('\'')));
        assert_eq!(parse("a |"), Err(SyntaxError::NoCommandAtEnd));
        assert_eq!(parse("a > | b"), Err(SyntaxError::NoTarget(">".into())));
        assert_eq!(parse("a && | b"), Err(SyntaxError::NoCommandBefore("|".into())));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_protected_path_is_one_word(bytes: Vec<u8>, quote in "['\"]?") {
            let path = OsString::from_vec([b"/", &bytes[..]].concat());
            let list = parse(&format!("cat {quote}{}{quote}", verbatim::protect(&path))).unwrap();
            let words = &list.commands().next().unwrap().words;
            prop_assert_eq!((words.len(), &words[1].text, &words[1].glob), (2, &path, &None));
        }

        #[test]
        fn printing_round_trips(line in "[ab2 ;|&<>'\"]{0,16}") {
            if let Ok(list) = parse(&line) {
                prop_assert_eq!(parse(&list.to_string()).unwrap().commands().count(), list.commands().count());
            }
        }
    }
}
