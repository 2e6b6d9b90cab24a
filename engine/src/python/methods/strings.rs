//! The methods of `str` and `bytes`.

use unicode_general_category::{GeneralCategory as Category, get_general_category};

use super::{exactly, not_mirrored, positional};
use crate::builtin::Args;
use crate::python::format::format_fields;
use crate::python::sequence::bound;
use crate::python::{codec, is_identifier, is_space, ops, text};
use crate::value::{Fault, ListKind, Map, Mark, Outcome, Text, Value, is_printable};
use crate::{bail, limits};

fn optional_str(value: Option<&Value>) -> Outcome<Option<&str>> {
    value.filter(|value| !value.is_none()).map(Value::expect_str).transpose()
}

fn separator(value: &Value) -> Outcome<&str> {
    Some(value.expect_str()?).filter(|text| !text.is_empty()).ok_or_else(|| Fault::error("the separator is empty"))
}

pub(super) fn of_str(text: &Text, name: &str, args: Args) -> Outcome {
    let like = |result: &str| text::like(text, result);
    if let Some(result) = without_arguments(text, name) {
        let [] = exactly(args)?;
        return Ok(result);
    }
    Ok(match name {
        "strip" | "lstrip" | "rstrip" => {
            let ([], [chars]) = positional(args)?;
            let chars = optional_str(chars)?;
            let stripped = |c| chars.map_or_else(|| is_space(c), |chars| chars.contains(c));
            let rest = if name == "rstrip" { text } else { text.trim_start_matches(stripped) };
            like(if name == "lstrip" { rest } else { rest.trim_end_matches(stripped) })
        }
        "split" | "rsplit" => split(text, name == "rsplit", args)?.into_iter().map(like).collect(),
        "splitlines" => {
            let [keep] = args.bind(["keepends"])?;
            text::split_lines(text, keep.map_or(Ok(false), Value::truthy)?).map(like).collect()
        }
        "startswith" | "endswith" | "find" | "rfind" | "index" | "rindex" | "count" => search(text, name, args)?,
        "replace" => {
            let ([old, new], [count]) = positional(args)?;
            like(&text::replace(text, old.expect_str()?, new.expect_str()?, count.map_or(Ok(-1), Value::expect_int)?)?)
        }
        "join" => like(&text::join(text, exactly::<1>(args)?[0].iterate()?.iter().map(Value::expect_str))?),
        "format" => like(&format_fields(text, args)?),
        "format_map" => {
            let entries = exactly::<1>(args)?[0].expect_dict()?.entries()?.iter();
            let named: Vec<_> =
                entries.filter_map(|(key, value)| Some((key.as_str()?.into(), value.clone()))).collect();
            like(&format_fields(text, Args { positional: &[], named: &named })?)
        }
        "partition" | "rpartition" => {
            let between = separator(exactly::<1>(args)?[0])?;
            let (found, otherwise) = match name {
                "partition" => (text.split_once(between), [text, "", ""]),
                _ => (text.rsplit_once(between), ["", "", text]),
            };
            Value::tuple(found.map_or(otherwise, |(before, after)| [before, between, after]).map(like).into())
        }
        "removeprefix" => like(text.strip_prefix(exactly::<1>(args)?[0].expect_str()?).unwrap_or(text)),
        "removesuffix" => like(text.strip_suffix(exactly::<1>(args)?[0].expect_str()?).unwrap_or(text)),
        "center" | "ljust" | "rjust" => {
            let ([width], [fill]) = positional(args)?;
            let width = width.expect_int()?;
            let fill =
                fill.map_or(Ok(' '), |fill| fill.expect_str()?.parse().map_err(|_| fill.mismatch("one character")))?;
            like(&match name {
                "center" => text::center(text, width, fill)?,
                _ => text::pad(text, width, fill, |missing| if name == "rjust" { missing } else { 0 })?,
            })
        }
        "zfill" => {
            let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
            let width = exactly::<1>(args)?[0].expect_int()?.saturating_sub(sign.len() as i64);
            like(&(sign.to_owned() + &text::pad(digits, width, '0', |missing| missing)?))
        }
        "expandtabs" => like(&expand_tabs(text, args.bind(["tabsize"])?[0].map_or(Ok(8), Value::expect_int)?)?),
        "encode" => {
            let (encoding, errors) = codec_arguments(args)?;
            Value::Bytes(codec::encode(text, encoding, errors)?.into())
        }
        "maketrans" => translation_table(args)?,
        "translate" => like(&translate(text, exactly::<1>(args)?[0])?),
        _ => return Err(not_mirrored("str", name)),
    })
}

