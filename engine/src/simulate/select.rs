//! Which hosts a play runs on, in which order and in which batches.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Member, Simulation};
use crate::playbook::Play;
use crate::source::{Diagnostic, Warnings};
use crate::value::{Cause, CauseKind, Fault, HostId, Outcome, Truth, Value};

pub(super) struct Selection {
    pub patterns: Vec<String>,
    /// In the play's `order`.
    pub hosts: Vec<Member>,
    pub in_inventory_order: Vec<HostId>,
    /// Whether the inventory's order, and the play's, are those that are listed here.
    pub is_ordered: [Truth; 2],
}

/// The hosts that may be selected, each with why it may not be.
type MatchedHosts = IndexMap<HostId, Option<Arc<Cause>>, FxBuildHasher>;

/// With why their order is unknown.
type Matched = (MatchedHosts, Option<Arc<Cause>>);

fn texts(written: &Value) -> Outcome<Vec<String>> {
    let listed = if let Value::List(list) = written { list.items()? } else { std::slice::from_ref(written) };
    listed.iter().map(|pattern| pattern.to_text().map(Into::into)).collect()
}

impl Simulation<'_, '_> {
    pub(super) fn select(&mut self, play: &Play) -> Result<Selection, Diagnostic> {
        let (written, location) = self.setting(play, "hosts")?.unwrap_or_else(|| ("all".into(), play.spec.location));
        let patterns = texts(&written);
        let unknown = if let Err(Fault::Unknown(unknown)) = &patterns { Some(unknown.cause.clone()) } else { None };
        let (patterns, (mut matched, order_doubt)) = match (patterns, self.name_vault_variables(play, unknown)) {
            (Ok(patterns), _) => {
                let warnings = Warnings::default();
                let matched = self.matched(&patterns, &warnings).map_err(|problem| problem.or_at(location))?;
                if self.store.memberships.doubt_about_patterns(&patterns).is_none()
                    && matched.0.values().all(Option::is_none)
                {
                    warnings
                        .sorted()
                        .into_iter()
                        .for_each(|warning| self.input.loader.warnings.add(warning.or_at(location)));
                }
                (patterns, matched)
            }
            (_, Some(cause)) => (vec!["all".to_owned()], self.matched_by_unknown(&written, &cause)?),
            (Err(fault), None) => return Err(fault.into_diagnostic().at(location)),
        };
        self.apply_limit(&mut matched)?;
        let in_inventory_order = matched.keys().copied().collect();
        let mut hosts: Vec<Member> = matched.into_iter().collect();
        let is_listed_in_order = Truth::unless(order_doubt.as_ref().filter(|_| hosts.len() > 1));
        let is_in_order = self.order(play, &mut hosts, &is_listed_in_order)?;
        Ok(Selection { patterns, hosts, in_inventory_order, is_ordered: [is_listed_in_order, is_in_order] })
    }

    pub(super) fn apply_limit(&mut self, matched: &mut MatchedHosts) -> Result<(), Diagnostic> {
        if let Some(limit) = self.limit.clone() {
            let (allowed, _) = self.matched(&limit, &Warnings::default())?;
            matched.retain(|host, doubt| {
                allowed.get(host).inspect(|other| *doubt = doubt.take().or((*other).clone())).is_some()
            });
        }
        Ok(())
    }

    pub(super) fn matched(&mut self, patterns: &[String], warnings: &Warnings) -> Result<Matched, Diagnostic> {
        if self.store.inventory.name_implicit_localhost(patterns) {
            self.store.catch_up(self.input)?;
        }
        let (inventory, memberships) = (&self.store.inventory, &self.store.memberships);
        let doubt = memberships.doubt_about_patterns(patterns).cloned();
        if let Some(cause) = doubt.as_ref().filter(|_| patterns.iter().any(|pattern| pattern.contains('['))) {
            // A subscript counts members that may not be there.
            return self.matched_by_unknown(&Value::None, cause);
        }
        let mut hosts: IndexMap<_, _, _> =
            inventory.select(patterns, warnings)?.into_iter().map(|host| (host, None)).collect();
        let only_adds = patterns.iter().all(|pattern| !pattern.contains(['!', '&']));
        for (host, cause) in memberships.undecided_by(patterns, inventory) {
            if !(only_adds && hosts.contains_key(&host) && memberships.exists(host) == Truth::True) {
                hosts.insert(host, Some(cause));
            }
        }
        Ok((hosts, doubt))
    }

    /// A host is certain if each candidate for the patterns selects it. With no candidates, any host may be meant.
    fn matched_by_unknown(&mut self, written: &Value, cause: &Arc<Cause>) -> Result<Matched, Diagnostic> {
        let candidates = match written {
            Value::Unknown(unknown) => unknown.candidates.iter().map(texts).collect::<Outcome<Vec<_>>>().ok(),
            Value::List(list) if !list.is_ordered() => {
                texts(&list.members().to_vec().into()).ok().map(|patterns| vec![patterns])
            }
            _ => None,
        };
        let Some(candidates) = candidates.filter(|candidates| !candidates.is_empty()) else {
            let hosts =
                self.store.inventory.hosts().iter().zip(0..).filter(|(host, _)| !host.implicit || !written.is_none());
            return Ok((hosts.map(|(_, at)| (HostId(at), Some(cause.clone()))).collect(), Some(cause.clone())));
        };
        let each = candidates.iter().map(|patterns| Ok(self.matched(patterns, &Warnings::default())?.0));
        let each = each.collect::<Result<Vec<_>, Diagnostic>>()?;
        let doubt_of =
            |host: &HostId| (!each.iter().all(|one| matches!(one.get(host), Some(None)))).then(|| cause.clone());
        Ok((each.iter().flat_map(|one| one.keys()).map(|host| (*host, doubt_of(host))).collect(), Some(cause.clone())))
    }

