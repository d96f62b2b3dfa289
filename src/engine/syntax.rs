//! The forms of llc's and opt's arguments and input.

/// The name and any attached value of `-name=value` or `--name`. `None` if `argument` is no option.
pub fn split_option(argument: &str) -> Option<(&str, Option<&str>)> {
    let option = argument.strip_prefix('-')?.trim_start_matches('-');
    Some(option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))))
}

/// Whether `input` is bitcode, bare or in its wrapper.
pub fn is_bitcode(input: &[u8]) -> bool {
    input.starts_with(b"BC\xC0\xDE") || input.starts_with(b"\xDE\xC0\x17\x0B")
}
