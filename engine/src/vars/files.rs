//! `vars_files`, whose names may depend on the host.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cache::ResolutionCache;
use super::play::{FileLayer, PlayVars};
use super::scope::HostScope;
use super::stage::Stage;
use super::store::Store;
use crate::candidates;
use crate::input::Input;
use crate::jinja::{Environment, Evaluator, FileRole, Memo, find_in_search_path};
use crate::loader::Loader;
use crate::reuse::Input as Read;
use crate::source::{Diagnostic, Location};
use crate::value::{Cause, Contents, Fault, HostId, Value, VarTable};

/// What reading `vars_files` has relied on, of the files on the controller.
#[derive(Clone, Default)]
pub(super) struct FileReads {
    unwritten: FxHashMap<PathBuf, FileRole>,
    names_may_read_files: bool,
}

impl PlayVars {
    /// Whether what tasks have written since can change what [`Self::read_files`] gave.
    pub fn files_may_be_written(&self, store: &Store, input: &Input) -> bool {
        let FileReads { unwritten, names_may_read_files } = &self.file_reads;
        *names_may_read_files || unwritten.iter().any(|(path, role)| store.written.doubt(path, *role, input).is_some())
    }

    /// Reads the play's `vars_files` without a host, and for each of `hosts` if that can make a difference.
    pub fn read_files(
        &mut self,
        entries: &[(Vec<Value>, Location)],
        hosts: &[HostId],
        input: &Input,
        store: &Store,
        environment: &Environment,
    ) -> Result<(), Diagnostic> {
        let depends_on_host = entries.iter().flat_map(|(names, _)| names).any(|name| name.holds(Contents::TEMPLATE));
        let must_exist = !hosts.is_empty() || input.loader.dialect.missing_vars_file_stops_loading();
        let hosts = hosts.iter().copied().filter(|_| depends_on_host).map(Some);
        let mut files: Vec<_> = [None].into_iter().chain(hosts).map(|host| (host, Vec::new())).collect();
        let mut reads = FileReads::default();
        for (names, location) in entries {
            // A name may use the variables of the files before it, and no later ones.
            files.iter().for_each(|(host, layers)| self.put_files(*host, layers.clone()));
            let mut stage = Stage::new(input, store, Some(self), None);
            stage.sees_assignments = false;
            let mut entry = Entry {
                names,
                location: *location,
                must_exist,
                stage: &stage,
                environment,
                found: Default::default(),
                cache: Default::default(),
                memo: Default::default(),
            };
            let mut unknown_file = None;
            for (host, layers) in &mut files {
                let (more, doubt) = entry.read(*host, &mut reads)?;
                layers.extend(more);
                unknown_file = unknown_file.or(doubt);
            }
            self.unknown_file = self.unknown_file.take().or(unknown_file);
        }
        self.file_reads = reads;
        if !entries.is_empty() {
            files.into_iter().for_each(|(host, layers)| self.put_files(host, layers));
        }
        Ok(())
    }

    fn put_files(&mut self, host: Option<HostId>, files: Vec<FileLayer>) {
        self.files_revision = crate::reuse::Revision::new();
        match host {
            Some(host) => self.set_host_files(host, files),
            None => self.files = files,
        }
    }
}

/// One entry of `vars_files`, while it is read for each host.
struct Entry<'a> {
    names: &'a [Value],
    location: Location,
    must_exist: bool,
    stage: &'a Stage<'a>,
    environment: &'a Environment<'a>,
    cache: ResolutionCache,
    memo: Memo,
    /// What each unknown name may mean, and whether that is all. Hosts share the search.
    found: FxHashMap<Search, (Vec<Arc<VarTable>>, bool)>,
}

/// The patterns of an unknown name, and whether its gaps are single words.
type Search = (Vec<ecow::EcoString>, bool);