    /// Of the hosts that `add_host` has put in `ansible_play_hosts`, only those stay that the play's patterns name.
    pub(super) fn drop_added_hosts(&mut self) -> Result<(), Diagnostic> {
        let named: FxHashSet<_> =
            self.store.inventory.select(&self.batch.patterns, &Warnings::default())?.into_iter().collect();
        self.play
            .roster
            .set_hosts(self.play.roster.hosts().iter().copied().filter(|host| named.contains(host)).collect());
        Ok(())
    }

    /// Sorts the hosts, and tells whether that is their real order.
    fn order(&self, play: &Play, hosts: &mut [Member], is_listed_in_order: &Truth) -> Result<Truth, Diagnostic> {
        let Some((order, location)) = self.setting(play, "order")? else { return Ok(is_listed_in_order.clone()) };
        let is_in_order = match order.expect_str() {
            Ok("inventory") => is_listed_in_order.clone(),
            Ok("reverse_inventory") => {
                hosts.reverse();
                is_listed_in_order.clone()
            }
            Ok(order @ ("sorted" | "reverse_sorted")) => {
                hosts.sort_by_key(|(host, _)| &self.store.inventory.host(*host).name);
                if order == "reverse_sorted" {
                    hosts.reverse();
                }
                Truth::unless(
                    hosts.iter().find_map(|(host, _)| self.store.memberships.name_of(*host)).map(|name| &name.cause),
                )
            }
            Ok("shuffle") => {
                Truth::Maybe(Cause::at(CauseKind::Random, "the shuffled order of the hosts", Some(location)))
            }
            Err(Fault::Unknown(unknown)) => Truth::Maybe(unknown.cause.clone()),
            _ => return Err(Diagnostic::error(format!("{order} is not an order of hosts")).at(location)),
        };
        Ok(is_in_order.or((hosts.len() < 2).into()))
    }

    /// The size of each batch. If that is unknown, or which hosts are in which, one batch stands for all, with the cause.
    pub(super) fn batch_sizes(&self, play: &Play, selection: &Selection) -> Result<(Vec<usize>, Truth), Diagnostic> {
        let hosts = selection.hosts.len();
        let whole = Vec::from_iter((hosts > 0).then_some(hosts));
        let Some((serial, location)) = self.setting(play, "serial")? else { return Ok((whole, Truth::True)) };
        let ways = serial.as_unknown().map(|unknown| &unknown.candidates[..]).filter(|ways| !ways.is_empty());
        let mut ways = ways.unwrap_or(std::slice::from_ref(&serial)).iter().map(|serial| sizes(serial, hosts));
        let first = ways.next().unwrap_or(Ok(Vec::new()));
        let is_agreed = ways.all(|other| matches!((&first, other), (Ok(first), Ok(other)) if *first == other));
        let absent = selection.hosts.iter().find_map(|(_, doubt)| doubt.as_ref());
        let cause = match (first, serial.as_unknown()) {
            (_, Some(unknown)) if !is_agreed => unknown.cause.clone(),
            (Ok(sizes), _) => match absent.or(selection.is_ordered[1].cause()) {
                // A share of fewer hosts may be less than all of them.
                Some(cause)
                    if sizes.len() > 1 || serial.to_text().is_ok_and(|text| text.contains('%') && text != "100%") =>
                {
                    cause.clone()
                }
                _ => return Ok((sizes, Truth::True)),
            },
            (Err(Fault::Unknown(unknown)), _) => unknown.cause.clone(),
            (Err(fault), _) => return Err(fault.into_diagnostic().at(location)),
        };
        Ok((whole, Truth::Maybe(cause).or((hosts < 2).into())))
    }
}

fn sizes(serial: &Value, hosts: usize) -> Outcome<Vec<usize>> {
    let listed = match serial {
        _ if !serial.truthy()? => &[Value::Int(0)][..],
        Value::List(list) => list.items()?,
        one => std::slice::from_ref(one),
    };
    let (mut sizes, mut left) = (Vec::new(), hosts);
    while left > 0 {
        let size = batch_size(&listed[sizes.len().min(listed.len() - 1)], hosts)?;
        sizes.push(usize::try_from(size).ok().filter(|size| *size > 0).map_or(left, |size| size.min(left)));
        left -= sizes[sizes.len() - 1];
    }
    Ok(sizes)
}

fn batch_size(serial: &Value, hosts: usize) -> Outcome<i64> {
    let text = serial.to_text()?;
    let size = match text.strip_suffix('%') {
        Some(share) => {
            share.trim().parse::<i64>().ok().map(|share| ((share as f64 / 100.0 * hosts as f64) as i64).max(1))
        }
        None => serial.expect_float().ok().map(|size| size as i64).or_else(|| text.trim().parse().ok()),
    };
    size.ok_or_else(|| Fault::error(format!("serial must be a number or a percentage, but this is {serial}")))
}
