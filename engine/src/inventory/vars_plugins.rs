//! Which vars plugins Ansible runs, in which order and when, and what they give for a group or a host.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::{GroupId, Inventory, VarsDirectory};
use crate::bridge::{Reply, wire};
use crate::collections;
use crate::loader::Loader;
use crate::plugin_source::requires_enabling;
use crate::source::{Diagnostic, FileId, Location};
use crate::value::{Cause, CauseKind, Contents, Definition, HostId, Name, Value, VarTable};

const BUILTIN: &str = "host_group_vars";
const ENABLED: &str = "VARIABLE_PLUGINS_ENABLED";

/// In load order: a later one wins.
type Tables = Result<Vec<Arc<VarTable>>, Diagnostic>;

/// When Ansible asks its vars plugins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VarsStage {
    /// Once, as the inventory has been read. What they give counts as the inventory's own.
    Inventory,
    Task,
    /// For `ansible-inventory --export` and the `constructed` plugin, which ask all that have no stage of their own.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VarsPlugin {
    /// `host_group_vars`
    Builtin,
    Python(Arc<PythonVars>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct PythonVars {
    name: String,
    /// One in a collection has none.
    file: Option<PathBuf>,
    location: Location,
}

/// One plugin, at the folder of one inventory or playbook.
#[derive(Debug)]
pub enum VarsSource {
    Files(VarsDirectory),
    Python(Arc<PythonVars>, PathBuf),
}

impl VarsPlugin {
    /// Those that run at a stage, of which a later one wins. Those that playsim cannot run are noted as unread.
    pub fn all(loader: &Loader, stage: VarsStage) -> Result<Vec<Self>, Diagnostic> {
        let mut own = on_disk(loader);
        if loader.config.setting(ENABLED).is_none() {
            // With no setting to enable them, all run for each task, in the order of their names.
            own.retain(|_| stage != VarsStage::Inventory);
            own.sort_by(|a, b| a.name.cmp(&b.name));
            let runs_builtin = stage != VarsStage::Inventory && own.iter().all(|plugin| plugin.name != BUILTIN);
            let (before, after) = own.split_at(own.partition_point(|plugin| plugin.name.as_str() < BUILTIN));
            let (mut all, after) = (running(before, true, loader, stage)?, running(after, true, loader, stage)?);
            all.extend(runs_builtin.then_some(Self::Builtin).into_iter().chain(after));
            return Ok(all);
        }
        let mut all = running(&own, false, loader, stage)?;
        for name in loader.config.all().list(ENABLED) {
            let short = name.trim_start_matches("ansible.legacy.");
            let named = if let Some(plugin) = own.iter().find(|plugin| plugin.name == short) {
                running(std::slice::from_ref(plugin), true, loader, stage)?
            } else if short.trim_start_matches("ansible.builtin.") == BUILTIN {
                Vec::from_iter(builtin_runs(loader, stage).then_some(Self::Builtin))
            } else if short.contains('.') {
                let location = loader.config.all().origin(ENABLED).unwrap_or(FileId::label("the settings").whole());
                running(&[Arc::new(PythonVars { name, file: None, location })], true, loader, stage)?
            } else {
                Vec::new()
            };
            let new: Vec<_> = named.into_iter().filter(|plugin| !all.contains(plugin)).collect();
            all.extend(new);
        }
        Ok(all)
    }
}

/// The plugins of the playbooks and roles met so far, then the configured ones. The first of a name hides the others.
fn on_disk(loader: &Loader) -> Vec<Arc<PythonVars>> {
    let mut found: Vec<Arc<PythonVars>> = Vec::new();
    for file in loader.plugin_files("vars_plugins", &loader.config.vars_plugin_paths) {
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if found.iter().all(|plugin| plugin.name != name) {
            found.push(Arc::new(PythonVars { name, location: FileId::new(&file).whole(), file: Some(file) }));
        }
    }
    found
}

fn running(
    plugins: &[Arc<PythonVars>],
    is_enabled: bool,
    loader: &Loader,
    stage: VarsStage,
) -> Result<Vec<VarsPlugin>, Diagnostic> {
    let mut running = Vec::new();
    for plugin in plugins {
        running.extend(plugin.runs(is_enabled, loader, stage)?.then(|| VarsPlugin::Python(plugin.clone())));
    }
    Ok(running)
}

fn builtin_runs(loader: &Loader, stage: VarsStage) -> bool {
    let at_inventory = match loader.config.vars_files_stage.as_deref() {
        Some("all") => return true,
        Some(_) if stage == VarsStage::Any => return false,
        Some(own) => own == "inventory",
        None if stage == VarsStage::Any => return true,
        None => loader.config.all().text("RUN_VARS_PLUGINS") == Some("start"),
    };
    at_inventory == (stage == VarsStage::Inventory)
}

impl PythonVars {
    fn runs(&self, is_enabled: bool, loader: &Loader, stage: VarsStage) -> Result<bool, Diagnostic> {
        let collection = collections::split_name(&self.name).map(|(collection, _)| collection);
        if collection.is_some_and(|name| collections::find(loader, &loader.playbook_folders(), name).is_none()) {
            self.note_unread(loader, "is in a collection that is not on this machine", CauseKind::Unsupported);
            return Ok(false);
        }
        let stage = match stage {
            VarsStage::Inventory => "inventory",
            VarsStage::Task => "task",
            VarsStage::Any => "all",
        };
        match self.ask(loader, json!({"kind": "runs", "stage": stage, "enabled": is_enabled}))? {
            Some(Reply::Value(runs)) => return Ok(runs == true.into()),
            Some(Reply::Raised(error)) => {
                let message = format!("Ansible skips the vars plugin {}, which cannot be loaded: {error}", self.name);
                loader.warnings.add(Diagnostic::warning(message).at(self.location));
            }
            Some(Reply::Unknown(why)) => self.note_unread(loader, &why, CauseKind::Unsupported),
            None => {
                let source = self.file.as_ref().and_then(|file| loader.text(file).ok()).unwrap_or_default();
                if is_enabled || !requires_enabling(&source) {
                    self.note_unread(loader, "was not run", CauseKind::PythonPlugin(self.name.as_str().into()));
                }
            }
        }
        Ok(false)
    }

    /// `None` without `--python`.
    fn ask(&self, loader: &Loader, mut request: Json) -> Result<Option<Reply>, Diagnostic> {
        let Some(bridge) = &loader.python else { return Ok(None) };
        let text = |path: &Path| Json::from(path.to_string_lossy());
        request["name"] = self.name.as_str().into();
        request["folder"] = self.file.as_deref().and_then(Path::parent).map(text).into();
        request["playbooks"] = loader.playbook_folders().iter().map(|folder| text(folder)).collect();
        let reply = bridge.ask(&request, &format_args!("the vars plugin {}", self.name));
        reply.map(Some).map_err(|fault| fault.into_diagnostic().at(self.location))
    }

    fn variables(&self, loader: &Loader, base: &Path, entity: Json) -> Tables {
        let refuse =
            |what: String| Diagnostic::error(format!("the vars plugin {} {what}", self.name)).at(self.location);
        match self.ask(loader, json!({"kind": "vars", "path": base.to_string_lossy(), "entity": entity}))? {
            Some(Reply::Value(Value::Dict(variables))) => {
                let definition = |(name, value): (&Value, &Value)| {
                    Some((Name::new(name.as_str()?), Definition { value: value.clone(), location: self.location }))
                };
                Ok(vec![Arc::new(variables.known().iter().filter_map(definition).collect())])
            }
            Some(Reply::Value(other)) => Err(refuse(format!("has to give a dict, not a {}", other.type_name()))),
            Some(Reply::Raised(error)) => Err(refuse(format!("raised {error}"))),
            Some(Reply::Unknown(why)) => {
                self.note_unread(loader, &why, CauseKind::Unsupported);
                Ok(Vec::new())
            }
            None => Ok(Vec::new()),
        }
    }

    fn note_unread(&self, loader: &Loader, why: &str, kind: CauseKind) {
        let name = &self.name;
        let help = matches!(kind, CauseKind::PythonPlugin(_)).then(|| "playsim runs it with --python".to_owned());
        loader.note_unread(Cause::at(kind, format!("the vars plugin {name}"), Some(self.location)));
        let warning = Diagnostic::warning(format!("the vars plugin {name} {why}, so what it sets is unknown"));
        loader.warnings.add(Diagnostic { help, ..warning.at(self.location) });
    }
}

impl VarsSource {
    /// Each plugin at each folder. A later one wins.
    pub fn all(plugins: &[VarsPlugin], folders: &[PathBuf], loader: &Loader) -> Vec<Self> {
        let source = |plugin: &VarsPlugin, base: &PathBuf| match plugin {
            VarsPlugin::Builtin => Self::Files(VarsDirectory::open(loader, base)),
            VarsPlugin::Python(plugin) => Self::Python(plugin.clone(), base.clone()),
        };
        folders.iter().flat_map(|base| plugins.iter().map(move |plugin| source(plugin, base))).collect()
    }

    pub fn files(&self) -> Option<&VarsDirectory> {
        if let Self::Files(directory) = self { Some(directory) } else { None }
    }

    pub fn group(&self, loader: &Loader, inventory: &Inventory, id: GroupId) -> Tables {
        match self {
            Self::Files(directory) => directory.group(loader, &inventory.group(id).name),
            Self::Python(plugin, base) => plugin.variables(loader, base, describe_group(loader, inventory, id)),
        }
    }

    pub fn host(&self, loader: &Loader, inventory: &Inventory, id: HostId) -> Tables {
        match self {
            Self::Files(directory) => directory.host(loader, &inventory.host(id).name),
            Self::Python(plugin, base) => plugin.variables(loader, base, describe_host(loader, inventory, id)),
        }
    }
}

/// Each name with its value, unless that is unknown or secret. A plugin that uses such a value gives an unknown.
fn describe_vars<'a>(loader: &Loader, entries: impl Iterator<Item = (&'a str, Value)>) -> Json {
    let entry = |(name, value): (&str, Value)| {
        let is_secret = value.holds(Contents::SECRET) || loader.secret_names.has(name);
        [name.into()].into_iter().chain(wire::encode(&value).ok().filter(|_| !is_secret)).collect::<Json>()
    };
    entries.map(entry).collect()
}

