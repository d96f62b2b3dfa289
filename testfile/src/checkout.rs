//! The version of the LLVM checkout that holds a test.

use std::path::Path;

use bstr::ByteSlice;

/// Where a checkout states its version, from its root. Before LLVM 19 it was the second.
const VERSION_FILES: [&str; 2] = ["cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt"];

/// `path` is absolute.
pub fn major_version(path: &Path) -> Option<u32> {
    let candidates = path.ancestors().flat_map(|root| VERSION_FILES.map(|file| root.join(file)));
    candidates.filter_map(|file| std::fs::read(file).ok()).find_map(|text| {
        let (_, rest) = text.split_once_str("set(LLVM_VERSION_MAJOR")?;
        rest.split_once_str(")")?.0.trim_ascii().to_str().ok()?.parse().ok()
    })
}
