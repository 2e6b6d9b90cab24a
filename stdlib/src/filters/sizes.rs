//! Filters between numbers of bytes and their names.

use super::numbers::float_of;
use crate::prelude::*;

pub const FILTERS: Table = &[
    jinja("filesizeformat", filesizeformat, "A size such as `4.1 MB`, or `3.9 MiB`."),
    entry("human_readable", human_readable, "A size such as `3.91 MB`, in powers of 1024."),
    entry("human_to_bytes", human_to_bytes, "The number of bytes in a size such as `2G`."),
];

const LETTERS: &str = "BKMGTPEZY";
const PREFIXES: [&str; 9] = ["", "kilo", "mega", "giga", "tera", "peta", "exa", "zeta", "yotta"];

fn filesizeformat(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let binary = args.bind(["binary"])?[0].flag_or(false)?;
    let size = float_of(value)?.ok_or_else(|| value.mismatch("a number"))?;
    let base: f64 = if binary { 1024.0 } else { 1000.0 };
    if size < base {
        return Ok(if size == 1.0 { "1 Byte".into() } else { format!("{} Bytes", python::float_to_int(size)?).into() });
    }
    let power = (1..8).find(|power| size < base.powi(power + 1)).unwrap_or(8);
    let letter = if power == 1 && !binary { "k" } else { &LETTERS[power as usize..][..1] };
    let scaled = python::format::format_value(&(base * size / base.powi(power + 1)).into(), ".1f")?;
    Ok(format!("{scaled} {letter}{}B", if binary { "i" } else { "" }).into())
}

fn human_readable(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [bits, unit] = args.bind(["isbits", "unit"])?;
    let (size, noun) = (value.expect_float()?, if bits.flag_or(false)? { "bits" } else { "Bytes" });
    let unit = unit.given().map(Value::expect_str).transpose()?.map(str::to_uppercase);
    let fits = |&power: &usize| {
        unit.as_ref().map_or(size >= 1024f64.powi(power as i32), |unit| *unit == LETTERS[power..=power])
    };
    let power = (1..LETTERS.len()).rev().find(fits).unwrap_or(0);
    let suffix = if power == 0 { noun.into() } else { [&LETTERS[power..=power], &noun[..1]].concat() };
    Ok(format!("{} {suffix}", python::format::format_value(&(size / 1024f64.powi(power as i32)).into(), ".2f")?).into())
}

fn human_to_bytes(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [default_unit, bits] = args.bind(["default_unit", "isbits"])?;
    let (lenient, written) = (context.dialect().human_to_bytes_is_lenient(), value.to_text()?);
    let shape =
        fixed_pattern(if lenient { r"\s*([\d.]*)\s*([A-Za-z]+)?" } else { r"([0-9.]*[0-9])\s*([A-Za-z]+)?\s*$" })?;
    let bad = || Fault::error("the text is not a size with a known unit").about(value);
    let found = shape.match_start(&written)?.ok_or_else(bad)?;
    let amount = found.group(1).and_then(python::parse_float).ok_or_else(bad)?;
    let unit = found.group(2).map_or_else(|| default_unit.given().str_or("B"), Ok)?;
    let power = unit.chars().next().and_then(|first| LETTERS.find(first.to_ascii_uppercase())).ok_or_else(bad)?;
    let (symbol, noun) = if bits.flag_or(false)? { ("b", "bit") } else { ("B", "byte") };
    let well_spelled = match lenient {
        _ if unit.len() == 1 => true,
        true => unit.to_lowercase().contains(noun) || unit[1..].starts_with(symbol),
        false => {
            unit.to_lowercase() == [PREFIXES[power], noun].concat()
                || (power > 0 && unit == [&LETTERS[power..=power], symbol].concat())
        }
    };
    if well_spelled {
        python::float_to_int((amount * 1024f64.powi(power as i32)).round_ties_even())
    } else {
        Err(bad())
    }
}