fn entries(tables: &[Arc<VarTable>]) -> impl Iterator<Item = (&str, Value)> {
    tables.iter().flat_map(|table| table.iter()).map(|(name, definition)| (name.as_str(), definition.value.clone()))
}

fn describe_group(loader: &Loader, inventory: &Inventory, id: GroupId) -> Json {
    let group = inventory.group(id);
    json!({"name": group.name.as_str(), "vars": describe_vars(loader, entries(&group.vars))})
}

fn describe_host(loader: &Loader, inventory: &Inventory, id: HostId) -> Json {
    let host = inventory.host(id);
    let path = |path: Option<&Path>| path.map_or(Value::None, |path| path.to_string_lossy().as_ref().into());
    let origin =
        [("inventory_file", path(inventory.source_of(id))), ("inventory_dir", path(inventory.directory_of(id)))];
    json!({
        "name": host.name.as_str(),
        "vars": describe_vars(loader, origin.into_iter().chain(entries(&host.vars))),
        "groups": host.groups.iter().map(|group| describe_group(loader, inventory, *group)).collect::<Json>(),
    })
}

impl Inventory {
    /// Adds what the plugins of [`VarsStage::Inventory`] give to the variables of the groups and hosts.
    pub(super) fn run_vars_plugins(&mut self, loader: &Loader) -> Result<(), Diagnostic> {
        let plugins = VarsPlugin::all(loader, VarsStage::Inventory)?;
        for source in VarsSource::all(&plugins, &self.source_directories, loader) {
            for at in 0..self.groups.len() {
                let tables = source.group(loader, self, GroupId(at as u32))?;
                self.groups[at].vars.extend(tables);
            }
            for at in 0..self.hosts.len() {
                if !self.hosts[at].implicit {
                    let tables = source.host(loader, self, HostId(at as u32))?;
                    self.hosts[at].vars.extend(tables);
                }
            }
        }
        Ok(())
    }
}
