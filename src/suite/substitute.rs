//! Expands `%s`, `%if` and a suite's own substitutions in a RUN line.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use fancy_regex::{NoExpand, Regex};
use serde::{Deserialize, Serialize};

use super::condition::{self, Features, NESTING_LIMIT};
use super::error::ScriptProblem;
use super::paths::Paths;
use crate::shell::verbatim;

/// Definitions that double each other could otherwise fill the memory.
const LENGTH_LIMIT: usize = 4 << 20;

/// Replaces `text`, or matches of `pattern`, with `value`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Substitution {
    /// With a `pattern`, text that each of its matches contains. A lit configuration has about a
    /// hundred patterns, and only those that a line may need are compiled.
    pub text: String,
    pub value: String,
    /// A Python regex.
    pattern: Option<String>,
    /// Whether `value` refers to the pattern's groups, as `${1}`.
    #[serde(default)]
    uses_groups: bool,
    #[serde(skip)]
    compiled: OnceLock<Result<Regex, String>>,
}

impl Substitution {
    pub fn literal(text: impl Into<String>, value: impl Into<String>) -> Self {
        Self { text: text.into(), value: value.into(), ..Self::default() }
    }

    fn apply(&self, line: String) -> Result<String, ScriptProblem> {
        if !line.contains(&self.text) {
            return Ok(line);
        }
        if line.matches(&self.text).count() * self.value.len() + line.len() > LENGTH_LIMIT
            && !self.text.is_empty()
        {
            return Err(ScriptProblem::TooLong(LENGTH_LIMIT));
        }
        let Some(pattern) = &self.pattern else {
            return Ok(hide_percents(&line.replace(&self.text, &self.value)));
        };
        let unusable =
            |cause: String| ScriptProblem::BadPattern { pattern: pattern.clone(), cause };
        let regex =
            self.compiled.get_or_init(|| Regex::new(pattern).map_err(|error| error.to_string()));
        let regex = regex.as_ref().map_err(|cause| unusable(cause.clone()))?;
        let replaced = match self.uses_groups {
            true => regex.try_replacen(&line, 0, &self.value),
            false => regex.try_replacen(&line, 0, NoExpand(&self.value)),
        };
        Ok(hide_percents(&replaced.map_err(|error| unusable(error.to_string()))?))
    }
}

/// The substitutions in force at one point of a test. They apply in order, each once.
pub struct Substitutions<'a> {
    /// The latest `DEFINE` is last, and applies first.
    defined: Vec<Substitution>,
    /// Indices into `defined`.
    by_name: HashMap<String, usize>,
    configured: Cow<'a, [Substitution]>,
    paths: &'a Paths,
    features: &'a Features,
    /// How often to repeat the whole list, for configurations that ask for it.
    recursion_limit: Option<usize>,
}

impl<'a> Substitutions<'a> {
    pub fn new(
        configured: &'a [Substitution],
        recursion_limit: Option<usize>,
        paths: &'a Paths,
        features: &'a Features,
    ) -> Self {
        Self {
            defined: Vec::new(),
            by_name: HashMap::new(),
            configured: configured.into(),
            paths,
            features,
            recursion_limit,
        }
    }

    /// Handles the text of a `DEFINE:` directive.
    pub fn define(&mut self, definition: &str) -> Result<(), ScriptProblem> {
        let (name, value) = split_definition(definition)?;
        if self.by_name.contains_key(name) || self.is_standard(name) || self.mentions(name) > 0 {
            return Err(ScriptProblem::AlreadyDefined(name.into()));
        }
        self.by_name.insert(name.into(), self.defined.len());
        self.defined.push(Substitution::literal(name, value));
        Ok(())
    }

    /// Handles the text of a `REDEFINE:` directive.
    pub fn redefine(&mut self, definition: &str) -> Result<(), ScriptProblem> {
        let (name, value) = split_definition(definition)?;
        let redefined = Substitution::literal(name, value);
        let is_named = |other: &Substitution| other.text == name && other.pattern.is_none();
        let configured = self.configured.iter().position(is_named);
        match (self.by_name.get(name), configured, self.mentions(name)) {
            (Some(&index), ..) => self.defined[index] = redefined,
            (None, Some(index), 1) => self.configured.to_mut()[index] = redefined,
            (None, None, 0) if self.is_standard(name) => self.configured.to_mut().push(redefined),
            (None, None, 0) => return Err(ScriptProblem::NotDefined(name.into())),
            _ => return Err(ScriptProblem::AmbiguousRedefinition(name.into())),
        }
        Ok(())
    }

    /// How many configured substitutions have `name` in their pattern.
    fn mentions(&self, name: &str) -> usize {
        self.configured.iter().filter(|other| other.text.contains(name)).count()
    }

    fn is_standard(&self, name: &str) -> bool {
        self.paths.look_up(&name[1..]).is_some()
    }

    pub fn expand(&self, command: &str) -> Result<String, ScriptProblem> {
        let Some(limit) = self.recursion_limit else {
            return self.expand_once(command);
        };
        let mut line = command.to_owned();
        for _ in 0..=limit {
            let next = self.expand_once(&line)?;
            if next == line {
                return Ok(line);
            }
            line = next;
        }
        Err(ScriptProblem::EndlessSubstitution(limit))
    }

