//! Tests of addresses and networks, which read them more strictly than the filters do.

use super::network::{LOOPBACK, MULTICAST, Network};
use crate::prelude::*;

pub const TESTS: Table = &[
    entry("ip", |_, value, args| network_is(value, args, |_| true), "It is an address or a network."),
    entry("ipv4", |_, value, args| network_is(value, args, |net| net.width == 32), "It is an IPv4 address or network."),
    entry(
        "ipv6",
        |_, value, args| network_is(value, args, |net| net.width == 128),
        "It is an IPv6 address or network.",
    ),
    entry("ip_address", |_, value, args| address_is(value, args, |_| true), "It is an address."),
    entry("ipv4_address", |_, value, args| address_is(value, args, |net| net.width == 32), "It is an IPv4 address."),
    entry("ipv6_address", |_, value, args| address_is(value, args, |net| net.width == 128), "It is an IPv6 address."),
    entry(
        "ipv4_netmask",
        |_, value, args| address_is(value, args, |net| is_mask(net, Network::netmask)),
        "It is an IPv4 netmask.",
    ),
    entry(
        "ipv4_hostmask",
        |_, value, args| address_is(value, args, |net| is_mask(net, Network::hostmask)),
        "It is an IPv4 hostmask.",
    ),
    entry(
        "ipv6_ipv4_mapped",
        |_, value, args| address_is(value, args, |net| net.is_in("::ffff:0:0/96")),
        "It is an IPv4 address mapped into IPv6.",
    ),
    entry(
        "ipv6_sixtofour",
        |_, value, args| address_is(value, args, |net| net.is_in("2002::/16")),
        "It is a 6to4 address.",
    ),
    entry(
        "ipv6_teredo",
        |_, value, args| address_is(value, args, |net| net.is_in("2001::/32")),
        "It is a Teredo address.",
    ),
    entry("loopback", |_, value, args| address_is(value, args, |net| net.is_in(LOOPBACK)), "It is a loopback address."),
    entry(
        "multicast",
        |_, value, args| address_is(value, args, |net| net.is_in(MULTICAST)),
        "It is a multicast address.",
    ),
    entry(
        "private",
        |_, value, args| address_is(value, args, |net| !net.is_global() && !net.is_in("100.64.0.0/10")),
        "It is an address for private networks.",
    ),
    entry(
        "public",
        |_, value, args| address_is(value, args, Network::is_global),
        "It is a globally reachable address.",
    ),
    entry("reserved", |_, value, args| address_is(value, args, |net| net.is_in(RESERVED)), "It is a reserved address."),
    entry(
        "unspecified",
        |_, value, args| address_is(value, args, |net| net.ip == 0),
        "It is the address of all zeros.",
    ),
    entry(
        "in_network",
        |_, value, args| Ok(is_inside(value, one_argument(args, "network")?)?.into()),
        "A network holds it.",
    ),
    entry(
        "in_any_network",
        |_, value, args| Ok((holders(value, args)? > 0).into()),
        "At least one of several networks holds it.",
    ),
    entry(
        "in_one_network",
        |_, value, args| Ok((holders(value, args)? == 1).into()),
        "Exactly one of several networks holds it.",
    ),
    entry(
        "subnet_of",
        |_, value, args| Ok(is_inside(value, one_argument(args, "network_b")?)?.into()),
        "It is a subnet of a network.",
    ),
    entry(
        "supernet_of",
        |_, value, args| Ok(is_inside(one_argument(args, "network_b")?, value)?.into()),
        "It is a supernet of a network.",
    ),
    entry("mac", mac, "It is a MAC address."),
];

const RESERVED: &str = "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9";

/// A network with no host bits set.
pub fn strict_network(value: &Value) -> Outcome<Option<Network>> {
    Ok(Network::parse(&value.to_text()?).filter(|net| net.ip == net.first()))
}

fn network_is(value: &Value, args: Args, holds: fn(Network) -> bool) -> Outcome {
    no_arguments(args)?;
    Ok(strict_network(Some(value).given().required("ip")?)?.is_some_and(holds).into())
}

fn address_is(value: &Value, args: Args, holds: fn(Network) -> bool) -> Outcome {
    no_arguments(args)?;
    let written = Some(value).given().required("ip")?.to_text()?;
    let without_zone =
        written.split_once('%').filter(|(address, _)| address.contains(':')).map_or(&*written, |(address, _)| address);
    Ok(Network::parse_address(without_zone).is_some_and(holds).into())
}

fn is_mask(net: Network, mask: fn(Network) -> u128) -> bool {
    net.width == 32 && net.mask_length().is_some_and(|length| mask(net.with_prefix(length)) == net.ip)
}

fn is_inside(inner: &Value, outer: &Value) -> Outcome<bool> {
    Ok(strict_network(outer)?.zip(strict_network(inner)?).is_some_and(|(outer, inner)| outer.contains(inner)))
}

fn holders(value: &Value, args: Args) -> Outcome<usize> {
    let networks = one_argument(args, "networks")?.expect_list()?.members();
    networks.iter().map(|network| is_inside(value, network).map(usize::from)).sum()
}

fn mac(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    let shape = fixed_pattern(r"(?ia)(?:[\da-f]{2}(?:[:-][\da-f]{2}){5}|[\da-f]{4}(?:\.[\da-f]{4}){2}|[\da-f]{12})$")?;
    Ok(shape.matches_start(value.expect_str()?)?.into())
}
