//! Filters on MAC addresses.

use super::network::Reading;
use super::{address_object, text_argument};
use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("hwaddr macaddr", hwaddr, "A MAC address, in the notation that a query names."),
    entry("slaac", slaac, "The IPv6 address that a MAC address takes in a network."),
];

/// A 48-bit address, in six, three, two or one group of digits.
fn parse(text: &str) -> Outcome<Option<u64>> {
    let Some(separator) =
        [':', '-', '.', ' '].into_iter().find(|&c| text.chars().all(|digit| digit == c || digit.is_ascii_hexdigit()))
    else {
        return Ok(None);
    };
    let groups: Vec<_> = text.split(separator).collect();
    let lengths = match (groups.len(), separator) {
        (6, ':' | '-') => 1..=2,
        (3, ':' | '-' | '.') => 1..=4,
        (2, ':' | '-') => 5..=6,
        (1, _) if matches!(text.len(), 11 | 12) => 11..=12,
        (1, _) if !super::is_number(text) && text.len() != 16 => return Ok(None),
        (1 | 4 | 8, _) => return Err(Fault::unsupported("a hardware address that is a number or has 64 bits")),
        _ => return Ok(None),
    };
    let digits = |group: &&str| u64::from_str_radix(group, 16).ok().filter(|_| lengths.contains(&group.len()));
    Ok(groups.iter().try_fold(0, |mac, group| Some(mac << (48 / groups.len()) | digits(group)?)))
}

fn hwaddr(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let query = text_argument(args.bind(["query", "alias"])?[0])?;
    let Some(mac) = parse(&value.to_text()?)? else {
        return match query.as_str() {
            "" | "bool" if !context.dialect().has_own_ip_filters() => Ok(Value::None),
            _ => Err(value.mismatch("a MAC address")),
        };
    };
    let grouped = |count: usize, digits: usize, separator| {
        let group = |nth: usize| format!("{:0digits$x}", mac >> (48 / count * nth) & ((1 << (48 / count)) - 1));
        (0..count).rev().map(group).collect::<Vec<_>>().join(separator)
    };
    Ok(match query.as_str() {
        "" => value.clone(),
        "bool" => true.into(),
        "int" => Value::Int(mac as i64),
        "bare" => grouped(1, 12, "").to_uppercase().into(),
        "cisco" => grouped(3, 4, ".").into(),
        "eui48" | "win" => grouped(6, 2, "-").to_uppercase().into(),
        "linux" => grouped(6, 2, ":").into(),
        "unix" => grouped(6, 1, ":").into(),
        "pgsql" | "postgresql" | "psql" => grouped(2, 6, ":").into(),
        other => bail!("'{other}' is not a notation for a MAC address"),
    })
}

fn slaac(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    if value.is_none() && !context.dialect().has_own_ip_filters() {
        return Err(Fault::unsupported("slaac of null, which only some versions of its collection take"));
    }
    let (net, mac) =
        (Reading::network_of(value)?.filter(|net| net.width == 128), parse(&text_argument(args.bind(["query"])?[0])?)?);
    let Some((net, mac)) = net.zip(mac) else { return Ok(false.into()) };
    let interface = (mac >> 24 << 40 | 0xfffe << 24 | mac & 0xff_ffff) ^ 2 << 56;
    Ok(address_object(context, net.spell(net.first().wrapping_add(interface.into()))))
}
