//! LLVM's option syntax, and its messages for what is wrong with a command line.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::table::{
    self, Action, DIFF_FORMATS, DUMP_FILTERS, DUMP_WHEN, SPECS, Setting, Spec, dashed,
};
use super::{DumpWhen, Options, Release, Terminals, help, words};
use crate::lexical::{is_prefix_byte, split_once};
use crate::numeric;
use crate::output::{FAILED, Output, UNUSABLE};

pub fn parse(
    argv: Vec<OsString>,
    filecheck_opts: &OsStr,
    cwd: &Path,
    terminals: Terminals,
    release: Release,
) -> Result<Options, Output> {
    let mut words = words::split(filecheck_opts.as_bytes());
    words.extend(argv.iter().skip(1).map(|word| word.as_bytes().to_vec()));
    let words = words::expand(words, cwd)
        .map_err(|error| Output::diagnosis(FAILED, format!("{error}\n")))?;

    let program = Path::new(argv.first().map_or(OsStr::new("FileCheck"), |word| word));
    let mut parser = Parser {
        program,
        words: words.iter(),
        options: Options { release, ..Options::default() },
        check_prefixes: Vec::new(),
        comment_prefixes: Vec::new(),
        errors: String::new(),
    };
    parser.read_words()?;
    let mut options = parser.finish(terminals)?;
    options.reporting.argv = argv;
    Ok(options)
}

struct Parser<'a> {
    program: &'a Path,
    words: std::slice::Iter<'a, Vec<u8>>,
    options: Options,
    check_prefixes: Vec<&'a [u8]>,
    comment_prefixes: Vec<&'a [u8]>,
    errors: String,
}

impl<'a> Parser<'a> {
    fn read_words(&mut self) -> Result<(), Output> {
        let mut files = Vec::new();
        while let Some(word) = self.words.next() {
            match &word[..] {
                b"--" => files.extend(self.words.by_ref()),
                [b'-', b'-', option @ ..] => self.read_option(word, option)?,
                [b'-', option @ ..] if !option.is_empty() => self.read_option(word, option)?,
                _ => files.push(word),
            }
        }
        match files[..] {
            [] => {}
            [file] => self.options.check_file = path(file),
            _ => self.complain(format!(
                "Too many positional arguments specified!\n\
                 Can specify at most 1 positional arguments: See: {} --help",
                self.program.display()
            )),
        }
        Ok(())
    }

    fn read_option(&mut self, word: &[u8], mut option: &'a [u8]) -> Result<(), Output> {
        let (name, value) =
            split_once(option, b'=').map_or((option, None), |(name, value)| (name, Some(value)));
        if let Some(spec) = table::find(name).filter(|spec| !matches!(spec.action, Action::Define))
        {
            return self.apply(spec, value);
        }
        // One-letter options may share a word.
        while let Some(spec) = option.get(..1).and_then(table::find) {
            match (&option[1..], spec.action) {
                ([], _) => return self.apply(spec, None),
                (value, Action::Define) | ([b'=', value @ ..], _) => {
                    return self.apply(spec, Some(value));
                }
                (rest, _) => option = rest,
            }
            self.apply(spec, None)?;
        }
        self.reject(word, &option.to_str_lossy());
        Ok(())
    }

    fn reject(&mut self, word: &[u8], option: &str) {
        let (word, program) = (word.as_bstr(), self.program.display());
        self.complain(format!("Unknown command line argument '{word}'.  Try: '{program} --help'"));
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        if let Some(nearest) = SPECS.iter().min_by_key(|spec| strsim::levenshtein(spec.name, name))
        {
            let equals = if value.is_empty() { "" } else { "=" };
            let suggestion = dashed(&format!("{}{equals}{value}", nearest.name));
            self.complain(format!("Did you mean '{suggestion}'?"));
        }
    }

    fn apply(&mut self, spec: &Spec, value: Option<&'a [u8]>) -> Result<(), Output> {
        let missing = || "requires a value!".to_owned();
        let applied = match (spec.action, value) {
            (Action::Switch(set), _) => {
                boolean(value.unwrap_or_default()).map(|on| set(&mut self.options, on))
            }
            (Action::Value(_, setting), _) => {
                let value = value.or_else(|| self.words.next().map(Vec::as_slice));
                value.ok_or_else(missing).and_then(|value| self.set(setting, value))
            }
            (Action::Optional(setting), _) => self.set(setting, value.unwrap_or_default()),
            (Action::Define, _) => {
                value.ok_or_else(missing).map(|value| self.options.defines.push(value.into()))
            }
            (Action::Help, None) => return Err(Output::answer(help::usage())),
            (Action::Version, None) => return Err(Output::answer(help::VERSION)),
            (Action::Help | Action::Version, Some(value)) => {
                Err(format!("does not allow a value! '{}' specified.", value.as_bstr()))
            }
        };
        if let Err(error) = applied {
            self.complain(format!("for the {} option: {error}", dashed(spec.name)));
        }
        Ok(())
    }

