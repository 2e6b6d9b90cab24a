//! The facts that the modules of the Ansible package set.

use std::sync::{Arc, LazyLock};

use ecow::EcoString;

use super::{Routing, action, rows, setup_facts, split_name};
use crate::dialect::Dialect;
use crate::python::fnmatch;

/// What a module can return under `ansible_facts`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModuleFacts {
    None,
    /// Names or globs, as the module returns them. With `always`, they are plain names, and each success sets them all.
    Named {
        globs: Arc<[EcoString]>,
        always: bool,
    },
    Any,
    /// Its source is neither on disk nor in the catalog. Whoever takes it to set none has to say so.
    Unseen,
}

/// `None` if the Ansible package of this release has no module of that full name.
pub fn module_facts(dialect: Dialect, full_name: &str) -> Option<ModuleFacts> {
    let (collection, name) = split_name(full_name)?;
    let exists = match collection {
        "ansible.builtin" => action(dialect, name) == Some(Routing::Builtin),
        _ => module_names(dialect, collection).any(|member| member == name),
    };
    exists.then(|| match rows(dialect, &["sets", full_name]).next().and_then(|row| row.split_once('\t')) {
        _ if matches!(name, "setup" | "gather_facts") => {
            ModuleFacts::Named { globs: setup_facts().iter().copied().map(Into::into).collect(), always: false }
        }
        None => ModuleFacts::None,
        Some((_, "*")) => ModuleFacts::Any,
        Some((when, globs)) => {
            ModuleFacts::Named { globs: globs.split(' ').map(Into::into).collect(), always: when == "always" }
        }
    })
}

/// The modules of a collection that comes with the release.
pub fn module_names(dialect: Dialect, collection: &str) -> impl Iterator<Item = &'static str> + use<> {
    rows(dialect, &["modules", collection]).flat_map(|row| row.split(' '))
}

/// The version of a collection that comes with the release.
pub fn collection_version(dialect: Dialect, collection: &str) -> Option<&'static str> {
    rows(dialect, &["collection", collection]).next()
}

/// Whether a module of ansible-core other than `setup` sets a fact of this name.
pub fn is_module_fact(name: &str) -> bool {
    static GLOBS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let builtin = rows(Dialect::NEWEST, &["sets"]).filter(|row| row.starts_with("ansible.builtin."));
        builtin
            .filter_map(|row| row.rsplit('\t').next())
            .filter(|globs| *globs != "*")
            .flat_map(|globs| globs.split(' '))
            .collect()
    });
    GLOBS.iter().any(|glob| fnmatch(glob, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(globs: &[&str], always: bool) -> Option<ModuleFacts> {
        Some(ModuleFacts::Named { globs: globs.iter().copied().map(Into::into).collect(), always })
    }

    #[test]
    fn modules_set_what_their_source_shows() {
        let facts = |name| module_facts(Dialect::V2_21, name);
        assert_eq!(facts("ansible.builtin.package_facts"), named(&["packages"], true));
        assert_eq!(facts("ansible.builtin.service_facts"), named(&["services"], false));
        assert_eq!(facts("community.general.deploy_helper"), named(&["deploy_helper"], false));
        assert_eq!(facts("community.general.ufw"), Some(ModuleFacts::None));
        assert_eq!(facts("community.general.not_yet_written"), None);
        assert_eq!(module_facts(Dialect::V2_9, "ansible.builtin.deploy_helper"), named(&["deploy_helper"], false));
    }

    #[test]
    fn facts_of_builtin_modules_are_known_by_name() {
        assert!(["packages", "services", "getent_passwd"].into_iter().all(is_module_fact));
        assert!(!is_module_fact("eth0"));
    }
}
