//! Calls of filters, tests, methods and functions.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ecow::EcoString;
use smallvec::SmallVec;

use super::access::Access;
use super::ast::{Argument, Callee, Expr, ExprKind, Inline};
use super::corners::{blank_operand, is_no_real_text, is_vault, unrolled};
use super::evaluator::{Evaluator, Flags};
use super::globals::Global;
use super::objects::{self, Block, Joiner, Loop, Macro, Method, downcast};
use super::plugins::Plugin;
use crate::builtin::{Accepts, Args, PluginKind};
use crate::python::methods;
use crate::value::{CauseKind, Contents, ErrorKind, Fault, ListKind, Outcome, Truth, Undefined, Unknown, Value, View};

/// Filters that give a defined value for any defined input. Any other may make an unknown undefined, as `first` can.
const ALWAYS_DEFINED: [&str; 24] = [
    "b64decode",
    "b64encode",
    "basename",
    "bool",
    "combine",
    "count",
    "dirname",
    "float",
    "from_json",
    "from_yaml",
    "int",
    "join",
    "length",
    "list",
    "lower",
    "quote",
    "regex_replace",
    "replace",
    "split",
    "string",
    "ternary",
    "to_json",
    "trim",
    "upper",
];

/// Evaluated arguments.
#[derive(Default)]
pub(super) struct Arguments {
    pub positional: SmallVec<[Value; 3]>,
    pub named: Vec<(EcoString, Value)>,
}

impl Arguments {
    pub fn as_args(&self) -> Args<'_> {
        Args { positional: &self.positional, named: &self.named }
    }

    fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.positional.iter_mut().chain(self.named.iter_mut().map(|(_, value)| value))
    }

    pub fn copy_of(args: Args) -> Self {
        Self { positional: args.positional.into(), named: args.named.to_vec() }
    }
}

/// Whether a value is defined. Using one whose template failed raises that failure.
fn is_defined(value: &Value) -> Outcome<Truth> {
    match value {
        Value::Undefined(missing) if missing.deferred.is_some() => Err(Fault::Undefined(missing.clone())),
        Value::Undefined(_) => Ok(Truth::False),
        Value::Unknown(unknown) if unknown.may_be_undefined => Ok(Truth::Maybe(unknown.cause.clone())),
        other => Ok((!objects::is_blank(other)).into()),
    }
}

impl<'a> Evaluator<'a> {
    fn eval_arguments(&mut self, arguments: &[Argument]) -> Outcome<Arguments> {
        let mut all = Arguments::default();
        for argument in arguments {
            match argument {
                Argument::Positional(expr) => all.positional.push(self.eval(expr)?),
                Argument::Named(name, expr) => all.named.push((name.clone(), self.eval(expr)?)),
                Argument::Splat(expr) => all.positional.extend(self.operand(expr)?.iterate()?.iter().cloned()),
                Argument::NamedSplat(expr) => {
                    for (name, value) in self.operand(expr)?.expect_dict()?.entries()? {
                        all.named.push((name.expect_str()?.into(), value.clone()));
                    }
                }
            }
        }
        Ok(all)
    }

    fn usable_arguments(&mut self, mut arguments: Arguments) -> Outcome<Arguments> {
        for value in arguments.values_mut() {
            *value = self.usable(std::mem::take(value))?;
        }
        Ok(arguments)
    }

