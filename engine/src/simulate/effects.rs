//! Applies what a task changes.

use std::sync::Arc;

use ecow::EcoString;

use super::{Simulation, Stop};
use crate::execute::{Change, Effect, Target};
use crate::name;
use crate::playbook::Task;
use crate::value::{Cause, CauseKind, Contents, Definition, Dict, HostId, Name, Unknown, Value, VarTable};
use crate::vars::{Assignment, DoubtfulMember, Guard, Guards, Level, Made};

impl Simulation<'_, '_> {
    /// `receivers` get what `host` sets: the host itself, or the whole batch under `run_once`.
    /// Tells whether the inventory has changed.
    pub(super) fn apply(
        &mut self,
        task: &Task,
        host: HostId,
        receivers: &[HostId],
        effects: Vec<Effect>,
    ) -> Result<bool, Stop> {
        let (made, mut changes_inventory) = (Made { step: self.step, host }, false);
        for Effect { change, doubt } in effects {
            let mut guards = self.hosts[host].guards.clone();
            if let Some(cause) = doubt {
                guards = guards.with(Guard::closed(cause));
            }
            match change {
                Change::Register(name, definition) => {
                    self.assign(Level::SetFact, name, definition, made, &guards, receivers, &Target::Own)
                }
                Change::Set { level, name, mut definition, target } => {
                    let is_computed = level == Level::SetFact && task.spec.arguments.written.holds(Contents::TEMPLATE);
                    if let Some(cause) = self.widening.clone().filter(|_| is_computed) {
                        definition.value = Value::unknown(cause);
                    }
                    if level == Level::IncludeVars && self.input.loader.config.hash_behaviour_merge {
                        for (host, guards) in self.targets(host, &guards, receivers, &target) {
                            let assignment =
                                Assignment { definition: definition.clone(), made, guards, previous: None };
                            self.store.merge_included(name, host, assignment);
                        }
                    } else {
                        self.assign(level, name, definition, made, &guards, receivers, &target);
                    }
                }
                Change::FailedWith(result) => {
                    let described = [("name", task.spec.name.clone()), ("action", task.spec.action.clone())]
                        .into_iter()
                        .chain(
                            Some(("args", task.spec.arguments.written.clone()))
                                .filter(|(_, args)| !args.holds(Contents::TEMPLATE)),
                        )
                        .collect::<Dict>();
                    let more =
                        Unknown::new(Cause::new(CauseKind::Unsupported, "Ansible's own record of the failed task"));
                    let is_first =
                        self.batch.rescues.last().is_none_or(|scope| !scope.may_have_failed.contains_key(&host));
                    for (name, value) in [
                        (name!("ansible_failed_task"), described.with_more(Some(more)).into()),
                        (name!("ansible_failed_result"), result),
                    ] {
                        let value = if is_first {
                            value
                        } else {
                            Value::unknown(task.result_cause("which task fails, such as {}"))
                        };
                        self.assign(
                            Level::SetFact,
                            name,
                            Definition { value, location: task.spec.location },
                            made,
                            &guards,
                            receivers,
                            &Target::Own,
                        );
                    }
                }
                Change::SetAnything(cause) => {
                    receivers.iter().for_each(|host| self.store.doubt_missing_names(*host, cause.clone()))
                }
                Change::Facts(layer, target) => {
                    for (receiver, guards) in self.targets(host, &guards, receivers, &target) {
                        self.store.add_facts(receiver, layer.clone(), guards, made, &self.input.loader);
                    }
                }
                Change::Notify(name) => self.notify(host, &name, guards),
                Change::AddHost { name, groups, vars, is_listed } => {
                    self.add_host(task, &name, &groups, vars, guards.any_cause());
                    if is_listed {
                        self.list_in_play(&name, guards.any_cause());
                    }
                    changes_inventory = true;
                }
                Change::GroupBy { name, parents } => {
                    self.join(Some(host), &name, &parents, guards.any_cause())?;
                    changes_inventory = true;
                }
                Change::Include(_) => {}
            }
        }
        Ok(changes_inventory)
    }

