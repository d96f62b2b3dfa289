//! Which two RUN lines of a test `--between A B` means.

use regex::Regex;

use crate::review::version::{Configuration, Version};

/// Two prefixes, or globs with `*` and `?`.
pub struct PrefixPair([Regex; 2]);

impl PrefixPair {
    pub fn new(old: &str, new: &str) -> Result<Self, regex::Error> {
        let [old, new] = [old, new].map(|glob| {
            let escaped = regex::escape(glob).replace(r"\*", "(.*)").replace(r"\?", "(.)");
            let classes = escaped.replace(r"\[!", "([^").replace(r"\[", "([").replace(r"\]", "])");
            Regex::new(&format!("^{}$", classes.replace(r"\-", "-")))
        });
        Ok(Self([old?, new?]))
    }

    /// Whether the first and the second match `prefix`.
    pub fn matches(&self, prefix: &str) -> [bool; 2] {
        self.0.each_ref().map(|glob| glob.is_match(prefix))
    }

    /// Whether `test` has two RUN lines to compare.
    pub fn applies_to(&self, test: &Version) -> bool {
        !self.runs(test).is_empty()
    }

    /// Where both globs match several prefixes, two belong together if their wildcards stand for the
    /// same text: `*-WGP` and `*-CU` pair `GFX11-WGP` with `GFX11-CU`.
    pub(super) fn runs<'t>(
        &self,
        test: &'t Version,
    ) -> Vec<(&'t Configuration, &'t Configuration)> {
        let [old, new] = self.0.each_ref().map(|glob| {
            let mut found: Vec<(&Configuration, Vec<&str>)> = Vec::new();
            let mut prefixes: Vec<_> = test.prefixes().filter_map(|it| glob.captures(it)).collect();
            prefixes.sort_by_key(|captures| captures.get_match().as_str());
            for captures in prefixes {
                let prefix = captures.get_match().as_str();
                let readers =
                    test.configurations.iter().filter(|run| run.prefixes.contains(prefix));
                let own = readers.min_by_key(|run| (run.name != prefix, run.prefixes.len()));
                let wildcards: Vec<_> =
                    captures.iter().skip(1).flatten().map(|it| it.as_str()).collect();
                // A glob means RUN lines, and a prefix that they share names none.
                found.extend(
                    own.filter(|run| wildcards.is_empty() || run.name == prefix)
                        .zip(Some(wildcards)),
                );
            }
            found
        });
        let has_wildcards = self.0.iter().all(|glob| glob.captures_len() > 1);
        let every = || old.iter().flat_map(|old| new.iter().map(move |new| (old, new)));
        let is_paired = has_wildcards
            && (old.len().min(new.len()) > 1 || every().any(|(old, new)| old.1 == new.1));
        let pairs = every().filter(|(old, new)| !is_paired || old.1 == new.1);
        let is_literal = self.0.iter().all(|glob| glob.captures_len() == 1);
        let mut runs: Vec<_> = pairs.map(|(old, new)| (old.0, new.0)).collect();
        runs.retain(|(old, new)| is_literal || !std::ptr::eq(*old, *new));
        runs.sort_by_key(|(old, new)| (new.line, old.line));
        runs
    }
}
