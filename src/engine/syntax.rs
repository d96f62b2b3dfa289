//! The form of llc's and opt's options.

/// The name and any attached value of `-name=value` or `--name`. `None` if `argument` is no option.
pub fn split_option(argument: &str) -> Option<(&str, Option<&str>)> {
    let option = argument.strip_prefix('-')?.trim_start_matches('-');
    Some(option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))))
}
