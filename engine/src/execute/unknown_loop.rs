//! A loop whose items are unknown. One item stands for all, unless each that it may have is known.

use std::convert::Infallible;
use std::sync::Arc;

use ecow::EcoString;

use super::attempt::ItemResult;
use super::looping::Control;
use super::prediction::{Items, Risk, Skip, Verdict};
use super::{Change, Execution};
use crate::fixpoint::{self, Writes};
use crate::jinja::{Owner, Scope};
use crate::playbook::ModuleKind;
use crate::value::{Absent, Cause, Dict, List, Name, Slot, Truth, Types, Unknown, Value};
use crate::vars::{Level, Wildcard};

/// What one item leaves for the next to read.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Carried {
    Variable(Name),
    /// A glob for the names of variables.
    Unnamed(EcoString),
    /// Facts, or its connection.
    Running,
}

impl Execution<'_> {
    /// Runs `body` so that its answer holds whatever earlier items have set: with all that it sets unknown.
    /// `body` has to call [`Self::forget`] before each item.
    pub(super) fn widening(
        &mut self,
        mut body: impl FnMut(&mut Self, &Writes<Carried>) -> ItemResult,
    ) -> (ItemResult, Writes<Carried>) {
        let (traced, mut last) = (self.trace.as_ref().map_or(0, Vec::len), None);
        let Ok(carried) = fixpoint::widen(|carried| {
            self.effects.clear();
            self.trace.iter_mut().for_each(|trace| trace.truncate(traced));
            last = Some(body(self, carried));
            Ok::<_, Infallible>(self.carried())
        });
        (last.expect("there is always a round"), carried)
    }

    fn carried(&self) -> Vec<Carried> {
        let spec = &self.step.task.spec;
        let set = self.effects.iter().filter_map(|effect| match &effect.change {
            Change::Set { name, .. } => Some(Carried::Variable(*name)),
            Change::SetUnnamed(wildcard, _) => Some(Carried::Unnamed(wildcard.glob.clone())),
            _ => None,
        });
        let locals = self.locals[self.loop_locals..].iter().map(|(name, _)| *name);
        let running = (!self.running.facts.is_empty() || self.running.connection.is_some()).then_some(Carried::Running);
        let set = set.chain(running);
        set.chain(spec.register.iter().map(|register| register.name).chain(locals).map(Carried::Variable)).collect()
    }

    /// Drops what earlier items have set, and makes unknown what any item may have set.
    pub(super) fn forget(&mut self, carried: &Writes<Carried>, cause: &Arc<Cause>) {
        self.locals.truncate(self.loop_locals);
        self.wild_locals.clear();
        for one in carried {
            match one {
                Carried::Variable(name) => self.set_local(*name, self.widened(*name, cause, &[])),
                Carried::Running => self.doubt_earlier_items(cause),
                Carried::Unnamed(glob) => {
                    let any = Wildcard::any(Level::SetFact, cause, self.step.task.spec.location);
                    self.wild_locals.push(Wildcard { glob: glob.clone(), ..any });
                }
            }
        }
    }

    /// An unknown that is defined if the variable is, under these `locals`.
    pub(super) fn widened(&self, name: Name, cause: &Arc<Cause>, locals: &[(Name, Value)]) -> Value {
        let (mut scope, unknown) = (self.scope(), Unknown::new(cause.clone()));
        scope.locals = locals;
        let is_defined = scope.variable(Owner::Task, name).is_some_and(|value| {
            let open = crate::value::Contents::TEMPLATE | crate::value::Contents::UNDEFINED;
            !value.holds(open)
                && value.as_unknown().is_none_or(|unknown| !unknown.may_be_undefined && unknown.candidates.is_empty())
        });
        Value::Unknown(if is_defined { unknown } else { unknown.or_undefined() })
    }

    pub(super) fn unknown_loop(&mut self, items: &Arc<Unknown>, control: &Control) -> ItemResult {
        let (step, cause, anything) = (self.step, &items.cause, Value::unknown(items.cause.clone()));
        let Some(each) = &step.task.spec.each else { return self.attempt(None) };
        // A candidate that is known to be no list fails the task, and brings no item.
        let is_open = items.candidates.is_empty() || items.candidates.iter().any(|one| one.as_unknown().is_some());
        let lists: Vec<&List> = items.candidates.iter().filter_map(Value::as_list).collect();
        let repeats = is_open || lists.iter().any(|list| list.members().len() > 1);
        let members: Vec<_> = lists.iter().flat_map(|list| list.members()).cloned().collect();
        let item = if is_open || members.is_empty() { anything.clone() } else { Value::one_of(cause, members) };
        let attempt_with = |this: &mut Self, item: &Value, carried: &Writes<Carried>| {
            this.item = Some(0);
            this.enter_item(control, item, anything.clone(), || anything.clone());
            this.forget(carried, cause);
            this.labelled_attempt(each)
        };
        // An item that stands for all would leave no name of a variable known.
        let possible = possible_items(items).filter(|_| step.task.kind() == ModuleKind::SetFact);
        let one_item = |this: &mut Self, carried: &Writes<Carried>| {
            let each_possible = possible.iter().flatten().map(|item| {
                let first_effect = this.effects.len();
                let attempt = attempt_with(this, item, carried);
                this.doubt_effects(first_effect, cause);
                attempt
            });
            let any = each_possible.reduce(|one, other| one.or(other, cause));
            any.unwrap_or_else(|| attempt_with(this, &item, carried))
        };
        let mut attempt = if repeats { self.widening(one_item).0 } else { one_item(self, &Writes::default()) };
        self.item = None;
        let is_skipped = matches!(attempt.prediction.verdict, Verdict::Skip(_));
        let has_items = Value::Unknown(items.clone()).truth().is_ok_and(|truth| matches!(truth, Truth::True));
        if !has_items {
            attempt.doubt(cause);
            self.doubt_effects(0, cause);
        }
        if !each.break_when.is_empty() {
            self.allow_for_error(&mut attempt);
        }
        if repeats {
            self.repeat_effects(&mut attempt, cause);
        }
        let may_raise = step.dialect().errors_end_loops() && !attempt.failed.is_false();
        let results = Value::Unknown(if may_raise { items.or_undefined() } else { items.without_candidates() });
        let skipped = (is_skipped && step.dialect().loop_results_tell_outcome()).then(|| ("skipped", true.into()));
        let failed = (attempt.failed.is_false() && step.dialect().results_always_have_failed())
            .then(|| ("failed", false.into()));
        let known = [("changed", attempt.changed.clone().into()), ("results", results)];
        let known: Dict =
            known.into_iter().chain(skipped.filter(|_| attempt.failed.is_false())).chain(failed).collect();
        let absent: &[&str] = if attempt.failed.is_false() { &["failed", "unreachable"] } else { &["unreachable"] };
        attempt.result = known.with_more(Some(Unknown::new(cause.clone()))).without(Absent::Keys(absent)).into();
        if step.conditions.keeps_values && !is_skipped {
            Arc::make_mut(attempt.prediction.resolved.get_or_insert_default()).items =
                Some(Items::Unknown(cause.clone()));
        }
        attempt
    }

    /// Makes the effects of one item stand for those of any number.
    fn repeat_effects(&mut self, attempt: &mut ItemResult, cause: &Arc<Cause>) {
        for effect in &mut self.effects {
            match &mut effect.change {
                Change::Include(request) => (request.repeats, attempt.prediction.opaque) = (Some(cause.clone()), true),
                Change::GroupBy { groups, .. } => groups.iter_mut().for_each(|group| group.is_many = true),
                Change::AddHost(added) => {
                    added.groups.iter_mut().for_each(|group| group.is_many = true);
                    added.order_doubt = effect.doubt.clone();
                }
                _ => {}
            }
        }
    }
}

