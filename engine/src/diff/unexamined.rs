//! What a run depends on without playsim working out its effect: skipped vaults, code, requirements and settings.

use std::path::{Path, PathBuf};

use ecow::eco_format;

use super::delivered::files_under;
use super::recorder::FileLines;
use super::recording::{Print, Unexamined, UnexaminedKind};
use crate::catalog;
use crate::loader::Loader;
use crate::source::FileId;
use crate::value::CauseKind;
use crate::yaml;

/// Beside a playbook or in the working folder.
const REQUIREMENTS: [&str; 6] = [
    "requirements.yml",
    "requirements.yaml",
    "roles/requirements.yml",
    "roles/requirements.yaml",
    "collections/requirements.yml",
    "collections/requirements.yaml",
];

/// The folders of plugins and of what modules import. A module counts only if a task uses it.
fn plugin_folders(loader: &Loader) -> Vec<PathBuf> {
    let (world, settings) = (&loader.world, loader.config.all());
    let is_code = |name: &String| name.ends_with("_plugins") || name == "module_utils";
    let owned = |owner: &PathBuf| {
        Vec::from_iter(world.list(owner).unwrap_or_default().into_iter().filter(is_code).map(|name| owner.join(name)))
    };
    let mut folders: Vec<_> = loader.plugin_owners.read().keys().flat_map(owned).collect();
    let names = catalog::settings(loader.dialect).map(|setting| setting.name);
    let paths = names.filter(|name| name.ends_with("_PLUGIN_PATH") || name.ends_with("MODULE_UTILS_PATH"));
    folders.extend(paths.flat_map(|name| settings.paths(name)).filter(|folder| folder.starts_with(world.cwd())));
    folders
}

/// `modules` are the files of those that tasks use.
pub(super) fn of_run(
    loader: &Loader,
    modules: impl Iterator<Item = PathBuf>,
    places: &mut FileLines,
) -> Vec<Unexamined> {
    let (world, mut all) = (&loader.world, Vec::new());
    let mut add = |path: &Path, kind: UnexaminedKind, print: Option<Print>| {
        if let Some(print) = print.or_else(|| world.read(path).ok().map(Print::of)) {
            all.push(Unexamined { file: places.of(FileId::new(path).whole()).file, kind, print });
        }
    };
    loader.skipped_files().iter().for_each(|path| add(path, UnexaminedKind::Vault, None));
    let plugins =
        plugin_folders(loader).into_iter().flat_map(|folder| files_under(&folder, loader).unwrap_or_default());
    let is_source = |path: &PathBuf| path.extension().is_none_or(|kind| kind != "pyc" && kind != "md");
    let unread = loader.unread_sources().into_iter().filter(|cause| cause.kind != CauseKind::Vault);
    let unread = unread.filter_map(|cause| Some(cause.location?.file.path().to_owned()));
    plugins.filter(is_source).chain(modules).chain(unread).for_each(|path| add(&path, UnexaminedKind::Code, None));
    for folder in loader.playbook_folders().into_iter().chain([world.cwd().to_owned()]) {
        for path in REQUIREMENTS.map(|name| folder.join(name)) {
            // Its comments and layout do not count.
            let data = loader.text(&path).ok().and_then(|text| yaml::from_yaml(&text).ok());
            add(&path, UnexaminedKind::Requirements, data.map(|data| Print::of(data.to_string())));
        }
    }
    for (path, (section, key, value)) in
        loader.config.file.iter().flat_map(|file| loader.config.entries().map(move |entry| (file, entry)))
    {
        let print = Print::of(if loader.secret_names.has(key) { "" } else { value });
        add(path, UnexaminedKind::Setting(eco_format!("{section}.{key}")), Some(print));
    }
    all.sort();
    all.dedup();
    all
}
