//! Which file or template each thread works on, so that a watchdog can name the one that takes too much.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;

use super::{FileId, Location};

/// Only its own thread writes to it, and it fills a cache line, so that this costs next to nothing.
#[derive(Default)]
#[repr(align(128))]
struct Slot {
    /// Counts each start and each end, so it is odd during an activity.
    turn: AtomicU64,
    /// The file's number plus one, above the line. Zero until there is a place.
    place: AtomicU64,
}

static SLOTS: Mutex<Vec<&Slot>> = Mutex::new(Vec::new());
static HOSTS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static SLOT: &'static Slot = {
        let slot = Box::leak(Box::default());
        SLOTS.lock().push(slot);
        slot
    };
}

/// Lasts until it is dropped. One that starts inside another is part of it.
pub struct Activity(Option<&'static Slot>);

/// What one thread is doing, or did last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sighting {
    /// While the thread is busy, a number that differs for each of its activities.
    pub turn: Option<u64>,
    pub location: Option<Location>,
}

impl Activity {
    pub fn start(location: Option<Location>) -> Self {
        let slot = SLOT.with(|slot| *slot);
        let turn = slot.turn.load(Relaxed);
        if turn % 2 == 1 {
            return Self(None);
        }
        slot.place.store(location.map_or(0, |at| (u64::from(at.file.0) + 1) << 32 | u64::from(at.line)), Relaxed);
        slot.turn.store(turn + 1, Relaxed);
        Self(Some(slot))
    }

    /// One for each thread that has had an activity, always in the same order.
    pub fn sightings() -> Vec<Sighting> {
        let sight = |slot: &&Slot| {
            let (turn, place) = (slot.turn.load(Relaxed), slot.place.load(Relaxed));
            let file = ((place >> 32) as u32).checked_sub(1).map(FileId);
            Sighting { turn: (turn % 2 == 1).then_some(turn), location: file.map(|file| file.at(place as u32, 0)) }
        };
        SLOTS.lock().iter().map(sight).collect()
    }

    /// A larger inventory may take more memory.
    pub fn note_hosts(count: usize) {
        HOSTS.fetch_max(count, Relaxed);
    }

    pub fn hosts() -> usize {
        HOSTS.load(Relaxed)
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        if let Some(slot) = self.0 {
            slot.turn.store(slot.turn.load(Relaxed) + 1, Relaxed);
        }
    }
}
