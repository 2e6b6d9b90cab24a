//! What the name of a filter, test or lookup means: a builtin, a Python plugin on disk, or nothing.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ecow::EcoString;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::builtin::{Builtin, Function, Library, LookupFunction, PluginKind};
use crate::catalog::{self, Routing};
use crate::collections::{self, Route};
use crate::loader::Loader;
use crate::source::{Diagnostic, FileId, Location, nearest};
use crate::value::{Cause, CauseKind, ErrorKind, Fault, Outcome};

const KINDS: [PluginKind; 3] = [PluginKind::Filter, PluginKind::Test, PluginKind::Lookup];

#[derive(Clone)]
pub enum Plugin {
    Function(Builtin<Function>),
    Lookup(Builtin<LookupFunction>),
    Python(Arc<PythonPlugin>),
    /// It exists, or may exist, on the user's controller, but playsim cannot run it.
    Unavailable(Arc<Cause>),
}

/// A plugin of the project or of a collection on disk.
#[derive(Debug)]
pub struct PythonPlugin {
    pub kind: PluginKind,
    pub name: EcoString,
    /// The file that defines it, or the folder of its collection's plugins. One of Ansible's own has neither.
    pub path: Option<PathBuf>,
}

impl PythonPlugin {
    pub fn cause(&self) -> Arc<Cause> {
        Cause::at(CauseKind::PythonPlugin(self.name.clone()), self.to_string(), self.location())
    }

    pub fn location(&self) -> Option<Location> {
        self.path.as_ref().map(|path| FileId::new(path).whole())
    }
}

impl fmt::Display for PythonPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the Python {} '{}'", self.kind.name(), self.name)
    }
}

struct PluginFile {
    kind: PluginKind,
    path: PathBuf,
    text: String,
}

impl PluginFile {
    /// Whether the file's table of plugins plainly has this name.
    fn registers(&self, name: &str) -> bool {
        if self.kind == PluginKind::Lookup {
            return self.path.file_stem().is_some_and(|stem| stem == name);
        }
        let table = self.text.rfind("Module").map_or("", |at| &self.text[at..]);
        ['\'', '"'].iter().any(|quote| table.contains(&format!("{quote}{name}{quote}:")))
    }

    /// The table may be built by code, so any mention may be a definition.
    fn mentions(&self, name: &str) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        self.kind != PluginKind::Lookup && self.text.split(|c| !is_word(c)).any(|word| word == name)
    }
}

#[derive(Default)]
struct OnDisk {
    folders: Vec<(PluginKind, PathBuf)>,
    files: Vec<PluginFile>,
    playbook_folders: Vec<PathBuf>,
    found: [FxHashMap<EcoString, Plugin>; 3],
}

pub struct Plugins<'a> {
    loader: &'a Loader,
    library: &'a dyn Library,
    on_disk: RwLock<OnDisk>,
    unsafe_calls: Mutex<Vec<Arc<PythonPlugin>>>,
}

impl<'a> Plugins<'a> {
    pub(super) fn new(loader: &'a Loader, library: &'a dyn Library) -> Self {
        let plugins = Self { loader, library, on_disk: RwLock::default(), unsafe_calls: Mutex::default() };
        let config = &loader.config;
        let configured = [&config.filter_plugin_paths, &config.test_plugin_paths, &config.lookup_plugin_paths];
        for (kind, folders) in KINDS.into_iter().zip(configured) {
            folders.iter().for_each(|folder| plugins.add_folder(kind, folder));
        }
        plugins
    }

    /// Makes known the `*_plugins` folders of a playbook or role, as loading it does in Ansible.
    pub fn add_folders_of(&self, owner: &Path) {
        for kind in KINDS {
            self.add_folder(kind, &owner.join(format!("{}_plugins", kind.name())));
        }
    }

    /// Makes known the plugins and the `collections` folder beside a playbook.
    pub fn add_playbook_folder(&self, folder: &Path) {
        self.add_folders_of(folder);
        self.on_disk.write().playbook_folders.push(folder.to_owned());
    }

    /// The plugin folders met so far, in the order met.
    pub fn folders(&self) -> Vec<(PluginKind, PathBuf)> {
        self.on_disk.read().folders.clone()
    }

    pub fn playbook_folders(&self) -> Vec<PathBuf> {
        self.on_disk.read().playbook_folders.clone()
    }

    pub(super) fn note_unsafe_call(&self, plugin: &Arc<PythonPlugin>) {
        let mut calls = self.unsafe_calls.lock();
        if let Err(at) = calls.binary_search_by(|known| known.name.cmp(&plugin.name)) {
            calls.insert(at, plugin.clone());
        }
    }

