//! What `add_host` and `group_by` do to the inventory.

use std::sync::Arc;

use super::journal::Write;
use super::{Flow, Simulation};
use crate::execute::{AddedHost, Named};
use crate::inventory::GroupId;
use crate::python::fnmatch;
use crate::source::Location;
use crate::value::{Cause, Definition, HostId, Truth, Unknown, Value, VarTable};
use crate::vars::{DoubtfulGroup, HostList, Level, MadeBy, Wildcard};

/// A group that is, or may be, inside another.
#[derive(Clone)]
pub(super) struct Subgroup {
    child: Named,
    parent: Named,
}

/// What tasks have done to the inventory so far.
#[derive(Clone, Default)]
pub(super) struct Changes {
    /// The parents that `group_by` has given groups.
    subgroups: Vec<Subgroup>,
    /// Each `add_host` and each `group_by`, with why it may not have happened.
    pub additions: Vec<(Location, AddedHost, Option<Arc<Cause>>)>,
    pub groupings: Vec<(Grouping, Option<Arc<Cause>>)>,
}

#[derive(Clone)]
pub(super) struct Grouping {
    pub host: HostId,
    pub groups: Vec<Named>,
    pub parents: Vec<Named>,
    pub order_doubt: Option<Arc<Cause>>,
}

/// Variables that a host may have got, over those that it had.
fn blurred(vars: impl IntoIterator<Item = (crate::value::Name, Definition)>, cause: &Arc<Cause>) -> Arc<VarTable> {
    let value = Value::Unknown(Unknown::new(cause.clone()).or_undefined());
    Arc::new(vars.into_iter().map(|(name, written)| (name, Definition { value: value.clone(), ..written })).collect())
}

impl Simulation<'_, '_> {
    pub(super) fn add_host(&mut self, location: Location, added: &AddedHost, doubt: Option<&Arc<Cause>>) -> Flow {
        self.inventory_changes.additions.push((location, added.clone(), doubt.cloned()));
        let Value::Unknown(name) = &added.name else {
            let name = added.name.to_text().map_err(|fault| fault.into_diagnostic())?;
            let is_new = self.store.inventory.host_named(&name).is_none();
            let host = self.add_named_host(location, &name, added, doubt)?;
            self.give_unnamed_variables(&[host], added, location);
            return if is_new { self.inherit_from_stand_ins(host, &name, added) } else { Ok(()) };
        };
        // It may be a host that is there already. Otherwise one stand-in gets the tasks of all that this task adds.
        let (globs, doubt) = (name.patterns(), Some(&name.cause));
        let hosts = self.store.inventory.hosts().iter().zip(0..);
        let fitting = hosts.filter(|(host, at)| {
            let is_stand_in = self.store.memberships.name_of(HostId(*at)).is_some();
            !host.implicit && (is_stand_in || globs.iter().any(|glob| fnmatch(glob, &host.name)))
        });
        let fitting = fitting.map(|(host, _)| host.name.clone());
        let mut names: Vec<_> = fitting.collect();
        names.push(format!("(host added at {})", location.describe(self.input.loader.world.cwd())).into());
        let hosts = names.iter().map(|name| self.add_named_host(location, name, added, doubt));
        let hosts = hosts.collect::<Result<Vec<_>, _>>()?;
        self.give_unnamed_variables(&hosts, added, location);
        self.store.memberships.add_unnamed(hosts[hosts.len() - 1], name.clone());
        Ok(())
    }

    fn give_unnamed_variables(&mut self, hosts: &[HostId], added: &AddedHost, location: Location) {
        if let Some(cause) = &added.more_vars {
            self.store.add_wildcard(hosts, &Wildcard::any(Level::IncludeVars, cause, location), MadeBy::own(self.step));
        }
    }

