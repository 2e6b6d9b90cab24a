//! `why` and `var` against `plan`, on one case.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use libtest_mimic::Failed;
use playsim_engine::dialect::Version;
use serde_json::Value;

use crate::{Case, support};

static SCHEMAS: LazyLock<(boon::Schemas, [boon::SchemaIndex; 2])> = LazyLock::new(|| {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    let path = |name| format!("{}/schemas/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
    let indices = ["why", "var"].map(|name| compiler.compile(&path(name), &mut schemas).unwrap());
    (schemas, indices)
});

impl Case {
    fn answer(&self, question: &[&str], version: &str, blind: bool) -> Result<Value, Failed> {
        let output = self.command(question, version, blind).args(["--format", "json"]).output()?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        let answer =
            serde_json::from_slice(&output.stdout).map_err(|_| format!("{question:?} gives no answer: {stderr}"))?;
        let (schemas, [why, var]) = &*SCHEMAS;
        schemas
            .validate(&answer, *if question[0] == "why" { why } else { var })
            .map_err(|error| format!("{error:#}"))?;
        Ok(answer)
    }

    /// `plan` is what `plan --format jsonl` has printed.
    pub fn agrees(&self, plan: &str, version: &str, blind: bool) -> Result<(), Failed> {
        let mut tasks = support::json_lines(plan)?;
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
            let name = task["args"]["var"].as_str().filter(|name| is_path(name));
            let shown = task.get("value").filter(|value| value.get("$undefined").is_none());
            let is_alone = tasks.iter().all(|other| {
                other["line"] != task["line"] || other["file"] != task["file"] || other["name"] == task["name"]
            });
            if let Some((name, shown)) = name.zip(shown).filter(|_| is_first && is_alone) {
                let question = ["var", name, "--at", &place, "--host", task["host"].as_str().unwrap()];
                let answer = self.answer(&question, version, blind)?;
                let value = &answer["values"][0]["variable"]["value"];
                // Before 2.19, `debug` prints a number inside a variable as text. The variable still holds a number.
                let is_printed = !version.parse::<Version>()?.dialect().native_results()
                    && value.is_number()
                    && shown.as_str() == Some(&value.to_string());
                problems.extend(
                    (value != shown && !is_printed).then(|| format!("{question:?} gives {value}, and plan {shown}")),
                );
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
    }
}

/// Whether it is a variable or a part of one, which is all that `var` takes.
fn is_path(text: &str) -> bool {
    let mut depth = 0;
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth > 0 || c.is_alphanumeric() || "_.]".contains(c)
        })
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}