    fn set(&mut self, setting: Setting, value: &'a [u8]) -> Result<(), String> {
        let reporting = &mut self.options.reporting;
        match setting {
            Setting::CheckPrefix if self.options.release == Release::Llvm22 => {
                self.check_prefixes.push(value)
            }
            Setting::Diff => reporting.as_diff = choice(&DIFF_FORMATS, value)?,
            Setting::DumpLabelWidth => reporting.dump_label_width = unsigned(value)?.min(1000),
            Setting::CheckPrefix | Setting::CheckPrefixes => {
                self.check_prefixes.extend(value.split_str(","))
            }
            Setting::CommentPrefixes => self.comment_prefixes.extend(value.split_str(",")),
            Setting::DumpContext => {
                reporting.dump_context = reporting.dump_context.max(Some(unsigned(value)?))
            }
            Setting::DumpFilter => {
                reporting.dump_filter =
                    reporting.dump_filter.max(Some(choice(&DUMP_FILTERS, value)?))
            }
            Setting::DumpWhen => {
                reporting.dump_when = reporting.dump_when.max(Some(choice(&DUMP_WHEN, value)?))
            }
            Setting::ImplicitNot => self.options.implicit_check_not.push(value.into()),
            Setting::InputFile => self.options.input_file = (value != b"-").then(|| path(value)),
            Setting::Ignored => {}
        }
        Ok(())
    }

    fn complain(&mut self, message: String) {
        let name = self.program.file_name().unwrap_or_default().display();
        self.errors += &format!("{name}: {message}\n");
    }

    fn finish(self, terminals: Terminals) -> Result<Options, Output> {
        let mut options = self.options;
        if !self.errors.is_empty() {
            return Err(Output::diagnosis(FAILED, self.errors));
        }
        if options.reporting.dump_when() == DumpWhen::Help {
            let colored = options.reporting.color.unwrap_or(terminals.stdout);
            return Err(Output::answer(help::dump_legend(colored)));
        }
        options.reporting.color.get_or_insert(terminals.stderr);
        let unusable = |message: String| Output::diagnosis(UNUSABLE, message);
        if options.check_file.as_os_str().is_empty() {
            return Err(unusable("<check-file> not specified\n".into()));
        }
        let errors: String =
            options.defines.iter().filter_map(|define| define_error(define)).collect();
        if !errors.is_empty() {
            return Err(unusable(errors));
        }

        options.prefixes_given = !self.check_prefixes.is_empty();
        if options.prefixes_given {
            options.check_prefixes.clear();
        }
        if !self.comment_prefixes.is_empty() {
            options.comment_prefixes.clear();
        }
        let defaults = options.check_prefixes.iter().chain(&options.comment_prefixes);
        let mut taken: FxHashSet<&[u8]> = defaults.map(String::as_bytes).collect();
        let mut accept = |role, prefixes: Vec<&'a [u8]>| {
            let prefixes = prefixes.into_iter().map(|prefix| new_prefix(role, prefix, &mut taken));
            prefixes.collect::<Result<Vec<_>, _>>().map_err(unusable)
        };
        let checks = accept("check", self.check_prefixes)?;
        let comments = accept("comment", self.comment_prefixes)?;
        options.check_prefixes.extend(checks);
        options.comment_prefixes.extend(comments);
        Ok(options)
    }
}

fn path(word: &[u8]) -> PathBuf {
    OsStr::from_bytes(word).into()
}

fn boolean(value: &[u8]) -> Result<bool, String> {
    match value {
        b"" | b"1" | b"true" | b"True" | b"TRUE" => Ok(true),
        b"0" | b"false" | b"False" | b"FALSE" => Ok(false),
        _ => {
            Err(format!("'{}' is invalid value for boolean argument! Try 0 or 1", value.as_bstr()))
        }
    }
}

fn unsigned(value: &[u8]) -> Result<u32, String> {
    let mut rest = value;
    let number = numeric::read_integer(&mut rest).filter(|_| rest.is_empty());
    number
        .and_then(|number| number.try_into().ok())
        .ok_or_else(|| format!("'{}' value invalid for uint argument!", value.as_bstr()))
}

fn choice<T: Copy>(choices: &[(&str, T)], value: &[u8]) -> Result<T, String> {
    let chosen = choices.iter().find(|(name, _)| name.as_bytes() == value);
    chosen
        .map(|&(_, choice)| choice)
        .ok_or_else(|| format!("Cannot find option named '{}'!", value.as_bstr()))
}

fn define_error(define: &[u8]) -> Option<String> {
    let missing = match define.find_byte(b'=') {
        None => "equal sign",
        Some(0) => "variable name",
        Some(_) => return None,
    };
    Some(format!("Missing {missing} in command-line definition '-D{}'\n", define.as_bstr()))
}

fn new_prefix<'a>(
    role: &str,
    prefix: &'a [u8],
    taken: &mut FxHashSet<&'a [u8]>,
) -> Result<String, String> {
    let name = prefix.to_str_lossy().into_owned();
    let rule = if prefix.is_empty() {
        "not be the empty string".to_owned()
    } else if !prefix.iter().all(|&byte| is_prefix_byte(byte)) {
        format!(
            "start with a letter and contain only alphanumeric characters, hyphens, and underscores: '{name}'"
        )
    } else if !taken.insert(prefix) {
        format!("be unique among check and comment prefixes: '{name}'")
    } else {
        return Ok(name);
    };
    Err(format!("error: supplied {role} prefix must {rule}\n"))
}
