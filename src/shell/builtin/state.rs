//! The builtins that change what later commands inherit.

use std::ffi::OsString;

use crate::shell::invocation::assignment;
use crate::shell::state::State;

/// Like lit's, it always succeeds. In a missing folder the next program fails to start.
pub fn cd(args: &[OsString], state: &mut State) -> Result<(), String> {
    let [folder] = args else {
        return Err("takes one folder".into());
    };
    state.cwd.push(folder);
    Ok(())
}

pub fn pushd(args: &[OsString], state: &mut State) -> Result<(), String> {
    state.directories.push(state.cwd.clone());
    cd(args, state)
}

pub fn popd(args: &[OsString], state: &mut State) -> Result<(), String> {
    let [] = args else {
        return Err("takes no arguments".into());
    };
    state.cwd = state.directories.pop().ok_or("there was no `pushd`")?;
    Ok(())
}

pub fn export(args: &[OsString], state: &mut State) -> Result<(), String> {
    let [word] = args else {
        return Err("takes one NAME=VALUE".into());
    };
    if let Some((name, value)) = assignment(word) {
        state.environment.set(name, value);
    }
    Ok(())
}

pub fn umask(args: &[OsString], state: &mut State) -> Result<(), String> {
    let mask = match args {
        [mask] => mask.to_str().and_then(|mask| u32::from_str_radix(mask, 8).ok()),
        _ => None,
    };
    state.limits += &format!("umask {:o} && ", mask.ok_or("takes one octal mask")?);
    Ok(())
}

pub fn ulimit(args: &[OsString], state: &mut State) -> Result<(), String> {
    const USAGE: &str = "takes -v, -n, -s or -f, and a number or `unlimited`";
    let words: Vec<_> = args.iter().filter_map(|word| word.to_str()).collect();
    let [resource @ ("-v" | "-n" | "-s" | "-f"), limit] = words[..] else {
        return Err(USAGE.into());
    };
    let limit = match limit.parse::<u64>() {
        // lit counts a file's size in bytes, and `sh` in blocks.
        Ok(bytes) if resource == "-f" => (bytes / 512).to_string(),
        Err(_) if limit != "unlimited" => return Err(USAGE.into()),
        _ => limit.to_owned(),
    };
    state.limits += &format!("ulimit -S {resource} {limit} && ");
    Ok(())
}
