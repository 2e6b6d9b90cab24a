//! `template % arguments`.

use super::spec::Spec;
use super::{convert, leading, leading_number};
use crate::python::{float_to_int, ops, text, to_float};
use crate::value::{Fault, ListKind, Mark, Outcome, Text, Value};
use crate::{bail, limits};

pub fn percent(template: &Text, arguments: &Value) -> Outcome {
    let (positional, is_mapping) = match arguments {
        Value::List(list) if list.kind() == ListKind::Tuple => (list.items()?, false),
        // Python takes whatever has items, lists too, for a dict, which may go unused.
        Value::List(list) => {
            (std::slice::from_ref(arguments), matches!(list.kind(), ListKind::List | ListKind::Range { .. }))
        }
        _ => (
            std::slice::from_ref(arguments),
            matches!(arguments, Value::Dict(_) | Value::Bytes(_) | Value::Undefined(_)),
        ),
    };
    if arguments.as_unknown().is_some() {
        arguments.known()?;
    }
    let mut unused = positional.iter();
    let (mut out, mut rest) = (String::new(), template.as_str());
    while let Some((plain, directive)) = rest.split_once('%') {
        out.push_str(plain);
        rest = directive;
        if leading(&mut rest, "%").is_some() {
            out.push('%');
            continue;
        }
        let mut named = None;
        if let Some((key, later)) = rest.strip_prefix('(').and_then(|inside| inside.split_once(')')) {
            arguments.expect_dict()?;
            let found = ops::subscript(arguments, &key.into())?;
            named = Some(found.ok_or_else(|| Fault::error(format!("the format names '{key}', which is not given")))?);
            (rest, unused) = (later, [].iter());
        }
        let mut next = || unused.next().ok_or_else(|| Fault::type_error("the format needs more arguments"));
        let spec = directive_spec(&mut rest, &mut next)?;
        let value = named.as_ref().map_or_else(next, Ok)?;
        let formatted = format_one(spec, value)?;
        let escapes =
            template.mark() == Mark::Markup && !matches!(value, Value::Str(text) if text.mark() == Mark::Markup);
        out.push_str(&if escapes {
            text::escape_html(&Text::new(formatted, Mark::Plain)).to_string()
        } else {
            formatted
        });
        limits::TEXT_BYTES.check(out.len())?;
    }
    if !is_mapping && unused.next().is_some() {
        return Err(Fault::type_error("the format does not use all of its arguments").about(arguments));
    }
    Ok(text::like(template, out + rest))
}

fn directive_spec<'a>(rest: &mut &str, next: &mut impl FnMut() -> Outcome<&'a Value>) -> Outcome<Spec> {
    let flags: String = std::iter::from_fn(|| leading(rest, "-+ #0")).collect();
    let mut amount = |rest: &mut &str| match leading(rest, "*") {
        Some(_) => next()?.expect_int(),
        None => Ok(leading_number(rest).unwrap_or(0).try_into().unwrap_or(i64::MAX)),
    };
    let width = amount(rest)?;
    let precision = leading(rest, ".").map(|_| amount(rest)).transpose()?;
    leading(rest, "hlL");
    let Some(kind) = leading(rest, "sracdiuoxXeEfFgG") else {
        bail!("the format has a % that no known letter follows")
    };
    let left = flags.contains('-') || width < 0;
    let zero = flags.contains('0') && !left && !"srac".contains(kind);
    Ok(Spec {
        align: (!zero).then_some(if left { '<' } else { '>' }),
        sign: ['+', ' '].into_iter().find(|&sign| flags.contains(sign)),
        alternate: flags.contains('#'),
        zero,
        width: width.unsigned_abs() as usize,
        precision: precision.map(|precision| precision.max(0) as usize),
        kind: Some(if "iu".contains(kind) { 'd' } else { kind }),
        ..Spec::default()
    })
}

fn format_one(spec: Spec, value: &Value) -> Outcome<String> {
    match (spec.kind, value) {
        (Some(letter @ ('s' | 'r' | 'a')), _) => spec.text(&convert(value, letter)?),
        (Some('c'), Value::Str(text)) if text.chars().count() == 1 => Spec { precision: None, ..spec }.text(text),
        (Some('d'), Value::Float(number)) => format_one(spec, &float_to_int(*number)?),
        (Some('c' | 'd' | 'o' | 'x' | 'X'), _) => {
            spec.integer(&value.as_big_int().ok_or_else(|| value.mismatch("an integer"))?)
        }
        _ => spec.float(to_float(value)?),
    }
}
