//! A loop whose items are known, and their order is not.

use std::sync::Arc;

use super::attempt::ItemResult;
use super::looping::Control;
use super::prediction::{Items, Risk, Verdict};
use super::{Change, Effect, Execution, Target};
use crate::playbook::Keyword;
use crate::value::{Cause, Contents, Dict, List, ListKind, Name, Unknown, Value};

/// What a loop builds up is worked out for every order of this many items. That takes `n * 2^(n-1)` attempts.
const MOST_PERMUTED: usize = 8;

/// What the items so far have set.
type Locals = Vec<(Name, Value)>;

impl Execution<'_> {
    pub(super) fn unordered_loop(&mut self, list: &List, cause: &Arc<Cause>, control: &Control) -> ItemResult {
        let (task, members) = (self.step.task, list.members());
        let breaks = task.spec.each.as_ref().is_some_and(|each| !each.break_when.is_empty());
        if task.kind().is_include() || control.shows_position() || breaks {
            let items = Value::one_of(cause, [list.clone().into(), members.to_vec().into()]);
            if let Value::Unknown(items) = items {
                return self.unknown_loop(&items, control);
            }
        }
        let (mut attempt, _) =
            self.widening(|this, carried| this.known_loop(members, control, &mut |this| this.forget(carried, cause)));
        // Which item is the first to fail may decide whether the failure is ignored.
        let is_computed = task.keywords.get(Keyword::IgnoreErrors).is_some_and(|raw| raw.holds(Contents::TEMPLATE));
        if is_computed && matches!(attempt.prediction.verdict, Verdict::Fail(_)) {
            (attempt.prediction.verdict, attempt.prediction.risk) = (Verdict::Run, Risk::Check(cause.clone()));
            attempt.forget_items(cause);
        }
        if attempt.raised {
            attempt.forget_items(cause);
        }
        if let Some(Items::Listed { ordered, .. }) = attempt.prediction.items_mut() {
            *ordered = false;
        }
        attempt.change_results(|results| {
            results.as_list().map_or_else(|| results.clone(), |list| list.clone().unordered().into())
        });
        let feeds_itself = |effect: &Effect| {
            let is_open = |value: &Value| value.holds(Contents::UNKNOWN) || effect.doubt.is_some();
            matches!(&effect.change, Change::Set { definition, .. } if is_open(&definition.value))
        };
        let exact = (members.len() <= MOST_PERMUTED && self.effects.iter().any(feeds_itself))
            .then(|| self.after_any_order(members, cause, control));
        let_any_come_last(&mut self.effects, cause);
        for (name, value) in exact.flatten().into_iter().flatten() {
            self.settle_on(name, value);
        }
        attempt
    }

    /// What the loop has set in the end, joined over all orders. `None` if that is not all that it does.
    fn after_any_order(&mut self, members: &[Value], cause: &Arc<Cause>, control: &Control) -> Option<Locals> {
        let (effects, trace) = (std::mem::take(&mut self.effects), self.trace.take());
        // By the set of the items that have run.
        let mut states: Vec<Option<Locals>> = vec![Some(Vec::new())];
        for done in 1..1_usize << members.len() {
            let ways = (0..members.len()).filter(|last| done >> last & 1 == 1).map(|last| {
                let before = states[done ^ (1 << last)].clone()?;
                self.after_item(&members[last], before, control)
            });
            let ways = ways.collect::<Option<Vec<_>>>();
            states.push(
                ways.and_then(|ways| ways.into_iter().map(Some).reduce(|one, other| join(one?, &other?, cause))?),
            );
        }
        (self.effects, self.trace) = (effects, trace);
        states.pop()?
    }

    fn after_item(&mut self, item: &Value, before: Locals, control: &Control) -> Option<Locals> {
        self.effects.clear();
        self.wild_locals.clear();
        self.locals.truncate(self.loop_locals);
        self.locals.extend(before);
        let attempt = self.known_loop(std::slice::from_ref(item), control, &mut |_| {});
        let is_own =
            |effect: &Effect| matches!(effect.change, Change::Set { target: Target::Own, .. } | Change::Notify(_));
        let is_plain = !matches!(attempt.prediction.verdict, Verdict::Fail(_)) && self.effects.iter().all(is_own);
        is_plain.then(|| self.locals[self.loop_locals..].to_vec())
    }

    /// Replaces what the items set for a name by the value that it has in the end.
    fn settle_on(&mut self, name: Name, value: Value) {
        // Inside the loop, its own variable is defined whether or not an item has set it.
        let is_of_loop = self.locals[..self.loop_locals].iter().any(|(local, _)| *local == name);
        if is_of_loop || value.as_unknown().is_some_and(|unknown| unknown.may_be_undefined) {
            return;
        }
        let sets_it = |effect: &mut Effect| matches!(effect.change, Change::Set { name: set, .. } if set == name);
        let Some(mut last) = self.effects.extract_if(.., sets_it).last() else { return };
        if let Change::Set { definition, .. } = &mut last.change {
            (definition.value, last.doubt) = (value, None);
        }
        self.effects.push(last);
    }
}

/// Of the effects that replace each other, any may be the last. One stays certain, so that some of them holds.
fn let_any_come_last(effects: &mut [Effect], cause: &Arc<Cause>) {
    effects.sort_by_key(|effect| effect.doubt.is_some());
    let mut seen = indexmap::IndexSet::<(bool, Value), rustc_hash::FxBuildHasher>::default();
    for effect in effects {
        let replaced = match &mut effect.change {
            Change::Set { name, .. } => (false, name.as_str().into()),
            Change::Facts(..) => (false, Value::None),
            Change::AddHost(added) => {
                added.order_doubt = Some(cause.clone());
                (true, added.name.clone())
            }
            _ => continue,
        };
        if !seen.insert(replaced) {
            effect.doubt.get_or_insert_with(|| cause.clone());
        }
    }
}

fn join(mut one: Locals, other: &Locals, cause: &Arc<Cause>) -> Option<Locals> {
    for (name, value) in &mut one {
        *value = join_values(value, &other.iter().find(|(known, _)| known == name)?.1, cause);
    }
    (one.len() == other.len()).then_some(one)
}

/// Keeps the members of containers that differ only in their order.
fn join_values(one: &Value, other: &Value, cause: &Arc<Cause>) -> Value {
    let count = |list: &List, wanted: &Value| list.members().iter().filter(|item| item.identical(wanted)).count();
    match (one, other) {
        _ if one.identical(other) => one.clone(),
        (Value::List(left), Value::List(right))
            if (left.kind(), right.kind()) == (ListKind::List, ListKind::List)
                && left.members().len() == right.members().len()
                && left.members().iter().all(|item| count(left, item) == count(right, item)) =>
        {
            List::clone(left).unordered().into()
        }
        (Value::Dict(left), Value::Dict(right))
            if left.known().len() == right.known().len()
                && left.known().keys().all(|key| right.known().contains_key(key)) =>
        {
            let entries =
                left.known().iter().map(|(key, item)| (key.clone(), join_values(item, &right.known()[key], cause)));
            // A dict that may have further keys has no order either.
            let is_ordered = left.more().or(right.more()).is_none() && left.known().keys().eq(right.known().keys());
            entries.collect::<Dict>().with_more((!is_ordered).then(|| Unknown::new(cause.clone()))).into()
        }
        _ => Value::one_of(cause, [one.clone(), other.clone()]),
    }
}
