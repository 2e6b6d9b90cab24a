//! The `sequence` lookup.

use playsim_engine::kv;

use super::{Lookups, whole_number};
use crate::prelude::*;

pub const LOOKUPS: Lookups = &[lookup("sequence", sequence, "Numbers from a start to an end, as text in a format.")];

const FIELDS: [&str; 5] = ["start", "end", "stride", "format", "count"];

/// A term is `[start-]end[/stride][:format]`, or `key=value` pairs.
fn parse(term: &str) -> Outcome<Vec<(String, String)>> {
    let number = "(0?x?[0-9a-f]+)";
    match fixed_pattern(&format!("(?i)(?:{number}-)?{number}(?:/{number})?(?::(.+))?$"))?.match_start(term)? {
        Some(found) => Ok(FIELDS
            .iter()
            .zip(found.groups())
            .filter_map(|(name, text)| Some(((*name).into(), text?.into())))
            .collect()),
        None => kv::parse_kv(term, false).map_err(Fault::error),
    }
}

fn sequence(context: &mut dyn Context, args: Args) -> Outcome {
    let old = !context.dialect().sequence_takes_keywords();
    let only_options = ["".into()];
    let terms = if args.positional.is_empty() && !args.named.is_empty() && context.dialect().sequence_needs_no_term() {
        &only_options
    } else {
        args.positional
    };
    let mut texts = Vec::new();
    for term in terms {
        let mut fields = FIELDS.map(|name| args.get(name).given().filter(|_| !old).cloned());
        for (name, text) in parse(term.expect_str()?)? {
            let Some(at) = FIELDS.iter().position(|field| *field == name) else {
                bail!("a sequence takes only {}", FIELDS.join(", "))
            };
            fields[at] = Some(text.into());
        }
        let [start, end, stride, format, count] = fields;
        let number = |field: Option<Value>| {
            field
                .map(|field| match old {
                    true => python::parse_int(&field.to_text()?, 0)
                        .ok_or_else(|| field.mismatch("a whole number"))?
                        .expect_int(),
                    false => whole_number(&field),
                })
                .transpose()
                .map(|number| number.map(i128::from))
        };
        let (start, stride) = (number(start)?.unwrap_or(1), number(stride)?.unwrap_or(1));
        let end = match (number(end)?, number(count)?) {
            (Some(end), None) => end,
            (None, Some(0)) => continue,
            (None, Some(count)) => start + count * stride - 1,
            _ => bail!("a sequence takes either an end or a count"),
        };
        if (end - start).signum() * stride.signum() < 0 {
            bail!("the stride of a sequence leads away from its end");
        }
        let format = format.unwrap_or_else(|| "%d".into());
        if format.expect_str()?.matches('%').count() != 1 {
            bail!("the format of a sequence needs exactly one %");
        }
        let length = (end - start).checked_div(stride).map_or(0, |steps| steps + 1);
        limits::LIST_ITEMS.check(texts.len().saturating_add(length.try_into().unwrap_or(usize::MAX)))?;
        for step in 0..length {
            texts.push(ops::rem(&format, &num_bigint::BigInt::from(start + step * stride).into())?);
        }
    }
    Ok(texts.into())
}
