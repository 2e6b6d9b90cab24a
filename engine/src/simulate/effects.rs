//! Applies what a task changes.

use smallvec::SmallVec;

use super::hosts::Status;
use super::inventory::Grouping;
use super::journal::Write;
use super::race::Overtaking;
use super::{Assigned, Simulation, Stop};
use crate::execute::{Change, Effect, Target};
use crate::name;
use crate::source::Location;
use crate::value::{Cause, Definition, HostId, Name, Truth};
use crate::vars::{Assignment, FactLayer, FactSource, Level, Made, PathCondition};

/// One host's run of a task, as the source of an effect.
struct Source<'a> {
    made: Made,
    path: PathCondition,
    /// Whether the whole batch gets what it sets for itself.
    shares: &'a Truth,
}

impl Simulation<'_, '_> {
    /// Tells whether the inventory has changed.
    pub(super) fn apply(
        &mut self,
        location: Location,
        host: HostId,
        shares: &Truth,
        effects: Vec<Effect>,
    ) -> Result<bool, Stop> {
        let (made, mut changes_inventory) = (Made { step: self.step, host }, false);
        for Effect { change, doubt } in effects {
            let source = Source { made, path: self.hosts[host].path.and_maybe(doubt.as_ref()), shares };
            if self.store.race().is_some() {
                self.note_overtaking(location, &change, &source);
            }
            match change {
                Change::Register(name, definition) => {
                    self.assign(Level::SetFact, name, definition, &source, &Target::Own)
                }
                Change::Set { level, name, definition, target } => {
                    self.assign(level, name, definition, &source, &target)
                }
                // `failure_records` has made assignments of it.
                Change::FailedWith(_) => {}
                Change::SetUnnamed(wildcard, target) => {
                    for (receiver, _) in self.receivers(&source, &target, None) {
                        self.note(|| Write::Unnamed(receiver, wildcard.level, wildcard.glob.clone()));
                        self.store.add_wildcard(receiver, wildcard.clone(), made);
                    }
                }
                Change::Unread(cause) => {
                    for (receiver, _) in self.receivers(&source, &Target::Own, None) {
                        self.note(|| Write::Other(receiver, location));
                        self.store.doubt_missing_names(receiver, cause.clone());
                    }
                }
                Change::Facts(layer, target) => self.add_facts(location, &layer, &source, &target),
                Change::Notify(name) => {
                    self.note(|| Write::Other(host, location));
                    self.notify(host, &name, source.path)
                }
                Change::AddHost(added) => {
                    self.add_host(location, &added, source.path.any_cause())?;
                    changes_inventory = true;
                }
                Change::GroupBy { groups, parents } => {
                    let order_doubt = self.batch.schedule.is_in_order.cause().cloned();
                    self.group_by(Grouping { host, groups, parents, order_doubt }, source.path.any_cause())?;
                    changes_inventory = true;
                }
                Change::Write(written, cause) => {
                    self.note(|| Write::File(written.clone(), cause.clone()));
                    self.store.written.add(&written, &cause);
                }
                Change::Include(_) => {}
            }
        }
        Ok(changes_inventory)
    }

    /// Keeps what a host sets for others, since during a race it may come after anything that they set.
    fn note_overtaking(&mut self, location: Location, change: &Change, source: &Source) {
        let (target, name) = match change {
            Change::Register(name, _) => (&Target::Own, Some(*name)),
            Change::Set { target, name, .. } => (target, Some(*name)),
            Change::SetUnnamed(_, target) | Change::Facts(_, target) => (target, None),
            _ => return,
        };
        let host = source.made.host;
        for (receiver, _) in self.receivers(source, target, name).into_iter().filter(|(other, _)| *other != host) {
            let target = Target::Delegate(receiver);
            let change = match change.clone() {
                Change::Register(name, definition) => Change::Set { level: Level::SetFact, name, definition, target },
                Change::Set { level, name, definition, .. } => Change::Set { level, name, definition, target },
                Change::SetUnnamed(wildcard, _) => Change::SetUnnamed(wildcard, target),
                Change::Facts(layer, _) => Change::Facts(layer, target),
                other => other,
            };
            self.batch.overtaking.push(Overtaking { location, host, change });
        }
    }

    /// Whose variables change, each with the path condition that this has for them.
    fn receivers(
        &mut self,
        source: &Source,
        target: &Target,
        name: Option<Name>,
    ) -> SmallVec<[(HostId, PathCondition); 1]> {
        let (own, schedule) = (source.made.host, &self.batch.schedule);
        // Another host does not go through this host's regions.
        let seen_by = |other: HostId, doubt: Option<&std::sync::Arc<Cause>>| match source.path.any_cause().or(doubt) {
            Some(cause) if other != own => (other, PathCondition::doubtful(cause.clone())),
            _ => (other, source.path.clone()),
        };
        let receivers: SmallVec<_> = match target {
            Target::Own if source.shares.is_false() => return [(own, source.path.clone())].into(),
            Target::Own => {
                let reachable =
                    self.play.roster.batch().iter().filter(|host| self.hosts[**host].status != Status::Unreachable);
                return reachable.map(|host| seen_by(*host, source.shares.cause())).collect();
            }
            // Of several hosts that delegate to one, the last wins.
            Target::Delegate(delegate) => {
                match schedule.is_in_order.cause().or(self.store.race().map(|race| &race.cause)) {
                    Some(cause) => [(*delegate, PathCondition::doubtful(cause.clone()))].into(),
                    None => [seen_by(*delegate, None)].into(),
                }
            }
            Target::Anyone(cause) => (0..self.store.inventory.hosts().len() as u32)
                .map(|at| (HostId(at), PathCondition::doubtful(cause.clone())))
                .collect(),
            Target::Nobody => SmallVec::new(),
        };
        if receivers.iter().any(|(host, _)| *host != own) {
            self.note(|| Write::Delegated(name));
        }
        receivers
    }

    fn assign(&mut self, level: Level, name: Name, definition: Definition, source: &Source, target: &Target) {
        for (host, path) in self.receivers(source, target, Some(name)) {
            self.note(|| Write::Variable(host, level, name));
            self.tell_assignment(
                source.made,
                host,
                Assigned::Variable { name, level, location: definition.location },
                &path,
            );
            let assignment = Assignment { definition: definition.clone(), made: source.made, path, previous: None };
            if level == Level::IncludeVars && self.input.loader.config.hash_behaviour_merge {
                self.store.merge_included(name, host, assignment);
            } else {
                self.store.assign(level, name, host, assignment);
            }
        }
    }

    fn add_facts(&mut self, location: Location, layer: &FactLayer, source: &Source, target: &Target) {
        for (host, path) in self.receivers(source, target, None) {
            match layer {
                FactLayer::Known { facts, source: FactSource::Task, .. } => {
                    let names = facts.known().keys().filter_map(|name| name.to_text().ok());
                    names.for_each(|name| self.note(|| Write::Fact(host, Name::new(&name))));
                }
                _ => self.note(|| Write::Facts(host, location)),
            }
            if host != source.made.host && !matches!(target, Target::Own) {
                self.note(|| Write::Delegated(Some(name!("ansible_facts"))));
            }
            self.tell_assignment(source.made, host, Assigned::Facts(layer), &path);
            self.store.add_facts(host, layer.clone(), path, source.made, &self.input.loader);
        }
    }
}
