//! From the paths on the command line to tests.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;

use super::build_tree;
use super::config::CONFIG_FILE;
use super::error::SuiteError;
use super::guess;
use super::load::Loader;
use super::omission::Omission;
use super::root::{Kind, Root};
use super::setup::Setup;
use super::spelling::{display_path, normalize};
use super::test::Test;
use super::walk::{Found, IGNORED_FOLDERS, What, walk};
use crate::skipped::{Item, Skipped};

#[derive(Debug, Default)]
pub struct Discovery {
    /// In path order, each once.
    pub tests: Vec<Test>,
    /// What was asked for and is not among them. The command's summary must show it.
    pub skipped: Skipped,
}

/// A file or folder to look at.
#[derive(Clone)]
struct Request {
    path: PathBuf,
    origin: Origin,
    /// The index of the user's request that this is, or is nested in.
    index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Named,
    /// The match of a glob, or the default folder.
    Implied,
    /// A suite that was found inside another.
    Nested,
}

/// What becomes of something that was found.
enum Fate {
    Tests(Vec<Test>),
    Suite(Root, PathBuf),
    LeftOut(Item, Omission),
}

#[derive(Default)]
struct Search {
    discovery: Discovery,
    pending: BTreeMap<Root, Vec<Request>>,
    /// A build folder inside its own source folder leads back to the same suite.
    nested_suites: BTreeSet<Root>,
    /// The requests that gave a test, or a reason why not.
    answered: HashSet<usize>,
}

/// Finds the tests under `paths`: files, folders or globs. With none, those of the nearest suite.
pub fn discover(paths: &[PathBuf], setup: &Setup) -> Result<Discovery, SuiteError> {
    let requests = requests(paths)?;
    // These would make a suite of their own, which would ask for a compiler.
    let (strays, requests): (Vec<_>, Vec<_>) = requests.into_iter().partition(is_stray_file);
    let mut search = Search { pending: group_by_suite(requests.clone()), ..Search::default() };
    for Request { path, .. } in strays {
        search.discovery.skipped.add(Item::File(shown(&path)), &Omission::NotATest);
    }
    while let Some((root, requests)) = search.pending.pop_first() {
        search.look_in(&root, &requests, setup)?;
    }
    let Discovery { mut tests, mut skipped } = search.discovery;
    for request in requests.iter().filter(|request| !search.answered.contains(&request.index)) {
        skipped.add(Item::Folder(shown(&request.path)), &Omission::NoTests);
    }
    tests.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()).then(b.named.cmp(&a.named)));
    tests.dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
    Ok(Discovery { tests, skipped })
}

/// Whether the request is a named file that lies in no suite and is no test, such as a source file.
fn is_stray_file(Request { path, origin, .. }: &Request) -> bool {
    *origin == Origin::Named
        && !guess::has_code_suffix(path)
        && path.is_file()
        && path.parent().and_then(Root::above).is_none()
        && !guess::has_run_line(path)
}

impl Search {
    fn look_in(
        &mut self,
        root: &Root,
        requests: &[Request],
        setup: &Setup,
    ) -> Result<(), SuiteError> {
        let is_nested = requests.iter().all(|request| request.origin == Origin::Nested);
        let is_source = matches!(root.kind, Kind::Checkout | Kind::Lit)
            && Root::of_build(&root.folder).is_none();
        let llvm_bin = match &setup.llvm_bin {
            None if is_source && setup.wants_installed_tools() => build_tree::find(&root.folder)?,
            named => named.clone(),
        };
        let setup = &Setup { llvm_bin, ..setup.clone() };
        let mut loader = match Loader::new(root, setup) {
            Err(SuiteError::NeedsBuildTree(_)) if is_nested => {
                self.leave_out_suite(root, requests, &Omission::NeedsBuildTree);
                return Ok(());
            }
            loader => loader?,
        };
        let mut found: Vec<(&Request, Found)> = Vec::new();
        let other_format = loader.top().other_format.clone();
        if let Some(format) = &other_format {
            self.leave_out_suite(root, requests, &Omission::OtherFormat(format.clone()));
        }
        for request in requests {
            // In a build tree the tests themselves are elsewhere.
            let path = loader.source_path(&request.path);
            // The programs of a GoogleTest suite may not be built yet.
            let has_programs = other_format.is_some() || loader.top().googletest.is_some();
            if has_programs && other_format.is_none() && !path.exists() {
                self.leave_out_suite(root, std::slice::from_ref(request), &Omission::NotBuilt);
            } else if !has_programs || path.exists() {
                let entries = walk(&path, |folder| loader.suite_at(folder))?;
                found.extend(entries.into_iter().map(|entry| (request, entry)));
            }
        }
        loader.load_folders(found.iter().map(|(_, found)| found))?;
        let fates: Vec<(usize, Fate)> = found
            .into_par_iter()
            .filter_map(|(request, found)| Some((request.index, fate(found, request, &loader)?)))
            .collect();
        fates.into_iter().for_each(|(index, fate)| self.record(index, fate));
        Ok(())
    }

