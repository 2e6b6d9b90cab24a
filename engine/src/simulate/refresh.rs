//! `meta: refresh_inventory`

use std::sync::Arc;

use super::hosts::Status;
use super::journal::Write;
use super::{Flow, Simulation};
use crate::inventory::GroupId;
use crate::source::Warnings;
use crate::value::{Cause, CauseKind, HostId, Truth};
use crate::vars::HostList;

impl Simulation<'_, '_> {
    /// `doubt` is why it may not happen.
    pub(super) fn refresh_inventory(&mut self, host: HostId, doubt: Option<&Arc<Cause>>) -> Flow {
        let changes = std::mem::take(&mut self.inventory_changes);
        if changes.additions.is_empty() && changes.groupings.is_empty() {
            return Ok(());
        }
        self.note(|| Write::Group(host, "*".into()));
        self.store.reload_inventory(self.input);
        let keeps_changes = self.input.loader.dialect.refresh_keeps_changes();
        if keeps_changes || doubt.is_some() {
            // Without the refresh, the changes would be in another order, or would not have been undone.
            let order_doubt = doubt.filter(|_| !changes.groupings.is_empty());
            let undone = doubt.filter(|_| !keeps_changes);
            for (location, mut added, own_doubt) in changes.additions {
                (added.is_listed, added.more_vars) = (Truth::False, None);
                added.order_doubt = added.order_doubt.or(order_doubt.cloned());
                self.add_host(location, &added, own_doubt.as_ref().or(undone))?;
                self.store.inventory.reconcile();
            }
            for (mut grouping, own_doubt) in changes.groupings {
                grouping.order_doubt = grouping.order_doubt.or(order_doubt.cloned());
                self.group_by(grouping, own_doubt.as_ref().or(undone))?;
            }
            if let Some(cause) = order_doubt {
                self.store.memberships.doubt_order(GroupId::ALL, cause, &self.store.inventory);
            }
        }
        self.catch_up_with_inventory()?;
        self.relist_hosts(doubt)
    }

    /// The play's patterns are matched again. No host joins the batch, but one may leave it.
    fn relist_hosts(&mut self, doubt: Option<&Arc<Cause>>) -> Flow {
        let (mut matched, order_doubt) = self.matched(&self.batch.patterns.clone(), &Warnings::default())?;
        self.apply_limit(&mut matched)?;
        let (batch, roster) = (self.play.roster.batch().to_vec(), &mut self.play.roster);
        let has_changed = !roster.hosts().iter().eq(matched.keys());
        roster.set_hosts(matched.keys().copied().collect());
        if let Some(cause) = matched.values().flatten().next().or(doubt.filter(|_| has_changed)) {
            roster.doubt(HostList::All, cause);
        }
        let keeps_order = batch.iter().filter_map(|host| matched.get_index_of(host)).is_sorted();
        if order_doubt.is_some() {
            roster.unordered_from = Some(HostList::All);
        }
        if order_doubt.is_some() || (has_changed && !keeps_order) {
            roster.unordered_from.get_or_insert(HostList::Batch);
            let cause = Cause::new(CauseKind::Order, "the order of the batch after refresh_inventory");
            self.batch.schedule.is_in_order = self.batch.schedule.is_in_order.clone().and(Truth::Maybe(cause));
        }
        for host in batch {
            match matched.get(&host) {
                None if self.hosts.is_active(host) => {
                    self.hosts[host].status = Status::Ended;
                    self.play.roster.set_removed(host, Truth::True);
                }
                Some(cause) if self.hosts[host].absence.is_none() => drop(self.open(&[(host, cause.clone())])),
                _ => {}
            }
        }
        Ok(())
    }
}
