//! `diff --format json`

use std::io::{self, Write};

use playsim_engine::diff::{Change, Comparison, Data, Detail, Recording};
use serde_json::{Value, json};

use super::page::unified_diff;

fn detail(detail: &Detail) -> Value {
    let json = |data: &Option<Data>| data.as_ref().map(|data| json!(data));
    let sides =
        [("base", json(&detail.base)), ("head", json(&detail.head)), ("diff", unified_diff(detail).map(Value::from))];
    let present = sides.into_iter().filter_map(|(key, value)| Some((key, value?)));
    [("path", detail.path.as_str().into())].into_iter().chain(present).collect()
}

pub fn write(comparison: &Comparison, base: &Recording, head: &Recording, mut out: impl Write) -> io::Result<()> {
    let names = |side: &Recording, hosts: &mut dyn Iterator<Item = usize>| {
        hosts.map(|at| side.hosts[at].name.as_str()).collect::<Value>()
    };
    let change = |change: &Change| {
        json!({
            "kind": change.kind,
            "task": change.title,
            "action": change.action,
            "file": change.place.as_ref().map(|place| &place.file),
            "line": change.place.as_ref().map(|place| place.line),
            "hosts": names(head, &mut change.hosts.ones()),
            "example_host": head.hosts[change.example].name,
            "reason": change.reason,
            "details": change.details.iter().map(detail).collect::<Value>(),
        })
    };
    let entries = comparison
        .entries
        .iter()
        .map(|(causes, changes)| json!({"causes": causes, "changes": changes.iter().map(change).collect::<Value>()}));
    let report = json!({
        "base": {"ansible_version": base.ansible_version, "error": comparison.errors[0]},
        "head": {"ansible_version": head.ansible_version, "error": comparison.errors[1]},
        "hosts_added": names(head, &mut comparison.added_hosts.iter().copied()),
        "hosts_removed": names(base, &mut comparison.removed_hosts.iter().copied()),
        "entries": entries.collect::<Value>(),
        "compared": comparison.compared,
        "not_compared": comparison.not_compared,
        "assumptions": head.assumptions_with(base),
    });
    serde_json::to_writer_pretty(&mut out, &report)?;
    writeln!(out)?;
    out.flush()
}
