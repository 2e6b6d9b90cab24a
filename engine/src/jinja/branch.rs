//! Code that runs under an unknown condition, or an unknown number of times.

use std::sync::Arc;

use super::ast::{Stmt, Target};
use super::evaluator::{Evaluator, Flags};
use super::finish::is_plain_text;
use super::output::Output;
use super::statement::Flow;
use crate::value::{Cause, CauseKind, ErrorKind, Fault, Outcome, Types, Unknown, Value};

/// A loop whose state still grows after this many rounds is taken to change everything.
const MOST_ROUNDS: usize = 8;

/// Statements, and the output that they print to.
pub(super) type Body<'b, 'a> = &'b mut dyn FnMut(&mut Evaluator<'a>, &mut Output) -> Outcome<Flow>;

/// Whether the fault says nothing about one branch, and so ends them all.
fn ends_all(fault: &Fault) -> bool {
    matches!(fault, Fault::Unknown(_)) || matches!(fault, Fault::Error(error) if error.kind == ErrorKind::Limit)
}

impl<'a> Evaluator<'a> {
    fn under<T>(&mut self, cause: &Arc<Cause>, run: impl FnOnce(&mut Self) -> T) -> T {
        self.render.conditions.push(cause.clone());
        let outcome = run(self);
        self.render.conditions.pop();
        outcome
    }

    /// Evaluates what Ansible reaches only if `cause` turns out one way. A failure there is not certain, nor is a change.
    pub(super) fn perhaps(&mut self, cause: &Arc<Cause>, evaluate: &mut dyn FnMut(&mut Self) -> Outcome) -> Outcome {
        let before = self.state_without_names();
        let outcome = self.under(cause, evaluate);
        if let Err(Fault::Undefined(_)) = outcome {
            self.may_be_undefined(cause);
        }
        let value = outcome.or_else(|fault| self.failure_as_value(fault))?;
        self.join_changes(&before, &before, cause, false)?;
        Ok(value)
    }

    /// One candidate of a result, for a way on which it fails.
    pub(super) fn failure_as_value(&mut self, fault: Fault) -> Outcome {
        if ends_all(&fault) {
            return Err(fault);
        }
        self.flags |= Flags::MAY_FAIL;
        Ok(self.undefined_value(fault))
    }

    /// Runs one of two bodies, where `cause` decides which. What follows holds for each that does not fail.
    pub(super) fn run_either(
        &mut self,
        cause: &Arc<Cause>,
        bodies: [Body<'_, 'a>; 2],
        output: &mut Output,
    ) -> Outcome<Flow> {
        let (start, mut ends, mut failures) = (self.state(), Vec::new(), Vec::new());
        for body in bodies {
            self.restore(start.clone());
            let mut printed = output.continued();
            match self.under(cause, |this| body(this, &mut printed)) {
                Ok(flow) => ends.push((flow, printed, self.state())),
                Err(fault) if ends_all(&fault) => return Err(fault),
                Err(fault) => failures.push(fault),
            }
        }
        let Some((mut flow, mut printed, state)) = ends.pop() else {
            // `default` catches one kind of failure and not the other.
            let is_alike =
                matches!(failures[..], [Fault::Error(_), Fault::Error(_)] | [Fault::Undefined(_), Fault::Undefined(_)]);
            return Err(if is_alike { failures.remove(0) } else { Fault::unknown(cause.clone()) });
        };
        self.restore(state);
        match ends.pop() {
            Some((other_flow, other_printed, other)) => {
                self.join_names(&other, cause)?;
                self.join_changes(&other, &start, cause, false)?;
                flow = self.join_flows(other_flow, flow, cause);
                printed = join_outputs(other_printed, printed, cause);
            }
            None => self.may_have_failed(cause, &mut printed),
        }
        self.append(printed, output)?;
        Ok(flow)
    }

    pub(super) fn run_maybe(&mut self, cause: &Arc<Cause>, body: Body<'_, 'a>, output: &mut Output) -> Outcome<Flow> {
        self.run_either(cause, [body, &mut |_, _| Ok(Flow::Next)], output)
    }

