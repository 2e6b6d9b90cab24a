//! `--timings`

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use playsim_engine::jinja::Environment;
use playsim_engine::simulate::TaskEvent;
use playsim_engine::source::Location;

use crate::report::output::print_aside;
use crate::report::secrets;
use crate::report::style::{counted, one_line};

const MOST_LISTED: usize = 10;

#[derive(Clone, Copy)]
pub enum Phase {
    Inventory,
    Variables,
    Plays,
    Tasks,
    Printing,
}

const PHASES: [&str; 5] = [
    "reading the settings and the inventory",
    "reading group_vars, host_vars and cached facts",
    "reading playbooks and roles, and starting plays",
    "evaluating tasks",
    "printing",
];

/// By default it measures nothing.
#[derive(Default)]
pub struct Timings {
    /// When the last phase ended. `None` unless timings are wanted.
    since: Option<Instant>,
    phases: [Duration; PHASES.len()],
    tasks: IndexMap<Location, (String, Duration)>,
}

impl Timings {
    pub fn start() -> Self {
        Self { since: Some(Instant::now()), ..Self::default() }
    }

    /// Counts the time since the last call for a phase.
    pub fn end(&mut self, phase: Phase) -> Duration {
        let spent =
            self.since.as_mut().map(|since| std::mem::replace(since, Instant::now()).elapsed()).unwrap_or_default();
        self.phases[phase as usize] += spent;
        spent
    }

    pub fn end_task(&mut self, event: &TaskEvent) {
        if self.since.is_some() {
            let spent = self.end(Phase::Tasks);
            self.tasks
                .entry(event.task.spec.location)
                .or_insert_with(|| (secrets::text(&event.title()).to_owned(), Duration::ZERO))
                .1 += spent;
        }
    }

    pub fn print(&self, environment: &Environment) {
        let Some(variables) = &environment.variable_times else { return };
        let place = |location: Option<Location>| {
            location.map(|at| at.describe(environment.loader.world.cwd())).unwrap_or_default()
        };
        let tasks = self
            .tasks
            .iter()
            .map(|(location, (title, spent))| (*spent, format!("{title}  {}", place(Some(*location)))));
        let variables = variables.lock();
        let variables = variables.iter().map(|((name, location), (count, spent))| {
            (*spent, format!("{name}, rendered {}  {}", counted(*count, "time"), place(*location)))
        });
        let sections: [(&str, Vec<_>); 3] = [
            ("Time by phase", self.phases.into_iter().zip(PHASES.map(String::from)).collect()),
            ("Costliest tasks", costliest(tasks)),
            ("Costliest variables, with those that they use, summed over threads", costliest(variables)),
        ];
        for (heading, rows) in sections.iter().filter(|(_, rows)| !rows.is_empty()) {
            print_aside(&format!("\n{heading}\n"));
            for (spent, what) in rows {
                print_aside(&format!("  {:>9.1} ms  {}\n", spent.as_secs_f64() * 1e3, one_line(what, 200)));
            }
        }
    }
}

fn costliest(rows: impl Iterator<Item = (Duration, String)>) -> Vec<(Duration, String)> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|(spent, _)| Reverse(*spent));
    rows.truncate(MOST_LISTED);
    rows
}
