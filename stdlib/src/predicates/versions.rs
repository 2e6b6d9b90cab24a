//! The `version` test, and the ways to read a version.

use std::cmp::Ordering;

use crate::prelude::*;

pub const TESTS: Table = &[entry(
    "version version_compare",
    version,
    "It stands in a given order to another version: loose, strict, semantic or PEP 440.",
)];

/// The numbers, lower-case words and other runs that a loose version is made of, without its dots.
pub fn loose_parts(mut rest: &str) -> impl Iterator<Item = Value> {
    let class = |c: char| (c.is_ascii_digit(), c.is_ascii_lowercase(), c == '.');
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches('.');
        let first = class(rest.chars().next()?);
        let (part, later) = rest.split_at(rest.find(|c| class(c) != first).unwrap_or(rest.len()));
        rest = later;
        Some(first.0.then(|| python::parse_int(part, 10)).flatten().unwrap_or_else(|| part.into()))
    })
}

fn compare_loose(left: &str, right: &str) -> Outcome<Ordering> {
    let (mut left, mut right) = (loose_parts(left), loose_parts(right));
    loop {
        match (left.next(), right.next()) {
            (Some(left), Some(right)) if left == right => {}
            (Some(left), Some(right)) => {
                let order = left
                    .compare(&right)
                    .map_err(|_| Fault::type_error("one version has a number where the other has text"))?;
                return Ok(order.unwrap_or(Ordering::Equal));
            }
            (left, right) => return Ok(left.is_some().cmp(&right.is_some())),
        }
    }
}

/// Two or three numbers, and perhaps `a` or `b` with a number, which comes before the release itself.
fn parse_strict(text: &str) -> Option<([u64; 3], char, u64)> {
    let number = |digits: &str| digits.parse::<u64>().ok().filter(|_| !digits.starts_with('+'));
    let (release, rest) = text.split_at(text.find(['a', 'b']).unwrap_or(text.len()));
    let numbers = match release.split('.').map(number).collect::<Option<Vec<_>>>()?[..] {
        [major, minor] => [major, minor, 0],
        [major, minor, patch] => [major, minor, patch],
        _ => return None,
    };
    rest.chars().next().map_or(Some((numbers, 'z', 0)), |stage| Some((numbers, stage, number(&rest[1..])?)))
}

fn version(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [other, operator, strict, scheme] = args.bind(["version", "operator", "strict", "version_type"])?;
    absent_if(!context.dialect().version_takes_type(), &[scheme])?;
    let other = other.required("version")?;
    if strict.given().and(scheme.given()).is_some() {
        bail!("strict and version_type cannot go together");
    }
    let (left, right) = (decoded_text(value)?, decoded_text(other)?);
    let refuses_false = context.dialect().version_refuses_false_values();
    if left.is_empty() || right.is_empty() || (refuses_false && !(value.truthy()? && other.truthy()?)) {
        bail!("a version to compare is empty");
    }
    let holds = match operator.str_or("eq")? {
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        "<" | "lt" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        other => bail!("'{other}' is not an operator for versions"),
    };
    fn by<T: Ord>(sides: [&str; 2], parse: impl Fn(&str) -> Option<T>) -> Option<Ordering> {
        Some(parse(sides[0])?.cmp(&parse(sides[1])?))
    }
    let (sides, scheme) =
        ([&**left, &**right], if strict.flag_or(false)? { "strict" } else { scheme.if_truthy()?.str_or("loose")? });
    let order = match scheme {
        "loose" => Some(compare_loose(&left, &right)?),
        "strict" => by(sides, parse_strict),
        "semver" | "semantic" => by(sides, |text| {
            semver::Version::parse(text).ok().map(|found| (found.major, found.minor, found.patch, found.pre))
        }),
        "pep440" if context.dialect().version_takes_pep440() => {
            by(sides, |text| text.parse::<pep440_rs::Version>().ok())
        }
        other => bail!("'{other}' is not a version_type"),
    };
    Ok(holds(order.ok_or_else(|| Fault::error(format!("a version is not of the type {scheme}")).about(value))?).into())
}
