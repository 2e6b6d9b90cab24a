//! Python's `pprint.pformat`.

use crate::prelude::*;

pub const FILTERS: Table = &[jinja("pprint", pprint, "The value as Python prints it for people, with sorted keys.")
    .accepting(Accepts::UNDEFINED)];

const WIDTH: usize = 80;

fn pprint(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    absent_if(!context.dialect().has_jinja2_2_filters(), &args.bind(["verbose"])?)?;
    unless_intercepted(context, value)?;
    if context.dialect().lazy_variables() {
        // Python does not know Ansible's lazy containers, and prints them as they are.
        match value {
            Value::List(list) if list.kind() == ListKind::Tuple => return Err(Fault::unsupported("pprint of a tuple")),
            Value::List(_) | Value::Dict(_) => return Ok(value.repr()?.into()),
            _ => {}
        }
    }
    let mut out = String::new();
    write(&mut out, &with_sorted_keys(value)?, 0, 0, true)?;
    Ok(out.into())
}

fn with_sorted_keys(value: &Value) -> Outcome {
    // Python does not know a pair from `groupby`, and prints it as it is.
    if value.as_list().is_some_and(List::is_group) {
        return Ok(value.clone());
    }
    let value = value.try_map_children(with_sorted_keys)?;
    let Some(dict) = value.as_dict() else { return Ok(value) };
    let sorted = caught(python::sort_by_keys(dict.entries()?.clone().into_iter().collect(), false))?;
    sorted.map(Value::dict).ok_or_else(|| Fault::unsupported("pprint of keys that cannot be ordered"))
}

fn width(value: &Value) -> Outcome<usize> {
    Ok(value.repr()?.chars().count())
}

/// Writes a value that starts at `column`, and after which `reserved` characters have to fit on the line.
fn write(out: &mut String, value: &Value, column: usize, reserved: usize, outermost: bool) -> Outcome<()> {
    limits::TEXT_BYTES.check(out.len())?;
    let fits = column + width(value)? + reserved <= WIDTH;
    let (open, close, items): (_, _, Vec<_>) = match value {
        Value::Str(text) if !fits && text.mark() != Mark::Markup => {
            return write_text(out, text, column, reserved, outermost);
        }
        Value::Dict(dict) if !fits => ("{", "}", dict.known().iter().map(|(key, item)| (Some(key), item)).collect()),
        Value::List(list) if !fits && !list.is_group() => {
            let items = list.items()?.iter().map(|item| (None, item)).collect();
            match list.kind() {
                ListKind::List => ("[", "]", items),
                ListKind::Tuple => ("(", if list.members().len() == 1 { ",)" } else { ")" }, items),
                _ => return value.write_repr(out, playsim_engine::value::ReprStyle::Python),
            }
        }
        _ => return value.write_repr(out, playsim_engine::value::ReprStyle::Python),
    };
    out.push_str(open);
    for (at, (key, item)) in items.iter().enumerate() {
        if at > 0 {
            out.extend([",\n", &" ".repeat(column + 1)]);
        }
        let label = key.map(Value::repr).transpose()?.map_or(String::new(), |key| key + ": ");
        out.push_str(&label);
        write(
            out,
            item,
            column + 1 + label.chars().count(),
            if at + 1 == items.len() { reserved + close.len() } else { 1 },
            false,
        )?;
    }
    out.push_str(close);
    Ok(())
}

/// Long text becomes adjacent literals, cut after line breaks and between words.
fn write_text(out: &mut String, whole: &str, column: usize, reserved: usize, outermost: bool) -> Outcome<()> {
    let (column, reserved) = (column + usize::from(outermost), reserved + usize::from(outermost));
    let (mut pieces, mut offset) = (Vec::new(), 0);
    for line in text::split_lines(whole, true) {
        let fits = |part: &str, end| {
            Outcome::Ok(column + width(&part.into())? + if offset + end == whole.len() { reserved } else { 0 } <= WIDTH)
        };
        let mut start = 0;
        if !fits(line, line.len())? {
            for word in fixed_pattern(r"\S+\s*|\s+")?.find_iter(line) {
                let word = word?.range();
                if word.start > start && !fits(&line[start..word.end], word.end)? {
                    pieces.push(&line[start..word.start]);
                    start = word.start;
                }
            }
        }
        pieces.push(&line[start..]);
        offset += line.len();
    }
    let joined = text::join(&format!("\n{:column$}", ""), pieces.iter().map(|piece| Value::from(*piece).repr()))?;
    out.push_str(&match pieces.len() {
        0 => "''".into(),
        2.. if outermost => format!("({joined})"),
        _ => joined,
    });
    Ok(())
}
