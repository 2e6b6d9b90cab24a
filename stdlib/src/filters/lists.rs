//! Filters that measure, pick from and reshape lists.

use super::selection::Path;
use crate::prelude::*;

pub const FILTERS: Table = &[
    jinja("length count", length, "The number of items or characters.").accepting(LOOSE),
    jinja("list", list, "The items, keys or characters as a list.").accepting(LOOSE),
    jinja("first", |_, value, args| end(value, args, false), "The first item.").accepting(LOOSE),
    jinja("last", |_, value, args| end(value, args, true), "The last item.").accepting(LOOSE),
    jinja("join", join, "The items as one text, with a separator between them.").accepting(Accepts::PARTIAL),
    jinja("sum", sum, "The sum of the items, or of one attribute of each.").accepting(LOOSE),
    jinja("batch", batch, "The items in rows of a given length.").accepting(Accepts::PARTIAL),
    jinja("slice", slice, "The items in a given number of columns.").accepting(Accepts::PARTIAL),
    entry("flatten", flatten, "Nested lists as one list, without nulls.").accepting(LOOSE),
    entry("subelements", subelements, "Each item paired with each member of a list inside it.")
        .accepting(Accepts::PARTIAL.union(Accepts::UNDEFINED)),
];

fn length(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    Ok(value.length()?.into())
}

fn list(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    let items = walk(context, value)?;
    Ok(if as_plain_list(value).is_some() {
        value.clone()
    } else {
        list_of(ListKind::List, items.into_owned(), is_ordered(value))
    })
}

fn end(value: &Value, args: Args, last: bool) -> Outcome {
    no_arguments(args)?;
    if last && value.as_list().is_some_and(|list| matches!(list.kind(), ListKind::Generator | ListKind::Set)) {
        return Err(value.mismatch("something that can be read backwards"));
    }
    let items = value.iterate()?;
    Ok(if last { items.last() } else { items.first() }
        .cloned()
        .unwrap_or_else(|| Value::undefined("the list is empty")))
}

fn join(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [separator, attribute] = args.bind(["d", "attribute"])?;
    let (separator, path) = (separator.map(Value::to_text).transpose()?.unwrap_or_default(), Path::new(attribute));
    Ok(text::join(&separator, value.iterate()?.iter().map(|item| path.get(context, item)?.to_text()))?.into())
}

fn sum(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [attribute, start] = args.bind(["attribute", "start"])?;
    let (path, mut total) = (Path::new(attribute), start.cloned().unwrap_or(Value::Int(0)));
    if let Value::Str(_) | Value::Bytes(_) = total {
        return Err(total.mismatch("a number or a list to start from"));
    }
    for item in walk(context, value)?.iter() {
        let item = path.get(context, item)?;
        if context.dialect().number_plus_unsafe_is_text() && item.as_str().is_some() && item.holds(Contents::UNSAFE) {
            return Err(Fault::unsupported("the sum of unsafe strings"));
        }
        total = ops::add(&total, &item)?;
    }
    match &total {
        Value::List(list) if !is_ordered(value) => Ok(List::clone(list).unordered().into()),
        _ => Ok(total),
    }
}

fn batch(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [size, filler] = args.bind(["linecount", "fill_with"])?;
    let size = size.required("linecount")?;
    let (mut rows, mut row) = (Vec::new(), Vec::new());
    for item in walk(context, value)?.iter() {
        if size.equals(&row.len().into())? {
            rows.push(std::mem::take(&mut row).into());
        }
        row.push(item.clone());
    }
    if !row.is_empty() {
        if let Some(filler) = filler.given() {
            let size = usize::try_from(size.expect_int()?).unwrap_or(0);
            limits::LIST_ITEMS.check(size)?;
            row.resize(size.max(row.len()), filler.clone());
        }
        rows.push(row.into());
    }
    Ok(generated(context, rows, true))
}

