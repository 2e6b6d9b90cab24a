//! What a project's folder holds.

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexMap;
use playsim_engine::collections;
use playsim_engine::dialect::Version;
use playsim_engine::expand::uninstalled_roles;
use playsim_engine::jinja::{Environment, Outline};
use playsim_engine::loader::Loader;
use playsim_engine::source::{World, normalize};
use playsim_engine::value::Value;
use playsim_engine::vault;
use playsim_engine::yaml::Node;

const DEEPEST: usize = 8;
const FOREIGN_FOLDERS: [&str; 6] =
    ["node_modules", "venv", "site-packages", "ansible_collections", "target", "__pycache__"];
/// Their playbooks and inventories are not the estate's.
const SIDE_FOLDERS: [&str; 17] = [
    "scripts",
    "test-infra",
    "roles",
    "molecule",
    "tests",
    "test",
    "contrib",
    "docs",
    "examples",
    "group_vars",
    "host_vars",
    "files",
    "templates",
    "collections",
    "archive",
    "archived",
    "extra_playbooks",
];
const PINS: [&str; 5] = ["requirements.txt", "pyproject.toml", "Pipfile", "meta/runtime.yml", "../pyproject.toml"];

pub struct Playbook {
    pub file: String,
    /// Those that its `hosts` read and it does not define, each with its default.
    pub pattern_variables: IndexMap<&'static str, Option<String>>,
    /// Whether it looks at `--limit`, as one does that refuses to run without.
    pub asks_for_limit: bool,
}

