//! What a module's name means.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ecow::EcoString;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::connectors::Connectors;
use super::module_facts::FactsReader;
use super::module_specs::spec_of;
use crate::catalog::{self, ModuleFacts, Routing};
use crate::collections::{self, Route};
use crate::jinja::Environment;
use crate::loader::Loader;
use crate::plugin_source::ModuleSpec;
use crate::source::Diagnostic;
use crate::standing::Standing;

/// What lies beside modules without being one.
const NOT_MODULES: [&str; 10] = [".pyc", ".pyo", ".swp", ".bak", "~", ".md", ".txt", ".rst", ".yml", ".yaml"];

/// The modules that playsim runs itself, since Ansible runs them on the controller. Any other is `Remote`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ModuleKind {
    AddHost,
    Assert,
    Command,
    Copy,
    Debug,
    Fail,
    GatherFacts,
    GroupBy,
    IncludeRole,
    IncludeTasks,
    IncludeVars,
    Meta,
    Pause,
    SetFact,
    SetStats,
    Setup,
    Template,
    ValidateArgumentSpec,
    Remote,
}

impl ModuleKind {
    fn of_builtin(name: &str) -> Self {
        match name {
            "add_host" => Self::AddHost,
            "assert" => Self::Assert,
            "command" | "shell" | "raw" | "script" => Self::Command,
            "copy" => Self::Copy,
            "debug" => Self::Debug,
            "fail" => Self::Fail,
            "gather_facts" => Self::GatherFacts,
            "group_by" => Self::GroupBy,
            "include_role" => Self::IncludeRole,
            "include_tasks" | "include" => Self::IncludeTasks,
            "include_vars" => Self::IncludeVars,
            "meta" => Self::Meta,
            "pause" => Self::Pause,
            "set_fact" => Self::SetFact,
            "set_stats" => Self::SetStats,
            "setup" => Self::Setup,
            "template" => Self::Template,
            "validate_argument_spec" => Self::ValidateArgumentSpec,
            _ => Self::Remote,
        }
    }

    pub fn is_include(self) -> bool {
        matches!(self, Self::IncludeRole | Self::IncludeTasks)
    }

    pub fn runs_on_host(self) -> bool {
        matches!(self, Self::Command | Self::Copy | Self::GatherFacts | Self::Setup | Self::Template | Self::Remote)
    }

    /// Whether Ansible runs it for the first host only.
    pub fn runs_once(self) -> bool {
        matches!(self, Self::AddHost | Self::Pause)
    }
}

#[derive(Debug)]
pub struct Module {
    pub kind: ModuleKind,
    /// The last part of its name.
    pub short_name: EcoString,
    /// The name that redirects lead to, to compare with the keys of `module_defaults`.
    pub full_name: EcoString,
    pub facts: ModuleFacts,
    /// The module and its action plugin, as far as they are on disk.
    pub files: Vec<PathBuf>,
    spec: OnceLock<Option<ModuleSpec>>,
}

impl Module {
    /// `None` if it is neither on disk nor in the catalog.
    pub fn spec(&self, loader: &Loader) -> Option<&ModuleSpec> {
        self.spec.get_or_init(|| spec_of(&self.full_name, &self.files, loader)).as_ref()
    }
}

/// The modules that the project brings, and the names resolved so far.
#[derive(Default)]
pub struct Modules {
    /// By name, with each file of that name: a module, an action plugin, or both.
    local: RwLock<FxHashMap<EcoString, Vec<PathBuf>>>,
    folders: RwLock<Vec<PathBuf>>,
    resolved: RwLock<FxHashMap<Query, Arc<Module>>>,
    facts: FactsReader,
    pub connectors: Connectors,
}

/// A name, and the collections to look in.
type Query = (EcoString, Vec<String>);