fn without_arguments(text: &Text, name: &str) -> Option<Value> {
    let all = |holds: fn(char) -> bool| Value::Bool(!text.is_empty() && text.chars().all(holds));
    Some(match name {
        "lower" => text::like(text, text.to_lowercase()),
        "upper" => text::like(text, text.to_uppercase()),
        "capitalize" => text::like(text, text::capitalize(text)),
        "title" => text::like(text, text::title(text)),
        "casefold" => text::like(text, text.to_uppercase().chars().flat_map(char::to_lowercase).collect::<String>()),
        "swapcase" => {
            let swap =
                |c: char| if c.is_uppercase() { c.to_lowercase().to_string() } else { c.to_uppercase().to_string() };
            text::like(text, text.chars().map(swap).collect::<String>())
        }
        "isalpha" => all(is_letter),
        "isalnum" => all(|c| is_letter(c) || c.is_numeric()),
        "isdecimal" => all(is_decimal),
        "isdigit" => all(|c| is_decimal(c) || matches!(c, '²' | '³' | '¹' | '⁰' | '⁴'..='⁹' | '₀'..='₉' | '①'..='⑨')),
        "isnumeric" => all(char::is_numeric),
        "isspace" => all(is_space),
        "isascii" => text.is_ascii().into(),
        "isprintable" => text.chars().all(is_printable).into(),
        "isidentifier" => is_identifier(text).into(),
        "islower" => text::is_lower(text).into(),
        "isupper" => text::is_upper(text).into(),
        "istitle" => (text.contains(text::is_cased) && text::title(text) == text.as_str()).into(),
        _ => return None,
    })
}

fn is_letter(c: char) -> bool {
    use Category::*;
    matches!(
        get_general_category(c),
        UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter
    )
}

fn is_decimal(c: char) -> bool {
    get_general_category(c) == Category::DecimalNumber
}

fn split<'a>(text: &'a str, from_right: bool, args: Args) -> Outcome<Vec<&'a str>> {
    let [between, most] = args.bind(["sep", "maxsplit"])?;
    let most = usize::try_from(most.map_or(Ok(-1), Value::expect_int)?).unwrap_or(usize::MAX - 1);
    let most = most.min(limits::VALUE_WEIGHT.most);
    let mut parts = Vec::new();
    match between.filter(|between| !between.is_none()).map(separator).transpose()? {
        Some(between) if from_right => parts.extend(text.rsplitn(most + 1, between)),
        Some(between) => parts.extend(text.splitn(most + 1, between)),
        None => {
            let mut rest = text;
            loop {
                rest = if from_right { rest.trim_end_matches(is_space) } else { rest.trim_start_matches(is_space) };
                let cut = match from_right {
                    true => rest.rsplit_once(is_space).map(|(rest, word)| (word, rest)),
                    false => rest.split_once(is_space),
                };
                let Some((word, later)) = cut.filter(|_| parts.len() < most) else { break };
                parts.push(word);
                rest = later;
            }
            parts.extend(Some(rest).filter(|rest| !rest.is_empty()));
        }
    }
    limits::VALUE_WEIGHT.check(parts.len())?;
    if from_right {
        parts.reverse();
    }
    Ok(parts)
}

/// The part between two character positions and where it starts, or `None` if the start is past the end.
fn window<'a>(text: &'a str, start: Option<&Value>, end: Option<&Value>) -> Outcome<Option<(usize, &'a str)>> {
    if start.is_none() {
        return Ok(Some((0, text)));
    }
    let length = text.chars().count() as i64;
    let place = |given: Option<&Value>, default| {
        let at = given.map(bound).transpose()?.flatten().unwrap_or(default);
        Outcome::Ok(if at < 0 { (at + length).max(0) } else { at } as usize)
    };
    let (start, end) = (place(start, 0)?, place(end, length)?.min(length as usize));
    let byte = |at| text.char_indices().nth(at).map_or(text.len(), |(byte, _)| byte);
    Ok((start <= end).then(|| (start, &text[byte(start)..byte(end)])))
}

fn search(text: &str, name: &str, args: Args) -> Outcome {
    let ([wanted], [start, end]) = positional(args)?;
    let window = window(text, start, end)?;
    if name.ends_with("swith") {
        let tuple = wanted.as_list().filter(|list| list.kind() == ListKind::Tuple);
        for option in tuple.map_or(std::slice::from_ref(wanted), |tuple| tuple.members()) {
            let option = option.expect_str()?;
            if window.is_some_and(
                |(_, part)| if name == "startswith" { part.starts_with(option) } else { part.ends_with(option) },
            ) {
                return Ok(true.into());
            }
        }
        return Ok(false.into());
    }
    let part_wanted = wanted.expect_str()?;
    if name == "count" {
        return Ok(window.map_or(0, |(_, part)| part.matches(part_wanted).count()).into());
    }
    let found = window.and_then(|(start, part)| {
        let at = if name.starts_with('r') { part.rfind(part_wanted) } else { part.find(part_wanted) }?;
        Some(start + part[..at].chars().count())
    });
    match found {
        None if name.ends_with("index") => Err(Fault::error("the substring is not found").about(wanted)),
        found => Ok(found.map_or(Value::Int(-1), Value::from)),
    }
}

