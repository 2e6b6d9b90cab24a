//! `diff --format json`

use playsim_engine::diff::{Change, Data, Detail, Entry, Recording};
use serde_json::{Value, json};

use super::Report;

fn detail(detail: &Detail) -> Value {
    let json = |data: &Option<Data>| data.as_ref().map(|data| json!(data));
    let fields = [
        ("item", detail.item.as_deref().map(Value::from)),
        ("base", json(&detail.base)),
        ("head", json(&detail.head)),
        ("diff", detail.diff.as_deref().map(Value::from)),
        ("reordered", detail.is_reordered.then_some(true.into())),
    ];
    let present = fields.into_iter().filter_map(|(key, value)| Some((key, value?)));
    [("path", detail.path.as_str().into())].into_iter().chain(present).collect()
}

pub fn of(report: &Report) -> Value {
    let Report { comparison, base, head, accounts, notes } = report;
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
            "may_not_run": change.may_not_run,
            "follows_failure": change.follows_failure,
            "details": change.details.iter().map(detail).collect::<Value>(),
        })
    };
    let entry = |Entry { causes, changes }: &Entry| json!({"causes": causes, "changes": changes.iter().map(change).collect::<Value>()});
    json!({
        "base": {"ansible_version": base.ansible_version, "error": comparison.errors[0]},
        "head": {"ansible_version": head.ansible_version, "error": comparison.errors[1]},
        "hosts_added": names(head, &mut comparison.added_hosts.iter().copied()),
        "hosts_removed": names(base, &mut comparison.removed_hosts.iter().copied()),
        "entries": comparison.entries.iter().map(entry).collect::<Value>(),
        "behind_failures": comparison.behind_failures.iter().map(entry).collect::<Value>(),
        "if_not_in_vaults": comparison.if_not_in_vaults.iter().map(entry).collect::<Value>(),
        "changed_but_not_compared": comparison.gaps,
        "changed_files": accounts,
        "compared": comparison.compared,
        "not_compared": comparison.not_compared,
        "notes": notes,
        "assumptions": head.assumptions_with(base),
    })
}
