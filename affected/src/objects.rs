//! Finding and opening the object files from which a file may have been linked.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use object::read::archive::ArchiveFile;
use walkdir::{DirEntry, WalkDir};

/// Where LLVM's build puts CMake's folders of objects, for itself and for its subprojects.
const SOURCE_FOLDERS: [&str; 3] = ["lib", "tools", "utils"];

/// The static libraries in `lib/`, and the objects of the CMake target that `linked` is named after.
/// A wrong candidate costs only time, since each is compared with the linked file.
pub fn candidates(linked: &Path) -> Vec<PathBuf> {
    let Some(root) = linked.parent().and_then(Path::parent) else { return Vec::new() };
    let has_extension = |path: &Path, wanted: &str| path.extension().is_some_and(|it| it == wanted);
    let libraries = root.join("lib").read_dir().into_iter().flatten().flatten();
    let mut found: Vec<_> =
        libraries.map(|entry| entry.path()).filter(|path| has_extension(path, "a")).collect();
    if root.join("CMakeFiles").is_dir() {
        let own_folder = format!("{}.dir", target_name(linked));
        let may_lead_there = |entry: &DirEntry| match entry.file_name() {
            name if has_extension(name.as_ref(), "dir") => name == &*own_folder,
            name => name != "test" && name != "unittests",
        };
        let walk =
            |folder| WalkDir::new(root.join(folder)).into_iter().filter_entry(may_lead_there);
        let files = SOURCE_FOLDERS.into_iter().flat_map(walk).flatten().map(DirEntry::into_path);
        found.extend(files.filter(|path| has_extension(path, "o")));
    }
    found
}

/// `clang` for `clang-23`, and `LLVMCore` for `libLLVMCore.so.23.0git`.
fn target_name(linked: &Path) -> String {
    let name = linked.file_name().unwrap_or_default().to_string_lossy();
    let name = match name.split_once(".so") {
        Some((library, _)) => library.strip_prefix("lib").unwrap_or(library),
        None => &name,
    };
    let versioned = name.rsplit_once('-').filter(|(_, version)| version.parse::<u32>().is_ok());
    versioned.map_or(name, |(name, _)| name).into()
}

/// Calls `visit` with each member of an archive, or else with the file itself.
pub fn for_each_in(path: &Path, mut visit: impl FnMut(&[u8])) {
    let Ok(file) = map(path) else { return };
    let Ok(archive) = ArchiveFile::parse(&*file) else { return visit(&file) };
    for member in archive.members().map_while(Result::ok) {
        if !member.is_thin() {
            visit(member.data(&*file).unwrap_or_default());
        } else if let Ok(object) = map(&path.with_file_name(OsStr::from_bytes(member.name()))) {
            visit(&object);
        }
    }
}

/// Reading would copy gigabytes of debug information that nothing looks at.
#[allow(unsafe_code)]
pub fn map(path: &Path) -> io::Result<Mmap> {
    // SAFETY: linkers and archivers replace a file, and do not write into it. The caller of this crate
    // discards the result if the linked file has changed meanwhile.
    unsafe { Mmap::map(&File::open(path)?) }
}

#[test]
fn a_target_is_named_without_its_version() {
    let names = ["bin/llc", "bin/llvm-mc", "bin/clang-23", "lib/libLLVMCore.so.23.0git"];
    assert_eq!(names.map(|it| target_name(it.as_ref())), ["llc", "llvm-mc", "clang", "LLVMCore"]);
}
