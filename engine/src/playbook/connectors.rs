//! What the name of a connection, become or shell plugin means.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ecow::{EcoString, eco_format};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::catalog::{self, ConnectorKind, OptionType, PluginOption, Routing};
use crate::collections::{self, Route};
use crate::loader::Loader;
use crate::plugin_source::documentation;
use crate::source::Diagnostic;
use crate::source::intern::NAMES;
use crate::standing::Standing;
use crate::value::{Mark, Name, Text, Value};
use crate::yaml::Node;

type UsualVariables = Arc<[(Name, usize)]>;

/// The plugins that nearly every task has. A step knows which of their variables can fail it.
const USUAL: [(ConnectorKind, &str); 5] = [
    (ConnectorKind::Connection, "ssh"),
    (ConnectorKind::Connection, "local"),
    (ConnectorKind::Become, "sudo"),
    (ConnectorKind::Become, "su"),
    (ConnectorKind::Shell, "sh"),
];

pub fn is_usual_connector(kind: ConnectorKind, name: &str) -> bool {
    USUAL.contains(&(kind, name))
}

/// A connection, become or shell plugin.
#[derive(Debug)]
pub struct Connector {
    pub short_name: EcoString,
    pub is_usual: bool,
    /// `None` if playsim has not seen its source.
    pub options: Option<Vec<PluginOption>>,
}

/// The plugins resolved so far.
#[derive(Default)]
pub struct Connectors {
    resolved: RwLock<FxHashMap<(ConnectorKind, EcoString), Arc<Connector>>>,
    context: OnceLock<Vec<PluginOption>>,
    usual: OnceLock<Vec<PluginOption>>,
    /// With the number of names that there were then.
    usual_variables: Mutex<Option<(u64, UsualVariables)>>,
    reads: RwLock<FxHashMap<EcoString, Value>>,
}

impl Connectors {
    pub fn resolve(&self, kind: ConnectorKind, name: &str, loader: &Loader) -> Result<Arc<Connector>, Diagnostic> {
        let key = (kind, EcoString::from(name));
        if let Some(known) = self.resolved.read().get(&key) {
            return Ok(known.clone());
        }
        let found = Arc::new(search(kind, name, loader)?);
        Ok(self.resolved.write().entry(key).or_insert(found).clone())
    }

    /// The options that Ansible checks for every task, whichever plugins it has.
    pub fn context(&self, loader: &Loader) -> &[PluginOption] {
        self.context.get_or_init(|| catalog::context_options(loader.dialect))
    }

    /// Those, and the options of the usual plugins.
    fn usual_options(&self, loader: &Loader) -> &[PluginOption] {
        self.usual.get_or_init(|| {
            let options = |(kind, name)| catalog::connector_options(loader.dialect, kind, &builtin(name));
            USUAL.into_iter().filter_map(options).flatten().chain(self.context(loader).iter().cloned()).collect()
        })
    }

    /// The variables of those options that anything names at all, which few of them are.
    pub fn usual_variables(&self, loader: &Loader) -> impl Iterator<Item = (Name, &PluginOption)> {
        let (options, names, mut kept) = (self.usual_options(loader), NAMES.additions(), self.usual_variables.lock());
        kept.take_if(|(then, _)| *then != names);
        let named = |at: usize| options[at].variables.iter().filter_map(move |name| Some((Name::find(name)?, at)));
        let found = kept.get_or_insert_with(|| (names, (0..options.len()).flat_map(named).collect())).1.clone();
        (0..found.len()).map(move |at| (found[at].0, &options[found[at].1]))
    }

    /// A template that reads one variable, so that an explanation leads through its definition.
    pub fn read_of(&self, variable: &str) -> Value {
        if let Some(known) = self.reads.read().get(variable) {
            return known.clone();
        }
        let read = Value::renderable(Text::new(format!("{{{{ {variable} }}}}"), Mark::Plain), None);
        self.reads.write().entry(variable.into()).or_insert(read).clone()
    }
}

fn builtin(name: &str) -> EcoString {
    eco_format!("ansible.builtin.{name}")
}

