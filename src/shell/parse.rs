//! Text to [`List`], in the dialect of lit's internal shell: no variables, comments or subshells.

use std::iter::Peekable;
use std::str::Chars;

use super::syntax::{Command, Joint, List, Pipeline, Redirect, Word};
use super::verbatim;

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum SyntaxError {
    #[error("a command is missing before `{0}`")]
    NoCommandBefore(String),
    #[error("the line ends where a command should follow")]
    NoCommandAtEnd,
    #[error("a file name is missing after `{0}`")]
    NoTarget(String),
    #[error("lit's shell has no `&`; use `sh -c`")]
    Background,
}

enum Token {
    Word(Word),
    Redirect(String),
    Pipe,
    Joint(Joint, &'static str),
    Background,
}

pub fn parse(line: &str) -> Result<List, SyntaxError> {
    let mut tokens = Lexer(line.chars().peekable()).peekable();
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

fn command(tokens: &mut Peekable<Lexer>, position: usize) -> Result<Command, SyntaxError> {
    let program = match tokens.next().ok_or(SyntaxError::NoCommandAtEnd)? {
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
                Some(Token::Word(target)) => command.redirects.push(Redirect { operator, target }),
                _ => return Err(SyntaxError::NoTarget(operator)),
            },
            _ => return Ok(command),
        }
    }
}

struct Lexer<'a>(Peekable<Chars<'a>>);

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        while self.0.next_if(|c| c.is_whitespace()).is_some() {}
        let Some(operator) = self.0.next_if(|c| ";|&<>".contains(*c)) else {
            self.0.peek()?;
            return Some(self.word());
        };
        Some(match operator {
            ';' => Token::Joint(Joint::Always, ";"),
            '|' if self.eat('|') => Token::Joint(Joint::OnFailure, "||"),
            '|' => Token::Pipe,
            '&' if self.eat('&') => Token::Joint(Joint::OnSuccess, "&&"),
            '&' if self.eat('>') => Token::Redirect("&>".into()),
            '&' => Token::Background,
            arrow => self.redirect(String::new(), arrow),
        })
    }
}

impl Lexer<'_> {
    fn eat(&mut self, expected: char) -> bool {
        self.0.next_if_eq(&expected).is_some()
    }

    fn redirect(&mut self, mut operator: String, arrow: char) -> Token {
        operator.push(arrow);
        operator.extend(self.0.next_if(|c| matches!(c, '&' | '>')));
        Token::Redirect(operator)
    }

    /// A word, or a redirection that begins with a descriptor number.
    fn word(&mut self) -> Token {
        let mut text = String::new();
        // lit takes a backslash that opens a word literally.
        text.extend(self.0.next_if_eq(&'\\'));
        let mut is_glob = false;
        while let Some(c) = self.0.next_if(|&c| !c.is_whitespace() && !";|&<>".contains(c)) {
            match c {
                '\'' | '"' => self.quoted(c, &mut text),
                '\\' => text.extend(self.0.next()),
                _ => {
                    is_glob |= matches!(c, '*' | '?');
                    text.push(c);
                }
            }
        }
        let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if is_number && let Some(arrow) = self.0.next_if(|c| matches!(c, '<' | '>')) {
            return self.redirect(text, arrow);
        }
        let glob = is_glob.then(|| verbatim::glob_pattern(&text));
        Token::Word(Word { text: verbatim::restore(&text), glob })
    }

    /// The end of the line closes an open quote, as in lit.
    fn quoted(&mut self, quote: char, text: &mut String) {
        while let Some(c) = self.0.next().filter(|&c| c != quote) {
            let escapes = c == '\\' && quote == '"';
            let escaped = self.0.next_if(|next| escapes && matches!(next, '"' | '\\' | '$'));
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
        check(r#"a "" \b 'open"#, r"a '' '\b' open");
        check("a *.ll '*.ll'", "a *.ll '*.ll'");
    }

    #[test]
    fn a_missing_part_is_named() {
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
            prop_assert_eq!(&words[1..], [Word { text: path, glob: None }]);
        }

        #[test]
        fn printing_round_trips(line in "[ab2 ;|&<>'\"]{0,16}") {
            if let Ok(list) = parse(&line) {
                prop_assert_eq!(parse(&list.to_string()).unwrap().commands().count(), list.commands().count());
            }
        }
    }
}
