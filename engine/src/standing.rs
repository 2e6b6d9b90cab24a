//! What playsim assumes without being told. Each is noted where a result comes to rest on it, and the output names it.

use std::collections::BTreeSet;
use std::fmt;

use ecow::EcoString;
use parking_lot::RwLock;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    ModulesSucceed,
    CachedFactsHold,
    HostsGoOn,
    /// A source of variables that was not read, such as "the encrypted file vault.yml".
    OverridesNothing(EcoString),
    NamesStayInFolder,
    OwnVariablesAreNotSet,
    InterfacesHideNothing,
    SourcesStay,
    WrittenFilesStay,
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ModulesSucceed => "hosts are reachable, and modules succeed unless the playbook expects them to fail",
            Self::CachedFactsHold => "a host that is gathered again answers as its cached facts say",
            Self::HostsGoOn => "a host that only may fail goes on",
            Self::OverridesNothing(source) => return write!(f, "{source} overrides no variable that has a value"),
            Self::NamesStayInFolder => {
                "the unknown part of a file's or role's name stays inside the search path, and a fact holds no '/'"
            }
            Self::OwnVariablesAreNotSet => "no variable of unknown name is one of Ansible's own, such as group_names",
            Self::InterfacesHideNothing => "no network interface is named like a variable of the project",
            Self::SourcesStay => {
                "a command on the controller changes no template, task or vars file unless it names it"
            }
            Self::WrittenFilesStay => "a file that the run writes on the controller keeps the contents that it has now",
        })
    }
}

/// Collects them from any thread, each once.
#[derive(Default)]
pub struct Relied(RwLock<BTreeSet<Standing>>);

impl Relied {
    pub fn on(&self, assumption: Standing) {
        if !self.0.read().contains(&assumption) {
            self.0.write().insert(assumption);
        }
    }

    /// In an order that does not depend on threads.
    pub fn all(&self) -> Vec<Standing> {
        self.0.read().iter().cloned().collect()
    }
}