    /// Whose variables change, each with the stretches that this depends on.
    fn targets(
        &self,
        host: HostId,
        guards: &Guards,
        receivers: &[HostId],
        target: &Target,
    ) -> smallvec::SmallVec<[(HostId, Guards); 1]> {
        // Another host does not go through this host's stretches, unless it is inside the same ones.
        let seen_by = |other: HostId| match guards.any_cause() {
            Some(cause) if other != host && !guards.covers(&self.hosts[other].guards) => {
                (other, Guards::doubtful(cause.clone()))
            }
            _ => (other, guards.clone()),
        };
        match target {
            Target::Own => receivers.iter().copied().map(seen_by).collect(),
            Target::Delegate(delegate) => [seen_by(*delegate)].into(),
            Target::Anyone(cause) => (0..self.store.inventory.hosts().len() as u32)
                .map(|at| (HostId(at), Guards::doubtful(cause.clone())))
                .collect(),
            Target::Nobody => Default::default(),
        }
    }

    #[expect(clippy::too_many_arguments)]
    fn assign(
        &mut self,
        level: Level,
        name: Name,
        definition: Definition,
        made: Made,
        guards: &Guards,
        receivers: &[HostId],
        target: &Target,
    ) {
        for (host, guards) in self.targets(made.host, guards, receivers, target) {
            self.store.assign(
                level,
                name,
                host,
                Assignment { definition: definition.clone(), made, guards, previous: None },
            );
        }
    }

    fn add_host(
        &mut self,
        task: &Task,
        name: &Value,
        groups: &[Value],
        mut vars: Arc<VarTable>,
        doubt: Option<&Arc<Cause>>,
    ) {
        let all = || vec![EcoString::from("all")];
        let Ok(text) = name.to_text() else {
            let cause = name
                .as_unknown()
                .map_or_else(|| task.result_cause("the host that {} adds"), |unknown| unknown.cause.clone());
            groups.iter().for_each(|group| drop(self.join(None, group, &[], Some(&cause))));
            return self.store.add_doubtful_member(DoubtfulMember { host: None, patterns: Vec::new(), cause });
        };
        let existed =
            self.store.inventory.host_named(&text).is_some_and(|host| !self.store.inventory.host(host).implicit);
        let host = self.store.inventory.add_host(&text, task.spec.location);
        match doubt {
            Some(cause) if existed => {
                let unknown = Value::Unknown(Unknown::new(cause.clone()).or_undefined());
                Arc::make_mut(&mut vars).values_mut().for_each(|definition| definition.value = unknown.clone());
            }
            Some(cause) => self.store.add_doubtful_member(DoubtfulMember {
                host: Some(host),
                patterns: all(),
                cause: cause.clone(),
            }),
            None => {}
        }
        self.store.add_host_vars(host, vars);
        groups.iter().for_each(|group| drop(self.join(Some(host), group, &[], doubt)));
    }

    fn list_in_play(&mut self, name: &Value, doubt: Option<&Arc<Cause>>) {
        let host = name.as_str().and_then(|name| self.store.inventory.host_named(name));
        if host.is_some_and(|host| self.play.lists(host)) {
            return;
        }
        match doubt.or(name.as_unknown().map(|unknown| &unknown.cause)) {
            Some(cause) => drop(self.play.hosts_doubt.get_or_insert_with(|| cause.clone())),
            None => host.into_iter().for_each(|host| self.play.list_host(host)),
        }
    }

    /// Puts a host in a group. `None` is a host whose name is unknown.
    fn join(
        &mut self,
        host: Option<HostId>,
        group: &Value,
        parents: &[EcoString],
        doubt: Option<&Arc<Cause>>,
    ) -> Result<(), Stop> {
        let (mut patterns, cause) = match group {
            Value::Unknown(unknown) => (unknown.patterns(), Some(&unknown.cause)),
            name => (Vec::from_iter(name.to_text().ok()), doubt),
        };
        if let Some(cause) = cause.cloned() {
            patterns.extend(parents.iter().filter(|parent| *parent != "all").cloned());
            self.store.add_doubtful_member(DoubtfulMember { host, patterns, cause });
        } else if let (Some(host), Some(name)) = (host, patterns.first()) {
            let inventory = &mut self.store.inventory;
            let group = inventory.add_group(name);
            for parent in parents {
                let parent = inventory.add_group(parent);
                inventory.add_child(parent, group)?;
            }
            inventory.add_member(group, host);
        }
        Ok(())
    }
}
