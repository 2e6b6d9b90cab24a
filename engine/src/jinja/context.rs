//! The evaluator, as builtins see it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ecow::EcoString;

use super::access::Access;
use super::corners::blank_operand;
use super::evaluator::Evaluator;
use super::files::FileUse;
use super::objects::is_blank;
use super::scope::{FileRole, unanswered_lookup};
use super::search::{check_unwritten, paths_tried};
use crate::builtin::{Args, Context, PluginKind};
use crate::candidates::{self, Wanted};
use crate::dialect::Dialect;
use crate::source::{World, normalize};
use crate::value::{Cause, CauseKind, Fault, Mark, Name, Outcome, Text, Value};

impl Evaluator<'_> {
    fn call_named(&mut self, kind: PluginKind, name: &str, input: &Value, args: Args) -> Outcome {
        let plugin = self.environment.plugins.find(kind, name)?;
        let short_name = name.rsplit('.').next().unwrap_or(name);
        if is_blank(input) && kind == PluginKind::Test && matches!(short_name, "defined" | "undefined") {
            return Ok((short_name == "undefined").into());
        }
        if is_blank(input) && kind == PluginKind::Test {
            return Err(Fault::unsupported(format!("the test {name} on an inline `if` with no `else`")));
        }
        if let Some(fault) = blank_operand(name, [input].into_iter().filter(|input| is_blank(input))) {
            return Err(fault);
        }
        let text = is_blank(input).then(|| Value::from(""));
        match self.apply(kind, name, &plugin, text.as_ref().unwrap_or(input), args) {
            Err(fault @ Fault::Undefined(_)) if self.dialect.lazy_variables() && kind == PluginKind::Filter => {
                self.fault_as_value(fault)
            }
            outcome => outcome,
        }
    }
}

