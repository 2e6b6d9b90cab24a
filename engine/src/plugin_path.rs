//! Where Ansible looks for a project's plugins.

use std::path::{Path, PathBuf};

use crate::loader::Loader;

impl Loader {
    /// Notes a playbook's or role's folder. From now on, Ansible looks for plugins of every kind there.
    pub fn add_plugin_owner(&self, folder: &Path, is_playbook: bool) {
        *self.plugin_owners.write().entry(folder.to_owned()).or_default() |= is_playbook;
    }

    pub fn playbook_folders(&self) -> Vec<PathBuf> {
        self.plugin_owners
            .read()
            .iter()
            .filter(|(_, is_playbook)| **is_playbook)
            .map(|(path, _)| path.clone())
            .collect()
    }

    /// It grows whenever there may be new plugins.
    pub fn plugin_owner_count(&self) -> usize {
        self.plugin_owners.read().len()
    }

    /// The Python files in each owner's `subfolder` and on a configured path, in the order that Ansible searches.
    pub fn plugin_files(&self, subfolder: &str, configured: &[PathBuf]) -> Vec<PathBuf> {
        let owned: Vec<_> = self.plugin_owners.read().keys().map(|owner| owner.join(subfolder)).collect();
        let folders = owned.into_iter().chain(configured.iter().flat_map(|folder| self.configured_folders(folder)));
        folders.flat_map(|folder| self.python_files(&folder)).collect()
    }

    /// A configured folder of plugins brings two levels of folders with it, which come first.
    pub fn configured_folders(&self, folder: &Path) -> Vec<PathBuf> {
        let below = |folder: &Path| -> Vec<PathBuf> {
            let names = self.world.list(folder).unwrap_or_default().into_iter().filter(|name| !name.starts_with('.'));
            names.map(|name| folder.join(name)).filter(|path| self.world.is_dir(path)).collect()
        };
        let children = below(folder);
        let grandchildren = children.iter().flat_map(|child| below(child)).collect();
        [children, grandchildren, vec![folder.to_owned()]].concat()
    }

    pub fn python_files(&self, folder: &Path) -> Vec<PathBuf> {
        let is_plugin = |name: &String| name.ends_with(".py") && !name.starts_with('.') && name != "__init__.py";
        self.world
            .list(folder)
            .unwrap_or_default()
            .into_iter()
            .filter(is_plugin)
            .map(|name| folder.join(name))
            .collect()
    }
}
