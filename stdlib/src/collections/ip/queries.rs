//! `ipaddr` and its queries.

use num_bigint::BigInt;

use super::network::{LOOPBACK, MULTICAST, Network, Reading};
use super::{int_argument, text_argument};
use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("ipaddr", ipaddr, "An address or network, or a part of it by a query, or false. Filters a list.")
        .accepting(Accepts::UNORDERED),
    entry(
        "ipv4",
        |context, value, args| query_all(context, value, args.bind(["query"])?[0], Some(4)),
        "As `ipaddr`, for IPv4 only.",
    )
    .accepting(Accepts::UNORDERED),
    entry(
        "ipv6",
        |context, value, args| query_all(context, value, args.bind(["query"])?[0], Some(6)),
        "As `ipaddr`, for IPv6 only.",
    )
    .accepting(Accepts::UNORDERED),
    entry("ipwrap", ipwrap, "An IPv6 address in brackets, and anything else as it is.").accepting(Accepts::UNORDERED),
];

const FALSE: Value = Value::Bool(false);

fn ipaddr(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [query, version, _] = args.bind(["query", "version", "alias"])?;
    let version = version.if_truthy()?.map(|version| int_argument(context, version)).transpose()?;
    query_all(context, value, query, version.map(|version| version as i64))
}

fn query_all(context: &mut dyn Context, value: &Value, query: Option<&Value>, version: Option<i64>) -> Outcome {
    let old = context.dialect().has_own_ip_filters();
    if !old
        && !matches!(value, Value::Str(_) | Value::Int(_) | Value::BigInt(_) | Value::Bool(_))
        && as_plain_list(value).is_none()
    {
        return Err(value.mismatch("an address or a list of addresses"));
    }
    if context.dialect().ip_filters_refuse_numbers()
        && matches!(value, Value::Int(_) | Value::BigInt(_) | Value::Bool(_))
    {
        return Err(value.mismatch("an address or a list of addresses"));
    }
    let query = text_argument(query)?;
    if context.dialect().may_have_old_netaddr() && matches!(query.as_str(), "private" | "public" | "6to4") {
        return Err(Fault::unsupported("this query, whose answer depends on the version of netaddr"));
    }
    Query { text: &query, version, old }.apply(value)
}

fn ipwrap(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let old = context.dialect().has_own_ip_filters();
    if !old && !matches!(value, Value::Str(_) | Value::Bool(_)) && as_plain_list(value).is_none() {
        return Err(value.mismatch("an address or a list of addresses"));
    }
    if value
        .as_list()
        .is_some_and(|list| !matches!(list.kind(), ListKind::List | ListKind::Tuple | ListKind::Generator))
    {
        return Err(Fault::unsupported("ipwrap of a range, a set or a view"));
    }
    let query = text_argument(if old { args.bind(["query"])?[0] } else { args.get("query") })?;
    let ask = |text, value: &Value| Query { text, version: None, old }.apply(value);
    let wrapped = |item: &Value, whole: bool| match ask(&query, item)? {
        found if found.truthy()? => ask("wrap", if whole { item } else { &found }),
        _ => Ok(item.clone()),
    };
    let outcome = match value {
        Value::List(list) => list
            .members()
            .iter()
            .map(|item| wrapped(item, true))
            .collect::<Outcome<_>>()
            .map(|items| list_of(ListKind::List, items, list.is_ordered())),
        _ => wrapped(value, false),
    };
    Ok(caught(outcome)?.unwrap_or_else(|| value.clone()))
}

struct Query<'a> {
    text: &'a str,
    version: Option<i64>,
    old: bool,
}

