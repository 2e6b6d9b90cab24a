//! Calls of a project's Python plugins, for `--python`.
//!
//! Before it answers a call, the child may ask for variables, and working one out may call the child again. Those
//! reads go through the evaluator, as any other does.

use serde_json::{Value as Json, json};

use super::evaluator::Evaluator;
use super::plugins::PythonPlugin;
use crate::bridge::{NOT_HELD, broken, exchange, wire};
use crate::builtin::{Args, Context, PluginKind};
use crate::value::{Cause, CauseKind, Fault, Name, Outcome, Undefined, Value, View};

fn unknowable(plugin: &PythonPlugin, kind: &str, why: &str) -> Fault {
    let kind = match kind {
        "clock" => CauseKind::Clock,
        "random" => CauseKind::Random,
        "effect" => CauseKind::Controller,
        _ => CauseKind::Unsupported,
    };
    Fault::unknown(Cause::at(kind, format!("{plugin}, which {why}"), plugin.location()))
}

/// Whether a string is in the list that has this number among the gaps.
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
