//! Stretches of a run that a host only maybe goes through.
//!
//! What a host sets inside such a stretch is certain for as long as the host is inside it, since whatever reads it
//! there runs only if the stretch does. Afterwards, and for other hosts, it is one candidate among others.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::jinja::Owner;
use crate::value::Cause;

#[derive(Debug)]
pub struct Guard {
    pub cause: Arc<Cause>,
    /// Whether tasks inside are `maybe`. They are not where the only doubt is an earlier failure.
    pub visible: bool,
    open: AtomicBool,
}

impl Guard {
    pub fn open(cause: Arc<Cause>, visible: bool) -> Arc<Self> {
        Arc::new(Self { cause, visible, open: AtomicBool::new(true) })
    }

    /// For something that only maybe happened, whoever asks.
    pub fn closed(cause: Arc<Cause>) -> Arc<Self> {
        Arc::new(Self { cause, visible: true, open: AtomicBool::new(false) })
    }

    pub(super) fn close(&self) {
        self.open.store(false, Ordering::Relaxed);
    }

    fn is_open(&self) -> bool {
        self.open.load(Ordering::Relaxed)
    }
}

/// The stretches that something happened in. Nearly always there are none.
#[derive(Clone, Debug, Default)]
pub struct Guards(Option<Arc<Vec<Arc<Guard>>>>);

impl Guards {
    fn of(guards: Vec<Arc<Guard>>) -> Self {
        Self((!guards.is_empty()).then(|| Arc::new(guards)))
    }

    pub fn doubtful(cause: Arc<Cause>) -> Self {
        Self::of(vec![Guard::closed(cause)])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Guard>> {
        self.0.iter().flat_map(|guards| guards.iter())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn with(&self, guard: Arc<Guard>) -> Self {
        Self::of(self.iter().cloned().chain([guard]).collect())
    }

    pub fn without(&self, dropped: Option<&Arc<Guard>>) -> Self {
        Self::of(
            self.iter().filter(|guard| dropped.is_none_or(|dropped| !Arc::ptr_eq(guard, dropped))).cloned().collect(),
        )
    }

    pub fn still_open(&self) -> Self {
        Self::of(self.iter().filter(|guard| guard.is_open()).cloned().collect())
    }

    /// Why it is not certain that a host gets here at all.
    pub fn visible_cause(&self) -> Option<&Arc<Cause>> {
        self.iter().find(|guard| guard.visible).map(|guard| &guard.cause)
    }

    pub fn any_cause(&self) -> Option<&Arc<Cause>> {
        self.iter().next().map(|guard| &guard.cause)
    }

    /// Why a reader cannot be sure that it happened.
    pub fn doubt(&self, reader: Owner) -> Option<&Arc<Cause>> {
        self.iter().find(|guard| reader != Owner::Task || !guard.is_open()).map(|guard| &guard.cause)
    }

    /// Whether whoever gets through `earlier` now gets through these too.
    pub fn covers(&self, earlier: &Self) -> bool {
        self.iter().all(|guard| guard.is_open() && earlier.iter().any(|other| Arc::ptr_eq(guard, other)))
    }
}
