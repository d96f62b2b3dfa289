//! Builds a suite and the settings of its folders, from whichever kind of configuration it has.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use testfile::checkout;

use super::config::Config;
use super::error::SuiteError;
use super::folder::{CHECKOUT_SUFFIXES, Folder};
use super::lit::{Base, Lit, LocalFolder};
use super::root::{Kind, Root};
use super::setup::Setup;
use super::spelling::real_path;
use super::substitute::Substitution;
use super::targets;
use super::test::{Suite, Test};
use super::walk::{Found, What};
use crate::engine::{Engine, EngineChoice, Toolchain, ToolchainRequest};
use crate::shell::Tools;

const LOCAL_CONFIG_FILES: [&str; 2] = ["lit.local.cfg", "lit.local.cfg.py"];

pub struct Loader<'a> {
    root: &'a Root,
    setup: &'a Setup<'a>,
    suite: Arc<Suite>,
    /// The user's lit, if it evaluates the suite's own configuration.
    lit: Option<Lit<'a>>,
    top: Arc<Folder>,
    folders: HashMap<OsString, Arc<Folder>>,
}

impl<'a> Loader<'a> {
    pub fn new(root: &'a Root, setup: &'a Setup) -> Result<Self, SuiteError> {
        // A build's llvm-lit knows the configuration that belongs to the checkout.
        let has_build = setup.llvm_bin.as_ref().is_some_and(|bin| {
            bin.join("llvm-lit").exists() && bin.join("../test/lit.site.cfg.py").exists()
        });
        let evaluated = match (root.kind, setup.engine) {
            (Kind::Lit, Some(engine)) => Some(Self::from_lit(root, setup, engine)?),
            (Kind::Checkout, Some(engine)) if has_build => {
                match Self::from_lit(root, setup, engine) {
                    // The build is of another checkout.
                    Err(SuiteError::NeedsBuildTree(_)) => None,
                    loader => Some(loader?),
                }
            }
            _ => None,
        };
        evaluated.map_or_else(|| Self::from_defaults(root, setup), Ok)
    }

    fn from_defaults(root: &'a Root, setup: &'a Setup) -> Result<Self, SuiteError> {
        let config =
            (root.kind == Kind::Configured).then(|| Config::load(&root.folder)).transpose()?;
        let settings = config.clone().unwrap_or_default();
        let request = ToolchainRequest {
            llvm_bin: setup
                .llvm_bin
                .clone()
                .or(settings.llvm_bin.as_ref().map(|bin| root.folder.join(bin))),
            major: settings.llvm,
            allow_rust_llvm: settings.allow_rust_llvm,
            engine: setup.engine_choice,
            search_path: std::env::var_os("PATH").unwrap_or_default(),
        };
        let toolchain =
            setup.engine.map(|engine| Toolchain::choose(&request, engine)).transpose()?;
        let mut top = Folder::new(toolchain.as_ref());
        settings.apply_to(&mut top);
        let name = match root.kind {
            Kind::Checkout => {
                top.suffixes.extend(CHECKOUT_SUFFIXES.map(String::from));
                top.substitutions.push(Substitution::literal(
                    "%ProtectFileCheckOutput",
                    "env -u FILECHECK_OPTS",
                ));
                "LLVM".into()
            }
            _ => root.folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        };
        // A bare name is looked up like any other command.
        let locate = |path: PathBuf| {
            if path.components().count() > 1 { root.folder.join(path) } else { path }
        };
        let overrides =
            settings.tools.into_iter().map(|(name, path)| (name.into(), locate(path))).collect();
        let suite = Suite {
            name: settings.name.unwrap_or(name),
            root: root.folder.clone(),
            config,
            compiler: toolchain.as_ref().map(Toolchain::to_string),
            compiler_version: toolchain.as_ref().and_then(|it| it.version.major()),
            checkout_version: checkout::major_version(&root.folder),
            tools: Tools { toolchain, overrides },
            ..Suite::default()
        };
        Ok(Self {
            root,
            setup,
            suite: Arc::new(suite),
            lit: None,
            top: Arc::new(top),
            folders: HashMap::new(),
        })
    }

