//! Whatever a plan calls certain under unknowns holds for every way that they can turn out, and reuse changes nothing.
//!
//! The oracle is playsim itself, with every answer given. The recordings hold that to the real Ansible.

mod edits;
mod filling;
mod generate;
mod judge;
mod project;
mod run;
mod vocabulary;

use std::collections::BTreeMap;

use filling::Filling;
use playsim_engine::budget::Budgets;
use playsim_engine::simulate::Options;
use playsim_engine::workspace::Workspace;
use project::Project;
use rayon::prelude::*;
use serde_json::Value;

const FILLINGS: u64 = 6;

fn setting(name: &str, otherwise: u64) -> u64 {
    std::env::var(name).map_or(otherwise, |text| text.parse().unwrap())
}

/// The problem with a project, or how many of its tasks were compared.
fn check(project: &Project, seed: u64) -> Result<usize, String> {
    let reusing = Options { threads: Some(1), ..Options::default() };
    let blind = run::plan(project, None, reusing);
    judge::same(&blind, &run::plan(project, None, Options { reuses: false, ..reusing }))?;
    (0..FILLINGS).try_fold(0, |compared, at| {
        let filling = Filling::new(seed.wrapping_mul(FILLINGS).wrapping_add(at));
        let real = run::plan(project, Some(&filling), reusing);
        if at == 0 {
            judge::same(&real, &run::plan(project, Some(&filling), Options { reuses: false, ..reusing }))?;
        }
        let verdict = judge::holds(project, &blind, &real);
        Ok(compared + verdict.map_err(|problem| format!("{problem}\nwith {}", filling.summary))?)
    })
}

/// Each copy of the value that lacks one item or entry, or has a block's tasks in place of the block.
fn smaller(value: &Value) -> Vec<Value> {
    let mut all = Vec::new();
    let children: Vec<(Option<&String>, &Value)> = match value {
        // Without its parts, a recursion would not end.
        _ if value["name"] == "recur" => Vec::new(),
        Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
        Value::Object(entries) => entries.iter().map(|(key, item)| (Some(key), item)).collect(),
        _ => Vec::new(),
    };
    for (at, (key, child)) in children.into_iter().enumerate().filter(|(_, (_, child))| child["name"] != "count") {
        let inner = child.get("block").and_then(Value::as_array).cloned();
        let replacements = [Vec::new()].into_iter().chain(inner).chain(smaller(child).into_iter().map(|one| vec![one]));
        for replacement in replacements.filter(|_| key.is_none_or(|key| key != "name")) {
            let mut copy = value.clone();
            match (&mut copy, key, replacement.first()) {
                (Value::Array(items), ..) => drop(items.splice(at..=at, replacement)),
                (Value::Object(entries), Some(key), Some(one)) => drop(entries.insert(key.clone(), one.clone())),
                (Value::Object(entries), Some(key), None) => drop(entries.remove(key)),
                _ => {}
            }
            all.push(copy);
        }
    }
    all
}

/// The smallest part of a project that still shows a problem, with that problem.
fn shrunk(mut project: Project, seed: u64, mut problem: String) -> String {
    let (mut first, whole) = (0, problem.clone());
    // Without its `rescue` or `ignore_errors`, a module that fails breaks what every plan assumes.
    let is_alike = |other: &String| other.contains("as assumed") == whole.contains("as assumed");
    loop {
        let candidates = smaller(&project.files).into_iter().enumerate().skip(first);
        let mut candidates = candidates.map(|(at, files)| (at, Project { files, ..project.clone() }));
        match candidates
            .find_map(|(at, candidate)| Some((at, check(&candidate, seed).err().filter(is_alike)?, candidate)))
        {
            Some(found) => (first, problem, project) = found,
            None if first > 0 => first = 0,
            None => {
                let line = serde_json::json!([seed, project]);
                return format!(
                    "seed {seed}: {problem}\n{project}\nFor once-wrong.jsonl: {line}\nBefore shrinking: {whole}\n"
                );
            }
        }
    }
}

#[test]
fn projects_that_were_once_wrong_hold() {
    let mut problems = Vec::new();
    for line in include_str!("once-wrong.jsonl").lines() {
        let (seed, project): (u64, Project) = serde_json::from_str(line).unwrap();
        if let Err(problem) = in_workspace(|| check(&project, seed)) {
            problems.push(format!("seed {seed}: {problem}\n{project}"));
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[allow(unsafe_code)]
fn in_workspace<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    // SAFETY: the results are plain text and numbers.
    unsafe { Workspace::new(rayon::current_num_threads(), Budgets::Enforced) }.unwrap().run(work)
}

#[test]
fn what_is_certain_holds_under_each_filling() {
    let first = setting("PLAYBOOK_SEED", 0);
    let seeds = first..first + setting("PLAYBOOK_CASES", 300);
    let verdicts: BTreeMap<_, _> =
        in_workspace(|| seeds.into_par_iter().map(|seed| (seed, check(&generate::project(seed), seed))).collect());
    let failed: Vec<_> = verdicts.iter().filter(|(_, verdict)| verdict.is_err()).map(|(seed, _)| *seed).collect();
    let compared: usize = verdicts.values().flatten().sum();
    println!("{} playbooks, {compared} tasks compared, problems with the seeds {failed:?}", verdicts.len());
    let shown = failed.par_iter().take(setting("PLAYBOOK_SHOWN", 1) as usize);
    let reports: Vec<_> = in_workspace(|| {
        shown.map(|seed| shrunk(generate::project(*seed), *seed, verdicts[seed].clone().unwrap_err())).collect()
    });
    assert!(failed.is_empty(), "{}", reports.join("\n"));
    assert!(compared > 20 * verdicts.len(), "too few tasks were compared: {compared}");
}
