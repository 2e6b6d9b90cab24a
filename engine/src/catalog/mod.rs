//! The names that each Ansible release knows. `tools/catalog.py` generates the table from installed releases.

mod facts;
mod modules;
mod options;
mod specs;

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashSet;

pub use facts::{is_setup_fact, is_volatile_fact, setup_facts};
pub use modules::{ModuleFacts, collection_version, is_module_fact, module_facts, module_names};
pub use options::{ConnectorKind, OptionType, PluginOption};
pub use options::{connector, connector_names, connector_options, context_options};
pub use specs::{fragment_name, module_spec, spec_entries};

use crate::builtin::PluginKind;
use crate::dialect::Dialect;

/// Lines of tab-separated fields, sorted, which are searched where they lie. The first field is the line's kind. The
/// last has a character for each of [`Dialect::ALL`], which is `x` if the line holds in that release.
const TABLE: &str = include_str!("../../data/ansible.tsv");

/// What follows the leading `fields` in each line that has them, and holds in the release.
fn rows(dialect: Dialect, fields: &[&str]) -> impl Iterator<Item = &'static str> + use<> {
    rows_in(TABLE, dialect, fields)
}

fn rows_in(table: &'static str, dialect: Dialect, fields: &[&str]) -> impl Iterator<Item = &'static str> + use<> {
    let holds = move |releases: &str| releases.as_bytes()[dialect as usize] == b'x';
    rows_by_release(table, fields).filter(move |(_, releases)| holds(releases)).map(|(row, _)| row)
}

fn rows_of_any_release(fields: &[&str]) -> impl Iterator<Item = &'static str> + use<> {
    rows_by_release(TABLE, fields).map(|(row, _)| row)
}

fn rows_by_release(table: &'static str, fields: &[&str]) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
    let prefix = fields.join("\t") + "\t";
    let (mut low, mut high) = (0, table.len());
    while low < high {
        let middle = low.midpoint(high);
        let start = table[..middle].rfind('\n').map_or(0, |at| at + 1);
        if table[start..] < *prefix {
            low = table[middle..].find('\n').map_or(table.len(), |at| middle + at + 1);
        } else {
            high = start;
        }
    }
    table[low..].lines().map_while(move |line| line.strip_prefix(&prefix)?.rsplit_once('\t'))
}

fn names(dialect: Dialect, kind: &str) -> impl Iterator<Item = &'static str> + use<> {
    rows(dialect, &[kind]).filter_map(|row| row.split_once('\t')).filter(|(_, to)| *to != "-").map(|(name, _)| name)
}

/// Where a short name leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routing {
    /// It comes with the release.
    Builtin,
    /// To this fully qualified name.
    Redirect(&'static str),
    Removed,
}

fn routing(dialect: Dialect, kind: &str, name: &str) -> Option<Routing> {
    rows(dialect, &[kind, name]).next().map(|target| match target {
        "=" => Routing::Builtin,
        "-" => Routing::Removed,
        target => Routing::Redirect(target),
    })
}

/// A module or action plugin.
pub fn action(dialect: Dialect, short_name: &str) -> Option<Routing> {
    routing(dialect, "action", short_name)
}

pub fn action_names(dialect: Dialect) -> impl Iterator<Item = &'static str> {
    names(dialect, "action")
}

/// A filter, test or lookup of Ansible or Jinja2.
pub fn plugin(dialect: Dialect, kind: PluginKind, short_name: &str) -> Option<Routing> {
    routing(dialect, kind.name(), short_name)
}

pub fn plugin_names(dialect: Dialect, kind: PluginKind) -> impl Iterator<Item = &'static str> {
    names(dialect, kind.name())
}

/// Whether the version of a collection that comes with the release is known not to have this plugin.
pub fn collection_lacks(dialect: Dialect, kind: PluginKind, full_name: &str) -> bool {
    let Some((collection, name)) = split_name(full_name) else { return false };
    let mut members = rows(dialect, &["member", &format!("{} {collection}", kind.name())]).peekable();
    members.peek().is_some() && !members.any(|member| member == name)
}

