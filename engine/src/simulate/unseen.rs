//! All that the tasks may do which an include brings, and which cannot be named.

use std::sync::Arc;

use super::{Flow, Member, Simulation};
use crate::execute::{AddedHost, Change, Effect, Named, Target};
use crate::playbook::Task;
use crate::standing::Standing;
use crate::value::{Cause, Truth, Value};
use crate::vars::{FactLayer, Level, OpenFacts, Wildcard, Written};

impl Simulation<'_, '_> {
    pub(super) fn run_unseen(&mut self, include: &Task, members: &[Member], cause: &Arc<Cause>) -> Flow {
        self.input.loader.relies.on(Standing::UnseenTasksEndNothing);
        let any = || vec![Named::any(cause)];
        for (at, (host, _)) in members.iter().enumerate() {
            let mut changes =
                vec![Change::Notify(Value::unknown(cause.clone())), Change::GroupBy { groups: any(), parents: any() }];
            // These reach every host, so once is enough.
            if at == 0 {
                let everyone = || Target::Anyone(cause.clone());
                changes.extend([
                    Change::SetUnnamed(Wildcard::any(Level::SetFact, cause, include.spec.location), everyone()),
                    Change::Facts(FactLayer::Open(OpenFacts::Unnamed(cause.clone())), everyone()),
                    Change::AddHost(Box::new(AddedHost::any(cause))),
                    Change::Write(Written::Anywhere(Vec::new()), cause.clone()),
                    Change::Write(Written::OnHosts(None), cause.clone()),
                ]);
            }
            let effects = changes.into_iter().map(|change| Effect { change, doubt: Some(cause.clone()) });
            self.apply(include.spec.location, *host, &Truth::False, effects.collect())?;
        }
        self.catch_up_with_inventory()?;
        self.read_changing_files()
    }
}
