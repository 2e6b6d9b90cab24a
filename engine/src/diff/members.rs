//! Which member of one list is which member of the other.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use similar::DiffTag;

use super::data::Data;
use super::text_diff::operations;

pub(super) trait Member: Eq + Hash {
    /// What stays the same when it is edited.
    fn name(&self) -> Option<Data>;
    /// For lists whose order is unknown.
    fn sort_key(&self) -> Data;
}

/// Positions among the base's members and the head's.
pub(super) struct Pairs<'a, T> {
    head: &'a [T],
    /// Of the members that are not the same on both sides.
    pairs: Vec<(Option<usize>, Option<usize>)>,
    moved: Vec<usize>,
}

/// The members that only one side has at one place.
#[derive(Default)]
struct Stretch {
    removed: Vec<usize>,
    added: Vec<usize>,
}

impl<'a, T: Member> Pairs<'a, T> {
    pub fn of(base: &'a [T], head: &'a [T], is_ordered: bool) -> Self {
        let [old, new] = [base, head].map(|members| {
            let mut order = Vec::from_iter(0..members.len());
            if !is_ordered {
                order.sort_by_cached_key(|at| members[*at].sort_key());
            }
            order
        });
        let members = |all: &'a [T], order: &[usize]| Vec::from_iter(order.iter().map(|at| &all[*at]));
        let operations = operations(&members(base, &old), &members(head, &new)).into_iter();
        let stretch = |op: similar::DiffOp| Stretch {
            removed: old[op.old_range()].to_vec(),
            added: new[op.new_range()].to_vec(),
        };
        let mut stretches: Vec<_> = operations.filter(|op| op.tag() != DiffTag::Equal).map(stretch).collect();
        let moved = take_alike(&mut stretches, |at| Some(&base[at]), |at| Some(&head[at]));
        let edited = take_alike(&mut stretches, |at| base[at].name(), |at| head[at].name());
        let mut pairs: Vec<_> = edited.into_iter().map(|(old, new)| (Some(old), Some(new))).collect();
        for Stretch { removed, added } in stretches {
            // One member with a new name is an edit of it. Several are others.
            let has_names =
                removed.iter().any(|at| base[*at].name().is_some()) && (removed.len() > 1 || removed != added);
            if removed.len() == added.len() && !has_names {
                pairs.extend(removed.into_iter().map(Some).zip(added.into_iter().map(Some)));
            } else {
                pairs.extend(
                    removed.into_iter().map(|at| (Some(at), None)).chain(added.into_iter().map(|at| (None, Some(at)))),
                );
            }
        }
        pairs.sort_by_key(|(old, new)| (new.or(*old), new.is_none()));
        Self { head, pairs, moved: moved.into_iter().filter(|_| is_ordered).map(|(_, new)| new).collect() }
    }

    /// Each with whether it is a member that only the base has, where the head has gained one that `may_hide` it.
    pub fn differing(&self, may_hide: impl Fn(&T) -> bool) -> Vec<(Option<usize>, Option<usize>, bool)> {
        let has_lost = self.pairs.iter().any(|(_, new)| new.is_none());
        let hides = has_lost && self.pairs.iter().filter_map(|(_, new)| *new).any(|at| may_hide(&self.head[at]));
        self.pairs.iter().map(|&(old, new)| (old, new, hides && new.is_none())).collect()
    }

    /// Those that both sides have, at places that differ by more than what was added and removed.
    pub fn moved(&self) -> impl Iterator<Item = &T> {
        self.moved.iter().map(|at| &self.head[*at])
    }
}

/// Takes out the removed and the added members that have the same key, in pairs.
fn take_alike<K: Eq + Hash>(
    stretches: &mut [Stretch],
    of_base: impl Fn(usize) -> Option<K>,
    of_head: impl Fn(usize) -> Option<K>,
) -> Vec<(usize, usize)> {
    let (mut waiting, mut pairs) = (FxHashMap::<K, VecDeque<usize>>::default(), Vec::new());
    for (key, at) in stretches.iter().flat_map(|one| &one.removed).filter_map(|at| Some((of_base(*at)?, *at))) {
        waiting.entry(key).or_default().push_back(at);
    }
    for stretch in stretches.iter_mut() {
        stretch.added.retain(|&new| {
            let old = of_head(new).and_then(|key| waiting.get_mut(&key)?.pop_front());
            pairs.extend(old.map(|old| (old, new)));
            old.is_none()
        });
    }
    let taken = rustc_hash::FxHashSet::from_iter(pairs.iter().map(|(old, _)| *old));
    stretches.iter_mut().for_each(|stretch| stretch.removed.retain(|old| !taken.contains(old)));
    pairs
}
