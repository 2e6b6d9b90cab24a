//! Tests of what a value is.

use playsim_engine::builtin::PluginKind;
use playsim_engine::value::Truth;

use crate::prelude::*;

/// A type shows in any value that is not itself unknown.
const SHALLOW: Accepts = Accepts::all().difference(Accepts::UNKNOWN);

macro_rules! type_test {
    ($name:literal, $pattern:pat, $about:literal) => {
        jinja($name, |context, value, args| is(context, value, args, matches!(value, $pattern)), $about)
            .accepting(SHALLOW)
    };
}

pub const TESTS: Table = &[
    jinja("defined", |_, value, args| Ok(defined(value, args)?.into()), "It has a value.").accepting(Accepts::all()),
    jinja("undefined", |_, value, args| Ok((!defined(value, args)?).into()), "It has no value.")
        .accepting(Accepts::all()),
    type_test!("none", Value::None, "It is null."),
    type_test!("boolean", Value::Bool(_), "It is true or false."),
    type_test!("true", Value::Bool(true), "It is true itself."),
    type_test!("false", Value::Bool(false), "It is false itself."),
    type_test!("integer", Value::Int(_) | Value::BigInt(_), "It is an integer, and not a boolean."),
    type_test!("float", Value::Float(_), "It is a float."),
    type_test!(
        "number",
        Value::Bool(_) | Value::Int(_) | Value::BigInt(_) | Value::Float(_),
        "It is a number or a boolean."
    ),
    type_test!("mapping", Value::Dict(_) | Value::View(_), "It is a dict."),
    jinja("string", |context, value, args| is(context, value, args, is_text(context, value)), "It is text.")
        .accepting(SHALLOW),
    jinja("sequence", sequence, "It has a length and items: a list, a dict or text.").accepting(SHALLOW),
    jinja("iterable", iterable, "A loop can go over it.").accepting(LOOSE).accepting(Accepts::VIEW),
    jinja("callable", callable, "It is a function, a method or a macro.").accepting(SHALLOW),
    jinja("escaped", escaped, "It is text that is marked safe for HTML.").accepting(SHALLOW),
    jinja("sameas", sameas, "It is the very same object.").accepting(SHALLOW),
    jinja(
        "filter",
        |context, value, args| names_plugin(context, value, args, PluginKind::Filter),
        "It names a filter.",
    ),
    jinja("test", |context, value, args| names_plugin(context, value, args, PluginKind::Test), "It names a test."),
];

fn is(context: &dyn Context, value: &Value, args: Args, verdict: bool) -> Outcome {
    unless_intercepted(context, value)?;
    no_arguments(args).map(|()| verdict.into())
}

fn defined(value: &Value, args: Args) -> Outcome<Truth> {
    no_arguments(args)?;
    Ok(match value {
        Value::Undefined(missing) if missing.deferred.is_some() => return Err(Fault::Undefined(missing.clone())),
        Value::Unknown(unknown) if unknown.may_be_undefined => Truth::Maybe(unknown.cause.clone()),
        _ => (!value.is_undefined()).into(),
    })
}

/// `omit` is a string in the releases that have no type for it.
fn is_text(context: &dyn Context, value: &Value) -> bool {
    value.as_str().is_some() || (matches!(value, Value::Omit) && context.dialect().builtins_see_undefined())
}

fn is_container(context: &dyn Context, value: &Value) -> bool {
    is_text(context, value) || matches!(value, Value::Bytes(_) | Value::Dict(_) | Value::View(_))
}

fn sequence(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    is(context, value, args, is_container(context, value) || as_sequence(value).is_some())
}

fn iterable(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    is(context, value, args, is_container(context, value) || value.as_list().is_some())
}

fn callable(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let is_data = |name: &str| ["namespace", "cycler"].contains(&name.to_lowercase().as_str());
    is(
        context,
        value,
        args,
        value.is_undefined() || matches!(value, Value::Object(object) if !is_data(object.type_name())),
    )
}

fn escaped(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    is(context, value, args, value.is_undefined() || matches!(value, Value::Str(text) if text.mark() == Mark::Markup))
}

fn sameas(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (value, other) =
        (unless_intercepted(context, value)?, unless_intercepted(context, one_argument(args, "other")?)?);
    match value {
        _ if value.type_name() != other.type_name() => Ok(false.into()),
        Value::None | Value::Bool(_) | Value::Omit => Ok((value == other).into()),
        Value::Undefined(_) => Err(Fault::unsupported("whether two undefined values are one object")),
        _ if !value.equals(other)? => Ok(false.into()),
        _ => Err(Fault::unsupported("whether two equal values are one object")),
    }
}

fn names_plugin(context: &mut dyn Context, value: &Value, args: Args, kind: PluginKind) -> Outcome {
    no_arguments(args)?;
    let exists = context.has_plugin(kind, value.expect_str()?)?;
    if !exists && context.dialect().builtins_see_undefined() {
        bail!("there is no {} called {value}", kind.name());
    }
    Ok(exists.into())
}
