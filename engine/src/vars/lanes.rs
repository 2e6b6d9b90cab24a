//! How hosts are dealt out to threads: in blocks, and always to the same one, so that each keeps columns of its own.

use crate::value::HostId;

const MOST_BLOCK_BITS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    count: u32,
    block_bits: u32,
}

impl Lanes {
    pub fn new(count: usize, hosts: usize) -> Self {
        Self {
            count: count.max(1) as u32,
            block_bits: (hosts / (8 * count.max(1))).max(1).ilog2().min(MOST_BLOCK_BITS),
        }
    }

    pub fn count(self) -> usize {
        self.count as usize
    }

    pub fn lane_of(self, host: HostId) -> usize {
        ((host.0 >> self.block_bits) % self.count) as usize
    }

    pub fn is_same_block(self, one: HostId, other: HostId) -> bool {
        one.0 >> self.block_bits == other.0 >> self.block_bits
    }

    /// The host's position among those of its lane.
    pub(super) fn slot_of(self, host: HostId) -> usize {
        ((((host.0 >> self.block_bits) / self.count) << self.block_bits) | (host.0 & ((1 << self.block_bits) - 1)))
            as usize
    }

    /// How many slots a lane needs.
    pub(super) fn slots(self, hosts: usize) -> usize {
        self.slot_of(HostId(hosts as u32)) + (1 << self.block_bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_hosts_of_a_lane_share_a_slot() {
        for (count, hosts) in [(1, 5), (3, 1000), (16, 100_000)] {
            let (lanes, mut seen) = (Lanes::new(count, hosts), std::collections::HashSet::new());
            for host in (0..hosts as u32).map(HostId) {
                assert!(lanes.slot_of(host) < lanes.slots(hosts));
                assert!(seen.insert((lanes.lane_of(host), lanes.slot_of(host))));
            }
        }
    }
}
