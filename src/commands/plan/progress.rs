//! A progress bar on the terminal, for work that takes long enough to need one.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use playsim_engine::simulate::PlayStart;

use super::Format;
use crate::report::secrets;
use crate::report::style::one_line;

const PATIENCE: Duration = Duration::from_millis(500);

pub struct Progress {
    /// `None` where no bar is wanted.
    started: Option<Instant>,
    bar: Option<ProgressBar>,
    play: String,
    done: u64,
    /// Dynamic includes add to it as they are met.
    expected: u64,
}

impl Progress {
    pub fn new(format: Format) -> Self {
        // The other formats write nothing while a play is worked through.
        let is_quiet = format != Format::Jsonl;
        let is_wanted = std::io::stderr().is_terminal() && (is_quiet || !std::io::stdout().is_terminal());
        Self { started: is_wanted.then(Instant::now), bar: None, play: String::new(), done: 0, expected: 0 }
    }

    pub fn start_play(&mut self, start: &PlayStart) {
        (self.play, self.done, self.expected) = (one_line(secrets::text(start.name), 40), 0, 0);
        start
            .play
            .sections
            .iter()
            .flatten()
            .for_each(|node| node.each_task(&mut |_| self.expected += start.batches as u64));
    }

    pub fn step(&mut self) {
        self.done += 1;
        if self.started.is_some_and(|started| started.elapsed() > PATIENCE) {
            let bar = self.bar.get_or_insert_with(|| {
                let style =
                    ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} tasks").expect("the template is valid");
                ProgressBar::new(0).with_style(style).with_message(self.play.clone())
            });
            bar.set_length(self.expected.max(self.done));
            bar.set_position(self.done);
        }
    }

    pub fn clear(&mut self) {
        self.bar.take().inspect(|bar| bar.finish_and_clear());
    }
}
