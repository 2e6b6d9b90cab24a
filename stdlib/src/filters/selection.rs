//! Filters that apply a filter, a test or an attribute to each item.

use std::sync::Arc;

use playsim_engine::value::{ErrorKind, Undefined};

use crate::prelude::*;

/// The arguments go on to another builtin, which decides what to make of special ones.
const FORWARDS: Accepts = Accepts::all();

pub const FILTERS: Table = &[
    jinja("map", map, "Each item through a filter, or one attribute of each.").accepting(FORWARDS),
    jinja("select", |context, value, args| select(context, value, args, None, true), "The items that pass a test.")
        .accepting(FORWARDS),
    jinja("reject", |context, value, args| select(context, value, args, None, false), "The items that fail a test.")
        .accepting(FORWARDS),
    jinja(
        "selectattr",
        |context, value, args| select_by(context, value, args, true),
        "The items whose attribute passes a test.",
    )
    .accepting(FORWARDS),
    jinja(
        "rejectattr",
        |context, value, args| select_by(context, value, args, false),
        "The items whose attribute fails a test.",
    )
    .accepting(FORWARDS),
];

/// An `attribute` argument: keys separated by dots, where digits are an index.
#[derive(Default)]
pub struct Path(Vec<Value>);

impl Path {
    pub fn new(attribute: Option<&Value>) -> Self {
        let key = |part: &str| {
            part.parse::<usize>().ok().filter(|_| !part.starts_with('+')).map_or_else(|| part.into(), Value::from)
        };
        Self(match attribute.given() {
            Some(Value::Str(path)) => path.split('.').map(key).collect(),
            other => other.cloned().into_iter().collect(),
        })
    }

    pub fn get(&self, context: &mut dyn Context, item: &Value) -> Outcome {
        self.get_or(context, item, None)
    }

    pub fn get_or(&self, context: &mut dyn Context, item: &Value, default: Option<&Value>) -> Outcome {
        let mut reached = None;
        for key in &self.0 {
            reached = Some(match (local(context.item(reached.as_ref().unwrap_or(item), key))?, default) {
                (Value::Undefined(failed), Some(_)) if failed.deferred.is_some() => {
                    return Err(Fault::unsupported("the default of an attribute, for an item that has failed"));
                }
                (found @ (Value::Undefined(_) | Value::Unknown(_)), Some(default)) => {
                    context.call_filter("default", &found, Args::of(std::slice::from_ref(default)))?
                }
                (found, _) => found,
            });
        }
        Ok(reached.unwrap_or_else(|| item.clone()))
    }
}

/// The items to go through. Whatever is false has none, even null.
fn items<'a>(context: &mut dyn Context, value: &'a Value, args: Args) -> Outcome<std::borrow::Cow<'a, [Value]>> {
    args.all().try_for_each(|argument| unless_intercepted(context, argument).map(drop))?;
    match value {
        Value::View(_) => Ok(context.call_filter("list", value, Args::default())?.members()?.into_owned().into()),
        _ if value.truthy()? => value.members(),
        _ => Ok(Vec::new().into()),
    }
}

fn map(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let items = items(context, value, args)?;
    let mut mapped = Vec::with_capacity(items.len());
    match args.positional {
        _ if items.is_empty() => {}
        [] => {
            let [attribute, default] = args.bind(["attribute", "default"])?;
            let default = if context.dialect().has_jinja2_2_filters() { default.if_truthy()? } else { default.given() };
            let path = Path::new(Some(attribute.required("attribute")?));
            for item in items.iter() {
                mapped.push(path.get_or(context, item, default)?);
            }
        }
        [name, positional @ ..] => {
            let (name, defers) = (name.expect_str()?, context.dialect().builtins_trip_on_items());
            for item in items.iter() {
                mapped.push(match context.call_filter(name, item, Args { positional, named: args.named }) {
                    Err(Fault::Error(error))
                        if defers && !matches!(error.kind, ErrorKind::Limit | ErrorKind::Syntax) =>
                    {
                        Value::Undefined(Arc::new(Undefined {
                            deferred: Some(error.clone()),
                            ..Undefined::new(error.message.clone())
                        }))
                    }
                    Err(Fault::Undefined(missing)) if defers => Value::Undefined(missing),
                    outcome => local(outcome)?,
                });
            }
        }
    }
    Ok(generated(context, mapped, is_ordered(value)))
}

fn select_by(context: &mut dyn Context, value: &Value, args: Args, wanted: bool) -> Outcome {
    match args.positional {
        [attribute, positional @ ..] => {
            select(context, value, Args { positional, named: args.named }, Some(attribute), wanted)
        }
        [] if value.truthy()? => bail!("the attribute to test is missing"),
        [] => Ok(generated(context, Vec::new(), true)),
    }
}

fn select(context: &mut dyn Context, value: &Value, args: Args, attribute: Option<&Value>, wanted: bool) -> Outcome {
    let (path, mut kept) = (Path::new(attribute), Vec::new());
    for item in items(context, value, args)?.iter() {
        let mut verdict = path.get(context, item)?;
        if let [name, positional @ ..] = args.positional {
            verdict = context.call_test(name.expect_str()?, &verdict, Args { positional, named: args.named })?;
        }
        if verdict.truthy()? == wanted {
            kept.push(item.clone());
        }
    }
    Ok(generated(context, kept, is_ordered(value)))
}
