//! Calls a project's Python plugins in a child process, for `--python`.
//!
//! A call is one line of JSON. Before it answers, the child may ask for variables, and working one out may call the
//! child again. Those reads go through the evaluator, so the memo sees them as it sees any other.

mod wire;

use std::cell::RefCell;
use std::fmt::Display;

use parking_lot::{ReentrantMutex, RwLock};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

pub use self::wire::encode;
use super::evaluator::Evaluator;
use super::plugins::PythonPlugin;
use crate::builtin::{Args, Context, PluginKind};
use crate::value::{Cause, CauseKind, ErrorKind, Fault, Name, Outcome, Undefined, Value, View};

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
const NOT_HELD: &str = "gives a value that playsim cannot hold";

/// The conversation with the child. The engine itself starts no process.
pub trait Channel: Send {
    /// Sends a line and gives the next that comes back. An error completes "the Python of --python ...".
    fn exchange(&mut self, line: &str) -> Result<String, String>;
}

pub struct Bridge {
    /// Held for a whole call, and taken again by the calls that it causes.
    channel: ReentrantMutex<RefCell<Box<dyn Channel>>>,
    /// The answers of calls that asked nothing, by request, and the size of those requests.
    answers: RwLock<(FxHashMap<String, Outcome>, usize)>,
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

    fn keep(&self, request: String, outcome: &Outcome) {
        let (answers, bytes) = &mut *self.answers.write();
        *bytes += request.len();
        if *bytes < MOST_KEPT_BYTES {
            answers.insert(request, outcome.clone());
        }
    }
}

fn exchange(channel: &RefCell<Box<dyn Channel>>, line: &str, plugin: &dyn Display) -> Outcome<Vec<Json>> {
    let line = channel.borrow_mut().exchange(line).map_err(|problem| broken(plugin, &problem))?;
    serde_json::from_str(&line).map_err(|_| broken(plugin, "gave an answer that cannot be read"))
}

/// A broken child says nothing of what Ansible would do, so it stops the run.
fn broken(plugin: &dyn Display, problem: &str) -> Fault {
    Fault::of_kind(ErrorKind::Limit, format!("the Python of --python {problem}, while it ran {plugin}"))
}

fn unknowable(plugin: &PythonPlugin, kind: &str, why: &str) -> Fault {
    let kind = match kind {
        "clock" => CauseKind::Clock,
        "random" => CauseKind::Random,
        "effect" => CauseKind::Controller,
        _ => CauseKind::Unsupported,
    };
    Fault::unknown(Cause::at(kind, format!("{plugin}, which {why}"), plugin.location()))
}

/// Whether a text is in the list that has this number among the gaps.
fn is_member(text: &str, number: Option<&Json>, gaps: &[Value], plugin: &PythonPlugin) -> Outcome<Json> {
    match number.and_then(|number| gaps.get(usize::try_from(number.as_u64()?).ok()?)) {
        Some(list @ Value::Unknown(unknown)) => Ok(list.walked()?.contains(&text.into(), &unknown.cause)?.into()),
        _ => Err(broken(plugin, "asked about a list that it was not given")),
    }
}

