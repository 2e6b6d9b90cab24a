//! Reuse of what a `for` loop prints, inside a template that as a whole differs from host to host.

use std::sync::Arc;

use super::ast::{ForLoop, Stmt, Target};
use super::evaluator::{Evaluator, Flags};
use super::loops::Rounds;
use super::output::Output;
use crate::value::{Mark, Object, Outcome, Value};

/// In one task. It bounds the memory where no item ever comes again.
const MOST_ROUNDS: usize = 200_000;

/// Keeps a loop's address from being reused while the memo knows it.
struct Kept(#[expect(dead_code, reason = "it is only held")] Arc<ForLoop>);

impl std::fmt::Debug for Kept {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.type_name())
    }
}

impl Object for Kept {
    fn type_name(&self) -> &'static str {
        "loop"
    }
}

/// Whether the statements do nothing that outlasts them but print.
fn only_print(statements: &[Stmt]) -> bool {
    statements.iter().all(|statement| match statement {
        Stmt::Text(_) | Stmt::Emit(_) | Stmt::Break | Stmt::Continue => true,
        Stmt::If { then, otherwise, .. } => only_print(then) && only_print(otherwise),
        Stmt::Resolve(_) => true,
        Stmt::For(each) => only_print(&each.body) && only_print(&each.otherwise),
        _ => false,
    })
}

fn leaves_early(statements: &[Stmt]) -> bool {
    statements.iter().any(|statement| match statement {
        Stmt::If { then, otherwise, .. } => leaves_early(then) || leaves_early(otherwise),
        other => matches!(other, Stmt::Break | Stmt::Continue),
    })
}

impl Evaluator<'_> {
    /// Whether the loop's text depends on nothing but Ansible's variables, which the memo keeps track of.
    pub(super) fn is_self_contained(&mut self, each: &ForLoop) -> bool {
        let is_plain = !self.render.mutates && !self.render.has_locals() && self.render.conditions.is_empty();
        is_plain
            && self.render.existing_composition().is_none()
            && only_print(&each.body)
            && only_print(&each.otherwise)
    }

    pub(super) fn run_shared_loop(&mut self, each: &Arc<ForLoop>, output: &mut Output) -> Outcome<()> {
        let address = Arc::as_ptr(each) as usize;
        let has_equal_rounds =
            !each.uses_loop && !each.recursive && !leaves_early(&each.body) && matches!(each.target, Target::Name(_));
        if has_equal_rounds && self.memo.has_given_up(address, self.owner) {
            return self.run_shared_rounds(each, output);
        }
        self.print_shared(
            address,
            || Value::Object(Arc::new(Kept(each.clone()))),
            output,
            |this, own| this.run_for(each, own),
        )
    }

    /// Hosts that loop over different items, as when each leaves itself out, still print the same for each item.
    fn run_shared_rounds(&mut self, each: &Arc<ForLoop>, output: &mut Output) -> Outcome<()> {
        let (source, frame) = (self.eval(&each.source)?, self.render.current_frame());
        let items =
            match self.rounds(each, source, frame).map_err(|fault| fault.located(self.location_of(&each.source)))? {
                Rounds::Known(items) if !items.is_empty() => items,
                other => return self.run_loop(each, other, frame, 0, output),
            };
        for item in items {
            self.step()?;
            let round = |this: &mut Self, output: &mut Output| {
                this.in_frame(Some(frame), |this| {
                    this.assign(&each.target, item.clone()).and_then(|()| this.run_statements(&each.body, output))
                })
                .map(drop)
            };
            match &item {
                Value::Str(text) if text.mark() == Mark::Plain && self.memo.rounds.len() < MOST_ROUNDS => {
                    let key = (Arc::as_ptr(each) as usize, text.shared().clone());
                    let token = self.memo.rounds.entry(key).or_insert_with(|| Vec::new().into());
                    let address = token.address().unwrap_or_default();
                    self.print_shared(address, Value::default, output, round)?;
                }
                _ => round(self, output)?,
            }
        }
        Ok(())
    }

    fn print_shared(
        &mut self,
        address: usize,
        subject: impl FnOnce() -> Value,
        output: &mut Output,
        print: impl FnOnce(&mut Self, &mut Output) -> Outcome<()>,
    ) -> Outcome<()> {
        let printed = self.reusing_at(Some(address), subject, |this| {
            // The memo has to see each variable being read, and each mark being met.
            let render = &mut this.render;
            let outer = (
                std::mem::take(&mut render.resolved),
                std::mem::take(&mut render.read_unsafe),
                std::mem::take(&mut render.read_secret),
            );
            let mut own = Output::default();
            let outcome = own.push_str("").and_then(|()| print(this, &mut own));
            this.flags.set(Flags::READ_UNSAFE, this.render.read_unsafe);
            this.flags.set(Flags::READ_SECRET, this.render.read_secret);
            (this.render.resolved, this.render.read_unsafe, this.render.read_secret) = outer;
            outcome.map(|()| own.into_text())
        });
        self.render.read_unsafe |= self.flags.contains(Flags::READ_UNSAFE);
        self.render.read_secret |= self.flags.contains(Flags::READ_SECRET);
        self.flags -= Flags::READ_UNSAFE | Flags::READ_SECRET;
        match printed? {
            Value::Str(text) => output.push_str(&text),
            unknown => output.push_text_of(&unknown),
        }
    }
}
