//! What a running template can change, and the join of two such states after a branch on an unknown.

use std::sync::Arc;

use super::evaluator::{Evaluator, Flags};
use super::heap::Changes;
use super::objects::Attributes;
use crate::value::{Cause, Dict, Name, Outcome, Shape, Unknown, Value};

/// Joining larger dicts key by key would make a loop that fills one quadratic.
const MOST_JOINED_KEYS: usize = 512;

/// Cheap to copy.
#[derive(Clone)]
pub(super) struct State {
    /// Of the current frame, which is the only one that a statement can assign to.
    names: Vec<(Name, Value)>,
    containers: Option<Changes>,
    attributes: Attributes,
    /// Containers from this number on did not exist yet.
    next_container: usize,
}

/// One join of two states.
struct Join<'j, 'a> {
    evaluator: &'j mut Evaluator<'a>,
    cause: &'j Arc<Cause>,
    sides: [Changes; 2],
    widens: bool,
    /// Whether the result allows more than the first state.
    has_grown: bool,
}

impl Join<'_, '_> {
    fn values(&mut self, old: &Value, new: &Value) -> Outcome {
        // Where containers change in place, two that look alike are not the same.
        let has_identity = self.evaluator.render.mutates && old.address().is_some();
        if if has_identity { old.address() == new.address() } else { old.identical(new) } {
            return Ok(old.clone());
        }
        let mut options = [old.clone(), new.clone()];
        if self.evaluator.render.mutates {
            let heap = &mut self.evaluator.render.composition().heap;
            for (option, side) in options.iter_mut().zip(&self.sides) {
                heap.changes = side.clone();
                *option = heap.freeze(option, self.cause)?;
            }
        }
        let cause = old.as_unknown().map_or(self.cause, |unknown| &unknown.cause);
        let joined = Value::either(cause, options.clone());
        let candidates = |value: &Value| value.as_unknown().map_or(1, |unknown| unknown.candidates.len());
        let joined = match self.widens {
            false => joined,
            true if candidates(&joined) > 0 && candidates(&joined) == candidates(old) => options[0].clone(),
            true => widened(&options, cause),
        };
        self.has_grown |= !joined.identical(&options[0]);
        Ok(joined)
    }

    fn mappings(&mut self, old: &Dict, new: &Dict) -> Outcome<Dict> {
        let open = || Some(Unknown::new(self.cause.clone()));
        if old.known().len().max(new.known().len()) > MOST_JOINED_KEYS {
            self.has_grown = true;
            return Ok(Dict::default().with_more(open()));
        }
        let added = new.known().keys().filter(|key| !old.known().contains_key(*key));
        let keys: Vec<_> = old.known().keys().chain(added).collect();
        let keeps_order = keys.iter().copied().filter(|key| new.known().contains_key(*key)).eq(new.known().keys());
        let more = old.more().or(new.more()).cloned().or_else(|| if keeps_order { None } else { open() });
        self.has_grown |= more.is_some() != old.more().is_some();
        let mut joined = Dict::default();
        for key in keys {
            let [old, new] =
                [old, new].map(|side| side.lookup(key).unwrap_or_else(|| Value::undefined("it is not set")));
            joined.insert(key.clone(), self.values(&old, &new)?);
        }
        Ok(joined.with_more(more))
    }

    /// The contents of one container.
    fn contents(&mut self, old: &Value, new: &Value) -> Outcome {
        match (old, new) {
            _ if old.address().is_some() && old.address() == new.address() => Ok(old.clone()),
            (Value::Dict(old), Value::Dict(new)) => Ok(self.mappings(old, new)?.into()),
            // Unchanged contents are the container itself, which must not become one of its own candidates.
            _ => self.values(&old.map_children(Value::clone), &new.map_children(Value::clone)),
        }
    }
}

/// A join without candidates, of which there could be ever more.
fn widened([old, new]: &[Value; 2], cause: &Arc<Cause>) -> Value {
    let shape: Shape = old.shape().join(&new.shape(), cause, true);
    let joined = Value::Unknown(Unknown::with_shape(cause, shape));
    let is_open = |value: &Value| value.is_undefined() || value.may_be_undefined().is_some();
    if is_open(old) || is_open(new) { joined.or_missing(cause) } else { joined }
}

