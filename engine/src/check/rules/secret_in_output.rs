use ecow::EcoString;

use super::prelude::*;
use crate::execute::{Items, Prediction, Verdict};
use crate::explain::{Evaluation, origins, value_of};
use crate::jinja::{Memo, Outline, Owner};
use crate::playbook::{Keyword, ModuleKind};
use crate::vars::{HostScope, ResolutionCache};

pub const RULE: Rule = Rule {
    name: "secret-in-output",
    summary: "A secret reaches the output of debug, or a task's name.",
    manual: "\
Ansible prints what `debug` is given, unless the task has `no_log`. It prints a task's name even then, and even if the \
task is skipped. From there the secret goes to terminals, CI logs and `log_path`.

A secret is what playsim masks: a value from a vault, from a task under `no_log`, or of a variable that is named like \
one. What is only derived from a secret, such as its length, is \
not reported.

Take the secret out of the message or the name.",
    example: Example(
        r#"
-- debug: {msg: "admin has the password {{ admin_password }}"}
+- debug: {msg: admin has a new password}
@group_vars/web.yml
 admin_password: change-me"#,
    ),
    is_default: true,
    start: || Box::new(SecretInOutput),
};

struct SecretInOutput;

/// A variable that holds a secret: what was read of it, its definition and its value.
type Secret = (String, Option<Location>, Value);

impl Check for SecretInOutput {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let (event, spec) = (at.event, &at.event.task.spec);
        let mut report = |place: &str, positions: &[usize], printed: &Value, mut secrets: Vec<Secret>| {
            let is_traced = !secrets.is_empty();
            secrets.retain(|(.., value)| shows(printed, value));
            if is_traced && secrets.is_empty() {
                return;
            }
            let message = format!("Ansible prints a secret in {place}");
            let finding = Finding::new(&RULE, spec.location, message, "leave the secret out").on(&at.hosts(positions));
            let note =
                |finding: Finding, (path, location, _): &Secret| finding.note(*location, format!("{path} is a secret"));
            out.add((spec.location, place), secrets.iter().fold(finding, note));
        };
        // Ansible renders a name once, for the first host.
        let name = spec.name.holds(Contents::TEMPLATE).then(|| event.step.rendered_name(event.hosts[0]));
        if let Some(name) = name.filter(|name| name.holds(Contents::SECRET) && !spec.name.holds(Contents::SECRET)) {
            report("this task's name", &[0], &name, secrets_of_name(at));
        }
        if event.task.kind() != ModuleKind::Debug {
            return;
        }
        // Unless a variable with a secret is read, one host stands for all.
        let varies = at.names.iter().any(|name| at.readings.secret.contains(name));
        let runs = |at: &usize| matches!(event.predictions[*at].verdict, Verdict::Run | Verdict::Maybe(_));
        let running: Vec<_> = (0..event.hosts.len()).filter(runs).collect();
        let step = event.step.without(Vec::new());
        let (mut scratch, mut leaking, mut first) = (step.scratch(), Vec::new(), None);
        for &position in running.iter().take(if varies { usize::MAX } else { 1 }) {
            let host = event.hosts[position];
            let printed = printed(&step.execute(host, &mut scratch).prediction);
            if printed.holds(Contents::SECRET)
                && step.flag(Keyword::NoLog, host, step.environment.loader.config.no_log).is_false()
            {
                leaking.push(position);
                first.get_or_insert(printed);
            }
        }
        if let Some(printed) = first {
            report(
                "the output of debug",
                if varies { &leaking } else { &running },
                &printed,
                secrets_read(at, leaking[0]),
            );
        }
    }
}

fn secrets_of_name(at: &AtTask) -> Vec<Secret> {
    let (step, cache) = (at.event.step, ResolutionCache::default());
    let scope = HostScope::new(&step.stage, &cache, Some(at.event.hosts[0]));
    let secret = |name: Name| {
        let value = value_of(&scope, step.environment, &mut Memo::default(), name).ok()?;
        let location = origins(&scope, Owner::Task, name, None).first()?.location;
        value.holds(Contents::SECRET).then(|| (name.to_string(), location, value))
    };
    let outline = Outline::of_written(&step.task.spec.name, step.environment);
    outline.iter().flat_map(Outline::variables).filter_map(secret).collect()
}

fn secrets_read(at: &AtTask, position: usize) -> Vec<Secret> {
    let mut secrets = Vec::new();
    Evaluation::of(at.event, position).each_variable(&mut |variable| {
        if let (Some(origin), Ok(value)) = (variable.origins.first(), &variable.value)
            && origin.written.holds(Contents::SECRET)
        {
            secrets.push((variable.path.to_string(), origin.location, value.clone()));
        }
    });
    secrets
}

fn printed(prediction: &Prediction) -> Value {
    let Some(resolved) = &prediction.resolved else { return Value::None };
    if let Some(Items::Listed { items, .. }) = &resolved.items {
        return items.iter().map(|item| printed(&item.prediction)).collect();
    }
    resolved.value.as_ref().or(resolved.args.as_ref().and_then(|args| args.get("msg"))).cloned().unwrap_or_default()
}

/// Whether any secret part of a value is in what is printed. What is unknown may be.
fn shows(printed: &Value, secret: &Value) -> bool {
    fn texts(value: &Value) -> Vec<EcoString> {
        match value {
            Value::Secret(inner) => texts(inner),
            Value::List(_) | Value::Dict(_) => value.children().flat_map(texts).collect(),
            Value::Bool(_) | Value::None => Vec::new(),
            other => Vec::from_iter(other.to_text().ok().filter(|text| !text.is_empty())),
        }
    }
    fn secret_texts(value: &Value) -> Vec<EcoString> {
        if matches!(value, Value::Secret(_)) { texts(value) } else { value.children().flat_map(secret_texts).collect() }
    }
    let shown = secret_texts(printed);
    (printed.holds(Contents::UNKNOWN) && secret.holds(Contents::UNKNOWN))
        || secret_texts(secret).iter().any(|part| shown.iter().any(|text| text.contains(part.as_str())))
}
