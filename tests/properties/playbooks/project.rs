//! A project in memory.

use std::fmt;

use playsim_engine::dialect::Dialect;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What lets one host's failure, or what it sets, reach another.
const COUPLINGS: &[&str] = &[
    "hostvars",
    "groups",
    "play_hosts",
    "play_batch",
    "run_once",
    "delegate_facts",
    "any_errors_fatal",
    "serial",
    "max_fail",
    "add_host",
    "end_play",
    "end_batch",
    "clear_",
    "flush_handlers",
    "_role",
];

#[derive(Clone, Serialize, Deserialize)]
pub struct Project {
    /// By path: a text, or data to be written as JSON.
    pub files: Value,
    pub release: usize,
    pub is_check: bool,
}

impl Project {
    pub fn texts(&self) -> Vec<(String, String)> {
        let text = |data: &Value| data.as_str().map_or_else(|| format!("{data:#}"), String::from);
        let inventory = ("inventory".to_owned(), "[web]\na\nb\n[db]\nc\n[all:vars]\nx=1\n".to_owned());
        self.files
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, data)| (name.clone(), text(data)))
            .chain([inventory])
            .collect()
    }

    pub fn couples_hosts(&self) -> bool {
        let text = self.files.to_string();
        COUPLINGS.iter().any(|word| text.contains(word))
    }

    /// Whether a host that has failed, and is not rescued, may still run tasks.
    pub fn runs_after_failure(&self) -> bool {
        let text = self.files.to_string();
        text.contains("\"always\"") || text.contains("force_handlers")
    }
}

impl fmt::Display for Project {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "Ansible {}{}",
            Dialect::ALL[self.release].name(),
            if self.is_check { " with --check" } else { "" }
        )?;
        self.files.as_object().unwrap().iter().try_for_each(|(name, data)| writeln!(f, "{name}: {data}"))
    }
}
