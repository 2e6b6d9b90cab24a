//! Filters that count addresses and divide or merge networks.

use num_bigint::BigInt;

use super::network::{Network, Reading};
use super::queries::usable_at;
use super::{address_object, int_argument, is_number, text_argument};
use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("ipmath", ipmath, "The address at a distance from another."),
    entry("ipsubnet", ipsubnet, "A subnet or supernet, their number, or a subnet's position."),
    entry("nthhost", nthhost, "A network's address at a position.").accepting(Accepts::UNDEFINED),
    entry(
        "next_nth_usable",
        |context, value, args| nth_usable(context, value, args, 1),
        "The usable address some steps after this one.",
    ),
    entry(
        "previous_nth_usable",
        |context, value, args| nth_usable(context, value, args, -1),
        "The usable address some steps before this one.",
    ),
    entry(
        "network_in_network",
        |context, value, args| holds(context, value, one_argument(args, "test")?, false).map(Value::Bool),
        "Whether the network holds an address or network.",
    ),
    entry(
        "network_in_usable",
        |context, value, args| holds(context, value, one_argument(args, "test")?, true).map(Value::Bool),
        "Whether the network's usable addresses do.",
    ),
    entry("reduce_on_network", reduce_on_network, "The addresses that a network holds."),
    entry("cidr_merge", cidr_merge, "The fewest networks for a list, or the one that spans it.")
        .accepting(Accepts::UNORDERED),
];

const FALSE: Value = Value::Bool(false);

fn network(value: &Value) -> Outcome<Network> {
    value.as_str().and_then(Network::parse).ok_or_else(|| value.mismatch("an IP address or network"))
}

fn ipmath(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let net = network(value)?;
    let moved = net.ip.checked_add_signed(int_argument(context, one_argument(args, "amount")?)?);
    let moved = moved.filter(|&ip| ip <= net.with_prefix(0).hostmask());
    moved.map(|ip| net.spell(ip).into()).ok_or_else(|| Fault::error("the result is not an IP address"))
}

fn ipsubnet(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [query, position] = args.bind(["query", "index"])?;
    let (old, query) = (context.dialect().has_own_ip_filters(), text_argument(query)?);
    let position = position.given().map(|position| int_argument(context, position)).transpose()?;
    if value.as_int() == Some(0) && !old {
        return Err(Fault::unsupported("ipsubnet of the number zero"));
    }
    let Some(net) = Reading::network_of(value)? else { return Ok(FALSE) };
    if query.is_empty() {
        return Ok(if old { net } else { net.cidr() }.to_string().into());
    }
    if !is_number(&query) {
        let outer = Reading::network_of(&query.into())?.filter(|outer| outer.contains(net));
        let outer = outer.ok_or_else(|| Fault::error("the subnet is not inside the given network").about(value))?;
        return Ok((BigInt::from((net.first() - outer.first()).checked_shr(net.host_bits()).unwrap_or(0)) + 1u8)
            .to_string()
            .into());
    }
    let Some(prefix) = query.parse::<u32>().ok().filter(|&prefix| prefix <= net.width) else { return Ok(FALSE) };
    if net.host_bits() == 0 {
        // The supernets run from the given length up to one short of the address's own.
        let supernet = match position.unwrap_or(0) {
            at if !old && position.is_some() && 2 * at > i128::from(net.width + 1) => return Ok(FALSE),
            at @ 0.. => Some(i128::from(prefix) + at).filter(|&length| length < net.width.into()),
            at if at < i128::from(prefix) - i128::from(net.width) => return Ok(FALSE),
            at => Some(i128::from(net.width) + at),
        };
        return match supernet {
            Some(length) => Ok(net.with_prefix(length as u32).cidr().to_string().into()),
            None if old => Ok(FALSE),
            None => bail!("the address has no such supernet"),
        };
    }
    let Some(added) = prefix.checked_sub(net.prefix) else {
        return Err(Fault::unsupported("ipsubnet with subnets that are larger than their network"));
    };
    let count = BigInt::from(1) << added;
    let Some(position) = position else { return Ok(count.to_string().into()) };
    let first = net.nth(&(BigInt::from(position) << (net.width - prefix)));
    Ok(first.map_or(FALSE, |ip| Network { ip, prefix, ..net }.to_string().into()))
}

