use rustc_hash::FxHashMap;

use super::prelude::*;
use crate::check::words::is_word_character;
use crate::explain::Evaluation;
use crate::jinja::PythonPlugin;

pub const RULE: Rule = Rule {
    name: "unsafe-text",
    summary: "Unsafe text reaches a Python filter that depends on exact types.",
    manual: "\
Before 2.19, text from facts, results and lookups is an `AnsibleUnsafeText`, a subclass of `str`. It compares equal to \
the same text from the inventory, but `yaml.safe_dump` refuses it, `yaml.dump` writes a Python tag for it, and \
`type(x) == str` is false. In 2.18, even `str(x)` keeps the subclass. So a filter that works with the inventory's \
value breaks with the one that a host has saved.

The rule needs no `--python`. It reads the filter's source, and reports it if the filter, or a function of the same \
file that it uses, dumps YAML without Ansible's dumper or compares `type()`.

Dump with `AnsibleDumper`, test with `isinstance`, or hand the filter plain data. If it makes its input plain itself, silence the line.",
    example: Example(
        r#"
 - debug: {msg: "{{ ansible_fqdn | dump }}"}
@filter_plugins/own.py
 import yaml
+from ansible.parsing.yaml.dumper import AnsibleDumper
 def dump(data):
-    return yaml.safe_dump(data)
+    return yaml.dump(data, Dumper=AnsibleDumper)
 class FilterModule:
     def filters(self):
         return {"dump": dump}
@playsim.yml
 ansible_version: "2.18"
 fact: ansible_fqdn=web.example.org"#,
    ),
    is_default: true,
    start: || Box::<UnsafeText>::default(),
};

/// For each filter, the line that depends on exact types.
#[derive(Default)]
struct UnsafeText(FxHashMap<ecow::EcoString, Option<Location>>);

impl Check for UnsafeText {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let (event, task) = (at.event, at.event.task.spec.location);
        for plugin in at.unsafe_calls.iter().filter(|_| at.input.loader.dialect.marks_loaded_text()) {
            let Some(line) = *self.0.entry(plugin.name.clone()).or_insert_with(|| exacting_line(at, plugin)) else {
                continue;
            };
            let plugins = &event.step.environment.plugins;
            let calls_it = |position: &usize| {
                plugins.take_unsafe_calls();
                event.step.execute(event.hosts[*position], &mut event.step.scratch());
                plugins.take_unsafe_calls().iter().any(|called| called.name == plugin.name)
            };
            let positions: Vec<_> = (0..event.hosts.len()).filter(calls_it).collect();
            let Some(&first) = positions.first() else { continue };
            let message = message!("'{}' hands unsafe text to {plugin}", event.title());
            let help = "in the plugin, dump with AnsibleDumper and test types with isinstance";
            let mut finding = Finding::new(&RULE, task, message, help).note(line, "this depends on the exact type");
            let (evaluation, mut sources) = (Evaluation::of(event, first), Vec::new());
            evaluation.each_variable(&mut |variable| {
                let origin = variable.origins.first().filter(|origin| origin.written.holds(Contents::UNSAFE));
                sources.extend(origin.map(|origin| (&variable.path, origin)));
            });
            for (path, origin) in sources {
                finding = finding.note(origin.location, format!("{path} has unsafe text, from {}", level(origin)));
            }
            out.add((task, &plugin.name), finding.on(&at.hosts(&positions)));
        }
    }
}

fn exacting_line(at: &AtTask, plugin: &PythonPlugin) -> Option<Location> {
    let file = plugin.location()?.file;
    let source = text_of(&at.input.loader, file);
    let lines: Vec<_> = source.lines().map(|line| line.split('#').next().unwrap_or(line)).collect();
    let used = lines_used(&lines, &plugin.name);
    let has = |text: &str| used.iter().any(|at| lines[*at].contains(text));
    let is_exacting = |line: &str| {
        let compares = line.match_indices("type(").any(|(at, _)| !line[..at].ends_with(is_word_character))
            && [") ==", ") is ", ") !=", ") in ", ") not in "].iter().any(|operator| line.contains(operator));
        compares || line.contains("safe_dump") || (line.contains("yaml.dump") && !has("AnsibleDumper"))
    };
    let found = used.iter().find(|at| is_exacting(lines[**at]))?;
    Some(file.at(*found as u32 + 1, 0))
}

/// The lines of the functions that a plugin's name leads to, or all lines if it leads to none.
fn lines_used(lines: &[&str], name: &str) -> Vec<usize> {
    let mut functions = FxHashMap::<&str, Vec<usize>>::default();
    let indent = |line: &str| line.len() - line.trim_start().len();
    for (at, line) in lines.iter().enumerate() {
        let Some(name) = line.trim_start().strip_prefix("def ").and_then(|rest| words(rest).next()) else { continue };
        let is_inside =
            |inner: &usize| indent(lines[*inner]) > indent(line) || matches!(lines[*inner].trim(), "" | "):");
        functions.entry(name).or_default().extend((at + 1..lines.len()).take_while(is_inside));
    }
    let keys = ['\'', '"'].map(|quote| format!("{quote}{name}{quote}:"));
    let entry = lines.iter().rev().find_map(|line| keys.iter().find_map(|key| line.split_once(key)));
    let mut pending: Vec<_> = words(entry.and_then(|(_, rest)| rest.split(',').next()).unwrap_or(name)).collect();
    let mut used = Vec::new();
    while let Some(name) = pending.pop() {
        for at in functions.remove(name).unwrap_or_default() {
            pending.extend(words(lines[at]).filter(|word| lines[at].contains(&format!("{word}("))));
            used.push(at);
        }
    }
    if used.is_empty() { (0..lines.len()).collect() } else { used }
}
