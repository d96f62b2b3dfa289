//! From the paths on the command line to tests.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::config::CONFIG_FILE;
use super::error::SuiteError;
use super::load::Loader;
use super::root::{Kind, Root};
use super::setup::Setup;
use super::spelling::{display_path, normalize};
use super::test::Test;
use crate::skipped::Skipped;

#[derive(Debug, Default)]
pub struct Discovery {
    /// In path order, each once.
    pub tests: Vec<Test>,
    /// What was asked for and is not among them. The command's summary must show it.
    pub skipped: Skipped,
    pub warnings: Vec<String>,
}

/// A file or folder to look at.
struct Request {
    path: PathBuf,
    named: bool,
}

/// Something found under a requested folder.
struct Found {
    path: PathBuf,
    /// How many folders lie between the requested one and this. Only they can be excluded.
    folders_below_request: usize,
    what: What,
}

enum What {
    File { named: bool },
    NestedSuite(Root),
}

/// Finds the tests under `paths`: files, folders or globs. With none, those of the nearest suite.
pub fn discover(paths: &[PathBuf], setup: &Setup) -> Result<Discovery, SuiteError> {
    let mut discovery = Discovery::default();
    let mut pending = group_by_suite(requests(paths)?);
    while let Some((root, requests)) = pending.pop_first() {
        let mut loader = Loader::new(&root, setup)?;
        let mut found = Vec::new();
        for request in requests {
            // In a build tree the tests themselves are elsewhere.
            let path = loader.source_path(&request.path);
            walk(&Request { path, ..request }, &mut found)?;
        }
        let folders: BTreeSet<&Path> =
            found.iter().filter_map(|found| found.path.parent()).collect();
        loader.load_folders(&folders, &mut discovery.warnings)?;
        let suite = loader.suite();
        for found in found.into_iter().filter(|found| !is_excluded(found, &loader)) {
            let folder = loader.folder_of(&found.path);
            match found.what {
                What::File { named }
                    if named || folder.takes(found.path.file_name().unwrap_or_default()) =>
                {
                    // A file that has gone is reported when it is read.
                    let size = found.path.metadata().map_or(0, |metadata| metadata.len());
                    let (suite, folder) = (suite.clone(), folder.clone());
                    discovery.tests.push(Test { path: found.path, suite, folder, size, named });
                }
                // A checkout's other lit suites, like its own, need a build tree.
                What::NestedSuite(nested)
                    if (root.kind, nested.kind) != (Kind::Checkout, Kind::Lit) =>
                {
                    pending
                        .entry(nested)
                        .or_default()
                        .push(Request { path: found.path, named: false });
                }
                _ => {}
            }
        }
    }
    discovery
        .tests
        .sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()).then(b.named.cmp(&a.named)));
    discovery.tests.dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
    Ok(discovery)
}

/// The test that a search of `requested` would find at `path`, were the file there: it may have
/// been deleted. Both are absolute.
pub fn test_at(path: &Path, requested: &Path) -> Result<Option<Test>, SuiteError> {
    let parent = path.parent().unwrap_or(path);
    let root = Root::above(parent).unwrap_or(Root { folder: parent.to_owned(), kind: Kind::Plain });
    let setup = Setup::default();
    let loader = Loader::new(&root, &setup)?;
    let (folder, named) = (loader.folder_of(path).clone(), path == requested);
    let mut below = parent.strip_prefix(requested).into_iter().flatten();
    let is_found = folder.takes(path.file_name().unwrap_or_default())
        && !below.any(|name| folder.excludes(name));
    Ok((named || is_found).then(|| Test {
        path: path.to_owned(),
        suite: loader.suite(),
        folder,
        size: 0,
        named,
    }))
}

/// Where the tests are if no path is given: at the nearest `atomcheck.toml`, or else in `suites/`.
pub fn default_folder() -> Option<PathBuf> {
    let cwd = std::env::current_dir().ok()?;
    let configured = cwd.ancestors().find(|folder| folder.join(CONFIG_FILE).exists());
    configured.or(Some(Path::new("suites")).filter(|suites| suites.is_dir())).map(Path::to_owned)
}

