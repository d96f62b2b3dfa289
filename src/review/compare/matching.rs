//! Pairs the old and new files, RUN lines and functions, through renames.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::review::align::Unpaired;
use crate::review::version::{Configuration, Version, Versions};
use testfile::expected::Function;

/// Something before and after. One side may be missing.
pub type Pair<'a, T> = (Option<&'a T>, Option<&'a T>);

fn with_rest<'a, T>(pairs: Vec<(&'a T, &'a T)>, rest: Unpaired<&'a T>) -> Vec<Pair<'a, T>> {
    let both = pairs.into_iter().map(|(old, new)| (Some(old), Some(new)));
    let lost = rest.old.into_iter().map(|old| (Some(old), None));
    both.chain(rest.new.into_iter().map(|new| (None, Some(new)))).chain(lost).collect()
}

/// A deleted and an added file are one if they have most of their function names in common.
pub fn files<'t>(tests: &'t [Versions<Version<'t>>]) -> Vec<Pair<'t, Version<'t>>> {
    let mut pairs: Vec<Pair<Version>> =
        tests.iter().map(|test| (test.old.as_ref(), test.new.as_ref())).collect();
    let mut deleted: FxHashMap<String, Vec<(usize, usize)>> = FxHashMap::default();
    for (index, pair) in pairs.iter().enumerate() {
        if let (Some(old), None) = pair {
            let names = function_names(old);
            let size = names.len();
            names.into_iter().for_each(|name| deleted.entry(name).or_default().push((index, size)));
        }
    }
    for index in 0..pairs.len() {
        let (None, Some(new)) = pairs[index] else {
            continue;
        };
        if deleted.is_empty() {
            break;
        }
        let names = function_names(new);
        let mut shared: FxHashMap<(usize, usize), usize> = FxHashMap::default();
        for &candidate in names.iter().filter_map(|name| deleted.get(name)).flatten() {
            *shared.entry(candidate).or_default() += 1;
        }
        let best = shared
            .into_iter()
            .filter(|&((_, size), common)| common * 2 > size.max(names.len()))
            .filter_map(|((at, _), common)| {
                Some((pairs[at].0?.parsed.text() == new.parsed.text(), common, at))
            })
            .max();
        if let Some((.., at)) = best {
            pairs[index].0 = pairs[at].0.take();
        }
    }
    pairs.retain(|(old, new)| old.is_some() || new.is_some());
    pairs
}

fn function_names(version: &Version) -> FxHashSet<String> {
    let functions = version.expectations().functions;
    functions.into_iter().map(|function| function.name.into_owned()).collect()
}

/// A RUN line is known by its command, or else by its prefixes.
pub fn configurations<'a>(
    old: &'a [Configuration],
    new: &'a [Configuration],
) -> Vec<Pair<'a, Configuration>> {
    let mut rest = Unpaired::new(old, new);
    let mut pairs = rest.take(|run| (&run.command, &run.prefixes));
    pairs.extend(rest.take(|run| run.command.as_ref().ok_or(&run.name)));
    pairs.extend(rest.take(|run| &run.prefixes));
    pairs.extend(rest.take(|run| &run.name));
    pairs.sort_by_key(|(_, new)| new.line);
    with_rest(pairs, rest)
}

/// A function is known by its name, or else by its body.
pub fn functions<'a, 't>(
    old: &'a [Function<'t>],
    new: &'a [Function<'t>],
) -> Vec<Pair<'a, Function<'t>>> {
    let mut rest = Unpaired::new(old, new);
    let mut pairs = rest.take(|function| &function.name);
    pairs.extend(
        rest.take(|function| function.source.map(|_| body(function)).ok_or(&function.name)),
    );
    let mut pairs = with_rest(pairs, rest);
    pairs.sort_by_key(|(old, new)| (new.is_none(), new.or(*old).map(|function| function.line)));
    pairs
}

/// The function's input, without its name.
pub fn body(function: &Function) -> Vec<u8> {
    let mut code = function.code();
    let header = code.next().filter(|line| !line.starts_with(b"name:")).unwrap_or_default();
    let (result, rest) = header.split_once_str("@").unwrap_or((header, b""));
    let mut body = [result, &rest.replacen(&*function.name, "", 1)].concat();
    code.for_each(|line| body.extend(line.iter().chain(b"\n")));
    body
}