impl Entry<'_> {
    /// The first of the names that exists, and why it may be a file that cannot be found.
    fn read(
        &mut self,
        host: Option<HostId>,
        reads: &mut FileReads,
    ) -> Result<(Vec<FileLayer>, Option<Arc<Cause>>), Diagnostic> {
        let Self { names, location, must_exist, stage, environment, .. } = *self;
        let loader = environment.loader;
        let scope = HostScope::new(stage, &self.cache, host);
        let folder = stage.play.map(|play| play.folder.clone()).unwrap_or_default();
        let (mut layers, mut doubt, mut unknown_file) = (Vec::new(), None, None);
        for name in names {
            let (name, inputs) =
                self.cache.log.record(|| Evaluator::new(environment, &scope, &mut self.memo).render(name));
            reads.names_may_read_files |= inputs.iter().any(|input| matches!(input, Read::Task | Read::Unrepeatable));
            let name = match name {
                Ok(name) => name.revealed(),
                // Ansible tries again for each task, and passes over the entry until the host has its facts.
                Err(fault @ Fault::Undefined(_)) if host.is_some_and(|host| stage.store.has_run_setup(host)) => {
                    let problem = fault.into_diagnostic().context("a name in vars_files").or_at(location);
                    return Err(problem.help("Ansible passes over such a name only until it has gathered facts"));
                }
                Err(Fault::Undefined(_)) => return Ok((layers, unknown_file)),
                Err(fault) => return Err(fault.into_diagnostic().or_at(location)),
            };
            if let Value::Unknown(unknown) = &name {
                doubt = Some(unknown.cause.clone());
                let key = (unknown.patterns(), unknown.cause.hides_a_word());
                let (tables, is_complete) = self.found.entry(key).or_insert_with(|| {
                    let folders: [PathBuf; 2] = [folder.join("vars"), folder.clone()];
                    let found = candidates::fitting(&folders, unknown, candidates::Wanted::File, loader);
                    let tables = found.paths.iter().filter_map(|(_, path)| tables_of(path, loader).ok()).flatten();
                    (tables.collect(), found.is_complete)
                });
                layers.extend(tables.iter().map(|table| FileLayer { table: table.clone(), doubt: doubt.clone() }));
                unknown_file = unknown_file.or(doubt.clone().filter(|_| !*is_complete));
                continue;
            }
            let name = name
                .as_str()
                .ok_or_else(|| Diagnostic::error("an entry of vars_files must be a file's name").at(location))?;
            let subfolder = if loader.dialect.finds_vars_files_in_vars() { "vars" } else { "." };
            let found = find_in_search_path(&*loader.world, std::slice::from_ref(&folder), subfolder, name);
            let (path, role) =
                found.clone().map_or((loader.path(&folder, name), FileRole::Data), |path| (path, FileRole::Source));
            if let Some(cause) = stage.store.written.doubt(&path, role, stage.input) {
                (doubt, unknown_file) = (Some(cause.clone()), Some(cause));
            } else {
                reads.unwritten.insert(path, role);
            }
            if let Some(path) = found {
                let tables = tables_of(&path, loader)?;
                // It counts only if none of the unknown names before it exists, so it goes below them.
                layers.splice(0..0, tables.into_iter().map(|table| FileLayer { table, doubt: doubt.clone() }));
                return Ok((layers, unknown_file));
            }
        }
        let depends_on_host = host.is_none() && names.iter().any(|name| name.holds(Contents::TEMPLATE));
        let missing = format!("no file of this vars_files entry exists: {}", Value::from(names.to_vec()));
        if doubt.is_some() || depends_on_host {
        } else if loader.dialect.ignores_missing_vars_files() {
            let warning =
                Diagnostic::warning(missing).at(location).help("Ansible goes on without it, and says nothing");
            // An empty folder on the way is a submodule that this clone has not checked out.
            let is_empty = |folder: &Path| loader.world.list(folder).is_ok_and(|names| names.is_empty());
            let mut paths = names.iter().filter_map(Value::as_str).map(|name| loader.path(&folder, name));
            let is_not_checked_out =
                paths.any(|path| path.ancestors().take_while(|above| *above != folder).any(is_empty));
            loader.warnings.add(if is_not_checked_out {
                warning
            } else {
                warning.harms(crate::source::Harm::LostInput)
            });
        } else if must_exist {
            return Err(Diagnostic::error(missing).at(location));
        }
        Ok((layers, unknown_file))
    }
}

/// A file may hold a list of dicts.
fn tables_of(path: &Path, loader: &Loader) -> Result<Vec<Arc<VarTable>>, Diagnostic> {
    match loader.yaml(path)?.as_seq() {
        Some(parts) => parts.iter().map(|part| loader.table(part).map(Into::into)).collect(),
        None => Ok(vec![loader.vars_file(path)?]),
    }
}
