//! An address with the length of its network's prefix.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use num_bigint::BigInt;

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Network {
    /// 32 or 128.
    pub width: u32,
    /// With its host bits.
    pub ip: u128,
    pub prefix: u32,
}

/// The blocks that IANA's registries of special addresses list as not globally reachable, and the exceptions in them.
const NOT_GLOBAL: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
    192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 ::ffff:0:0/96 \
    64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10";
const GLOBAL_EXCEPTIONS: &str =
    "192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28";

pub const LOOPBACK: &str = "127.0.0.0/8 ::1";
pub const MULTICAST: &str = "224.0.0.0/4 ff00::/8";

impl Network {
    pub fn parse_address(text: &str) -> Option<Self> {
        let (width, ip) = match text.parse().ok()? {
            IpAddr::V4(address) => (32, address.to_bits().into()),
            IpAddr::V6(address) => (128, address.to_bits()),
        };
        Some(Self { width, ip, prefix: width })
    }

    /// An address, perhaps followed by a slash and a prefix length, a netmask or a hostmask.
    pub fn parse(text: &str) -> Option<Self> {
        let Some((address, mask)) = text.split_once('/') else { return Self::parse_address(text) };
        let address = Self::parse_address(address)?;
        let prefix = match python::parse_int(mask, 10) {
            Some(length) => length.as_int()?.try_into().ok()?,
            None => Self::parse_address(mask).filter(|mask| mask.width == address.width)?.mask_length()?,
        };
        (prefix <= address.width).then_some(Self { prefix, ..address })
    }

    /// The prefix length that this address stands for, if it is a netmask or a hostmask.
    pub fn mask_length(self) -> Option<u32> {
        let (ones, zeros) = (self.ip.count_ones(), self.width - self.ip.count_ones());
        if self.with_prefix(ones).netmask() == self.ip {
            Some(ones)
        } else {
            (self.with_prefix(zeros).hostmask() == self.ip).then_some(zeros)
        }
    }

    pub fn with_prefix(self, prefix: u32) -> Self {
        Self { prefix, ..self }
    }

    pub fn version(self) -> i64 {
        if self.width == 32 { 4 } else { 6 }
    }

    pub fn host_bits(self) -> u32 {
        self.width - self.prefix
    }

    pub fn size(self) -> BigInt {
        BigInt::from(1) << self.host_bits()
    }

    pub fn hostmask(self) -> u128 {
        u128::MAX.checked_shr(128 - self.host_bits()).unwrap_or(0)
    }

    pub fn netmask(self) -> u128 {
        self.with_prefix(0).hostmask() ^ self.hostmask()
    }

    pub fn first(self) -> u128 {
        self.ip & self.netmask()
    }

    pub fn last(self) -> u128 {
        self.ip | self.hostmask()
    }

    /// Without host bits.
    pub fn cidr(self) -> Self {
        Self { ip: self.first(), ..self }
    }

    /// The first and last address for hosts. A lone address has none.
    pub fn usable(self) -> Option<(u128, u128)> {
        match self.host_bits() {
            0 => None,
            1 => Some((self.first(), self.last())),
            _ => Some((self.first() + 1, self.last() - 1)),
        }
    }

    /// The address at a position, counted from the end if negative.
    pub fn nth(self, position: &BigInt) -> Option<u128> {
        let from_start = if *position < BigInt::ZERO { position + self.size() } else { position.clone() };
        u128::try_from(from_start).ok().filter(|&offset| offset <= self.hostmask()).map(|offset| self.first() + offset)
    }

    pub fn contains(self, other: Self) -> bool {
        self.width == other.width && self.first() <= other.first() && other.last() <= self.last()
    }

    /// Whether the address is in one of the blocks, which are separated by spaces.
    pub fn is_in(self, blocks: &str) -> bool {
        blocks.split(' ').filter_map(Self::parse).any(|block| block.contains(self.with_prefix(self.width)))
    }

    pub fn is_global(self) -> bool {
        !self.is_in(NOT_GLOBAL) || self.is_in(GLOBAL_EXCEPTIONS)
    }

    /// An address of this network's version, as the C library writes it.
    pub fn spell(self, ip: u128) -> String {
        match self.width {
            32 => Ipv4Addr::from_bits(ip as u32).to_string(),
            _ if ip >> 32 == 0 && ip >> 16 != 0 => format!("::{}", Ipv4Addr::from_bits(ip as u32)),
            _ => Ipv6Addr::from_bits(ip).to_string(),
        }
    }

    pub fn address(self) -> String {
        self.spell(self.ip)
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address(), self.prefix)
    }
}

/// A value that the filters take for an address or a network.
pub struct Reading {
    pub network: Network,
    pub has_prefix: bool,
    /// What a query that passes the value on gives.
    pub value: Value,
}

impl Reading {
    /// Also reads an address as a number, which is IPv4 if it fits, unless `version` is 6.
    pub fn of(value: &Value, version: Option<i64>) -> Outcome<Option<Self>> {
        let written = match value {
            Value::Str(_) | Value::BigInt(_) => value.to_text()?,
            Value::Int(number) if *number != 0 => value.to_text()?,
            _ => return value.known().map(|_| None),
        };
        let has_prefix = written.contains('/');
        if let Some(network) = Network::parse(&written) {
            return Ok(Some(Self { network, has_prefix, value: value.clone() }));
        }
        let numeric = || {
            let (address, prefix) =
                written.split_once('/').map_or((&*written, None), |(address, prefix)| (address, Some(prefix)));
            let (ip, prefix): (u128, Option<u32>) =
                (address.parse().ok().filter(|_| super::is_number(address))?, prefix.map(str::parse).transpose().ok()?);
            let is_short = ip >> 32 == 0 && prefix.map_or(version != Some(6), |prefix| prefix <= 32);
            let width = if is_short { 32 } else { 128 };
            Some(Network { width, ip, prefix: prefix.unwrap_or(width) }).filter(|network| network.prefix <= width)
        };
        Ok(numeric().map(|network| Self { network, has_prefix, value: network.to_string().into() }))
    }

    pub fn network_of(value: &Value) -> Outcome<Option<Network>> {
        if value.known()?.holds(Contents::UNDEFINED) {
            return Err(Fault::unsupported("an IP filter on a container that holds an undefined value"));
        }
        Ok(Self::of(value, None)?.map(|reading| reading.network))
    }
}