    /// Runs a body any number of times, by running it until the state allows all that it can do. It prints one gap.
    pub(super) fn run_repeatedly(
        &mut self,
        cause: &Arc<Cause>,
        body: Body<'_, 'a>,
        output: &mut Output,
    ) -> Outcome<Flow> {
        let (mut flow, mut all) = (Flow::Next, Output::default());
        let (mut prints, mut prints_text, mut keeps_type) = (false, false, false);
        for round in 0..=MOST_ROUNDS {
            self.step()?;
            if round == MOST_ROUNDS {
                self.forget_changes(cause);
            }
            let (before, mut printed) = (self.state(), Output::default());
            match self.under(cause, |this| body(this, &mut printed)) {
                Ok(ended) => flow = self.join_flows(flow, ended, cause),
                Err(fault) if ends_all(&fault) => return Err(fault),
                Err(_) => {
                    self.restore(before);
                    self.may_have_failed(cause, &mut all);
                    break;
                }
            }
            if let Some(value) = printed.take_value() {
                prints = true;
                prints_text |= value.as_str() != Some("");
                keeps_type |= !is_plain_text(&value);
                printed.may_be_undefined = printed.may_be_undefined.or(value.may_be_undefined().cloned());
            }
            all.may_be_undefined = all.may_be_undefined.or(printed.may_be_undefined);
            if !self.join_changes(&before, &before, cause, round > 0)? {
                break;
            }
        }
        let types = if keeps_type { Types::all() } else { Types::STR };
        all.only = prints.then(|| if prints_text { Value::of_type(cause, types) } else { "".into() });
        all.may_be_empty = prints.then(|| cause.clone());
        self.append(all, output)?;
        Ok(flow)
    }

    fn may_have_failed(&mut self, cause: &Arc<Cause>, output: &mut Output) {
        self.may_be_undefined(cause);
        output.may_be_undefined.get_or_insert_with(|| cause.clone());
    }

    fn join_flows(&mut self, one: Flow, other: Flow, cause: &Arc<Cause>) -> Flow {
        if one == other {
            return one;
        }
        self.render.leaves_if = Some(cause.clone());
        if [one, other].iter().any(|flow| matches!(flow, Flow::Break | Flow::MayBreak)) {
            Flow::MayBreak
        } else {
            Flow::MayContinue
        }
    }

    fn append(&mut self, mut printed: Output, output: &mut Output) -> Outcome<()> {
        output.may_be_undefined = output.may_be_undefined.take().or(printed.may_be_undefined.take());
        printed.take_value().map_or(Ok(()), |value| self.push_maybe(value, printed.may_be_empty, output))
    }

    /// Goes on after a statement that could not be followed, and that may have printed and changed anything.
    pub(super) fn skip_over(&mut self, statement: &Stmt, unknown: Arc<Unknown>, output: &mut Output) -> Outcome<()> {
        let (cause, anything) = (unknown.cause.clone(), Value::Unknown(unknown.or_undefined()));
        match statement {
            // Such a corner may leave the whole template as it is written.
            _ if cause.kind == CauseKind::Unsupported => return Err(Fault::Unknown(unknown)),
            Stmt::Emit(_) | Stmt::Include { .. } | Stmt::CallBlock { .. } => {
                self.push_maybe(anything, Some(cause.clone()), output)?
            }
            Stmt::Set { target: Target::Name(name), .. } => self.render.assign(*name, anything),
            Stmt::Do(_) | Stmt::Resolve(_) | Stmt::Set { target: Target::Attribute(..), .. } => {}
            _ => return Err(Fault::Unknown(unknown)),
        }
        self.forget_changes(&cause);
        self.may_have_failed(&cause, output);
        Ok(())
    }

    /// Runs a macro, a loop or a file that can call itself. If an unknown decides how often, it is not followed.
    pub(super) fn recursing<T>(&mut self, address: usize, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let Some(cause) = self.render.conditions.last() else { return run(self) };
        let depth = self.render.conditions.len();
        if self.render.uncertain_calls.iter().any(|&(callee, entered_at)| callee == address && entered_at < depth) {
            return Err(Fault::unknown(cause.clone()));
        }
        self.render.uncertain_calls.push((address, depth));
        let outcome = run(self);
        self.render.uncertain_calls.pop();
        outcome
    }
}

fn join_outputs(mut one: Output, mut other: Output, cause: &Arc<Cause>) -> Output {
    let values: Vec<_> = one.take_value().into_iter().chain(other.take_value()).collect();
    let may_be_empty = (values.len() == 1).then(|| cause.clone());
    one.may_be_empty = may_be_empty.or(one.may_be_empty).or(other.may_be_empty);
    one.may_be_undefined = one.may_be_undefined.or(other.may_be_undefined);
    one.only = (!values.is_empty()).then(|| Value::either(cause, values));
    one
}
