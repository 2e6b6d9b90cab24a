//! Included tasks that run any number of times.

use std::sync::Arc;

use super::journal::Write;
use super::{Flow, Simulation};
use crate::fixpoint;
use crate::source::Location;
use crate::value::{Cause, Definition, Dict, Value};
use crate::vars::{Assignment, FactLayer, FactSource, MadeBy, PathCondition, Wildcard};

/// How far a write has got.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stage {
    /// A variable keeps the values of its first round, so that one which is always set to the same stays known.
    Seen,
    Widened,
}

impl Simulation<'_, '_> {
    /// Leaves the state that any number of rounds may leave, none included. `round` has to run in a region of its own.
    pub(super) fn any_number_of_rounds(
        &mut self,
        cause: &Arc<Cause>,
        location: Location,
        mut round: impl FnMut(&mut Self) -> Flow,
    ) -> Flow {
        let rounds = fixpoint::widen(|earlier| {
            let (journal, flow) = self.journalled(&mut round);
            let mut new = Vec::new();
            for (write, before) in journal {
                let stage = match write {
                    Write::Variable(host, level, name) => {
                        let is_old = |now: &Option<Value>| {
                            before.iter().any(|old| {
                                old.as_ref()
                                    .zip(now.as_ref())
                                    .map_or(old.is_none() == now.is_none(), |(old, now)| old.identical(now))
                            })
                        };
                        if self.store.possible_values(level, name, host).iter().all(is_old) {
                            continue;
                        }
                        if earlier.contains(&(write.clone(), Stage::Seen)) { Stage::Widened } else { Stage::Seen }
                    }
                    _ => Stage::Widened,
                };
                if stage == Stage::Widened && !earlier.contains(&(write.clone(), stage)) {
                    self.widen(&write, cause, location);
                }
                new.push((write, stage));
            }
            flow.map(|()| new)
        });
        rounds.map(drop)
    }

    /// Where a recursion is cut off: the deeper rounds may write all that the rounds around it have.
    pub(super) fn widen_all(&mut self, cause: &Arc<Cause>, location: Location) {
        let writes = Vec::from_iter(self.journals.last().into_iter().flat_map(|journal| journal.keys()).cloned());
        writes.iter().for_each(|write| self.widen(write, cause, location));
    }

    /// Makes any value a candidate for what was written.
    fn widen(&mut self, write: &Write, cause: &Arc<Cause>, location: Location) {
        let (unknown, path) = (Value::unknown(cause.clone()), PathCondition::doubtful(cause.clone()));
        let made = MadeBy::own(self.step);
        match write {
            &Write::Variable(host, level, name) => {
                let definition = Definition { value: unknown, location };
                self.store.assign(level, name, &[host], &Assignment::new(definition, made, path));
            }
            Write::Unnamed(host, level, glob) => {
                let wildcard = Wildcard { glob: glob.clone(), ..Wildcard::any(*level, cause, location) };
                self.store.add_wildcard(&[*host], &wildcard, made);
            }
            Write::Fact(host, name) => {
                let facts = Arc::new(Dict::from_iter([(name.as_str(), unknown)]));
                let layer = FactLayer::Known { facts, location, source: FactSource::Task };
                self.store.add_facts(&[*host], layer, &path, made, &self.input.loader);
            }
            _ => {}
        }
    }
}
