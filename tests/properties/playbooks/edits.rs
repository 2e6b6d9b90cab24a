//! An edit that changes what happens, for any way that the unknowns turn out, is never met with "No difference".

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use fastrand::Rng;
use playsim_engine::diff::{self, Changed, ChangedFile, Pairing, Recorder, Secrets, Setup, Watched};
use playsim_engine::execute::{Items, Prediction, Verdict};
use playsim_engine::jinja::Environment;
use playsim_engine::playbook::ModuleKind;
use playsim_engine::simulate::{Options, Sink, TaskEvent, Wants, simulate};
use playsim_engine::value::{Contents, Value as Resolved};
use playsim_stdlib::Stdlib;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::filling::Filling;
use super::project::Project;
use super::{FILLINGS, generate, in_workspace, run, setting};

const EDITS: u64 = 8;

/// Adds files that tasks deliver, and values that only an unknown leads to.
fn with_files(mut project: Project) -> Project {
    let branches = "{% if ansible_os_family == 'Debian' %}apt {{ mirror }}{% else %}dnf 1{% endif %}\n";
    let files = [
        ("files/motd", json!("welcome 1\n")),
        ("files/Debian.conf", json!("apt 1\n")),
        ("files/RedHat.conf", json!("dnf 1\n")),
        ("templates/branches.j2", json!(format!("root 1\n{branches}{{% include 'part.j2' %}}"))),
        (
            "templates/part.j2",
            json!("{% for port in range(ansible_processor_vcpus) %}{{ port + offset }} 1\n{% endfor %}"),
        ),
        ("templates/Debian.j2", json!("{{ hidden }} 1\n")),
        ("templates/RedHat.j2", json!("1\n")),
        (
            "group_vars/all.yml",
            json!({"mirror": "{{ region }}.example", "region": 1, "offset": 1, "hidden": 1, "unread": 1}),
        ),
        (
            "host_vars/b.yml",
            json!({"ansible_host": "10.0.0.1", "ansible_user": "ops1", "for_Debian": 1, "for_RedHat": 1}),
        ),
    ];
    project.files.as_object_mut().unwrap().extend(files.map(|(name, data)| (name.to_owned(), data)));
    let always = [
        json!({"name": "greet", "copy": {"src": "motd", "dest": "/motd"}, "become": true, "become_user": "app"}),
        json!({"name": "branch", "template": {"src": "branches.j2", "dest": "/branches"}}),
    ];
    let sometimes = [
        json!({"name": "pick", "copy": {"src": "{{ ansible_os_family }}.conf", "dest": "/conf"}}),
        json!({"name": "render", "template": {"src": "{{ ansible_os_family }}.j2", "dest": "/rendered"}}),
        json!({"name": "compute", "debug": {"msg": "{{ hostvars.b['for_' ~ ansible_os_family] }}"}}),
        json!({"name": "read", "debug": {"msg": "{{ lookup('file', ansible_os_family ~ '.conf') }}"}}),
    ];
    let chosen = sometimes.into_iter().nth(project.files.to_string().len() % 8);
    project.files["site.yml"][0]["tasks"].as_array_mut().unwrap().extend(always.into_iter().chain(chosen));
    project
}

/// The path of each value below `value`, with the key that it stands under.
fn places(value: &Value, path: String, key: &str, all: &mut Vec<(String, String)>) {
    match value {
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(at, item)| places(item, format!("{path}/{at}"), &format!("{key}[]"), all));
        }
        Value::Object(entries) => {
            entries.iter().for_each(|(key, item)| places(item, format!("{path}/{}", key.replace('/', "~1")), key, all));
        }
        _ => {}
    }
    all.extend((!path.is_empty()).then(|| (path, key.to_owned())));
}

