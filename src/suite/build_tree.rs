//! Finds the build tree of a checkout, where the user names none.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::error::SuiteError;
use super::spelling::{display_path, real_path};

/// The `bin` folder of the one build of the checkout that holds `tests`. Of several, it is the one
/// on `PATH`.
pub fn find(tests: &Path) -> Result<Option<PathBuf>, SuiteError> {
    let Some(checkout) = tests.ancestors().find(|folder| folder.join("llvm/test").is_dir()) else {
        return Ok(None);
    };
    // Builds are kept in the checkout, in a folder of builds there, in `llvm/`, or beside it.
    let places = [checkout.to_owned(), checkout.join("build"), checkout.join("llvm")];
    let places = places.into_iter().chain(checkout.parent().map(Path::to_owned));
    let folders = places.flat_map(|place| place.read_dir().into_iter().flatten().flatten());
    let builds = folders.map(|entry| entry.path()).filter(|it| is_build_of(it, checkout));
    let mut bins: Vec<PathBuf> = builds.map(|build| real_path(&build).join("bin")).collect();
    bins.sort();
    bins.dedup();
    if bins.len() <= 1 {
        return Ok(bins.pop());
    }
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    match std::env::split_paths(&search_path).map(|it| real_path(&it)).find(|it| bins.contains(it))
    {
        Some(bin) => Ok(Some(bin)),
        None => Err(SuiteError::SeveralBuilds(
            bins.iter().map(|bin| display_path(bin).display().to_string()).collect(),
        )),
    }
}

fn is_build_of(folder: &Path, checkout: &Path) -> bool {
    if !folder.join("bin/llc").exists() {
        return false;
    }
    let Ok(settings) = crate::files::read(&folder.join("CMakeCache.txt")) else {
        return folder.starts_with(checkout);
    };
    let source = settings.lines().find_map(|it| it.strip_prefix(b"CMAKE_HOME_DIRECTORY:INTERNAL="));
    source.map_or(folder.starts_with(checkout), |source| {
        real_path(&source.to_path_lossy()).starts_with(real_path(checkout))
    })
}