    /// Of the first `count` definitions, the latest that `line` uses.
    fn latest_used(&self, line: &str, count: usize) -> Option<usize> {
        let names = line.match_indices("%{").filter_map(|(start, _)| {
            let end = start + 2 + line[start + 2..].find(['}', '%'])?;
            self.by_name.get(&line[start..=end])
        });
        names.copied().filter(|&index| index < count).max()
    }

    fn expand_once(&self, command: &str) -> Result<String, ScriptProblem> {
        let mut line = choose_branches(&mut hide_percents(command).as_str(), self.features, 0)?;
        let mut unapplied = self.defined.len();
        while let Some(index) = self.latest_used(&line, unapplied) {
            line = self.defined[index].apply(line)?;
            unapplied = index;
        }
        for substitution in self.configured.iter() {
            line = substitution.apply(line)?;
        }
        let mut expanded = String::new();
        let mut rest = line.as_str();
        while let Some((before, after)) = rest.split_once('%') {
            let (value, remainder) = self.paths.look_up(after).unwrap_or(("%".into(), after));
            expanded.extend([before, &value]);
            rest = remainder;
        }
        Ok(expanded + rest)
    }
}

/// `%%` is a percent sign that starts no substitution.
fn hide_percents(line: &str) -> String {
    line.replace("%%", &verbatim::protect("%"))
}

pub(super) fn split_definition(definition: &str) -> Result<(&str, &str), ScriptProblem> {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    };
    let (name, value) = definition.split_once('=').ok_or(ScriptProblem::BadDefinition)?;
    let name = name.trim();
    let inner = name.strip_prefix("%{").and_then(|name| name.strip_suffix('}'));
    if inner.is_some_and(is_name) {
        Ok((name, value.trim()))
    } else {
        Err(ScriptProblem::BadDefinition)
    }
}

/// Evaluates each `%if COND %{ A %} %else %{ B %}` in `text`. Below the top level it stops after
/// the `%}` that closes the branch.
fn choose_branches(
    text: &mut &str,
    features: &Features,
    depth: usize,
) -> Result<String, ScriptProblem> {
    if depth > NESTING_LIMIT {
        return Err(ScriptProblem::BadConditional("less nesting"));
    }
    let mut chosen = String::new();
    while let Some(percent) = text.find('%') {
        chosen += &text[..percent];
        *text = &text[percent..];
        if let Some(rest) = text.strip_prefix("%}").filter(|_| depth > 0) {
            *text = rest;
            return Ok(chosen);
        } else if let Some(rest) = text.strip_prefix("%if ") {
            let test;
            (test, *text) = rest
                .split_once("%{")
                .ok_or(ScriptProblem::BadConditional("`%{` after its condition"))?;
            let then = choose_branches(text, features, depth + 1)?;
            let mut otherwise = String::new();
            if let Some(rest) = text.trim_start().strip_prefix("%else") {
                *text = rest
                    .trim_start()
                    .strip_prefix("%{")
                    .ok_or(ScriptProblem::BadConditional("`%{` after `%else`"))?;
                otherwise = choose_branches(text, features, depth + 1)?;
            }
            chosen += if condition::evaluate(test, features)? { &then } else { &otherwise };
        } else {
            chosen.push('%');
            *text = &text[1..];
        }
    }
    if depth > 0 { Err(ScriptProblem::BadConditional("a closing `%}`")) } else { Ok(chosen + text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(definitions: &[&str], line: &str) -> Result<String, String> {
        let paths = Paths {
            source: "/a b/x.ll".into(),
            source_folder: "/a b".into(),
            temporary: "/t/x.ll.tmp".into(),
        };
        let features = ["gpu".into()].into();
        let mut substitutions = Substitutions::new(&[], None, &paths, &features);
        let expanded = definitions
            .iter()
            .try_for_each(|definition| substitutions.define(definition))
            .and_then(|()| substitutions.expand(line));
        expanded
            .map(|line| verbatim::restore(&line).into_string().unwrap())
            .map_err(|error| error.to_string())
    }

    #[test]
    fn standard_names_expand_and_others_stay() {
        assert_eq!(
            expand(&[], "%s,%/S,%:t.o,%basename_t,%/et").unwrap(),
            "/a b/x.ll,/a b,t/x.ll.tmp.o,x.ll,/t/x.ll.tmp"
        );
        assert_eq!(expand(&[], "%%s %x %{s:basename} %{y} %é %").unwrap(), "%s %x x.ll %{y} %é %");
    }

    #[test]
    fn a_later_definition_may_use_an_earlier_one() {
        assert_eq!(expand(&["%{a} = %S", "%{b} = <%{a}>"], "%{b}").unwrap(), "</a b>");
        assert_eq!(expand(&["%{b} = <%{a}>", "%{a} = 1"], "%{b}").unwrap(), "<%{a}>");
    }

    #[test]
    fn conditionals_nest() {
        assert_eq!(expand(&[], "%if gpu %{a%if !gpu %{b%} %else %{c%}%} d").unwrap(), "ac d");
        assert!(expand(&[], "%if gpu %{a").unwrap_err().contains("%}"));
    }

    #[test]
    fn runaway_definitions_are_refused() {
        let doubling: Vec<_> =
            (1..60).map(|n| format!("%{{a{n}}} = %{{a{0}}}%{{a{0}}}", n - 1)).collect();
        let doubling: Vec<_> = doubling.iter().map(String::as_str).collect();
        assert!(expand(&doubling, "%{a59}").unwrap_err().contains("MiB"));
    }
}