/// Removes, replaces, inserts or moves one thing. What is new comes from `donor`.
fn edited(project: &Project, donor: &Project, rng: &mut Rng) -> Project {
    let [own, spare] = [project, donor].map(|project| {
        let mut all = Vec::new();
        places(&project.files, String::new(), "", &mut all);
        all
    });
    let is_added = |(path, _): &&(String, String)| {
        ["/files", "/templates", "/group_vars", "/host_vars"].iter().any(|folder| path.starts_with(folder))
    };
    let pool: Vec<_> = if rng.u8(..4) == 0 { own.iter().filter(is_added).collect() } else { own.iter().collect() };
    let (mut files, (path, key)) = (project.files.clone(), pool[rng.usize(..pool.len())]);
    let alike: Vec<_> =
        spare.iter().filter(|(_, other)| other == key).map(|(path, _)| donor.files.pointer(path).unwrap()).collect();
    let ((parent, last), other) = (path.rsplit_once('/').unwrap(), rng.choice(alike).cloned());
    let (last, old) = (last.replace("~1", "/"), files.pointer(path).unwrap().clone());
    let renumbered = |text: &str| {
        let at = rng.clone().choice(Vec::from_iter(text.match_indices('1').map(|(at, _)| at)))?;
        Some(json!(format!("{}2{}", &text[..at], &text[at + 1..])))
    };
    let bumped = old
        .as_i64()
        .map(|number| json!(number + 1))
        .or(old.as_bool().map(|flag| json!(!flag)))
        .or(old.as_str().and_then(renumbered));
    match (files.pointer_mut(parent).unwrap(), rng.u8(..6), other) {
        (Value::Array(items), 0, _) => drop(items.remove(last.parse().unwrap())),
        (Value::Array(items), 1 | 2, _) => {
            let (moved, at) = (items.remove(last.parse().unwrap()), rng.usize(..=items.len()));
            items.insert(at, moved);
        }
        (Value::Array(items), 3, Some(new)) => items.insert(last.parse().unwrap(), new),
        (Value::Object(entries), 0 | 1, _) => drop(entries.remove(&last)),
        (Value::Object(entries), 2, _) if !parent.is_empty() => {
            let tasks = spare
                .iter()
                .filter_map(|(path, _)| donor.files.pointer(path)?.as_object())
                .filter(|task| task.contains_key("name"));
            let keywords: Vec<_> =
                tasks.flatten().filter(|(_, value)| !value.is_array() && !value.is_object()).collect();
            entries.extend(rng.choice(keywords).map(|(key, value)| (key.clone(), value.clone())));
        }
        (_, how, other) => {
            *files.pointer_mut(path).unwrap() =
                if how == 3 { other.or(bumped) } else { bumped.or(other) }.unwrap_or(old)
        }
    }
    Project { files, ..project.clone() }
}

/// What each host does, in order. It knows nothing of recordings.
#[derive(Default, PartialEq)]
struct Actions(BTreeMap<String, Vec<String>>);

fn described(prediction: &Prediction) -> String {
    let plain = |value: &Resolved| value.revealed().map_leaves_of(Contents::UNKNOWN, &|_| Resolved::None).to_string();
    let mut words = vec![prediction.verdict.name().to_owned()];
    if let Some(resolved) = &prediction.resolved {
        let values = [&resolved.args, &resolved.content, &resolved.value, &resolved.delegate_to].into_iter().flatten();
        let settings = resolved.access.iter().flat_map(|access| &access.settings).map(|setting| &setting.value);
        words.extend(values.chain(settings).filter(|_| matches!(prediction.verdict, Verdict::Run)).map(plain));
        if let Some(Items::Listed { items, .. }) = &resolved.items {
            let running = items.iter().filter(|item| !matches!(item.prediction.verdict, Verdict::Skip(_)));
            words.extend(running.map(|item| described(&item.prediction)));
        }
    }
    words.join(" ")
}

impl Sink for Actions {
    fn wants(&self) -> Wants {
        Wants::VALUES | Wants::ACCESS
    }

    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()> {
        let (kind, step) = (event.task.kind(), event.step);
        for (host, prediction) in event.hosts.iter().zip(event.predictions) {
            let is_silent = kind == ModuleKind::Meta || (kind.is_include() && prediction.failure().is_none());
            if is_silent || matches!(prediction.verdict, Verdict::Skip(_)) {
                continue;
            }
            let resolved = prediction.resolved.as_deref();
            let source =
                resolved.and_then(|it| it.args.as_ref()?.get("src")?.as_str()).filter(|_| kind == ModuleKind::Copy);
            let copied =
                source.and_then(|name| step.stage.input.loader.text(&Path::new("/project/files").join(name)).ok());
            let address = resolved
                .and_then(|it| step.address(*host, it.access.as_ref()?, &mut step.scratch()))
                .map(|it| it.value);
            let action = format!("{} {} {copied:?} {address:?}", event.task.spec.core_action(), described(prediction));
            self.0.entry(step.stage.store.inventory.host(*host).name.to_string()).or_default().push(action);
        }
        ControlFlow::Continue(())
    }
}

