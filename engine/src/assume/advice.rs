//! How a user can decide an unknown.

use crate::source::Disclosure;
use crate::value::{Cause, CauseKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Advice {
    /// An entry of the assumptions file, as one line of YAML with an example's answer.
    Rule { section: &'static str, entry: String, flag: Option<String> },
    /// A flag of the command line.
    Flag(String),
    /// It is decided only when Ansible runs.
    Nothing,
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A glob for a name, with `*` for each template in it.
pub(crate) fn as_glob(name: &str) -> String {
    let (mut glob, mut rest) = (String::new(), name);
    let escaped = |text: &str| text.replace('[', "[[]");
    while let Some((before, after)) = rest.split_once("{{") {
        glob += &(escaped(before) + "*");
        rest = after.split_once("}}").map_or("", |(_, after)| after);
    }
    glob + &escaped(rest)
}

fn example_result(action: &str) -> &'static str {
    match action {
        "command" | "shell" | "raw" | "script" => "{rc: 0, stdout: \"\", stderr: \"\", changed: true}",
        "stat" => "{stat: {exists: true}}",
        "slurp" => "{content: \"\"}",
        "find" => "{files: [], matched: 0}",
        "uri" => "{status: 200}",
        "service_facts" => "{ansible_facts: {services: {}}}",
        "package_facts" => "{ansible_facts: {packages: {}}}",
        _ => "{changed: false, failed: false}",
    }
}

impl Advice {
    pub fn on(cause: &Cause, disclosure: Disclosure) -> Self {
        match &cause.kind {
            CauseKind::Fact(name) if name.is_empty() => Self::Flag("--facts DIR".into()),
            CauseKind::Fact(name) => {
                let example = super::system_facts("ubuntu", crate::dialect::Dialect::NEWEST)
                    .ok()
                    .and_then(|(_, facts)| facts.get(name)?.public_text());
                let flag = if example.is_some() { "--os NAME".into() } else { format!("--fact {name}=VALUE") };
                let entry = format!("{{values: {{{name}: {}}}}}", quoted(example.as_deref().unwrap_or("")));
                Self::Rule { section: "facts", entry, flag: Some(flag) }
            }
            CauseKind::Result { action, task } => {
                let task = if task.is_empty() { String::new() } else { format!(" task: {},", quoted(&as_glob(task))) };
                let entry =
                    format!("{{action: {},{task} result: {}}}", quoted(&as_glob(action)), example_result(action));
                Self::Rule { section: "results", entry, flag: None }
            }
            CauseKind::Lookup { name, term } => {
                let term = term.text(disclosure);
                let entry = format!(
                    "{{name: {name}, term: {}, result: \"\"}}",
                    quoted(&if term.is_empty() { "*".into() } else { as_glob(term) })
                );
                Self::Rule { section: "lookups", entry, flag: None }
            }
            CauseKind::Prompt(name) => Self::Flag(format!("-e {name}=VALUE")),
            CauseKind::PythonPlugin(_) => Self::Flag("--python PATH".into()),
            CauseKind::Vault => Self::Flag("--vault-password-file FILE".into()),
            _ => Self::Nothing,
        }
    }

    /// In a few words.
    pub fn brief(&self) -> Option<&str> {
        match self {
            Self::Rule { flag, .. } => Some(flag.as_deref().unwrap_or("--assume FILE")),
            Self::Flag(flag) => Some(flag),
            Self::Nothing => None,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_templated_name_becomes_a_glob_that_matches_it() {
        let glob = super::as_glob("Stop {{ service }} [old]");
        assert_eq!(glob, "Stop * [[]old]");
        assert!(crate::python::fnmatch(&glob, "Stop nginx [old]"));
    }
}
