//! `lookup`, `query` and `with_*`.

use ecow::EcoString;

use super::call::Arguments;
use super::corners::{refuse_dictionary_views, unrolled, with_sequences_as_lists};
use super::evaluator::Evaluator;
use super::plugins::Plugin;
use super::unmirrored::has_mark;
use crate::builtin::{Args, PluginKind};
use crate::value::{Contents, ErrorKind, Fault, List, ListKind, Mark, Outcome, Template, Value};

/// Texts with commas between them. A few in unknown order give each order as a candidate, so that a later
/// `split` and `sort` is exact again.
fn joined(list: &List) -> Outcome {
    let texts = list.members().iter().map(Value::expect_str).collect::<Outcome<Vec<_>>>()?;
    let orders: &[&[usize]] = match (list.items(), texts.len()) {
        (Ok(_), _) => return Ok(texts.join(",").into()),
        (_, 2) => &[&[0, 1], &[1, 0]],
        (_, 3) => &[&[0, 1, 2], &[0, 2, 1], &[1, 0, 2], &[1, 2, 0], &[2, 0, 1], &[2, 1, 0]],
        (Err(fault), _) => return Err(fault),
    };
    let in_order = |order: &&[usize]| order.iter().map(|&at| texts[at]).collect::<Vec<_>>().join(",").into();
    Ok(Value::one_of(&List::order_cause(), orders.iter().map(in_order)))
}

/// Whether `wanted` holds for every text with Jinja in it, at any depth. `None` if there is no such text.
fn templates_all(term: &Value, wanted: &impl Fn(&str) -> bool) -> Option<bool> {
    match term {
        Value::Str(text) => Template::is_in(text).then(|| wanted(text)),
        Value::List(list) => list.members().iter().filter_map(|item| templates_all(item, wanted)).min(),
        Value::Dict(dict) => dict.known().values().filter_map(|item| templates_all(item, wanted)).min(),
        _ => None,
    }
}

/// Rendering a term goes into sequences and dicts, and into no other container.
fn refuse_undefined_members(term: &Value) -> Outcome<()> {
    match term {
        _ if !term.holds(Contents::UNDEFINED) => Ok(()),
        Value::Undefined(_) => term.known().map(drop),
        Value::List(list) if matches!(list.kind(), ListKind::List | ListKind::Tuple) => {
            list.members().iter().try_for_each(refuse_undefined_members)
        }
        Value::Dict(dict) => dict.known().values().try_for_each(refuse_undefined_members),
        _ => Ok(()),
    }
}

