//! Filters that read and write times.

use chrono::{FixedOffset, NaiveDate, Offset, TimeDelta, Utc};
use playsim_engine::value::DateTime;
use python::local::Local;
use python::time::in_range;

use super::numbers::float_of;
use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("strftime", strftime, "A time in the given format. Unknown without the seconds since 1970."),
    entry("to_datetime", to_datetime, "The moment that a string spells in a format."),
];

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const DAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

fn strftime(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [seconds, utc] = args.bind(["second", "utc"])?;
    absent_if(!context.dialect().strftime_takes_utc(), &[utc])?;
    let seconds = seconds
        .given()
        .map(|seconds| float_of(seconds)?.ok_or_else(|| seconds.mismatch("a number of seconds")))
        .transpose()?;
    let format = value.expect_str()?;
    let Some(seconds) = seconds else {
        return if format.contains('%') {
            Err(Fault::unknown(Cause::new(CauseKind::Clock, "the clock")))
        } else {
            Ok(format.into())
        };
    };
    let (precise, local) = (context.dialect().strftime_uses_datetime(), Local(context.world()));
    let microseconds = if precise { (seconds * 1e6).round_ties_even() } else { seconds.floor() * 1e6 };
    let instant = chrono::DateTime::from_timestamp_micros(microseconds as i64).filter(|_| !seconds.is_nan());
    // The C library takes any year that fits 32 bits, which is below this many seconds.
    let is_far = instant.is_none_or(|instant| !(2..9999).contains(&chrono::Datelike::year(&instant)));
    if is_far && !precise && seconds.abs() < 7e16 {
        return Err(Fault::unsupported("a time before the year 2 or after 9998"));
    }
    let instant = in_range(instant)?;
    let (moment, zone) = match (utc.flag_or(false)?, local.at(instant)) {
        (true, _) => (
            DateTime { local: instant.naive_utc(), offset: Some(Utc.fix()) },
            if precise { "UTC" } else { "GMT" }.into(),
        ),
        (false, found) if precise => (DateTime { offset: None, ..found?.0 }, String::new()),
        (false, found) => found?,
    };
    // The C library has no field for microseconds, and leaves the letters as they are.
    let format = if precise {
        format.into()
    } else {
        format.split("%%").map(|part| part.replace("%f", "%%f")).collect::<Vec<_>>().join("%%")
    };
    Ok(local.strftime(&moment, &format, Some(&zone))?.into())
}

/// The pattern for one directive of `strptime`.
fn field_pattern(letter: char) -> Outcome<String> {
    let names =
        |names: &[&str], most: usize| Vec::from_iter(names.iter().map(|name| &name[..most.min(name.len())])).join("|");
    let pattern = match letter {
        'Y' => r"\d{4}",
        'y' => r"\d\d",
        'm' | 'I' => "1[0-2]|0?[1-9]",
        'd' => r"3[01]|[12]\d|[0 ]?[1-9]",
        'H' => r"2[0-3]|[01]?\d",
        'M' => r"[0-5]?\d",
        'S' => r"6[01]|[0-5]?\d",
        'f' => r"\d{1,6}",
        'j' => r"36[0-6]|3[0-5]\d|[12]\d\d|0?[1-9]\d|0{0,2}[1-9]",
        'w' => "[0-6]",
        'u' => "[1-7]",
        'p' => "am|pm",
        'z' => r"[+-]\d\d:?[0-5]\d(?::?[0-5]\d)?|(?-i:Z)",
        'Z' => "utc|gmt",
        'b' => &names(&MONTHS, 3),
        'B' => &names(&MONTHS, usize::MAX),
        'a' => &names(&DAYS, 3),
        'A' => &names(&DAYS, usize::MAX),
        '%' => return Ok("%".into()),
        'c' | 'x' | 'X' | 'U' | 'W' | 'G' | 'V' => return Err(Fault::unsupported(format!("%{letter} in to_datetime"))),
        _ => bail!("%{letter} is not a field of a time"),
    };
    Ok(format!("(?P<{letter}>{pattern})"))
}

fn to_datetime(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (written, format) = (value.expect_str()?, args.bind(["format"])?[0].str_or("%Y-%m-%d %H:%M:%S")?);
    let (mut source, mut chars) = (String::from("(?i)"), format.chars());
    while let Some(c) = chars.next() {
        match c {
            '%' => source += &field_pattern(chars.next().unwrap_or(' '))?,
            _ if !python::is_space(c) => source += &python::regex::escape(&c.to_string()),
            _ if !source.ends_with(r"\s+") => source += r"\s+",
            _ => {}
        }
    }
    let pattern = fixed_pattern(&source)?;
    let found = pattern.match_start(written)?.filter(|found| found.as_str().len() == written.len());
    let found =
        found.ok_or_else(|| Fault::error(format!("the text is not a time in the format '{format}'")).about(value))?;
    let field = |letter: &str| found.group(pattern.group_named(letter)?);
    let number = |letter| field(letter)?.trim().parse::<u32>().ok();
    let year =
        number("Y").or(number("y").map(|short| short + if short <= 68 { 2000 } else { 1900 })).unwrap_or(1900) as i32;
    let named_month = field("b")
        .or(field("B"))
        .and_then(|name| MONTHS.iter().position(|month| month.starts_with(&name.to_lowercase())));
    let date = match number("j") {
        Some(day) => NaiveDate::from_yo_opt(year, 1).map(|first| first + TimeDelta::days(i64::from(day) - 1)),
        None => NaiveDate::from_ymd_opt(
            year,
            number("m").or(named_month.map(|at| at as u32 + 1)).unwrap_or(1),
            number("d").unwrap_or(1),
        ),
    };
    let afternoon = field("p").is_some_and(|half| half.eq_ignore_ascii_case("pm"));
    let hour = number("H").or(number("I").map(|hour| hour % 12 + if afternoon { 12 } else { 0 })).unwrap_or(0);
    let microsecond = field("f").and_then(|digits| format!("{digits:0<6}").parse().ok()).unwrap_or(0);
    let local = date
        .and_then(|date| date.and_hms_micro_opt(hour, number("M").unwrap_or(0), number("S").unwrap_or(0), microsecond));
    let offset = field("z")
        .map(|written| parse_offset(written).ok_or_else(|| Fault::error("the offset is out of range")))
        .transpose()?;
    Ok(DateTime { local: in_range(local)?, offset }.into())
}

fn parse_offset(written: &str) -> Option<FixedOffset> {
    let digits = format!("{:0<6}", written[1..].replace(':', ""));
    let seconds =
        [0, 2, 4].iter().try_fold(0, |total, &at| Some(total * 60 + digits.get(at..at + 2)?.parse::<i32>().ok()?))?;
    FixedOffset::east_opt(if written.starts_with('-') { -seconds } else { seconds })
}
