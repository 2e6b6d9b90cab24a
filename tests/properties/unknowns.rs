//! Whatever the evaluator calls certain under unknowns equals the result for every way of filling them in.

use std::sync::Arc;

use playsim_engine::jinja::{Evaluator, Expression};
use playsim_engine::python::fnmatch;
use playsim_engine::value::{Cause, CauseKind, Contents, Dict, List, ListKind, Outcome, Unknown, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestCaseResult;

use crate::sandbox::evaluate;
use crate::{grammar, holds};

/// A value as playsim sees it, and one way that it can turn out.
#[derive(Clone)]
struct Pair {
    seen: Value,
    real: Value,
}

impl std::fmt::Debug for Pair {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} as {}", show(&self.real), show(&self.seen))
    }
}

fn show(value: &Value) -> String {
    let all = |values: &[Value]| values.iter().map(show).collect::<Vec<_>>().join(", ");
    match value {
        Value::Unknown(it) => format!(
            "?({}){:?}{:?}{}",
            all(&it.candidates),
            it.pattern,
            it.truth,
            if it.may_be_undefined { "?" } else { "" }
        )
        .replace("NoneNone", ""),
        Value::List(list) => format!("{}[{}]", if list.is_ordered() { "" } else { "unordered" }, all(list.members())),
        Value::Dict(dict) => {
            let entries = dict.known().iter().map(|(key, item)| format!("{}: {}", show(key), show(item)));
            format!("{{{}}}", entries.chain(dict.more().map(|_| "...".into())).collect::<Vec<_>>().join(", "))
        }
        Value::Undefined(_) => "undefined".into(),
        other => other.repr().unwrap_or_default(),
    }
}

fn cause() -> Arc<Cause> {
    Cause::new(CauseKind::Fact("hidden".into()), "a hidden value")
}

fn known(values: impl Strategy<Value: Into<Value>> + 'static) -> BoxedStrategy<Pair> {
    values.prop_map(Into::into).prop_map(|real: Value| Pair { seen: real.clone(), real }).boxed()
}

/// As it is, unknown, or one of two candidates.
fn hidden(pairs: BoxedStrategy<Pair>) -> BoxedStrategy<Pair> {
    let either = |(one, other, first): (Pair, Pair, bool)| Pair {
        seen: Value::one_of(&cause(), [one.seen, other.seen]),
        real: if first { one.real } else { other.real },
    };
    prop_oneof![
        3 => pairs.clone(),
        1 => pairs.clone().prop_map(|pair| Pair { seen: Value::unknown(cause()), ..pair }),
        1 => (pairs.clone(), pairs, any::<bool>()).prop_map(either),
    ]
    .boxed()
}

/// As [`hidden`], and it may be missing.
fn optional(pairs: BoxedStrategy<Pair>) -> BoxedStrategy<Pair> {
    let absent = || Value::undefined("it is missing");
    let open = move |(pair, is_set, has_candidates): (Pair, bool, bool)| Pair {
        seen: match has_candidates {
            true => Value::one_of(&cause(), [pair.seen, absent()]),
            false => Value::Unknown(Unknown::new(cause()).or_undefined()),
        },
        real: if is_set { pair.real } else { absent() },
    };
    prop_oneof![4 => hidden(pairs.clone()), 1 => (pairs, any::<bool>(), any::<bool>()).prop_map(open)].boxed()
}

fn numbers() -> BoxedStrategy<Pair> {
    known(0..3_i64)
}

fn lists() -> BoxedStrategy<Pair> {
    let list = |(items, turn): (Vec<Pair>, Option<usize>)| {
        let (seen, mut real): (Vec<_>, Vec<_>) = items.into_iter().map(|pair| (pair.seen, pair.real)).unzip();
        let (seen, length) = (List::new(ListKind::List, seen), real.len());
        real.rotate_left(turn.unwrap_or(0).min(length));
        let seen = if turn.is_some() { seen.unordered() } else { seen };
        Pair { seen: Value::List(seen.into()), real: real.into_iter().collect() }
    };
    let ordered = (vec(hidden(numbers()), 0..4), Just(None));
    prop_oneof![3 => ordered.prop_map(list), 1 => (vec(numbers(), 0..4), (0..3_usize).prop_map(Some)).prop_map(list)]
        .boxed()
}

fn mappings() -> BoxedStrategy<Pair> {
    let mapping = |(items, shown): (Vec<Pair>, usize)| {
        let entries = || ["a", "b", "1"].into_iter().zip(&items);
        let seen: Dict = entries().take(shown).map(|(key, pair)| (key, pair.seen.clone())).collect();
        let real = entries().filter(|(_, pair)| !pair.real.is_undefined()).map(|(key, pair)| (key, pair.real.clone()));
        Pair {
            seen: Value::Dict(seen.with_more((shown < 3).then(|| Unknown::new(cause()))).into()),
            real: Value::dict(real),
        }
    };
    (vec(optional(numbers()), 0..4), 0..8_usize).prop_map(mapping).boxed()
}

const NAMES: [&str; 8] = ["n", "m", "s", "b", "l", "k", "d", "e"];

fn variables() -> impl Strategy<Value = [Pair; 8]> {
    let texts = known(select(&["a", "", "1", "b,a", "yes"][..]));
    let anything = prop_oneof![numbers(), texts.clone(), known(Just(Value::None)), lists()].boxed();
    [numbers(), anything, texts, known(any::<bool>()), lists(), lists(), mappings(), mappings()].map(optional)
}