/// The `module_defaults` groups that the release itself puts an action in, without their `group/`.
pub fn action_groups(dialect: Dialect, name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let short = name.strip_prefix("ansible.builtin.").or_else(|| name.strip_prefix("ansible.legacy."));
    rows(dialect, &["group", short.unwrap_or(name)])
}

/// The variables that `ansible-inventory` leaves out.
pub fn internal_variables(dialect: Dialect) -> impl Iterator<Item = &'static str> {
    rows(dialect, &["internal"])
}

/// Whether some release defines an `ansible_*` variable, or reads it as a setting or to reach a host.
pub fn is_own_variable(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| rows_of_any_release(&["own"]).collect());
    NAMES.contains(name) || (name.starts_with("ansible_") && name.ends_with("_interpreter"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keywords {
    Play,
    Block,
    Task,
    Handler,
    Role,
    RoleMeta,
    LoopControl,
}

/// The keys that a part of a playbook may have.
pub fn keywords(dialect: Dialect, of: Keywords) -> &'static [&'static str] {
    static LISTS: [[OnceLock<Vec<&str>>; 7]; Dialect::ALL.len()] =
        [const { [const { OnceLock::new() }; 7] }; Dialect::ALL.len()];
    LISTS[dialect as usize][of as usize].get_or_init(|| rows(dialect, &["keyword", &format!("{of:?}")]).collect())
}

/// One of Ansible's settings. Lists are separated by commas, and in `env` and `ini` a later entry wins.
pub struct SettingDefinition {
    pub name: &'static str,
    /// `bool`, `int`, `float`, `list`, `path`, `pathspec`, `pathlist` or `str`.
    pub kind: &'static str,
    pub env: &'static str,
    /// Each as `section.key`.
    pub ini: &'static str,
    pub choices: &'static str,
    /// As JSON.
    pub default: &'static str,
}

/// In the order of their names.
pub fn settings(dialect: Dialect) -> impl Iterator<Item = SettingDefinition> {
    rows(dialect, &["setting"]).map(|row| {
        let mut fields = row.split('\t');
        let [name, kind, env, ini, choices, default] = std::array::from_fn(|_| fields.next().unwrap_or_default());
        SettingDefinition { name, kind, env, ini, choices, default }
    })
}

/// Splits `namespace.collection.rest` after the collection.
pub fn split_name(name: &str) -> Option<(&str, &str)> {
    let (at, _) = name.match_indices('.').nth(1)?;
    let is_part = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
    (name[..at].split('.').all(is_part) && !name.contains('/')).then(|| (&name[..at], &name[at + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_name_is_found() {
        for dialect in Dialect::ALL {
            assert!(action_names(dialect).count() > 1000);
            assert!(action_names(dialect).all(|name| action(dialect, name).is_some()));
            assert_eq!(action(dialect, "cop"), None);
            assert_eq!(plugin(dialect, PluginKind::Filter, "upper"), Some(Routing::Builtin));
            assert!(keywords(dialect, Keywords::Handler).contains(&"listen"));
        }
    }

    #[test]
    fn own_variables_are_told_from_facts() {
        for name in ["python_interpreter", "network_os", "managed", "loop", "failed_task", "ssh_common_args", "user"] {
            assert!(is_own_variable(&format!("ansible_{name}")), "{name}");
        }
        assert!(!is_own_variable("ansible_eth0") && !is_own_variable("ansible_hostname"));
    }

    #[test]
    fn names_move_between_releases() {
        assert_eq!(action(Dialect::V2_9, "sysctl"), Some(Routing::Builtin));
        assert_eq!(action(Dialect::V2_21, "sysctl"), Some(Routing::Redirect("ansible.posix.sysctl")));
        assert_eq!(action(Dialect::V2_21, "include"), Some(Routing::Removed));
    }
}