fn requests(paths: &[PathBuf]) -> Result<Vec<Request>, SuiteError> {
    let cwd =
        std::env::current_dir().map_err(|cause| SuiteError::Path { path: ".".into(), cause })?;
    let request = |path: &Path, named| Request { path: normalize(&cwd.join(path)), named };
    if paths.is_empty() {
        let default = default_folder().ok_or(SuiteError::NothingNamed)?;
        return Ok(vec![request(&default, false)]);
    }
    let mut requests = Vec::new();
    for path in paths {
        match path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists()) {
            Some(pattern) => {
                let matches: Vec<PathBuf> =
                    glob::glob(pattern).into_iter().flatten().flatten().collect();
                if matches.is_empty() {
                    return Err(SuiteError::NoMatch(pattern.into()));
                }
                requests.extend(matches.iter().map(|path| request(path, false)));
            }
            None => requests.push(request(path, true)),
        }
    }
    Ok(requests)
}

/// Paths outside any suite form one plain suite, rooted where they meet.
fn group_by_suite(requests: Vec<Request>) -> BTreeMap<Root, Vec<Request>> {
    let mut groups: BTreeMap<Root, Vec<Request>> = BTreeMap::new();
    let mut roots: HashMap<PathBuf, Option<Root>> = HashMap::new();
    let (mut loose, mut meeting) = (Vec::new(), None::<PathBuf>);
    for request in requests {
        let folder =
            request.path.parent().filter(|_| !request.path.is_dir()).unwrap_or(&request.path);
        match roots.entry(folder.to_owned()).or_insert_with(|| Root::above(folder)) {
            Some(root) => groups.entry(root.clone()).or_default().push(request),
            None => {
                let meeting = meeting.get_or_insert_with(|| folder.to_owned());
                while !folder.starts_with(&*meeting) && meeting.pop() {}
                loose.push(request);
            }
        }
    }
    groups.extend(meeting.map(|folder| (Root { folder, kind: Kind::Plain }, loose)));
    groups
}

fn walk(request: &Request, found: &mut Vec<Found>) -> Result<(), SuiteError> {
    let mut entries = WalkDir::new(&request.path).follow_links(true).into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) => {
                let (depth, path) =
                    (error.depth(), error.path().unwrap_or(&request.path).to_owned());
                let cause = error.into_io_error().unwrap_or(ErrorKind::Other.into());
                if depth == 0 || cause.kind() != ErrorKind::NotFound {
                    return Err(SuiteError::Path { path: display_path(&path).to_owned(), cause });
                }
                // A dangling link is a test that cannot be read, if its name is a test's.
                found.push(Found {
                    path,
                    folders_below_request: depth - 1,
                    what: What::File { named: false },
                });
                continue;
            }
        };
        let what = match entry.depth() {
            depth if entry.file_type().is_file() => {
                What::File { named: request.named && depth == 0 }
            }
            0 => continue,
            _ if !entry.file_type().is_dir() => continue,
            _ if ["Output", ".git", ".svn"].iter().any(|name| entry.file_name() == *name) => {
                entries.skip_current_dir();
                continue;
            }
            _ => {
                let Some(root) = Root::at(entry.path()) else {
                    continue;
                };
                entries.skip_current_dir();
                What::NestedSuite(root)
            }
        };
        let folders_below_request =
            entry.depth().saturating_sub(usize::from(entry.file_type().is_file()));
        found.push(Found { path: entry.into_path(), folders_below_request, what });
    }
    Ok(())
}

fn is_excluded(found: &Found, loader: &Loader) -> bool {
    let folders = found.path.ancestors().skip(usize::from(matches!(found.what, What::File { .. })));
    let mut folders = folders.take(found.folders_below_request);
    folders.any(|folder| loader.folder_of(folder).excludes(folder.file_name().unwrap_or_default()))
}
