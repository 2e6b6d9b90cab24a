//! The variables of one task that are the same for all its hosts.

use std::path::PathBuf;
use std::sync::Arc;

use super::level::Level;
use super::play::PlayVars;
use super::store::Store;
use crate::input::Input;
use crate::playbook::{Frame, FrameKind, PlayRole, Role, Task, paths};
use crate::source::Location;
use crate::value::{Cause, Name, VarTable};

#[derive(Clone, Copy)]
pub(super) struct Layer<'a> {
    pub level: Level,
    pub table: &'a VarTable,
    /// Why its role may not have been included.
    pub doubt: Option<&'a Arc<Cause>>,
}

/// The stretches of precedence between those that differ by host, strongest first.
#[derive(Clone, Copy)]
pub(super) enum Band {
    Extra,
    Params,
    /// From task vars down to role vars.
    Inner,
    Play,
    Defaults,
}

/// The names that a task may give other values while it runs on one host.
#[derive(Clone, Debug)]
pub enum Volatile {
    Names(Vec<Name>),
    All,
}

/// A place in a run, from which variables are seen. It holds references and merges nothing.
pub struct Stage<'a> {
    pub input: &'a Input,
    pub store: &'a Store,
    pub play: Option<&'a PlayVars>,
    pub frame: Option<&'a Frame>,
    pub task: Option<&'a Task>,
    pub volatile: Volatile,
    /// False for the names of `vars_files`, which do not see `set_fact` or `include_vars`.
    pub sees_assignments: bool,
    /// Definitions to pass over, to see what would hold without them.
    pub without: Vec<(Name, Option<Location>)>,
    pub(super) search_path: Vec<PathBuf>,
    /// Each strongest first.
    pub(super) bands: [Vec<Layer<'a>>; 5],
}

impl<'a> Stage<'a> {
    /// Inside a frame, or at the level of the play, or of the inventory alone.
    pub fn new(input: &'a Input, store: &'a Store, play: Option<&'a PlayVars>, frame: Option<&'a Frame>) -> Self {
        Self::build(input, store, play, frame, None)
    }

    pub fn at_task(input: &'a Input, store: &'a Store, play: &'a PlayVars, task: &'a Task) -> Self {
        Self::build(input, store, Some(play), Some(&task.frame), Some(task))
    }

    fn build(
        input: &'a Input,
        store: &'a Store,
        play: Option<&'a PlayVars>,
        frame: Option<&'a Frame>,
        task: Option<&'a Task>,
    ) -> Self {
        let folder =
            play.map(|play| play.folder.as_path()).or(store.playbook_folder()).unwrap_or(input.loader.world.cwd());
        let search_path = task.map_or_else(|| vec![folder.to_owned()], |task| paths::search_path(task, folder));
        let volatile = Volatile::Names(Vec::new());
        let mut stage = Self {
            input,
            store,
            play,
            frame,
            task,
            volatile,
            sees_assignments: true,
            without: Vec::new(),
            search_path,
            bands: Default::default(),
        };
        stage.add(Band::Extra, Level::ExtraVars, input.extra_vars.iter().map(|table| &**table));
        if let Some(task) = task {
            let (band, level) = if task.kind().is_include() {
                (Band::Params, Level::IncludeParams)
            } else {
                (Band::Inner, Level::TaskVars)
            };
            stage.add(band, level, [&*task.spec.vars]);
        }
        if let Some(frame) = frame {
            stage.add_frames(frame);
        }
        if let Some(role) = frame.and_then(|frame| frame.role.as_deref()) {
            stage.add_own_role(role);
        }
        if let Some(play) = play {
            for PlayRole { role, doubt, .. } in play.roles.roles.iter().rev().filter(|used| used.is_public) {
                let (dialect, before) = (input.loader.dialect, stage.bands.each_ref().map(Vec::len));
                if !(dialect.role_defaults_are_never_private() && input.loader.config.private_role_vars) {
                    let keyword = Some(&role.use_vars).filter(|_| !dialect.role_vars_keyword_is_private());
                    let tables = role.dependencies().vars.iter().chain(keyword).chain(&role.vars);
                    stage.add(Band::Inner, Level::RoleVars, tables.map(|table| &**table));
                }
                stage.add(
                    Band::Defaults,
                    Level::RoleDefaults,
                    role.dependencies().defaults.iter().chain(&role.defaults).map(|table| &**table),
                );
                if let Some(cause) = doubt {
                    let added = stage.bands.iter_mut().zip(before).flat_map(|(band, before)| &mut band[before..]);
                    added.for_each(|layer| layer.doubt = Some(cause));
                }
            }
            stage.add(Band::Play, Level::Prompt, [&*play.prompts]);
            stage.add(Band::Play, Level::PlayVars, play.vars.iter().map(|table| &**table));
        }
        stage
    }

