//! `loop_var` and `index_var`, where they are no names of variables.

use super::{Execution, Part};
use crate::name;
use crate::playbook::check_variable_name;
use crate::value::{Fault, Mark, Outcome, Text, Value};

impl Execution<'_> {
    pub(super) fn check_loop_names<'v>(&mut self, names: impl IntoIterator<Item = &'v Value>) -> Outcome<()> {
        let is_checked = self.step.dialect().loop_control_names_are_checked();
        names.into_iter().filter(|_| is_checked).try_for_each(|raw| self.check_name(raw))
    }

    /// Some releases check the name only where it is the default label, and then fail the whole loop.
    pub(super) fn check_item_name(&mut self, name: Option<&Value>) -> Outcome<()> {
        name.filter(|_| self.step.dialect().names_avoid_jinja_keywords()).map_or(Ok(()), |raw| self.check_name(raw))
    }

    fn check_name(&mut self, raw: &Value) -> Outcome<()> {
        let name = self.render(Part::Loop, raw)?.to_text()?;
        check_variable_name(&name, self.step.environment.loader).map_err(Fault::error)
    }

    /// The label of an item that has none is its variable's name, as a template. `None` where that cannot fail.
    pub(super) fn fallible_default_label(&self) -> Option<Value> {
        let (variable, item) = self.locals.first().filter(|(name, _)| *name != name!("item"))?;
        if self.step.dialect().names_avoid_jinja_keywords() {
            return None;
        }
        let is_word = variable.as_str().chars().all(|c| c.is_alphanumeric() || c == '_');
        // A lone word that holds one of these is looked up, and not parsed.
        let is_looked_up = is_word && matches!(item, Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_));
        let is_name = is_word && variable.as_str().starts_with(|c: char| !c.is_numeric()) && *variable != name!("not");
        (!is_looked_up && !is_name)
            .then(|| Value::renderable(Text::new(format!("{{{{{variable}}}}}"), Mark::Plain), None))
    }
}
