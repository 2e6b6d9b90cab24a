//! Inventories that are trees of `hosts`, `vars` and `children`: YAML, JSON and TOML.

use super::Builder;
use crate::budget::Meter;
use crate::inventory::GroupId;
use crate::source::Diagnostic;
use crate::value::{Value, VarTable};
use crate::yaml::Node;

const SECTIONS: [&str; 3] = ["vars", "children", "hosts"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Yaml,
    /// Its children are a list of names.
    Toml,
}

pub fn read(builder: &mut Builder, root: &Node, format: Format) -> Result<(), Diagnostic> {
    let refuse = |message: String| Diagnostic::error(message).at(root.location);
    if root.is_falsy() {
        return Err(refuse("the file is empty".to_owned()));
    }
    let groups =
        root.as_map().ok_or_else(|| refuse(format!("expected a dict of groups, found {}", root.describe())))?;
    if root.get("plugin").is_some_and(|plugin| !plugin.is_falsy()) {
        return Err(refuse("it configures a plugin, which takes a name that ends with .yml or .yaml".to_owned()));
    }
    let _meter = Meter::start();
    groups.iter().try_for_each(|(name, body)| group(builder, name, body, format).map(drop))
}

pub fn name_of<'a>(node: &'a Node, kind: &str) -> Result<&'a str, Diagnostic> {
    node.as_str().filter(|name| !name.is_empty()).ok_or_else(|| {
        let error = Diagnostic::error(format!("a {kind}'s name must be a string, and this is {}", node.describe()));
        error.at(node.location).help("put it in quotes")
    })
}

/// Gives `None` for an entry that is skipped.
fn group(builder: &mut Builder, name: &Node, body: &Node, format: Format) -> Result<Option<GroupId>, Diagnostic> {
    let warnings = &builder.loader.warnings;
    if body.as_map().is_none() && !body.is_null() {
        let message = format!("Ansible skips this group, because it is {} and not a dict", body.describe());
        warnings.add(Diagnostic::warning(message).at(name.location));
        return Ok(None);
    }
    let id = builder.inventory.add_group(name_of(name, "group")?);
    let sections = body.as_map().unwrap_or_default();
    for (key, section) in sections.iter().filter(|_| format == Format::Yaml) {
        let is_usable = section.as_map().is_some() || section.as_str().is_some() || section.is_null();
        if let Some(kind) = key.as_str().filter(|kind| SECTIONS.contains(kind) && !is_usable) {
            let error = Diagnostic::error(format!("'{kind}' must be a dict, and this is {}", section.describe()));
            return Err(error.at(section.location).help("write each entry as 'name:', without a dash"));
        }
    }
    for (key, section) in sections {
        let nothing = Node::scalar(Value::None, section.location);
        // A lone name stands for a dict with that one key.
        let lone = section.as_str().map(|_| [(section.clone(), nothing.clone())]);
        let entries = section.as_map().or(lone.as_ref().map(|lone| &lone[..])).unwrap_or_default();
        match key.as_str().unwrap_or_default() {
            "vars" if lone.is_some() => {
                let kind = crate::yaml::NodeKind::Map(entries.into());
                builder.group_vars(id, Node { kind, location: section.location }.to_table()?);
            }
            "vars" => builder.group_vars(id, section.to_table()?),
            "hosts" => {
                for (entry, vars) in entries {
                    let vars = if vars.is_falsy() { VarTable::default() } else { vars.to_table()? };
                    builder.hosts(name_of(entry, "host")?, id, vars, entry.location)?;
                }
            }
            "children" if format == Format::Toml => {
                let refused = || Diagnostic::error("'children' must be a list of names").at(section.location);
                section
                    .as_seq()
                    .ok_or_else(refused)?
                    .iter()
                    .try_for_each(|name| child(builder, id, name, &nothing, format))?;
            }
            "children" => entries.iter().try_for_each(|(name, body)| child(builder, id, name, body, format))?,
            other => {
                let warning =
                    Diagnostic::warning(format!("Ansible skips '{other}': a group has only hosts, vars and children"))
                        .harms(crate::source::Harm::LostInput);
                warnings.add(warning.at(key.location).suggest(other, SECTIONS));
            }
        }
    }
    Ok(Some(id))
}

fn child(builder: &mut Builder, parent: GroupId, name: &Node, body: &Node, format: Format) -> Result<(), Diagnostic> {
    let read = group(builder, name, body, format)?;
    let (text, inventory) = (name_of(name, "group")?, &mut builder.inventory);
    match (read.or_else(|| inventory.group_named(text)), inventory.host_ids.get(text)) {
        (Some(child), _) => return builder.child(parent, child, name.location),
        (None, Some(&host)) => inventory.add_member(parent, host),
        (None, None) => return Err(Diagnostic::error(format!("the child '{text}' is not a group")).at(name.location)),
    };
    Ok(())
}
