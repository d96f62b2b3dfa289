//! Reading an ELF file: whether the library can be preloaded into it, and what else it loads.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use elf::ElfStream;
use elf::endian::AnyEndian;
use elf::section::SectionHeader;

use crate::engine::decision::Ineligible;
use crate::engine::job::{Job, Program, Stdin};
use crate::engine::preloaded::{self, Library};
use crate::engine::process::{self, Limits};

const GLIBC_LOADER: &[u8] = b"/ld-linux-x86-64.so.2";
/// A sanitizer's run-time code exports this, or is a library with one of the names.
const SANITIZER_SYMBOL: &[u8] = b"\0__sanitizer_set_report_path\0";
const SANITIZER_LIBRARIES: [&str; 2] = ["san.so", "libclang_rt."];

pub struct Executable {
    /// Every shared library that it loads.
    pub libraries: Vec<PathBuf>,
    /// Where it ends, if it has a fixed address.
    pub fixed_end: Option<u64>,
}

/// The job's program, which is at `path`.
pub fn inspect(job: &Job<'_>, path: &Path, preloaded: &Library) -> Result<Executable, Ineligible> {
    let file = File::open(path).map_err(|_| Ineligible::Script)?;
    let mut elf = Elf::open_stream(&file).map_err(|_| Ineligible::Script)?;
    // The loader preloads nothing into a program that changes its user or group.
    let is_ordinary = file.metadata().is_ok_and(|file| file.mode() & 0o6000 == 0);
    let interpreter = section(&mut elf, ".interp").filter(|_| is_ordinary);
    let loader = interpreter.and_then(|it| elf.section_data(&it).ok()?.0.strip_suffix(b"\0"));
    let loader = loader.filter(|loader| loader.ends_with(GLIBC_LOADER));
    let loader = OsStr::from_bytes(loader.ok_or(Ineligible::NotDynamic)?);
    let libraries = ask_loader(loader, path, job, preloaded)?;
    let is_sanitizer = |library: &PathBuf| {
        SANITIZER_LIBRARIES.iter().any(|name| library.as_os_str().as_bytes().contains_str(name))
    };
    // A sanitizer tracks memory and system calls in ways that we would break.
    if libraries.iter().any(is_sanitizer)
        || section(&mut elf, ".dynstr").is_some_and(|it| section_holds(&file, it, SANITIZER_SYMBOL))
    {
        return Err(Ineligible::Sanitized);
    }
    let ends = elf.segments().iter().map(|segment| segment.p_vaddr.saturating_add(segment.p_memsz));
    let fixed_end = ends.max().filter(|_| elf.ehdr.e_type == elf::abi::ET_EXEC);
    Ok(Executable { libraries, fixed_end })
}

/// Whether `text` is among the constants of an ELF file.
pub fn holds(path: &Path, text: &[u8]) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let Ok(mut elf) = Elf::open_stream(&file) else { return false };
    section(&mut elf, ".rodata").is_some_and(|constants| section_holds(&file, constants, text))
}

type Elf<'a> = ElfStream<AnyEndian, &'a File>;

fn section(elf: &mut Elf<'_>, name: &str) -> Option<SectionHeader> {
    elf.section_header_by_name(name).ok().flatten().copied()
}

/// Reads in pieces: a statically linked llc has tens of megabytes of constants.
fn section_holds(file: &File, section: SectionHeader, text: &[u8]) -> bool {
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
fn ask_loader(
    loader: &OsStr,
    executable: &Path,
    job: &Job<'_>,
    preloaded: &Library,
) -> Result<Vec<PathBuf>, Ineligible> {
    let argv: [OsString; 3] = [loader.into(), "--list".into(), executable.into()];
    let mut env = job.env.to_vec();
    env.push((preloaded::VARIABLE.into(), preloaded.ahead_of(job)));
    let listing = Job {
        program: &Program::new(loader),
        argv: &argv,
        env: &env,
        stdin: Stdin::Nothing,
        merge_stderr: false,
        timeout: Some(Duration::from_secs(60)),
        ..*job
    };
    let output = process::run_plainly(&listing, Limits::default()).ok();
    let output = output.filter(|output| output.status.success());
    let output = output.ok_or(Ineligible::UnknownLibraries)?;
    let mut libraries = parse_listing(&output.stdout).ok_or(Ineligible::UnknownLibraries)?;
    let ours = libraries.iter().position(|library| *library == *preloaded.path);
    let unloadable = || Ineligible::NoRecorder("its library cannot be loaded from /proc".into());
    libraries.remove(ours.ok_or_else(unloadable)?);
    // A warning of the loader's would be in every job's output.
    output.stderr.is_empty().then_some(libraries).ok_or(Ineligible::UnknownLibraries)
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