/// Whether `real` is one of the values that `seen` allows.
fn allows(seen: &Value, real: &Value) -> bool {
    match (seen, real) {
        // Even with all input known, the order of a set is not.
        (_, Value::Unknown(_)) => true,
        (Value::Unknown(unknown), Value::Undefined(_)) => unknown.may_be_undefined,
        (Value::Unknown(unknown), _) => {
            (unknown.candidates.is_empty() || unknown.candidates.iter().any(|candidate| allows(candidate, real)))
                && unknown.truth.is_none_or(|truth| real.truthy().ok().is_none_or(|real| real == truth))
                && unknown.pattern.as_ref().zip(real.as_str()).is_none_or(|(pattern, text)| fnmatch(pattern, text))
        }
        (Value::List(seen), Value::List(real)) if seen.is_ordered() && real.is_ordered() => {
            seen.members().len() == real.members().len()
                && seen.members().iter().zip(real.members()).all(|(seen, real)| allows(seen, real))
        }
        (Value::List(seen), Value::List(real)) => pair_up(seen.members(), real.members()),
        (Value::Dict(seen), Value::Dict(real)) => {
            let absent = Value::undefined("");
            seen.known().iter().all(|(key, item)| allows(item, &real.lookup(key).unwrap_or(absent.clone())))
                && real.known().keys().all(|key| seen.lookup(key).is_some())
        }
        (Value::Undefined(_), Value::Undefined(_)) => true,
        _ => seen.type_name() == real.type_name() && seen.repr().ok() == real.repr().ok(),
    }
}

/// Whether the members match in some order.
fn pair_up(seen: &[Value], real: &[Value]) -> bool {
    let Some((first, rest)) = seen.split_first() else { return real.is_empty() };
    let mut matches = (0..real.len()).filter(|&at| allows(first, &real[at]));
    let others_match = |at: usize| pair_up(rest, &[&real[..at], &real[at + 1..]].concat());
    if first.holds(Contents::UNKNOWN) { matches.any(others_match) } else { matches.next().is_some_and(others_match) }
}

fn is_sound(release: usize, pairs: &[Pair; 8], run: impl Fn(&mut Evaluator) -> Outcome) -> TestCaseResult {
    let given = |side: fn(&Pair) -> &Value| Vec::from_iter(NAMES.into_iter().zip(pairs.iter().map(side).cloned()));
    let (seen, may_fail) = evaluate(release, &given(|pair| &pair.seen), &run);
    match (seen, evaluate(release, &given(|pair| &pair.real), &run)) {
        // A known gap: before 2.19 an undefined member may be printed as its class, and playsim says "may fail".
        (Ok(_), (Ok(real), _)) if show(&real).contains("Undefined") && may_fail => {}
        (Ok(seen), (Ok(real), _)) => prop_assert!(allows(&seen, &real), "says {}, is {}", show(&seen), show(&real)),
        (Ok(seen), (Err(fault), _)) => prop_assert!(may_fail, "says {} and cannot fail, is {fault:?}", show(&seen)),
        (Err(fault), (Ok(real), may_fail)) => prop_assert!(may_fail, "says {fault:?}, is {}", show(&real)),
        (Err(_), (Err(_), _)) => {}
    }
    Ok(())
}

#[test]
fn in_expressions() {
    holds(3000, (grammar::expression(), 0..3_usize, variables()), |(source, release, pairs)| {
        let expression = Expression::new(source.as_str().into(), None);
        is_sound(release, &pairs, |evaluator| evaluator.evaluate(&expression))
    });
}

#[test]
fn in_conditions() {
    holds(1500, (grammar::expression(), 0..3_usize, variables()), |(source, release, pairs)| {
        let condition = Expression::new(source.as_str().into(), None);
        is_sound(release, &pairs, |evaluator| evaluator.condition(&condition).map(Value::from))
    });
}

#[test]
fn in_templates() {
    holds(2000, (grammar::template(), 0..3_usize, variables()), |(source, release, pairs)| {
        let template = Value::from(source.as_str()).with_templates(None);
        is_sound(release, &pairs, |evaluator| evaluator.render(&template))
    });
}

/// The smallest inputs on which a longer search has found the evaluator too sure.
#[test]
fn in_cases_that_were_once_wrong() {
    let open = || Value::Unknown(Unknown::new(cause()).or_undefined());
    let one_of = |seen: [Value; 2]| Pair { real: seen[1].clone(), seen: Value::one_of(&cause(), seen) };
    let missing = || Pair { seen: open(), real: Value::undefined("it is missing") };
    let lacking = || Pair { seen: Value::dict([("a", open())]), real: Dict::default().into() };
    let not_set = || one_of([true.into(), false.into()]);
    for (source, pair) in [
        ("{{ 1 if n else 2 }}", lacking()),
        ("{{ n | combine(n) | list }}", lacking()),
        ("{{ n | combine(n, recursive=true) | list }}", lacking()),
        ("{{ 1 if {n: 1, 'b': 2} }}", missing()),
        ("{{ 1 if n in {} else 2 }}", missing()),
        ("{% set x = [1][n] %}", missing()),
        ("{% set x %}{{ [n] }}{% endset %}", missing()),
        ("{{ 1 if ('a' if n) else 2 }}", not_set()),
        ("{{ ['a' if n] }}", not_set()),
        ("{% set d = {} %}{% set _ = d.update(a=1) %}{{ {} if n else d }}", not_set()),
        ("{{ [n, [].index(n)] is all }}", not_set()),
        ("{{ false in [n, missing] }}", not_set()),
        ("{{ n }}", one_of(["a".into(), 2_i64.into()])),
    ] {
        let (template, pairs) = (Value::from(source).with_templates(None), NAMES.map(|_| pair.clone()));
        for release in 0..3 {
            let verdict = is_sound(release, &pairs, |evaluator| evaluator.render(&template));
            assert!(verdict.is_ok(), "{source} in release {release}: {verdict:?}");
        }
    }
}
