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
use playsim_engine::dialect::Dialect;
use serde_json::Value;
use support::releases_in;

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Plan,
    /// Also without reuse, on several threads, and against `why` and `var`.
    EveryWay,
}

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
        let mut counts = self.spec["undecided"].as_object().into_iter().flatten();
        counts
            .find(|(name, _)| releases_in(name).contains(&version))
            .map_or(0, |(_, count)| count.as_u64().unwrap() as usize)
    }

    /// Each release that is recorded, from the oldest, with the file that it shares with those that do the same.
    fn recordings(&self) -> Vec<(&'static str, PathBuf)> {
        let files =
            Vec::from_iter(fs::read_dir(self.folder.join("expected")).unwrap().map(|entry| entry.unwrap().path()));
        let file_of = |version| {
            files.iter().find(|file| releases_in(file.file_stem().unwrap().to_str().unwrap()).contains(&version))
        };
        Dialect::ALL
            .map(Dialect::name)
            .into_iter()
            .filter_map(|version| Some((version, file_of(version)?.clone())))
            .collect()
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
        let (_, file) =
            self.recordings().into_iter().find(|(recorded, _)| *recorded == version).ok_or("not recorded")?;
        Ok(support::json_lines(&fs::read_to_string(file)?)?)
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

    fn check(&self, version: &str, blind: bool, depth: Depth) -> Result<(), Failed> {
        let plan = |flags: &str| {
            self.command(&["plan"], version, blind).args(["--format", "jsonl"]).args(flags.split(' ')).output()
        };
        let (recording, output) = (self.recording(version)?, plan("--threads 1")?);
        for flags in ["--threads 1 --no-reuse", "--threads 3"].into_iter().filter(|_| depth == Depth::EveryWay) {
            if plan(flags)? != output {
                return Err(format!("the output changes with {flags}").into());
            }
        }
        let printed = String::from_utf8(output.stdout)?;
        let prediction = support::json_lines(&printed.replace(self.folder.to_str().unwrap(), "$ROOT"))?;

        let is_unsettled = self.spec["unsettled_at"].as_str().is_some_and(|name| releases_in(name).contains(&version));
        let settled = if is_unsettled { Vec::new() } else { self.list("settled", &[]) };
        let score = playsim_judge::compare(&recording, &prediction, blind, &settled);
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
        match depth {
            _ if !problems.is_empty() => Err(problems.join("\n").into()),
            Depth::Plan => Ok(()),
            Depth::EveryWay => self.agrees(&printed, version, blind),
        }
    }
}

fn main() -> std::process::ExitCode {
    let root = support::fixtures().join("cases");
    let mut trials = Vec::new();
    for case in Case::under(&root) {
        let runs_blind = case.assumptions().is_some() && case.spec["blind"] != false;
        let (name, recordings) = (case.folder.strip_prefix(&root).unwrap().display(), case.recordings());
        // The newest release of each run of equal recordings stands for the others in all but the plan itself.
        let newest = Vec::from_iter(recordings.chunk_by(|one, next| one.1 == next.1).map(|run| run[run.len() - 1].0));
        // An unknown hides whether two releases differ.
        for pair in newest.windows(2).filter(|pair| pair.iter().all(|version| case.undecided(version) == 0)) {
            let (case, base, head) = (case.clone(), pair[0], pair[1]);
            trials.push(Trial::test(format!("{name} from {base} to {head}"), move || case.check_upgrade(base, head)));
        }
        for (version, _) in recordings {
            let depth = if newest.contains(&version) { Depth::EveryWay } else { Depth::Plan };
            for blind in [false, true].into_iter().filter(|blind| !blind || runs_blind) {
                let (case, name) = (case.clone(), format!("{name} {version}{}", if blind { " blind" } else { "" }));
                trials.push(Trial::test(name, move || case.check(version, blind, depth)));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
