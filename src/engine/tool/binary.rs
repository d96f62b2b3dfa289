//! Reading an ELF file: whether it is the tool that its name claims, and what it loads.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use elf::ElfStream;
use elf::endian::AnyEndian;
use elf::section::SectionHeader;

use crate::engine::addresses::LOWEST_RANDOM_MAPPING;
use crate::engine::decision::Ineligible;
use crate::engine::job::{Job, Program, Stdin};
use crate::engine::process::{self, Limits};

pub struct Executable {
    /// Every shared library that it loads.
    pub libraries: Vec<PathBuf>,
    /// No part of a running copy lies below this.
    pub lowest_address: u64,
}

/// The job's program, which must be an ELF file with `signature` among its constants.
pub fn inspect(job: &Job<'_>, signature: Option<&[u8]>) -> Result<Executable, Ineligible> {
    let file = File::open(&job.program.path).map_err(|_| Ineligible::Wrapper)?;
    let mut elf = Elf::open_stream(&file).map_err(|_| Ineligible::Wrapper)?;
    let constants = section(&mut elf, ".rodata").ok_or(Ineligible::Wrapper)?;
    if signature.is_some_and(|text| !holds(&file, constants, text)) {
        return Err(Ineligible::Wrapper);
    }
    let libraries = match section(&mut elf, ".interp") {
        Some(interpreter) => {
            let loader = elf.section_data(&interpreter).ok().map(|(loader, _)| loader);
            let loader = loader.and_then(|loader| loader.strip_suffix(b"\0"));
            let libraries = loader.and_then(|loader| ask_loader(OsStr::from_bytes(loader), job));
            libraries.ok_or(Ineligible::UnknownLibraries)?
        }
        None => Vec::new(),
    };
    // The addresses of a fixed executable's own segments never vary. Its heap follows them.
    let ends = elf.segments().iter().map(|segment| segment.p_vaddr.saturating_add(segment.p_memsz));
    let lowest_address = match elf.ehdr.e_type {
        elf::abi::ET_EXEC => ends.max().unwrap_or(0),
        _ => LOWEST_RANDOM_MAPPING,
    };
    Ok(Executable { libraries, lowest_address })
}

/// Whether an executable or library has Clang's profile counters, or the run-time code of GCC's or
/// Clang's `--coverage`, which reads the variable `GCOV_PREFIX_STRIP`.
pub fn writes_coverage(path: &Path) -> bool {
    // Spelt in two parts, or this program would find it in itself when it acts as llc.
    let variable = ["GCOV_PREFIX", std::hint::black_box("STRIP")].join("_");
    let Ok(file) = File::open(path) else { return false };
    let Ok(mut elf) = Elf::open_stream(&file) else { return false };
    section(&mut elf, "__llvm_prf_cnts").is_some()
        || section(&mut elf, ".rodata").is_some_and(|text| holds(&file, text, variable.as_bytes()))
}

type Elf<'a> = ElfStream<AnyEndian, &'a File>;

fn section(elf: &mut Elf<'_>, name: &str) -> Option<SectionHeader> {
    elf.section_header_by_name(name).ok().flatten().copied()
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
