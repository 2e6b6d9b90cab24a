//! Reuse of what a `for` loop prints, inside a template that as a whole differs from host to host.

use std::sync::Arc;

use super::ast::{ForLoop, Stmt};
use super::evaluator::{Evaluator, Flags};
use super::output::Output;
use crate::value::{Object, Outcome, Value};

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
        Stmt::For(each) => only_print(&each.body) && only_print(&each.otherwise),
        _ => false,
    })
}

impl Evaluator<'_> {
    /// Whether the loop's text depends on nothing but Ansible's variables, which the memo keeps track of.
    pub(super) fn is_self_contained(&mut self, each: &ForLoop) -> bool {
        let is_plain = !self.render.mutates && !self.render.has_locals() && self.render.uncertain.is_none();
        is_plain
            && self.render.existing_composition().is_none()
            && only_print(&each.body)
            && only_print(&each.otherwise)
    }

    pub(super) fn run_shared_loop(&mut self, each: &Arc<ForLoop>, output: &mut Output) -> Outcome<()> {
        let subject = || Value::Object(Arc::new(Kept(each.clone())));
        let printed = self.reusing_at(Some(Arc::as_ptr(each) as usize), subject, |this| {
            // The memo has to see each variable being read, and each mark being met.
            let render = &mut this.render;
            let outer = (
                std::mem::take(&mut render.resolved),
                std::mem::take(&mut render.read_unsafe),
                std::mem::take(&mut render.read_secret),
            );
            let mut own = Output::default();
            let outcome = own.push_str("").and_then(|()| this.run_for(each, &mut own));
            this.flags.set(Flags::READ_UNSAFE, this.render.read_unsafe);
            this.flags.set(Flags::READ_SECRET, this.render.read_secret);
            (this.render.resolved, this.render.read_unsafe, this.render.read_secret) = outer;
            outcome.map(|()| own.into_text())
        });
        self.render.read_unsafe |= self.flags.contains(Flags::READ_UNSAFE);
        self.render.read_secret |= self.flags.contains(Flags::READ_SECRET);
        self.flags -= Flags::READ_UNSAFE | Flags::READ_SECRET;
        output.push_text_of(&printed?)
    }
}