    fn leave_out_suite(&mut self, root: &Root, requests: &[Request], reason: &Omission) {
        self.answered.extend(requests.iter().map(|request| request.index));
        self.discovery.skipped.add(Item::Suite(shown(&root.folder)), reason);
    }

    fn record(&mut self, index: usize, fate: Fate) {
        match fate {
            Fate::Tests(tests) => self.discovery.tests.extend(tests),
            Fate::LeftOut(item, reason) => self.discovery.skipped.add(item, &reason),
            Fate::Suite(root, path) if self.nested_suites.insert(root.clone()) => {
                let request = Request { path, origin: Origin::Nested, index };
                return self.pending.entry(root).or_default().push(request);
            }
            Fate::Suite(..) => {}
        }
        self.answered.insert(index);
    }
}

/// `None` for what nobody would take for a test, and for what the configuration excludes.
fn fate(found: Found, request: &Request, loader: &Loader) -> Option<Fate> {
    if loader.is_excluded(&found) {
        return None;
    }
    let Found { path, depth, what } = found;
    let (folder, name) = (loader.folder_of(&path), path.file_name().unwrap_or_default());
    let named = depth == 0 && request.origin == Origin::Named;
    let file = |reason| Some(Fate::LeftOut(Item::File(shown(&path)), reason));
    let subfolder = |reason| Some(Fate::LeftOut(Item::Folder(shown(&path)), reason));
    let test = || Some(Fate::Tests(loader.tests_in(Test { named, ..loader.test(path.clone()) })));
    match what {
        What::NestedSuite(root) => {
            let path = root.folder.clone();
            Some(Fate::Suite(root, path))
        }
        What::Folder => {
            let format = loader.settings_in(&path).other_format.as_ref()?;
            let above = if depth == 0 { loader.top() } else { folder };
            let is_first = above.other_format.as_ref() != Some(format);
            subfolder(Omission::OtherFormat(format.clone())).filter(|_| is_first)
        }
        What::LinkLoop => subfolder(Omission::LinkLoop),
        What::Unreadable(cause) => subfolder(Omission::Unreadable(cause)),
        _ if let Some(format) = &folder.other_format => {
            file(Omission::OtherFormat(format.clone())).filter(|_| depth == 0)
        }
        What::SpecialFile if named => file(Omission::NamedSpecialFile),
        What::SpecialFile => file(Omission::SpecialFile).filter(|_| folder.takes(name)),
        What::File if named && !loader.would_find(&path) && !guess::has_run_line(&path) => {
            file(Omission::NotATest)
        }
        // A dangling link with a test's name is a test that cannot be read.
        What::File | What::DanglingLink if named || folder.takes(name) => test(),
        What::DanglingLink => file(Omission::DanglingLink).filter(|_| folder.admits(name)),
        What::File => {
            let is_candidate = loader.guesses_suffixes(folder) && folder.admits(name);
            match is_candidate && guess::has_run_line(&path) {
                true if loader.ignores_lit() => test(),
                true => file(Omission::UnknownSuffix),
                false => file(Omission::NotTaken).filter(|_| depth == 0),
            }
        }
    }
}

