//! Which variables the vaults hold, for whoever lacks their password.

use std::collections::BTreeMap;

use ecow::EcoString;
use sha2::{Digest, Sha256};

use crate::python::fnmatch;
use crate::source::{Diagnostic, FileId, Location, World, decode};
use crate::yaml::{self, Node};

pub const FILE: &str = "playsim-vault-names.yml";
const FORMAT_KEY: &str = "playsim_vault_names";

pub struct Listed {
    pub digest: String,
    pub names: Vec<EcoString>,
    pub location: Option<Location>,
}

#[derive(Default)]
pub struct VaultNames {
    /// For the vaults that are not listed. With none, those may define any name.
    pub globs: Vec<String>,
    /// By the vault's path from the working folder.
    pub listed: BTreeMap<String, Listed>,
}

/// Of a vault as it is stored, whatever its line ends.
pub fn digest(stored: &[u8]) -> String {
    hex::encode(Sha256::digest(Vec::from_iter(stored.iter().copied().filter(|byte| !byte.is_ascii_whitespace()))))
}

impl VaultNames {
    /// Reads the file in the working folder, if there is one.
    pub fn load(globs: Vec<String>, world: &dyn World) -> Result<Self, Diagnostic> {
        let id = FileId::new(&world.cwd().join(FILE));
        if !world.exists(id.path()) {
            return Ok(Self { globs, ..Self::default() });
        }
        let bytes = world.read(id.path()).map_err(|error| Diagnostic::error(format!("cannot read {FILE}: {error}")))?;
        let root = yaml::parse_data(&decode(bytes, id)?, id)?;
        let refuse =
            |at: &Node, what| Diagnostic::error(what).at(at.location).help("playsim vault-names writes it anew");
        if root.get(FORMAT_KEY).is_none_or(|format| format.to_value().to_string() != "1") {
            return Err(refuse(&root, "this is no list of vault names in format 1"));
        }
        let entry = |(file, about): &(Node, Node)| {
            let name = |node: &Node| node.as_str().map(EcoString::from);
            let names = about.get("names")?.as_seq()?.iter().map(name).collect::<Option<_>>()?;
            let digest = about.get("digest")?.as_str()?.to_owned();
            Some((file.as_str()?.to_owned(), Listed { digest, names, location: Some(file.location) }))
        };
        let vaults = root.get("vaults").and_then(Node::as_map).unwrap_or_default().iter();
        let listed =
            vaults.map(|pair| entry(pair).ok_or_else(|| refuse(&pair.0, "a vault needs a digest and a list of names")));
        Ok(Self { globs, listed: listed.collect::<Result<_, _>>()? })
    }

    /// By its contents, since links give one vault several paths.
    pub fn of(&self, stored: &[u8]) -> Option<&[EcoString]> {
        let digest = (!self.listed.is_empty()).then(|| digest(stored))?;
        self.listed.values().find(|vault| vault.digest == digest).map(|vault| &vault.names[..])
    }

    /// Whether a vault that is not listed may define the name.
    pub fn may_define(&self, name: &str) -> bool {
        self.globs.is_empty() || self.globs.iter().any(|glob| fnmatch(glob, name))
    }

    /// The text of the file. A string of JSON is one of YAML too.
    pub fn written(&self) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let vault = |(file, Listed { digest, names, .. }): (&String, &Listed)| {
            let names: String = names.iter().map(|name| format!("\n      - {}", quoted(name))).collect();
            let names = if names.is_empty() { " []" } else { &names };
            format!("  {}:\n    digest: {}\n    names:{names}\n", quoted(file), quoted(digest))
        };
        let vaults: String = self.listed.iter().map(vault).collect();
        format!("# Written by `playsim vault-names`. It holds no values.\n{FORMAT_KEY}: 1\nvaults:\n{vaults}")
    }

    pub fn is_written(text: &str) -> bool {
        text.lines().any(|line| line.starts_with(FORMAT_KEY))
    }
}
