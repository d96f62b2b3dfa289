//! Reading an ELF executable: whether it is the tool that its name claims, and what it loads.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;
use elf::ElfStream;
use elf::endian::AnyEndian;
use elf::section::SectionHeader;

use crate::engine::job::{Job, Program, Stdin};
use crate::engine::process::{self, Limits};

/// Every shared library that the job's program loads. `None` unless it is an ELF file that holds
/// `signature`, and that is not instrumented to write a coverage profile.
pub fn libraries(job: &Job<'_>, signature: Option<&[u8]>) -> Option<Vec<PathBuf>> {
    let file = File::open(&job.program.path).ok()?;
    let mut elf = ElfStream::<AnyEndian, _>::open_stream(&file).ok()?;
    let mut section = |name| elf.section_header_by_name(name).ok().flatten().copied();
    let (constants, interpreter) = (section(".rodata")?, section(".interp"));
    if section("__llvm_prf_cnts").is_some()
        || signature.is_some_and(|text| !holds(&file, constants, text))
    {
        return None;
    }
    let Some(interpreter) = interpreter else {
        return Some(Vec::new());
    };
    let (loader, _) = elf.section_data(&interpreter).ok()?;
    ask_loader(OsStr::from_bytes(loader.strip_suffix(b"\0")?), job)
}

/// Reads in pieces: a statically linked llc has tens of megabytes of constants.
fn holds(file: &File, section: SectionHeader, text: &[u8]) -> bool {
    const STEP: usize = 128 << 10;
    let mut piece = vec![0; STEP + text.len()];
    let mut offsets =
        (section.sh_offset..section.sh_offset.saturating_add(section.sh_size)).step_by(STEP);
    let found = offsets.find_map(|offset| match file.read_at(&mut piece, offset) {
        Ok(0) | Err(_) => Some(false),
        Ok(read) => piece[..read].contains_str(text).then_some(true),
    });
    found.unwrap_or(false)
}

/// Only the loader knows its own search rules. `--list` runs none of the program.
fn ask_loader(loader: &OsStr, job: &Job<'_>) -> Option<Vec<PathBuf>> {
    let executable = job.program.path.canonicalize().ok()?;
    let argv: [OsString; 3] = [loader.into(), "--list".into(), executable.into()];
    let listing = Job {
        program: &Program::new(loader),
        argv: &argv,
        stdin: Stdin::Nothing,
        merge_stderr: false,
        timeout: Some(Duration::from_secs(60)),
        ..*job
    };
    let output = process::run_plainly(&listing, Limits::default()).ok()?;
    output.status.success().then(|| parse_listing(&output.stdout))?
}

/// `None` if a library is missing, or is found relative to the working directory.
fn parse_listing(listing: &[u8]) -> Option<Vec<PathBuf>> {
    let mut libraries = Vec::new();
    for line in listing.lines() {
        let (entry, _address) = line.trim().rsplit_once_str(" (0x")?;
        let path = entry.split_once_str(" => ").map_or(entry, |(_name, path)| path);
        if path.starts_with(b"/") {
            libraries.push(OsStr::from_bytes(path).into());
        } else if !path.starts_with(b"linux-") {
            return None;
        }
    }
    Some(libraries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_loaders_listing() {
        let listing =
            b"\tlinux-vdso.so.1 (0x7f1)\n\tlibLLVM.so => /my build (2)/libLLVM.so (0x7f2)\n\
                        \t/lib64/ld-linux-x86-64.so.2 (0x7f3)\n";
        let expected = ["/my build (2)/libLLVM.so", "/lib64/ld-linux-x86-64.so.2"];
        assert_eq!(parse_listing(listing).unwrap(), expected.map(PathBuf::from));
        assert_eq!(parse_listing(b"\tlibLLVM.so => not found\n"), None);
        assert_eq!(parse_listing(b"\tlibLLVM.so => lib/libLLVM.so (0x7f2)\n"), None);
    }
}
