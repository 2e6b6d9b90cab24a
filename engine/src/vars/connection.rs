//! The variables that a task gets from its connection where nothing defines them, such as `ansible_host`.

use std::borrow::Cow;

use super::scope::{HostScope, owned};
use super::stage::Stage;
use crate::jinja::Owner;
use crate::playbook::Keyword;
use crate::value::{Cause, CauseKind, HostId, Name, Unknown, Value};

/// Whom a task connects to.
#[derive(Clone, Copy)]
pub enum Delegate<'a> {
    Own,
    /// The name of `delegate_to`, and the host of that name if the inventory has one.
    Other(&'a Value, Option<HostId>),
}

/// How far a task has got, which decides what its connection defines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// The list of its loop, which sees only the command line and the settings.
    Loop,
    /// Its condition, keywords and arguments.
    Task,
    /// Its action and the checks on the result, where the connection plugin is asked.
    Action,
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
    ShellType,
    SshExecutable,
    SshArguments,
}

/// Each setting with its variables. The first of them that is defined gives the others their value. The last is
/// the one that every connection plugin knows.
const SETTINGS: [(Setting, &[&str]); 16] = [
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
    (Setting::ShellType, &["ansible_shell_type"]),
    (Setting::SshExecutable, &["ansible_ssh_executable"]),
    (Setting::SshArguments, &["ansible_ssh_common_args"]),
    (Setting::SshArguments, &["ansible_ssh_extra_args"]),
    (Setting::SshArguments, &["ansible_sftp_extra_args"]),
    (Setting::SshArguments, &["ansible_scp_extra_args"]),
];

fn setting_of(name: &str) -> Option<&'static (Setting, &'static [&'static str])> {
    SETTINGS.iter().find(|(_, names)| names.contains(&name))
}

pub(super) fn names() -> impl Iterator<Item = Name> {
    SETTINGS.iter().flat_map(|(_, names)| names.iter().copied().map(Name::new))
}

/// The full name of a connection plugin.
fn qualified(name: &Value) -> Value {
    match name.as_str() {
        Some(name) if name.contains('.') => name.replace("ansible.legacy.", "ansible.builtin.").into(),
        Some(name @ ("ssh" | "local" | "winrm" | "psrp")) => format!("ansible.builtin.{name}").into(),
        _ => Value::unknown(Cause::new(CauseKind::Unsupported, "the full name of an earlier item's connection plugin")),
    }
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
}

impl<'a> HostScope<'a> {
    pub(super) fn is_defined_apart_from_connection(&self, name: Name) -> bool {
        let unconnected = Self { connection: None, ..*self };
        unconnected.definitions(Owner::Task, name, &mut |_| std::ops::ControlFlow::Break(())).is_break()
    }

    /// The variables that only the connection defines, as they are written.
    pub fn variables_of_connection(&self) -> Vec<(Name, Value)> {
        let own = names().filter(|name| !self.is_defined_apart_from_connection(*name));
        own.filter_map(|name| Some((name, self.connection_default(name)?.into_owned()))).collect()
    }

    /// The name of the connection plugin, as it is written.
    pub fn connection_plugin(&self) -> Option<Value> {
        self.connection_default(crate::name!("ansible_connection")).map(Cow::into_owned)
    }

    /// A value that the connection plugin gives, if that is `ssh` or `local`.
    fn by_plugin(&self, of_ssh: Option<Cow<'a, Value>>, of_local: Option<Cow<'a, Value>>) -> Option<Cow<'a, Value>> {
        match self.connection_plugin().as_ref().map(qualified).as_ref().and_then(Value::as_str) {
            Some("ansible.builtin.ssh") => of_ssh,
            Some("ansible.builtin.local") => of_local,
            _ => {
                let cause = Cause::new(CauseKind::Unsupported, "the options of the task's connection plugin");
                owned(Value::Unknown(Unknown::new(cause).or_undefined()))
            }
        }
    }

    /// The connection that a task names, or the one that an earlier item has left in its place.
    fn inherited_connection(&self, named: Cow<'a, Value>) -> Cow<'a, Value> {
        let Some(earlier) = self.running.and_then(|running| running.connection.as_ref()) else { return named };
        let inherited = qualified(earlier.name.as_ref().unwrap_or(&named));
        Cow::Owned(match &earlier.doubt {
            Some(cause) => Value::one_of(cause, [named.into_owned(), inherited]),
            None => inherited,
        })
    }

    pub(super) fn connection_default(&self, name: Name) -> Option<Cow<'a, Value>> {
        let (delegate, task, &(setting, names)) = (self.connection?, self.stage.task?, setting_of(name.as_str())?);
        let dialect = self.stage.input.loader.dialect;
        let is_given = match (setting, self.phase) {
            (Setting::SshExecutable | Setting::SshArguments, _) => dialect.has_ssh_option_variables(),
            (Setting::ShellType, phase) => phase == Phase::Action,
            (Setting::Address, Phase::Loop) => false,
            (_, Phase::Action) => names.last() == Some(&name.as_str()),
            _ => true,
        };
        if !is_given {
            return None;
        }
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
        if let Some(value) = names.iter().filter(|_| self.phase != Phase::Loop).find_map(defined) {
            return Some(value);
        }
        let (options, config) = (&self.stage.input.options, &self.stage.input.loader.config);
        let keyword = |keyword| task.keywords.get(keyword).filter(|_| self.phase != Phase::Loop).map(Cow::Borrowed);
        let configured = |name| config.setting(name).filter(|value| !value.is_none()).map(Cow::Owned);
        match setting {
            Setting::Connection => keyword(Keyword::Connection)
                .or_else(|| {
                    // `smart` chooses ssh wherever OpenSSH is recent enough to keep connections open.
                    owned(
                        Some(options.connection.as_deref().unwrap_or(&config.transport))
                            .filter(|name| *name != "smart")
                            .unwrap_or("ssh"),
                    )
                })
                .map(|named| self.inherited_connection(named)),
            Setting::Address => match delegate {
                Delegate::Own if let Some(name) = self.stage.store.memberships.name_of(self.host()?) => {
                    owned(Value::Unknown(name.clone()))
                }
                Delegate::Own => owned(self.stage.store.inventory.host(self.host()?).name.clone()),
                Delegate::Other(name, _) => Some(Cow::Borrowed(name)),
            },
            Setting::User => keyword(Keyword::RemoteUser)
                .or_else(|| owned(options.user.as_deref().or(config.remote_user.as_deref())?)),
            Setting::Port
                if self.phase == Phase::Action
                    && let Some(port) = keyword(Keyword::Port) =>
            {
                self.by_plugin(Some(port), configured("DEFAULT_REMOTE_PORT"))
            }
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
            Setting::ShellType => self.by_plugin(owned("sh"), owned("sh")),
            Setting::SshExecutable => configured("ANSIBLE_SSH_EXECUTABLE"),
            Setting::SshArguments => {
                let option = name.as_str().trim_start_matches("ansible_");
                let given = options.ssh_args.iter().find(|(known, _)| *known == option);
                owned(given.map_or("", |(_, arguments)| arguments.as_str()))
            }
        }
    }
}