    /// A host that seems new may be one that a task has added under an unknown name, and then has all that it got.
    fn inherit_from_stand_ins(&mut self, host: HostId, name: &str, added: &AddedHost) -> Flow {
        let fitting = self.store.memberships.stand_ins_fitting(name).map(|(host, cause)| (host, cause.clone()));
        for (stand_in, cause) in Vec::from_iter(fitting) {
            self.catch_up_with_inventory()?;
            let tables = self.store.inventory.host(stand_in).vars.iter().flat_map(|table| VarTable::clone(table));
            self.store.add_host_vars(host, blurred(tables.filter(|(name, _)| !added.vars.contains_key(name)), &cause));
            let inventory = &self.store.inventory;
            let certain = inventory.host(stand_in).groups.iter().map(|group| &inventory.group(*group).name);
            let certain = certain.map(|name| DoubtfulGroup::named(name.clone(), &cause));
            let groups: Vec<_> = certain.chain(self.store.memberships.of(stand_in).iter().cloned()).collect();
            for group in groups.into_iter().filter(|group| !group.is_implicit()) {
                self.store.add_doubtful_member(host, DoubtfulGroup { cause: cause.clone(), ..group });
            }
            self.store.inherit_maybe(host, stand_in, &cause);
        }
        Ok(())
    }

    fn add_named_host(
        &mut self,
        location: Location,
        name: &str,
        added: &AddedHost,
        doubt: Option<&Arc<Cause>>,
    ) -> Result<HostId, super::Stop> {
        let inventory = &self.store.inventory;
        let earlier = inventory.host_named(name).filter(|host| !inventory.host(*host).implicit);
        let host = self.store.inventory.add_host(name, location);
        self.note(|| Write::Group(host, "all".into()));
        if !self.journals.is_empty() && self.play.roster.batch().contains(&host) {
            self.note(|| Write::Delegated(None));
            self.note(|| Write::Delegated(Some(crate::name!("group_names"))));
        }
        // What an earlier task gave a host that it only maybe added is no longer implied by the host's being there.
        if let Some(cause) = earlier.and_then(|host| self.store.memberships.exists(host).cause().cloned()) {
            let tables = self.store.inventory.host(host).vars.iter().flat_map(|table| VarTable::clone(table));
            self.store.add_host_vars(host, blurred(tables, &cause));
        }
        let mut vars = added.vars.clone();
        match (doubt, earlier) {
            (Some(cause), Some(_)) => vars = blurred(VarTable::clone(&vars), cause),
            (Some(cause), None) => self.store.add_doubtful_member(host, DoubtfulGroup::named("all", cause)),
            (None, None) => added.order_doubt.iter().for_each(|cause| self.doubt_order(GroupId::ALL, cause)),
            (None, Some(_)) => {}
        }
        self.store.add_host_vars(host, vars);
        added.groups.iter().for_each(|group| self.join(host, group, doubt, added.order_doubt.as_ref()));
        match added.is_listed.clone().and(Truth::unless(doubt.or(added.order_doubt.as_ref()))) {
            _ if self.play.roster.lists(host) => {}
            Truth::True => self.play.roster.add(host),
            Truth::Maybe(cause) => self.play.roster.doubt(HostList::All, &cause),
            Truth::False => {}
        }
        Ok(host)
    }

    pub(super) fn group_by(&mut self, grouping: Grouping, doubt: Option<&Arc<Cause>>) -> Flow {
        let Grouping { host, groups, parents, order_doubt } = &grouping;
        for group in groups {
            for parent in
                parents.iter().filter(|parent| !matches!(&parent.name, Value::Str(name) if name.as_str() == "all"))
            {
                self.nest(group, parent, doubt)?;
            }
            self.join(*host, group, doubt, order_doubt.as_ref());
        }
        self.inventory_changes.groupings.push((grouping, doubt.cloned()));
        Ok(())
    }

