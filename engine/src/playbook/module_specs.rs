//! What a module takes and gives: by its source if that is on disk, and otherwise by the catalog.

use std::path::{Path, PathBuf};

use crate::catalog;
use crate::collections;
use crate::loader::Loader;
use crate::plugin_source::{ModuleSpec, documentation};

/// `files` are the module and the action plugin, as far as they are on disk.
pub(super) fn spec_of(full_name: &str, files: &[PathBuf], loader: &Loader) -> Option<ModuleSpec> {
    if files.is_empty() {
        return catalog::module_spec(loader.dialect, full_name);
    }
    let is_action =
        |file: &Path| file.ancestors().any(|one| one.ends_with("action_plugins") || one.ends_with("plugins/action"));
    let source = |of_action: bool| {
        let file =
            files.iter().find(|file| is_action(file) == of_action && file.extension().is_none_or(|it| it == "py"));
        loader.text(file?).ok()
    };
    let fragment = |name: &str| {
        let Some((collection, own)) = collections::split_name(name).filter(|(owner, _)| *owner != "ansible.builtin")
        else {
            return catalog::module_spec(loader.dialect, &catalog::fragment_name(name));
        };
        let folder = collections::find(loader, &loader.playbook_folders(), collection)?;
        read_fragment(&folder, own, &|file| loader.text(file).ok())
    };
    Some(ModuleSpec::read(&source(false).unwrap_or_default(), source(true).as_deref(), &fragment))
}

/// `name` is `FILE` or `FILE.PART`, among the fragments of the collection in `folder`.
pub fn read_fragment(folder: &Path, name: &str, read: &dyn Fn(&Path) -> Option<String>) -> Option<ModuleSpec> {
    let (file, part) = name.split_once('.').unwrap_or((name, "documentation"));
    let source = read(&folder.join(format!("plugins/doc_fragments/{file}.py")))?;
    Some(ModuleSpec::documented(&documentation(&source, &part.to_uppercase())?))
}
