//! The variables that Ansible defines itself.

use std::borrow::Cow;
use std::path::Path;

use super::connection::Delegate;
use super::roster::HostList;
use super::scope::{HostScope, owned};
use crate::dialect::Version;
use crate::jinja::Owner;
use crate::playbook::Role;
use crate::value::{Cause, CauseKind, Dict, List, ListKind, Name, Value, View};

/// Where among the levels a magic variable stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rank {
    Top,
    /// With the facts.
    Facts,
    /// With the host's variables of the inventory file.
    Host,
}

macro_rules! magic {
    ($($variant:ident: $($name:literal)|+,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Magic {
            $($variant,)*
        }

        const NAMES: &[(&str, Magic)] = &[$($(($name, Magic::$variant),)+)*];
    };
}

magic! {
    CheckMode: "ansible_check_mode",
    CollectionName: "ansible_collection_name",
    ConfigFile: "ansible_config_file",
    CurrentHosts: "ansible_current_hosts",
    DelegatedVars: "ansible_delegated_vars",
    DependentRoleNames: "ansible_dependent_role_names",
    DiffMode: "ansible_diff_mode",
    Environment: "environment",
    Facts: "ansible_facts",
    FailedHosts: "ansible_failed_hosts",
    Forks: "ansible_forks",
    FullRoleName: "ansible_role_name",
    GroupNames: "group_names",
    Groups: "groups",
    Hostname: "inventory_hostname",
    Hostvars: "hostvars",
    InventoryDir: "inventory_dir",
    InventoryFile: "inventory_file",
    InventorySources: "ansible_inventory_sources",
    Limit: "ansible_limit",
    LocalFacts: "ansible_local",
    ParentRoleNames: "ansible_parent_role_names",
    ParentRolePaths: "ansible_parent_role_paths",
    PlayBatch: "ansible_play_batch" | "play_hosts",
    PlayHosts: "ansible_play_hosts",
    PlayHostsAll: "ansible_play_hosts_all",
    PlayName: "ansible_play_name",
    PlayRoleNames: "ansible_play_role_names" | "role_names",
    PlaybookDir: "playbook_dir",
    Python: "ansible_playbook_python",
    RoleName: "role_name",
    RoleNames: "ansible_role_names",
    RolePath: "role_path",
    RoleUuid: "role_uuid",
    RunTags: "ansible_run_tags",
    SearchPath: "ansible_search_path",
    ShortHostname: "inventory_hostname_short",
    SkipTags: "ansible_skip_tags",
    Vars: "vars",
    Verbosity: "ansible_verbosity",
    Version: "ansible_version",
}

pub(super) fn names() -> impl Iterator<Item = Name> {
    NAMES.iter().map(|(name, _)| Name::new(name))
}

impl Magic {
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|(known, _)| *known == name).map(|(_, magic)| *magic)
    }

    pub fn rank(self) -> Rank {
        match self {
            Self::Facts | Self::LocalFacts => Rank::Facts,
            Self::GroupNames | Self::Hostname | Self::ShortHostname | Self::InventoryDir | Self::InventoryFile => {
                Rank::Host
            }
            _ => Rank::Top,
        }
    }
}

fn path_value(path: &Path) -> Value {
    path.to_string_lossy().as_ref().into()
}

/// Ansible makes these lists from sets.
fn unordered<T: Into<Value>>(names: impl IntoIterator<Item = T>) -> Value {
    let names: indexmap::IndexSet<Value> = names.into_iter().map(Into::into).collect();
    List::new(ListKind::List, names.into_iter().collect()).unordered().into()
}

