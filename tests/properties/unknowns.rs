//! Whatever the evaluator calls certain under unknowns equals the result for every way of filling them in.

use std::sync::Arc;

use playsim_engine::jinja::{Evaluator, Expression};
use playsim_engine::value::{
    Cause, CauseKind, Contents, Dict, ErrorKind, Fault, List, ListKind, Outcome, Parts, Shape, Slot, Types, Unknown,
    Value,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestCaseResult;

use crate::sandbox::RELEASES;
use crate::sandbox::{Variables, evaluate};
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

pub fn show(value: &Value) -> String {
    let all = |values: &[Value]| values.iter().map(show).collect::<Vec<_>>().join(", ");
    match value {
        Value::Unknown(it) => {
            let slot = |slot: &Slot| match slot {
                Slot::Item(item) => show(item),
                Slot::Optional(item) => format!("maybe {}", show(item)),
                Slot::Gap => "...".into(),
            };
            let details = [
                (!it.shape.types.is_all()).then(|| format!("{:?}", it.shape.types)),
                it.shape.parts.as_ref().map(|parts| format!("{:?}", parts.glob())),
                it.shape.slots.as_ref().map(|slots| slots.as_slice().iter().map(slot).collect::<Vec<_>>().join(", ")),
                it.shape.is(Types::INT).then(|| format!("{:?}", it.shape.range)),
                it.truth.map(|truth| truth.to_string()),
                it.may_be_undefined.then(|| "or undefined".into()),
            ];
            format!("?({})<{}>", all(&it.candidates), details.into_iter().flatten().collect::<Vec<_>>().join("; "))
        }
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

/// As it is, unknown, one of two candidates, or with only what it has in common with another.
fn hidden(pairs: BoxedStrategy<Pair>) -> BoxedStrategy<Pair> {
    let either = |(one, other, first): (Pair, Pair, bool)| Pair {
        seen: Value::one_of(&cause(), [one.seen, other.seen]),
        real: if first { one.real } else { other.real },
    };
    let shaped = |(one, other, widens): (Pair, Pair, bool)| Pair {
        seen: Value::shaped(&cause(), one.seen.shape().join(&other.seen.shape(), &cause(), widens)),
        real: one.real,
    };
    prop_oneof![
        4 => pairs.clone(),
        1 => pairs.clone().prop_map(|pair| Pair { seen: Value::unknown(cause()), ..pair }),
        1 => (pairs.clone(), pairs.clone(), any::<bool>()).prop_map(shaped),
        1 => (pairs.clone(), pairs, any::<bool>()).prop_map(either),
    ]
    .boxed()
}

/// As [`hidden`], and it may be missing.
fn optional(pairs: BoxedStrategy<Pair>) -> BoxedStrategy<Pair> {
    let absent = || Value::undefined("it is missing");
    let open = move |(pair, is_set, has_candidates): (Pair, bool, bool)| Pair {
        seen: match has_candidates {
            true => pair.seen.or_missing(&cause()),
            false => Value::Unknown(Unknown::new(cause()).or_undefined()),
        },
        real: if is_set { pair.real } else { absent() },
    };
    prop_oneof![4 => hidden(pairs.clone()), 1 => (pairs, any::<bool>(), any::<bool>()).prop_map(open)].boxed()
}

fn numbers() -> BoxedStrategy<Pair> {
    known(0..3_i64)
}

/// Whole, or with a gap in place of some of its pieces.
fn texts() -> BoxedStrategy<Pair> {
    let in_part = |pieces: Vec<(&str, bool)>| {
        let mut parts = Parts::default();
        pieces.iter().for_each(|(text, hides)| if *hides { parts.push_gap(&cause()) } else { parts.push_text(text) });
        Pair { seen: Value::from_parts(parts), real: pieces.iter().map(|(text, _)| *text).collect::<String>().into() }
    };
    let pieces = select(&["a", "b", "", "1", "1.", "2", ",", " ", "\n", "/", "[", "]", "A", "True"][..]);
    prop_oneof![known(select(&["a", "", "1", "b,a", "yes"][..])), vec((pieces, any::<bool>()), 1..5).prop_map(in_part)]
        .boxed()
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
    prop_oneof![3 => ordered.prop_map(list), 1 => (vec(numbers(), 0..4), (0..RELEASES).prop_map(Some)).prop_map(list)]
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
    let anything = prop_oneof![numbers(), texts(), known(Just(Value::None)), lists()].boxed();
    [numbers(), anything, texts(), known(any::<bool>()), lists(), lists(), mappings(), mappings()].map(optional)
}

/// Whether `real` is one of the values that `seen` allows.
pub fn allows(seen: &Value, real: &Value) -> bool {
    match (seen, real) {
        // Even with all input known, the order of a set is not.
        (_, Value::Unknown(_)) => true,
        (Value::Unknown(unknown), Value::Undefined(_)) => unknown.may_be_undefined,
        (Value::Unknown(unknown), _) => {
            (unknown.candidates.is_empty() || unknown.candidates.iter().any(|candidate| allows(candidate, real)))
                && unknown.truth.is_none_or(|truth| real.truthy().ok().is_none_or(|real| real == truth))
                && has_shape(real, &unknown.shape)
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

fn has_shape(real: &Value, shape: &Shape) -> bool {
    let fits = match (real, &shape.parts, &shape.slots) {
        (Value::Str(text), Some(parts), _) => parts.can_be(text),
        (Value::Int(number), ..) => (shape.range.0..=shape.range.1).contains(number),
        (Value::List(list), _, Some(slots)) => {
            fills(slots.as_slice(), list.members(), slots.is_ordered() && list.is_ordered())
        }
        _ => true,
    };
    fits && shape.may_be(real.shape().types)
}

fn fills(slots: &[Slot], items: &[Value], in_order: bool) -> bool {
    let Some((first, rest)) = slots.split_first() else { return items.is_empty() };
    let takes = |wanted: &Value| {
        let mut places =
            (0..if in_order { items.len().min(1) } else { items.len() }).filter(|&at| allows(wanted, &items[at]));
        places.any(|at| fills(rest, &[&items[..at], &items[at + 1..]].concat(), in_order))
    };
    match first {
        Slot::Item(wanted) => takes(wanted),
        Slot::Optional(wanted) => takes(wanted) || fills(rest, items, in_order),
        Slot::Gap if in_order => (0..=items.len()).any(|taken| fills(rest, &items[taken..], in_order)),
        Slot::Gap if rest.iter().all(|slot| !matches!(slot, Slot::Item(_))) => true,
        Slot::Gap => fills(&[rest, &[Slot::Gap]].concat(), items, in_order),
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
    is_sound_with(release, pairs, &[], run)
}

fn is_sound_with(
    release: usize,
    pairs: &[Pair; 8],
    more: &Variables,
    run: impl Fn(&mut Evaluator) -> Outcome,
) -> TestCaseResult {
    let given = |side: fn(&Pair) -> &Value| {
        Vec::from_iter(NAMES.into_iter().zip(pairs.iter().map(side).cloned()).chain(more.iter().cloned()))
    };
    let (seen, may_fail) = evaluate(release, &given(|pair| &pair.seen), &run);
    match (seen, evaluate(release, &given(|pair| &pair.real), &run)) {
        // A limit, such as that on a list which holds itself, stops the run and says nothing of Ansible.
        (Err(Fault::Error(error)), _) if error.kind == ErrorKind::Limit => {}
        (Ok(seen), (Ok(real), _)) => prop_assert!(allows(&seen, &real), "says {}, is {}", show(&seen), show(&real)),
        (Ok(seen), (Err(fault), _)) => prop_assert!(may_fail, "says {} and cannot fail, is {fault:?}", show(&seen)),
        (Err(fault), (Ok(real), may_fail)) => prop_assert!(may_fail, "says {fault:?}, is {}", show(&real)),
        (Err(_), (Err(_), _)) => {}
    }
    Ok(())
}

#[test]
fn in_expressions() {
    holds(3000, (grammar::expression(), 0..RELEASES, variables()), |(source, release, pairs)| {
        let expression = Expression::new(source.as_str().into(), None);
        is_sound(release, &pairs, |evaluator| evaluator.evaluate(&expression))
    });
}

#[test]
fn in_conditions() {
    holds(1500, (grammar::expression(), 0..RELEASES, variables()), |(source, release, pairs)| {
        let condition = Expression::new(source.as_str().into(), None);
        is_sound(release, &pairs, |evaluator| evaluator.condition(&condition).map(Value::from))
    });
}

#[test]
fn in_templates() {
    holds(2000, (grammar::template(), 0..RELEASES, variables()), |(source, release, pairs)| {
        let template = Value::from(source.as_str()).with_templates(None);
        is_sound(release, &pairs, |evaluator| evaluator.render(&template))
    });
}

/// The grammar has the common filters and tests. This gives any of them any operands.
#[test]
fn in_every_builtin() {
    let sections = include_str!("../../docs/builtins.md").split("\n## ").filter(|it| it.starts_with(['F', 'T']));
    let of_section = |section: &'static str| {
        let (form, collection) =
            (if section.starts_with('F') { "|" } else { "is" }, section.split('`').nth(1).unwrap());
        let prefix = if collection == "ansible.builtin" { String::new() } else { format!("{collection}.") };
        let names = section.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next());
        names.map(move |name| format!("{form} {prefix}{name}"))
    };
    let builtins: Vec<_> = sections.flat_map(of_section).collect();
    let operand =
        || select(&["n", "m", "s", "l", "k", "d", "e", "[d, e]", "[s, 'a']", "[l, k]", "{'a': l}", "'a'", "1"][..]);
    let call = (operand(), select(builtins), vec(operand(), 0..3));
    holds(3000, (call, 0..RELEASES, variables()), |((input, builtin, arguments), release, pairs)| {
        let expression = Expression::new(format!("{input} {builtin}({})", arguments.join(", ")).into(), None);
        is_sound(release, &pairs, |evaluator| evaluator.evaluate(&expression))
    });
}

/// A variable is undefined if its own template meets an undefined value, which only some readers can tell.
#[test]
fn in_variables_that_are_templates() {
    let readers = select(
        &[
            "{{ v | default('z') }}",
            "{{ v is defined }}",
            "<{{ v }}>",
            "{{ v }}",
            "{{ w.a | default('z') }}",
            "{{ w is defined }}",
            "{{ w.values() | select('defined') | list | length }}",
            "{% set x = v %}{{ x is defined }}",
            "{{ v is string }}",
        ][..],
    );
    holds(2000, (grammar::template(), readers, 0..RELEASES, variables()), |(source, reader, release, pairs)| {
        let [inner, reader] = [source.as_str(), reader].map(|text| Value::from(text).with_templates(None));
        let more = [("v", inner.clone()), ("w", Value::dict([("a", Value::Int(1)), ("b", inner)]))];
        is_sound_with(release, &pairs, &more, |evaluator| evaluator.render(&reader))
    });
}

#[test]
fn in_a_variable_that_reads_a_key_that_may_be_absent() {
    let open = Dict::default().with_more(Some(Unknown::new(cause())));
    let pairs = NAMES.map(|_| Pair { seen: open.clone().into(), real: Dict::default().into() });
    for filter in ["sort", "groupby", "min", "max", "sum", "join", "unique"] {
        for items in ["[{'a': 1}, e]", "[e]"] {
            let source = format!("{{% if {items} | {filter}(attribute='a') is none %}}x{{% else %}}x{{% endif %}}");
            let [inner, reader] = [&source, "{{ v | default('z') }}"].map(|it| Value::from(it).with_templates(None));
            for release in 0..RELEASES {
                let more = [("v", inner.clone())];
                let verdict = is_sound_with(release, &pairs, &more, |evaluator| evaluator.render(&reader));
                assert!(verdict.is_ok(), "{source} in release {release}: {verdict:?}");
            }
        }
    }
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
        ("{{ [n] }}", missing()),
        ("{{ {'a': 1, 'b': 2} | combine({'a': 3}) | list }}{{ dict(n, b=1) | combine({'a': 2}) | list }}", lacking()),
        ("{{ [n] | join | default('z') }}", missing()),
        ("{{ ('a' if n).upper() }}", not_set()),
        ("{% set d = {'a': [], 'b': []} %}{% set _ = d['a' if n else 'b'].append(1) %}{{ d.a }}", not_set()),
        ("{% set c = cycler(1, 2) %}{{ c.next() if n else '' }}:{{ c.next() }}", not_set()),
        ("{{ ('a', n) | sum | default(1) }}", missing()),
        ("{{ [n] | flatten([]) }}", Pair { seen: open(), real: Value::Int(1) }),
        ("{{ (dict(a=n) | length) | type_debug }}", missing()),
        ("{{ n }}", one_of(["a".into(), 2_i64.into()])),
        ("{% set _ = ([n.a] | map('string') | list).extend(0) %}x", lacking()),
        ("{{ ([] in n.keys()) is defined }}", one_of([Value::dict([("a", Value::Int(0))]), Dict::default().into()])),
        ("{{ ([] | map('default', n.a) | list) is defined }}", lacking()),
        ("{{ (1 if n.endswith('a') else 1) is defined }}", Pair { seen: Value::unknown(cause()), real: false.into() }),
    ] {
        let (template, pairs) = (Value::from(source).with_templates(None), NAMES.map(|_| pair.clone()));
        for release in 0..RELEASES {
            let verdict = is_sound(release, &pairs, |evaluator| evaluator.render(&template));
            assert!(verdict.is_ok(), "{source} in release {release}: {verdict:?}");
        }
    }
}