impl Evaluator<'_> {
    pub(super) fn call_lookup(&mut self, args: Args, always_list: bool) -> Outcome {
        let Some((name, terms)) = args.positional.split_first() else {
            return Err(Fault::type_error("a lookup needs the name of its plugin"));
        };
        let option = |name| args.get(name).map_or(Ok(false), Value::truthy);
        let (wants_list, allows_unsafe) = (always_list || option("wantlist")?, option("allow_unsafe")?);
        let mut arguments = Arguments::copy_of(args);
        arguments.named.retain(|(name, _)| !matches!(name.as_str(), "wantlist" | "errors" | "allow_unsafe"));
        arguments.positional = terms.iter().map(|term| self.lookup_term(term)).collect::<Outcome<_>>()?;
        let plugin = self.environment.plugins.find(PluginKind::Lookup, name.expect_str()?)?;
        if let Some(fault) = self.unmirrored_term(name.expect_str()?, arguments.as_args()) {
            return Err(fault);
        }
        let tolerant = matches!(
            args.get("errors").map(Value::known).transpose()?.and_then(Value::as_str),
            Some("ignore" | "warn")
        );
        let nothing = || if wants_list { Vec::new().into() } else { Value::None };
        let found = match self.run_lookup(&plugin, arguments.as_args()) {
            Err(Fault::Error(error)) if tolerant && error.kind != ErrorKind::Limit => {
                return Ok(nothing());
            }
            outcome => self.usable(outcome?)?,
        };
        let value =
            self.spread(&[found], &mut |this, found| this.lookup_result(found[0].clone(), wants_list, allows_unsafe))?;
        // An unknown term may be one that fails.
        let unknown = arguments.as_args().all().find_map(|term| term.find(Contents::UNKNOWN)?.as_unknown());
        Ok(match unknown.filter(|_| tolerant) {
            Some(unknown) => Value::one_of(&unknown.cause, [value, nothing()]),
            None => value,
        })
    }

    /// What a template gets of the list that a lookup gives.
    fn lookup_result(&mut self, found: Value, wants_list: bool, allows_unsafe: bool) -> Outcome {
        let Some(list) = found.as_list().filter(|list| !list.members().is_empty()) else { return Ok(found) };
        // Joining the results looks at each.
        let is_joined = !wants_list && list.members().iter().any(Value::is_undefined);
        // A lookup may render what it finds, which fails on an undefined value at any depth.
        let may_fail = self.dialect.nested_undefined_fails() && found.holds(Contents::UNDEFINED);
        if self.dialect.unsafe_text() && (is_joined || may_fail) {
            return Err(Fault::unsupported("an undefined value among the results of a lookup"));
        }
        let allows_unsafe = allows_unsafe || self.environment.loader.config.allow_unsafe_lookups;
        let taints = self.dialect.unsafe_text() && !allows_unsafe;
        self.render.read_unsafe |= taints;
        if taints {
            refuse_dictionary_views(&found)?;
            // A text has one mark here, and this one would need two.
            if list.members().iter().any(|item| item.as_str().is_none() && has_mark(item, Mark::Native)) {
                return Err(Fault::unsupported("the result of to_json or its kin, inside an item of a lookup"));
            }
        }
        if self.dialect.wraps_calls()
            && !wants_list
            && let Some(missing) = list.members().iter().find(|item| item.is_undefined())
        {
            return Ok(missing.clone());
        }
        let value = match list.members() {
            _ if wants_list || (allows_unsafe && self.dialect.unsafe_text()) => found.clone(),
            // Text that a lookup promises to be text has to keep that mark until the template ends.
            [Value::Str(only)] if only.mark() == Mark::Native => return Ok(only.clone().into()),
            [only] if self.dialect.wraps_calls() => unrolled(only.clone()),
            [only] => only.clone(),
            many if many.iter().all(|item| matches!(item, Value::Str(_) | Value::Unknown(_))) => joined(list)?,
            _ => found.clone(),
        };
        Ok(if taints { value.marked_unsafe() } else { value })
    }

    /// A term is rendered once more, so that `lookup('env', '{{ name }}')` works.
    fn lookup_term(&mut self, term: &Value) -> Outcome {
        let is_written_here =
            |text: &str| self.render.program.as_ref().is_some_and(|program| program.source.contains(text));
        let renders = self.dialect.unsafe_text()
            || (self.environment.loader.config.allow_embedded_templates
                && templates_all(term, &is_written_here) == Some(true));
        if !renders {
            return Ok(term.clone());
        }
        let rendered = self.force(&term.with_templates(self.location()), self.owner)?;
        let rendered = self.usable(rendered)?;
        if rendered.is_undefined() && self.dialect.lookup_terms_refuse_undefined() {
            rendered.known()?;
        }
        if self.dialect.unsafe_text() && self.dialect.lookup_terms_refuse_undefined() {
            self.note_use_of_members(&rendered);
            refuse_undefined_members(&rendered)?;
        }
        Ok(if self.dialect.lookups_listify_terms() { with_sequences_as_lists(&rendered) } else { rendered })
    }

    fn run_lookup(&mut self, plugin: &Plugin, args: Args) -> Outcome {
        self.step()?;
        match plugin {
            Plugin::Lookup(builtin) => {
                self.admitting(builtin.accepts, &Value::None, args, &mut |this, _, args| (builtin.run)(this, args))
            }
            Plugin::Python(plugin) => self.call_python(plugin, None, args),
            Plugin::Unavailable(cause) => Err(Fault::unknown(cause.clone())),
            Plugin::Function(_) => unreachable!("filters and tests are found by kinds of their own"),
        }
    }

    /// The items of `with_NAME`, whose terms are rendered already.
    pub fn loop_lookup(&mut self, name: &EcoString, terms: &[Value]) -> Outcome {
        let plugin = self.environment.plugins.find(PluginKind::Lookup, name)?;
        let revealed: Vec<_> = terms.iter().map(Value::revealed).collect();
        let rearranges = super::secrets::only_rearranges(name, Args::default());
        let secrets = rearranges.then(|| self.secrets_to_carry(terms.iter())).flatten();
        self.render.read_secret = terms.iter().any(|term| term.holds(Contents::SECRET));
        self.looping = true;
        let outcome = self.carrying(secrets, |this| {
            this.spread_call(&Value::None, Args::of(&revealed), &mut |this, _, args| this.run_lookup(&plugin, args))
        });
        self.looping = false;
        let is_secret = std::mem::take(&mut self.render.read_secret);
        let outcome = if is_secret { outcome.map_err(Fault::withheld) } else { outcome };
        let items = self.finalize(outcome)?;
        let items = if self.dialect.unsafe_text() { items.marked_unsafe() } else { items };
        Ok(if is_secret { items.map_children(|item| item.clone().secret()) } else { items })
    }
}