impl Modules {
    /// Makes known the modules and action plugins of a playbook or role.
    pub fn add_folders_of(&self, owner: &Path, environment: &Environment) {
        for folder in ["library", "action_plugins"] {
            self.add_folder(&owner.join(folder), environment);
        }
        if self.facts.add_helpers(owner.join("module_utils"), environment) {
            self.resolved.write().clear();
        }
    }

    pub fn add_folder(&self, folder: &Path, environment: &Environment) {
        let world = &environment.loader.world;
        let Ok(names) = world.list(folder) else { return };
        let real = world.real_path(folder);
        if self.folders.read().contains(&real) {
            return;
        }
        self.folders.write().push(real);
        self.resolved.write().clear();
        for name in names {
            let path = folder.join(&name);
            if world.is_dir(&path) {
                self.add_folder(&path, environment);
            } else if !NOT_MODULES.iter().any(|ending| name.ends_with(ending)) {
                let stem = name.split('.').next().unwrap_or(&name).trim_start_matches('_');
                self.local.write().entry(stem.into()).or_default().push(path);
            }
        }
    }

    /// `collections` is the task's `collections` keyword.
    pub fn resolve(
        &self,
        name: &str,
        collections: &[String],
        environment: &Environment,
    ) -> Result<Arc<Module>, Diagnostic> {
        let key = (EcoString::from(name), collections.to_vec());
        if let Some(module) = self.resolved.read().get(&key) {
            return Ok(module.clone());
        }
        let module = Arc::new(self.search(name, collections, environment)?);
        self.resolved.write().insert(key, module.clone());
        Ok(module)
    }

