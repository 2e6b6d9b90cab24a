//! `why` and `var` against `plan`, on one case.

use std::collections::BTreeSet;

use libtest_mimic::Failed;
use serde_json::Value;

use crate::{Case, support};

impl Case {
    fn answer(&self, question: &[&str], version: &str, blind: bool) -> Result<Value, Failed> {
        let output = self.command(question, version, blind).args(["--format", "json"]).output()?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        serde_json::from_slice(&output.stdout).map_err(|_| format!("{question:?} gives no answer: {stderr}").into())
    }

    pub fn agrees(&self, version: &str, blind: bool) -> Result<(), Failed> {
        let output = self.command(&["plan"], version, blind).args(["--format", "jsonl"]).output()?;
        let mut tasks = support::json_lines(&String::from_utf8(output.stdout)?)?;
        tasks.retain(|line| line["type"] == "task");
        if tasks.is_empty() {
            return Ok(());
        }
        let key = |task: &Value, host: &Value, status: &Value| {
            format!("play {} {}:{} on {host}: {status}", task["play"], task["file"], task["line"])
        };
        let planned: BTreeSet<_> = tasks.iter().map(|task| key(task, &task["host"], &task["status"])).collect();
        let mut explained = BTreeSet::new();
        // The empty name is part of every name.
        for task in list(&self.answer(&["why", ""], version, blind)?["tasks"]) {
            for answer in list(&task["answers"]).iter().filter(|answer| answer["broken_link"].is_null()) {
                explained.extend(list(&answer["hosts"]).iter().map(|host| key(task, host, &answer["status"])));
            }
        }
        let mut problems: Vec<_> = planned.symmetric_difference(&explained).cloned().collect();
        let mut asked = BTreeSet::new();
        for task in &tasks {
            let place = format!("{}:{}", task["file"].as_str().unwrap_or(""), task["line"]);
            let is_first = asked.insert((place.clone(), task["host"].to_string()));
            let name = task["args"]["var"].as_str().filter(|name| playsim_engine::explain::is_path(name));
            let shown = task.get("value").filter(|value| value.get("$undefined").is_none());
            let is_alone = tasks.iter().all(|other| {
                other["line"] != task["line"] || other["file"] != task["file"] || other["name"] == task["name"]
            });
            if let Some((name, shown)) = name.zip(shown).filter(|_| is_first && is_alone) {
                let question = ["var", name, "--at", &place, "--host", task["host"].as_str().unwrap()];
                let answer = self.answer(&question, version, blind)?;
                let value = &answer["values"][0]["variable"]["value"];
                problems.extend((value != shown).then(|| format!("{question:?} gives {value}, and plan {shown}")));
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}
