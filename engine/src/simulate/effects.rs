//! Applies what a task changes.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::hosts::Status;
use super::inventory::Grouping;
use super::journal::Write;
use super::race::Overtaking;
use super::{Assigned, Flow, Simulation};
use crate::execute::{Change, Effect, Target};
use crate::name;
use crate::source::Location;
use crate::value::{Cause, HostId, Name, Truth};
use crate::vars::{Assignment, FactLayer, FactSource, Level, MadeBy, PathCondition};

/// Hosts that have run a task with the same effects, and have the same path condition.
#[derive(Clone, Copy)]
pub(super) struct Authors<'a> {
    pub hosts: &'a [HostId],
    /// That of the task.
    pub location: Location,
    /// Whether the whole batch gets what each sets for itself.
    pub shares: &'a Truth,
}

/// Hosts whose variables change, with the path condition that this has for them.
#[derive(Clone)]
pub(super) struct Receivers<'a> {
    pub hosts: Cow<'a, [HostId]>,
    pub path: PathCondition,
    pub made: MadeBy,
}

impl Simulation<'_, '_> {
    pub(super) fn apply<'e>(&mut self, authors: Authors, effects: impl IntoIterator<Item = &'e Effect>) -> Flow {
        let Authors { hosts, location, .. } = authors;
        for Effect { change, doubt } in effects {
            let path = self.hosts[hosts[0]].path.and_maybe(doubt.as_ref());
            match change {
                Change::Register(name, _) => self.set(authors, path, change, &Target::Own, Some(*name)),
                Change::Set { name, target, .. } => self.set(authors, path, change, target, Some(*name)),
                Change::SetUnnamed(_, target) | Change::Facts(_, target) => {
                    self.set(authors, path, change, target, None)
                }
                Change::Unread(_) => self.set(authors, path, change, &Target::Own, None),
                Change::Notify(name) => {
                    self.note_each(hosts, |host| Write::Other(host, location));
                    self.notify(hosts, name, &path)
                }
                Change::AddHost(added) => {
                    hosts.iter().try_for_each(|_| self.add_host(location, added, path.any_cause()))?;
                }
                Change::GroupBy { groups, parents } => {
                    for &host in hosts {
                        let order_doubt = self.batch.schedule.is_in_order.cause().cloned();
                        let grouping = Grouping { host, groups: groups.clone(), parents: parents.clone(), order_doubt };
                        self.group_by(grouping, path.any_cause())?;
                    }
                }
                Change::Write(written, cause) => {
                    self.note(|| Write::File(written.clone(), cause.clone()));
                    self.store.written.add(written, cause);
                }
                // `failure_records` has made assignments of the one, and `load_includes` has seen to the other.
                Change::FailedWith(_) | Change::Include(_) => {}
            }
        }
        Ok(())
    }

    fn set(&mut self, authors: Authors, path: PathCondition, change: &Change, target: &Target, name: Option<Name>) {
        for receivers in self.receivers(authors, path, target) {
            if receivers.made.other_host.is_some() {
                self.note(|| Write::Delegated(name));
                if matches!(change, Change::Facts(..)) && *target != Target::Own {
                    self.note(|| Write::Delegated(Some(name!("ansible_facts"))));
                }
                if self.store.race().is_some() {
                    let (hosts, made, location) = (receivers.hosts.to_vec(), receivers.made, authors.location);
                    self.batch.overtaking.push(Overtaking { hosts, made, location, change: change.clone() });
                }
            }
            self.store_change(change, &receivers, authors.location);
        }
    }

    fn receivers<'a>(
        &self,
        authors: Authors<'a>,
        path: PathCondition,
        target: &Target,
    ) -> SmallVec<[Receivers<'a>; 2]> {
        let (schedule, last) = (&self.batch.schedule, authors.hosts[authors.hosts.len() - 1]);
        // Another host does not go through these hosts' regions.
        let others = |hosts: Vec<HostId>, doubt: Option<&Arc<Cause>>| Receivers {
            made: MadeBy {
                step: self.step,
                other_host: Some(last).filter(|_| authors.hosts != hosts || hosts.len() > 1),
            },
            path: doubt.or(path.any_cause()).cloned().map_or_else(|| path.clone(), PathCondition::doubtful),
            hosts: hosts.into(),
        };
        let own = || Receivers { hosts: authors.hosts.into(), path: path.clone(), made: MadeBy::own(self.step) };
        let mut all: SmallVec<[Receivers; 2]> = match target {
            Target::Own if authors.shares.is_false() => return smallvec::smallvec![own()],
            Target::Own => {
                let gets_it =
                    |host: &HostId| self.hosts[*host].status != Status::Unreachable && authors.hosts != [*host];
                let batch = self.play.roster.batch().iter().copied().filter(gets_it).collect();
                [own(), others(batch, path.any_cause().or(authors.shares.cause()))].into()
            }
            // Of several hosts that delegate to one, the last wins.
            Target::Delegate(delegate) => {
                let doubt = schedule.is_in_order.cause().or(self.store.race().map(|race| &race.cause));
                let is_own = doubt.is_none() && authors.hosts == [*delegate];
                smallvec::smallvec![if is_own { own() } else { others(vec![*delegate], doubt) }]
            }
            Target::Anyone(cause) => {
                let everyone = (0..self.store.inventory.hosts().len() as u32).map(HostId).collect();
                smallvec::smallvec![others(everyone, Some(cause))]
            }
            Target::Nobody => SmallVec::new(),
        };
        all.retain(|receivers| !receivers.hosts.is_empty());
        all
    }

    /// Makes a change to variables or facts.
    pub(super) fn store_change(&mut self, change: &Change, receivers: &Receivers, location: Location) {
        let Receivers { hosts, path, made } = receivers;
        let (level, name, definition) = match change {
            Change::Register(name, definition) => (Level::SetFact, *name, definition),
            Change::Set { level, name, definition, .. } => (*level, *name, definition),
            Change::SetUnnamed(wildcard, _) => {
                self.note_each(hosts, |host| Write::Unnamed(host, wildcard.level, wildcard.glob.clone()));
                return self.store.add_wildcard(hosts, wildcard, MadeBy { step: self.step, ..*made });
            }
            Change::Unread(cause) => {
                self.note_each(hosts, |host| Write::Other(host, location));
                return hosts.iter().for_each(|host| self.store.doubt_missing_names(*host, cause.clone()));
            }
            Change::Facts(layer, _) => {
                if let FactLayer::Known { facts, source: FactSource::Task, .. } = layer {
                    let names = facts.known().keys().filter_map(|name| name.to_text().ok());
                    names.for_each(|name| self.note_each(hosts, |host| Write::Fact(host, Name::new(&name))));
                } else {
                    self.note_each(hosts, |host| Write::Facts(host, location));
                }
                self.tell_assignment(receivers, || Assigned::Facts(layer));
                return self.store.add_facts(hosts, layer.clone(), path, *made, &self.input.loader);
            }
            _ => return,
        };
        self.note_each(hosts, |host| Write::Variable(host, level, name));
        self.tell_assignment(receivers, || Assigned::Variable { name, level, location: definition.location });
        let assignment = Assignment::new(definition.clone(), *made, path.clone());
        if level == Level::IncludeVars && self.input.loader.config.hash_behaviour_merge {
            self.store.merge_included(name, hosts, &assignment);
        } else {
            self.store.assign(level, name, hosts, &assignment);
        }
    }
}