    /// Adds tables below those that the band has. Among `tables`, a later one wins.
    fn add(
        &mut self,
        band: Band,
        level: Level,
        tables: impl IntoIterator<Item = &'a VarTable, IntoIter: DoubleEndedIterator>,
    ) {
        let layers =
            tables.into_iter().rev().filter(|table| !table.is_empty()).map(|table| Layer { level, table, doubt: None });
        self.bands[band as usize].extend(layers);
    }

    fn add_frames(&mut self, innermost: &'a Frame) {
        let mut outvoted = Vec::new();
        for frame in innermost.chain() {
            // A role that includes or imports another hands on its own parameters, above those of the include.
            if matches!(frame.kind, FrameKind::IncludedRole(_) | FrameKind::ImportedRole(_)) {
                self.add(Band::Params, Level::IncludeParams, frame.role.iter().map(|role| &*role.params));
            }
            match frame.kind {
                FrameKind::IncludedTasks(_) | FrameKind::IncludedRole(_) | FrameKind::StaticInclude(_) => {
                    self.add(Band::Params, Level::IncludeParams, [&*frame.vars])
                }
                FrameKind::ImportedTasks(_) | FrameKind::ImportedRole(_) => {
                    self.add(Band::Inner, Level::TaskVars, [&*frame.vars])
                }
                FrameKind::Block if self.input.loader.dialect.outer_blocks_win() => outvoted.push(&*frame.vars),
                FrameKind::Block => self.add(Band::Inner, Level::BlockVars, [&*frame.vars]),
                _ => {}
            }
        }
        self.add(Band::Inner, Level::BlockVars, outvoted);
    }

    fn add_own_role(&mut self, role: &'a Role) {
        let tables = |tables: &'a [Arc<VarTable>]| tables.iter().map(|table| &**table);
        for link in role.chain() {
            self.add(Band::Params, Level::RoleParams, [&*link.params]);
            self.add(Band::Defaults, Level::RoleDefaults, tables(&link.defaults));
        }
        self.add(Band::Defaults, Level::RoleDefaults, tables(&role.dependencies().defaults));
        if self.input.loader.dialect.role_vars_beat_keyword() {
            let own = tables(&role.dependencies().vars).chain([&*role.use_vars]).chain(tables(&role.vars));
            self.add(Band::Inner, Level::RoleVars, own);
            role.chain().skip(1).for_each(|parent| self.add(Band::Inner, Level::RoleVars, tables(&parent.vars)));
            return;
        }
        self.add(
            Band::Inner,
            Level::RoleVars,
            tables(&role.dependencies().vars).chain(tables(&role.vars)).chain([&*role.use_vars]),
        );
        for parent in role.chain().skip(1) {
            self.add(Band::Inner, Level::RoleVars, [&*parent.use_vars].into_iter().chain(tables(&parent.vars)));
        }
    }

    /// As if these were extra variables, to see what would happen with other values.
    pub fn suppose(&mut self, table: &'a VarTable) {
        self.bands[Band::Extra as usize].insert(0, Layer { level: Level::ExtraVars, table, doubt: None });
    }

    pub fn search_path(&self) -> &[PathBuf] {
        &self.search_path
    }
}