impl<'a> HostScope<'a> {
    pub(super) fn magic_value(&self, magic: Magic, owner: Owner) -> Option<Cow<'a, Value>> {
        let (stage, store, in_task) = (self.stage, self.stage.store, owner == Owner::Task);
        let (options, loader) = (&stage.input.options, &stage.input.loader);
        let play = || stage.play.filter(|_| in_task);
        let role = || stage.frame.filter(|_| in_task)?.role.as_deref();
        let lists_private = loader.dialect.lists_private_roles();
        let roles = || {
            play().map(|play| {
                play.roles
                    .roles
                    .iter()
                    .filter(|used| used.is_public || used.is_listed || lists_private)
                    .map(|used| &*used.role)
            })
        };
        let dependencies = || Some(roles()?.flat_map(|role| role.dependencies().names.iter().cloned()));
        let parents = || Some(role()?.chain().skip(1)).filter(|_| self.is_in_included_role());
        let host = || self.host_of(owner);
        let on_controller = |what| owned(Value::unknown(Cause::new(CauseKind::Controller, what)));
        match magic {
            Magic::Hostname | Magic::ShortHostname if let Some(name) = store.memberships.name_of(host()?) => {
                let is_whole = magic == Magic::Hostname;
                owned(Value::Unknown(if is_whole { name.clone() } else { name.without_candidates() }))
            }
            Magic::Hostname => owned(store.inventory.host(host()?).name.clone()),
            Magic::ShortHostname => {
                let name = store.inventory.host(host()?).name.as_str();
                let is_address =
                    name.starts_with(|c: char| c.is_ascii_digit()) && name.parse::<std::net::IpAddr>().is_ok();
                owned(if is_address && loader.dialect.addresses_have_no_short_name() {
                    name
                } else {
                    name.split('.').next()?
                })
            }
            Magic::GroupNames => owned(store.memberships.group_names(host()?, &store.inventory)),
            Magic::InventoryFile | Magic::InventoryDir if store.inventory.host(host()?).implicit => None,
            Magic::InventoryFile => owned(store.inventory.source_of(host()?).map_or(Value::None, path_value)),
            Magic::InventoryDir => owned(store.inventory.directory_of(host()?).map_or(Value::None, path_value)),
            Magic::Facts => Some(store.facts[host()?.index()].namespace(owner)),
            Magic::LocalFacts => owned(Dict::default()).filter(|_| !loader.config.inject_facts_as_vars),
            Magic::Groups => Some(Cow::Borrowed(store.groups())),
            Magic::Hostvars => owned(Value::View(View::AllHosts)).filter(|_| in_task),
            Magic::Vars => play().and(owned(Value::View(View::Vars))),
            Magic::Environment => owned(stage.task.filter(|_| in_task)?.keywords.environment.clone()),
            Magic::PlaybookDir => owned(path_value(
                stage.play.map(|play| play.folder.as_path()).or(store.playbook_folder()).unwrap_or(loader.world.cwd()),
            )),
            Magic::SearchPath => stage
                .task
                .filter(|_| in_task)
                .and(owned(stage.search_path.iter().map(|path| path_value(path)).collect::<Value>())),
            Magic::Python => match &options.python {
                Some(python) => owned(path_value(python)),
                None => on_controller("the Python that runs Ansible"),
            },
            Magic::ConfigFile if !loader.dialect.has_config_file_variable() => None,
            Magic::ConfigFile => owned(loader.config.file.as_deref().map_or(Value::None, path_value)),
            Magic::Version => {
                let Version { major, minor, revision } = loader.version;
                let numbers = [("major", major), ("minor", minor), ("revision", revision)]
                    .map(|(key, number)| (key, Value::Int(number.into())));
                let texts = ["string", "full"].map(|key| (key, loader.version.to_string().into()));
                owned(Value::dict(texts.into_iter().chain(numbers)))
            }
            Magic::CheckMode => owned(options.check),
            Magic::DiffMode => owned(options.diff),
            Magic::Forks => owned(options.forks),
            Magic::Verbosity => owned(loader.config.verbosity),
            Magic::Limit => owned(options.limit.as_deref()?),
            Magic::RunTags => owned(unordered(options.tags.iter().map(String::as_str))),
            Magic::SkipTags => owned(unordered(options.skip_tags.iter().map(String::as_str))),
            Magic::InventorySources => {
                owned(store.inventory.sources().iter().map(|source| source.as_str().into()).collect::<Value>())
            }
            Magic::PlayName if let Some(cause) = &play()?.name_doubt => owned(Value::unknown(cause.clone())),
            Magic::PlayName => owned(&play()?.name),
            Magic::CurrentHosts | Magic::FailedHosts => {
                stage.task.and(owned(play()?.roster.batch_by_failure(magic == Magic::FailedHosts, store)))
            }
            Magic::PlayHostsAll => Some(play()?.roster.value(HostList::All, store)),
            Magic::PlayHosts => Some(play()?.roster.value(HostList::Remaining, store)),
            Magic::PlayBatch => Some(play()?.roster.value(HostList::Batch, store)),
            Magic::PlayRoleNames | Magic::DependentRoleNames | Magic::RoleNames
                if let Some(cause) = self.stage.play.and_then(|play| play.roles.any_doubt()) =>
            {
                owned(Value::unknown(cause.clone()))
            }
            Magic::PlayRoleNames => owned(roles()?.map(|role| role.folder.full_name().into()).collect::<Value>()),
            Magic::DependentRoleNames => owned(unordered(dependencies()?)),
            Magic::RoleNames => owned(unordered(dependencies()?.chain(roles()?.map(|role| role.folder.full_name())))),
            Magic::RoleName => owned(role()?.folder.name.clone()),
            Magic::FullRoleName => owned(role()?.folder.full_name()),
            Magic::RolePath => owned(path_value(&role()?.folder.path)),
            Magic::RoleUuid => role().and(owned(Value::unknown(Cause::new(CauseKind::Random, "the role's random id")))),
            Magic::CollectionName => owned(role()?.folder.collection.as_deref().map_or(Value::None, Value::from)),
            Magic::ParentRoleNames => {
                owned(parents()?.map(|role: &Role| role.folder.full_name().into()).collect::<Value>())
            }
            Magic::ParentRolePaths => owned(parents()?.map(|role| path_value(&role.folder.path)).collect::<Value>()),
            Magic::DelegatedVars => match self.connection.filter(|_| in_task)? {
                Delegate::Other(name, Some(host)) => {
                    owned(Value::dict([(name.clone(), Value::View(View::Host(host)))]))
                }
                Delegate::Other(..) => owned(Value::unknown(Cause::new(
                    CauseKind::Unsupported,
                    "the variables of a delegate outside the inventory",
                ))),
                Delegate::Own => None,
            },
        }
    }

    /// Whether a role has included or imported the current one.
    fn is_in_included_role(&self) -> bool {
        use crate::playbook::FrameKind::{ImportedRole, IncludedRole};
        let mut frames = self.stage.frame.into_iter().flat_map(|frame| frame.chain());
        frames.any(|frame| matches!(frame.kind, ImportedRole(_) | IncludedRole(_)) && frame.role.is_some())
    }
}
