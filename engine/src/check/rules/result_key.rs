use rustc_hash::FxHashMap;

use super::prelude::*;
use crate::source::nearest;

pub const RULE: Rule = Rule {
    name: "result-key",
    summary: "A task reads a key that a registered result never has.",
    manual: "\
The result of `stat` has `stat.exists` and no `exists`, and that of a loop has its modules' answers under `results`. \
The read fails, or under `default` and `is defined` always takes the same branch.

A module may return more than it documents, so only loops and a few modules with fixed results are examined: `command`, \
`shell`, `stat`, `slurp` and `find`.",
    example: Example(
        "
 - {stat: {path: /srv/app}, register: app}
-- {debug: {msg: there}, when: app.exists}
+- {debug: {msg: there}, when: app.stat.exists}",
    ),
    is_default: true,
    start: || Box::<ResultKey>::default(),
};

const OF_ANY_TASK: &str = "changed failed skipped msg skip_reason skipped_reason false_condition failed_when_result \
    changed_when_result attempts retries warnings deprecations invocation unreachable exception censored diff \
    ansible_facts ansible_job_id started finished results_file failed_when_suppressed_exception";
const OF_COMMAND: &str = "cmd delta end start rc stdout stderr stdout_lines stderr_lines";
const OF_BROKEN_MODULE: &str = "rc module_stdout module_stderr";
const OF_STAT: &str = "atime attr_flags attributes block_size blocks birthtime charset checksum creator ctime dev \
    device_type disk_usage_bytes executable exists file_type flags generation gid gr_name inode isblk ischr isdir isfifo \
    isgid islnk isreg issock isuid lnk_source lnk_target md5 mimetype mode mtime nlink path pw_name readable real_size \
    rgrp roth rusr selinux_context size uid version wgrp woth writeable wusr xgrp xoth xusr";

/// The keys of each result that is known in full, by the place of its `register`.
#[derive(Default)]
struct ResultKey(FxHashMap<Location, (EcoString, &'static str)>);

fn keys_of(written: &Written) -> Option<(EcoString, &'static str)> {
    let keys = match written.action() {
        _ if written.spec.each.is_some() => return Some(("a loop".into(), "results")),
        "command" | "shell" => OF_COMMAND,
        "stat" => "stat",
        "slurp" => "content encoding source",
        "find" => "files matched examined skipped_paths",
        _ => return None,
    };
    written.module.as_ref()?.files.is_empty().then(|| (written.action().into(), keys))
}

impl Check for ResultKey {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let spec = &at.written.spec;
        for (outline, location) in at.written.outlines.iter().chain(&at.written.shown) {
            for path in outline.paths() {
                // Its own conditions see the result of one item.
                if spec.register.iter().any(|own| own.name == path.name) {
                    continue;
                }
                let origins = at.origins(0, path.name);
                let made = origins
                    .first()
                    .filter(|winner| winner.level == Level::SetFact && (winner.doubt.is_none() || origins.len() == 1));
                let Some((place, (module, keys))) = made.and_then(|it| self.0.get_key_value(&it.location?)) else {
                    continue;
                };
                let names = Vec::from_iter(path.keys.iter().map(|key| key.as_ref().and_then(Value::as_str)));
                let (key, keys, others) = match names[..] {
                    [Some(key)] => (key, *keys, [OF_ANY_TASK, OF_BROKEN_MODULE]),
                    [Some("stat"), Some(key)] if *keys == "stat" => (key, OF_STAT, ["", ""]),
                    _ => continue,
                };
                let has = |keys: &str| keys.split_whitespace().any(|known| known == key);
                let is_of_other_task = module == "a loop" && key == "rc";
                if has(keys) || (others.into_iter().any(has) && !is_of_other_task) || super::hidden_key::is_method(key)
                {
                    continue;
                }
                let name = path.name;
                let help = match (keys, nearest(key, keys.split_whitespace()).first()) {
                    (_, Some(near)) => format!("did you mean '{near}'?"),
                    ("stat", _) if has(OF_STAT) => format!("write {name}.stat.{key}"),
                    ("results", _) => format!("each item has its own result, in {name}.results"),
                    _ => format!("it has {}", keys.split_whitespace().collect::<Vec<_>>().join(", ")),
                };
                let finding = Finding::new(
                    &RULE,
                    *location,
                    format!("{name} is the result of {module}, which has no '{key}'"),
                    help,
                );
                out.add(
                    (*location, name, key),
                    finding.note(*place, "it is registered here").instead_of_failure_at(spec.location),
                );
            }
        }
        if let Some(keys) = keys_of(at.written) {
            let plain = spec.register.iter().filter(|register| register.projection.is_none());
            self.0.extend(
                plain.flat_map(|register| [register.location, spec.location]).map(|place| (place, keys.clone())),
            );
        }
    }
}
