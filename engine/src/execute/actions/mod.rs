//! What each kind of module does. Those that Ansible runs on the controller are mirrored; the rest are assumed.

mod argument_spec;
mod checks;
mod include_vars;
mod inventory;
mod remote;
mod variables;

use std::sync::Arc;

use super::results::{Answer, Fate};
use super::{Change, Effect, Execution, IncludeRequest, Part, Target};
use crate::kv::RAW_PARAMS;
use crate::playbook::{Keyword, Module, ModuleKind};
use crate::value::{Cause, Contents, Dict, Fault, Outcome, Truth, Unknown, Value};

impl Execution<'_> {
    pub(super) fn act(&mut self) -> Outcome<Answer> {
        let step = self.step;
        let named;
        let module = match &step.task.module {
            Some(module) => module,
            None => match self.templated_module()? {
                Ok(module) => {
                    named = module;
                    &named
                }
                Err(cause) => return Ok(self.unknown_action(cause)),
            },
        };
        if module.kind == ModuleKind::Assert {
            return self.assert();
        }
        if module.kind == ModuleKind::ValidateArgumentSpec {
            return self.validate_arguments();
        }
        let args = self.arguments()?;
        if step.task.spec.arguments.has_stray_text {
            return Err(Fault::error(format!(
                "the module {} takes no free text, only key=value pairs",
                module.short_name
            )));
        }
        let mut outcome = self.act_on(module, &args);
        // An action's complaint may quote any of its arguments. The message of `fail` is masked by itself.
        if args.contents().contains(Contents::SECRET)
            && module.kind != ModuleKind::Fail
            && !step.environment.show_secrets
        {
            outcome = match outcome {
                Ok(answer) => Ok(answer.without_secrets()),
                Err(fault @ Fault::Unknown(_)) => Err(fault),
                Err(fault) => Ok(Answer::raised(fault).without_secrets()),
            };
        }
        let mut answer = outcome?;
        if let Some(resolved) = self.resolved(&mut answer) {
            resolved.args = Some(self.stated_arguments(&args));
        }
        Ok(answer)
    }

    fn act_on(&mut self, module: &Module, args: &Arc<Dict>) -> Outcome<Answer> {
        match module.kind {
            ModuleKind::Debug => self.debug(args),
            ModuleKind::Fail => Ok(self.fail(args)),
            ModuleKind::SetFact => self.set_fact(args),
            ModuleKind::SetStats => Ok(self.set_stats(args)),
            ModuleKind::IncludeVars => self.include_vars(args),
            ModuleKind::AddHost => self.add_host(args),
            ModuleKind::GroupBy => self.group_by(args),
            ModuleKind::IncludeTasks | ModuleKind::IncludeRole => Ok(self.include(args)),
            _ => self.remote(module, args),
        }
    }

    /// The inner error is why the module's name is unknown.
    fn templated_module(&mut self) -> Outcome<Result<Arc<Module>, Arc<Cause>>> {
        let (step, task) = (self.step, self.step.task);
        match self.render(Part::Arguments, &task.spec.action)?.revealed() {
            Value::Unknown(unknown) => Ok(Err(unknown.cause.clone())),
            name => match step.modules.resolve(&name.to_text()?, &task.keywords.collections, step.environment) {
                Ok(module) => Ok(Ok(module)),
                Err(problem) => Err(Fault::error(problem.message)),
            },
        }
    }

    /// A module that is named by a fact, as in `action: "{{ ansible_pkg_mgr }}"`, is taken for one that runs on the host.
    fn unknown_action(&mut self, cause: Arc<Cause>) -> Answer {
        let more = Unknown::new(cause.clone());
        let fields = Dict::default().with_more(Some(more));
        let mut answer =
            Answer { changed: Truth::Maybe(cause.clone()), fields, ..Answer::of(Fate::ModuleMayFail(cause.clone())) };
        let args = self.arguments().map_or_else(|_| Value::unknown(cause), |args| self.stated_arguments(&args));
        if let Some(resolved) = self.resolved(&mut answer) {
            resolved.args = Some(args);
        }
        answer
    }

    fn include(&mut self, args: &Arc<Dict>) -> Answer {
        let locals = self.locals[..self.loop_locals].to_vec();
        self.effect(Change::Include(Box::new(IncludeRequest {
            arguments: Value::Dict(args.clone()).revealed(),
            locals,
            repeats: None,
            is_secret: args.contents().contains(Contents::SECRET) && !self.step.environment.show_secrets,
        })));
        let mut answer = Answer::ok();
        if let Some(file) = args.get(RAW_PARAMS).or(args.get("file")).filter(|_| !self.step.dialect().unified_results())
        {
            self.field(&mut answer, "include", || file.clone());
            self.field(&mut answer, "include_args", || Dict::default().into());
        }
        answer
    }

    fn effect(&mut self, change: Change) {
        self.effects.push(Effect { change, doubt: None });
    }

    /// Who gets the facts and variables that the task sets.
    fn target(&mut self) -> Target {
        if self.delegate.is_none() {
            return Target::Own;
        }
        match (self.flag_or_false(Keyword::DelegateFacts), &self.delegate) {
            (Truth::False, _) | (_, None) => Target::Own,
            (Truth::Maybe(cause), _) => Target::Anyone(cause),
            (Truth::True, Some((Value::Unknown(unknown), _))) => Target::Anyone(unknown.cause.clone()),
            (Truth::True, Some((_, host))) => host.map_or(Target::Nobody, Target::Delegate),
        }
    }
}

/// The first argument that an action does not take.
fn unsupported_option<'a>(args: &'a Dict, options: &[&str]) -> Option<&'a Value> {
    args.known().keys().find(|key| !key.as_str().is_some_and(|key| options.contains(&key)))
}

fn refuse_option(module: &str, option: &Value) -> Answer {
    Answer::bad_arguments(format!("{module} has no option {option}"))
}

/// An argument that is given and not null, without its secret marks.
fn option(args: &Dict, name: &str) -> Option<Value> {
    args.get(name).filter(|value| !value.is_none()).map(Value::revealed)
}
