//! Which facts a module sets: by the catalog, or by its source and that of the helpers that it imports.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ecow::EcoString;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::catalog::{self, ModuleFacts, Routing};
use crate::collections;
use crate::dialect::Dialect;
use crate::jinja::Environment;
use crate::plugin_source::{ModuleSource, read_module};

#[derive(Default)]
pub(super) struct FactsReader {
    /// The `module_utils` of the playbooks and roles met so far.
    helper_folders: RwLock<Vec<PathBuf>>,
    sources: RwLock<FxHashMap<PathBuf, Arc<ModuleSource>>>,
}

impl FactsReader {
    /// Tells whether the folder is new.
    pub fn add_helpers(&self, folder: PathBuf, environment: &Environment) -> bool {
        let is_new = environment.loader.world.is_dir(&folder) && !self.helper_folders.read().contains(&folder);
        self.helper_folders.write().extend(is_new.then_some(folder));
        is_new
    }

    /// `files` are the module and the action plugin, as far as they are on disk.
    pub fn of_module(&self, full_name: &str, files: &[PathBuf], environment: &Environment) -> ModuleFacts {
        let dialect = environment.loader.dialect;
        match catalog::module_facts(dialect, full_name) {
            Some(listed) if files.is_empty() || is_packaged_version(full_name, environment) => listed,
            // A collection that this release's package lacks may come with another's.
            _ if files.is_empty() => Dialect::ALL
                .into_iter()
                .rev()
                .find_map(|other| catalog::module_facts(other, full_name))
                .unwrap_or(if full_name.ends_with("_facts") { ModuleFacts::Any } else { ModuleFacts::Unseen }),
            _ => match self.names(full_name, files, environment) {
                None => ModuleFacts::Any,
                Some(globs) if globs.is_empty() => ModuleFacts::None,
                Some(globs) => ModuleFacts::Named { globs: globs.into(), always: false },
            },
        }
    }

    fn names(&self, full_name: &str, files: &[PathBuf], environment: &Environment) -> Option<Vec<EcoString>> {
        let (mut files, mut names, mut at) = (files.to_vec(), Vec::new(), 0);
        // An action plugin of the project usually goes on to Ansible's module of the same name.
        let mut runs = vec![EcoString::from(full_name)];
        while let Some(file) = files.get(at).cloned() {
            let source = self.source(&file, environment);
            names.extend(source.facts.clone()?);
            runs.extend(source.runs.iter().cloned());
            for helper in source.imports.iter().flat_map(|name| self.helpers(name, &file, environment)) {
                if !files.contains(&helper) {
                    files.push(helper);
                }
            }
            at += 1;
        }
        for facts in runs.iter().filter_map(|name| packaged_facts(name, environment)) {
            match facts {
                ModuleFacts::Named { globs, .. } => names.extend(globs.iter().cloned()),
                ModuleFacts::Any => return None,
                ModuleFacts::None | ModuleFacts::Unseen => {}
            }
        }
        names.sort_unstable();
        names.dedup();
        Some(names)
    }

    fn source(&self, file: &Path, environment: &Environment) -> Arc<ModuleSource> {
        if let Some(known) = self.sources.read().get(file) {
            return known.clone();
        }
        // A file that cannot be read may set anything.
        let source = environment.loader.world.read(file).map_or_else(
            |_| ModuleSource::default(),
            |bytes| {
                let text = String::from_utf8_lossy(&bytes);
                let names_python =
                    text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("python"));
                read_module(&text, names_python || file.extension().is_some_and(|extension| extension == "py"))
            },
        );
        self.sources.write().entry(file.to_owned()).or_insert(Arc::new(source)).clone()
    }

    /// The files of the project or of a collection that a dotted name can stand for.
    fn helpers(&self, name: &str, importer: &Path, environment: &Environment) -> Vec<PathBuf> {
        let loader = environment.loader;
        let relative = name.trim_start_matches('.');
        let (folders, rest): (Vec<PathBuf>, _) = if let Some(rest) = name.strip_prefix("ansible.module_utils.") {
            let configured = loader.config.all().list("DEFAULT_MODULE_UTILS_PATH").into_iter().map(PathBuf::from);
            (configured.chain(self.helper_folders.read().iter().cloned()).collect(), rest)
        } else if let Some((collection, rest)) =
            name.strip_prefix("ansible_collections.").and_then(collections::split_name)
        {
            (Vec::from_iter(collections::find(loader, &environment.plugins.playbook_folders(), collection)), rest)
        } else {
            let up = (name.len() - relative.len()).max(1);
            (Vec::from_iter(importer.ancestors().nth(up).map(Path::to_owned)), relative)
        };
        let stem = rest.replace('.', "/");
        let files = folders
            .iter()
            .flat_map(|folder| [folder.join(format!("{stem}.py")), folder.join(&stem).join("__init__.py")]);
        files.filter(|file| loader.world.is_file(file)).collect()
    }
}

/// The facts of a module that an action plugin runs by a short or a full name.
fn packaged_facts(name: &str, environment: &Environment) -> Option<ModuleFacts> {
    let dialect = environment.loader.dialect;
    let short = name.trim_start_matches("ansible.legacy.").trim_start_matches("ansible.builtin.");
    match catalog::action(dialect, short) {
        Some(Routing::Builtin) => catalog::module_facts(dialect, &format!("ansible.builtin.{short}")),
        Some(Routing::Redirect(target)) => catalog::module_facts(dialect, target),
        _ => catalog::module_facts(dialect, name),
    }
}

/// Whether the module's collection on disk is the version that the catalog was made from.
fn is_packaged_version(full_name: &str, environment: &Environment) -> bool {
    let loader = environment.loader;
    let compare = || {
        let (collection, _) = collections::split_name(full_name)?;
        let folder = collections::find(loader, &environment.plugins.playbook_folders(), collection)?;
        let manifest = loader.yaml(&folder.join("MANIFEST.json")).ok()?;
        let version = manifest.get("collection_info")?.get("version")?.as_str()?;
        Some(catalog::collection_version(loader.dialect, collection)? == version)
    };
    compare().unwrap_or(false)
}
