//! Budgets for steps that are each within the limits and add up. They count and never look at a clock, so the same
//! input is refused on any machine.
//!
//! Work is counted in units of about a nanosecond. Whatever allocates pays through [`Metered`], so only code that
//! can take long without allocating has to [`spend`] by itself.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use super::Diagnostic;
use super::limits::{self, Limit};
use super::workspace::current;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Budgets {
    Enforced,
    Lifted,
}

/// How much work may pass between two looks at the memory and for a cancellation.
const BETWEEN_CHECKS: u64 = 1_000_000;
/// How far a thread's count of bytes may be ahead of the process's.
const UNREPORTED_BYTES: usize = 256 << 10;
const NO_END: u64 = u64::MAX;

static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);

struct Account {
    /// All that this thread has done.
    work: Cell<u64>,
    next_check: Cell<u64>,
    /// Where `work` may go under the running [`Meter`].
    end: Cell<u64>,
    rounds: Cell<usize>,
    unreported_bytes: Cell<isize>,
}

thread_local! {
    static ACCOUNT: Account = const {
        Account {
            work: Cell::new(0),
            next_check: Cell::new(0),
            end: Cell::new(NO_END),
            rounds: Cell::new(0),
            unreported_bytes: Cell::new(0),
        }
    };
}

/// The budget of one file or template, until it is dropped. One that starts inside another is part of it.
pub struct Meter {
    is_outermost: bool,
}

impl Meter {
    #[inline]
    pub fn start() -> Self {
        ACCOUNT.with(|account| {
            let is_outermost = account.end.get() == NO_END;
            if is_outermost {
                account.end.set(account.work.get() + limits::WORK.most as u64);
                account.rounds.set(0);
            }
            Self { is_outermost }
        })
    }
}

impl Drop for Meter {
    #[inline]
    fn drop(&mut self) {
        if self.is_outermost {
            ACCOUNT.with(|account| account.end.set(NO_END));
        }
    }
}

/// Counts work where no error can be returned. The next [`spend`] reports it.
#[inline]
pub fn charge(units: usize) {
    ACCOUNT.with(|account| account.work.set(account.work.get() + units.min(limits::WORK.most + 1) as u64));
}

/// Counts work, at best before it is done. Once it has failed it keeps failing, until the [`Meter`] ends.
#[inline]
pub fn spend(units: usize) -> Result<(), Diagnostic> {
    charge(units);
    if ACCOUNT.with(|account| account.work.get() <= account.next_check.get()) { Ok(()) } else { check() }
}

/// Fails if a budget is used up, or the workspace is cancelled.
#[cold]
pub fn check() -> Result<(), Diagnostic> {
    let memory = current(|shared| match shared.is_cancelled.load(Relaxed) {
        true => Err(Diagnostic { is_limit: true, ..Diagnostic::error("the run was cancelled") }),
        false => {
            let bytes = (live_bytes() - shared.bytes_before).max(0) as usize;
            within(limits::memory(shared.hosts.load(Relaxed)), bytes >> 20)
        }
    });
    memory.transpose()?;
    ACCOUNT.with(|account| {
        let (work, end) = (account.work.get(), account.end.get());
        if work > end {
            within(limits::WORK, usize::MAX)?;
        }
        account.next_check.set((work + BETWEEN_CHECKS).min(if work > end { NO_END } else { end }));
        Ok(())
    })
}

/// As [`Limit::check_at`], for a limit that the user can lift.
pub fn within(limit: Limit, amount: usize) -> Result<(), Diagnostic> {
    if amount <= limit.most || current(|shared| shared.budgets) == Some(Budgets::Lifted) {
        return Ok(());
    }
    let message = format!("{limit}; if you trust this project, --no-watchdog lifts it");
    Err(Diagnostic { message: message.into(), ..limit.exceeded() })
}

/// The cost of a password hash or a vault's keys, in rounds of SHA-512.
#[derive(Clone, Copy)]
pub struct Rounds(pub usize);

pub(super) fn spend_rounds(Rounds(rounds): Rounds) -> Result<(), Diagnostic> {
    /// No scheme takes more unless it is told to. What is beyond counts as ordinary work too.
    const USUAL: usize = 1_000_000;
    const UNITS_IN_A_ROUND: usize = 400;
    spend(rounds.saturating_sub(USUAL).saturating_mul(UNITS_IN_A_ROUND))?;
    check()?;
    ACCOUNT.with(|account| {
        let before = if account.end.get() == NO_END { 0 } else { account.rounds.get() };
        account.rounds.set(before + rounds);
        within(limits::HASH_ROUNDS, before + rounds)
    })
}

/// A larger inventory may take more memory.
pub fn note_hosts(count: usize) {
    current(|shared| shared.hosts.fetch_max(count, Relaxed));
}

pub(super) fn live_bytes() -> isize {
    LIVE_BYTES.load(Relaxed)
}

/// An allocator that tells the budgets what it hands out. A program that runs the engine makes it the global one.
pub struct Metered<A>(pub A);

#[inline(always)]
fn note_allocation(new_bytes: usize, freed_bytes: usize) {
    ACCOUNT.with(|account| {
        if new_bytes > 0 {
            account.work.set(account.work.get() + 30 + new_bytes as u64 / 4);
        }
        let mut bytes = account.unreported_bytes.get() + new_bytes as isize - freed_bytes as isize;
        if bytes.unsigned_abs() > UNREPORTED_BYTES {
            LIVE_BYTES.fetch_add(std::mem::take(&mut bytes), Relaxed);
        }
        account.unreported_bytes.set(bytes);
    });
}

// SAFETY: each call goes to `A` unchanged, and counting neither allocates nor unwinds.
#[allow(unsafe_code)]
unsafe impl<A: GlobalAlloc> GlobalAlloc for Metered<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note_allocation(layout.size(), 0);
        unsafe { self.0.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        note_allocation(layout.size(), 0);
        unsafe { self.0.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        note_allocation(new_size, layout.size());
        unsafe { self.0.realloc(block, layout, new_size) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        note_allocation(0, layout.size());
        unsafe { self.0.dealloc(block, layout) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_outermost_meter_has_a_budget_of_its_own() {
        for _ in 0..2 {
            let _outer = Meter::start();
            assert!(spend(limits::WORK.most).is_ok());
            let inner = Meter::start();
            assert!(spend(1).is_err_and(|error| error.is_limit));
            drop(inner);
            assert!(spend(0).is_err());
        }
        assert!(spend(usize::MAX).is_ok());
    }

    #[test]
    fn usual_hashes_have_their_own_budget_and_costly_ones_do_not() {
        let count = |rounds| {
            let _meter = Meter::start();
            (0..).take_while(|_| spend_rounds(Rounds(rounds)).is_ok()).count()
        };
        assert_eq!((count(656_000), count(10_000_000)), (304, 1));
    }
}