/// All that an unknown list may hold, where it is sure of none of them.
fn possible_items(list: &Unknown) -> Option<Vec<Value>> {
    let slots = list.shape.slots.as_ref().filter(|_| list.candidates.is_empty() && list.shape.is(Types::LIST))?;
    let optional = |slot: &Slot| slot.value().filter(|_| matches!(slot, Slot::Optional(_))).cloned();
    slots.as_slice().iter().map(optional).collect::<Option<_>>().filter(|_| !list.shape.is_secret)
}

impl ItemResult {
    /// What holds whichever of two items it is.
    fn or(mut self, other: Self, cause: &Arc<Cause>) -> Self {
        let (own, others) = (&self.prediction, &other.prediction);
        let may_fail = own.failure().or(others.failure()).is_some();
        self.prediction.verdict = match (&own.verdict, &others.verdict) {
            (Verdict::Skip(_), Verdict::Skip(_)) => Verdict::Skip(Skip::AllItems),
            _ => Verdict::Maybe(cause.clone()),
        };
        let risk = std::mem::take(&mut self.prediction.risk).or(other.prediction.risk);
        self.prediction.risk = if may_fail { Risk::Check(cause.clone()) } else { risk };
        self.prediction.resolved = None;
        let either = |one: Truth, other: Truth| one.or(other).and(Truth::Maybe(cause.clone()));
        Self {
            changed: either(self.changed, other.changed),
            failed: either(self.failed, other.failed),
            raised: false,
            ..self
        }
    }

    pub(super) fn change_results(&mut self, change: impl FnOnce(&Value) -> Value) {
        if let Value::Dict(result) = &mut self.result
            && let Some(results) = result.lookup(&"results".into())
        {
            Arc::make_mut(result).insert("results", change(&results));
        }
    }

    pub(super) fn forget_items(&mut self, cause: &Arc<Cause>) {
        self.change_results(|_| Value::unknown(cause.clone()));
        if let Some(resolved) = &mut self.prediction.resolved {
            Arc::make_mut(resolved).items = Some(Items::Unknown(cause.clone()));
        }
    }
}
