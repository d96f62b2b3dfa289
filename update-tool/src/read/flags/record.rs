//! Writes flags back as the words of a header's `UTC_ARGS`.

use super::filter::{Action, Pattern};
use super::table::{self, Key};
use super::{CheckGlobals, Flags, words};
use crate::plan::script::Script;

impl Flags {
    /// The words that a header needs for `script` to do the same again.
    pub fn recorded(&self, script: Script) -> Vec<String> {
        let mut words = Vec::new();
        // No flag changes what the mca script writes, and it records none.
        for flag in table::flags_of(script).filter(|_| script != Script::Mca) {
            // Filters of all kinds go together, because their order matters.
            if flag.key == Key::Filter(Action::Keep) {
                for (action, pattern) in &self.filters.0 {
                    let same_kind = table::FLAGS.iter().filter(|it| it.key == Key::Filter(*action));
                    words.extend(same_kind.map(|it| it.names[0].to_owned()));
                    words.push(words::quote(pattern.source()));
                }
            } else if let Some(values) = self.recorded_values(flag.key, script) {
                words.push(flag.names[0].to_owned());
                words.extend(values);
            }
        }
        words
    }

    /// `None` for a flag that is at its default or does not outlast the call.
    fn recorded_values(&self, key: Key, script: Script) -> Option<Vec<String>> {
        let switch = |on: bool| on.then(Vec::new);
        let text =
            |value: &Option<String>| value.as_deref().map(|it| vec![words::quote_if_needed(it)]);
        let patterns = |list: &[Pattern]| {
            (!list.is_empty()).then(|| list.iter().map(|it| words::quote(it.source())).collect())
        };
        match key {
            Key::Tool if script == Script::Opt && self.tool.as_deref() == Some("opt") => None,
            Key::Tool => text(&self.tool),
            Key::Function => text(&self.function),
            Key::ClangArgs => (!self.clang_args.is_empty())
                .then(|| vec![format!("['{}']", self.clang_args.join("', '"))]),
            Key::Functions => patterns(&self.functions),
            Key::X86ExtraScrub => switch(self.x86_extra_scrub),
            Key::Unique => switch(self.unique),
            Key::Sort => switch(self.sort),
            Key::SourceDelimRegex => patterns(self.source_delim_regex.as_slice()),
            Key::StartsFromScope => self.starts_from_scope.map(|it| vec![it.to_string()]),
            Key::VariableNames => text(&self.variable_names),
            Key::AttributeNames => text(&self.attribute_names),
            Key::StrictNameRe => self.strict_name_re.then(|| vec!["true".into()]),
            Key::ExtraScrub => switch(self.extra_scrub),
            Key::X86ScrubSp(false) => switch(self.no_x86_scrub_sp),
            Key::X86ScrubRip(true) => switch(self.x86_scrub_rip),
            Key::NoX86ScrubMemShuffle => switch(self.no_x86_scrub_mem_shuffle),
            Key::DefaultMarch => text(&self.default_march),
            Key::PreserveNames => switch(self.preserve_names),
            Key::FunctionSignature => switch(self.function_signature && self.version() < 2),
            Key::ScrubAttributes => switch(self.scrub_attributes),
            Key::CheckAttributes => switch(self.check_attributes),
            Key::CheckGlobals => match self.check_globals() {
                chosen if chosen == self.default_check_globals() => None,
                CheckGlobals::All if self.version() < 4 => switch(true),
                chosen => Some(vec![format!("{chosen:?}").to_lowercase()]),
            },
            Key::CheckInstComments => switch(self.check_inst_comments),
            Key::PrintFixedStack => switch(self.print_fixed_stack),
            Key::IncludeGeneratedFuncs => switch(self.include_generated_funcs),
            Key::Enable(false) => switch(self.disabled),
            Key::ReplaceValueRegex => patterns(&self.replace_value_regex),
            Key::PrefixFilecheckIrName => text(&self.prefix_filecheck_ir_name),
            Key::GlobalValueRegex => patterns(&self.global_value_regex),
            Key::GlobalHexValueRegex => patterns(&self.global_hex_value_regex),
            Key::NoFooter => switch(self.no_footer),
            Key::Version => (self.version() != 1).then(|| vec![self.version().to_string()]),
            _ => None,
        }
    }
}
