//! Host patterns, as in `hosts:` and `--limit`.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::{GroupId, Inventory, split_port};
use crate::loader::{Loader, decode};
use crate::python::{fnmatch, regex};
use crate::source::{Diagnostic, FileId, Warnings};
use crate::value::{Fault, HostId};

/// Splits at commas; without any, at colons and spaces that are not part of an address or a subscript.
pub fn split_patterns(text: &str) -> Vec<&str> {
    if text.contains(',') || split_port(text).is_some() {
        return text.split(',').map(str::trim).filter(|part| !part.is_empty()).collect();
    }
    let last_closing = text.rfind(']').unwrap_or(0);
    let (mut parts, mut start, mut bracketed) = (Vec::new(), 0, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if bracketed => bracketed = c != ']',
            '[' if at < last_closing => bracketed = true,
            _ if c.is_whitespace() || ":[]".contains(c) => {
                parts.push(&text[start..at]);
                start = at + c.len_utf8();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts.retain(|part| !part.is_empty());
    parts
}

/// The patterns of `--limit`, with the lines of each `@file` in its place.
pub fn limit_patterns(loader: &Loader, limit: &str) -> Result<Vec<String>, Diagnostic> {
    let mut patterns = Vec::new();
    for pattern in split_patterns(limit) {
        let Some(name) = pattern.strip_prefix('@') else {
            patterns.push(pattern.to_owned());
            continue;
        };
        let path = loader.world.cwd().join(name);
        let text = decode(loader.bytes(&path)?, FileId::new(&path))?;
        if text.starts_with('\u{feff}') {
            let warning = Diagnostic::warning("Ansible takes the byte-order mark for a part of the first host's name");
            loader.warnings.add(warning.at(FileId::new(&path).at(1, 0)));
        }
        patterns.extend(text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).map(String::from));
    }
    Ok(patterns)
}

enum Subscript {
    One(i64),
    /// From the first to the last, inclusive.
    Span(usize, Option<usize>),
}

fn split_subscript(pattern: &str) -> Option<(&str, Subscript)> {
    let (base, inside) = pattern.strip_suffix(']')?.rsplit_once('[')?;
    if base.is_empty() || base.starts_with('~') || inside.contains('+') {
        return None;
    }
    if let Ok(index) = inside.parse() {
        return Some((base, Subscript::One(index)));
    }
    let (first, last) = inside.split_once([':', '-'])?;
    let last = if last.is_empty() { None } else { Some(last.parse().ok()?) };
    let first: u32 = first.parse().ok()?;
    Some((base, if last == Some(0) { Subscript::One(first.into()) } else { Subscript::Span(first as usize, last) }))
}

impl Inventory {
    /// As [`limit_patterns`].
    pub fn limit_patterns(loader: &Loader, limit: &str) -> Result<Vec<String>, Diagnostic> {
        limit_patterns(loader, limit)
    }

    /// The hosts that patterns select, in Ansible's order: the union of the plain ones (or `all`, if there are none),
    /// narrowed by those with `&`, without those with `!`.
    pub fn select(&self, patterns: &[String], warnings: &Warnings) -> Result<Vec<HostId>, Diagnostic> {
        let (filters, mut plain): (Vec<_>, Vec<_>) =
            patterns.iter().flat_map(|text| split_patterns(text)).partition(|part| part.starts_with(['&', '!']));
        if plain.is_empty() {
            plain.push("all");
        }
        let mut hosts = indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::default();
        for pattern in plain {
            match self.host_ids.get(pattern) {
                Some(&host) => hosts.extend([host]),
                None => hosts.extend(self.subscripted(pattern, warnings)?.iter()),
            }
        }
        let mut excluded = FxHashSet::<HostId>::default();
        for filter in filters {
            let matched = self.subscripted(&filter[1..], warnings)?;
            if filter.starts_with('!') {
                excluded.extend(matched.iter());
            } else {
                let kept: FxHashSet<_> = matched.iter().collect();
                hosts.retain(|host| kept.contains(host));
            }
        }
        Ok(hosts.into_iter().filter(|host| !excluded.contains(host)).collect())
    }

    fn subscripted(&self, pattern: &str, warnings: &Warnings) -> Result<Cow<'_, [HostId]>, Diagnostic> {
        let Some((base, subscript)) = split_subscript(pattern) else { return self.matching(pattern, warnings) };
        let hosts = self.matching(base, warnings)?;
        Ok(match subscript {
            _ if hosts.is_empty() => hosts,
            Subscript::One(index) => {
                let at = usize::try_from(if index < 0 { index + hosts.len() as i64 } else { index }).ok();
                let beyond = || {
                    Diagnostic::error(format!("'{pattern}' asks for more than the {} hosts of '{base}'", hosts.len()))
                };
                vec![*at.and_then(|at| hosts.get(at)).ok_or_else(beyond)?].into()
            }
            Subscript::Span(first, last) => {
                let end = last.map_or(usize::MAX, |last| last.saturating_add(1));
                hosts.iter().take(end).skip(first).copied().collect()
            }
        })
    }

    /// The members of the groups that match, then the hosts that do. A host can be there more than once.
    fn matching(&self, pattern: &str, warnings: &Warnings) -> Result<Cow<'_, [HostId]>, Diagnostic> {
        if pattern.is_empty() {
            return Err(Diagnostic::error("a '!' or '&' in a host pattern has no name after it"));
        }
        let (groups, hosts) = if pattern.starts_with('~') || pattern.contains(['*', '?', '[']) {
            self.matching_wildcard(pattern).map_err(|fault| {
                let is_error = matches!(fault, Fault::Error(_));
                let cause =
                    if is_error { fault.into_diagnostic() } else { Diagnostic::error("playsim cannot evaluate it") };
                cause.context(format!("the host pattern '{pattern}' is not usable"))
            })?
        } else {
            match self.group_named(pattern) {
                Some(group) if !pattern.contains('.') => return Ok(self.members(group).into()),
                group => (Vec::from_iter(group), Vec::from_iter(self.host_named(pattern))),
            }
        };
        if groups.is_empty() && hosts.is_empty() {
            let message = format!("no host or group matches '{pattern}'");
            match self.on_mismatch.as_str() {
                "error" => return Err(self.with_nearest(Diagnostic::error(message), pattern)),
                // A search for near names is slow, and a limit file may have thousands of stale ones.
                "warning" if warnings.count() > 20 => warnings.add(Diagnostic::warning(message)),
                "warning" => warnings.add(self.with_nearest(Diagnostic::warning(message), pattern)),
                _ => {}
            }
        }
        Ok(groups.iter().flat_map(|&group| self.members(group)).copied().chain(hosts).collect())
    }

    fn matching_wildcard(&self, pattern: &str) -> Result<(Vec<GroupId>, Vec<HostId>), Fault> {
        let expression =
            pattern.strip_prefix('~').map(|source| regex::compile(source, regex::Flags::empty())).transpose()?;
        let matches =
            |name: &str| expression.as_ref().map_or_else(|| Ok(fnmatch(pattern, name)), |e| e.matches_start(name));
        let (mut groups, mut hosts) = (Vec::new(), Vec::new());
        for (group, id) in self.groups.iter().zip(0..) {
            groups.extend(matches(&group.name)?.then_some(GroupId(id)));
        }
        for (host, id) in self.hosts.iter().zip(0..).filter(|(host, _)| !host.implicit) {
            hosts.extend(matches(&host.name)?.then_some(HostId(id)));
        }
        Ok((groups, hosts))
    }

    /// The error for a name that has to be a host's, with the one that it may have meant.
    pub fn no_host(&self, name: &str) -> Diagnostic {
        let error = Diagnostic::error(format!("there is no host '{name}'"));
        match self.group_named(name) {
            Some(_) => error.help("that is a group; name one of its hosts"),
            None => error.suggest(name, self.hosts.iter().map(|host| host.name.as_str())),
        }
    }

    /// Adds the host or group that a name may have meant.
    fn with_nearest(&self, diagnostic: Diagnostic, name: &str) -> Diagnostic {
        let groups = self.groups.iter().map(|group| group.name.as_str());
        diagnostic.suggest(name, groups.chain(self.hosts.iter().map(|host| host.name.as_str())))
    }
}
