//! `diff --base-ansible-version` has to report exactly the tasks on which two recordings differ.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

/// A host, and a task's file and line, or its module if Ansible adds it.
type Key = (String, String);

/// Only some cases are recorded with these.
const CONTEXT: [&str; 7] =
    ["connection", "address", "port", "remote_user", "become_method", "become_user", "environment"];

fn key(host: &Value, task: &Value) -> Key {
    let place =
        if task["file"].is_null() { task["action"].to_string() } else { format!("{}:{}", task["file"], task["line"]) };
    (host.to_string(), place)
}

/// What a host does, without the wording of messages. The arguments of a task that fails are no difference.
fn outcome(event: &Value) -> Value {
    let mut kept = serde_json::json!({"status": event["status"], "ignored": event["ignored"]});
    if event["status"] == "run" {
        ["args", "value", "content", "delegate_to"].into_iter().for_each(|field| kept[field] = event[field].clone());
        // Releases spell the text of a command in two ways.
        if let Some(text) = kept["args"].as_object_mut().and_then(|args| args.remove("cmd")) {
            kept["args"]["_raw_params"] = text;
        }
        for field in CONTEXT {
            kept[field] =
                event[field].as_i64().map_or_else(|| event[field].clone(), |number| number.to_string().into());
        }
    }
    if event["status"] != "skip" {
        kept["items"] = event["items"].as_array().into_iter().flatten().map(outcome).collect();
    }
    kept
}

fn by_task(recording: &[Value]) -> BTreeMap<Key, Vec<Value>> {
    let mut tasks: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for event in recording.iter().filter(|event| event["type"] == "task") {
        tasks.entry(key(&event["host"], event)).or_default().push(outcome(event));
    }
    tasks
}

pub fn judge(base: &[Value], head: &[Value], report: &Value) -> Result<(), String> {
    let has_context = |event: &Value| event.get("connection").is_some();
    let has_context = base.iter().any(has_context);
    let (base, head) = (by_task(base), by_task(head));
    let expected: BTreeSet<_> =
        base.keys().chain(head.keys()).filter(|task| base.get(*task) != head.get(*task)).cloned().collect();
    let listed = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let changes = listed(&report["entries"]).into_iter().flat_map(|entry| listed(&entry["changes"]));
    // A recording without them can neither confirm nor refute a change that is only in those.
    let is_of_context = |detail: &Value| {
        let keyword = detail["path"].as_str().and_then(|path| path.strip_prefix("keywords."));
        keyword.is_some_and(|keyword| CONTEXT.iter().any(|field| keyword.starts_with(field)))
    };
    let changes = changes.filter(|change| {
        has_context || change["kind"] != "changes" || !listed(&change["details"]).iter().all(is_of_context)
    });
    let reported: BTreeSet<_> =
        changes.flat_map(|change| listed(&change["hosts"]).into_iter().map(move |host| key(&host, &change))).collect();
    // A host that only one side has is reported as such, and not task by task.
    let one_sided: Vec<_> = [&report["hosts_added"], &report["hosts_removed"]]
        .into_iter()
        .flat_map(listed)
        .map(|host| host.to_string())
        .collect();
    let missing: Vec<_> = expected.difference(&reported).filter(|(host, _)| !one_sided.contains(host)).collect();
    let extra: Vec<_> = reported.difference(&expected).collect();
    if missing.is_empty() && extra.is_empty() {
        Ok(())
    } else {
        Err(format!("not reported: {missing:?}\nreported wrongly: {extra:?}"))
    }
}
