//! Statements: branches, loops, assignments and macros.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::ast::{Expr, ForLoop, MacroDef, Stmt, Target};
use super::call::Arguments;
use super::corners::is_constant;
use super::evaluator::Evaluator;
use super::locals::FrameId;
use super::objects::{self, Loop, Macro, Namespace};
use super::output::Output;
use crate::value::{Cause, Fault, Mark, Outcome, Truth, Value};
use crate::{bail, name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
}

/// Whether the statements do nothing but print.
fn only_print(statements: &[Stmt]) -> bool {
    statements.iter().all(|statement| match statement {
        Stmt::Text(_) | Stmt::Emit(_) => true,
        Stmt::If { then, otherwise, .. } => only_print(then) && only_print(otherwise),
        _ => false,
    })
}

impl Evaluator<'_> {
    pub(super) fn run_statements(&mut self, statements: &[Stmt], output: &mut Output) -> Outcome<Flow> {
        for statement in statements {
            let flow = self.run_statement(statement, output)?;
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// A template that extends another prints nothing itself.
    fn is_muted(&mut self) -> bool {
        self.render.existing_composition().is_some_and(|composition| composition.parent.is_some())
    }

    fn run_statement(&mut self, statement: &Stmt, output: &mut Output) -> Outcome<Flow> {
        match statement {
            Stmt::Text(_) | Stmt::Emit(_) | Stmt::Block { .. } if self.is_muted() => {}
            Stmt::Text(text) if output.is_text() => output.push_str(text)?,
            Stmt::Text(text) => self.push(text.clone().into(), output)?,
            Stmt::Emit(expr) => {
                let value = match self.eval(expr)? {
                    // A constant is folded into the text around it.
                    Value::Str(text) if text.mark() == Mark::Markup && is_constant(expr) => text.as_str().into(),
                    value => value,
                };
                self.emit(value, output).map_err(|fault| fault.located(self.location_of(expr)))?;
            }
            Stmt::Do(expr) => drop(self.eval(expr)?),
            Stmt::If { test, then, otherwise } => match self.truth_of(test)? {
                Truth::True => return self.run_statements(then, output),
                Truth::False => return self.run_statements(otherwise, output),
                Truth::Maybe(cause) => self.run_either(&cause, [then, otherwise], output)?,
            },
            Stmt::For(each) if output.is_text() && self.is_self_contained(each) => {
                self.run_shared_loop(each, output)?
            }
            Stmt::For(each) => self.run_for(each, output)?,
            Stmt::Set { target, value } => {
                let value = self.eval(value)?;
                self.assign(target, value)?;
            }
            Stmt::Capture { target, filters, body } => {
                let value = self.capture(body, filters.as_ref())?;
                match target {
                    Some(target) => self.assign(target, value)?,
                    None => self.emit(value, output)?,
                }
            }
            Stmt::With { bindings, body } => {
                let values = bindings.iter().map(|(_, value)| self.eval(value)).collect::<Outcome<Vec<_>>>()?;
                return self.in_frame(Some(self.render.current_frame()), |this| {
                    bindings.iter().zip(values).try_for_each(|((target, _), value)| this.assign(target, value))?;
                    this.run_statements(body, output)
                });
            }
            Stmt::Macro(definition) => {
                let declared = self.declare(definition);
                self.render.assign(definition.name, declared);
            }
            Stmt::CallBlock { call, caller } => {
                let super::ast::ExprKind::Call(function, arguments) = &call.kind else {
                    bail!("a call block needs a call")
                };
                let caller = self.declare(caller);
                let value = self.eval_call(function, arguments, Some(caller))?;
                self.emit(value, output)?;
            }
            Stmt::Block { name, scoped } => self.run_block(*name, 0, *scoped, output)?,
            Stmt::Extends(name) => self.extend(name)?,
            Stmt::Include { name, ignore_missing, with_context } => {
                self.include(name, *ignore_missing, *with_context, output)?
            }
            Stmt::Import { name, bind, with_context } => self.import(name, bind, *with_context)?,
            Stmt::Break => return Ok(Flow::Break),
            Stmt::Continue => return Ok(Flow::Continue),
            Stmt::Unsupported(what) => return Err(Fault::unsupported(what)),
        }
        Ok(Flow::Next)
    }

    pub(super) fn run_for(&mut self, each: &Arc<ForLoop>, output: &mut Output) -> Outcome<()> {
        let (source, frame) = (self.eval(&each.source)?, self.render.current_frame());
        self.run_loop(each, source, frame, 0, output).map_err(|fault| fault.located(self.location_of(&each.source)))
    }

    /// An `if` on an unknown. Branches that only print give two candidates; any other makes the template unknown.
    fn run_either(&mut self, cause: &Arc<Cause>, branches: [&[Stmt]; 2], output: &mut Output) -> Outcome<()> {
        if !branches.iter().all(|branch| only_print(branch)) {
            return Err(Fault::unknown(cause.clone()));
        }
        let mut options = Vec::new();
        for branch in branches {
            options.push(self.perhaps(cause, &mut |this| {
                let mut printed = Output::default();
                this.run_statements(branch, &mut printed)?;
                match printed.only.take() {
                    Some(only) => Ok(only),
                    None if printed.is_empty() && this.dialect.native_results() => Ok(Value::None),
                    None => Ok(printed.into_text()),
                }
            })?);
        }
        // Whether anything is printed here decides whether a value beside it keeps its type.
        if options.iter().any(Value::is_none) {
            return Err(Fault::unknown(cause.clone()));
        }
        self.emit(Value::one_of(cause, options), output)
    }

    pub(super) fn in_frame<T>(
        &mut self,
        parent: Option<FrameId>,
        run: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        let back_to = self.render.open_frame(parent);
        let outcome = run(self);
        self.render.close_frame(back_to);
        outcome
    }

    pub(super) fn assign(&mut self, target: &Target, value: Value) -> Outcome<()> {
        match target {
            Target::Name(name) => self.render.assign(*name, value),
            Target::Attribute(name, attribute) => {
                if let Some(cause) = &self.render.uncertain {
                    return Err(Fault::unknown(cause.clone()));
                }
                let holder = self.variable(*name)?.value;
                let namespace = if let Value::Object(object) = &holder { objects::downcast(object) } else { None };
                let Some(Namespace(entries)) = namespace else {
                    bail!("'{name}' is no namespace, so its attributes cannot be set")
                };
                entries.lock().insert(attribute.clone(), value);
            }
            Target::Unpack(targets) => {
                let value = self.open_secret(value);
                let value = self.current(value);
                let parts = value.iterate()?;
                if parts.len() != targets.len() {
                    bail!("cannot unpack {} values into {} names", parts.len(), targets.len());
                }
                targets.iter().zip(parts.iter()).try_for_each(|(target, part)| self.assign(target, part.clone()))?;
            }
        }
        Ok(())
    }

    fn capture(&mut self, body: &[Stmt], filters: Option<&Expr>) -> Outcome {
        let value = self.printed_by(Some(self.render.current_frame()), |this, output| {
            this.run_statements(body, output).map(drop)
        })?;
        let Some(filters) = filters else { return Ok(value) };
        self.render.composition().captured = value;
        self.eval(filters)
    }

    /// What `run` prints, in a frame of its own, as a value.
    pub(super) fn printed_by(
        &mut self,
        parent: Option<FrameId>,
        run: impl FnOnce(&mut Self, &mut Output) -> Outcome<()>,
    ) -> Outcome {
        let extended = self.render.existing_composition().and_then(|composition| composition.parent.take());
        let mut output = Output::default();
        let outcome = self.nested(|this| this.in_frame(parent, |this| run(this, &mut output)));
        if extended.is_some() {
            self.render.composition().parent = extended;
        }
        outcome.and_then(|()| self.finish_block(output))
    }

    pub(super) fn loop_items(&mut self, each: &ForLoop, source: Value, frame: FrameId) -> Outcome<Vec<Value>> {
        let source = self.open_secret(source);
        objects::check_generator(&source)?;
        let source = match objects::blank_as_text(self.current(source)) {
            Value::View(view) => self.open_view(view)?,
            other => other,
        };
        let mut items = source.iterate()?.into_owned();
        if let Some(filter) = &each.filter {
            for item in std::mem::take(&mut items) {
                self.step()?;
                let test =
                    |this: &mut Self| this.assign(&each.target, item.clone()).and_then(|()| this.truth_of(filter));
                match self.in_frame(Some(frame), test)? {
                    Truth::True => items.push(item),
                    Truth::False => {}
                    Truth::Maybe(cause) => return Err(Fault::unknown(cause)),
                }
            }
        }
        Ok(items)
    }

    fn run_loop(
        &mut self,
        each: &Arc<ForLoop>,
        source: Value,
        frame: FrameId,
        depth: usize,
        output: &mut Output,
    ) -> Outcome<()> {
        let items = self.loop_items(each, source, frame)?;
        if items.is_empty() {
            return self.in_frame(Some(frame), |this| this.run_statements(&each.otherwise, output)).map(drop);
        }
        let (index, last_changed) = (AtomicUsize::new(0), Mutex::new(None));
        let state = Arc::new(Loop { definition: each.clone(), frame, items, depth, index, last_changed });
        for (index, item) in state.items.iter().enumerate() {
            self.step()?;
            state.index.store(index, Ordering::Relaxed);
            let flow = self.in_frame(Some(frame), |this| {
                if each.uses_loop {
                    this.render.assign(name!("loop"), Value::Object(state.clone()));
                }
                this.assign(&each.target, item.clone())?;
                this.run_statements(&each.body, output)
            })?;
            if flow == Flow::Break {
                break;
            }
        }
        Ok(())
    }

    /// `loop(items)`
    pub(super) fn call_loop(&mut self, outer: &Loop, items: Value) -> Outcome {
        if !outer.definition.recursive {
            bail!("loop() needs a loop that is marked recursive");
        }
        let run = |this: &mut Self, output: &mut Output| {
            this.run_loop(&outer.definition, items, outer.frame, outer.depth + 1, output)
        };
        self.printed_by(Some(outer.frame), run)
    }

    fn declare(&mut self, definition: &Arc<MacroDef>) -> Value {
        let (program, location) = (self.render.program.clone(), self.render.location);
        objects::value(Macro { definition: definition.clone(), program, location, frame: self.render.pin_frame() })
    }

    pub(super) fn call_macro(&mut self, declared: &Macro, arguments: Arguments) -> Outcome {
        self.as_program(declared.program.clone(), declared.location, |this| {
            this.printed_by(Some(declared.frame), |this, output| {
                this.bind_parameters(&declared.definition, arguments)?;
                this.run_statements(&declared.definition.body, output).map(drop)
            })
        })
    }

    fn bind_parameters(&mut self, definition: &MacroDef, arguments: Arguments) -> Outcome<()> {
        let (mut positional, mut named) = (arguments.positional.into_iter(), arguments.named);
        let mut take_named =
            |wanted: &str| named.iter().position(|(name, _)| name == wanted).map(|at| named.remove(at).1);
        let caller =
            take_named("caller").unwrap_or_else(|| Value::undefined("the macro was not called from a call block"));
        self.render.assign(name!("caller"), caller);
        for (name, default) in &definition.parameters {
            let value = match (positional.next().or_else(|| take_named(name.as_str())), default) {
                (Some(given), _) => given,
                (None, Some(default)) => self.eval(default)?,
                (None, None) => Value::undefined(format!("the macro's parameter '{name}' was not given")),
            };
            self.render.assign(*name, value);
        }
        let (surplus, macro_name) = (positional.collect::<Vec<_>>(), definition.name);
        if definition.takes_varargs {
            self.render.assign(name!("varargs"), Value::tuple(surplus));
        } else if !surplus.is_empty() {
            bail!("the macro '{macro_name}' takes at most {} arguments", definition.parameters.len());
        }
        if definition.takes_kwargs {
            self.render.assign(name!("kwargs"), Value::dict(named));
        } else if let Some((name, _)) = named.first() {
            bail!("the macro '{macro_name}' takes no argument '{name}'");
        }
        Ok(())
    }
}
