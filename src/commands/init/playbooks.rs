//! The playbooks of a project, and what each has to be given.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use playsim_engine::check::words;
use playsim_engine::jinja::{Environment, Outline};
use playsim_engine::loader::Loader;
use playsim_engine::source::normalize;
use playsim_engine::value::Value;
use playsim_engine::yaml::Node;

use super::survey::is_aside;

pub struct Playbook {
    pub file: String,
    /// Those that its `hosts` read and it does not define, each with its default.
    pub pattern_variables: IndexMap<&'static str, Option<String>>,
    /// Further ones that its comments tell the user to give.
    pub asked_for: Vec<&'static str>,
    /// Whether it looks at `--limit`, as one does that refuses to run without.
    pub asks_for_limit: bool,
}

/// Those that no other imports.
pub fn playbooks(files: &[String], loader: &Loader) -> Vec<Playbook> {
    let (cwd, environment) = (loader.world.cwd(), Environment::new(loader, &playsim_stdlib::Stdlib));
    let imported = |entry: &Node| {
        ["import_playbook", "ansible.builtin.import_playbook"].iter().find_map(|key| entry.get(key)).cloned()
    };
    let mut all = IndexMap::new();
    for file in files.iter().filter(|file| !is_aside(file) && (file.ends_with(".yml") || file.ends_with(".yaml"))) {
        let path = cwd.join(file);
        let is_play = |entry: &Node| entry.get("hosts").is_some() || imported(entry).is_some();
        let entries = match loader.yaml(&path) {
            Ok(root) => root.as_seq().filter(|entries| entries.iter().any(is_play)).map(<[Node]>::to_vec),
            // One that does not parse is what `check` should tell of.
            Err(_) => loader
                .text(&path)
                .ok()
                .filter(|text| text.lines().any(|line| matches!(line.split_once("hosts:"), Some(("- " | "  ", _)))))
                .map(|_| Vec::new()),
        };
        all.extend(entries.map(|entries| (path, (file, entries))));
    }
    let defined = names_defined(files, loader);
    let imports_of = |path: &Path, entries: &[Node]| {
        let names = entries
            .iter()
            .filter_map(imported)
            .filter_map(|name| Some(normalize(&path.parent()?.join(name.as_str()?))));
        Vec::from_iter(names)
    };
    let parts = BTreeSet::from_iter(all.iter().flat_map(|(path, (_, entries))| imports_of(path, entries)));
    let whole = all.iter().filter(|(path, _)| !parts.contains(*path) && !loader.world.is_symlink(path)).map(
        |(path, (file, _))| {
            let (mut pattern_variables, mut pending, mut seen) = (IndexMap::new(), vec![path.clone()], BTreeSet::new());
            while let Some((path, (_, entries))) = pending.pop().and_then(|path| all.get_key_value(&path)) {
                if seen.insert(path) {
                    entries.iter().for_each(|play| add_pattern_variables(play, &environment, &mut pattern_variables));
                    pending.extend(imports_of(path, entries).into_iter().filter(|import| all.contains_key(import)));
                }
            }
            let mut asked_for = documented_inputs(path, &all[path].1, &defined, &environment);
            asked_for.retain(|name| !pattern_variables.contains_key(name));
            let asks_for_limit =
                seen.iter().any(|path| loader.text(path).is_ok_and(|text| text.contains("ansible_limit")));
            Playbook { file: file.to_string(), pattern_variables, asked_for, asks_for_limit }
        },
    );
    whole.collect()
}

