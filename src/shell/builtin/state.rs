//! The builtins that change what later commands inherit.

use super::{Call, succeed};
use crate::engine::Output;
use crate::shell::failure::Cause;
use crate::shell::invocation::Invocation;

/// Like lit's, it always succeeds. In a missing folder the next program fails to start.
pub fn cd(call: &mut Call) -> Result<Output, Cause> {
    let [folder] = call.args else {
        return Err(misuse("`cd` and `pushd` take one folder"));
    };
    call.state.cwd = call.state.resolve(folder);
    done()
}

pub fn pushd(call: &mut Call) -> Result<Output, Cause> {
    call.state.directories.push(call.state.cwd.clone());
    cd(call)
}

pub fn popd(call: &mut Call) -> Result<Output, Cause> {
    let [] = call.args else {
        return Err(misuse("`popd` takes no arguments"));
    };
    call.state.cwd = call.state.directories.pop().ok_or(misuse("`popd` follows no `pushd`"))?;
    done()
}

/// lit reads its argument as one of `env`.
pub fn export(call: &mut Call) -> Result<Output, Cause> {
    let [word] = call.args else {
        return Err(misuse("`export` takes one NAME=VALUE"));
    };
    Invocation::new(vec!["export".into(), word.clone()]).export_into(&mut call.state.environment);
    done()
}

pub fn umask(call: &mut Call) -> Result<Output, Cause> {
    let mask = match call.args {
        [mask] => mask.to_str().and_then(|mask| u32::from_str_radix(mask, 8).ok()),
        _ => None,
    };
    call.state.limits.umask = Some(mask.ok_or(misuse("`umask` takes one octal mask"))?);
    done()
}

pub fn ulimit(call: &mut Call) -> Result<Output, Cause> {
    let usage = misuse("`ulimit` takes -v, -n, -s or -f, and a number or `unlimited`");
    let words: Option<Vec<_>> = call.args.iter().map(|word| word.to_str()).collect();
    let Some(&[resource @ ("-v" | "-n" | "-s" | "-f"), limit]) = words.as_deref() else {
        return Err(usage);
    };
    let limit = match limit {
        "unlimited" => None,
        number => Some(number.parse().map_err(|_| usage)?),
    };
    call.state.limits.resources.insert(resource.into(), limit);
    done()
}

fn done() -> Result<Output, Cause> {
    Ok(succeed(Vec::new()))
}

/// It ends the test, even under `not`.
fn misuse(usage: &str) -> Cause {
    Cause::Refused(usage.into())
}