fn expand_tabs(text: &str, size: i64) -> Outcome<String> {
    let size = usize::try_from(size).unwrap_or(0);
    limits::TEXT_BYTES.check(text.matches('\t').count().saturating_mul(size))?;
    let (mut out, mut column) = (String::new(), 0);
    for c in text.chars() {
        let (c, count) = if c == '\t' { (' ', size - column % size.max(1)) } else { (c, 1) };
        out.extend(std::iter::repeat_n(c, count));
        column = if matches!(c, '\n' | '\r') { 0 } else { column + count };
    }
    Ok(out)
}

fn translation_table(args: Args) -> Outcome {
    let ([from], [to, deleted]) = positional(args)?;
    let code = |c: char| Value::Int(c as i64);
    let Some(to) = to else {
        let key = |key: &Value| match key.as_str() {
            Some(text) => text.parse().map(code).map_err(|_| key.mismatch("one character")),
            None => key.expect_int().map(Value::Int),
        };
        let entries = from.expect_dict()?.entries()?.iter().map(|(from, to)| Ok((key(from)?, to.clone())));
        return Ok(entries.collect::<Outcome<Map>>()?.into());
    };
    let (from, to, deleted) = (from.expect_str()?, to.expect_str()?, deleted.map_or(Ok(""), Value::expect_str)?);
    if from.chars().count() != to.chars().count() {
        bail!("maketrans needs two strings of one length");
    }
    let replaced = from.chars().map(code).zip(to.chars().map(code));
    Ok(Value::dict(replaced.chain(deleted.chars().map(|c| (code(c), Value::None)))))
}

fn translate(text: &str, table: &Value) -> Outcome<String> {
    if !super::has_method(table, "__getitem__") && !text.is_empty() {
        return Err(table.mismatch("a translation table"));
    }
    let translated = text.chars().map(|c| match ops::subscript(table, &Value::Int(c as i64))? {
        None => Ok(c.into()),
        Some(Value::None) => Ok(String::new()),
        Some(Value::Str(text)) => Ok(text.to_string()),
        Some(code) => {
            let c = u32::try_from(code.expect_int()?).ok().and_then(char::from_u32);
            c.map(String::from).ok_or_else(|| code.mismatch("a character's number"))
        }
    });
    text::join("", translated)
}

fn codec_arguments(args: Args<'_>) -> Outcome<(&str, &str)> {
    let [encoding, errors] = args.bind(["encoding", "errors"])?;
    Ok((encoding.map_or(Ok("utf-8"), Value::expect_str)?, errors.map_or(Ok("strict"), Value::expect_str)?))
}

/// On ASCII, the methods of bytes are those of text.
pub(super) fn of_bytes(bytes: &[u8], name: &str, args: Args) -> Outcome {
    let as_text = |bytes: &[u8]| {
        let text = str::from_utf8(bytes).ok().filter(|text| text.is_ascii());
        text.map(|text| Text::new(text, Mark::Plain)).ok_or_else(|| not_mirrored("bytes", name))
    };
    match name {
        "decode" => {
            let (encoding, errors) = codec_arguments(args)?;
            return Ok(codec::decode(bytes, encoding, errors)?.into());
        }
        "hex" if args.all().next().is_none() => {
            return Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into());
        }
        "hex" | "fromhex" | "maketrans" | "translate" => return Err(not_mirrored("bytes", name)),
        _ if !args.named.is_empty() => return Err(not_mirrored("bytes", name)),
        _ => {}
    }
    let argument = |value: &Value| match value {
        Value::Bytes(bytes) => as_text(bytes).map(Value::Str),
        Value::Str(_) => Err(value.mismatch("bytes")),
        other => Ok(other.clone()),
    };
    let arguments = args.positional.iter().map(|value| argument(&value.try_map_children(argument)?));
    let result = of_str(&as_text(bytes)?, name, Args::of(&arguments.collect::<Outcome<Vec<_>>>()?))?;
    Ok(result
        .map_leaves(&|leaf| leaf.as_str().map_or_else(|| leaf.clone(), |text| Value::Bytes(text.as_bytes().into()))))
}
