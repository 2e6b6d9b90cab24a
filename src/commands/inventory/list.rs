//! `--list`: a flat dict of groups in JSON, and a tree of them in YAML.

use playsim_engine::input::Input;
use playsim_engine::inventory::GroupId;
use playsim_engine::limits;
use playsim_engine::source::Diagnostic;
use playsim_engine::value::{HostId, Map, Value};
use rayon::prelude::*;

use super::contents;
use super::encode::{After, Encoder, masked};
use super::variables::{Sorted, Variables};

struct Listing<'a> {
    input: &'a Input,
    variables: &'a Variables<'a>,
    /// By host.
    listed: Vec<bool>,
    seen_hosts: Vec<bool>,
    seen_groups: Vec<bool>,
    /// The groups and hosts in the tree so far.
    written: usize,
}

/// The text, in parts.
pub fn encode(
    input: &Input,
    variables: &Variables,
    encoder: Encoder,
    hosts: &[HostId],
) -> Result<Vec<Vec<u8>>, Diagnostic> {
    let (none, seen_groups) = (vec![false; input.inventory.hosts().len()], vec![false; input.inventory.groups().len()]);
    let mut listing = Listing { input, variables, listed: none.clone(), seen_hosts: none, seen_groups, written: 0 };
    hosts.iter().for_each(|host| listing.listed[host.index()] = true);
    if !encoder.yaml {
        return listing.json(encoder, hosts);
    }
    let mut text = Vec::new();
    encoder.value(&mut text, &Value::dict(listing.tree(GroupId::ALL)?.map(|all| ("all", all))), 0);
    Ok(vec![text])
}

/// A group's entry, without its empty sections.
fn entry(sections: [(&str, Value); 3]) -> Option<Value> {
    let entry = Value::dict(sections.into_iter().filter(|(_, section)| section.truthy().unwrap_or(true)));
    entry.truthy().unwrap_or(true).then_some(entry)
}

impl Listing<'_> {
    fn mapping(&self, vars: &Sorted) -> Value {
        Value::dict(vars.iter().map(|(name, value)| (name.as_str(), masked(*name, value).into_owned())))
    }

    fn exported(&self, group: GroupId) -> Result<Value, Diagnostic> {
        if self.variables.export { self.variables.group(group, |vars| self.mapping(vars)) } else { Ok(Value::None) }
    }

    /// A host's variables and a group's contents stand where it first appears.
    fn tree(&mut self, id: GroupId) -> Result<Option<Value>, Diagnostic> {
        let (inventory, (children, hosts)) = (&self.input.inventory, contents(self.input, id));
        let (mut subtrees, mut members) = (Map::default(), Map::default());
        let repeats = self.input.loader.dialect.repeats_listed_groups();
        self.written += 1 + hosts.len();
        limits::LIST_ITEMS.check(self.written).map_err(|_| limits::LIST_ITEMS.exceeded())?;
        for child in children {
            let seen = std::mem::replace(&mut self.seen_groups[child.index()], true);
            let subtree = if seen && !repeats { None } else { self.tree(child)? };
            let subtree = subtree.or((seen || repeats).then(|| Map::default().into()));
            subtrees.extend(subtree.map(|subtree| (inventory.group(child).name.clone().into(), subtree)));
        }
        for host in hosts.into_iter().filter(|host| self.listed[host.index()]) {
            let seen = std::mem::replace(&mut self.seen_hosts[host.index()], true);
            let vars =
                if seen { Map::default().into() } else { self.variables.host(host, |vars| self.mapping(vars))? };
            members.insert(inventory.host(host).name.clone().into(), vars);
        }
        Ok(entry([("children", subtrees.into()), ("hosts", members.into()), ("vars", self.exported(id)?)]))
    }

    fn json(&mut self, encoder: Encoder, hosts: &[HostId]) -> Result<Vec<Vec<u8>>, Diagnostic> {
        let inventory = &self.input.inventory;
        let (mut groups, mut pending) = (Vec::new(), vec![GroupId::ALL]);
        while let Some(id) = pending.pop() {
            let (children, members) = contents(self.input, id);
            pending
                .extend(children.iter().filter(|child| !std::mem::replace(&mut self.seen_groups[child.index()], true)));
            let children = children.iter().map(|&child| inventory.group(child).name.clone().into());
            let members = members.iter().filter(|host| self.listed[host.index()]);
            let members = members.map(|&host| inventory.host(host).name.clone().into());
            let sections =
                [("children", children.collect()), ("hosts", members.collect()), ("vars", self.exported(id)?)];
            groups.extend(entry(sections).map(|entry| (&inventory.group(id).name, entry)));
        }
        groups.sort_by_key(|(name, _)| *name);
        let mut parts = vec![b"{\n    \"_meta\": {\n        \"hostvars\": {".to_vec()];
        parts.extend(self.hostvars(encoder, hosts)?);
        let mut end = if parts.len() > 1 { b"\n        }".to_vec() } else { b"}".to_vec() };
        if self.input.loader.dialect.inventory_listing_has_profile() {
            end.extend(b",\n        \"profile\": \"inventory_legacy\"");
        }
        end.extend(b"\n    }");
        for (name, group) in groups {
            encoder.key(&mut end, name, 1, After::Member);
            encoder.value(&mut end, &group, 1);
        }
        end.extend(b"\n}");
        parts.push(end);
        Ok(parts)
    }

    /// The entries of `_meta.hostvars`, encoded side by side.
    fn hostvars(&self, encoder: Encoder, hosts: &[HostId]) -> Result<Vec<Vec<u8>>, Diagnostic> {
        let mut hosts = hosts.to_vec();
        hosts.sort_by_key(|&host| &self.input.inventory.host(host).name);
        let encode_some = |hosts: &[HostId]| {
            let mut text = Vec::new();
            for &host in hosts {
                encoder.check()?;
                self.variables.host(host, |vars| {
                    if !vars.is_empty() {
                        encoder.key(&mut text, &self.input.inventory.host(host).name, 3, After::Member);
                        encoder.variables(&mut text, vars, 3);
                    }
                })?;
            }
            Ok(text)
        };
        let parts: Vec<Result<_, Diagnostic>> = hosts.par_chunks(64).map(encode_some).collect();
        let mut parts = parts.into_iter().collect::<Result<Vec<_>, _>>()?;
        parts.retain(|part| !part.is_empty());
        if let Some(first) = parts.first_mut() {
            first.remove(0);
        }
        Ok(parts)
    }
}
