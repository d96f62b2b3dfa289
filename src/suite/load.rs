//! Builds a suite and the settings of its folders, from whichever kind of configuration it has.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::config::Config;
use super::error::SuiteError;
use super::folder::Folder;
use super::lit::{Base, Lit};
use super::root::{Kind, Root};
use super::setup::Setup;
use super::spelling::display_path;
use super::substitute::Substitution;
use super::targets;
use super::test::Suite;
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
            // The build may be of another checkout.
            (Kind::Checkout, Some(engine)) if has_build => Self::from_lit(root, setup, engine).ok(),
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
            engine: setup.engine_choice,
            search_path: std::env::var_os("PATH").unwrap_or_default(),
        };
        let toolchain =
            setup.engine.map(|engine| Toolchain::choose(&request, engine)).transpose()?;
        let mut top = Folder::new(toolchain.as_ref());
        settings.apply_to(&mut top);
        let name = match root.kind {
            Kind::Checkout => {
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
            tools: Tools { toolchain, overrides },
            exec_root: None,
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
        let request = ToolchainRequest {
            llvm_bin: setup.llvm_bin.clone(),
            search_path: evaluated.top.environment.get("PATH").unwrap_or_default().to_owned(),
            engine: setup.engine_choice,
            major: None,
        };
        // Unless the user names an LLVM, the configuration finds the tools, and may need no llc.
        let toolchain = Toolchain::choose(&request, engine);
        let compiler = toolchain.as_ref().ok().map(Toolchain::to_string);
        let is_named = setup.llvm_bin.is_some() || setup.engine_choice == EngineChoice::Embedded;
        let suite = Suite {
            name: evaluated.name,
            root: evaluated.source_root,
            config: None,
            tools: Tools {
                toolchain: is_named.then_some(toolchain).transpose()?,
                ..Tools::default()
            },
            compiler,
            exec_root: Some(evaluated.exec_root),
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

    pub fn suite(&self) -> Arc<Suite> {
        self.suite.clone()
    }

    /// Where the tests are that the user reaches as `path`.
    pub fn source_path(&self, path: &Path) -> PathBuf {
        let relative = path.strip_prefix(&self.root.folder).unwrap_or(path);
        self.suite.root.components().chain(relative.components()).collect()
    }

    /// The settings of the folder that holds `path`.
    pub fn folder_of(&self, path: &Path) -> &Arc<Folder> {
        path.parent().and_then(|folder| self.folders.get(folder.as_os_str())).unwrap_or(&self.top)
    }

    /// Works out the settings of `folders`, and of those between them and the root.
    pub fn load_folders(
        &mut self,
        folders: &BTreeSet<&Path>,
        warnings: &mut Vec<String>,
    ) -> Result<(), SuiteError> {
        let root = self.suite.root.clone();
        let ancestors = folders.iter().flat_map(|folder| folder.ancestors());
        // In this order a folder follows its parent.
        let folders: BTreeSet<&Path> =
            ancestors.filter(|folder| folder.starts_with(&root)).collect();
        let mut local = self.evaluate_local_configs(&folders, warnings)?;
        for folder in folders {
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
        folders: &BTreeSet<&Path>,
        warnings: &mut Vec<String>,
    ) -> Result<HashMap<PathBuf, Folder>, SuiteError> {
        let Some(engine) = self.setup.engine.filter(|_| self.root.kind != Kind::Configured) else {
            return Ok(HashMap::new());
        };
        let needs_lit = |folder: &&Path| {
            let text =
                LOCAL_CONFIG_FILES.iter().find_map(|name| std::fs::read(folder.join(name)).ok());
            text.is_some_and(|text| {
                self.lit.is_some()
                    || self.root.kind != Kind::Checkout
                    || !is_stock_guard(&text, folder)
            })
        };
        let folders: Vec<&Path> = folders.iter().copied().filter(needs_lit).collect();
        let Some(first) = folders.first() else {
            return Ok(HashMap::new());
        };
        if let Some(lit) = &self.lit {
            return Ok(lit.evaluate(None, &folders)?.folders);
        }
        let toolchain = self.suite.tools.toolchain.as_ref();
        let lit = Lit::find(&self.root.folder, toolchain, self.setup, engine);
        match lit.and_then(|lit| lit.evaluate(Some(&Base::new(&self.top, toolchain)), &folders)) {
            Ok(evaluated) => Ok(evaluated.folders),
            Err(SuiteError::Lit { message, .. }) => {
                let first = display_path(first).display();
                warnings.push(format!(
                    "lit.local.cfg files, such as the one in {first}, are ignored: {message}"
                ));
                Ok(HashMap::new())
            }
            Err(other) => Err(other),
        }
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
