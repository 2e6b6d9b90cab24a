//! A list whose length is not known.

use std::sync::Arc;

use super::{Cause, Contents, Fault, Outcome, Value};

#[derive(Clone, Debug)]
pub enum Slot {
    Item(Value),
    /// This item, or none.
    Optional(Value),
    /// Any number of any items.
    Gap,
}

impl Slot {
    pub fn value(&self) -> Option<&Value> {
        match self {
            Self::Item(value) | Self::Optional(value) => Some(value),
            Self::Gap => None,
        }
    }

    /// The same slot with another item.
    pub fn holding(&self, value: Value) -> Self {
        match self {
            Self::Item(_) => Self::Item(value),
            Self::Optional(_) => Self::Optional(value),
            Self::Gap => Self::Gap,
        }
    }

    pub fn optional(&self) -> Self {
        self.value().cloned().map_or(Self::Gap, Self::Optional)
    }

    fn identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Item(one), Self::Item(other)) | (Self::Optional(one), Self::Optional(other)) => one.identical(other),
            (one, other) => matches!((one, other), (Self::Gap, Self::Gap)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Slots {
    slots: Vec<Slot>,
    ordered: bool,
}

impl Slots {
    /// In a shape, further items become a gap, so that a list which grows in a loop costs the same in each round.
    const MOST: usize = 256;

    pub fn new(slots: impl IntoIterator<Item = Slot>, ordered: bool) -> Self {
        let mut slots = Vec::from_iter(slots);
        slots.dedup_by(|one, other| matches!((one, other), (Slot::Gap, Slot::Gap)));
        Self { slots, ordered }
    }

    /// As a shape keeps them. Whoever renders, finishes or masks a list does not look into slots, so they hold
    /// nothing that needs it.
    pub(super) fn kept(slots: impl IntoIterator<Item = Slot>, ordered: bool) -> Self {
        let unfinished = Contents::TEMPLATE
            | Contents::OMIT
            | Contents::OBJECT
            | Contents::VIEW
            | Contents::UNDEFINED
            | Contents::SECRET;
        let kept = slots.into_iter().take(Self::MOST + 1).enumerate().map(|(at, slot)| {
            if at == Self::MOST || slot.value().is_some_and(|value| value.holds(unfinished)) { Slot::Gap } else { slot }
        });
        Self::new(kept, ordered)
    }

    pub fn gap() -> Self {
        Self::new([Slot::Gap], true)
    }

    pub fn as_slice(&self) -> &[Slot] {
        &self.slots
    }

    pub fn is_ordered(&self) -> bool {
        self.ordered
    }

    pub fn has_gap(&self) -> bool {
        self.slots.iter().any(|slot| matches!(slot, Slot::Gap))
    }

    /// The items that are certainly there.
    pub fn certain(&self) -> impl Iterator<Item = &Value> {
        self.slots.iter().filter_map(|slot| if let Slot::Item(item) = slot { Some(item) } else { None })
    }

    /// The least and the greatest length.
    pub fn lengths(&self) -> (i64, i64) {
        (self.certain().count() as i64, if self.has_gap() { i64::MAX } else { self.slots.len() as i64 })
    }

    /// The item at a position, from the end if that is negative, where nothing unknown can shift it.
    pub fn at(&self, index: i64) -> Option<&Value> {
        let (from_end, count) = if index < 0 { (true, !index as usize) } else { (false, index as usize) };
        let passed = match from_end {
            true => &self.slots[self.slots.len().checked_sub(count + 1)?..],
            false => self.slots.get(..=count)?,
        };
        let is_fixed = self.ordered && passed.iter().all(|slot| matches!(slot, Slot::Item(_)));
        passed[if from_end { 0 } else { count }].value().filter(|_| is_fixed)
    }

    /// Python's `in`.
    pub fn contains(&self, wanted: &Value, cause: &Arc<Cause>) -> Outcome<bool> {
        let mut is_open = false;
        for slot in &self.slots {
            match (slot, slot.value().map(|item| item.equals(wanted))) {
                (Slot::Item(_), Some(Ok(true))) => return Ok(true),
                (_, Some(Ok(false))) => {}
                _ => is_open = true,
            }
        }
        if is_open { Err(Fault::unknown(cause.clone())) } else { Ok(false) }
    }

    pub fn followed_by(&self, other: &Self) -> Self {
        Self::new(self.slots.iter().chain(&other.slots).cloned(), self.ordered && other.ordered)
    }

    /// What holds for both. Between their common start and end each item is optional, or with `widens` a gap.
    pub(super) fn join(&self, other: &Self, widens: bool) -> Self {
        let (one, two) = (&self.slots, &other.slots);
        let head = one.iter().zip(two).take_while(|(one, two)| one.identical(two)).count();
        let tails = one[head..].iter().rev().zip(two[head..].iter().rev());
        let tail = tails.take_while(|(one, two)| one.identical(two)).count();
        let middle = one[head..one.len() - tail].iter().chain(&two[head..two.len() - tail]);
        let middle = middle.map(|slot| if widens { Slot::Gap } else { slot.optional() });
        let all = one[..head].iter().cloned().chain(middle).chain(one[one.len() - tail..].iter().cloned());
        Self::kept(all, self.ordered && other.ordered)
    }

    pub(super) fn identical(&self, other: &Self) -> bool {
        (self.ordered, self.slots.len()) == (other.ordered, other.slots.len())
            && self.slots.iter().zip(&other.slots).all(|(one, other)| one.identical(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(numbers: &[i64]) -> Slots {
        Slots::new(numbers.iter().map(|&number| Slot::Item(number.into())), true)
    }

    #[test]
    fn a_position_is_known_only_up_to_the_first_doubt() {
        let slots = items(&[1, 2, 9]).join(&items(&[1, 9]), false);
        assert_eq!([0, 1, -1, -2].map(|at| slots.at(at).and_then(Value::as_int)), [Some(1), None, Some(9), None]);
        assert_eq!(slots.lengths(), (2, 3));
    }

    #[test]
    fn widening_a_growing_list_comes_to_rest() {
        let once = items(&[1]).join(&items(&[1, 2]), true);
        assert!(once.join(&once.followed_by(&items(&[2])), true).identical(&once));
    }
}