impl Evaluator<'_> {
    pub(super) fn state(&mut self) -> State {
        State { names: self.render.own_names().to_vec(), ..self.state_without_names() }
    }

    /// An expression cannot assign to a name.
    pub(super) fn state_without_names(&mut self) -> State {
        let heap = self.render.existing_composition().map(|composition| &composition.heap);
        State {
            names: Vec::new(),
            containers: heap.map(|heap| heap.changes.clone()),
            next_container: heap.map_or(0, |heap| heap.next_number()),
            attributes: self.attributes.clone(),
        }
    }

    pub(super) fn restore(&mut self, state: State) {
        self.render.replace_own_names(state.names);
        if let Some(composition) = self.render.existing_composition() {
            composition.heap.changes = state.containers.unwrap_or_default();
        }
        self.attributes = state.attributes;
    }

    /// Makes the names of the current frame allow `other` too.
    pub(super) fn join_names(&mut self, other: &State, cause: &Arc<Cause>) -> Outcome<()> {
        let own = self.render.own_names().to_vec();
        let value_in =
            |names: &[(Name, Value)], wanted| names.iter().find(|(name, _)| *name == wanted).map(|it| it.1.clone());
        let added = own.iter().filter(|(name, _)| value_in(&other.names, *name).is_none());
        let mut joined = Vec::new();
        // Where a branch does not set a name, it keeps what it means outside the frame.
        self.render.replace_own_names(Vec::new());
        for &(name, _) in other.names.iter().chain(added) {
            let mut value = |names| value_in(names, name).map_or_else(|| self.outer_value(name), Ok);
            let (old, new) = (value(&other.names)?, value(&own)?);
            let now = self.render.existing_composition().map(|composition| composition.heap.changes.clone());
            let sides = [other.containers.clone(), now].map(Option::unwrap_or_default);
            let mut join = Join { evaluator: self, cause, sides, widens: false, has_grown: false };
            joined.push((name, join.values(&old, &new)?));
        }
        self.render.replace_own_names(joined);
        Ok(())
    }

    fn outer_value(&mut self, name: Name) -> Outcome {
        let (value, doubt) = self.watching_definedness(|this| {
            let lazy = this.variable(name)?;
            this.force(&lazy.value, lazy.owner)
        });
        match (value, doubt) {
            (Ok(value), Some(cause)) => Ok(value.or_missing(&cause)),
            (outcome, _) => outcome.or_else(|fault| self.failure_as_value(fault)),
        }
    }

    /// Makes the containers and objects allow `other` too, and tells whether they allow more than that.
    /// `start` is the state that both come from.
    pub(super) fn join_changes(
        &mut self,
        other: &State,
        start: &State,
        cause: &Arc<Cause>,
        widens: bool,
    ) -> Outcome<bool> {
        let own = self.state_without_names();
        let is_unchanged = own.containers.as_ref().is_none_or(|own| own.is_same(other.containers.as_ref()));
        if is_unchanged && own.attributes.is_same(&other.attributes) {
            return Ok(false);
        }
        let [old, new] = [other.containers.clone(), own.containers.clone()].map(Option::unwrap_or_default);
        let (sides, has_grown) = ([old.clone(), new.clone()], old.lost.is_none() && new.lost.is_some());
        let mut join = Join { evaluator: self, cause, sides, widens, has_grown };
        let mut attributes = own.attributes.clone();
        for (object, earlier) in other.attributes.all() {
            match own.attributes.of(object) {
                Some(later) if Arc::ptr_eq(earlier, later) => {}
                Some(later) => attributes.set(object, Arc::new(join.mappings(earlier, later)?)),
                None => attributes.set(object, earlier.clone()),
            }
        }
        let mut changes = new.clone();
        changes.lost = old.lost.clone().or(new.lost.clone());
        let only_new = new.containers().filter(|container| old.of(container).is_none());
        for container in old.containers().chain(only_new) {
            let is_young = join.evaluator.render.composition().heap.is_made_since(container, start.next_container);
            let contents = match (old.of(container), new.of(container)) {
                (Some(only), None) | (None, Some(only)) if is_young => only.clone(),
                (old, new) => join.contents(old.unwrap_or(container), new.unwrap_or(container))?,
            };
            changes.set(container, contents);
        }
        let has_grown = join.has_grown;
        self.attributes = attributes;
        if let Some(composition) = self.render.existing_composition() {
            composition.heap.changes = changes;
        }
        Ok(has_grown)
    }

    /// After something that may have changed any container or object.
    pub(super) fn forget_changes(&mut self, cause: &Arc<Cause>) {
        self.flags |= Flags::MAY_FAIL;
        self.attributes.forget(cause);
        if self.render.mutates {
            self.render.composition().heap.changes.lost.get_or_insert_with(|| cause.clone());
        }
    }

    /// The value as it is now, to become part of an unknown.
    pub(super) fn frozen(&mut self, value: Value, cause: &Arc<Cause>) -> Outcome {
        if self.render.mutates { self.render.composition().heap.freeze(&value, cause) } else { Ok(value) }
    }
}
