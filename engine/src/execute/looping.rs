//! A whole task: its loop, and what it registers.

use std::sync::Arc;

use super::arguments::is_omit;
use super::attempt::Attempt;
use super::prediction::{Item, Items, Prediction, Resolved, Risk, Skip, Verdict};
use super::results::Answer;
use super::{Change, Effect, Executed, Execution, Part, Traced};
use crate::name;
use crate::playbook::{Keyword, Loop};
use crate::value::{Cause, Contents, Definition, Dict, Fault, List, ListKind, Name, Outcome, Truth, Unknown, Value};

/// `loop_control`, rendered.
struct Control {
    variable: Name,
    index_variable: Option<Name>,
    extended: bool,
    all_items: bool,
}

impl Execution<'_> {
    pub(super) fn run(mut self) -> (Executed, Vec<Traced>) {
        let spec = &self.step.task.spec;
        let mut attempt = match &spec.each {
            None => self.attempt(None),
            Some(each) => {
                let attempt = self.run_loop(each);
                self.notify_only_if(&attempt.changed);
                attempt
            }
        };
        if let Verdict::Fail(_) = attempt.prediction.verdict {
            self.effects.retain(|effect| !attempt.raised && matches!(effect.change, Change::Include(_)));
        } else if attempt.prediction.risk.is_some() && !self.flag_or_false(Keyword::IgnoreErrors).is_false() {
            let cause = attempt.failed.cause().unwrap_or_else(|| self.step.result_cause());
            self.effects
                .iter_mut()
                .filter(|effect| effect.doubt.is_none())
                .for_each(|effect| effect.doubt = Some(cause.clone()));
        }
        if !self.step.environment.show_secrets && !self.flag_or_false(Keyword::NoLog).is_false() {
            self.keep_secret(&mut attempt);
        }
        if self.step.needs_result {
            self.register(&attempt);
        }
        (Executed { prediction: attempt.prediction, effects: self.effects }, self.trace.unwrap_or_default())
    }

    /// Every item that has run notifies, if any item has changed.
    fn notify_only_if(&mut self, changed: &Truth) {
        self.effects.retain_mut(|effect| {
            let notifies = matches!(effect.change, Change::Notify(_));
            if notifies && effect.doubt.is_none() {
                effect.doubt = changed.cause().cloned();
            }
            !notifies || !changed.is_false()
        });
    }

    fn register(&mut self, attempt: &Attempt) {
        let result = self.as_variable(&attempt.result);
        if self.step.task.spec.register.iter().any(|register| register.projection.is_some()) {
            self.offer(&result);
        }
        for register in &self.step.task.spec.register {
            let definition = Definition { value: self.registered(register, &result), location: register.location };
            self.effects.push(Effect { change: Change::Register(register.name, definition), doubt: None });
        }
        let prediction = &attempt.prediction;
        let can_fail = prediction.failure().map_or(prediction.risk.is_some(), |failure| !failure.ignored);
        if self.step.conditions.rescuable && can_fail && !self.flag_or_false(Keyword::IgnoreErrors).is_true() {
            let doubt = prediction.risk.is_some().then(|| self.step.result_cause().clone());
            self.effects.push(Effect { change: Change::FailedWith(result), doubt });
        }
    }

    /// `no_log`
    fn keep_secret(&mut self, attempt: &mut Attempt) {
        attempt.prediction.keep_secret();
        attempt.result = std::mem::take(&mut attempt.result).secret();
        for effect in &mut self.effects {
            if let Change::Set { definition, .. } = &mut effect.change {
                definition.value = std::mem::take(&mut definition.value).secret();
            }
        }
    }

    fn run_loop(&mut self, each: &Loop) -> Attempt {
        let items = match self.loop_items(each) {
            Ok(found) => found,
            Err(Fault::Unknown(unknown)) => return self.unknown_loop(&unknown, &Control::default()),
            // The condition may be what guards the loop's variable.
            Err(fault @ Fault::Undefined(_)) => return self.attempt(Some(fault)),
            Err(fault) => return self.broken_loop(fault),
        };
        let control = match self.control(each) {
            Ok(control) => control,
            Err(_) if items.as_list().is_some_and(|list| list.members().is_empty()) => return self.empty_loop(),
            Err(Fault::Unknown(unknown)) => return self.unknown_loop(&unknown, &Control::default()),
            Err(fault) => return self.broken_loop(fault),
        };
        let may_fail = self.may_fail;
        let mut attempt = match &items {
            Value::Unknown(unknown) => self.unknown_loop(unknown, &control),
            Value::List(list) if list.members().is_empty() => self.empty_loop(),
            Value::List(list) => match list.items() {
                Err(Fault::Unknown(order)) => self.unordered_loop(list, &order.cause, &control),
                _ => self.known_loop(list.members(), &control),
            },
            other => self.broken_loop(
                Fault::type_error(format!("loop needs a list, but this is of type {}", other.type_name())).about(other),
            ),
        };
        if may_fail && matches!(attempt.prediction.verdict, Verdict::Run | Verdict::Maybe(_)) {
            attempt.prediction.risk = attempt.prediction.risk.or(Risk::Incidental);
        }
        attempt
    }

    fn broken_loop(&mut self, fault: Fault) -> Attempt {
        let result = self.result_of(&Answer::raised(fault.clone())).into();
        let (verdict, risk) = self.failure_verdict(fault.into());
        Attempt {
            prediction: Prediction { risk, ..Prediction::of(verdict) },
            result,
            changed: Truth::False,
            failed: Truth::True,
            raised: true,
        }
    }

    fn loop_items(&mut self, each: &Loop) -> Outcome {
        let items = match each.lookup.as_ref() {
            None => self.render(Part::Loop, &each.items)?,
            Some(lookup) => {
                let terms = match lookup.rsplit('.').next() {
                    Some("first_found") => {
                        self.render_what_is_defined(&each.items)?.unwrap_or_else(|| Vec::new().into())
                    }
                    _ => self.render(Part::Loop, &each.items)?,
                };
                let terms = match spread_secret(terms) {
                    Value::Dict(terms)
                        if self.step.dialect().loop_terms_are_iterated() && !lookup.ends_with("dict") =>
                    {
                        terms.entries()?.keys().cloned().collect()
                    }
                    terms => terms,
                };
                let listed = terms.as_list().map_or(std::slice::from_ref(&terms), List::members);
                let found =
                    spread_secret(self.evaluate(Part::Loop, |evaluator| evaluator.loop_lookup(lookup, listed))?);
                match (&found, terms.as_list().is_some_and(|terms| !terms.is_ordered())) {
                    (Value::List(list), true) => List::clone(list).unordered().into(),
                    (Value::List(_) | Value::Unknown(_), _) => found,
                    _ => vec![found].into(),
                }
            }
        };
        Ok(spread_secret(items))
    }

    /// `first_found` passes over the names that use an undefined variable.
    fn render_what_is_defined(&mut self, raw: &Value) -> Outcome<Option<Value>> {
        let mut defined = |raw| self.render_what_is_defined(raw).transpose();
        match raw {
            Value::List(list) => list.members().iter().filter_map(defined).collect::<Outcome<Value>>().map(Some),
            Value::Dict(dict) => {
                let entries =
                    dict.known().iter().filter_map(|(key, raw)| Some(defined(raw)?.map(|value| (key.clone(), value))));
                Ok(Some(entries.collect::<Outcome<Dict>>()?.into()))
            }
            _ => match self.render(Part::Loop, raw) {
                Err(Fault::Undefined(_)) => Ok(None),
                outcome => outcome.map(Some),
            },
        }
    }

    fn control(&mut self, each: &Loop) -> Outcome<Control> {
        let mut option = |raw: &Option<Value>| raw.as_ref().map(|raw| self.render(Part::Loop, raw)).transpose();
        let name = |value: Option<Value>| value.map(|name| name.to_text().map(|name| Name::new(&name))).transpose();
        let flag = |value: Option<Value>, otherwise| value.and_then(|flag| flag.as_ansible_bool()).unwrap_or(otherwise);
        let is_number = |pause: &Value| pause.to_text().map_or(true, |text| text.trim().parse::<f64>().is_ok());
        if let Some(pause) = option(&each.pause)?.filter(|pause| !is_omit(pause) && !is_number(pause)) {
            return Err(pause.mismatch("a number of seconds"));
        }
        Ok(Control {
            variable: name(option(&each.variable)?)?.unwrap_or(name!("item")),
            index_variable: name(option(&each.index_variable)?)?,
            extended: flag(option(&each.extended)?, false),
            all_items: flag(option(&each.all_items)?, true),
        })
    }

    fn enter_item(&mut self, control: &Control, item: &Value, index: Value, extended: impl FnOnce() -> Value) {
        let variable = (control.variable, self.as_variable(item));
        let own = [variable, (name!("ansible_loop_var"), control.variable.as_str().into())];
        let index =
            control.index_variable.map(|name| [(name, index), (name!("ansible_index_var"), name.as_str().into())]);
        let extended = control.extended.then(|| (name!("ansible_loop"), extended()));
        let set_by_items = self.locals.len() - self.loop_locals;
        self.locals.splice(..self.loop_locals, own.into_iter().chain(index.into_iter().flatten()).chain(extended));
        self.loop_locals = self.locals.len() - set_by_items;
    }

    /// An item's result, with the loop's variables in it.
    fn item_result(&self, result: &Value) -> Value {
        match result {
            Value::Dict(result) => {
                let mut with = Dict::clone(result);
                self.locals[..self.loop_locals]
                    .iter()
                    .for_each(|(name, value)| with.insert(name.as_str(), value.clone()));
                with.without(result.absent()).into()
            }
            Value::Unknown(unknown) if !unknown.candidates.is_empty() => {
                Value::one_of(&unknown.cause, unknown.candidates.iter().map(|one| self.item_result(one)))
            }
            other => other.clone(),
        }
    }

    fn empty_loop(&self) -> Attempt {
        let reason = || Value::from("No items in the list");
        let unified = self.step.dialect().unified_results().then(|| ("skip_reason", reason()));
        let result = self
            .skipped_result(unified.into_iter().chain([("skipped_reason", reason()), ("results", Vec::new().into())]));
        let prediction = Prediction::of(Verdict::Skip(Skip::NoItems));
        Attempt { prediction, result: result.into(), changed: Truth::False, failed: Truth::False, raised: false }
    }

    fn known_loop(&mut self, items: &[Value], control: &Control) -> Attempt {
        let (step, mut tally) = (self.step, Tally::default());
        let Some(each) = &step.task.spec.each else { return self.empty_loop() };
        let all_items = (control.extended && control.all_items).then(|| Value::from(items.to_vec()));
        let mut stopped: Option<Arc<Cause>> = None;
        for (at, item) in items.iter().enumerate() {
            self.item = Some(at);
            self.enter_item(control, item, at.into(), || position(items, at, all_items.as_ref()));
            let first_effect = self.effects.len();
            let mut attempt = self.attempt(None);
            if let Some(label) = each.label.as_ref().filter(|_| step.dialect().labels_fail_items() && !attempt.raised)
                && let Err(fault @ Fault::Undefined(_)) = self.render(Part::Surroundings, label)
            {
                self.effects.truncate(first_effect);
                let resolved = attempt.prediction.resolved.take();
                attempt = Attempt { raised: false, ..self.broken_loop(fault) };
                attempt.prediction.resolved = resolved;
            }
            if attempt.raised && step.dialect().errors_end_loops() {
                attempt.prediction.resolved = tally.resolved(step.conditions.keeps_values);
                return attempt;
            }
            if let Some(cause) = &stopped {
                attempt.prediction.doubt(cause);
                self.effects[first_effect..].iter_mut().for_each(|effect| effect.doubt = Some(cause.clone()));
            }
            if step.needs_result {
                attempt.result = self.item_result(&attempt.result);
                self.offer(&self.as_variable(&attempt.result));
            }
            tally.add(item, attempt, step.conditions.keeps_values, step.needs_result);
            match self.all_hold(&each.break_when, |_| Part::AfterResult).map(super::Held::truth) {
                _ if each.break_when.is_empty() => {}
                Ok(Truth::False) => {}
                Ok(Truth::True) => break,
                Ok(Truth::Maybe(cause)) => stopped = Some(cause),
                Err(fault) => return self.broken_loop(fault),
            }
        }
        self.item = None;
        let mut attempt = self.sum_up(tally);
        if let Some(cause) = stopped {
            attempt.forget_items(&cause);
        }
        attempt
    }

    fn sum_up(&self, mut tally: Tally) -> Attempt {
        let (dialect, resolved) = (self.step.dialect(), tally.resolved(self.step.conditions.keeps_values));
        let skipped = match &tally.verdict {
            Verdict::Skip(_) => Truth::True,
            Verdict::Maybe(cause) => Truth::Maybe(cause.clone()),
            Verdict::Run | Verdict::Fail(_) => Truth::False,
        };
        let mut result = Dict::default();
        if self.step.needs_result {
            let only_if = |truth: &Truth| match truth {
                Truth::Maybe(cause) => {
                    Some(Value::one_of(cause, [true.into(), Value::undefined("the key is missing")]))
                }
                certain => certain.is_true().then(|| true.into()),
            };
            let message = match (&tally.failed, &skipped) {
                _ if !dialect.reports_false_condition() => "All items completed".into(),
                (Truth::True, _) => "One or more items failed".into(),
                (Truth::Maybe(cause), _) | (_, Truth::Maybe(cause)) => Value::unknown(cause.clone()),
                (_, Truth::True) => "All items skipped".into(),
                _ => "All items completed".into(),
            };
            let always =
                |truth: &Truth, is_always: bool| if is_always { Some(truth.clone().into()) } else { only_if(truth) };
            let fields = [
                ("results", Some(tally.results.into())),
                (
                    "skipped",
                    always(&skipped, dialect.loop_results_have_skipped()).filter(|_| dialect.reports_false_condition()),
                ),
                ("failed", always(&tally.failed, dialect.unified_results())),
                ("msg", Some(message)),
                ("changed", Some(tally.changed.clone().into())),
            ];
            result = fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        }
        let prediction = Prediction { verdict: tally.verdict, risk: tally.risk, opaque: tally.opaque, resolved };
        Attempt { prediction, result: result.into(), changed: tally.changed, failed: tally.failed, raised: false }
    }

    /// The members are known. What depends on their order is found by running through them both ways.
    fn unordered_loop(&mut self, list: &List, cause: &Arc<Cause>, control: &Control) -> Attempt {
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
    fn unknown_loop(&mut self, items: &Arc<Unknown>, control: &Control) -> Attempt {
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

impl Default for Control {
    fn default() -> Self {
        Self { variable: name!("item"), index_variable: None, extended: false, all_items: true }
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

    fn forget_items(&mut self, cause: &Arc<Cause>) {
        self.change_results(|_| Value::unknown(cause.clone()));
        if let Some(resolved) = &mut self.prediction.resolved {
            Arc::make_mut(resolved).items = Some(Items::Unknown(cause.clone()));
        }
    }
}

/// The items so far.
struct Tally {
    verdict: Verdict,
    risk: Risk,
    opaque: bool,
    changed: Truth,
    failed: Truth,
    items: Vec<Item>,
    results: Vec<Value>,
}

impl Default for Tally {
    fn default() -> Self {
        let (items, results) = (Vec::new(), Vec::new());
        Self {
            verdict: Verdict::Skip(Skip::NoItems),
            risk: Risk::None,
            opaque: false,
            changed: Truth::False,
            failed: Truth::False,
            items,
            results,
        }
    }
}

impl Tally {
    fn add(&mut self, item: &Value, attempt: Attempt, keeps_values: bool, keeps_results: bool) {
        let prediction = attempt.prediction;
        self.verdict = match (&self.verdict, &prediction.verdict) {
            (Verdict::Skip(Skip::NoItems), first) => first.clone(),
            (Verdict::Skip(earlier), Verdict::Skip(reason)) if earlier != reason => Verdict::Skip(Skip::AllItems),
            (earlier @ Verdict::Fail(_), _) => earlier.clone(),
            (_, later @ (Verdict::Fail(_) | Verdict::Run)) | (Verdict::Skip(_), later) => later.clone(),
            (earlier, _) => earlier.clone(),
        };
        self.risk = std::mem::take(&mut self.risk).or(prediction.risk.clone());
        self.opaque |= prediction.opaque;
        self.changed = self.changed.clone().or(attempt.changed);
        self.failed = self.failed.clone().or(attempt.failed);
        if keeps_results {
            self.results.push(attempt.result);
        }
        if keeps_values {
            self.items.push(Item { value: item.clone(), prediction });
        }
    }

    fn resolved(&mut self, keeps_values: bool) -> Option<Arc<Resolved>> {
        let items = Items::Listed { items: std::mem::take(&mut self.items), ordered: true };
        keeps_values.then(|| Arc::new(Resolved { items: Some(items), ..Resolved::default() }))
    }
}

/// A secret list, as a list of secrets.
fn spread_secret(value: Value) -> Value {
    match &value {
        Value::Secret(inner) if inner.as_list().is_some() => inner.map_children(|item| item.clone().secret()),
        _ => value,
    }
}

/// `ansible_loop`
fn position(items: &[Value], at: usize, all_items: Option<&Value>) -> Value {
    let length = items.len();
    let numbers = [
        ("index", at + 1),
        ("index0", at),
        ("length", length),
        ("revindex", length - at),
        ("revindex0", length - at - 1),
    ];
    let flags = [("first", at == 0), ("last", at + 1 == length)];
    let others = [
        ("allitems", all_items),
        ("nextitem", items.get(at + 1)),
        ("previtem", at.checked_sub(1).map(|before| &items[before])),
    ];
    let (numbers, flags) =
        (numbers.map(|(key, number)| (key, number.into())), flags.map(|(key, flag)| (key, flag.into())));
    Value::dict(
        numbers
            .into_iter()
            .chain(flags)
            .chain(others.into_iter().filter_map(|(key, value)| Some((key, value?.clone())))),
    )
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
