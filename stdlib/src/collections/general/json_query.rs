//! `json_query`: the jmespath crate parses, and this module evaluates, since dicts here keep their order.

use std::cell::RefCell;
use std::rc::Rc;

use jmespath::ast::{Ast, Comparator};
use playsim_engine::yaml::from_json;
use rustc_hash::FxHashMap;

use super::jmespath_functions;
use crate::filters::dictionaries::opened;
use crate::prelude::*;

pub const FILTERS: Table =
    &[entry("json_query", json_query, "What a JMESPath expression selects.")
        .accepting(LOOSE.union(Accepts::UNDEFINED))];

const MOST_CACHED: usize = 1024;
const OPERATORS: limits::Limit = limits::Limit { what: "operators in one JMESPath expression", most: 300 };

struct Query {
    tree: Ast,
    /// In the tree, a literal is a position in this list.
    literals: Vec<Value>,
}

/// Takes the literals out first, because Python also reads one that is not JSON, such as `` `web` ``, as text.
fn parse(source: &str) -> Outcome<Query> {
    let (mut numbered, mut literals, mut copied) = (String::new(), Vec::new(), 0);
    for quoted in fixed_pattern(r#"(?s)"(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'|`((?:[^`\\]|\\.)*)`"#)?.find_iter(source) {
        let quoted = quoted?;
        let literal = match (quoted.group(1), quoted.group(2).map(|json| json.replace("\\`", "`"))) {
            (Some(raw), _) => raw.replace("\\'", "'").into(),
            (_, Some(json)) => from_json(&json).or_else(|_| from_json(&format!("\"{}\"", json.trim_start())))?,
            _ => continue,
        };
        numbered += &format!("{}`{}`", &source[copied..quoted.range().start], literals.len());
        literals.push(literal);
        copied = quoted.range().end;
    }
    numbered += &source[copied..];
    // The parser and the evaluator recurse once for each of these.
    OPERATORS.check(numbered.matches(['(', '[', '{', '!', '&', '|', '.', '*', '<', '>', '=']).count())?;
    let tree = jmespath::parse(&numbered)
        .map_err(|error| Fault::error(format!("bad JMESPath expression: {}", error.reason)))?;
    Ok(Query { tree, literals })
}

fn json_query(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    thread_local! {
        static PARSED: RefCell<FxHashMap<String, Rc<Query>>> = RefCell::default();
    }
    unless_intercepted(context, value)?;
    let kind = value.as_list().map(List::kind);
    if matches!(kind, Some(ListKind::DictKeys | ListKind::DictValues | ListKind::DictItems | ListKind::Range { .. })) {
        return Err(Fault::unsupported(
            "json_query of a range, or of the keys, values or items of a dict, without `| list`",
        ));
    }
    let source = one_argument(args, "expr")?.expect_str()?;
    let query = PARSED.with_borrow_mut(|parsed| {
        if !parsed.contains_key(source) {
            if parsed.len() == MOST_CACHED {
                parsed.clear();
            }
            parsed.insert(source.into(), Rc::new(parse(source)?));
        }
        Outcome::Ok(parsed[source].clone())
    })?;
    let trips = context.dialect().builtins_trip_on_items();
    Search { context, literals: &query.literals }.eval(&query.tree, value).map_err(|fault| match fault {
        Fault::Undefined(_) if trips => as_own_error(fault),
        Fault::Undefined(_) if !value.is_undefined() => Fault::unsupported("json_query of an undefined member"),
        other => other,
    })
}

pub struct Search<'a> {
    pub context: &'a mut dyn Context,
    literals: &'a [Value],
}

/// Unlike Python, JMESPath takes zero for true.
fn is_true(value: &Value) -> Outcome<bool> {
    Ok(matches!(value, Value::Int(_) | Value::Float(_)) || value.truthy()?)
}

fn list(value: &Value) -> Outcome<Option<&List>> {
    if value.is_undefined() { Ok(None) } else { value.known().map(as_plain_list) }
}

