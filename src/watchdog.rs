//! Ends a run that takes too much time or memory, although each of its steps is within the limits.

use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use playsim_engine::limits;
use playsim_engine::source::{Activity, Diagnostic, Location, Sighting};

pub const INTERVAL: Duration = Duration::from_millis(20);

/// What the process has used so far.
#[derive(Clone, Copy)]
struct Usage {
    elapsed: Duration,
    processor: Duration,
    peak_mebibytes: usize,
}

impl Usage {
    fn since(start: Instant) -> Option<Self> {
        let usage = getrusage(UsageWho::RUSAGE_SELF).ok()?;
        let processor = Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds() as u64);
        let peak_mebibytes = usage.max_rss() as usize >> if cfg!(target_vendor = "apple") { 20 } else { 10 };
        Some(Self { elapsed: start.elapsed(), processor, peak_mebibytes })
    }
}

pub struct Watchdog {
    start: Instant,
    /// A process starts with the peak of the one that started it.
    inherited_mebibytes: usize,
    /// What each thread does, and the usage when that was first seen.
    threads: Vec<(Sighting, Usage)>,
}

impl Watchdog {
    pub fn new() -> Self {
        let start = Instant::now();
        Self {
            start,
            inherited_mebibytes: Usage::since(start).map_or(0, |usage| usage.peak_mebibytes),
            threads: Vec::new(),
        }
    }

    /// The reason to end the run, if there is one.
    pub fn look(&mut self) -> Option<Diagnostic> {
        let (message, location) = self.judge(Usage::since(self.start)?, &Activity::sightings(), Activity::hosts())?;
        let error = Diagnostic::error(message).help("if you trust this project, --no-watchdog lets the run go on");
        Some(Diagnostic { location, ..error })
    }

    fn judge(&mut self, now: Usage, sightings: &[Sighting], hosts: usize) -> Option<(String, Option<Location>)> {
        let first_seen = |(thread, &sighting): (usize, &Sighting)| {
            self.threads.get(thread).copied().filter(|(before, _)| *before == sighting).unwrap_or((sighting, now))
        };
        self.threads = sightings.iter().enumerate().map(first_seen).collect();
        let busy = self.threads.iter().filter(|(sighting, _)| sighting.turn.is_some());
        let longest = busy.min_by_key(|(_, since)| since.elapsed);
        if let Some((sighting, since)) = longest {
            // Waiting, for a plugin or on a busy machine, does not count, and nor does the work of several threads.
            let spent = (now.elapsed - since.elapsed).min(now.processor.saturating_sub(since.processor));
            if spent.as_secs_f64() > limits::SECONDS.most as f64 {
                return Some((limits::SECONDS.message(), sighting.location));
            }
        }
        let memory = limits::memory(hosts);
        let latest = self.threads.iter().max_by_key(|(_, since)| since.elapsed);
        (now.peak_mebibytes > memory.most.max(self.inherited_mebibytes))
            .then(|| (memory.message(), longest.or(latest).and_then(|(sighting, _)| sighting.location)))
    }
}

#[cfg(test)]
mod tests {
    use playsim_engine::source::FileId;

    use super::*;

    /// The verdict after two looks at one thread: at the start in turn 1, and then as given.
    fn verdict(turn: Option<u64>, elapsed: u64, processor: u64, peak_mebibytes: usize, hosts: usize) -> Option<String> {
        let location = Some(FileId::label("a.yml").at(3, 0));
        let mut watchdog = Watchdog::new();
        let start = Usage { elapsed: Duration::ZERO, processor: Duration::ZERO, peak_mebibytes: 0 };
        assert_eq!(watchdog.judge(start, &[Sighting { turn: Some(1), location }], hosts), None);
        let now =
            Usage { elapsed: Duration::from_secs(elapsed), processor: Duration::from_secs(processor), peak_mebibytes };
        let (message, named) = watchdog.judge(now, &[Sighting { turn, location }], hosts)?;
        assert_eq!(named, location);
        Some(message)
    }

    #[test]
    fn only_work_on_one_activity_counts() {
        assert_eq!(verdict(Some(1), 9, 9, 0, 1), Some(limits::SECONDS.message()));
        assert_eq!(verdict(Some(3), 9, 9, 0, 1), None);
        assert_eq!(verdict(None, 9, 9, 0, 1), None);
        assert_eq!(verdict(Some(1), 60, 1, 0, 1), None);
        assert_eq!(verdict(Some(1), 1, 60, 0, 1), None);
    }

    #[test]
    fn more_hosts_may_take_more_memory() {
        assert_eq!(verdict(None, 1, 1, 2000, 1), Some(limits::memory(1).message()));
        assert_eq!(verdict(None, 1, 1, 2000, 100_000), None);
    }
}