/// With whether the run stops with an error.
fn actions(project: &Project, filling: &Filling) -> (Actions, bool) {
    let (input, mut actions) =
        (run::input(project, Some(filling), run::world(project, Some(filling))), Actions::default());
    let stops = simulate(&input, &Environment::new(&input.loader, &Stdlib), Options::default(), &mut actions).is_err();
    (actions, stops)
}

/// Whether `diff` would say "No difference".
fn finds_nothing(base: &Project, head: &Project) -> bool {
    let worlds = [base, head].map(|project| Watched::new(run::world(project, None)));
    let inputs =
        [(base, &worlds[0]), (head, &worlds[1])].map(|(project, world)| run::input(project, None, world.clone()));
    let setup = Setup::new(Secrets::Compared, Default::default());
    let [old, new] =
        inputs.each_ref().map(|input| Recorder::run(input, &Environment::new(&input.loader, &Stdlib), setup.clone()).0);
    let [before, after] = [base, head].map(|project| BTreeMap::from_iter(project.texts()));
    let names = before.keys().chain(after.keys()).filter(|name| before.get(*name) != after.get(*name));
    let changed: Vec<_> =
        names.map(|name| ChangedFile { path: Path::new("/project").join(name), state: Changed::Tracked }).collect();
    let mut comparison = diff::compare(&old, &new, &Pairing::ByName(None));
    diff::account(&mut comparison, [&old, &new], Some((&changed, [&worlds[0], &worlds[1]])), &[]);
    new.error.is_none() && comparison.is_empty() && comparison.gaps.is_empty()
}

/// How many of a project's edits were met with "No difference".
fn check(seed: u64) -> Result<usize, String> {
    let [base, donor] = [seed, !seed].map(|seed| with_files(generate::project(seed)));
    let (mut rng, mut silent) = (Rng::with_seed(seed), 0);
    for head in (0..EDITS).map(|_| edited(&base, &donor, &mut rng)).filter(|head| head.files != base.files) {
        if !finds_nothing(&base, &head) {
            continue;
        }
        silent += 1;
        for filling in (0..FILLINGS).map(|at| Filling::new(seed.wrapping_mul(FILLINGS).wrapping_add(at))) {
            let (before, after) = (actions(&base, &filling), actions(&head, &filling));
            if before == after {
                continue;
            }
            let files = |project: &Project, other: &Project| {
                let own = project
                    .files
                    .as_object()
                    .unwrap()
                    .iter()
                    .filter(|(name, data)| other.files.get(name) != Some(data));
                own.map(|(name, data)| format!("{name}: {data}\n")).collect::<String>()
            };
            let pairs = before.0.0.values().flatten().zip(after.0.0.values().flatten());
            let first = pairs.into_iter().find(|(one, other)| one != other);
            let (old, new) = (files(&base, &head), files(&head, &base));
            return Err(format!("seed {seed}: {first:?}\nwith {}\nfrom {old}to {new}in {base}", filling.summary));
        }
    }
    Ok(silent)
}

#[test]
fn an_edit_with_an_effect_is_never_met_with_silence() {
    let (first, cases) = (setting("EDIT_SEED", 0), setting("EDIT_CASES", 30));
    let verdicts: Vec<_> = in_workspace(|| (first..first + cases).into_par_iter().map(check).collect());
    let silent: usize = verdicts.iter().flatten().sum();
    let problems: Vec<_> = verdicts.into_iter().filter_map(Result::err).collect();
    println!(
        "{} edits, {silent} of them rightly met with silence, {} projects with a problem",
        cases * EDITS,
        problems.len()
    );
    assert!(
        problems.is_empty(),
        "{}",
        problems[..problems.len().min(setting("PLAYBOOK_SHOWN", 1) as usize)].join("\n")
    );
    assert!(silent as u64 > cases / 2, "a diff that is never silent proves nothing: {silent}");
}
