//! The variables that `ansible-inventory` shows for a host or a group.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use playsim_engine::catalog;
use playsim_engine::facts::FactCache;
use playsim_engine::input::Input;
use playsim_engine::inventory::{GroupId, Layers, VarsPlugin, VarsSource, VarsStage};
use playsim_engine::jinja::{Environment, Evaluator, Memo};
use playsim_engine::source::Diagnostic;
use playsim_engine::value::{Contents, HostId, Name, NameSet, Value, VarTable};
use playsim_engine::vars::{HostScope, ResolutionCache, Stage, Store};

pub type Sorted<'a> = [(Name, Cow<'a, Value>)];
type Tables = Result<Vec<Arc<VarTable>>, Diagnostic>;

/// Which variables a host is shown with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// All that apply to it, as they are written.
    Merged,
    /// `--export`: its own.
    Exported,
    /// `--render`
    Rendered,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Beside {
    Inventory,
    Playbook,
}

/// One vars plugin at one folder. It is asked about a group when the first of its hosts needs that.
struct Folder {
    source: VarsSource,
    groups: Vec<OnceLock<Tables>>,
    beside: Beside,
}

pub struct Variables<'a> {
    input: &'a Input,
    folders: Vec<Folder>,
    cache: FactCache,
    internal: NameSet,
    pub export: bool,
    /// With `--render`.
    render: Option<(Environment<'a>, Store)>,
}

impl<'a> Variables<'a> {
    pub fn new(input: &'a Input, playbook_dir: Option<PathBuf>, mode: Mode) -> Result<Self, Diagnostic> {
        let (loader, export) = (&input.loader, mode == Mode::Exported);
        let plugins = VarsPlugin::all(loader, if export { VarsStage::Any } else { VarsStage::Task })?;
        let sources = |folders, beside| {
            VarsSource::all(&plugins, folders, loader).into_iter().map(move |source| (source, beside))
        };
        let sources = sources(input.inventory.source_directories(), Beside::Inventory)
            .chain(sources(playbook_dir.as_slice(), Beside::Playbook));
        let folders = sources.map(|(source, beside)| Folder {
            source,
            groups: vec![OnceLock::new(); input.inventory.groups().len()],
            beside,
        });
        let cache = if export || input.options.flush_cache { FactCache::default() } else { FactCache::open(loader)? };
        let internal = catalog::internal_variables(loader.dialect).map(Name::new).collect();
        let mut store = (mode == Mode::Rendered).then(|| Store::new(input)).transpose()?;
        if let Some((store, folder)) = store.as_mut().zip(playbook_dir.as_ref()) {
            store.enter_playbook(folder, loader)?;
        }
        let render = store.map(|store| (crate::args::environment(input), store));
        Ok(Self { input, folders: folders.collect(), cache, internal, export, render })
    }

    fn layers(&self) -> Layers {
        Layers::new(self.input.loader.config.hash_behaviour_merge)
    }

    fn add_group_files(&self, layers: &mut Layers, groups: &[GroupId], beside: Beside) -> Result<(), Diagnostic> {
        for folder in self.folders.iter().filter(|folder| folder.beside == beside) {
            for &group in groups {
                let read = || folder.source.group(&self.input.loader, &self.input.inventory, group);
                layers.extend(
                    folder.groups[group.index()].get_or_init(read).as_ref().map_err(Clone::clone)?.iter().cloned(),
                );
            }
        }
        Ok(())
    }

    fn shown<'b>(&self, layers: &'b Layers) -> Vec<(Name, Cow<'b, Value>)> {
        let mut vars = layers.sorted();
        vars.retain(|(name, _)| !self.internal.contains(name));
        vars
    }

    pub fn group<T>(&self, id: GroupId, show: impl FnOnce(&Sorted) -> T) -> Result<T, Diagnostic> {
        let (mut layers, group) = (self.layers(), self.input.inventory.group(id));
        layers.extend(group.vars.iter().cloned());
        [Beside::Inventory, Beside::Playbook]
            .into_iter()
            .try_for_each(|beside| self.add_group_files(&mut layers, &[id], beside))?;
        if group.priority != 1 {
            let location = playsim_engine::source::FileId::label("the inventory").whole();
            layers.add_values([("ansible_group_priority", group.priority.into())], location);
        }
        Ok(show(&self.shown(&layers)))
    }

    pub fn host<T>(&self, id: HostId, show: impl FnOnce(&Sorted) -> T) -> Result<T, Diagnostic> {
        let Input { loader, inventory, extra_vars, .. } = self.input;
        playsim_engine::budget::check()?;
        let (mut layers, host) = (self.layers(), inventory.host(id));
        for level in loader.config.variable_precedence.iter().filter(|_| !self.export) {
            let (who, source) = level.split_once('_').unwrap_or_default();
            let groups = if who == "all" { &host.groups[..1] } else { &host.groups[1..] };
            match source {
                "inventory" => {
                    layers.extend(groups.iter().flat_map(|&group| inventory.group(group).vars.iter().cloned()))
                }
                "plugins_inventory" => self.add_group_files(&mut layers, groups, Beside::Inventory)?,
                "plugins_play" => self.add_group_files(&mut layers, groups, Beside::Playbook)?,
                _ => {}
            }
        }
        layers.extend(host.vars.iter().cloned());
        for folder in &self.folders {
            layers.extend(folder.source.host(loader, inventory, id)?);
        }
        if let Some(cached) = self.cache.read(loader, &host.name)? {
            let facts =
                cached.facts.known().iter().filter_map(|(name, value)| Some((name.as_str()?, value.marked_unsafe())));
            let is_variable = |name: &str| name == "ansible_local" || loader.config.inject_facts_as_vars;
            layers.add_values(
                facts.filter(|(name, _)| is_variable(name) && !name.starts_with("_ansible")),
                cached.file.whole(),
            );
        }
        layers.extend(extra_vars.iter().filter(|_| !self.export).cloned());
        let mut vars = self.shown(&layers);
        if let Some((environment, store)) = &self.render {
            let (stage, cache) = (Stage::new(self.input, store, None, None), ResolutionCache::default());
            let (scope, mut memo) = (HostScope::new(&stage, &cache, Some(id)), Memo::default());
            for (name, value) in vars.iter_mut().filter(|(_, value)| value.holds(Contents::TEMPLATE)) {
                let rendered = Evaluator::new(environment, &scope, &mut memo).render(value);
                match rendered.and_then(|rendered| rendered.wholly_known().cloned()) {
                    Ok(rendered) => *value = Cow::Owned(rendered),
                    Err(fault) => {
                        let problem = fault.into_diagnostic();
                        let warning = Diagnostic::warning(playsim_engine::message!(
                            "{name} stays as written: {}",
                            problem.message
                        ));
                        loader.warnings.add(Diagnostic { location: problem.location, ..warning });
                    }
                }
            }
        }
        Ok(show(&vars))
    }
}
