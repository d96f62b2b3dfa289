//! The version of the LLVM checkout that holds a folder.

use std::path::Path;

use bstr::ByteSlice;

use crate::files;

/// Where a checkout states its version, from its root. Before LLVM 19 it was the second.
const VERSION_FILES: [&str; 2] = ["cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt"];

pub fn major_version(folder: &Path) -> Option<u32> {
    let candidates = folder.ancestors().flat_map(|root| VERSION_FILES.map(|file| root.join(file)));
    candidates.filter_map(|file| files::read(&file).ok()).find_map(|text| {
        let (_, rest) = text.split_once_str("set(LLVM_VERSION_MAJOR")?;
        rest.split_once_str(")")?.0.trim_ascii().to_str().ok()?.parse().ok()
    })
}
