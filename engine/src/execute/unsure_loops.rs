//! Loops whose items, or their order, are unknown.

use std::sync::Arc;

use super::attempt::Attempt;
use super::looping::Control;
use super::prediction::{Items, Verdict};
use super::{Change, Effect, Execution};
use crate::value::{Cause, Contents, Definition, Dict, List, ListKind, Name, Truth, Unknown, Value};

impl Execution<'_> {
    /// The members are known. What depends on their order is found by running through them both ways.
    pub(super) fn unordered_loop(&mut self, list: &List, cause: &Arc<Cause>, control: &Control) -> Attempt {
        if self.step.task.kind().is_include() || control.index_variable.is_some() || control.extended {
            let nonempty = Unknown {
                truth: Some(true),
                candidates: vec![list.clone().into()],
                ..Unknown::clone(&Unknown::new(cause.clone()))
            };
            return self.unknown_loop(&Arc::new(nonempty), control);
        }
        let (trace, reversed): (_, Vec<_>) = (self.trace.take(), list.members().iter().rev().cloned().collect());
        self.known_loop(&reversed, control);
        let backwards = std::mem::take(&mut self.effects);
        (self.trace, self.loop_locals) = (trace, 0);
        self.locals.clear();
        let mut attempt = self.known_loop(list.members(), control);
        if settle_order(&mut self.effects, &backwards, cause) {
            attempt.forget_items(cause);
            return attempt;
        }
        if let Some(Items::Listed { ordered, .. }) = attempt.prediction.items_mut() {
            *ordered = false;
        }
        attempt.change_results(|results| {
            results.as_list().map_or_else(|| results.clone(), |list| list.clone().unordered().into())
        });
        attempt
    }

    /// One unknown item stands for all.
    pub(super) fn unknown_loop(&mut self, items: &Arc<Unknown>, control: &Control) -> Attempt {
        let (cause, anything) = (&items.cause, Value::unknown(items.cause.clone()));
        let listed: Option<Vec<&List>> = items.candidates.iter().map(Value::as_list).collect();
        let repeats =
            listed.as_ref().is_none_or(|lists| lists.is_empty() || lists.iter().any(|list| list.members().len() > 1));
        let members = listed.into_iter().flatten().flat_map(List::members).cloned().collect::<Vec<_>>();
        let item = if members.is_empty() { anything.clone() } else { Value::one_of(cause, members) };
        self.enter_item(control, &item, anything.clone(), || anything.clone());
        let mut attempt = self.attempt(None);
        let set = self
            .effects
            .iter()
            .filter_map(|effect| if let Change::Set { name, .. } = effect.change { Some(name) } else { None });
        let carried: Vec<_> = set.chain(self.step.task.spec.register.iter().map(|register| register.name)).collect();
        if repeats && !carried.is_empty() && !matches!(attempt.prediction.verdict, Verdict::Skip(_)) {
            // A later item sees what an earlier one has set.
            carried.into_iter().for_each(|name| self.set_local(name, Value::Unknown(items.or_undefined())));
            self.effects.clear();
            attempt = self.attempt(None);
        }
        let is_skipped = matches!(attempt.prediction.verdict, Verdict::Skip(_));
        let may_be_empty = items.truth != Some(true);
        if may_be_empty {
            attempt.prediction.doubt(cause);
            (attempt.changed, attempt.failed) =
                (Truth::Maybe(cause.clone()).and(attempt.changed), Truth::Maybe(cause.clone()).and(attempt.failed));
        }
        for effect in &mut self.effects {
            effect.doubt = effect.doubt.take().or_else(|| may_be_empty.then(|| cause.clone()));
            if let Change::Include(request) = &mut effect.change {
                request.repeats = repeats.then(|| cause.clone());
                attempt.prediction.opaque |= repeats;
            }
        }
        let skipped = (is_skipped && self.step.dialect().reports_false_condition()).then(|| ("skipped", true.into()));
        let failed =
            (attempt.failed.is_false() && self.step.dialect().unified_results()).then(|| ("failed", false.into()));
        let known = [("changed", attempt.changed.clone().into()), ("results", anything)]
            .into_iter()
            .chain(skipped)
            .chain(failed);
        let absent: &[&str] = if attempt.failed.is_false() { &["failed", "unreachable"] } else { &["unreachable"] };
        attempt.result = known.collect::<Dict>().with_more(Some(Unknown::new(cause.clone()))).without(absent).into();
        if self.step.conditions.keeps_values && !is_skipped {
            Arc::make_mut(attempt.prediction.resolved.get_or_insert_default()).items =
                Some(Items::Unknown(cause.clone()));
        }
        attempt
    }
}

impl Attempt {
    fn change_results(&mut self, change: impl FnOnce(&Value) -> Value) {
        if let Value::Dict(result) = &mut self.result
            && let Some(results) = result.get("results").map(change)
        {
            Arc::make_mut(result).insert("results", results);
        }
    }

    pub(super) fn forget_items(&mut self, cause: &Arc<Cause>) {
        self.change_results(|_| Value::unknown(cause.clone()));
        if let Some(resolved) = &mut self.prediction.resolved {
            Arc::make_mut(resolved).items = Some(Items::Unknown(cause.clone()));
        }
    }
}

/// Makes unknown what the two orders disagree on. Tells whether the items depend on each other.
fn settle_order(forwards: &mut [Effect], backwards: &[Effect], cause: &Arc<Cause>) -> bool {
    fn sets(effects: &[Effect]) -> impl DoubleEndedIterator<Item = (Name, &Value)> {
        effects.iter().filter_map(|effect| match &effect.change {
            Change::Set { name, definition, .. } => Some((*name, &definition.value)),
            _ => None,
        })
    }
    let is_mirrored = sets(forwards).count() == sets(backwards).count()
        && sets(forwards).zip(sets(backwards).rev()).all(|(one, other)| one.0 == other.0 && one.1.identical(other.1));
    let mut seen = crate::value::NameSet::default();
    for effect in forwards.iter_mut().rev() {
        let Change::Set { name, definition: Definition { value, .. }, .. } = &mut effect.change else { continue };
        let other = sets(backwards).rev().find(|(known, _)| known == name).map(|(_, value)| value);
        if !seen.insert(*name) || other.is_some_and(|other| other.equals(value).unwrap_or(false)) {
            continue;
        }
        let has_same_members = |one: &List, other: &List| {
            one.members().len() == other.members().len()
                && one.members().iter().all(|item| other.contains(item).unwrap_or(false))
        };
        *value = match (value.as_list(), other.and_then(Value::as_list)) {
            (Some(one), Some(other)) if has_same_members(one, other) && !value.holds(Contents::UNKNOWN) => {
                List::new(ListKind::List, one.members().to_vec()).unordered().into()
            }
            _ => Value::unknown(cause.clone()),
        };
    }
    !is_mirrored
}