    fn from_lit(root: &'a Root, setup: &'a Setup, engine: &'a Engine) -> Result<Self, SuiteError> {
        let lit = Lit::find(&root.folder, None, setup, engine)?;
        let evaluated = lit.evaluate(None, &[])?;
        // A configuration may spell out its tools' paths, and leave `PATH` as it is.
        let mut environment = evaluated.top.environment.clone();
        evaluated.tools_dir.iter().for_each(|folder| environment.search_first(folder));
        let request = ToolchainRequest {
            llvm_bin: setup.llvm_bin.clone(),
            search_path: environment.get("PATH").unwrap_or_default().to_owned(),
            engine: setup.engine_choice,
            ..ToolchainRequest::default()
        };
        // Unless the user names an LLVM, the configuration finds the tools, and may need no llc.
        let toolchain = Toolchain::choose(&request, engine);
        let compiler = toolchain.as_ref().ok().map(Toolchain::to_string);
        let is_named = setup.llvm_bin.is_some() || setup.engine_choice == EngineChoice::Embedded;
        let suite = Suite {
            name: evaluated.name,
            compiler_version: toolchain.as_ref().ok().and_then(|it| it.version.major()),
            checkout_version: checkout::major_version(&evaluated.source_root),
            built_at: Some(root.folder.clone())
                .filter(|it| real_path(it) != real_path(&evaluated.source_root)),
            root: evaluated.source_root,
            config: None,
            tools: Tools {
                toolchain: is_named.then_some(toolchain).transpose()?,
                ..Tools::default()
            },
            compiler,
            movable_roots: Default::default(),
            exec_root: Some(evaluated.exec_root)
                .filter(|root| !evaluated.exec_root_existed || root.is_dir()),
        };
        let top = Arc::new(evaluated.top);
        Ok(Self {
            root,
            setup,
            suite: Arc::new(suite),
            lit: Some(lit),
            top,
            folders: HashMap::new(),
        })
    }

    pub fn test(&self, path: PathBuf) -> Test {
        let folder = self.folder_of(&path).clone();
        Test::new(path, self.suite.clone(), folder)
    }

    /// The tests that `file` holds: itself, or the cases of a unit-test program.
    pub fn tests_in(&self, file: Test) -> Vec<Test> {
        match file.folder.googletest.as_ref().zip(self.setup.engine) {
            Some((format, engine)) => format.cases(&file, &self.root.folder, engine),
            None => vec![file],
        }
    }

    /// The suite that begins at one of this suite's folders. Like lit, this looks in the build tree first.
    pub fn suite_at(&self, folder: &Path) -> Option<Root> {
        let in_build = self.suite.exec_root.as_ref().and_then(|exec_root| {
            Root::of_build(&exec_root.join(folder.strip_prefix(&self.suite.root).ok()?))
        });
        in_build.or_else(|| Root::at(folder))
    }

    /// Whether lit's files may have a say in what is a test, and are not to be run.
    pub fn ignores_lit(&self) -> bool {
        self.setup.engine.is_none() && self.root.kind != Kind::Configured
    }

    /// Whether the folder's suffixes are our defaults, and nobody's choice.
    pub fn guesses_suffixes(&self, folder: &Folder) -> bool {
        let defaults = &self.top.suffixes;
        self.lit.is_none()
            && self.suite.config.as_ref().is_none_or(|config| config.suffixes.is_none())
            && defaults.iter().all(|suffix| folder.suffixes.contains(suffix))
    }

    /// Whether a folder on the way from the requested path to `found` is excluded.
    pub fn is_excluded(&self, found: &Found) -> bool {
        let mut steps = found.path.ancestors().take(found.depth);
        steps.any(|step| self.folder_of(step).excludes(step.file_name().unwrap_or_default()))
    }

    /// Whether a search of the whole suite would take the file `path` for a test.
    pub fn would_find(&self, path: &Path) -> bool {
        let depth = path.strip_prefix(&self.suite.root).map_or(1, |it| it.components().count());
        self.folder_of(path).takes(path.file_name().unwrap_or_default())
            && !self.is_excluded(&Found { path: path.to_owned(), depth, what: What::File })
    }

    /// Where the tests are that the user reaches as `path`.
    pub fn source_path(&self, path: &Path) -> PathBuf {
        let relative = path.strip_prefix(&self.root.folder).unwrap_or(path);
        self.suite.root.components().chain(relative.components()).collect()
    }