fn slice(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [count, filler] = args.bind(["slices", "fill_with"])?;
    let (items, count) = (walk(context, value)?, count.required("slices")?.expect_int()?);
    if count == 0 {
        bail!("the number of slices cannot be zero");
    }
    let count = usize::try_from(count).unwrap_or(0);
    limits::LIST_ITEMS.check(count)?;
    let mut rest = items.iter();
    let column = |number| {
        let long = number < items.len() % count;
        rest.by_ref()
            .take(items.len() / count + usize::from(long))
            .chain(filler.given().filter(|_| !long))
            .cloned()
            .collect()
    };
    let columns = (0..count).map(column).collect();
    Ok(generated(context, columns, true))
}

/// Ansible's way to flatten, which also counts the words `None` and `null` as null.
pub struct Flattening {
    pub skips_nulls: bool,
    pub stops_at_null: bool,
    pub items: Vec<Value>,
    pub ordered: bool,
}

impl Flattening {
    pub fn add(&mut self, items: &[Value], levels: f64) -> Outcome<()> {
        for item in items {
            // An unknown item may be a null or a list, so even the length is unknown.
            if self.skips_nulls || (levels >= 1.0 && !item.is_undefined()) {
                item.known()?;
            }
            let null = self.skips_nulls && (item.is_none() || matches!(item.as_str(), Some("None" | "null")));
            match as_sequence(item) {
                _ if null && self.stops_at_null => break,
                _ if null => {}
                Some(inner) if levels >= 1.0 => {
                    self.ordered &= inner.is_ordered();
                    self.add(inner.members(), levels.floor() - 1.0)?;
                }
                _ => self.items.push(item.clone()),
            }
        }
        limits::LIST_ITEMS.check(self.items.len())
    }
}

fn flatten(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [levels, skip_nulls] = args.bind(["levels", "skip_nulls"])?;
    absent_if(!context.dialect().flatten_takes_skip_nulls(), &[skip_nulls])?;
    let (items, stops_at_null) = (walk(context, value)?, context.dialect().flatten_stops_at_null());
    let nested = items.iter().any(|item| as_sequence(item).is_some() || item.as_unknown().is_some());
    // Only a nested list makes Ansible look at the levels.
    if levels.given().is_some_and(|levels| levels.as_float().is_none()) {
        items.iter().filter(|item| item.as_unknown().is_some()).try_for_each(|item| item.known().map(drop))?;
    }
    let levels = levels.given().filter(|_| nested).map_or(Ok(f64::INFINITY), Value::expect_float)?;
    let mut flat = Flattening {
        skips_nulls: skip_nulls.flag_or(true)?,
        stops_at_null,
        items: Vec::new(),
        ordered: is_ordered(value),
    };
    flat.add(&items, levels)?;
    Ok(list_of(ListKind::List, flat.items, flat.ordered))
}

fn subelements(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [path, skip_missing] = args.bind(["subelements", "skip_missing"])?;
    let elements = match value {
        Value::Dict(dict) => dict.entries()?.values().cloned().collect(),
        // It is refused for its type, so neither `default` nor a false `when` helps.
        Value::Undefined(missing) if context.dialect().builtins_see_undefined() => {
            return Err(Fault::type_error(missing.message.clone()));
        }
        _ => as_plain_list(value).ok_or_else(|| value.mismatch("a list or a dict"))?.items()?.to_vec(),
    };
    let path: Vec<Value> = match path.required("subelements")? {
        Value::Str(path) => path.split('.').map(Value::from).collect(),
        other => as_plain_list(other).ok_or_else(|| other.mismatch("a list or a string"))?.items()?.to_vec(),
    };
    let mut pairs = Vec::new();
    'elements: for element in elements {
        let mut inner = element.clone();
        for key in &path {
            if inner.as_dict().is_some() && skip_missing.flag_or(false)? && !ops::contains(&inner, key)? {
                continue 'elements;
            }
            inner = index(&inner, key)?;
        }
        let members = as_plain_list(&inner).ok_or_else(|| inner.mismatch("a list of subelements"))?.items()?;
        limits::LIST_ITEMS.check(pairs.len() + members.len())?;
        pairs.extend(members.iter().map(|member| Value::tuple(vec![element.clone(), member.clone()])));
    }
    Ok(pairs.into())
}
