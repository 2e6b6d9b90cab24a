//! The options of the plugins that take a module to its host.

use ecow::EcoString;

use super::{Routing, routing, rows, split_name};
use crate::dialect::Dialect;

/// The three plugins that every task loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConnectorKind {
    Connection,
    Become,
    Shell,
}

impl ConnectorKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Connection => "connection",
            Self::Become => "become",
            Self::Shell => "shell",
        }
    }
}

/// What an option makes of its value. Ansible takes anything for most booleans, so those are `Any`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OptionType {
    #[default]
    Any,
    Text,
    Integer,
    Boolean,
}

/// In each list of sources, a later entry wins.
#[derive(Clone, Debug, Default)]
pub struct PluginOption {
    pub name: EcoString,
    pub kind: OptionType,
    pub variables: Vec<EcoString>,
    pub env: Vec<EcoString>,
    /// Each as `section.key`.
    pub ini: Vec<EcoString>,
    pub choices: Vec<EcoString>,
    pub default: Option<EcoString>,
}

impl OptionType {
    /// From the `type` in a plugin's documentation.
    pub fn named(name: &str) -> Self {
        match name {
            "int" | "integer" => Self::Integer,
            "str" | "string" => Self::Text,
            _ => Self::Any,
        }
    }
}

fn options(dialect: Dialect, owner: &str) -> Vec<PluginOption> {
    let option = |row: &str| {
        let mut fields = row.split('\t');
        let [name, kind, variables, env, ini, choices, default] = [(); 7].map(|()| fields.next().unwrap_or_default());
        let list = |field: &str| field.split(',').filter(|one| !one.is_empty()).map(EcoString::from).collect();
        PluginOption {
            name: name.into(),
            kind: if kind == "bool" { OptionType::Boolean } else { OptionType::named(kind) },
            variables: list(variables),
            env: list(env),
            ini: list(ini),
            choices: list(choices),
            default: (!default.is_empty()).then(|| default.into()),
        }
    };
    rows(dialect, &["option", owner]).map(option).collect()
}

pub fn connector(dialect: Dialect, kind: ConnectorKind, short_name: &str) -> Option<Routing> {
    routing(dialect, kind.name(), short_name)
}

pub fn connector_names(dialect: Dialect, kind: ConnectorKind) -> impl Iterator<Item = &'static str> {
    super::names(dialect, kind.name())
}

/// `None` if the Ansible package of this release has no plugin of that full name.
pub fn connector_options(dialect: Dialect, kind: ConnectorKind, full_name: &str) -> Option<Vec<PluginOption>> {
    let (collection, name) = split_name(full_name)?;
    let exists = rows(dialect, &["member", &format!("{} {collection}", kind.name())]).any(|one| one == name);
    exists.then(|| options(dialect, &format!("{} {full_name}", kind.name())))
}

/// The options that Ansible checks for every task, whichever plugins it has.
pub fn context_options(dialect: Dialect) -> Vec<PluginOption> {
    options(dialect, "context")
}
