//! Reuse of expressions that go through many hosts, such as `groups.all | map('extract', hostvars, 'ip')`.
//!
//! Inside a template that differs for each host, one of those would make the task quadratic.

use std::sync::Arc;

use super::ast::{Argument, Expr, ExprKind, Program};
use super::evaluator::{Evaluator, Flags};
use super::scope::Owner;
use crate::value::{Cause, Contents, Name, Outcome, Value, View};

const HOST_LISTS: [&str; 6] =
    ["groups", "hostvars", "ansible_play_hosts", "ansible_play_hosts_all", "ansible_play_batch", "play_hosts"];
const CONSTANT_TIME: [&str; 8] = ["first", "last", "length", "count", "default", "d", "defined", "undefined"];
/// For one expression. If its variables take more values than this, they differ too much.
const MOST_KEPT: usize = 16;

pub(super) struct Sweep {
    /// Keeps the expression's address from being reused.
    _program: Option<Arc<Program>>,
    inputs: Vec<Value>,
    outcome: Outcome,
    flags: Flags,
    undefined_if: Option<Arc<Cause>>,
    read_unsafe: bool,
    read_secret: bool,
}

/// Collects the variables of an expression, and tells whether it has a filter that takes a whole list.
fn survey(expr: &Expr, names: &mut Vec<Name>) -> Option<bool> {
    fn arguments(args: &[Argument]) -> impl Iterator<Item = &Expr> {
        args.iter().map(
            |(Argument::Positional(expr)
             | Argument::Named(_, expr)
             | Argument::Splat(expr)
             | Argument::NamedSplat(expr))| expr,
        )
    }
    let children: Vec<&Expr> = match &expr.kind {
        ExprKind::Const(_) => Vec::new(),
        ExprKind::Var(name) => {
            names.extend(Some(*name).filter(|name| !names.contains(name)));
            Vec::new()
        }
        ExprKind::Attribute(base, _) => vec![base],
        ExprKind::Item(left, right) | ExprKind::Binary(_, left, right) => vec![left, right],
        ExprKind::Apply { input, args, .. } | ExprKind::Call(input, args) => {
            [&**input].into_iter().chain(arguments(args)).collect()
        }
        ExprKind::List(items) | ExprKind::Tuple(items) => items.iter().collect(),
        // The others may leave a variable unread.
        _ => return None,
    };
    let own = matches!(&expr.kind, ExprKind::Apply { callee, .. } if !CONSTANT_TIME.contains(&callee.name.as_str()));
    children.into_iter().try_fold(own, |is_long, child| Some(survey(child, names)? | is_long))
}

/// The variables of an expression, if it is worth keeping.
pub(super) fn variables_of(expr: &Expr) -> Option<Vec<Name>> {
    let mut names = Vec::new();
    (survey(expr, &mut names)? && names.iter().any(|name| HOST_LISTS.contains(&name.as_str()))).then_some(names)
}

fn is_same(one: &Value, other: &Value) -> bool {
    (one.address().is_some() && one.address() == other.address()) || (one.parts() < 64 && one.identical(other))
}

impl Evaluator<'_> {
    pub(super) fn sweeping(
        &mut self,
        expr: &Expr,
        names: &[Name],
        evaluate: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let address = std::ptr::from_ref(expr) as usize;
        let is_plain =
            self.owner == Owner::Task && self.trace.is_none() && !self.render.mutates && !self.render.renders_constants;
        if !is_plain
            || self.memo.is_disabled()
            || self.memo.sweeps.get(&address).is_some_and(|kept| kept.len() == MOST_KEPT)
        {
            return evaluate(self);
        }
        let mut inputs = Vec::new();
        for &name in names {
            // It is the same for every host of a task, and costly to build.
            let is_hidden = || self.render.local(name).is_some() || self.has_custom_overlay();
            if name == crate::name!("groups") && !is_hidden() && self.scope.member(self.owner, name, "all").is_some() {
                continue;
            }
            match self.variable(name).map(|variable| variable.value) {
                Ok(value @ Value::View(View::AllHosts)) => inputs.push(value),
                Ok(value)
                    if !value.holds(Contents::TEMPLATE | Contents::OBJECT | Contents::VIEW | Contents::UNDEFINED) =>
                {
                    inputs.push(value)
                }
                _ => return evaluate(self),
            }
        }
        let fits = |kept: &&Sweep| {
            kept.inputs.len() == inputs.len() && kept.inputs.iter().zip(&inputs).all(|(one, other)| is_same(one, other))
        };
        if let Some(kept) = self.memo.sweeps.get(&address).and_then(|kept| kept.iter().find(fits)) {
            self.flags |= kept.flags;
            self.render.read_unsafe |= kept.read_unsafe;
            self.render.read_secret |= kept.read_secret;
            let (outcome, undefined_if) = (kept.outcome.clone(), kept.undefined_if.clone());
            self.pass_on(undefined_if);
            return outcome;
        }
        let (spoilt, flags) = (self.memo.spoilt(), std::mem::take(&mut self.flags));
        let marks = (std::mem::take(&mut self.render.read_unsafe), std::mem::take(&mut self.render.read_secret));
        let (outcome, undefined_if) = self.watching_definedness(evaluate);
        self.pass_on(undefined_if.clone());
        if self.memo.spoilt() == spoilt && !outcome.as_ref().is_ok_and(|value| value.holds(Contents::OBJECT)) {
            let (read_unsafe, read_secret, _program) =
                (self.render.read_unsafe, self.render.read_secret, self.render.program.clone());
            let sweep = Sweep {
                _program,
                inputs,
                outcome: outcome.clone(),
                flags: self.flags,
                undefined_if,
                read_unsafe,
                read_secret,
            };
            self.memo.sweeps.entry(address).or_default().push(sweep);
        }
        self.flags |= flags;
        self.render.read_unsafe |= marks.0;
        self.render.read_secret |= marks.1;
        outcome
    }
}
