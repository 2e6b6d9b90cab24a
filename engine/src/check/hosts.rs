use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use crate::value::HostId;

/// A set of hosts. Most hold one host or nearly all, and a bit for each host in each would be quadratic.
#[derive(Clone, Debug, Default)]
pub struct Hosts {
    few: SmallVec<[HostId; 4]>,
    many: FixedBitSet,
}

impl Hosts {
    pub fn insert(&mut self, host: HostId) {
        if self.few.contains(&host) {
            return;
        }
        match self.many.is_empty() && self.few.len() < self.few.inline_size() {
            true => self.few.push(host),
            false => self.many.grow_and_insert(host.index()),
        }
    }

    pub fn add(&mut self, other: &Self) {
        other.few.iter().for_each(|host| self.insert(*host));
        self.many.union_with(&other.many);
    }

    pub fn contains(&self, host: HostId) -> bool {
        self.few.contains(&host) || self.many.contains(host.index())
    }

    pub fn to_bits(&self) -> FixedBitSet {
        let mut bits = self.many.clone();
        self.few.iter().for_each(|host| bits.grow_and_insert(host.index()));
        bits
    }
}

impl FromIterator<HostId> for Hosts {
    fn from_iter<I: IntoIterator<Item = HostId>>(hosts: I) -> Self {
        let mut set = Self::default();
        hosts.into_iter().for_each(|host| set.insert(host));
        set
    }
}
