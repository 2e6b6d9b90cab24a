//! All that the tasks may do which an include brings, and which cannot be named.

use std::sync::Arc;

use super::effects::Authors;
use super::{Flow, Member, Simulation};
use crate::execute::{AddedHost, Change, Effect, Named, Target};
use crate::playbook::Task;
use crate::standing::Standing;
use crate::value::{Cause, Truth, Value};
use crate::vars::{FactLayer, Level, OpenFacts, Wildcard, Written};

impl Simulation<'_, '_> {
    pub(super) fn run_unseen(&mut self, include: &Task, members: &[Member], cause: &Arc<Cause>) -> Flow {
        self.input.loader.relies.on(Standing::UnseenTasksEndNothing);
        let (any, everyone) = (|| vec![Named::any(cause)], || Target::Anyone(cause.clone()));
        let effect = |change| Effect { change, doubt: Some(cause.clone()) };
        let of_each =
            [Change::Notify(Value::unknown(cause.clone())), Change::GroupBy { groups: any(), parents: any() }];
        let for_all = [
            Change::SetUnnamed(Wildcard::any(Level::SetFact, cause, include.spec.location), everyone()),
            Change::Facts(FactLayer::Open(OpenFacts::Unnamed(cause.clone())), everyone()),
            Change::AddHost(Box::new(AddedHost::any(cause))),
            Change::Write(Written::Anywhere(Vec::new()), cause.clone()),
            Change::Write(Written::OnHosts(None), cause.clone()),
        ];
        let (hosts, of_each) = (Vec::from_iter(members.iter().map(|(host, _)| *host)), of_each.map(effect));
        self.doubt_notifications(&hosts, cause);
        let authors = |hosts| Authors { hosts, location: include.spec.location, shares: &Truth::False };
        let alike = Vec::from_iter(hosts.chunk_by(|a, b| self.hosts[*a].path.is_same(&self.hosts[*b].path)));
        alike.into_iter().try_for_each(|hosts| self.apply(authors(hosts), &of_each))?;
        self.apply(authors(&hosts[..1]), &for_all.map(effect))?;
        self.catch_up_with_inventory()?;
        self.read_changing_files()
    }
}