fn search(kind: ConnectorKind, name: &str, loader: &Loader) -> Result<Connector, Diagnostic> {
    let short = name.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.");
    if collections::split_name(short).is_some() {
        return in_collection(kind, short, loader);
    }
    let short = match (kind, short) {
        (ConnectorKind::Connection, "smart") if loader.dialect.has_smart_connection() => "ssh",
        (ConnectorKind::Connection, "paramiko") => "paramiko_ssh",
        _ => short,
    };
    let setting = match kind {
        ConnectorKind::Connection => "DEFAULT_CONNECTION_PLUGIN_PATH",
        ConnectorKind::Become => "BECOME_PLUGIN_PATH",
        ConnectorKind::Shell => "",
    };
    let files = loader.plugin_files(&format!("{}_plugins", kind.name()), &loader.config.all().paths(setting));
    let is_named = |file: &&PathBuf| file.file_stem().is_some_and(|stem| stem == short);
    let connector = |options, is_usual| Ok(Connector { short_name: short.into(), is_usual, options });
    if let Some(file) = files.iter().find(is_named).filter(|_| !name.starts_with("ansible.builtin.")) {
        return connector(documented_options(file, loader), false);
    }
    match catalog::connector(loader.dialect, kind, short) {
        Some(Routing::Builtin)
            if kind == ConnectorKind::Become
                && name.contains('.')
                && loader.dialect.qualified_become_lacks_options() =>
        {
            connector(None, false)
        }
        Some(Routing::Builtin) => connector(
            catalog::connector_options(loader.dialect, kind, &builtin(short)),
            is_usual_connector(kind, short),
        ),
        Some(Routing::Redirect(target)) => in_collection(kind, target, loader),
        // A configured path, or a strategy such as Mitogen's, may bring plugins that only the real controller has.
        None if [setting, "DEFAULT_STRATEGY_PLUGIN_PATH"]
            .iter()
            .any(|one| loader.config.all().origin(one).is_some()) =>
        {
            Ok(unseen(kind, short, loader))
        }
        Some(Routing::Removed) | None => {
            let known = catalog::connector_names(loader.dialect, kind);
            Err(missing(kind, name).suggest(short, known.map(|name| -> &str { name })))
        }
    }
}

fn missing(kind: ConnectorKind, name: &str) -> Diagnostic {
    Diagnostic::error(format!("there is no {} plugin named '{name}'", kind.name()))
}

fn unseen(kind: ConnectorKind, name: &str, loader: &Loader) -> Connector {
    loader.relies.on(Standing::PluginLoads(eco_format!("the {} plugin {name}", kind.name())));
    Connector { short_name: name.rsplit('.').next().unwrap_or(name).into(), is_usual: false, options: None }
}

fn in_collection(kind: ConnectorKind, name: &str, loader: &Loader) -> Result<Connector, Diagnostic> {
    let folders = loader.playbook_folders();
    let target = match collections::route(loader, &folders, kind.name(), name) {
        Some(Route::Removed) => return Err(missing(kind, name)),
        Some(Route::Redirect(target)) => target,
        None => name.to_owned(),
    };
    let (collection, own_name) = collections::split_name(&target).ok_or_else(|| missing(kind, name))?;
    let packaged = catalog::connector_options(loader.dialect, kind, &target);
    let options = match collections::find(loader, &folders, collection) {
        None if packaged.is_none() => return Ok(unseen(kind, &target, loader)),
        None => packaged,
        Some(folder) => {
            let file = folder.join(format!("plugins/{}/{}.py", kind.name(), own_name.replace('.', "/")));
            if !loader.world.is_file(&file) {
                return Err(missing(kind, name));
            }
            packaged.or_else(|| documented_options(&file, loader))
        }
    };
    Ok(Connector { short_name: own_name.rsplit('.').next().unwrap_or(own_name).into(), is_usual: false, options })
}

/// Ansible takes a plugin's options from its documentation too.
fn documented_options(file: &Path, loader: &Loader) -> Option<Vec<PluginOption>> {
    let documented = documentation(&loader.text(file).ok()?, "DOCUMENTATION")?;
    let option = |(name, option): &(Node, Node)| {
        let entries = |key| option.get(key).and_then(Node::as_seq).unwrap_or_default().iter();
        let text = |node: &Node| node.to_value().to_text().ok();
        let names = |key| entries(key).filter_map(|entry| text(entry.get("name")?)).collect::<Vec<_>>();
        let ini =
            |entry: &Node| Some(eco_format!("{}.{}", entry.get("section")?.as_str()?, entry.get("key")?.as_str()?));
        let is_readable = |name: &EcoString| crate::python::is_identifier(name) && name != "inventory_hostname";
        Some(PluginOption {
            name: text(name)?,
            kind: option.get("type").and_then(Node::as_str).map_or(OptionType::Any, OptionType::named),
            variables: names("vars").into_iter().filter(is_readable).collect(),
            env: names("env"),
            ini: entries("ini").filter_map(ini).collect(),
            choices: entries("choices").filter_map(text).collect(),
            default: option.get("default").filter(|one| !one.is_null()).and_then(text).filter(is_readable_default),
        })
    };
    Some(documented.get("options").and_then(Node::as_map).unwrap_or_default().iter().filter_map(option).collect())
}

/// Plugins write this in place of a default to say that the address is the host's name.
fn is_readable_default(default: &EcoString) -> bool {
    default != "inventory_hostname"
}
