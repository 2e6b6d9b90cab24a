//! Filters that read and write text in small formats.

use unicode_normalization::UnicodeNormalization;

use crate::filters::numbers::round_nearest;
use crate::formats::{Csv, Ini, IniSyntax};
use crate::prelude::*;
use crate::random::Random;

pub const FILTERS: Table = &[
    entry("crc32", crc32, "The CRC-32 checksum in hexadecimal."),
    entry("from_csv", from_csv, "The rows of CSV text, as dicts."),
    entry("from_ini", from_ini, "The sections of INI text, as dicts."),
    entry("to_ini", to_ini, "A dict of sections as INI text."),
    entry("random_mac", random_mac, "A MAC address with a given start. Unknown without a seed."),
    entry("unicode_normalize", unicode_normalize, "The text in a Unicode normal form."),
    entry(
        "to_time_unit",
        |_, value, args| {
            duration(value, args, Args::of(args.positional).bind(["unit"])?[0].or(args.get("unit")).str_or("ms")?)
        },
        "A duration such as `1h 30m` in a given unit.",
    ),
    entry("to_milliseconds", |_, value, args| duration(value, args, "ms"), "A duration in milliseconds."),
    entry("to_seconds", |_, value, args| duration(value, args, "s"), "A duration in seconds."),
    entry("to_minutes", |_, value, args| duration(value, args, "m"), "A duration in minutes."),
    entry("to_hours", |_, value, args| duration(value, args, "h"), "A duration in hours."),
    entry("to_days", |_, value, args| duration(value, args, "d"), "A duration in days."),
    entry("to_weeks", |_, value, args| duration(value, args, "w"), "A duration in weeks."),
    entry("to_months", |_, value, args| duration(value, args, "mo"), "A duration in months of 30 days."),
    entry("to_years", |_, value, args| duration(value, args, "y"), "A duration in years of 365 days."),
];

fn crc32(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    Ok(format!("{:x}", crc32fast::hash(value.expect_str()?.as_bytes())).into())
}

fn from_csv(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [dialect, names, delimiter, skips_space, strict] =
        args.bind(["dialect", "fieldnames", "delimiter", "skipinitialspace", "strict"])?;
    let usual = match dialect.str_or("excel")? {
        "excel" | "unix" => ",",
        "excel-tab" => "\t",
        other => bail!("'{other}' is not a dialect of CSV"),
    };
    let delimiter =
        delimiter.given().str_or(usual)?.parse().map_err(|_| Fault::error("the delimiter has to be one character"))?;
    let csv = Csv { delimiter, skips_initial_space: skips_space.flag_or(false)?, strict: strict.flag_or(false)? };
    let mut rows = csv.rows(value.to_text()?.trim_start_matches('\u{feff}'))?.into_iter();
    let names = match names.given() {
        Some(names) => names.iterate()?.into_owned(),
        None => rows.next().unwrap_or_default(),
    };
    let record = |row: Vec<Value>| {
        let surplus = row
            .get(names.len()..)
            .filter(|surplus| !surplus.is_empty())
            .map(|surplus| (Value::None, surplus.to_vec().into()));
        Value::dict(names.iter().cloned().zip(row.into_iter().chain(std::iter::repeat(Value::None))).chain(surplus))
    };
    Ok(rows.map(record).collect())
}

fn from_ini(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    if args.bind(["delimiters"])?[0].given().is_some() {
        return Err(Fault::unsupported("from_ini with other delimiters"));
    }
    let ini = Ini::parse(value.expect_str()?, IniSyntax { case_sensitive: true, allows_bare_keys: false })?;
    let has_shared = ini.sections.get(Ini::SHARED).is_some_and(|shared| !shared.is_empty());
    let names = ini
        .sections
        .keys()
        .map(String::as_str)
        .filter(|name| *name != Ini::SHARED)
        .chain(has_shared.then_some(Ini::SHARED));
    Ok(Value::dict(names.map(|name| (name, ini.entries(name).unwrap_or_default().into()))))
}

fn to_ini(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let equals = if args.bind(["no_extra_spaces"])?[0].flag_or(false)? { "=" } else { " = " };
    let mut sections: Vec<_> = value.expect_dict()?.entries()?.iter().collect();
    sections.sort_by_key(|(name, _)| name.as_str() != Some(Ini::SHARED));
    let mut out = String::new();
    for (name, entries) in sections {
        out.extend(["[", &name.to_text()?, "]\n"]);
        for (key, item) in entries.expect_dict()?.entries()? {
            if item.is_none() {
                return Err(item.mismatch("a value for each key"));
            }
            out.extend([&key.to_text()?, equals, &item.to_text()?.replace("\n", "\n\t"), "\n"]);
        }
        out.push('\n');
    }
    out.pop().map(|_| out.into()).ok_or_else(|| Fault::error("there are no sections to write"))
}

fn random_mac(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let start = value.expect_str()?.to_lowercase();
    let groups = start.split(':').count();
    if groups > 5 || !start.split(':').all(|group| group.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2) {
        return Err(value.mismatch("one to five bytes of a MAC address"));
    }
    // Ten hexadecimal digits, of which the first is not zero.
    let drawn = Random::new(args.bind(["seed"])?[0])?.below(&(15u64 << 36).into())? + (1u64 << 36);
    let bytes = drawn.to_bytes_be().1;
    Ok(bytes[..6 - groups].iter().fold(start, |mac, byte| format!("{mac}:{byte:02x}")).into())
}

fn unicode_normalize(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let source = value.expect_str()?;
    Ok(Value::from(match args.bind(["form"])?[0].str_or("NFC")? {
        "NFC" => source.nfc().collect::<String>(),
        "NFD" => source.nfd().collect(),
        "NFKC" => source.nfkc().collect(),
        "NFKD" => source.nfkd().collect(),
        other => bail!("'{other}' is not a normal form"),
    }))
}

fn duration(value: &Value, args: Args, unit: &str) -> Outcome {
    let [year, month, _] = Args { positional: &[], named: args.named }.bind(["year", "month", "unit"])?;
    const DAY: i64 = 86_400_000;
    let milliseconds = |unit: &str| {
        Ok(Value::Int(match (unit, unit.trim_end_matches('s')) {
            ("ms", _) | (_, "msec" | "msecond" | "millisecond") => 1,
            ("s", _) | (_, "sec" | "second") => 1000,
            ("m", _) | (_, "min" | "minute") => 60_000,
            ("h", _) | (_, "hour") => 3_600_000,
            ("d", _) | (_, "day") => DAY,
            ("w", _) | (_, "week") => 7 * DAY,
            ("mo", _) | (_, "month") => return ops::mul(&DAY.into(), month.unwrap_or(&Value::Int(30))),
            ("y", _) | (_, "year") => return ops::mul(&DAY.into(), year.unwrap_or(&Value::Int(365))),
            _ => bail!("'{unit}' is not a unit of time"),
        }))
    };
    let (written, mut total) = (value.expect_str()?, Value::Int(0));
    if written == "0" {
        return Ok(total);
    }
    for word in text::words(written) {
        let found = fixed_pattern(r"(-?\d+)(\w+)")?.match_start(word)?;
        let parts = found.and_then(|found| Some((python::parse_int(found.group(1)?, 10)?, found.group(2)?)));
        let (count, unit) = parts.ok_or_else(|| value.mismatch("a duration such as 1h 30m"))?;
        total = ops::add(&total, &ops::mul(&count, &milliseconds(unit)?)?)?;
    }
    round_nearest(&ops::div(&total, &milliseconds(unit)?)?, Some(12))
}
