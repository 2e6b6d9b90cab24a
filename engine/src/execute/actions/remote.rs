//! Modules that run on the host. Their results come from the assumptions, or are unknown.

use std::sync::{Arc, LazyLock};

use ecow::EcoString;

use super::option;
use crate::assume::Supplied;
use crate::catalog::ModuleFacts;
use crate::execute::prediction::{Failure, FailureKind, Skip, is_fatal};
use crate::execute::results::{Answer, Fate, NEVER_RETURNED};
use crate::execute::{Change, Execution, Part, as_truth};
use crate::jinja::find_in_search_path;
use crate::playbook::{Keyword, Module, ModuleKind};
use crate::standing::Standing;
use crate::value::{Dict, Fault, Outcome, Truth, Unknown, Value};
use crate::vars::{FactLayer, FactSource, OpenFacts};

impl Execution<'_> {
    pub(super) fn remote(&mut self, module: &Module, args: &Dict) -> Outcome<Answer> {
        let (mut content, mut doubt) = (None, None);
        match module.kind {
            ModuleKind::Template => match self.template(args)? {
                Ok(text) => content = Some(text),
                Err(refusal) => return Ok(refusal),
            },
            ModuleKind::Copy => {
                let is_remote =
                    option(args, "remote_src").and_then(|flag| as_truth(&flag)).is_some_and(|flag| !flag.is_false());
                if let Some(Value::Str(source)) = option(args, "src").filter(|_| !is_remote)
                    && !source.is_empty()
                    && !source.starts_with('/')
                    && self.step.find_file("files", &source).is_none()
                {
                    return Ok(Answer::bad_arguments(format!(
                        "there is no file '{}' to copy",
                        self.step.shown(&args.lookup(&"src".into()).unwrap_or_default())
                    )));
                }
            }
            ModuleKind::Command if args.get("creates").is_none() && args.get("removes").is_none() => {
                match self.flag(Keyword::CheckMode, self.step.stage.input.options.check)? {
                    Truth::True => return Ok(self.skipped_command(module)),
                    unsure => doubt = unsure.cause().cloned(),
                }
            }
            _ => {}
        }
        let mut answer = self.assumed_answer(module, args);
        if let Some(cause) = doubt {
            answer.fate = Fate::MayBeSkipped(cause.clone());
            answer.fields = Dict::default().with_more(Some(Unknown::new(cause)));
        }
        if let Some(content) = content
            && let Some(resolved) = self.resolved(&mut answer)
        {
            resolved.content = Some(self.stated(&content));
        }
        Ok(answer)
    }

    /// The rendered file, or the answer of a task that cannot render it.
    fn template(&mut self, args: &Dict) -> Outcome<Result<Value, Answer>> {
        let (Some(source), Some(_)) = (args.lookup(&"src".into()), args.lookup(&"dest".into())) else {
            return Ok(Err(Answer::bad_arguments("template needs src and dest")));
        };
        if args.get("state").is_some_and(|state| !state.is_none()) {
            return Ok(Err(Answer::bad_arguments("template has no option 'state'")));
        }
        if let Value::Unknown(unknown) = &source {
            self.may_fail = true;
            return Ok(Ok(Value::unknown(unknown.cause.clone())));
        }
        let Some(path) = self.step.find_file("templates", &source.to_text()?) else {
            return Ok(Err(Answer::bad_arguments(format!("there is no template '{}'", self.step.shown(&source)))));
        };
        match self.evaluate(Part::Content, |evaluator| evaluator.render_module_file(&path, args)) {
            Ok(text) => Ok(Ok(text)),
            Err(fault) if is_fatal(&fault) => Err(fault),
            Err(fault) => Ok(Err(Answer::refused(Fault::into(fault)))),
        }
    }

    fn skipped_command(&self, module: &Module) -> Answer {
        let mut answer = Answer::of(Fate::Skipped(Skip::CheckMode));
        if matches!(module.short_name.as_str(), "command" | "shell") {
            let empty = [("rc", Value::Int(0)), ("stdout", "".into()), ("stderr", "".into())];
            answer.fields = self.as_module_output(empty.into_iter().collect());
        }
        answer
    }

    fn as_module_output(&self, mut fields: Dict) -> Dict {
        for (stream, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
            if let Some(text) = fields.get(stream).and_then(Value::as_str).filter(|_| fields.get(lines).is_none()) {
                let split = text.lines().map(Value::from).collect();
                fields.insert(lines, split);
            }
        }
        match Value::from(fields) {
            fields if self.step.dialect().unsafe_text() => {
                fields.marked_unsafe().as_dict().cloned().unwrap_or_default()
            }
            fields => fields.as_dict().cloned().unwrap_or_default(),
        }
    }

    fn host_and_groups(&self) -> (&str, Vec<&str>) {
        let inventory = &self.step.stage.store.inventory;
        let host = inventory.host(self.own_host());
        (&host.name, host.groups.iter().map(|group| inventory.group(*group).name.as_str()).collect())
    }

    fn assumed_results(&mut self, module: &Module, args: &Dict) -> Vec<Supplied> {
        let assumptions = &self.step.stage.input.assumptions;
        if !assumptions.has_results() {
            return Vec::new();
        }
        let name = self.name().to_text().unwrap_or_default();
        let (host, groups) =
            if assumptions.results_differ_by_host() { self.host_and_groups() } else { ("", Vec::new()) };
        assumptions.result_for(host, &groups, &module.short_name, &name, args)
    }

    fn assumed_answer(&mut self, module: &Module, args: &Dict) -> Answer {
        let (step, supplied) = (self.step, self.assumed_results(module, args));
        let unknown = (!step.stage.input.assumptions.complete).then(|| step.result_cause());
        let mut fields = Dict::default();
        supplied
            .iter()
            .flat_map(|(result, _)| result.known())
            .for_each(|(key, value)| fields.insert(key.clone(), value.clone()));
        let stated =
            |key| fields.get(key).map(|value| as_truth(value).unwrap_or_else(|| value.truthy().unwrap_or(true).into()));
        let bad_status = fields.get("rc").map(|rc| {
            rc.as_unknown()
                .map_or_else(|| (rc.to_text().is_ok_and(|rc| rc != "0")).into(), |rc| Truth::Maybe(rc.cause.clone()))
        });
        let expected = unknown.filter(|_| self.expects_failure());
        let failed =
            stated("failed").or(bad_status).unwrap_or_else(|| expected.cloned().map_or(Truth::False, Truth::Maybe));
        let failure = |kind, what: &str| {
            let said = fields.get("msg").map(|message| format!(": {}", self.message_of(message))).unwrap_or_default();
            let location = supplied.last().map(|(_, location)| *location);
            Fate::Failed(Box::new(Failure { location, ..Failure::new(kind, format!("{what}, as assumed{said}")) }))
        };
        let fate = match failed {
            _ if stated("unreachable").is_some_and(|truth| truth.is_true()) => {
                failure(FailureKind::Unreachable, "the host is unreachable")
            }
            Truth::True => failure(FailureKind::Module, "the module fails"),
            _ if stated("skipped").is_some_and(|truth| truth.is_true()) => Fate::Skipped(Skip::Assumed),
            Truth::Maybe(cause) => Fate::ModuleMayFail(cause),
            Truth::False => Fate::Ok,
        };
        let gathers = matches!(module.kind, ModuleKind::GatherFacts | ModuleKind::Setup);
        let changed = stated("changed")
            .unwrap_or_else(|| unknown.filter(|_| !gathers).cloned().map_or(Truth::False, Truth::Maybe));

        match supplied.iter().rev().find_map(|(result, location)| Some((result.get("ansible_facts")?, *location))) {
            Some((Value::Dict(facts), location)) => {
                self.add_facts(FactLayer::Known { facts: facts.clone(), location, source: FactSource::Assumed })
            }
            _ if gathers => self.gather(module, args, &mut fields),
            _ if unknown.is_some() => self.open_facts(module),
            _ => {}
        }
        if !step.needs_result {
            return Answer { changed, ..Answer::of(fate) };
        }
        if unknown.is_some() && module.kind == ModuleKind::Command && fields.get("rc").is_none() {
            fields.insert("rc", expected.map_or(Value::Int(0), |cause| Value::unknown(cause.clone())));
        }
        let fields =
            self.as_module_output(fields).with_more(unknown.cloned().map(Unknown::new)).without(NEVER_RETURNED);
        Answer { changed, fields, ..Answer::of(fate) }
    }

    fn add_facts(&mut self, layer: FactLayer) {
        let target = self.target();
        self.effect(Change::Facts(layer, target));
    }

    fn open_facts(&mut self, module: &Module) {
        let cause = || self.step.result_cause().clone();
        match &module.facts {
            ModuleFacts::Named { globs, .. } => {
                self.add_facts(FactLayer::Open(OpenFacts::Named { globs: globs.clone(), cause: cause() }))
            }
            ModuleFacts::Any => self.add_facts(FactLayer::Open(OpenFacts::Any(cause()))),
            ModuleFacts::Unseen => {
                self.step.stage.input.loader.relies.on(Standing::SetsNoFacts(module.full_name.clone()))
            }
            ModuleFacts::None => {}
        }
    }

    fn gather(&mut self, module: &Module, args: &Dict, fields: &mut Dict) {
        static MARK: LazyLock<Arc<Dict>> =
            LazyLock::new(|| Arc::new(Dict::from_iter([("_ansible_facts_gathered", true.into())])));
        let step = self.step;
        let filter: Vec<EcoString> = match option(args, "filter") {
            Some(Value::List(globs)) => globs.members().iter().filter_map(|glob| glob.to_text().ok()).collect(),
            Some(Value::Str(globs)) if !globs.is_empty() => globs.split(',').map(Into::into).collect(),
            _ => Vec::new(),
        };
        let (host, groups) = self.host_and_groups();
        let assumed = step.stage.input.assumptions.facts_for(host, &groups);
        let open = (!assumed.complete).then(|| OpenFacts::Gathered { filter: filter.clone() });
        open.clone().into_iter().for_each(|open| self.add_facts(FactLayer::Open(open)));
        let mut all = Dict::default();
        for (mut facts, location) in assumed.values {
            if !filter.is_empty() {
                let admitted = facts
                    .known()
                    .iter()
                    .filter(|(name, _)| name.as_str().is_some_and(|name| OpenFacts::filter_admits(&filter, name)));
                facts = Arc::new(admitted.map(|(name, value)| (name.clone(), value.clone())).collect());
            }
            facts
                .known()
                .iter()
                .filter(|_| !step.task.spec.register.is_empty())
                .for_each(|(name, value)| all.insert(name.clone(), value.clone()));
            self.add_facts(FactLayer::Known { facts, location, source: FactSource::Assumed });
        }
        if module.kind == ModuleKind::GatherFacts {
            self.add_facts(FactLayer::Known {
                facts: MARK.clone(),
                location: step.task.spec.location,
                source: FactSource::Assumed,
            });
        }
        if step.needs_result {
            fields.insert("ansible_facts", all.with_more(open.map(|open| Unknown::new(open.cause()))).into());
        }
    }
}

impl crate::execute::Step<'_> {
    /// A file in the task's search path. Every host asks for the same few.
    fn find_file(&self, subfolder: &str, name: &str) -> Option<std::path::PathBuf> {
        let find = || find_in_search_path(&*self.environment.loader.world, self.stage.search_path(), subfolder, name);
        if let Some(known) = self.files.read().get(name) {
            return known.clone();
        }
        self.files.write().entry(name.into()).or_insert_with(find).clone()
    }
}
