//! The conversation with the Python child that runs a project's plugins: one line of JSON each way.

pub(crate) mod wire;

use std::cell::RefCell;
use std::fmt::Display;

use parking_lot::{ReentrantMutex, RwLock};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::value::{ErrorKind, Fault, Outcome, Value};

/// The program for `python -c`. Its one argument is a scratch folder that holds [`CHILD_MODULES`].
pub const CHILD_PROGRAM: &str = include_str!("child/bootstrap.py");
pub const CHILD_MODULES: [(&str, &str); 6] = [
    ("playsim_child.py", include_str!("child/playsim_child.py")),
    ("playsim_gaps.py", include_str!("child/playsim_gaps.py")),
    ("playsim_guard.py", include_str!("child/playsim_guard.py")),
    ("playsim_plugins.py", include_str!("child/playsim_plugins.py")),
    ("playsim_values.py", include_str!("child/playsim_values.py")),
    ("playsim_vars.py", include_str!("child/playsim_vars.py")),
];

const MOST_KEPT_BYTES: usize = 128 << 20;
pub(crate) const NOT_HELD: &str = "gives a value that playsim cannot hold";

/// The conversation with the child. The engine itself starts no process.
pub trait Channel: Send {
    /// Sends a line and gives the next that comes back. An error completes "the Python of --python ...".
    fn exchange(&mut self, line: &str) -> Result<String, String>;
}

pub struct Bridge {
    /// Held for a whole call, and taken again by the calls that it causes.
    pub(crate) channel: ReentrantMutex<RefCell<Box<dyn Channel>>>,
    /// The answers of calls that asked nothing, by request, and the size of those requests.
    pub(crate) answers: RwLock<(FxHashMap<String, Outcome>, usize)>,
}

/// How a request that reads no variables ends.
#[derive(Clone)]
pub enum Reply {
    Value(Value),
    /// The exception.
    Raised(String),
    /// What the plugin does that a guard stops, such as "runs a program".
    Unknown(String),
}

impl Bridge {
    pub fn new(channel: impl Channel + 'static) -> Self {
        Self { channel: ReentrantMutex::new(RefCell::new(Box::new(channel))), answers: RwLock::default() }
    }

    /// Asks for a file's table, or asks a vars plugin. `plugin` names what runs.
    pub fn ask(&self, request: &Json, plugin: &dyn Display) -> Outcome<Reply> {
        let message = exchange(&self.channel.lock(), &request.to_string(), plugin)?;
        let text = |at: usize| message.get(at).and_then(Json::as_str).unwrap_or("");
        Ok(match text(0) {
            "value" => (message.get(1).and_then(|value| wire::decode(value, &[])))
                .map_or_else(|| Reply::Unknown(NOT_HELD.into()), Reply::Value),
            "error" | "undefined" => Reply::Raised(text(1).into()),
            "unknown" => Reply::Unknown(text(2).into()),
            _ => return Err(broken(plugin, text(1))),
        })
    }

    pub(crate) fn keep(&self, request: String, outcome: &Outcome) {
        let (answers, bytes) = &mut *self.answers.write();
        *bytes += request.len();
        if *bytes < MOST_KEPT_BYTES {
            answers.insert(request, outcome.clone());
        }
    }
}

pub(crate) fn exchange(channel: &RefCell<Box<dyn Channel>>, line: &str, plugin: &dyn Display) -> Outcome<Vec<Json>> {
    let line = channel.borrow_mut().exchange(line).map_err(|problem| broken(plugin, &problem))?;
    serde_json::from_str(&line).map_err(|_| broken(plugin, "gave an answer that cannot be read"))
}

/// A broken child says nothing of what Ansible would do, so it stops the run.
pub(crate) fn broken(plugin: &dyn Display, problem: &str) -> Fault {
    Fault::of_kind(ErrorKind::Limit, format!("the Python of --python {problem}, while it ran {plugin}"))
}