impl Query<'_> {
    fn apply(&self, value: &Value) -> Outcome {
        if let Some(list) =
            value.as_list().filter(|list| matches!(list.kind(), ListKind::List | ListKind::Tuple | ListKind::Generator))
        {
            if self.old && list.members().is_empty() && list.kind() != ListKind::Generator {
                return Ok(FALSE);
            }
            let mut kept = Vec::new();
            for item in list.members() {
                let answer = self.apply(item)?;
                kept.extend(answer.truthy()?.then_some(answer));
            }
            return Ok(list_of(ListKind::List, kept, list.is_ordered()));
        }
        match Reading::of(value, self.version)? {
            Some(reading) if self.version.is_none_or(|version| version == reading.network.version()) => {
                self.answer(&reading)
            }
            _ => Ok(FALSE),
        }
    }

    fn answer(&self, Reading { network, has_prefix, value }: &Reading) -> Outcome {
        let (net, old) = (*network, self.old);
        let (lone, is_host) = (net.host_bits() == 0, net.ip != net.first());
        let text_if = |holds: bool, text: String| if holds { text.into() } else { Value::None };
        let value_if = |holds: bool| if holds { value.clone() } else { Value::None };
        let masked = |ip, mask| format!("{} {}", net.spell(ip), net.spell(mask));
        Ok(match self.text {
            "" => if *has_prefix { net.to_string() } else { net.address() }.into(),
            "address" | "ip" => text_if(is_host || net.host_bits() < 2 || (net.width == 128 && !old), net.address()),
            "address/prefix" | "gateway" | "gw" | "host/prefix" | "hostnet" | "router" => match old {
                true => text_if(is_host, net.to_string()),
                false if net.host_bits() > 1 && (!is_host || net.ip == net.last()) => FALSE,
                false => net.to_string().into(),
            },
            "host" => text_if(lone || is_host || (net.host_bits() == 1 && !old), net.to_string()),
            "ip/prefix" => text_if(is_host || net.host_bits() == 1, net.to_string()),
            "ip_netmask" => text_if(is_host || net.host_bits() == 1, masked(net.ip, net.netmask())),
            "net" => text_if(!lone && !is_host, net.to_string()),
            "bool" => true.into(),
            "broadcast" => text_if(net.host_bits() > 1, net.spell(net.last())),
            "cidr" => net.to_string().into(),
            "hostmask" | "wildcard" => net.spell(net.hostmask()).into(),
            "netmask" => net.spell(net.netmask()).into(),
            "network" | "network_id" => net.spell(net.first()).into(),
            "network/prefix" | "subnet" => net.cidr().to_string().into(),
            "network_netmask" => masked(net.first(), net.netmask()).into(),
            "network_wildcard" => masked(net.first(), net.hostmask()).into(),
            "int" if *has_prefix => format!("{}/{}", net.ip, net.prefix).into(),
            "int" => BigInt::from(net.ip).into(),
            "prefix" => Value::Int(net.prefix.into()),
            "size" => net.size().into(),
            "size_usable" => net.usable().map_or(BigInt::ZERO, |(first, last)| (last - first + 1).into()).into(),
            "type" => if lone || is_host { "address" } else { "network" }.into(),
            "version" => Value::Int(net.version()),
            "revdns" => reverse_name(net).into(),
            "wrap" if net.width == 32 => value.clone(),
            "wrap" if *has_prefix => format!("[{}]/{}", net.address(), net.prefix).into(),
            "wrap" => format!("[{}]", net.address()).into(),
            "ipv4" | "v4" if net.width == 32 => value.clone(),
            "ipv4" | "v4" if matches!(net.ip >> 32, 0 | 0xffff) && net.prefix >= 96 => {
                Network { width: 32, ip: net.ip & 0xffff_ffff, prefix: net.prefix - 96 }.to_string().into()
            }
            "ipv4" | "v4" => FALSE,
            "ipv6" | "v6" if net.width == 128 => value.clone(),
            "ipv6" | "v6" => {
                Network { width: 128, ip: 0xffff << 32 | net.ip, prefix: net.prefix + 96 }.to_string().into()
            }
            "link-local" => {
                value_if(net.is_in(if old { "169.254.0.0/24 fe80::/10" } else { "169.254.0.0/16 fe80::/10" }))
            }
            "lo" | "loopback" => value_if(net.is_in(LOOPBACK)),
            "multicast" | "unicast" => {
                let inside = net.is_in(MULTICAST)
                    && Network { ip: net.first(), ..net }.is_in(MULTICAST)
                    && Network { ip: net.last(), ..net }.is_in(MULTICAST);
                value_if(inside == (self.text == "multicast"))
            }
            "private" | "public" | "6to4" if old => {
                return Err(Fault::unsupported("this query, whose answer in 2.9 depends on the version of netaddr"));
            }
            "private" => value_if(!net.is_global()),
            "public" => value_if(is_public(net)),
            "6to4" if net.width == 32 && (lone || is_host) && (is_public(net) || !net.is_global()) => {
                format!("2002:{:04x}:{:04x}::1/48", net.ip >> 16, net.ip & 0xffff).into()
            }
            "6to4" => {
                if net.is_in("2002::/16") && (is_host || !has_prefix) {
                    value.clone()
                } else {
                    FALSE
                }
            }
            "first_usable" | "last_usable" | "next_usable" | "previous_usable" | "range_usable" | "peer"
                if !has_prefix =>
            {
                bail!("the query '{}' needs a network, and not a lone address", self.text)
            }
            "first_usable" => net.usable().map_or(Value::None, |(first, _)| net.spell(first).into()),
            "last_usable" => net.usable().map_or(Value::None, |(_, last)| net.spell(last).into()),
            "range_usable" => net
                .usable()
                .map_or(Value::None, |(first, last)| format!("{}-{}", net.spell(first), net.spell(last)).into()),
            "next_usable" => usable_at(net, 1),
            "previous_usable" => usable_at(net, -1),
            "peer" if !old => match (net.host_bits(), net.ip % 4) {
                (1, _) | (2, 1 | 2) => net.spell(net.ip ^ net.hostmask()).into(),
                _ => bail!("the address is not one end of a point-to-point network"),
            },
            other => match (Network::parse(other), python::parse_float(other)) {
                (Some(outer), _) => value_if(outer.contains(net)),
                (None, Some(_)) if lone => if *has_prefix { net.to_string() } else { net.address() }.into(),
                (None, Some(_)) => {
                    let found = python::parse_int(other, 10).and_then(|position| net.nth(&position.as_big_int()?));
                    found.map_or(FALSE, |ip| Network { ip, ..net }.to_string().into())
                }
                (None, None) => bail!("'{other}' is not a query for an address"),
            },
        })
    }
}

fn is_public(net: Network) -> bool {
    net.is_global() && !net.is_in(MULTICAST) && net.mask_length().is_none()
}

/// The address at a distance from this one, if a host of the network can have it.
pub fn usable_at(net: Network, distance: i128) -> Value {
    let found = net
        .ip
        .checked_add_signed(distance)
        .filter(|ip| net.usable().is_some_and(|(first, last)| (first..=last).contains(ip)));
    found.map_or(Value::None, |ip| net.spell(ip).into())
}

fn reverse_name(net: Network) -> String {
    match net.width {
        32 => format!("{}.in-addr.arpa.", net.spell((net.ip as u32).swap_bytes().into())),
        _ => format!("{:032x}", net.ip).chars().rev().flat_map(|digit| [digit, '.']).collect::<String>() + "ip6.arpa.",
    }
}
