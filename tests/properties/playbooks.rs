//! Whatever a plan calls certain without the facts holds for every way that the facts can turn out.

use std::collections::BTreeMap;
use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::{holds, support};

const FILLINGS: [(&str, u8); 4] = [("Debian", 1), ("Debian", 4), ("RedHat", 1), ("RedHat", 4)];
const NAMES: &[&str] = &["x", "y"];
const CONDITIONS: &[&str] = &[
    "true",
    "true",
    "true",
    "ansible_os_family == 'Debian'",
    "ansible_processor_vcpus > 2",
    "ansible_os_family == 'Debian' and inventory_hostname == 'a'",
    "ansible_processor_vcpus > 2 or y is defined",
    "inventory_hostname == 'b'",
    "x == 1",
    "y is defined",
    "y | default(0) == 2",
    "hostvars.a.y is undefined",
    "result is defined and result is skipped",
    "result is defined and result is changed",
    "'chosen' in group_names",
    "groups.chosen | default([]) | length == 1",
    "ansible_play_hosts | length == 2",
];
const VALUES: &[&str] = &[
    "1",
    "2",
    "x",
    "y",
    "y | default(1)",
    "ansible_processor_vcpus",
    "hostvars.b.x",
    "x + 1",
    "ansible_os_family | length",
];
const LISTS: &[&str] = &["[1, 2]", "[]", "range(ansible_processor_vcpus) | list", "[x, ansible_processor_vcpus]"];

fn braces(expressions: &'static [&'static str]) -> impl Strategy<Value = String> {
    select(expressions).prop_map(|expression| format!("{{{{ {expression} }}}}"))
}

fn conditional(tasks: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    (tasks, select(CONDITIONS)).prop_map(|(mut task, condition)| {
        task["when"] = condition.into();
        task
    })
}

fn tasks() -> impl Strategy<Value = Vec<Value>> {
    let plain = prop_oneof![
        6 => braces(VALUES).prop_map(|value| json!({"debug": {"msg": value}})),
        6 => (select(NAMES), braces(VALUES)).prop_map(|(name, value)| json!({"set_fact": {name: value}})),
        1 => braces(VALUES).prop_map(|value| json!({"set_fact": {"y": value}, "run_once": true})),
        2 => braces(LISTS).prop_map(|items| json!({"set_fact": {"x": "{{ x + item }}"}, "loop": items})),
        3 => select(CONDITIONS).prop_map(
            |changed| json!({"command": "work", "register": "result", "changed_when": changed, "notify": "handler"})
        ),
        2 => any::<bool>().prop_map(|ignored| json!({"fail": {}, "ignore_errors": ignored})),
        1 => Just(json!({"group_by": {"key": "chosen"}})),
        1 => Just(json!({"meta": "end_host"})),
    ];
    let task = conditional(plain).prop_recursive(3, 16, 3, |inner| {
        let body = || vec(inner.clone(), 1..4);
        conditional(prop_oneof![
            body().prop_map(|block| json!({"block": block})),
            (body(), body()).prop_map(|(block, rescue)| json!({"block": block, "rescue": rescue})),
            (body(), body()).prop_map(|(block, always)| json!({"block": block, "always": always})),
            body().prop_map(|file| json!({"include_tasks": file})),
        ])
    });
    vec(task, 1..7)
}

/// Gives each task a name of its own, and moves what is included into files.
fn lay_out(tasks: &mut Value, count: &mut usize, files: &mut Vec<(String, String)>) {
    for task in tasks.as_array_mut().unwrap() {
        *count += 1;
        let name = format!("task{count}");
        for section in ["block", "rescue", "always", "include_tasks"] {
            task.get_mut(section).into_iter().for_each(|body| lay_out(body, count, files));
        }
        if let Some(body) = task.get_mut("include_tasks") {
            let file = format!("{name}.yml");
            files.push((file.clone(), std::mem::replace(body, file.into()).to_string()));
        }
        task["name"] = name.into();
    }
}

/// The line of each task on each host, and whether the plan ends with status 0.
fn plan(folder: &Path, facts: &str) -> (BTreeMap<String, Value>, bool) {
    let args = format!("plan -i a,b site.yml --format jsonl --ansible-version 2.21 {facts}");
    let output = support::playsim(folder).args(args.split_whitespace()).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 2)), "{output:?}");
    let lines = support::json_lines(std::str::from_utf8(&output.stdout).unwrap()).unwrap();
    let tasks = lines.into_iter().filter(|line| line["type"] == "task" && line["action"] != "meta");
    (tasks.map(|line| (format!("{} on {}", line["name"], line["host"]), line)).collect(), output.status.success())
}

#[test]
fn what_is_certain_without_facts_holds_with_any() {
    holds(60, tasks(), |tasks| {
        let (mut tasks, mut files) = (Value::from(tasks), Vec::new());
        let reads_other_hosts =
            ["hostvars", "groups", "play_hosts", "run_once"].iter().any(|word| tasks.to_string().contains(word));
        let has_always = tasks.to_string().contains("always");
        lay_out(&mut tasks, &mut 0, &mut files);
        let handlers = json!([{"name": "handler", "debug": {"msg": "{{ x }}"}}]);
        let play = json!([{"hosts": "all", "vars": {"x": 1}, "tasks": tasks, "handlers": handlers}]);
        files.push(("site.yml".into(), play.to_string()));
        let folder = support::project(&files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
        let (blind, may_succeed) = plan(folder.path(), "");
        for (family, processors) in FILLINGS {
            let facts = format!("--fact os_family={family} --fact processor_vcpus={processors}");
            let (real, succeeds) = plan(folder.path(), &facts);
            // For the other host, and for an `always` section, a plan takes a host that only may fail to go on.
            let is_news = |task: &String| blind.get(task).is_none_or(|seen| seen["status"] != "fail");
            let surprises: Vec<_> =
                real.iter().filter(|(task, line)| line["status"] == "fail" && is_news(task)).collect();
            let is_covered = |line: &Value| {
                !surprises
                    .iter()
                    .any(|(_, failed)| if failed["host"] == line["host"] { has_always } else { reads_other_hosts })
            };
            prop_assert!(
                may_succeed || !succeeds || !blind.values().all(is_covered),
                "no host fails with {facts}: {files:?}"
            );
            for (task, line) in real.iter().filter(|(_, line)| is_covered(line)) {
                let seen = blind.get(task).unwrap_or(&Value::Null);
                let is_allowed = seen["status"] == line["status"]
                    || seen["status"] == "maybe"
                    || (seen["may_fail"] == true && line["status"] == "fail")
                    || (seen.is_null() && line["status"] == "skip");
                prop_assert!(is_allowed, "{seen} is {line} with {facts}: {files:?}");
                let (said, says) = (&seen["args"]["msg"], &line["args"]["msg"]);
                let differs = said.is_number() && line["status"] == "run" && said != says;
                prop_assert!(!differs, "{seen} is {line} with {facts}: {files:?}");
            }
            // A verdict holds provided that the host has not failed before.
            let has_failed = |host: &Value| real.values().any(|line| line["host"] == *host && line["status"] == "fail");
            for (task, seen) in blind.iter().filter(|(_, seen)| seen["status"] == "run" && !has_failed(&seen["host"])) {
                prop_assert!(
                    real.contains_key(task) || !is_covered(seen),
                    "{seen} does not run with {facts}: {files:?}"
                );
            }
        }
        Ok(())
    });
}
