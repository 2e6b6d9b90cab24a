use super::prelude::*;
use crate::execute::Items;
use crate::explain::value_of;
use crate::jinja::Memo;

pub const RULE: Rule = Rule {
    name: "hidden-key",
    summary: "A method of dicts hides a key of the same name.",
    manual: "\
With a dot, Jinja finds a dict's method before its key. So `repo.update` is a method, which counts as true and prints \
as `<built-in method ...>`. The same goes for `items`, `keys`, `values`, `copy`, `get`, `pop` and `clear`.",
    example: Example(
        r#"
-- {command: git pull, when: app.update}
+- {command: git pull, when: "app['update']"}
@playsim.yml
 ansible_version: "2.18"
@group_vars/web.yml
 app: {update: false}"#,
    ),
    is_default: true,
    start: || Box::new(HiddenKey),
};

pub fn is_method(key: &str) -> bool {
    ["clear", "copy", "fromkeys", "get", "items", "keys", "pop", "popitem", "setdefault", "update", "values"]
        .contains(&key)
}

struct HiddenKey;

impl Check for HiddenKey {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        for (outline, location) in at.written.outlines.iter().chain(&at.written.shown) {
            for path in outline.attributes() {
                let Some((Some(Value::Str(key)), above)) = path.keys.split_last() else { continue };
                if !is_method(key) {
                    continue;
                }
                let has_key = |top: Value| {
                    let descend = |value: Value, key: &Option<Value>| {
                        value.as_dict()?.known().get(key.as_ref()?).map(Value::revealed)
                    };
                    above.iter().try_fold(top.revealed(), descend).is_some_and(|dict| dict.get(key).is_some())
                };
                let is_hidden = |position: &usize| match at.written.loop_variable() == Some(path.name) {
                    true => match at.event.predictions[*position].resolved.as_ref().and_then(|it| it.items.as_ref()) {
                        Some(Items::Listed { items, .. }) => items.iter().any(|item| has_key(item.value.clone())),
                        // It has failed, perhaps for this very reason.
                        _ => at.written.spec.each.iter().filter_map(|each| at.render(*position, &each.items).ok()).any(
                            |all| {
                                all.revealed().as_list().is_some_and(|list| list.members().iter().cloned().any(has_key))
                            },
                        ),
                    },
                    false => at
                        .scoped(*position, |scope| {
                            value_of(scope, at.event.step.environment, &mut Memo::disabled(), path.name)
                        })
                        .is_ok_and(has_key),
                };
                let positions = Vec::from_iter((0..at.event.hosts.len()).filter(is_hidden));
                if !positions.is_empty() {
                    let message =
                        format!(".{0} on {1} is the method of dicts, and not its key '{0}'", key.as_str(), path.name);
                    let finding = Finding::new(&RULE, *location, message, format!("write ['{}']", key.as_str()))
                        .on(&at.hosts(&positions));
                    out.add(
                        (*location, path.name, key.as_str()),
                        finding.instead_of_failure_at(at.written.spec.location),
                    );
                }
            }
        }
    }
}
