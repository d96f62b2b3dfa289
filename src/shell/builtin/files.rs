//! `mkdir` and `rm`.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::flags::Flags;
use super::{Call, complain, succeed};
use crate::engine::Output;
use crate::shell::failure::Cause;

/// Like lit's, it accepts a folder that exists.
pub fn mkdir(call: &mut Call) -> Result<Output, Cause> {
    let flags = parse("mkdir", call.args, "p")?;
    let mut errors = Vec::new();
    for operand in &flags.operands {
        let path = call.state.resolve(operand);
        let made = fs::DirBuilder::new().recursive(flags.has(b'p')).create(&path);
        if let Some(error) = made.err().filter(|_| !path.is_dir()) {
            let message = format!("mkdir: {}: {error}", path.display());
            if flags.has(b'p') {
                return Err(Cause::Unresolved(message));
            }
            errors.push(message);
        }
    }
    Ok(report(&errors))
}

/// lit's removes more than the system's would: a folder even without `-r`, and for a link that a
/// relative path names, what it leads to. Here that happens only among the run's temporary files.
pub fn rm(call: &mut Call) -> Result<Output, Cause> {
    let flags = parse("rm", call.args, "frR")?;
    let mut errors = Vec::new();
    for operand in &flags.operands {
        let path = call.state.resolve(operand);
        if flags.has(b'f') && !path.exists() {
            continue;
        }
        let is_folder = path.is_dir() && !path.is_symlink();
        let lacks_flag = is_folder && !flags.has(b'r') && !flags.has(b'R');
        let follows_link =
            Path::new(operand).is_relative() && call.state.cwd.join(operand).is_symlink();
        if (lacks_flag || follows_link) && !call.state.is_temporary(&path) {
            let (operand, path) = (operand.display(), path.display());
            return Err(Cause::Unresolved(format!(
                "under lit, `rm {operand}` would remove {path}; name a link by its absolute path, and a folder with -r"
            )));
        }
        if lacks_flag {
            errors.push(format!("rm: {} is a directory", path.display()));
        }
        let removed = if is_folder { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        errors.extend(removed.err().map(|error| format!("rm: {}: {error}", path.display())));
    }
    Ok(report(&errors))
}

/// Misuse ends the test, even under `not`.
fn parse<'a>(name: &str, args: &'a [OsString], letters: &str) -> Result<Flags<'a>, Cause> {
    match Flags::parse(args, letters, None) {
        Ok(flags) if flags.operands.is_empty() => Err(format!("`{name}` needs a path")),
        Ok(flags) => Ok(flags),
        Err(error) => Err(format!("lit's `{name}` takes only -{letters}: {error}")),
    }
    .map_err(Cause::Refused)
}

fn report(errors: &[String]) -> Output {
    if errors.is_empty() { succeed(Vec::new()) } else { complain(errors.join("\n")) }
}
