//! Filters that pair and arrange the items of lists.

use std::borrow::Cow;

use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("zip", zip, "Tuples of the lists' items, as far as the shortest goes.").accepting(Accepts::PARTIAL),
    entry("zip_longest", zip_longest, "Tuples of the lists' items, as far as the longest goes.")
        .accepting(Accepts::PARTIAL),
    entry("product", product, "Every way to take one item of each list.").accepting(Accepts::PARTIAL),
    entry(
        "permutations",
        |context, value, args| arrangements(context, value, args, true),
        "Every ordering of some or all items.",
    )
    .accepting(Accepts::PARTIAL),
    entry(
        "combinations",
        |context, value, args| arrangements(context, value, args, false),
        "Every choice of a number of items.",
    )
    .accepting(Accepts::PARTIAL),
];

type Lists<'a> = Vec<Cow<'a, [Value]>>;

/// The lists, and the one option that may be given by name.
fn lists_and<'a>(value: &'a Value, args: Args<'a>, option: &str) -> Outcome<(Lists<'a>, Option<&'a Value>)> {
    let [option] = Args { positional: &[], named: args.named }.bind([option])?;
    Ok((std::iter::once(value).chain(args.positional).map(Value::iterate).collect::<Outcome<_>>()?, option))
}

fn zipped(context: &dyn Context, lists: &[Cow<[Value]>], length: Option<usize>, filler: &Value) -> Value {
    let row = |at| Value::tuple(lists.iter().map(|list| list.get(at).unwrap_or(filler).clone()).collect());
    generated(context, (0..length.unwrap_or(0)).map(row).collect(), true)
}

fn zip(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (lists, strict) = lists_and(value, args, "strict")?;
    absent_if(!context.dialect().zip_takes_strict(), &[strict])?;
    if strict.flag_or(false)? && lists.iter().any(|list| list.len() != lists[0].len()) {
        bail!("the lists differ in length");
    }
    Ok(zipped(context, &lists, lists.iter().map(|list| list.len()).min(), &Value::None))
}

fn zip_longest(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (lists, filler) = lists_and(value, args, "fillvalue")?;
    Ok(zipped(context, &lists, lists.iter().map(|list| list.len()).max(), filler.unwrap_or(&Value::None)))
}

fn count(value: &Value) -> Outcome<usize> {
    let count = value.expect_int()?.try_into().map_err(|_| value.mismatch("a count that is not negative"))?;
    limits::LIST_ITEMS.check(count).map(|()| count)
}

fn product(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (lists, repeat) = lists_and(value, args, "repeat")?;
    let width = lists.len() * repeat.map_or(Ok(1), count)?;
    let rows = cartesian(&lists.iter().map(|list| &**list).cycle().take(width).collect::<Vec<_>>())?;
    Ok(generated(context, rows.into_iter().map(Value::tuple).collect(), true))
}

pub fn cartesian(lists: &[&[Value]]) -> Outcome<Vec<Vec<Value>>> {
    let total = lists.iter().fold(1usize, |total, list| total.saturating_mul(list.len()));
    limits::LIST_ITEMS.check(total.saturating_mul(lists.len()))?;
    let row = |mut number: usize| {
        let mut row = Vec::with_capacity(lists.len());
        for list in lists.iter().rev() {
            row.push(list[number % list.len()].clone());
            number /= list.len();
        }
        row.reverse();
        row
    };
    Ok((0..total).map(row).collect())
}

fn arrangements(context: &mut dyn Context, value: &Value, args: Args, order_counts: bool) -> Outcome {
    let (items, [size]) = (value.iterate()?, args.bind(["r"])?);
    let size = if order_counts { size.given().map_or(Ok(items.len()), count)? } else { count(size.required("r")?)? };
    let mut rows = if size <= items.len() { vec![Vec::new()] } else { Vec::new() };
    for taken in 0..size.min(items.len()) {
        let mut longer = Vec::new();
        for row in &rows {
            let open = match row.last() {
                _ if order_counts => 0..items.len(),
                last => last.map_or(0, |last| last + 1)..items.len() + taken + 1 - size,
            };
            longer.extend(open.filter(|at| !row.contains(at)).map(|at| [&row[..], &[at]].concat()));
            limits::LIST_ITEMS.check(longer.len().saturating_mul(size))?;
        }
        rows = longer;
    }
    let tuples = rows.iter().map(|row| Value::tuple(row.iter().map(|&at| items[at].clone()).collect()));
    Ok(generated(context, tuples.collect(), true))
}