impl Search<'_> {
    pub fn eval(&mut self, node: &Ast, current: &Value) -> Outcome {
        let optional = |at: &Option<i32>| at.map_or(Value::None, |at| Value::Int(at.into()));
        Ok(match node {
            Ast::Identity { .. } => current.clone(),
            Ast::Literal { value, .. } => {
                value.as_number().and_then(|at| self.literals.get(at as usize)).cloned().unwrap_or_default()
            }
            Ast::Field { name, .. } => match current.known()? {
                Value::View(_) => Some(self.context.item(current, &name.as_str().into())?)
                    .filter(|found| !found.is_undefined())
                    .unwrap_or_default(),
                Value::Dict(_) => python::methods::call(current, "get", Args::of(&[name.as_str().into()]))?,
                _ => Value::None,
            },
            Ast::Subexpr { lhs, rhs, .. } => {
                let left = self.eval(lhs, current)?;
                self.eval(rhs, &left)?
            }
            Ast::Index { .. } | Ast::Slice { .. } if list(current)?.is_none() => Value::None,
            Ast::Index { idx, .. } => ops::subscript(current, &Value::Int((*idx).into()))?.unwrap_or_default(),
            Ast::Slice { start, stop, step, .. } => {
                ops::slice(current, &optional(start), &optional(stop), &Value::Int((*step).into()))?
            }
            Ast::Projection { lhs, rhs, .. } => {
                let base = self.eval(lhs, current)?;
                let Some(base) = list(&base)? else { return Ok(Value::None) };
                let mut found = Vec::new();
                for item in base.members() {
                    found.extend(Some(self.eval(rhs, item)?.known()?.clone()).filter(|value| !value.is_none()));
                }
                base.with_items(found).into()
            }
            Ast::Condition { predicate, then, .. } => {
                if is_true(&self.eval(predicate, current)?)? {
                    self.eval(then, current)?
                } else {
                    Value::None
                }
            }
            Ast::ObjectValues { node, .. } => {
                let base = self.eval(node, current)?;
                opened(self.context, base.known()?)?
                    .as_dict()
                    .map_or(Ok(Value::None), |dict| Outcome::Ok(dict.entries()?.values().cloned().collect()))?
            }
            Ast::Flatten { node, .. } => {
                let base = self.eval(node, current)?;
                let Some(outer) = list(&base)? else { return Ok(Value::None) };
                let mut flat = Vec::new();
                for item in outer.members() {
                    flat.extend_from_slice(list(item)?.map_or(std::slice::from_ref(item), List::members));
                }
                limits::LIST_ITEMS.check(flat.len())?;
                list_of(ListKind::List, flat, outer.is_ordered() && outer.members().iter().all(is_ordered))
            }
            Ast::MultiList { .. } | Ast::MultiHash { .. } if current.known()?.is_none() => Value::None,
            Ast::MultiList { elements, .. } => {
                elements.iter().map(|element| local(self.eval(element, current))).collect::<Outcome>()?
            }
            Ast::MultiHash { elements, .. } => {
                let entries =
                    elements.iter().map(|pair| Ok((pair.key.as_str().into(), local(self.eval(&pair.value, current))?)));
                entries.collect::<Outcome<Map>>()?.into()
            }
            Ast::Not { node, .. } => (!is_true(&self.eval(node, current)?)?).into(),
            Ast::And { lhs, rhs, .. } | Ast::Or { lhs, rhs, .. } => {
                let left = self.eval(lhs, current)?;
                if is_true(&left)? == matches!(node, Ast::Or { .. }) { left } else { self.eval(rhs, current)? }
            }
            Ast::Comparison { comparator, lhs, rhs, .. } => {
                compare(comparator, &self.eval(lhs, current)?, &self.eval(rhs, current)?)?
            }
            Ast::Function { name, args, .. } => jmespath_functions::call(self, name, args, current)?,
            Ast::Expref { .. } => {
                return Err(Fault::type_error("a JMESPath &expression stands where a value is needed"));
            }
        })
    }
}

fn compare(comparator: &Comparator, left: &Value, right: &Value) -> Outcome {
    let is_flag = |value: &Value| matches!(value, Value::Bool(_));
    if let Comparator::Equal | Comparator::NotEqual = comparator {
        return Ok(
            ((left.equals(right)? && is_flag(left) == is_flag(right)) == (*comparator == Comparator::Equal)).into()
        );
    }
    let has_order = |value: &Value| value.as_str().is_some() || (value.as_float().is_some() && !is_flag(value));
    if !(has_order(left.known()?) && has_order(right.known()?)) {
        return Ok(Value::None);
    }
    Ok(Value::Bool(left.compare(right)?.is_some_and(|order| match comparator {
        Comparator::LessThan => order.is_lt(),
        Comparator::LessThanEqual => order.is_le(),
        Comparator::GreaterThan => order.is_gt(),
        _ => order.is_ge(),
    })))
}