    /// The Python filters and tests that have been handed unsafe text since the last call, by name.
    pub fn take_unsafe_calls(&self) -> Vec<Arc<PythonPlugin>> {
        std::mem::take(&mut self.unsafe_calls.lock())
    }

    fn add_folder(&self, kind: PluginKind, folder: &Path) {
        let world = &self.loader.world;
        let Ok(names) = world.list(folder) else { return };
        let mut on_disk = self.on_disk.write();
        if on_disk.folders.iter().any(|known| (known.0, known.1.as_path()) == (kind, folder)) {
            return;
        }
        on_disk.folders.push((kind, folder.to_owned()));
        on_disk.found[kind as usize].clear();
        for path in names.iter().filter(|name| name.ends_with(".py")).map(|name| folder.join(name)) {
            let text = String::from_utf8_lossy(&world.read(&path).unwrap_or_default()).into_owned();
            on_disk.files.push(PluginFile { kind, path, text });
        }
    }

    pub fn find(&self, kind: PluginKind, name: &str) -> Outcome<Plugin> {
        if let Some(plugin) = self.on_disk.read().found[kind as usize].get(name) {
            return Ok(plugin.clone());
        }
        let Some(plugin) = self.search(kind, name) else {
            let known = catalog::plugin_names(self.loader.dialect, kind);
            let hint = nearest(name, known).first().map(|near| format!("; did you mean '{near}'?"));
            let message = format!("there is no {} named '{name}'{}", kind.name(), hint.unwrap_or_default());
            return Err(Fault::of_kind(ErrorKind::Syntax, message));
        };
        self.on_disk.write().found[kind as usize].insert(name.into(), plugin.clone());
        Ok(plugin)
    }

    fn builtin(&self, kind: PluginKind, name: &str) -> Option<Plugin> {
        let dialect = self.loader.dialect;
        match kind {
            PluginKind::Filter => self.library.filter(name, dialect).map(Plugin::Function),
            PluginKind::Test => self.library.test(name, dialect).map(Plugin::Function),
            PluginKind::Lookup => self.library.lookup(name, dialect).map(Plugin::Lookup),
        }
    }

    fn search(&self, kind: PluginKind, name: &str) -> Option<Plugin> {
        let route = collections::route(self.loader, &self.playbook_folders(), kind.name(), name);
        let name = match &route {
            Some(Route::Redirect(target)) => target,
            Some(Route::Removed) => return None,
            None => name,
        };
        let on_disk = self.on_disk.read();
        let dialect = self.loader.dialect;
        let python_at = |path| Plugin::Python(Arc::new(PythonPlugin { kind, name: name.into(), path }));
        let python = |path: &Path| python_at(Some(path.into()));
        let local_name = name.strip_prefix("ansible.legacy.").unwrap_or(name);
        let files = || on_disk.files.iter().filter(|file| file.kind == kind);
        if let Some(file) = files().find(|file| file.registers(local_name)) {
            return Some(python(&file.path));
        }
        let builtin = self.builtin(kind, name);
        if builtin.is_some() {
            return builtin;
        }
        let unavailable = |why: &str| {
            Plugin::Unavailable(Cause::new(CauseKind::Unsupported, format!("the {} '{name}', {why}", kind.name())))
        };
        let short_name = local_name.strip_prefix("ansible.builtin.").unwrap_or(local_name);
        let Some((collection, _)) = collections::split_name(short_name) else {
            return match catalog::plugin(dialect, kind, short_name) {
                // playsim has it, so this release does not know it under a full name.
                Some(Routing::Builtin) if short_name != name && self.builtin(kind, short_name).is_some() => None,
                Some(Routing::Builtin | Routing::Redirect(_)) if self.loader.python.is_some() => Some(python_at(None)),
                Some(Routing::Builtin | Routing::Redirect(_)) => Some(unavailable("which playsim does not mirror")),
                _ => files().find(|file| file.mentions(local_name)).map(|file| python(&file.path)),
            };
        };
        match collections::find(self.loader, &on_disk.playbook_folders, collection) {
            Some(folder) => Some(python(&folder.join("plugins").join(kind.name()))),
            None if catalog::collection_lacks(dialect, kind, short_name) => None,
            None => {
                self.loader.warnings.add(collections::missing(collection));
                Some(unavailable("whose collection is not on this machine"))
            }
        }
    }

    /// For `with_NAME`, which Ansible checks when it reads the task.
    pub fn check_lookup(&self, name: &str) -> Result<(), Diagnostic> {
        self.find(PluginKind::Lookup, name).map(drop).map_err(|_| {
            let known = catalog::plugin_names(self.loader.dialect, PluginKind::Lookup);
            Diagnostic::error(format!("there is no lookup named '{name}'")).suggest(name, known)
        })
    }
}
