use rustc_hash::FxHashMap;

use super::prelude::*;
use crate::check::readings::boolean_in;
use crate::execute::{Items, Prediction};
use crate::value::{Definition, HostId, VarTable};

pub const RULE: Rule = Rule {
    name: "text-as-boolean",
    summary: "A string such as 'false' is used as a boolean.",
    manual: "\
In an INI inventory only `True` and `False` are booleans: `false`, `no` and `off` are strings, as they are in quotes in \
YAML and after `-e NAME=`. Any string that is not empty counts as true, and none equals `true`.

It is reported only where it matters: the task does the same for `'true'` as for `'false'`, and something else for \
the boolean. A use through `| bool` is not reported.

Write `True` or `False` in INI, drop the quotes in YAML, or use the variable through `| bool`.",
    example: Example(
        r#"
 - debug: {msg: "{{ 'wipe' if wipe else 'keep' }}"}
@hosts
 [web]
-web1 wipe=false
+web1 wipe=False"#,
    ),
    is_default: true,
    start: || Box::<TextAsBoolean>::default(),
};

/// Whether it matters, by task, name, the boolean that is meant and the task's verdict.
#[derive(Default)]
struct TextAsBoolean(FxHashMap<(Location, Name, bool, &'static str), bool>);

impl Check for TextAsBoolean {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let (event, task) = (at.event, at.event.task.spec.location);
        for &name in at.names.iter().filter(|name| at.readings.boolean_texts.contains(name)) {
            for (reading, mut positions) in at.readings.now(name) {
                let Some((winner, location)) = reading.winner().filter(|(one, _)| one.made.is_none()) else { continue };
                let Some(meant) = boolean_in(&winner.written) else { continue };
                positions.retain(|&position| {
                    let key = (task, name, meant, event.predictions[position].verdict.name());
                    *self.0.entry(key).or_insert_with(|| matters(at, event.hosts[position], name, winner, meant))
                });
                if positions.is_empty() {
                    continue;
                }
                let boolean = if meant { "True" } else { "False" };
                let message = message!("{name} is the string {}, and not a boolean", winner.written.abridged());
                let help = format!("write {boolean} without quotes, or use '{name} | bool'");
                let finding = Finding::new(&RULE, location, message, help).on(&at.hosts(&positions));
                let effect = message!("'{}' would do something else for {boolean}", event.title());
                out.add((name, subject(winner), meant), finding.note(task, effect));
            }
        }
    }
}

fn matters(at: &AtTask, host: HostId, name: Name, winner: &Origin, meant: bool) -> bool {
    let outcome = |value: Value| {
        let table = VarTable::from_iter([(name, Definition { value, location: at.event.task.spec.location })]);
        let mut step = at.event.step.without(Vec::new());
        step.stage.suppose(&table);
        gist(&step.execute(host, &mut step.scratch()).prediction)
    };
    let as_text = outcome(winner.written.clone());
    as_text != outcome(Value::Bool(meant)) && as_text == outcome(if meant { "false" } else { "true" }.into())
}

/// What the task does, apart from how it spells a boolean that it only hands on.
fn gist(prediction: &Prediction) -> Vec<String> {
    let mut gist = vec![prediction.verdict.name().to_owned()];
    let Some(resolved) = &prediction.resolved else { return gist };
    for value in [&resolved.args, &resolved.content].into_iter().flatten() {
        let text = value.revealed().to_string().to_lowercase();
        let is_spelling = |word: &&str| ["true", "false", "yes", "no", "on", "off"].contains(word);
        gist.extend(words(&text).filter(|word| !is_spelling(word)).map(str::to_owned));
    }
    if let Some(Items::Listed { items, .. }) = &resolved.items {
        gist.extend(items.iter().flat_map(|item| self::gist(&item.prediction)));
    }
    gist
}
