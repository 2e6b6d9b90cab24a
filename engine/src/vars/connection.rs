//! The variables that a task gets from its connection where nothing defines them, such as `ansible_host`.

use std::borrow::Cow;

use super::scope::{HostScope, owned};
use super::stage::Stage;
use crate::jinja::Owner;
use crate::playbook::Keyword;
use crate::value::{Contents, HostId, Name, Value};

/// Whom a task connects to.
#[derive(Clone, Copy)]
pub enum Delegate<'a> {
    Own,
    /// The name of `delegate_to`, and the host of that name if the inventory has one.
    Other(&'a Value, Option<HostId>),
}

#[derive(Clone, Copy)]
enum Setting {
    Connection,
    Address,
    User,
    Port,
    Password,
    Pipelining,
    Timeout,
    PrivateKey,
    Shell,
    Compression,
}

/// Each setting with its variables. The first of them that is defined gives the others their value.
const SETTINGS: [(Setting, &[&str]); 10] = [
    (Setting::Connection, &["ansible_connection"]),
    (Setting::Address, &["ansible_ssh_host", "ansible_host"]),
    (Setting::User, &["ansible_ssh_user", "ansible_user"]),
    (Setting::Port, &["ansible_ssh_port", "ansible_port"]),
    (Setting::Password, &["ansible_ssh_pass", "ansible_password"]),
    (Setting::Pipelining, &["ansible_ssh_pipelining", "ansible_pipelining"]),
    (Setting::Timeout, &["ansible_ssh_timeout", "ansible_timeout"]),
    (Setting::PrivateKey, &["ansible_ssh_private_key_file", "ansible_private_key_file"]),
    (Setting::Shell, &["ansible_shell_executable"]),
    (Setting::Compression, &["ansible_module_compression"]),
];

fn setting_of(name: &str) -> Option<&'static (Setting, &'static [&'static str])> {
    SETTINGS.iter().find(|(_, names)| names.contains(&name))
}

pub(super) fn is_connection_variable(name: &str) -> bool {
    setting_of(name).is_some()
}

impl Stage<'_> {
    /// Whether the play, or a task that has run, may have set `ansible_connection`.
    pub fn overrides_connection(&self) -> bool {
        let name = crate::name!("ansible_connection");
        let in_files = self.play.is_some_and(|play| {
            play.host_file_names.contains(&name) || play.files.iter().any(|file| file.table.contains_key(&name))
        });
        in_files
            || self.bands.iter().flatten().any(|layer| layer.table.contains_key(&name))
            || self.store.assigned.has(name)
            || self.store.included.has(name)
    }

    /// The connection variables that are written as a template somewhere. One that fails makes every task fail.
    pub fn templated_connection_variables(&self) -> Vec<Name> {
        let of_become = [
            "ansible_become",
            "ansible_become_user",
            "ansible_become_method",
            "ansible_become_pass",
            "ansible_become_password",
        ];
        let names =
            SETTINGS.iter().flat_map(|(_, names)| names.iter().copied()).chain(of_become).filter_map(Name::find);
        let is_templated = |name: &Name| {
            let mut written = self.bands.iter().flatten().filter_map(|layer| layer.table.get(name));
            self.store.sources().any(|source| source.templated.contains(name))
                || written.any(|one| one.value.holds(Contents::TEMPLATE))
        };
        names.filter(is_templated).collect()
    }
}

impl<'a> HostScope<'a> {
    pub(super) fn connection_default(&self, name: Name) -> Option<Cow<'a, Value>> {
        self.sites.bind_to_task();
        let (delegate, task, &(setting, names)) = (self.connection?, self.stage.task?, setting_of(name.as_str())?);
        if let Delegate::Other(Value::Unknown(unknown), _) = delegate {
            return owned(Value::Unknown(unknown.or_undefined()));
        }
        let unconnected = Self { connection: None, ..*self };
        let owner = match delegate {
            Delegate::Own => Some(Owner::Task),
            Delegate::Other(_, host) => host.map(Owner::Host),
        };
        let defined = |name: &&str| {
            let (owner, name) = (owner?, Name::new(name));
            super::resolve::winner(false, |visit| unconnected.definitions(owner, name, visit))
        };
        if let Some(value) = names.iter().find_map(defined) {
            return Some(value);
        }
        let (options, config) = (&self.stage.input.options, &self.stage.input.loader.config);
        let keyword = |keyword| task.keywords.get(keyword).map(Cow::Borrowed);
        let configured = |name| config.setting(name).filter(|value| !value.is_none()).map(Cow::Owned);
        match setting {
            Setting::Connection => keyword(Keyword::Connection).or_else(|| {
                // `smart` chooses ssh wherever OpenSSH is recent enough to keep connections open.
                owned(
                    Some(options.connection.as_deref().unwrap_or(&config.transport))
                        .filter(|name| *name != "smart")
                        .unwrap_or("ssh"),
                )
            }),
            Setting::Address => match delegate {
                Delegate::Own if let Some(name) = self.stage.store.memberships.name_of(self.host?) => {
                    owned(Value::Unknown(name.clone()))
                }
                Delegate::Own => owned(self.stage.store.inventory.host(self.host?).name.clone()),
                Delegate::Other(name, _) => Some(Cow::Borrowed(name)),
            },
            Setting::User => keyword(Keyword::RemoteUser)
                .or_else(|| owned(options.user.as_deref().or(config.remote_user.as_deref())?)),
            Setting::Port => configured("DEFAULT_REMOTE_PORT"),
            Setting::Password => None,
            Setting::Pipelining => configured("ANSIBLE_PIPELINING").or_else(|| owned(false)),
            Setting::Timeout => {
                options.timeout.and_then(|seconds| owned(i64::from(seconds))).or_else(|| configured("DEFAULT_TIMEOUT"))
            }
            Setting::PrivateKey => {
                options.private_key.as_deref().and_then(owned).or_else(|| configured("DEFAULT_PRIVATE_KEY_FILE"))
            }
            Setting::Shell => configured("DEFAULT_EXECUTABLE"),
            Setting::Compression => configured("DEFAULT_MODULE_COMPRESSION"),
        }
    }
}
