//! `vars_files`, whose names may depend on the host.

use std::path::PathBuf;

use super::play::{FileLayer, PlayVars};
use super::scope::HostScope;
use super::sites::Sites;
use super::stage::Stage;
use super::store::Store;
use crate::input::Input;
use crate::jinja::{Environment, Evaluator, Memo, find_in_search_path};
use crate::playbook::paths;
use crate::source::{Diagnostic, Location};
use crate::value::{Contents, Fault, HostId, Value};

impl PlayVars {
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
        let hosts = hosts.iter().copied().filter(|_| depends_on_host).map(Some);
        for host in [None].into_iter().chain(hosts) {
            let mut files = Vec::new();
            for (names, location) in entries {
                // A name may use the variables of the files before it, and no later ones.
                self.put_files(host, files.clone());
                let mut stage = Stage::new(input, store, Some(self), None);
                stage.sees_assignments = false;
                files.extend(read_entry(names, *location, host, &stage, environment)?);
            }
            self.put_files(host, files);
        }
        Ok(())
    }

    fn put_files(&mut self, host: Option<HostId>, files: Vec<FileLayer>) {
        self.files_revision = super::columns::Revision::new();
        match host {
            Some(host) => self.set_host_files(host, files),
            None => self.files = files,
        }
    }
}

/// The first of `names` that exists.
fn read_entry(
    names: &[Value],
    location: Location,
    host: Option<HostId>,
    stage: &Stage,
    environment: &Environment,
) -> Result<Vec<FileLayer>, Diagnostic> {
    let (loader, sites, mut memo) = (environment.loader, Sites::default(), Memo::disabled());
    let scope = HostScope::new(stage, &sites, host);
    let folder = stage.play.map(|play| play.folder.clone()).unwrap_or_default();
    let (mut layers, mut doubt) = (Vec::new(), None);
    for name in names {
        let name = match Evaluator::new(environment, &scope, &mut memo).render(name) {
            Ok(name) => name.revealed(),
            // Ansible tries again for each task, and passes over the entry until its variables exist.
            Err(Fault::Undefined(_)) => return Ok(layers),
            Err(fault) => return Err(fault.into_diagnostic().or_at(location)),
        };
        if let Value::Unknown(unknown) = &name {
            doubt = Some(unknown.cause.clone());
            let folders: [PathBuf; 2] = [folder.join("vars"), folder.clone()];
            let files =
                unknown.patterns().into_iter().flat_map(|pattern| paths::matching(&folders, &pattern, &*loader.world));
            layers.extend(
                files
                    .filter_map(|(_, path)| loader.vars_file(&path).ok())
                    .map(|table| FileLayer { table, doubt: doubt.clone() }),
            );
            continue;
        }
        let name = name
            .as_str()
            .ok_or_else(|| Diagnostic::error("an entry of vars_files must be a file's name").at(location))?;
        let subfolder = if loader.dialect.finds_vars_files_in_vars() { "vars" } else { "." };
        if let Some(path) = find_in_search_path(&*loader.world, std::slice::from_ref(&folder), subfolder, name) {
            let node = loader.yaml(&path)?;
            let tables = match node.as_seq() {
                Some(parts) => parts.iter().map(|part| part.to_table().map(Into::into)).collect::<Result<_, _>>()?,
                None => vec![loader.vars_file(&path)?],
            };
            // It counts only if none of the unknown names before it exists, so it goes below them.
            layers.splice(0..0, tables.into_iter().map(|table| FileLayer { table, doubt: doubt.clone() }));
            return Ok(layers);
        }
    }
    let depends_on_host = host.is_none() && names.iter().any(|name| name.holds(Contents::TEMPLATE));
    let missing = format!("no file of this vars_files entry exists: {}", Value::from(names.to_vec()));
    if doubt.is_some() || depends_on_host {
    } else if loader.dialect.ignores_missing_vars_files() {
        loader
            .warnings
            .add(Diagnostic::warning(missing).at(location).help("Ansible goes on without it, and says nothing"));
    } else {
        return Err(Diagnostic::error(missing).at(location));
    }
    Ok(layers)
}