impl Evaluator<'_> {
    /// `input` is the piped value of a filter or test.
    pub(super) fn call_python(&mut self, plugin: &PythonPlugin, input: Option<&Value>, args: Args) -> Outcome {
        if plugin.kind == PluginKind::Lookup
            && let Some(answers) = self.assumed_answers(plugin, args)
        {
            return Ok(answers);
        }
        let Some(bridge) = &self.environment.loader.python else { return Err(Fault::unknown(plugin.cause())) };
        if !self.dialect.builtins_see_undefined() || plugin.kind == PluginKind::Lookup {
            let mut undefined = input.into_iter().chain(args.all()).filter(|value| value.is_undefined());
            undefined.try_for_each(|value| value.known().map(drop))?;
        }
        let mut gaps = Vec::new();
        let request = self.request(plugin, input, args, &mut gaps)?;
        if let Some(known) = bridge.answers.read().0.get(&request) {
            return known.clone();
        }
        let channel = bridge.channel.lock();
        let (mut reply, mut stopped_by) = (None::<String>, None);
        loop {
            let message = exchange(&channel, reply.as_ref().unwrap_or(&request), plugin)?;
            let text = |at: usize| message.get(at).and_then(Json::as_str).unwrap_or("");
            let outcome = match text(0) {
                "value" => (message.get(1).and_then(|value| wire::decode(value, &gaps)))
                    .ok_or_else(|| unknowable(plugin, "", NOT_HELD)),
                "error" => Err(Fault::error(format!("{plugin} raised {}", text(1)))),
                "broken" => Err(broken(plugin, text(1))),
                "undefined" => Err(Fault::Undefined(Undefined::new(text(1)).into())),
                "unknown" if text(1) == "gap" => {
                    let gap = text(2).parse().ok().and_then(|at: usize| gaps.get(at));
                    Err(gap
                        .and_then(|gap| wire::encode(gap).err())
                        .unwrap_or_else(|| broken(plugin, "read no argument")))
                }
                "unknown" => Err(unknowable(plugin, text(1), text(2))),
                question => {
                    // An empty reply ends the plugin's run, and the fault is then the call's.
                    let answer = match question {
                        "member" => is_member(text(2), message.get(1), &gaps, plugin),
                        _ => self.answer(question, message.get(1).and_then(wire::decode_view), text(2), &mut gaps),
                    };
                    let answer = answer.map_err(|fault| stopped_by.get_or_insert(fault)).ok();
                    reply = Some(Json::from_iter(answer).to_string());
                    continue;
                }
            };
            if reply.is_none() && gaps.is_empty() {
                bridge.keep(request, &outcome);
            }
            return stopped_by.map_or(outcome, Err);
        }
    }

    /// What the assumptions say that a lookup gives, if they cover each of its terms.
    fn assumed_answers(&self, plugin: &PythonPlugin, args: Args) -> Option<Value> {
        let name = plugin.name.rsplit('.').next()?;
        if args.positional.is_empty() {
            return self.scope.assumed_lookup(name, "").map(|answer| vec![answer].into());
        }
        args.positional.iter().map(|term| self.scope.assumed_lookup(name, &term.to_text().ok()?)).collect()
    }

    fn request(
        &self,
        plugin: &PythonPlugin,
        input: Option<&Value>,
        args: Args,
        gaps: &mut Vec<Value>,
    ) -> Outcome<String> {
        let mut encode = |value| wire::encode_argument(value, gaps);
        let positional = input.into_iter().chain(args.positional).map(&mut encode).collect::<Outcome<Json>>()?;
        let named = args.named.iter().map(|(name, value)| Ok(json!([name.as_str(), encode(value)?])));
        let named = named.collect::<Outcome<Json>>()?;
        let plugins = &self.environment.plugins;
        let folders = plugins.folders().into_iter().map(|(kind, path)| json!([kind.name(), path.to_string_lossy()]));
        let playbooks = plugins.playbook_folders().into_iter().map(|path| path.to_string_lossy().into_owned());
        let basedir = self.scope.search_path().last().map_or(self.world().cwd(), |folder| folder);
        let request = json!({
            "kind": plugin.kind.name(),
            "name": plugin.name.as_str(),
            "args": positional,
            "kwargs": named,
            "has_gaps": !gaps.is_empty(),
            "folders": Json::from_iter(folders),
            "playbooks": Json::from_iter(playbooks),
            "basedir": basedir.to_string_lossy(),
        });
        Ok(request.to_string())
    }

    /// Answers `has`, `keys` or `get` for a view. With no view, it is for the variables as they are written.
    fn answer(&mut self, question: &str, view: Option<View>, key: &str, gaps: &mut Vec<Value>) -> Outcome<Json> {
        match (question, view) {
            ("has", None) if self.scope.is_only_of_connection(Name::new(key)) => Ok(true.into()),
            ("has", _) => Ok(self.view_contains(view.unwrap_or(View::Vars), &key.into())?.into()),
            ("keys", Some(View::AllHosts)) => Ok(self.scope.hosts()?.iter().map(|(name, _)| name.as_str()).collect()),
            ("keys", Some(View::Host(host))) => match self.scope.names(super::Owner::Host(host)) {
                (_, Some(cause)) => Err(Fault::unknown(cause)),
                (names, None) => Ok(names.into_iter().map(Name::as_str).collect()),
            },
            ("keys", _) => Ok(self.variable_names()?.iter().map(|name| name.as_str()).collect()),
            _ => {
                let found = match view {
                    Some(view) => {
                        self.view_entry(view, key)?.map(|entry| self.force(&entry.value, entry.owner)).transpose()?
                    }
                    None => self.raw_variable(self.owner, Name::new(key)).map(std::borrow::Cow::into_owned),
                };
                found.into_iter().map(|value| wire::encode_variable(&self.usable(value)?, gaps)).collect()
            }
        }
    }
}
