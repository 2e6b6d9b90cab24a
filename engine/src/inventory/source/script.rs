//! Inventory scripts, and the JSON that they and `ansible-inventory --list` print.

use std::path::Path;
use std::sync::Arc;

use super::Builder;
use super::tree::name_of;
use crate::limits;
use crate::loader::{ScriptRunner, decode};
use crate::source::{Diagnostic, FileId};
use crate::value::HostId;
use crate::yaml::{Node, json};

pub const SAVE_LISTING: &str = "save the output of 'ansible-inventory --list', and give that file to -i";

/// The outer error stops the run. The inner one is the script's, after which Ansible tries other formats.
pub fn run(builder: &mut Builder, path: &Path) -> Result<Result<(), Diagnostic>, Diagnostic> {
    let Some(runner) = builder.loader.scripts.as_deref() else {
        let error = Diagnostic::error(format!("the inventory '{}' is a program", builder.loader.show(path)));
        return Err(error.help(format!("let playsim run it with --allow-scripts, or {SAVE_LISTING}")));
    };
    Ok(run_with(builder, runner, path))
}

fn run_with(builder: &mut Builder, runner: &ScriptRunner, path: &Path) -> Result<(), Diagnostic> {
    let loader = builder.loader;
    let file = FileId::label(&format!("the output of {}", loader.show(path)));
    let ask = |arguments: &[&str]| {
        let printed =
            runner(path, arguments).map_err(|cause| limits::from_io(format!("the script failed: {cause}"), &cause))?;
        let text = decode(printed, file)?;
        let text = if text.trim().is_empty() && arguments.len() > 1 { "{}" } else { &text };
        loader.as_project(|project| json::parse_nodes(text, file, Some(project)))
    };
    let listing = ask(&["--list"])?;
    let hosts = read_listing(builder, &listing)?;
    if listing.get("_meta").and_then(|meta| meta.get("hostvars")).is_none() {
        for host in hosts {
            let vars = builder.loader.table(&ask(&["--host", &builder.inventory.host(host).name])?)?;
            builder.host_vars(host, Arc::new(vars));
        }
    }
    Ok(())
}

/// Gives the hosts that the listing names.
pub fn read_listing(builder: &mut Builder, listing: &Node) -> Result<Vec<HostId>, Diagnostic> {
    fn names(list: Option<&Node>) -> Result<&[Node], Diagnostic> {
        let Some(list) = list else { return Ok(&[]) };
        list.as_seq().ok_or_else(|| {
            Diagnostic::error(format!("expected a list of names, found {}", list.describe())).at(list.location)
        })
    }
    let groups = listing.as_map().ok_or_else(|| Diagnostic::error("expected a dict of groups").at(listing.location))?;
    let mut hosts = Vec::new();
    for (name, body) in groups.iter().filter(|(name, _)| name.as_str() != Some("_meta")) {
        let group = builder.inventory.add_group(name_of(name, "group")?);
        let (members, vars) = match body.as_map() {
            None => (names(Some(body))?, None),
            // An entry with none of a group's keys is a host with its variables, in a group of its own.
            Some(_) if ["hosts", "vars", "children"].iter().all(|key| body.get(key).is_none()) => {
                (std::slice::from_ref(name), Some(body))
            }
            Some(_) => (names(body.get("hosts"))?, body.get("vars")),
        };
        for member in members {
            hosts.push(builder.host(name_of(member, "host")?, group, None, member.location)?);
        }
        builder.group_vars(group, vars.map(Node::to_table).transpose()?.unwrap_or_default());
        for name in names(body.get("children"))? {
            let child = builder.inventory.add_group(name_of(name, "group")?);
            builder.child(group, child, name.location)?;
        }
    }
    hosts.sort_unstable();
    hosts.dedup();
    let hostvars = listing.get("_meta").and_then(|meta| meta.get("hostvars")?.as_map());
    for (name, vars) in hostvars.unwrap_or_default() {
        let host = name.as_str().and_then(|name| builder.inventory.host_ids.get(name).copied());
        if let Some(host) = host.filter(|host| hosts.binary_search(host).is_ok() && !vars.is_falsy()) {
            builder.host_vars(host, Arc::new(builder.loader.table(vars)?));
        }
    }
    Ok(hosts)
}
