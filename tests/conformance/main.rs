//! Judges `playsim plan` against recordings of the real Ansible: one test for each case and release, and one more
//! without the case's assumptions. `tools/conformance/README.md` describes the cases. Each also holds `why` and
//! `var` to what `plan` says, and one more test holds `diff` to what differs between the recordings of two releases.

mod agreement;
#[path = "../support/mod.rs"]
mod support;
mod upgrade;

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

#[derive(Clone)]
struct Case {
    folder: PathBuf,
    spec: Value,
}

impl Case {
    fn under(folder: &Path) -> Vec<Self> {
        if let Ok(spec) = fs::read_to_string(folder.join("case.json")) {
            return vec![Self { folder: folder.to_owned(), spec: serde_json::from_str(&spec).unwrap() }];
        }
        let mut entries: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        entries.sort();
        entries.iter().filter(|entry| entry.is_dir()).flat_map(|entry| Self::under(entry)).collect()
    }

    fn expand(&self, text: &Value) -> String {
        text.as_str().unwrap().replace("$CASE", self.folder.to_str().unwrap())
    }

    fn list(&self, key: &str, default: &[&str]) -> Vec<String> {
        match self.spec[key].as_array() {
            Some(items) => items.iter().map(|item| self.expand(item)).collect(),
            None => default.iter().map(|item| item.to_string()).collect(),
        }
    }

    /// How many tasks playsim does not decide at this release, whatever it is told.
    fn undecided(&self, version: &str) -> usize {
        self.spec["undecided"][version].as_u64().unwrap_or(0) as usize
    }

    fn assumptions(&self) -> Option<PathBuf> {
        Some(self.folder.join("assume.yml")).filter(|path| path.exists())
    }

    /// A subcommand with the case's arguments.
    fn command(&self, words: &[&str], version: &str, blind: bool) -> std::process::Command {
        let mut command = support::playsim(&self.folder);
        command.args(words).args(self.list("args", &["-i", "inventory", "site.yml"]));
        command.args(["--show-secrets", "--ansible-version", version]);
        if let Some(file) = self.assumptions().filter(|_| !blind) {
            command.arg("--assume").arg(file);
        }
        let env = self.spec["env"].as_object().into_iter().flatten().map(|(name, value)| (name, self.expand(value)));
        command.args(self.list("playsim_args", &[])).envs(env);
        command
    }

    fn recording(&self, version: &str) -> Result<Vec<Value>, Failed> {
        Ok(support::json_lines(&fs::read_to_string(self.folder.join(format!("expected/{version}.jsonl")))?)?)
    }

    fn check_upgrade(&self, base: &str, head: &str) -> Result<(), Failed> {
        let output =
            self.command(&["diff"], head, false).args(["--format", "json", "--base-ansible-version", base]).output()?;
        let (base, head) = (self.recording(base)?, self.recording(head)?);
        let stops = |recording: &[Value]| recording.last().is_some_and(|end| end["outcome"] == "error");
        if output.status.code() == Some(1) && stops(&head) && stops(&base) {
            return Ok(());
        }
        let report = serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr))?;
        Ok(upgrade::judge(&base, &head, &report)?)
    }

    fn check(&self, version: &str, blind: bool) -> Result<(), Failed> {
        let plan = |flags: &str| {
            self.command(&["plan"], version, blind).args(["--format", "jsonl"]).args(flags.split(' ')).output()
        };
        let (recording, output) = (self.recording(version)?, plan("--threads 1")?);
        for flags in ["--threads 1 --no-reuse", "--threads 3"] {
            if plan(flags)? != output {
                return Err(format!("the output changes with {flags}").into());
            }
        }
        let printed = String::from_utf8(output.stdout)?;
        let prediction = support::json_lines(&printed.replace(self.folder.to_str().unwrap(), "$ROOT"))?;

        let score = playsim_judge::compare(&recording, &prediction, blind, &self.list("settled", &[]));
        let mut problems = score.wrong;
        if !blind && score.undecided.len() > self.undecided(version) {
            problems.extend(score.undecided);
        }
        let outcome = &recording.last().ok_or("the recording is empty")?["outcome"];
        let expected =
            ["ok", "error", "failed"].iter().position(|name| outcome == name).ok_or("the recording has no end")?;
        if output.status.code() != Some(expected as i32) && !(blind && output.status.success()) {
            problems.push(format!(
                "{}, expected {expected}: {}",
                output.status,
                String::from_utf8_lossy(&output.stderr)
            ));
        }
        if problems.is_empty() { self.agrees(&printed, version, blind) } else { Err(problems.join("\n").into()) }
    }
}

fn main() -> std::process::ExitCode {
    let root = support::fixtures().join("cases");
    let mut trials = Vec::new();
    for case in Case::under(&root) {
        let runs_blind = case.assumptions().is_some() && case.spec["blind"] != false;
        let versions = case.list("versions", &["2.21", "2.18"]);
        // An unknown hides whether two releases differ.
        for pair in versions.windows(2).filter(|pair| pair.iter().all(|version| case.undecided(version) == 0)) {
            let (case, head, base) = (case.clone(), pair[0].clone(), pair[1].clone());
            let name = format!("{} from {base} to {head}", case.folder.strip_prefix(&root).unwrap().display());
            trials.push(Trial::test(name, move || case.check_upgrade(&base, &head)));
        }
        for version in versions {
            for blind in [false, true].into_iter().filter(|blind| !blind || runs_blind) {
                let name = case.folder.strip_prefix(&root).unwrap().display();
                let name = format!("{name} {version}{}", if blind { " blind" } else { "" });
                let (case, version) = (case.clone(), version.clone());
                trials.push(Trial::test(name, move || case.check(&version, blind)));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
