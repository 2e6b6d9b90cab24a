//! Path conditions: the regions of a run that a host goes through only under an unknown condition.
//!
//! What a host sets inside a region is certain for as long as the region is open, since whatever reads it there runs
//! only if the region does. Closing the region joins the two states: what was set becomes one candidate beside the
//! earlier value. For other hosts it is never more than that.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::jinja::Owner;
use crate::value::Cause;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    /// Its tasks are `maybe`.
    Conditional,
    /// What follows a task that may fail, up to the `rescue`. A verdict holds provided that the host has not failed.
    BeforeRescue,
    /// The same, where the `rescue` ends in a failure. A host that only may fail is taken to go on, so this region
    /// counts only while it is closed, which it is for that `rescue` alone.
    BeforeFatalRescue,
}

#[derive(Debug)]
pub struct Region {
    pub cause: Arc<Cause>,
    pub kind: RegionKind,
    is_open: AtomicBool,
}

impl Region {
    pub fn open(cause: Arc<Cause>, kind: RegionKind) -> Arc<Self> {
        Arc::new(Self { cause, kind, is_open: AtomicBool::new(true) })
    }

    /// For something that only maybe happened, whoever asks.
    pub fn closed(cause: Arc<Cause>) -> Arc<Self> {
        Arc::new(Self { cause, kind: RegionKind::Conditional, is_open: AtomicBool::new(false) })
    }

    pub(super) fn set_open(&self, is_open: bool) {
        self.is_open.store(is_open, Ordering::Relaxed);
    }

    #[inline]
    fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Relaxed)
    }

    fn counts(&self) -> bool {
        self.kind != RegionKind::BeforeFatalRescue || !self.is_open()
    }
}

/// The regions that something happened in, outermost first. Nearly always there are none.
#[derive(Clone, Debug, Default)]
pub struct PathCondition(Option<Arc<Vec<Arc<Region>>>>);

impl super::sharing::Shared for PathCondition {
    fn address(&self) -> usize {
        self.0.address()
    }
}

impl PathCondition {
    /// Whether both have the very same regions.
    #[inline]
    pub fn is_same(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
            || self.iter().map(Arc::as_ptr).eq(other.iter().map(Arc::as_ptr))
    }

    fn of(regions: Vec<Arc<Region>>) -> Self {
        Self((!regions.is_empty()).then(|| Arc::new(regions)))
    }

    pub fn doubtful(cause: Arc<Cause>) -> Self {
        Self::of(vec![Region::closed(cause)])
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Region>> {
        self.0.iter().flat_map(|regions| regions.iter())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn with(&self, region: Arc<Region>) -> Self {
        Self::of(self.iter().cloned().chain([region]).collect())
    }

    /// For something that happens here only if `doubt` turns out one way.
    pub fn and_maybe(&self, doubt: Option<&Arc<Cause>>) -> Self {
        doubt.map_or_else(|| self.clone(), |cause| self.with(Region::closed(cause.clone())))
    }

    pub fn without(&self, dropped: Option<&Arc<Region>>) -> Self {
        let is_kept = |region: &&Arc<Region>| dropped.is_none_or(|dropped| !Arc::ptr_eq(region, dropped));
        Self::of(self.iter().filter(is_kept).cloned().collect())
    }

    pub fn still_open(&self) -> Self {
        Self::of(self.iter().filter(|region| region.is_open()).cloned().collect())
    }

    /// Why it is not certain that a host gets here, even if it has not failed.
    #[inline]
    pub fn visible_cause(&self) -> Option<&Arc<Cause>> {
        self.iter().find(|region| region.kind == RegionKind::Conditional).map(|region| &region.cause)
    }

    #[inline]
    pub fn any_cause(&self) -> Option<&Arc<Cause>> {
        self.iter().find(|region| region.counts()).map(|region| &region.cause)
    }

    /// Why a reader cannot be sure that it happened.
    #[inline]
    pub fn doubt(&self, reader: Owner) -> Option<&Arc<Cause>> {
        self.iter()
            .find(|region| (reader != Owner::Task && region.counts()) || !region.is_open())
            .map(|region| &region.cause)
    }

    /// Whether whoever gets through `earlier` now gets through these too.
    pub fn covers(&self, earlier: &Self) -> bool {
        self.iter().all(|region| region.is_open() && earlier.iter().any(|other| Arc::ptr_eq(region, other)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{CauseKind, HostId};

    #[test]
    fn what_happens_in_a_region_is_certain_only_there_and_only_to_its_own_host() {
        let region = Region::open(Cause::new(CauseKind::Clock, "the time"), RegionKind::Conditional);
        let (outside, inside) = (PathCondition::default(), PathCondition::default().with(region.clone()));
        assert!(inside.doubt(Owner::Task).is_none() && inside.doubt(Owner::Host(HostId(0))).is_some());
        assert!(outside.covers(&inside) && inside.covers(&inside) && !inside.covers(&outside));
        region.set_open(false);
        assert!(inside.doubt(Owner::Task).is_some() && !inside.covers(&inside));
    }
}