pub struct Survey {
    /// Those that no other imports.
    pub playbooks: Vec<Playbook>,
    pub inventories: Vec<String>,
    pub has_configured_inventory: bool,
    /// With a sentence on where it is from.
    pub release: (String, String),
    pub vaults: usize,
    pub uninstalled_roles: Option<(&'static str, usize)>,
    /// One that a play lists, from a collection that is not installed.
    pub foreign_role: Option<String>,
}

/// From the working folder, sorted. Hidden files, links to folders and installed packages are left out.
pub fn project_files(world: &dyn World) -> Vec<String> {
    let (mut files, mut pending) = (Vec::new(), vec![(String::new(), 0)]);
    while let Some((folder, depth)) = pending.pop() {
        for name in
            world.list(&world.cwd().join(&folder)).unwrap_or_default().into_iter().filter(|name| !name.starts_with('.'))
        {
            let path = world.cwd().join(&folder).join(&name);
            if world.is_file(&path) {
                files.push(format!("{folder}{name}"));
            } else if depth < DEEPEST && !world.is_symlink(&path) && !FOREIGN_FOLDERS.contains(&name.as_str()) {
                pending.push((format!("{folder}{name}/"), depth + 1));
            }
        }
    }
    files.sort();
    files
}

fn is_aside(file: &str) -> bool {
    file.rsplit('/').skip(1).any(|folder| SIDE_FOLDERS.contains(&folder))
}

fn stem(file: &str) -> &str {
    Path::new(file).file_stem().and_then(|stem| stem.to_str()).unwrap_or(file)
}

/// Such as `production` for `inventories/production/hosts.ini`.
pub fn inventory_name(path: &str) -> &str {
    path.rsplit('/').map(stem).find(|name| !["hosts", "inventory"].contains(name)).unwrap_or(stem(path))
}

impl Survey {
    pub fn of(loader: &Loader) -> Self {
        let (world, config) = (&*loader.world, &loader.config);
        let files = project_files(world);
        let playbooks = playbooks(&files, loader);
        let beside_playbooks =
            playbooks.iter().filter_map(|one| Some(world.cwd().join(&one.file).parent()?.join("roles")));
        let folders = Vec::from_iter(BTreeSet::from_iter(beside_playbooks.chain(config.roles_path.iter().cloned())));
        let missing = uninstalled_roles(loader, &folders).map(|(file, names)| (file, names.len()));
        let has_vault = |file: &&String| {
            let is_small = |stored: &Vec<u8>| {
                vault::is_encrypted(stored) || stored.windows(15).any(|part| part == b"$ANSIBLE_VAULT;")
            };
            world.read(&world.cwd().join(file)).is_ok_and(|stored| is_small(&stored))
        };
        let is_own = |path: &std::path::PathBuf| path.starts_with(world.cwd()) && world.exists(path);
        Self {
            inventories: inventories(&files, &playbooks, world),
            foreign_role: playbooks.iter().find_map(|playbook| foreign_role(&playbook.file, loader)),
            playbooks,
            has_configured_inventory: config.inventory.iter().any(is_own)
                && config.inventory.iter().any(|path| has_hosts(path, world)),
            release: release(loader),
            vaults: files.iter().filter(|file| !file.ends_with(".md")).filter(has_vault).count(),
            uninstalled_roles: missing.filter(|(_, count)| *count > 0),
        }
    }
}

fn foreign_role(playbook: &str, loader: &Loader) -> Option<String> {
    let root = loader.yaml(&loader.world.cwd().join(playbook)).ok()?;
    let entries = root.as_seq()?.iter().filter_map(|play| play.get("roles")?.as_seq()).flatten();
    let mut names = entries.filter_map(|entry| entry.get("role").unwrap_or(entry).as_str());
    let is_foreign = |name: &&str| {
        collections::split_name(name)
            .is_some_and(|(collection, _)| collections::find(loader, &[], collection).is_none())
    };
    names.find(is_foreign).map(String::from)
}

/// A folder that git keeps only for the user's own inventory is empty.
fn has_hosts(path: &Path, world: &dyn World) -> bool {
    !world.is_dir(path) || world.list(path).is_ok_and(|names| names.iter().any(|name| !name.starts_with('.')))
}

fn playbooks(files: &[String], loader: &Loader) -> Vec<Playbook> {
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
            let asks_for_limit =
                seen.iter().any(|path| loader.text(path).is_ok_and(|text| text.contains("ansible_limit")));
            Playbook { file: file.to_string(), pattern_variables, asks_for_limit }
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

fn inventories(files: &[String], playbooks: &[Playbook], world: &dyn World) -> Vec<String> {
    let is_inventory = |file: &&String| {
        let folders = Vec::from_iter(file.rsplit('/').skip(1));
        let is_in_folder = matches!(folders[..], ["inventory" | "inventories" | "hosts" | "environments", ..]);
        let is_named = ["hosts", "inventory"].contains(&stem(file))
            || (folders.is_empty() && ["production", "staging", "development"].contains(&stem(file)));
        let has_ending = [".ini", ".yml", ".yaml", ""]
            .contains(&playsim_engine::source::extension_of(file.rsplit('/').next().unwrap_or(file)));
        let has_groups = || {
            world.read(&world.cwd().join(file)).is_ok_and(|stored| {
                String::from_utf8_lossy(&stored)
                    .lines()
                    .any(|line| line.starts_with('[') || line.trim_end().ends_with("hosts:"))
            })
        };
        (is_in_folder || is_named)
            && has_ending
            && !playbooks.iter().any(|one| one.file == **file)
            && (is_named && !file.ends_with("ml") || has_groups())
    };
    let (own, aside): (Vec<_>, Vec<_>) = files.iter().filter(is_inventory).cloned().partition(|file| {
        !is_aside(file.split_once("inventor").map_or(file, |(above, _)| above)) && !file.contains("_vars/")
    });
    // A project whose users bring their own has one among its examples.
    if own.is_empty() { aside.into_iter().filter(|file| file.starts_with("examples/")).take(1).collect() } else { own }
}

/// A pin such as `ansible-core==2.18.1`, `ansible = "~11.2"` or `requires_ansible: ">=2.17"`.
fn pinned(line: &str) -> Option<Version> {
    let line = line.trim_start_matches([' ', '"', '\'']);
    let (name, rest) = line.split_at(line.find(|c: char| !c.is_ascii_alphabetic() && !"-_".contains(c))?);
    let mut numbers =
        rest.split('#').next()?.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u32>().ok());
    let minor = match (name, numbers.next()?) {
        ("ansible-core" | "ansible_core" | "requires_ansible" | "ansible", 2) => numbers.next()?,
        // Ansible 11 comes with ansible-core 2.18.
        ("ansible", package) => package.checked_add(7)?,
        _ => return None,
    };
    format!("2.{minor}").parse().ok()
}

fn release(loader: &Loader) -> (String, String) {
    let in_file = |file: &str| {
        let version = loader.text(&loader.world.cwd().join(file)).ok()?.lines().find_map(pinned)?;
        Some((version.dialect().name().to_owned(), format!("The release that {file} asks for.")))
    };
    let otherwise = || {
        (
            loader.dialect.name().to_owned(),
            "The project pins no release, so check that this is the one you run.".to_owned(),
        )
    };
    PINS.into_iter().find_map(in_file).unwrap_or_else(otherwise)
}