fn nthhost(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [query] = args.bind(["query"])?;
    if value.is_undefined() && context.dialect().has_own_ip_filters() {
        return Ok(FALSE);
    }
    let query = text_argument(if context.dialect().has_own_ip_filters() { query.if_truthy()? } else { query })?;
    let position = python::parse_int(&query, 10).and_then(|position| position.as_big_int());
    let Some((net, position)) =
        Reading::network_of(value)?.zip(position).filter(|(net, position)| *position < net.size())
    else {
        return Ok(FALSE);
    };
    net.nth(&position)
        .map(|ip| address_object(context, net.spell(ip)))
        .ok_or_else(|| Fault::error("the position is before the network's start"))
}

fn nth_usable(context: &mut dyn Context, value: &Value, args: Args, sign: i128) -> Outcome {
    let distance = int_argument(context, one_argument(args, "offset")?)?.saturating_mul(sign);
    Ok(Reading::network_of(value)?.map_or(FALSE, |net| usable_at(net, distance)))
}

/// Ansible compares numbers, whatever the version, and since 2.10 takes what is no address for zero.
fn holds(context: &dyn Context, outer: &Value, inner: &Value, only_usable: bool) -> Outcome<bool> {
    for operand in [outer, inner].into_iter().filter(|_| context.dialect().has_own_ip_filters()) {
        Reading::network_of(operand)?.ok_or_else(|| operand.mismatch("an IP address or network"))?;
    }
    let span = |net: Network| (net.first(), if net.host_bits() > 1 { net.last() } else { net.first() });
    let bounds = |net: Network| net.usable().filter(|_| only_usable).unwrap_or(span(net));
    let ((low, high), (first, last)) =
        (Reading::network_of(outer)?.map_or((0, 0), bounds), Reading::network_of(inner)?.map_or((0, 0), span));
    Ok(low <= first && last <= high)
}

/// An argument that the collection converts to a list: a string is split at its commas.
fn list_argument(context: &dyn Context, value: &Value) -> Outcome<Vec<Value>> {
    match value.as_str().filter(|_| !context.dialect().has_own_ip_filters()) {
        Some(text) => Ok(text.split(',').map(Value::from).collect()),
        None => Ok(value.expect_list()?.members().to_vec()),
    }
}

fn reduce_on_network(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (outer, mut kept) = (one_argument(args, "network")?, Vec::new());
    for address in list_argument(context, value)? {
        kept.extend(holds(context, outer, &address, false)?.then_some(address));
    }
    Ok(kept.into())
}

fn cidr_merge(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let action = args.bind(["action"])?[0].str_or("merge")?;
    let mut networks = list_argument(context, value)?.iter().map(network).collect::<Outcome<Vec<_>>>()?;
    networks.sort_by_key(|net| net.cidr());
    match (action, &networks[..]) {
        ("merge", _) => Ok(merged(networks).iter().map(|net| net.to_string().into()).collect()),
        ("span", []) => Ok(Value::None),
        ("span", [only]) => Ok(only.to_string().into()),
        ("span", [first, ..]) => {
            let mut wider = (0..=first.prefix).rev().map(|prefix| first.with_prefix(prefix).cidr());
            let spanning = wider.find(|span| networks.iter().all(|net| span.contains(*net)));
            spanning
                .map(|span| span.to_string().into())
                .ok_or_else(|| Fault::error("no network spans both IPv4 and IPv6"))
        }
        _ => bail!("the action is merge or span, and not '{action}'"),
    }
}

/// A network that merges with none keeps its host bits.
fn merged(sorted: Vec<Network>) -> Vec<Network> {
    let mut merged: Vec<Network> = Vec::new();
    for mut net in sorted {
        if let Some(last) = merged.last_mut().filter(|last| last.contains(net)) {
            *last = last.cidr();
            continue;
        }
        let parent = |net: Network| net.with_prefix(net.prefix.saturating_sub(1)).cidr();
        while merged.pop_if(|last| last.prefix == net.prefix && parent(*last) == parent(net)).is_some() {
            net = parent(net);
        }
        merged.push(net);
    }
    merged
}
