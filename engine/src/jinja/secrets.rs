//! Keeping secret marks as narrow as they were, and keeping secrets out of the names of unknowns.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::evaluator::Evaluator;
use crate::builtin::Args;
use crate::catalog;
use crate::value::{Cause, CauseKind, Contents, Outcome, Unknown, Value};

/// Filters and lookups whose result is made of members of their operands, as those are, or of none.
const REARRANGING: [&str; 27] = [
    "combine",
    "count",
    "dict",
    "dict2items",
    "dictsort",
    "difference",
    "first",
    "flatten",
    "flattened",
    "indexed_items",
    "intersect",
    "items",
    "last",
    "length",
    "list",
    "mandatory",
    "nested",
    "product",
    "rejectattr",
    "reverse",
    "selectattr",
    "sort",
    "subelements",
    "together",
    "union",
    "unique",
    "zip",
];

pub(super) fn only_rearranges(name: &str, args: Args) -> bool {
    let name = name.trim_start_matches("ansible.builtin.");
    // A number would pick a character of a secret.
    let is_key = |path: &str| !path.split('.').any(|key| key.parse::<i64>().is_ok());
    let picks_key = || args.positional.is_empty() && args.get("attribute").and_then(Value::as_str).is_some_and(is_key);
    REARRANGING.contains(&name) || (name == "map" && picks_key())
}

/// The secrets among the members of some lists and dicts.
#[derive(Default)]
pub(super) struct Members {
    known: FxHashSet<Value>,
    has_unknown: bool,
}

impl Members {
    /// `None` if there is none, or if an operand is itself a secret.
    fn of<'v>(operands: impl Iterator<Item = &'v Value>) -> Option<Self> {
        let mut members = Self::default();
        for operand in operands.filter(|operand| operand.holds(Contents::SECRET)) {
            matches!(operand, Value::List(_) | Value::Dict(_)).then(|| members.add(operand))??;
        }
        (members.has_unknown || !members.known.is_empty()).then_some(members)
    }

    /// `None` at a secret container, whose keys are secret too.
    fn add(&mut self, value: &Value) -> Option<()> {
        match value {
            _ if !value.holds(Contents::SECRET) => {}
            Value::List(list) => list.members().iter().try_for_each(|item| self.add(item))?,
            Value::Dict(dict) => dict.known().values().try_for_each(|item| self.add(item))?,
            secret => match secret.revealed() {
                Value::Unknown(_) => self.has_unknown = true,
                Value::List(_) | Value::Dict(_) => return None,
                plain => drop(self.known.insert(plain)),
            },
        }
        Some(())
    }

    fn mark(&self, result: &Value) -> Value {
        result.map_leaves(&|leaf| match leaf {
            Value::Unknown(_) if self.has_unknown => leaf.clone().secret(),
            Value::Unknown(_) => leaf.clone(),
            _ if self.known.contains(leaf) => leaf.clone().secret(),
            _ => leaf.clone(),
        })
    }
}

impl Evaluator<'_> {
    /// The secrets that an operation which only rearranges its operands can carry over, so that the names in a list
    /// of users stay readable beside their passwords. It is asked before the operands are opened.
    pub(super) fn secrets_to_carry<'v>(&self, operands: impl Iterator<Item = &'v Value>) -> Option<Members> {
        if self.render.read_secret || self.render.mutates { None } else { Members::of(operands) }
    }

    /// Runs it on the opened operands. The `members` are secret in its result, and nothing else becomes so.
    pub(super) fn carrying(&mut self, members: Option<Members>, run: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let Some(members) = members else { return run(self) };
        self.render.read_secret = false;
        match run(self) {
            Ok(result) if result.as_unknown().is_none() && !result.holds(Contents::UNDEFINED | Contents::OBJECT) => {
                Ok(members.mark(&result))
            }
            opaque => {
                self.render.read_secret = true;
                opaque
            }
        }
    }
}

/// For a value whose template, or whose key, is a secret. Then so is the name of the fact or lookup that it waits for.
pub(super) fn with_unnamed_unknowns(value: Value) -> Value {
    value.map_leaves_of(Contents::UNKNOWN, &|leaf| {
        let Value::Unknown(unknown) = leaf else { return leaf.clone() };
        let mut cause = Cause::clone(&unknown.cause);
        match &mut cause.kind {
            CauseKind::Fact(name) if !name.is_empty() && !catalog::is_setup_fact(name) => name.clear(),
            CauseKind::Lookup { term, .. } => term.withhold("*"),
            CauseKind::PythonPlugin(_) | CauseKind::Unsupported | CauseKind::Controller => {}
            _ => return leaf.clone(),
        }
        cause.description.withhold("something that a secret names");
        Value::Unknown(Arc::new(Unknown { cause: cause.into(), ..Unknown::clone(unknown) }))
    })
}
