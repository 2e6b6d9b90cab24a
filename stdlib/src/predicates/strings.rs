//! Tests of text.

use crate::filters::urls::Url;
use crate::prelude::*;

pub const TESTS: Table = &[
    jinja(
        "lower",
        |_, value, args| no_arguments(args).and_then(|()| Ok(text::is_lower(&value.to_text()?).into())),
        "Its letters are in lower case.",
    ),
    jinja(
        "upper",
        |_, value, args| no_arguments(args).and_then(|()| Ok(text::is_upper(&value.to_text()?).into())),
        "Its letters are in upper case.",
    ),
    entry(
        "match",
        |context, value, args| matches(context, value, args.bind(OPTIONS)?, "match"),
        "A pattern matches its start.",
    ),
    entry(
        "search",
        |context, value, args| matches(context, value, args.bind(OPTIONS)?, "search"),
        "A pattern matches some part of it.",
    ),
    entry("regex", regex, "A pattern matches some part of it, its start or all of it."),
    entry(
        "uri",
        |_, value, args| Ok(with_scheme(value, args)?.is_some().into()),
        "It parses as a URI, of one of the given schemes.",
    ),
    entry("url", url, "It is a URI with a host, or a `file:` one.")
        .accepting(Accepts::UNDEFINED.union(Accepts::PARTIAL)),
    entry("urn", urn, "It is a URI of the scheme `urn`."),
    entry("vault_encrypted", vault_encrypted, "It is an inline vault.").accepting(LOOSE),
];

const OPTIONS: [&str; 3] = ["pattern", "ignorecase", "multiline"];

fn matches(
    context: &dyn Context,
    value: &Value,
    [source, ignorecase, multiline]: [Option<&Value>; 3],
    how: &str,
) -> Outcome {
    let (subject, pattern) = (decoded_text(value)?, pattern(context, source.str_or("")?, ignorecase, multiline)?);
    Ok(Value::Bool(match how {
        "search" => pattern.is_found_in(&subject)?,
        "match" => pattern.matches_start(&subject)?,
        "fullmatch" => pattern.matches_whole(&subject)?,
        "findall" if !context.dialect().tests_are_boolean() => pattern.is_found_in(&subject)?,
        _ => bail!("match_type is search, match or fullmatch, and not '{how}'"),
    }))
}

fn regex(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [source, ignorecase, multiline, how] = args.bind(["pattern", "ignorecase", "multiline", "match_type"])?;
    matches(context, value, [source, ignorecase, multiline], how.str_or("search")?)
}

fn with_scheme(value: &Value, args: Args) -> Outcome<Option<Url>> {
    let schemes = args.bind(["schemes"])?[0].if_truthy()?;
    // Python reads whatever is false as an empty URL.
    let parsed = caught(Some(value).if_truthy()?.str_or("").and_then(Url::parse))?;
    let (Some(url), Some(schemes)) = (&parsed, schemes) else { return Ok(parsed) };
    let listed = value.as_str().is_some() && caught(ops::contains(schemes, &url.scheme.as_str().into()))? == Some(true);
    Ok(parsed.filter(|_| listed))
}

fn url(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    if unless_intercepted(context, value)?.holds(Contents::UNDEFINED) {
        return Ok(false.into());
    }
    Ok(with_scheme(value, args)?.is_some_and(|url| !url.netloc.is_empty() || url.scheme == "file").into())
}

fn urn(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    Ok(with_scheme(value, Args::of(&[vec!["urn".into()].into()]))?.is_some().into())
}

fn vault_encrypted(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    Ok(matches!(value, Value::Str(text) if text.mark() == Mark::Vault).into())
}