    /// The suite's settings, before any `lit.local.cfg`.
    pub fn top(&self) -> &Arc<Folder> {
        &self.top
    }

    pub fn settings_in(&self, folder: &Path) -> &Arc<Folder> {
        self.folders.get(folder.as_os_str()).unwrap_or(&self.top)
    }

    /// The settings of the folder that holds `path`.
    pub fn folder_of(&self, path: &Path) -> &Arc<Folder> {
        path.parent().map_or(&self.top, |folder| self.settings_in(folder))
    }

    /// Works out the settings of the folders in `found`, and of those between them and the root.
    pub fn load_folders<'f>(
        &mut self,
        found: impl Iterator<Item = &'f Found>,
    ) -> Result<(), SuiteError> {
        // Each with its depth below a requested path. In this order a folder follows its parent.
        let mut folders: BTreeMap<&Path, usize> = BTreeMap::new();
        for Found { path, depth, what } in found {
            if matches!(what, What::Folder) {
                let least = folders.entry(path).or_insert(*depth);
                *least = (*least).min(*depth);
            }
            if *depth == 0 {
                let above = path.ancestors().skip(1);
                let above = above.take_while(|folder| folder.starts_with(&self.suite.root));
                folders.extend(above.map(|folder| (folder, 0)));
            }
        }
        let mut local = self.evaluate_local_configs(&folders)?;
        for folder in folders.into_keys() {
            let mut settings =
                local.remove(folder).map_or_else(|| self.folder_of(folder).clone(), Arc::new);
            if let Some(backend) = self.missing_backend(folder) {
                Arc::make_mut(&mut settings).unsupported =
                    Some(format!("llc has no {backend} target"));
            }
            self.folders.insert(folder.into(), settings);
        }
        Ok(())
    }

    fn missing_backend(&self, folder: &Path) -> Option<&'static str> {
        let is_bare_checkout = self.root.kind == Kind::Checkout && self.lit.is_none();
        let mut backends =
            folder.strip_prefix(&self.suite.root).ok()?.iter().filter_map(targets::of_folder);
        backends.find(|&backend| {
            is_bare_checkout
                && !targets::built(self.suite.tools.toolchain.as_ref())
                    .any(|built| built == backend)
        })
    }

    /// The settings of the folders that have a `lit.local.cfg`.
    fn evaluate_local_configs(
        &self,
        folders: &BTreeMap<&Path, usize>,
    ) -> Result<HashMap<PathBuf, Folder>, SuiteError> {
        let Some(engine) = self.setup.engine.filter(|_| self.root.kind != Kind::Configured) else {
            return Ok(HashMap::new());
        };
        let needs_lit = |LocalFolder { path, .. }: &LocalFolder| {
            let mut files = LOCAL_CONFIG_FILES.iter().map(|name| path.join(name));
            files.find(|file| file.exists()).is_some_and(|file| {
                self.lit.is_some()
                    || self.root.kind != Kind::Checkout
                    || !std::fs::read(file).is_ok_and(|text| is_stock_guard(&text, path))
            })
        };
        let folders = folders.iter().map(|(path, &depth)| LocalFolder { path, depth });
        let folders: Vec<LocalFolder> = folders.filter(needs_lit).collect();
        if folders.is_empty() {
            return Ok(HashMap::new());
        }
        if let Some(lit) = &self.lit {
            return Ok(lit.evaluate(None, &folders)?.folders);
        }
        let toolchain = self.suite.tools.toolchain.as_ref();
        let lit = Lit::find(&self.root.folder, toolchain, self.setup, engine)?;
        Ok(lit.evaluate(Some(&Base::new(&self.top, toolchain)), &folders)?.folders)
    }
}

/// Whether `text` is, word for word, the two lines with which LLVM guards the folder of a backend.
/// They say what the folder's name does, so the commonest runs need not wait for Python.
fn is_stock_guard(text: &[u8], folder: &Path) -> bool {
    folder.file_name().and_then(targets::of_folder).is_some_and(|backend| {
        let guard =
            format!("if not \"{backend}\" in config.root.targets:\n    config.unsupported = True");
        text.trim_end() == guard.as_bytes()
    })
}
