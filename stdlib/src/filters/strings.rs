//! Filters that change or cut text.

use python::methods;

use crate::prelude::*;

pub const FILTERS: Table = &[
    jinja("string", string, "The value as text."),
    jinja("lower", |_, value, args| converted(value, args, str::to_lowercase), "The text in lower case."),
    jinja("upper", |_, value, args| converted(value, args, str::to_uppercase), "The text in upper case."),
    jinja(
        "capitalize",
        |_, value, args| converted(value, args, text::capitalize),
        "The text with only its first letter in upper case.",
    ),
    jinja("title", title, "The text with each word capitalized."),
    jinja("trim", trim, "The text without blanks, or other characters, at its ends."),
    jinja("replace", replace, "The text with one part replaced by another."),
    jinja("format", format, "The text with its `%` fields filled in."),
    jinja("wordcount", wordcount, "The number of words."),
    entry("split", split, "The parts of a string between separators."),
    entry("quote", quote, "The text as one word for a POSIX shell."),
];

pub fn string(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    let text = soft_text(value)?;
    Ok(if text.mark() == Mark::Vault && !context.dialect().string_keeps_vaults() {
        text.marked(Mark::Plain)
    } else {
        text.into_owned()
    }
    .into())
}

fn converted(value: &Value, args: Args, convert: fn(&str) -> String) -> Outcome {
    no_arguments(args)?;
    let source = soft_text(value)?;
    Ok(text::like(&source, convert(&source)))
}

fn title(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    let capitalized = |word: &str| {
        let mut chars = word.chars();
        chars.next().into_iter().flat_map(char::to_uppercase).collect::<String>() + &chars.as_str().to_lowercase()
    };
    let ends_word = |c| python::is_space(c) || "-({[<".contains(c);
    Ok(value.to_text()?.split_inclusive(ends_word).map(capitalized).collect::<String>().into())
}

fn trim(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let chars = args.bind(["chars"])?[0].map_or(&[][..], std::slice::from_ref);
    methods::call(&soft_text(value)?.into_owned().into(), "strip", Args::of(chars))
}

fn replace(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [old, new, count] = args.bind(["old", "new", "count"])?;
    let (source, old, new) = (soft_text(value)?, old.required("old")?.to_text()?, new.required("new")?.to_text()?);
    Ok(Text::new(text::replace(&source, &old, &new, count.given().int_or(-1)?)?, source.mark().inherited()).into())
}

fn format(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let arguments = match (args.positional, args.named) {
        // Python gives the same string back, which is still trusted.
        ([], []) if matches!(value, Value::Str(text) if text.mark() == Mark::Trusted && !text.contains('%')) => {
            return Ok(value.clone());
        }
        (positional, []) => Value::tuple(positional.to_vec()),
        ([], named) => Value::dict(named.iter().cloned()),
        _ => bail!("the arguments go either by position or by name"),
    };
    python::format::percent(&*soft_text(value)?, &arguments)
}

fn wordcount(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    Ok(value
        .to_text()?
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .count()
        .into())
}

fn split(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    refuse_markup(value)?;
    methods::call(&value.expect_str()?.into(), "split", args)
}

fn quote(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    if value.is_none() && context.dialect().quote_of_none_is_empty() {
        return Ok("''".into());
    }
    let word = decoded_text(value)?;
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c)) {
        return Ok(word.into_owned().into());
    }
    Ok(format!("'{}'", text::replace(&word, "'", r#"'"'"'"#, -1)?).into())
}