    fn search(&self, name: &str, collections: &[String], environment: &Environment) -> Result<Module, Diagnostic> {
        let loader = environment.loader;
        let short_name = name.rsplit('.').next().unwrap_or(name);
        let remote = |full_name: &str, files: &[PathBuf]| Module {
            kind: ModuleKind::Remote,
            short_name: short_name.into(),
            full_name: full_name.into(),
            facts: self.facts.of_module(full_name, files, environment),
            files: files.to_vec(),
            spec: OnceLock::new(),
        };
        let in_collection = |collection: &str, module: &str| {
            let folder = collections::find(loader, &environment.plugins.playbook_folders(), collection)?;
            let (subfolder, stem) = module.rsplit_once('.').unwrap_or(("", module));
            let is_named = |name: &String| {
                name.split('.').next() == Some(stem) && !NOT_MODULES.iter().any(|ending| name.ends_with(ending))
            };
            let files = ["modules", "action"].into_iter().flat_map(|kind| {
                let folder = folder.join("plugins").join(kind).join(subfolder.replace('.', "/"));
                let names = loader.world.list(&folder).unwrap_or_default();
                names.into_iter().filter(is_named).map(move |name| folder.join(name))
            });
            Some(files.filter(|file| loader.world.is_file(file)).collect::<Vec<_>>())
        };
        let own = ["ansible.builtin", "ansible.legacy"];
        if let Some((collection, module)) =
            collections::split_name(name).filter(|(collection, _)| !own.contains(collection))
        {
            let route = collections::route(loader, &environment.plugins.playbook_folders(), "modules", name);
            let redirected = |target: &str| {
                self.search(target, &[], environment).map(|found| Module { short_name: short_name.into(), ..found })
            };
            return match (route, in_collection(collection, module)) {
                (Some(Route::Redirect(target)), _) => redirected(&target),
                (Some(Route::Removed), _) => {
                    Err(Diagnostic::error(format!("the module '{module}' was removed from {collection}")))
                }
                (None, Some(files)) if files.is_empty() => {
                    match collections::route(loader, &environment.plugins.playbook_folders(), "action", name) {
                        Some(Route::Redirect(target)) => redirected(&target),
                        _ => Err(not_in_collection(collection, module, environment)),
                    }
                }
                (None, Some(files)) => Ok(remote(name, &files)),
                (None, None) => {
                    loader.warnings.add(collections::missing(collection));
                    warn_if_not_packaged(name, loader);
                    Ok(remote(name, &[]))
                }
            };
        }
        let searched =
            collections.iter().filter(|collection| name == short_name && !own.contains(&collection.as_str()));
        for collection in searched.clone() {
            if let Some(files) = in_collection(collection, name).filter(|files| !files.is_empty()) {
                return Ok(remote(&format!("{collection}.{name}"), &files));
            }
            let full_name = format!("{collection}.{name}");
            let route = collections::route(loader, &environment.plugins.playbook_folders(), "modules", &full_name);
            if matches!(route, Some(Route::Redirect(_))) {
                return self.search(&full_name, &[], environment);
            }
        }
        let kind = ModuleKind::of_builtin(short_name);
        if let Some(files) = self.local.read().get(short_name).filter(|_| !name.starts_with(own[0])) {
            if kind == ModuleKind::Remote {
                return Ok(remote(short_name, files));
            }
            files
                .iter()
                .for_each(|file| loader.relies.on(Standing::ActsAsBuiltin(loader.show(file).to_string().into())));
        }
        match catalog::action(loader.dialect, short_name) {
            Some(Routing::Builtin) => {
                return Ok(Module { kind, ..remote(&format!("ansible.builtin.{short_name}"), &[]) });
            }
            Some(Routing::Redirect(target)) => {
                let files =
                    collections::split_name(target).and_then(|(collection, name)| in_collection(collection, name));
                return match files {
                    // The collection may have passed it on, or removed it.
                    Some(files) if files.is_empty() => self
                        .search(target, &[], environment)
                        .map(|found| Module { short_name: short_name.into(), ..found }),
                    files => Ok(remote(target, &files.unwrap_or_default())),
                };
            }
            Some(Routing::Removed) => {
                return Err(Diagnostic::error(format!(
                    "the module '{name}' was removed before Ansible {}",
                    loader.version
                )));
            }
            None => {}
        }
        let absent = searched.filter(|collection| in_collection(collection, name).is_none());
        let lacks =
            |collection: &&String| catalog::module_facts(loader.dialect, &format!("{collection}.{name}")).is_none();
        if let Some(collection) = absent.min_by_key(lacks) {
            loader.warnings.add(collections::missing(collection));
            return Ok(remote(&format!("{collection}.{name}"), &[]));
        }
        // A role that is not installed may bring it.
        if !loader.missing_roles().is_empty() {
            return Ok(remote(name, &[]));
        }
        let local = self.local.read();
        let known = catalog::action_names(loader.dialect)
            .map(|name| -> &str { name })
            .chain(local.keys().map(EcoString::as_str));
        Err(Diagnostic::error(format!("there is no module named '{name}'")).suggest(short_name, known))
    }
}

fn not_in_collection(collection: &str, module: &str, environment: &Environment) -> Diagnostic {
    let loader = environment.loader;
    let folder = collections::find(loader, &environment.plugins.playbook_folders(), collection).unwrap_or_default();
    let files = loader.python_files(&folder.join("plugins/modules"));
    Diagnostic::error(format!(
        "the collection {collection} in '{}' has no module named '{module}'",
        loader.show(&folder)
    ))
    .suggest(module, files.iter().filter_map(|file| file.file_stem()?.to_str()))
}

/// The controller may have another version of the collection, so this proves nothing.
fn warn_if_not_packaged(full_name: &str, loader: &Loader) {
    let Some((collection, module)) = collections::split_name(full_name) else { return };
    let Some(version) = catalog::collection_version(loader.dialect, collection) else { return };
    if catalog::module_facts(loader.dialect, full_name).is_none() {
        let release = loader.dialect.name();
        let problem =
            format!("{collection} {version}, which comes with Ansible {release}, has no module named '{module}'");
        let known = catalog::module_names(loader.dialect, collection).map(|name| -> &str { name });
        loader.warnings.add(Diagnostic::warning(problem).suggest(module, known));
    }
}
