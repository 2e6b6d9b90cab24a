//! `squash_actions`: a package module's `with_*` loop becomes one call with all the names.

use super::looping::Control;
use super::{Execution, Held, Part};
use crate::playbook::Loop;
use crate::value::{Contents, Fault, Outcome, Types, Value};

impl Execution<'_> {
    /// The items that the loop really has.
    pub(super) fn squashed(&mut self, each: &Loop, items: Value, control: &Control) -> Value {
        let (spec, config) = (&self.step.task.spec, self.step.environment.loader.config.all());
        let is_listed = |action: &str| config.list("DEFAULT_SQUASH_ACTIONS").iter().any(|one| one == action);
        let option = |name| Some((name, spec.arguments.get(name).filter(|raw| !raw.is_none())?));
        let (Some(_), Value::Str(action), Value::List(list)) = (&each.lookup, &spec.action, &items) else {
            return items;
        };
        let Some((option, raw)) = ["name", "pkg", "package"].into_iter().find_map(option) else { return items };
        let may_be_text = |item: &Value| item.revealed().shape().may_be(Types::TEXT);
        if list.members().is_empty() || !is_listed(action) || !list.members().iter().all(may_be_text) {
            return items;
        }
        let outer = (self.locals.clone(), self.loop_locals, self.trace.take());
        let names = self.squashed_names(raw, &items, control);
        (self.locals, self.loop_locals, self.trace) = outer;
        match names {
            Ok(Some(names)) => {
                self.squashed_argument = Some((option, names.clone()));
                vec![names].into()
            }
            Err(Fault::Unknown(unknown)) => Value::unknown(unknown.cause.clone()),
            // Ansible goes through the items after all.
            Ok(None) | Err(_) => items,
        }
    }

    /// `None` if the name does not depend on the item.
    fn squashed_names(&mut self, raw: &Value, items: &Value, control: &Control) -> Outcome<Option<Value>> {
        let name_for = |this: &mut Self, item: &Value| {
            this.enter_item(control, item, Value::None, Value::default);
            this.render(Part::Arguments, raw)
        };
        let (one, other) = (name_for(self, &"\0$".into())?, name_for(self, &"\0@".into())?);
        if one.refuse(Contents::UNKNOWN)?.identical(&other) {
            return Ok(None);
        }
        let mut names = Vec::new();
        for item in items.refuse(Contents::UNKNOWN)?.expect_list()?.members() {
            self.enter_item(control, item, Value::None, Value::default);
            match self.all_hold(&self.step.task.keywords.when, Part::Condition)? {
                Held::Yes => names.push(name_for(self, item)?),
                Held::No { .. } => {}
                Held::Maybe(cause) => return Err(Fault::unknown(cause)),
            }
        }
        Ok(Some(items.expect_list()?.with_items(names).into()))
    }
}