fn add_pattern_variables(play: &Node, environment: &Environment, all: &mut IndexMap<&'static str, Option<String>>) {
    let patterns =
        play.get("hosts").into_iter().flat_map(|hosts| hosts.as_seq().unwrap_or(std::slice::from_ref(hosts)));
    for outline in patterns
        .map(Node::to_value)
        .filter(|it| matches!(it, Value::Template(_)))
        .filter_map(|it| Outline::of_written(&it, environment))
    {
        let is_prompted = |name: &str| {
            play.get("vars_prompt")
                .and_then(Node::as_seq)
                .is_some_and(|prompts| prompts.iter().any(|one| one.get("name").and_then(Node::as_str) == Some(name)))
        };
        let is_own = |name: &str| play.get("vars").is_some_and(|vars| vars.get(name).is_some()) && !is_prompted(name);
        for name in outline
            .variables()
            .into_iter()
            .filter(|name| !is_own(name.as_str()) && !playsim_engine::catalog::is_own_variable(name.as_str()))
        {
            let guards = outline
                .calls()
                .into_iter()
                .filter(|call| call.input.as_ref().is_some_and(|input| input.name == name && input.keys.is_empty()));
            let default = guards
                .filter(|call| call.name == "default" || call.name == "d")
                .find_map(|call| call.constant?.public_text());
            match (default, all.get(name.as_str())) {
                (Some(default), None) => drop(all.insert(name.as_str(), Some(default.into()))),
                // Its plays have different defaults, which one value would undo.
                (Some(default), Some(Some(known))) if *known != default.as_str() => {
                    drop(all.shift_remove(name.as_str()))
                }
                (None, None)
                    if !outline.guarded_variables().contains(&name)
                        && !["lookup", "query"].contains(&name.as_str()) =>
                {
                    drop(all.insert(name.as_str(), None))
                }
                _ => {}
            }
        }
    }
}

fn each_node(node: &Node, visit: &mut dyn FnMut(&Node)) {
    visit(node);
    let values = node.as_map().into_iter().flatten().map(|(_, value)| value);
    node.as_seq().into_iter().flatten().chain(values).for_each(|inner| each_node(inner, visit));
}

/// Every key of the project's YAML files, and every name that is registered or prompted for.
fn names_defined(files: &[String], loader: &Loader) -> HashSet<String> {
    let mut names = HashSet::new();
    let is_yaml = |file: &&String| file.ends_with(".yml") || file.ends_with(".yaml") || file.contains("_vars/");
    for root in files.iter().filter(is_yaml).filter_map(|file| loader.yaml(&loader.world.cwd().join(file)).ok()) {
        each_node(&root, &mut |node| {
            let keys = node.as_map().into_iter().flatten().map(|(key, _)| key);
            let named = ["register", "loop_var", "name"].into_iter().filter_map(|key| node.get(key));
            names.extend(keys.chain(named).filter_map(Node::as_str).map(String::from));
        });
    }
    names
}

/// The variables that a playbook needs, that nothing defines, and that its comments speak of.
fn documented_inputs(
    path: &Path,
    plays: &[Node],
    defined: &HashSet<String>,
    environment: &Environment,
) -> Vec<&'static str> {
    let text = environment.loader.text(path).unwrap_or_default();
    let comments = text.lines().filter(|line| line.trim_start().starts_with('#') && !line.contains("{{"));
    let (mentioned, mut needed) = (HashSet::<_>::from_iter(comments.flat_map(words)), BTreeSet::new());
    for play in plays {
        each_node(play, &mut |node| {
            let template = node.as_scalar().filter(|value| matches!(value, Value::Template(_)));
            if let Some(outline) = template.and_then(|template| Outline::of_written(template, environment)) {
                let guarded = outline.guarded_variables();
                needed.extend(
                    outline
                        .free_variables()
                        .into_iter()
                        .filter(|name| !guarded.contains(name))
                        .map(|name| name.as_str()),
                );
            }
        });
    }
    let is_ansibles = |name: &str| {
        name.starts_with("ansible_")
            || name.contains("vault")
            || playsim_engine::catalog::is_own_variable(name)
            || ["item", "lookup", "query"].contains(&name)
    };
    needed
        .into_iter()
        .filter(|name| mentioned.contains(name) && !defined.contains(*name) && !is_ansibles(name))
        .collect()
}
