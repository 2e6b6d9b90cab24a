//! Filters that spell addresses in other ways.

use super::network::Network;
use super::{int_argument, text_argument};
use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("ip4_hex", ip4_hex, "An IPv4 address in hexadecimal."),
    entry("ipcut", ipcut, "The first or last bits of an address."),
    entry("ipv6form", ipv6form, "An IPv6 address expanded, compressed or as X.509 has it."),
    entry("usable_range", usable_range, "Every address of a network, and their number."),
];

fn address(value: &Value) -> Outcome<Network> {
    value.as_str().and_then(Network::parse_address).ok_or_else(|| value.mismatch("an IP address"))
}

fn ip4_hex(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (net, delimiter) = (address(value)?, text_argument(args.bind(["delimiter"])?[0])?);
    if net.width != 32 {
        return Err(value.mismatch("an IPv4 address"));
    }
    Ok((net.ip as u32).to_be_bytes().map(|byte| format!("{byte:02x}")).join(&delimiter).into())
}

fn ipcut(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (net, amount) = (address(value)?, int_argument(context, one_argument(args, "amount")?)?);
    let bits: Vec<_> = (0..net.width).rev().map(|at| net.ip >> at & 1).collect();
    let count = amount.unsigned_abs().min(net.width.into()) as usize;
    let groups = if amount < 0 { &bits[bits.len() - count..] } else { &bits[..count] }.chunks(if net.width == 32 {
        8
    } else {
        16
    });
    let numbers = groups.map(|group| group.iter().fold(0, |number, bit| number << 1 | bit));
    Ok(match net.width {
        32 => text::join(".", numbers.map(|number| Ok(number.to_string())))?,
        _ => text::join(":", numbers.map(|number| Ok(format!("{number:x}"))))?,
    }
    .into())
}

fn ipv6form(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let net = address(value)?;
    let groups = |digits: usize| {
        std::net::Ipv6Addr::from_bits(net.ip).segments().map(|group| format!("{group:0digits$x}")).join(":")
    };
    Ok(match (one_argument(args, "format")?.expect_str()?, net.width) {
        ("compress", _) | ("expand", 32) => net.address(),
        ("expand", _) => groups(4),
        ("x509", 128) => groups(1),
        (format, _) => bail!("the address cannot be written in the format '{format}'"),
    }
    .into())
}

fn usable_range(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    let net = super::predicates::strict_network(value)?.ok_or_else(|| value.mismatch("a network without host bits"))?;
    limits::LIST_ITEMS.check(net.size().try_into().unwrap_or(usize::MAX))?;
    let all = (net.first()..=net.last()).map(|ip| net.spell(ip).into()).collect();
    Ok(Value::dict([("usable_ips", all), ("number_of_ips", net.size().into())]))
}