impl Context for Evaluator<'_> {
    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn world(&self) -> &dyn World {
        &*self.environment.loader.world
    }

    fn setting(&self, name: &str) -> Option<Value> {
        self.environment.loader.config.setting(name)
    }

    fn call_filter(&mut self, name: &str, input: &Value, args: Args) -> Outcome {
        self.call_named(PluginKind::Filter, name, input, args)
    }

    fn call_test(&mut self, name: &str, input: &Value, args: Args) -> Outcome {
        self.call_named(PluginKind::Test, name, input, args)
    }

    fn has_plugin(&mut self, kind: PluginKind, name: &str) -> Outcome<bool> {
        match self.environment.plugins.find(kind, name) {
            Ok(super::Plugin::Unavailable(cause)) => Err(Fault::unknown(cause)),
            Err(fault) if crate::limits::is_exceeded(&fault.clone().into_diagnostic()) => Err(fault),
            found => Ok(found.is_ok()),
        }
    }

    fn item(&mut self, value: &Value, key: &Value) -> Outcome {
        if is_blank(value) {
            return Err(Fault::unsupported("an attribute of an inline `if` with no `else`"));
        }
        let member = self.member(value.clone().into(), key, Access::Item)?;
        let value = self.force(&member.value, member.owner)?;
        if let Some(cause) = value.may_be_undefined() {
            self.absent_key = Some(cause.clone());
        }
        self.usable(value)
    }

    fn input_is_parsed_json(&self) -> bool {
        self.render.piped_from_json
    }

    fn is_shared_by_hosts(&self, container: &Value) -> bool {
        self.environment.loader.fact_pool.is_shared(container)
    }

    fn blank(&self) -> Value {
        super::objects::value(super::objects::Blank)
    }

    fn attribute(&mut self, value: &Value, name: &str) -> Outcome {
        let found = match value.known()? {
            Value::Object(object) => self.object_member(object, &name.into())?,
            other => self.attribute_of(other, name),
        };
        Ok(found.unwrap_or_else(|| Value::undefined(format!("the {} has no attribute '{name}'", value.type_name()))))
    }

    fn variable(&mut self, name: &str) -> Outcome {
        let Some(raw) = self.raw_variable(self.owner, Name::new(name)) else {
            return Ok(Value::undefined(format!("'{name}' is undefined")));
        };
        let kind = |this: &Self| super::StepKind::Variable { owner: this.owner, name: Name::new(name), member: None };
        let value = self.traced(kind, |this| this.force(&raw, this.owner))?;
        self.usable(value)
    }

    fn variable_names(&mut self) -> Outcome<Vec<EcoString>> {
        match self.scope.names(self.owner) {
            (_, Some(cause)) => Err(Fault::unknown(cause)),
            (names, None) => Ok(names.into_iter().map(|name| name.as_str().into()).collect()),
        }
    }

    fn has_variable(&mut self, name: &str) -> Outcome<bool> {
        self.view_contains(crate::value::View::Vars, &name.into())
    }

    fn render(&mut self, text: &str) -> Outcome {
        let value = self.force(&Value::renderable(Text::new(text, Mark::Plain), self.location()), self.owner)?;
        self.usable(value)
    }

    fn render_file(&mut self, path: &Path, options: &[(EcoString, Value)]) -> Outcome {
        let value = self.render_template_file(path, FileUse::Lookup(options))?;
        self.usable(value)
    }

    fn search_path(&mut self) -> Vec<PathBuf> {
        self.scope.search_path().to_vec()
    }

    fn find_file(&mut self, subfolder: &str, name: &str, if_missing: FileRole) -> Outcome<Option<PathBuf>> {
        let (world, search_path) = (&*self.environment.loader.world, self.scope.search_path());
        check_unwritten(self.scope, world, subfolder, name, if_missing)?;
        let tries_tasks = self.dialect.role_lookups_search_tasks() && self.scope.is_in_role();
        Ok(self.memo.found_file(subfolder, name, || {
            let mut tried = paths_tried(world, search_path, subfolder, name, tries_tasks).into_iter();
            tried.find(|path| world.exists(path)).map(|path| normalize(&path))
        }))
    }

    fn unwritten(&self, path: &Path, role: FileRole) -> Outcome<()> {
        let path = normalize(&self.world().cwd().join(path));
        self.scope.written(&path, role).map_or(Ok(()), |cause| Err(Fault::unknown(cause)))
    }

    fn files_fitting(&mut self, folders: &[PathBuf], name: &crate::value::Unknown) -> Outcome<Vec<PathBuf>> {
        let found = candidates::fitting(folders, name, Wanted::File, self.environment.loader);
        let is_written = |glob: &EcoString| self.scope.may_write(folders, glob);
        if !found.is_complete || name.patterns().iter().any(is_written) {
            return Err(Fault::unknown(name.cause.clone()));
        }
        Ok(found.paths.into_iter().map(|(_, path)| path).collect())
    }

    fn has_listed(&mut self, path: &Path) {
        let path = normalize(&self.world().cwd().join(path));
        self.memo.note_listed(&path);
    }

    fn will_write(&mut self, name: &str) {
        let folder = self.scope.search_path().last().map_or(self.world().cwd(), PathBuf::as_path);
        let path = self.world().absolute(folder, name);
        self.note(crate::reuse::Input::Unrepeatable);
        self.memo.written.push(path);
    }

    fn read_file(&mut self, path: &Path) -> Outcome<Vec<u8>> {
        self.unwritten(path, FileRole::Data)?;
        self.render.read_secret |= self.environment.loader.is_encrypted(path);
        self.environment.read(path)
    }

    fn decrypt(&mut self, vault: &str, password: Option<&str>) -> Outcome<Vec<u8>> {
        self.render.read_secret = true;
        self.environment.decrypt(vault, password)
    }

    fn task_action(&self) -> Option<&str> {
        self.scope.action()
    }

    fn looping_action(&self) -> Option<&str> {
        self.scope.action().filter(|_| self.looping)
    }

    fn hosts_matching(&mut self, pattern: &str) -> Outcome<Vec<EcoString>> {
        self.scope.hosts_matching(pattern)
    }

    fn assumed_lookup(&mut self, name: &str, term: &str) -> Value {
        let hidden = self.render.read_secret;
        match self.scope.assumed_lookup(name, term) {
            Some(answer) => {
                self.render.read_secret |= name == "password";
                answer
            }
            None if term.is_empty() => Value::unknown(unanswered_lookup(name, "*", "")),
            None => {
                let mut cause = unanswered_lookup(name, term, &format!(" of '{term}'"));
                if hidden
                    && let Cause { kind: CauseKind::Lookup { term, .. }, description, .. } = Arc::make_mut(&mut cause)
                {
                    term.withhold("*");
                    description.withhold(unanswered_lookup(name, "*", "").description.as_str());
                }
                Value::unknown(cause)
            }
        }
    }
}