fn shown(path: &Path) -> PathBuf {
    display_path(path).to_owned()
}

/// The test that a search of `requested` would find at `path`, were the file there: it may have
/// been deleted. Both are absolute.
pub fn test_at(path: &Path, requested: &Path) -> Result<Option<Test>, SuiteError> {
    let parent = path.parent().unwrap_or(path);
    let suite_root = Root::above(parent);
    let highest = suite_root.as_ref().map_or(Path::new("/"), |root| &root.folder).to_owned();
    let root = suite_root.unwrap_or(Root { folder: parent.to_owned(), kind: Kind::Plain });
    let setup = Setup::default();
    let loader = Loader::new(&root, &setup)?;
    let (folder, name, named) =
        (loader.top(), path.file_name().unwrap_or_default(), path == requested);
    let is_guessed = || {
        loader.ignores_lit()
            && folder.admits(name)
            && (guess::has_run_line(path) || guess::has_declared_suffix(path, &highest))
    };
    let mut below = parent.strip_prefix(requested).into_iter().flatten();
    let is_reached =
        !below.any(|name| folder.excludes(name) || IGNORED_FOLDERS.iter().any(|own| name == *own));
    let is_test = named || is_reached && (folder.takes(name) || is_guessed());
    Ok(is_test.then(|| Test { named, ..loader.test(path.to_owned()) }))
}

/// Where the tests are if no path is given: at the nearest `atomcheck.toml`, or else in `suites/`,
/// or else right here. A folder such as the user's home, with tests only far below, is not meant.
pub fn default_folder() -> Option<PathBuf> {
    let cwd = std::env::current_dir().ok()?;
    let configured = cwd.ancestors().find(|folder| folder.join(CONFIG_FILE).exists());
    let suites = Some(Path::new("suites")).filter(|suites| suites.is_dir());
    let holds_tests = || {
        let mut near = walkdir::WalkDir::new(&cwd).max_depth(2).into_iter().flatten();
        Root::above(&cwd).is_some()
            || near.any(|it| guess::has_code_suffix(it.path()) && guess::has_run_line(it.path()))
    };
    configured.or(suites).or_else(|| holds_tests().then_some(&*cwd)).map(Path::to_owned)
}

fn requests(paths: &[PathBuf]) -> Result<Vec<Request>, SuiteError> {
    let cwd =
        std::env::current_dir().map_err(|cause| SuiteError::Path { path: ".".into(), cause })?;
    let mut found: Vec<(PathBuf, Origin)> = Vec::new();
    if paths.is_empty() {
        found.push((default_folder().ok_or(SuiteError::NothingNamed)?, Origin::Implied));
    }
    for path in paths {
        match path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists()) {
            Some(pattern) => {
                found.extend(matches(pattern)?.into_iter().map(|path| (path, Origin::Implied)));
            }
            None => {
                check_parent_steps(path)?;
                found.push((path.clone(), Origin::Named));
            }
        }
    }
    let request =
        |(index, (path, origin))| Request { path: normalize(&cwd.join(path)), origin, index };
    Ok(found.into_iter().enumerate().map(request).collect())
}

fn matches(pattern: &str) -> Result<Vec<PathBuf>, SuiteError> {
    let matches: Result<Vec<PathBuf>, _> = glob::glob(pattern).into_iter().flatten().collect();
    match matches {
        Ok(matches) if matches.is_empty() => Err(SuiteError::NoMatch(pattern.into())),
        Ok(matches) => Ok(matches),
        Err(error) => Err(SuiteError::Path { path: error.path().into(), cause: error.into() }),
    }
}

/// To the system, `missing/../a.ll` is no file. What follows the last `..` need not exist, since a
/// path in a build tree stands for one in the source tree.
fn check_parent_steps(path: &Path) -> Result<(), SuiteError> {
    let is_step_up = |part: &&Path| part.components().next_back() == Some(Component::ParentDir);
    match path.ancestors().find(is_step_up).map(Path::metadata) {
        Some(Err(cause)) => Err(SuiteError::Path { path: path.to_owned(), cause }),
        _ => Ok(()),
    }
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
