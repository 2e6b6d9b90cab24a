//! Filters that choose between values, or say what a value is.

use playsim_engine::value::View;

use crate::prelude::*;

pub const FILTERS: Table = &[
    jinja("default d", default, "The value, or another if it is undefined.").accepting(Accepts::all()),
    entry("mandatory", mandatory, "The value, or an error if it is undefined.").accepting(Accepts::all()),
    entry("ternary", ternary, "One of two values, by the truth of a third.").accepting(Accepts::all()),
    entry("bool", to_bool, "True for `yes`, `on`, `true` and `1`.").accepting(LOOSE),
    entry("type_debug", type_debug, "The name of the value's Python type.")
        .accepting(Accepts::all().difference(Accepts::UNKNOWN)),
    jinja("attr", attr, "An attribute, and never an item, by its name.").accepting(LOOSE),
];

fn default(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [fallback, if_false] = args.bind(["default_value", "boolean"])?;
    if let Some(flag) =
        if_false.filter(|flag| context.dialect().default_checks_its_flag() && !matches!(flag, Value::Bool(_)))
    {
        return Err(flag.mismatch("true or false"));
    }
    or_fallback(value, &fallback.cloned().unwrap_or_else(|| "".into()), if_false.flag_or(false)?)
}

fn or_fallback(value: &Value, fallback: &Value, if_false: bool) -> Outcome {
    match value {
        Value::Undefined(missing) if missing.deferred.is_none() => Ok(fallback.clone()),
        Value::Unknown(unknown) if !unknown.candidates.is_empty() => {
            let options = unknown.candidates.iter().map(|option| local(or_fallback(option, fallback, if_false)));
            Ok(Value::one_of(&unknown.cause, options.collect::<Outcome<Vec<_>>>()?))
        }
        Value::Unknown(unknown) if unknown.may_be_undefined || if_false => {
            Ok(Value::one_of(&unknown.cause, [unknown.defined(), fallback.clone()]))
        }
        _ if if_false && !value.truthy()? => Ok(fallback.clone()),
        _ => Ok(value.clone()),
    }
}

fn mandatory(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    match (value, args.bind(["msg"])?[0].given()) {
        (Value::Undefined(missing), None) => {
            Err(Fault::error(playsim_engine::message!("a mandatory value is missing: {}", missing.message)))
        }
        (Value::Undefined(_), Some(message)) => Err(Fault::error(message.to_text()?)),
        (Value::Unknown(unknown), _) if unknown.may_be_undefined => Ok(unknown.defined()),
        _ => Ok(value.clone()),
    }
}

fn ternary(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [if_true, if_false, if_none] = args.bind(["true_val", "false_val", "none_val"])?;
    let (if_true, if_false) = (if_true.required("true_val")?, if_false.required("false_val")?);
    if let (Value::None, Some(if_none)) = (value, if_none.given()) {
        return Ok(if_none.clone());
    }
    match value.truthy() {
        Ok(truth) => Ok(if truth { if_true } else { if_false }.clone()),
        Err(Fault::Unknown(unknown)) => {
            Ok(Value::one_of(&unknown.cause, [if_true, if_false].into_iter().chain(if_none.given()).cloned()))
        }
        Err(fault) => Err(fault),
    }
}

fn to_bool(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    Ok(Value::Bool(match value {
        Value::None if !context.dialect().bool_of_none_is_false() => return Ok(Value::None),
        Value::Str(text) => ["true", "yes", "on", "1"].iter().any(|word| text.eq_ignore_ascii_case(word)),
        _ => value.as_float() == Some(1.0),
    }))
}

fn type_debug(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    let classic = context.dialect().builtins_see_undefined();
    Ok(Value::from(match value {
        Value::Str(text) => match text.mark() {
            Mark::Markup => "Markup",
            Mark::Address => "IPAddress",
            Mark::Yaml if classic => "AnsibleUnicode",
            Mark::Unsafe if classic => "AnsibleUnsafeText",
            Mark::Native if classic && !context.dialect().has_jinja2_2_filters() => "NativeJinjaText",
            _ => "str",
        },
        Value::Undefined(_) if classic => "AnsibleUndefined",
        Value::Undefined(missing) if missing.deferred.is_some() => "CapturedExceptionMarker",
        Value::Undefined(_) => "UndefinedMarker",
        Value::Omit if classic => "str",
        Value::Omit => "_OmitType",
        Value::View(View::AllHosts) => "HostVars",
        Value::View(View::Host(_)) => "HostVarsVars",
        Value::List(list) if list.is_group() => {
            if classic {
                "_GroupTuple"
            } else {
                "GroupTuple"
            }
        }
        Value::List(list) if list.kind() == ListKind::Generator => {
            return Err(Fault::unsupported("the type of an iterator"));
        }
        Value::Object(_) => return Err(Fault::unsupported("the type of a function or another object")),
        other => other.type_name(),
    }))
}

fn attr(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    context.attribute(value, one_argument(args, "name")?.expect_str()?)
}
