//! Variables that are rendered with the options of the template file that reads them.

use super::evaluator::Evaluator;
use super::scope::Owner;
use super::syntax::Syntax;
use crate::value::{Contents, Outcome, Value};

impl Evaluator<'_> {
    /// `None` if the usual syntax holds for this value.
    pub(super) fn force_under_file_options(&mut self, raw: &Value, owner: Owner) -> Option<Outcome> {
        let syntax = self.overlays.last()?.syntax_of_variables.clone().filter(|_| owner == Owner::Task)?;
        raw.as_unknown().is_none().then(|| self.force_with(raw, &syntax))
    }

    fn force_with(&mut self, raw: &Value, syntax: &Syntax) -> Outcome {
        let text = match raw {
            Value::Template(template) => template.text.as_str(),
            Value::Str(text) if !raw.holds(Contents::UNSAFE) => text.as_str(),
            Value::Secret(inner) => {
                let trace = self.trace.take();
                let outcome = self.force_with(inner, syntax);
                self.trace = trace;
                return outcome.map(Value::secret).map_err(crate::value::Fault::withheld);
            }
            Value::List(_) | Value::Dict(_) => return raw.try_map_children(|member| self.force(member, Owner::Task)),
            other => return Ok(other.clone()),
        };
        if !syntax.has_tags(text) {
            return Ok(raw.unrendered());
        }
        let program = self.environment.program_with(text, syntax)?;
        self.nested(|this| this.run_inline(&program, this.conversion()))
    }
}