    fn nest(&mut self, child: &Named, parent: &Named, doubt: Option<&Arc<Cause>>) -> Flow {
        let doubt = doubt.or(child.doubt.as_ref()).or(parent.doubt.as_ref());
        if let (None, Value::Str(child), Value::Str(parent)) = (doubt, &child.name, &parent.name) {
            let inventory = &mut self.store.inventory;
            let (child, parent) = (inventory.add_group(child), inventory.add_group(parent));
            inventory.add_child(parent, child)?;
        }
        let is_same = |known: &Subgroup| {
            known.child.name.identical(&child.name)
                && known.parent.name.identical(&parent.name)
                && known.parent.doubt.is_some() == doubt.is_some()
        };
        if !self.inventory_changes.subgroups.iter().any(is_same) {
            self.inventory_changes
                .subgroups
                .push(Subgroup { child: child.clone(), parent: Named { doubt: doubt.cloned(), ..parent.clone() } });
        }
        Ok(())
    }

    fn join(&mut self, host: HostId, group: &Named, doubt: Option<&Arc<Cause>>, order_doubt: Option<&Arc<Cause>>) {
        if !self.journals.is_empty() {
            group.globs().into_iter().for_each(|glob| self.note(|| Write::Group(host, glob)));
        }
        match (group.doubt.as_ref().or(doubt), &group.name) {
            (_, Value::Str(name)) if name.as_str() == "all" => {}
            (Some(cause), name) => {
                let is_many = group.is_many && name.as_unknown().is_some();
                let name = self.store.inventory.group_name_for(name);
                self.store.add_doubtful_member(host, DoubtfulGroup { name, is_many, cause: cause.clone() });
            }
            (None, name) => {
                let Ok(name) = name.to_text() else { return };
                let group = self.store.inventory.add_group(&name);
                if self.store.inventory.add_member(group, host) {
                    order_doubt.into_iter().for_each(|cause| self.doubt_order(group, cause));
                }
            }
        }
    }

    fn doubt_order(&mut self, group: GroupId, cause: &Arc<Cause>) {
        self.store.memberships.doubt_order(group, cause, &self.store.inventory);
    }

    /// After a task has changed the inventory.
    pub(super) fn catch_up_with_inventory(&mut self) -> Flow {
        self.store.inventory.reconcile();
        let has_doubts = !self.store.memberships.is_empty()
            || self.inventory_changes.subgroups.iter().any(|one| one.parent.doubt.is_some());
        // Each pass takes a doubtful member one level up.
        while has_doubts && self.join_parents() {}
        self.store.catch_up(self.input)?;
        self.hosts.grow_to(self.store.inventory.hosts().len());
        Ok(())
    }

    /// Whoever may be in a group may be in its parents. Tells whether that is news for any host.
    fn join_parents(&mut self) -> bool {
        let mut has_news = false;
        for Subgroup { child, parent } in self.inventory_changes.subgroups.clone() {
            let globs = child.globs();
            let is_child = |name: &str| name != "all" && globs.iter().any(|glob| fnmatch(glob, name));
            for host in (0..self.store.inventory.hosts().len() as u32).map(HostId) {
                let (inventory, doubtful) = (&self.store.inventory, self.store.memberships.of(host));
                let is_member = inventory.host(host).groups.iter().any(|group| is_child(&inventory.group(*group).name));
                let may_be_member = doubtful.iter().find(|group| match &group.name {
                    Value::Str(name) => is_child(name),
                    _ => true,
                });
                let cause = may_be_member.map(|group| &group.cause).or(parent.doubt.as_ref().filter(|_| is_member));
                if let Some(cause) = cause.filter(|_| !doubtful.iter().any(|group| group.name.identical(&parent.name)))
                {
                    let joined =
                        DoubtfulGroup { is_many: parent.is_many, ..DoubtfulGroup::named(parent.name.clone(), cause) };
                    self.store.add_doubtful_member(host, joined);
                    has_news = true;
                }
            }
        }
        has_news
    }
}
