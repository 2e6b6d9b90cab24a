//! Prints `data/modules.tsv`, by the reader that also serves for collections on disk. `tools/module-catalog` runs it,
//! with the `site-packages` of each release, from the oldest.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use playsim_engine::catalog::{self, Routing, fragment_name, spec_entries, split_name};
use playsim_engine::dialect::Dialect;
use playsim_engine::playbook::read_fragment;
use playsim_engine::plugin_source::ModuleSpec;

const COLLECTIONS: [&str; 3] = ["ansible.builtin", "ansible.posix", "community.general"];

fn python_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let is_module = |path: &Path| path.extension().is_some_and(|it| it == "py") && !path.ends_with("__init__.py");
    paths.flat_map(|path| if is_module(&path) { vec![path] } else { python_files(&path) }).collect()
}

/// Before collections, all modules were builtin. Those that went elsewhere are not kept.
fn is_kept(dialect: Dialect, name: &str) -> bool {
    let stays = |target| split_name(target).is_some_and(|(collection, _)| COLLECTIONS.contains(&collection));
    dialect != Dialect::V2_9
        || !matches!(catalog::action(Dialect::V2_12, name), Some(Routing::Redirect(target)) if !stays(target))
}

fn specs(dialect: Dialect, packages: &Path) -> BTreeMap<String, ModuleSpec> {
    let folder = |collection: &str| match collection {
        "ansible.builtin" => packages.join("ansible"),
        _ => packages.join("ansible_collections").join(collection.replace('.', "/")),
    };
    let (read, known) = (|file: &Path| fs::read_to_string(file).ok(), RefCell::new(HashMap::new()));
    let fragment = |name: &str| {
        let (collection, own) = split_name(name).unwrap_or((COLLECTIONS[0], name));
        let read = || read_fragment(&folder(collection), own, &read);
        known.borrow_mut().entry(name.to_owned()).or_insert_with(read).clone()
    };
    let mut specs = BTreeMap::new();
    for collection in COLLECTIONS {
        let root = folder(collection);
        for file in python_files(&root.join(if collection == COLLECTIONS[0] { "modules" } else { "plugins/modules" })) {
            let name = file.file_stem().unwrap().to_str().unwrap().trim_start_matches('_');
            if is_kept(dialect, name) {
                let action = read(&root.join(format!("plugins/action/{name}.py")));
                let spec = ModuleSpec::read(&read(&file).unwrap(), action.as_deref(), &fragment);
                specs.insert(format!("{collection}.{name}"), spec);
            }
        }
    }
    let of_core = |name: &&String| split_name(name).is_none_or(|(collection, _)| collection == COLLECTIONS[0]);
    let used = known.take();
    specs.extend(used.keys().filter(of_core).filter_map(|name| Some((fragment_name(name), used[name].clone()?))));
    specs
}

fn main() {
    let packages = Vec::from_iter(std::env::args().skip(1).map(PathBuf::from));
    assert_eq!(packages.len(), Dialect::ALL.len(), "give the site-packages of each release");
    let mut releases = BTreeMap::<(String, String), [char; Dialect::ALL.len()]>::new();
    for (dialect, packages) in Dialect::ALL.into_iter().zip(&packages) {
        for (name, spec) in specs(dialect, packages) {
            for entry in spec_entries(&spec) {
                releases.entry((name.clone(), entry)).or_insert(['.'; _])[dialect as usize] = 'x';
            }
        }
    }
    let mut lines = BTreeMap::<_, Vec<String>>::new();
    for ((name, entry), marks) in releases {
        lines.entry((name + "\t", String::from_iter(marks))).or_default().push(entry);
    }
    for ((name, marks), entries) in lines {
        println!("{name}{}\t{marks}", entries.join("\t"));
    }
}
