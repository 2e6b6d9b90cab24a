//! The functions that every template can call.

use super::evaluator::Evaluator;
use super::objects::{self, Cycler, Joiner, Namespace};
use crate::builtin::Args;
use crate::dialect::Dialect;
use crate::python::set_item;
use crate::value::{Cause, CauseKind, Contents, Dict, Fault, List, ListKind, Name, OMIT_PLACEHOLDER, Outcome, Value};
use crate::{bail, limits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Global {
    Range,
    Dict,
    Namespace,
    Cycler,
    Joiner,
    Lipsum,
    Lookup,
    Query,
    Now,
    Undef,
}

pub fn find(name: Name, dialect: Dialect) -> Option<Value> {
    Some(objects::value(match name.as_str() {
        "omit" if dialect.omit_is_text() => return Some(OMIT_PLACEHOLDER.into()),
        "omit" => return Some(Value::Omit),
        "range" => Global::Range,
        "dict" => Global::Dict,
        "namespace" => Global::Namespace,
        "cycler" => Global::Cycler,
        "joiner" => Global::Joiner,
        "lipsum" => Global::Lipsum,
        "lookup" => Global::Lookup,
        "query" | "q" => Global::Query,
        "now" => Global::Now,
        "undef" if dialect.undef_function() => Global::Undef,
        _ => return None,
    }))
}

/// Whether templates know the name without any variable.
pub fn is_global(name: Name) -> bool {
    name.as_str() == "self" || find(name, Dialect::NEWEST).is_some()
}

fn range(args: Args) -> Outcome {
    let bounds = args.positional.iter().map(Value::expect_int).collect::<Outcome<Vec<_>>>()?;
    let (start, stop, step) = match (bounds.as_slice(), args.named) {
        (&[stop], []) => (0, stop, 1),
        (&[start, stop], []) => (start, stop, 1),
        (&[_, _, 0], []) => bail!("the step of a range cannot be zero"),
        (&[start, stop, step], []) => (start, stop, step),
        _ => return Err(Fault::type_error("range takes one to three integers")),
    };
    let (distance, stride) =
        ((i128::from(stop) - i128::from(start)) * i128::from(step.signum()), i128::from(step).abs());
    let length = usize::try_from((distance + stride - 1).max(0) / stride).unwrap_or(usize::MAX);
    limits::LIST_ITEMS.check(length)?;
    crate::budget::spend(8 * length)?;
    let items = (0..length).map(|at| Value::Int(start.wrapping_add(step.wrapping_mul(at as i64))));
    Ok(List::new(ListKind::Range { start, stop, step }, items.collect()).into())
}

fn dict(args: Args) -> Outcome<Dict> {
    let mut dict = match args.positional {
        [] => Dict::default(),
        [Value::Dict(entries)] => Dict::clone(entries),
        [pairs] => {
            let entry = |pair: &Value| match &*pair.iterate()? {
                [key, value] => Ok((key.hashable()?.clone(), value.clone().written())),
                other => bail!("dict needs pairs, but got a sequence of {}", other.len()),
            };
            pairs.iterate()?.iter().map(entry).collect::<Outcome<_>>()?
        }
        _ => return Err(Fault::type_error("dict takes at most one positional argument")),
    };
    args.named.iter().for_each(|(name, value)| set_item(&mut dict, name.clone().into(), value.clone().written()));
    Ok(dict)
}

impl Evaluator<'_> {
    pub(super) fn call_global(&mut self, global: Global, args: Args) -> Outcome {
        match global {
            Global::Range => range(args),
            Global::Dict => match args.positional {
                [source @ Value::Dict(entries)] if self.dialect.builtins_trip_on_items() => {
                    self.note_use_of_members(source);
                    entries.known().values().filter(|it| it.is_undefined()).try_for_each(|it| it.known().map(drop))?;
                    Ok(dict(args)?.into())
                }
                [pairs @ Value::List(_)]
                    if self.dialect.builtins_trip_on_items() && pairs.holds(Contents::UNDEFINED) =>
                {
                    Err(Fault::unsupported("dict of pairs with an undefined member"))
                }
                [view @ Value::View(_)] => Ok(dict(Args { positional: &[self.open_views(view)?], ..args })?.into()),
                _ => Ok(dict(args)?.into()),
            },
            Global::Namespace => Ok(objects::value(Namespace(self.attributes.add(dict(args)?)))),
            Global::Cycler if args.positional.is_empty() => bail!("a cycler needs at least one item"),
            Global::Cycler => {
                let identity = self.attributes.add([("pos", Value::Int(0))].into_iter().collect());
                Ok(objects::value(Cycler { items: args.positional.to_vec(), identity }))
            }
            Global::Joiner => {
                let [separator] = args.bind(["sep"])?;
                let separator = separator.cloned().unwrap_or_else(|| ", ".into());
                let identity = self.attributes.add([("used", false.into())].into_iter().collect());
                Ok(objects::value(Joiner { separator, identity }))
            }
            Global::Lipsum => Err(Fault::unknown(Cause::new(CauseKind::Random, "the random text of lipsum"))),
            Global::Now => Err(Fault::unknown(Cause::new(CauseKind::Clock, "the time of the run"))),
            Global::Lookup | Global::Query => self.call_lookup(args, global == Global::Query),
            Global::Undef => match args.bind(["hint"])? {
                [Some(hint)] if hint.truthy()? => Ok(Value::undefined(hint.to_text()?)),
                _ => Ok(Value::undefined("a mandatory variable has not been given a value")),
            },
        }
    }
}
