use rustc_hash::FxHashMap;

use super::prelude::*;
use crate::execute::Change;
use crate::jinja::Outline;
use crate::playbook::ModuleKind;

pub const RULE: Rule = Rule {
    name: "set-fact-loses",
    summary: "A set_fact has no effect, because a parameter of an include or a role outranks it.",
    manual: "\
The `vars` of `include_role` and `include_tasks`, and the parameters of a role, rank above `set_fact` and `register`. \
Inside that include or role, later tasks still read the parameter. It is reported only if one does.",
    example: Example(
        r#"
 - {include_tasks: app.yml, vars: {workers: 2}}
@app.yml
-- set_fact: {workers: "{{ workers * 2 }}"}
-- command: serve {{ workers }}
+- set_fact: {all_workers: "{{ workers * 2 }}"}
+- command: serve {{ all_workers }}"#,
    ),
    is_default: true,
    start: || Box::<SetFactLoses>::default(),
};

/// By the name and the place of the parameter: the task that has set it in vain, and the frame that it is in.
#[derive(Default)]
struct SetFactLoses(FxHashMap<(Name, Location), Location>);

fn parameter(origins: &[Origin]) -> Option<(&Origin, Location)> {
    let winner = origins.first().filter(|one| matches!(one.level, Level::RoleParams | Level::IncludeParams))?;
    Some((winner, winner.location?))
}

impl Check for SetFactLoses {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let (event, here) = (at.event, at.event.task.spec.location);
        for &name in at.names.iter().filter(|_| !self.0.is_empty()) {
            for (reading, positions) in at.readings.now(name) {
                let Some((winner, given)) = parameter(&reading.origins) else { continue };
                // A read before the `set_fact`, in a later round of the include, is meant to see the parameter.
                let is_later = |set: &&Location| **set != here && (set.file != here.file || set.line < here.line);
                let Some(&set) = self.0.get(&(name, given)).filter(is_later) else { continue };
                let help = format!(
                    "give the new value a name of its own, since nothing that a task sets outranks {}",
                    level(winner)
                );
                let finding =
                    Finding::new(&RULE, set, format!("this sets {name}, and later tasks do not see it"), help);
                let finding =
                    finding.note(given, format!("{} win", level(winner))).note(here, "this still reads those");
                out.add((set, name), finding.on(&at.hosts(&positions)));
            }
        }
        let sets = event.task.kind() == ModuleKind::SetFact || !event.task.spec.register.is_empty();
        let Some(position) = event.effects.iter().position(|effects| sets && !effects.is_empty()) else { return };
        for effect in event.effects[position].iter() {
            let (Change::Set { name, .. } | Change::Register(name, _)) = effect.change else { continue };
            // `x: "{{ x }}"` keeps the parameter for after the include.
            let written =
                event.task.spec.arguments.get(name.as_str()).filter(|value| matches!(value, Value::Template(_)));
            let term = written.and_then(|value| Outline::of_written(value, event.step.environment)?.whole());
            let keeps = term.is_some_and(|term| {
                let is_guarded = term.callee.as_deref().is_some_and(|filter| filter == "default" || filter == "d");
                term.head == Some(name) && (is_guarded || term.path().is_some_and(|path| path.keys.is_empty()))
            });
            if let Some((_, given)) = parameter(&at.origins(position, name)).filter(|_| !keeps) {
                self.0.insert((name, given), here);
            }
        }
    }
}