    pub(super) fn resolve<'c>(&self, callee: &'c Callee) -> Outcome<&'c Plugin> {
        if let Some(plugin) = callee.found.get() {
            return Ok(plugin);
        }
        let plugin = self.environment.plugins.find(callee.kind, &callee.name)?;
        Ok(callee.found.get_or_init(|| plugin))
    }

    pub(super) fn eval_apply(&mut self, callee: &Callee, input: &Expr, arguments: &[Argument]) -> Outcome {
        if let Some(inline @ (Inline::Defined | Inline::Undefined)) = callee.inline {
            let value = if self.trace.is_some() { self.eval(input)? } else { self.eval_lazily(input)?.value };
            let defined = is_defined(&value)?;
            return Ok(if inline == Inline::Defined { defined } else { !defined }.into());
        }
        let from_json = matches!(&input.kind, ExprKind::Apply { callee, .. } if callee.name.ends_with("from_json"));
        let input = self.eval(input)?;
        let arguments = self.eval_arguments(arguments)?;
        self.render.piped_from_json = from_json;
        if callee.inline == Some(Inline::Default) {
            let outcome = self.default(input, arguments.as_args());
            return self.filter_result(callee, outcome);
        }
        if let Some(fault) = blank_operand(&callee.name, [&input].into_iter().chain(arguments.as_args().all())) {
            return self.settle(fault);
        }
        if callee.kind == PluginKind::Test && is_no_real_text(&input) {
            return self
                .settle(Fault::unsupported(format!("the test {} on an object that only prints as text", callee.name)));
        }
        let (input, arguments) = (self.usable(input)?, self.usable_arguments(arguments)?);
        let plugin = self.resolve(callee)?;
        let outcome = self.apply(callee.kind, &callee.name, plugin, &input, arguments.as_args());
        let value = self.filter_result(callee, outcome).or_else(|fault| self.deferred(fault))?;
        // A filter's result is a new container, even where ours shares its input's.
        let is_new = self.render.mutates
            && matches!((&value, &input), (Value::List(_), Value::List(_)) | (Value::Dict(_), Value::Dict(_)));
        let passes_on = matches!(callee.name.as_str(), "first" | "last" | "ternary" | "mandatory");
        Ok(if is_new && !passes_on { value.map_children(Value::clone) } else { value })
    }

    /// Since 2.19 a failed call is a value that fails when it is used.
    fn deferred(&mut self, fault: Fault) -> Outcome {
        if self.dialect.lazy_variables() { self.fault_as_value(fault.located(self.location())) } else { Err(fault) }
    }

    fn default(&mut self, input: Value, args: Args) -> Outcome {
        let [fallback, when_false] = args.bind(["default_value", "boolean"])?;
        let fallback = || fallback.cloned().unwrap_or_else(|| "".into());
        let when_false = when_false.map_or(Ok(Truth::False), |flag| self.truth(flag.clone()))?;
        self.spread(&[input], &mut |this, input| {
            let input = &input[0];
            let defined = match is_defined(input) {
                Ok(_) if objects::is_blank(input) && this.dialect.refuses_blank_results() => Truth::True,
                Ok(defined) => defined,
                Err(_) => return Ok(input.clone()),
            };
            let stays = if defined.is_false() || when_false.is_false() {
                defined
            } else {
                let flags = this.flags;
                let truth = this.truth(input.clone())?;
                this.flags = flags;
                defined.and(truth.or(!when_false.clone()))
            };
            Ok(match (stays, input) {
                (Truth::True, _) => input.clone(),
                (Truth::False, _) => fallback(),
                (Truth::Maybe(cause), Value::Unknown(unknown)) => {
                    Value::one_of(&cause, [Value::Unknown(unknown.without_candidates()), fallback()])
                }
                (Truth::Maybe(cause), _) => Value::one_of(&cause, [input.clone(), fallback()]),
            })
        })
    }

    /// Runs `call` with the first operand apart, once for each way that unknown operands may turn out.
    pub(super) fn spread_call(
        &mut self,
        first: &Value,
        args: Args,
        call: &mut dyn FnMut(&mut Self, &Value, Args) -> Outcome,
    ) -> Outcome {
        let is_unknown = |value: &Value| matches!(value, Value::Unknown(_));
        if !is_unknown(first) && !args.all().any(is_unknown) {
            return call(self, first, args).or_else(|fault| self.settle(fault));
        }
        let operands: Vec<Value> = [first].into_iter().chain(args.all()).cloned().collect();
        self.spread(&operands, &mut |this, operands| {
            let (positional, values) = operands[1..].split_at(args.positional.len());
            let named: Vec<_> = args.named.iter().map(|(name, _)| name.clone()).zip(values.iter().cloned()).collect();
            call(this, &operands[0], Args { positional, named: &named })
        })
    }

    /// Calls a filter or a test.
    pub(super) fn apply(
        &mut self,
        kind: PluginKind,
        name: &str,
        plugin: &Plugin,
        input: &Value,
        args: Args,
    ) -> Outcome {
        self.step()?;
        let value = self.spread_call(input, args, &mut |this, input, args| match plugin {
            Plugin::Function(builtin) => {
                let outcome = this.on_vault_object(kind, name, input).unwrap_or_else(|| {
                    this.admitting(builtin.accepts, input, args, &mut |this, input, args| {
                        (builtin.run)(this, input, args)
                    })
                });
                outcome.map_err(|fault| blame(fault, kind, name, input))
            }
            Plugin::Python(plugin) => {
                if input.holds(Contents::UNSAFE) || args.all().any(|value| value.holds(Contents::UNSAFE)) {
                    this.environment.plugins.note_unsafe_call(plugin);
                }
                this.call_python(plugin, Some(input), args)
            }
            Plugin::Unavailable(cause) => Err(Fault::unknown(cause.clone())),
            Plugin::Lookup(_) => unreachable!("lookups are found by a kind of their own"),
        })?;
        Ok(match value {
            Value::Unknown(unknown) if unknown.candidates.is_empty() && kind == PluginKind::Test => {
                Truth::Maybe(unknown.cause.clone()).into()
            }
            Value::Unknown(unknown) if unknown.candidates.is_empty() && !ALWAYS_DEFINED.contains(&name) => {
                Value::Unknown(unknown.or_undefined())
            }
            value => value,
        })
    }

    /// Calls a builtin with only the special values that it accepts, and answers for it otherwise.
    pub(super) fn admitting(
        &mut self,
        accepts: Accepts,
        input: &Value,
        args: Args,
        call: &mut dyn FnMut(&mut Self, &Value, Args) -> Outcome,
    ) -> Outcome {
        let special = Contents::UNDEFINED | Contents::UNKNOWN | Contents::UNORDERED | Contents::VIEW;
        if !input.holds(special) && !args.all().any(|value| value.holds(special)) {
            return call(self, input, args);
        }
        if !accepts.contains(Accepts::UNDEFINED) {
            // An older release hands an undefined argument over, and the builtin may never use it.
            [input]
                .into_iter()
                .chain(args.all().filter(|_| !self.dialect.builtins_see_undefined()))
                .filter(|value| value.is_undefined())
                .try_for_each(|value| value.known().map(drop))?;
        }
        let input = self.admit(accepts, input)?;
        let mut arguments = Arguments::copy_of(args);
        for value in arguments.values_mut() {
            *value = self.admit(accepts, value)?;
        }
        let unknown =
            [&input].into_iter().chain(arguments.as_args().all()).find(|value| value.holds(Contents::UNKNOWN));
        if unknown.is_some() {
            self.flags |= Flags::MAY_FAIL;
        }
        call(self, &input, arguments.as_args())
    }

    fn admit(&mut self, accepts: Accepts, value: &Value) -> Outcome {
        let value = match value {
            Value::Undefined(_) => return Ok(value.clone()),
            Value::Unknown(_) if accepts.contains(Accepts::UNKNOWN) => return Ok(value.clone()),
            Value::View(_) if accepts.contains(Accepts::VIEW) => return Ok(value.clone()),
            Value::View(view) if accepts.contains(Accepts::PARTIAL) => self.open_view(*view)?,
            _ if accepts.contains(Accepts::PARTIAL) => value.known()?.clone(),
            _ => self.open_views(value)?,
        };
        let mut refused = Contents::empty();
        refused.set(Contents::UNKNOWN, !accepts.contains(Accepts::PARTIAL));
        refused.set(Contents::UNDEFINED, !accepts.contains(Accepts::PARTIAL) && !self.dialect.builtins_see_undefined());
        refused.set(Contents::UNORDERED, !accepts.contains(Accepts::UNORDERED));
        value.refuse(refused)?;
        Ok(value)
    }

    /// `caller` is the body of a `call` block.
    pub(super) fn eval_call(&mut self, function: &Expr, arguments: &[Argument], caller: Option<Value>) -> Outcome {
        let (target, method) = match &function.kind {
            ExprKind::Attribute(receiver, name) => (self.eval(receiver)?, Some(name)),
            _ => (self.eval(function)?, None),
        };
        let mut arguments = self.eval_arguments(arguments)?;
        arguments.named.extend(caller.map(|caller| ("caller".into(), caller)));
        if self.dialect.wraps_calls()
            && !takes_undefined(&target)
            && let Some(undefined) = arguments.as_args().all().find(|value| value.is_undefined())
        {
            return Ok(undefined.clone());
        }
        match method {
            Some(name) => self.call_method(target, name, arguments),
            None => self.call_value(&target, arguments),
        }
    }

    fn call_method(&mut self, receiver: Value, key: &Value, arguments: Arguments) -> Outcome {
        if objects::is_blank(&receiver) {
            return Err(Fault::error("an inline `if` with no `else` gives nothing, which has no methods"));
        }
        let name = key.as_str().unwrap_or("");
        if let Value::Object(object) = &receiver
            && let Some(outcome) = objects::call_method(object, name, arguments.as_args())
        {
            return outcome;
        }
        let is_data = !matches!(receiver, Value::Unknown(_) | Value::View(_));
        let is_opaque = is_vault(&receiver) && self.dialect.vault_objects_are_opaque();
        if is_opaque || (is_data && !methods::has_method(&receiver, name)) {
            let function = self.member(receiver.into(), key, Access::Attribute)?.value;
            return self.call_value(&function, arguments);
        }
        if matches!(name, "removeprefix" | "removesuffix") && self.dialect.has_old_template_syntax() {
            return Err(Fault::Undefined(
                Undefined::new(format!("a text has no method '{name}' in Python 3.8")).into(),
            ));
        }
        if name == "__setitem__" && self.dialect.hides_special_methods() {
            return Ok(Value::undefined("a template may not use '__setitem__'"));
        }
        if methods::is_mutating(name) && !matches!(receiver, Value::View(_)) {
            return self.mutate(&receiver, name, arguments);
        }
        // `get`, `items` and `values` hand out members, which have to keep their identity and their secrecy.
        let hands_out =
            matches!(receiver, Value::Dict(_)) && matches!(name, "get" | "items" | "values" | "keys" | "copy");
        let (receiver, arguments) = match hands_out {
            true => (self.current(receiver), arguments),
            false => (self.usable(receiver)?, self.usable_arguments(arguments)?),
        };
        if name == "index" && self.dialect.counts_only_read_items() && self.render.searched.len() < 8 {
            self.render.searched.push(receiver.clone());
        }
        let outcome = self.spread_call(&receiver, arguments.as_args(), &mut |this, receiver, args| match receiver {
            Value::View(view) => this.call_view_method(*view, name, args),
            Value::List(list)
                if name == "count"
                    && list.kind() == ListKind::List
                    && this.dialect.counts_only_read_items()
                    && !this.render.searched.iter().any(|seen| seen.identical(receiver)) =>
            {
                let counted = methods::call(receiver, name, args).ok().filter(|count| *count == Value::Int(0));
                counted.ok_or_else(|| Fault::unsupported("a list's count(), which sees only the items read before"))
            }
            _ if name == "get" => methods::call(receiver.known()?, name, args),
            _ => {
                args.all()
                    .filter(|value| !matches!(name, "format" | "count") || !value.is_undefined())
                    .try_for_each(|value| value.known().map(drop))?;
                methods::call_in(&*this.environment.loader.world, receiver.known()?, name, args)
            }
        });
        let value = outcome.or_else(|fault| self.deferred(fault))?;
        let value = if self.dialect.wraps_calls() { unrolled(value) } else { value };
        Ok(if name == "copy" { value.map_children(Value::clone) } else { self.open_secret(value) })
    }

    fn call_view_method(&mut self, view: View, name: &str, args: Args) -> Outcome {
        let ("get", [key, rest @ ..]) = (name, args.positional) else {
            return methods::call(&self.open_view(view)?, name, args);
        };
        let fallback = rest.first().cloned().unwrap_or_default();
        let Some(entry) = self.view_entry(view, key.expect_str()?)? else {
            // `hostvars` answers a missing host with an undefined value and not with an exception.
            return Ok(if view == View::AllHosts {
                Value::undefined(format!("hostvars has no host {key}"))
            } else {
                fallback
            });
        };
        let value = self.force(&entry.value, entry.owner)?;
        if value.as_unknown().is_some() { self.default(value, Args::of(&[fallback])) } else { Ok(value) }
    }

    fn mutate(&mut self, receiver: &Value, name: &str, mut arguments: Arguments) -> Outcome {
        if let Some(cause) = &self.render.uncertain {
            return Err(Fault::unknown(cause.clone()));
        }
        receiver.known()?;
        // With an undefined argument, the call would not happen at all.
        let may_fail =
            |unknown: &&Arc<Unknown>| unknown.may_be_undefined || unknown.cause.kind == CauseKind::Unsupported;
        let doubtful = arguments.as_args().all().filter_map(Value::as_unknown).find(may_fail);
        if let Some(unknown) = doubtful.filter(|_| self.dialect.wraps_calls()) {
            return Err(Fault::unknown(unknown.cause.clone()));
        }
        // What is added keeps its identity; what is only looked into is read as it is now.
        if !matches!(name, "append" | "insert" | "setdefault" | "__setitem__") {
            arguments.positional.iter_mut().for_each(|value| *value = self.current(std::mem::take(value)));
        }
        self.step()?;
        self.render.composition().heap.change(receiver, |target| methods::mutate(target, name, arguments.as_args()))
    }

    fn call_value(&mut self, function: &Value, arguments: Arguments) -> Outcome {
        let object = match function.known() {
            Ok(Value::Object(object)) => object,
            Ok(other) => {
                return Err(Fault::type_error(format!("a {} cannot be called", other.type_name())).about(other));
            }
            Err(fault @ Fault::Unknown(_)) => return self.settle(fault),
            Err(fault) => return self.deferred(fault),
        };
        if let Some(declared) = downcast::<Macro>(object) {
            self.call_macro(declared, arguments)
        } else if let Some(&global) = downcast::<Global>(object) {
            if let Some(fault) = blank_operand("a function", arguments.as_args().all()) {
                return self.settle(fault);
            }
            let keeps_identity = matches!(global, Global::Namespace | Global::Cycler);
            let arguments = if keeps_identity { arguments } else { self.usable_arguments(arguments)? };
            let outcome = match keeps_identity {
                true => self.call_global(global, arguments.as_args()),
                false => self.spread_call(&Value::None, arguments.as_args(), &mut |this, _, args| {
                    this.call_global(global, args)
                }),
            };
            outcome.or_else(|fault| self.deferred(fault))
        } else if let Some(method) = downcast::<Method>(object) {
            self.call_method(method.receiver.clone(), &method.name.clone().into(), arguments)
        } else if let Some(joiner) = downcast::<Joiner>(object) {
            Ok(if joiner.calls.fetch_add(1, Ordering::Relaxed) == 0 { "".into() } else { joiner.separator.clone() })
        } else if let Some(block) = downcast::<Block>(object) {
            self.call_block(block)
        } else if let (Some(each), [items]) = (downcast::<Loop>(object), arguments.positional.as_slice()) {
            self.call_loop(each, items.clone())
        } else {
            Err(Fault::type_error(format!("a {} cannot be called", object.type_name())))
        }
    }
}

/// Whether a call of this function, or of a method of this object, goes ahead with an undefined argument.
fn takes_undefined(target: &Value) -> bool {
    let Value::Object(object) = target else { return target.is_undefined() };
    let is_lookup = matches!(downcast(object), Some(Global::Lookup | Global::Query));
    is_lookup || downcast::<Macro>(object).is_some() || downcast::<objects::Module>(object).is_some()
}

/// Says which builtin an error came from.
fn blame(mut fault: Fault, kind: PluginKind, name: &str, input: &Value) -> Fault {
    if let Fault::Error(error) = &mut fault
        && error.location.is_none()
        && error.kind != ErrorKind::Limit
    {
        let error = Arc::make_mut(error);
        error.message = format!("the {} '{name}': {}", kind.name(), error.message).into();
        error.value.get_or_insert_with(|| input.clone());
    }
    fault
}
