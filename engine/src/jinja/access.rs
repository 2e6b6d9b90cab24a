//! Attributes and items, of plain values and of views such as `hostvars`.

use super::ast::{Expr, ExprKind};
use super::corners::is_vault;
use super::evaluator::{Evaluator, Flags};
use super::objects::{self, Method};
use super::scope::Owner;
use super::trace::StepKind;
use super::variables::{Lazy, has_members};
use crate::python::{estimate, methods, ops};
use crate::value::{Contents, Dict, Fault, Mark, Name, Outcome, Undefined, Unknown, Value, View};

/// Jinja2 tries the attribute first for `a.b`, and the item first for `a['b']`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Attribute,
    Item,
}

fn is_mapping_method(key: &Value) -> bool {
    matches!(key.as_str(), Some("get" | "items" | "keys" | "values" | "copy" | "update" | "pop"))
}

impl Evaluator<'_> {
    /// Evaluates without rendering the members of a variable that the expression does not go into.
    pub(super) fn eval_lazily(&mut self, expr: &Expr) -> Outcome<Lazy> {
        let lazy = match &expr.kind {
            ExprKind::Var(name) => self.variable(*name)?,
            ExprKind::Attribute(base, key) => self.eval_member(base, key, Access::Attribute)?,
            ExprKind::Item(base, key) => {
                let outer = std::mem::take(&mut self.render.read_secret);
                let key = self.eval(key);
                let is_secret = self.render.read_secret || key.as_ref().is_ok_and(|key| key.holds(Contents::SECRET));
                self.render.read_secret |= outer;
                let key = match key? {
                    blank if objects::is_blank(&blank) => {
                        self.settle(Fault::unsupported("an inline `if` with no `else` as a key"))?
                    }
                    key => self.usable(key)?,
                };
                let member = self.eval_member(base, &key, Access::Item)?;
                match member.value {
                    Value::Unknown(_) if is_secret => super::secrets::with_unnamed_unknowns(member.value).into(),
                    _ => member,
                }
            }
            _ => return self.eval(expr).map(Lazy::from),
        };
        Ok(Lazy { value: self.open_secret(lazy.value), ..lazy })
    }

    fn eval_member(&mut self, base: &Expr, key: &Value, access: Access) -> Outcome<Lazy> {
        let direct = match &base.kind {
            ExprKind::Var(name) if has_members(*name) && self.render.local(*name).is_none() => {
                Some((self.owner, *name))
            }
            _ => None,
        };
        if let Some(lazy) = direct.filter(|_| !self.render.is_isolated()).and_then(|at| self.direct_member(at, key)) {
            return lazy;
        }
        // `hostvars[host].ansible_facts.key` needs one fact, not a copy of them all.
        if let ExprKind::Attribute(host, name) = &base.kind
            && name.as_str() == Some("ansible_facts")
        {
            let host = self.eval_lazily(host)?;
            return self.fact_of(host, name, key, access);
        }
        if let ExprKind::Item(host, name) = &base.kind
            && let ExprKind::Const(name) = &name.kind
            && name.as_str() == Some("ansible_facts")
        {
            let host = self.eval_lazily(host)?;
            return self.fact_of(host, name, key, access);
        }
        let base = self.eval_lazily(base)?;
        self.member(base, key, access)
    }

    fn fact_of(&mut self, host: Lazy, facts: &Value, key: &Value, access: Access) -> Outcome<Lazy> {
        if let Value::View(View::Host(id)) = host.value
            && let Some(lazy) = self.direct_member((Owner::Host(id), crate::name!("ansible_facts")), key)
        {
            return lazy;
        }
        let facts = self.member(host, facts, Access::Item)?;
        self.member(facts, key, access)
    }

    fn direct_member(&mut self, (owner, name): (Owner, Name), key: &Value) -> Option<Outcome<Lazy>> {
        if is_mapping_method(key) || (self.render.mutates && owner == self.owner) {
            return None;
        }
        Some(match self.raw_member(owner, name, key)? {
            Some(value) => {
                self.render.read_unsafe |= value.holds(Contents::UNSAFE);
                self.rendered_if_template(Lazy { value, owner })
            }
            None => Ok(self.no_member(&format!("'{name}'"), key).into()),
        })
    }

    fn rendered_if_template(&mut self, lazy: Lazy) -> Outcome<Lazy> {
        if !lazy.value.holds(Contents::TEMPLATE) || matches!(lazy.value, Value::List(_) | Value::Dict(_)) {
            return Ok(lazy);
        }
        Ok(self.force(&lazy.value, lazy.owner).or_else(|fault| self.fault_as_value(fault))?.into())
    }

    fn no_member(&self, of: &str, key: &Value) -> Value {
        let missing = Undefined::new(format!("{of} has no attribute {key}"));
        Value::Undefined(Undefined { location: self.location(), ..missing }.into())
    }

    /// `base.key` or `base[key]`.
    pub(super) fn member(&mut self, base: Lazy, key: &Value, access: Access) -> Outcome<Lazy> {
        let owner = base.owner;
        let value = self.open_secret(base.value);
        let value = self.current(value);
        let value = self.open_secret(value);
        let found = match (&value, key) {
            (Value::Undefined(missing), _) if !missing.chains => return Err(Fault::Undefined(missing.clone())),
            (Value::Undefined(_), _) => return Ok(value.into()),
            _ if objects::is_blank(&value) => return Err(objects::blank_has_no_members()),
            (Value::Unknown(_), _) | (_, Value::Unknown(_)) => return self.unknown_member(value, owner, key, access),
            (Value::Str(text), Value::Undefined(_)) if text.mark() == Mark::Markup => {
                Some(self.settle(Fault::unsupported("an undefined index into text that is marked as HTML"))?)
            }
            // A dict hashes its key, which raises. Before 2.19, anything else merely has no such item.
            (other, Value::Undefined(_)) if other.type_name() != "dict" && !self.dialect.lazy_variables() => {
                return Ok(key.clone().into());
            }
            (_, Value::List(_) | Value::Dict(_)) if self.dialect.lazy_variables() && key.holds(Contents::UNDEFINED) => {
                return Err(key.refuse(Contents::UNDEFINED).err().unwrap_or_else(|| key.mismatch("a key")));
            }
            (_, Value::Undefined(missing)) => return Err(Fault::Undefined(missing.clone())),
            _ if is_vault(&value) && self.dialect.vault_objects_are_opaque() => None,
            (Value::View(view), _) => return self.view_member(*view, key, access),
            (Value::Object(object), _) => self.object_member(object, key)?,
            (Value::Dict(dict), Value::Str(name)) if access == Access::Item || !methods::has_method(&value, name) => {
                dict.lookup(key).or_else(|| self.attribute_of(&value, name))
            }
            (_, Value::Str(name)) if name.starts_with("__") && !self.dialect.lazy_variables() => {
                let bound = self.attribute_of(&value, name);
                Some(bound.map_or_else(|| self.settle(Fault::unsupported(format!("the attribute {name:?}"))), Ok)?)
            }
            (_, Value::Str(name)) => self.attribute_of(&value, name),
            _ => ops::subscript(&value, key).or_else(|fault| self.settle(fault).map(Some))?,
        };
        match found {
            Some(value @ (Value::Template(_) | Value::Secret(_))) => self.rendered_if_template(Lazy { value, owner }),
            Some(value) => Ok(Lazy { value, owner }),
            None => Ok(self.no_member(&format!("the {}", value.type_name()), key).into()),
        }
    }

    /// Python's `getattr`.
    pub(super) fn attribute_of(&self, value: &Value, name: &str) -> Option<Value> {
        if methods::has_method(value, name) {
            return Some(objects::value(Method { receiver: value.clone(), name: name.into() }));
        }
        methods::attribute(value, name)
    }

    fn unknown_member(&mut self, base: Value, owner: Owner, key: &Value, access: Access) -> Outcome<Lazy> {
        self.note_use(key);
        if let Some(unknown) = base.as_unknown().filter(|_| objects::may_be_blank(&base)) {
            self.may_be_undefined(&unknown.cause);
        }
        let value = self.spread(&[base, key.clone()], &mut |this, operands| match operands
            .iter()
            .find_map(Value::as_unknown)
        {
            Some(unknown) => Ok(match estimate::subscript(&operands[0], &operands[1]) {
                Some(item) => operands[0].may_be_undefined().into_iter().fold(item, Value::or_missing),
                None => Value::Unknown(unknown.or_undefined()),
            }),
            None => {
                let member = this.member(Lazy { value: operands[0].clone(), owner }, &operands[1], access)?;
                this.force(&member.value, member.owner)
            }
        })?;
        Ok(value.into())
    }

    fn view_member(&mut self, view: View, key: &Value, access: Access) -> Outcome<Lazy> {
        let method = || objects::value(Method { receiver: Value::View(view), name: key.as_str().unwrap_or("").into() });
        if access == Access::Attribute && is_mapping_method(key) {
            return Ok(method().into());
        }
        let found = match key.as_str() {
            Some(name) => self.view_entry(view, name)?,
            None => None,
        };
        Ok(found.unwrap_or_else(|| match view {
            View::AllHosts => {
                let chains = !self.dialect.missing_hosts_do_not_chain();
                let missing = Undefined::new(format!("hostvars has no attribute {key}"));
                Value::Undefined(Undefined { location: self.location(), chains, ..missing }.into()).into()
            }
            View::Host(_) => self.no_member("the host's hostvars", key).into(),
            View::Vars => self.no_member("vars", key).into(),
        }))
    }

    fn vars_lacks(&mut self, name: Name) -> bool {
        self.owner == Owner::Task && self.scope.is_only_of_connection(name)
    }

    pub(super) fn view_entry(&mut self, view: View, key: &str) -> Outcome<Option<Lazy>> {
        match view {
            View::AllHosts => match self.scope.host_named(key) {
                Ok(host) => Ok(host.map(|host| Value::View(View::Host(host)).into())),
                Err(fault) => Ok(Some(self.settle_or_undefined(fault)?.into())),
            },
            View::Host(host) => self.host_variable(Owner::Host(host), Name::new(key)),
            View::Vars => {
                let (owner, name) = (self.owner, Name::new(key));
                let Some(raw) = self.raw_variable(owner, name).filter(|_| !self.vars_lacks(name)) else {
                    return Ok(None);
                };
                // Before 2.19, `vars` holds the values as they are written.
                let value = if self.dialect.lazy_variables() { raw.into_owned() } else { raw.unrendered() };
                let value = self.traced(|_| StepKind::Variable { owner, name, member: None }, |_| Ok(value))?;
                self.rendered_if_template(Lazy { value, owner }).map(Some)
            }
        }
    }

    /// `key in view`, which renders nothing.
    pub(super) fn view_contains(&mut self, view: View, key: &Value) -> Outcome<bool> {
        let Some(key) = key.known()?.as_str() else { return Ok(false) };
        let owner = match view {
            View::AllHosts => return Ok(self.scope.host_named(key)?.is_some()),
            View::Host(host) => Owner::Host(host),
            View::Vars if self.vars_lacks(Name::new(key)) => return Ok(false),
            View::Vars => self.owner,
        };
        match self.raw_variable(owner, Name::new(key)).as_deref() {
            Some(Value::Unknown(unknown)) if unknown.may_be_undefined => Err(Fault::unknown(unknown.cause.clone())),
            raw => Ok(raw.is_some()),
        }
    }

    /// A view as a dict. The hosts of `hostvars` stay views.
    pub(super) fn open_view(&mut self, view: View) -> Outcome {
        let owner = match view {
            View::AllHosts => {
                let hosts = self.scope.hosts()?.into_iter();
                return Ok(Value::dict(hosts.map(|(name, host)| (name, Value::View(View::Host(host))))));
            }
            View::Host(host) => Owner::Host(host),
            View::Vars => self.owner,
        };
        let (mut names, more) = self.scope.names(owner);
        names.retain(|name| owner != Owner::Task || !self.vars_lacks(*name));
        let mut entries = Dict::default().with_more(more.map(Unknown::new));
        for name in names.into_iter().filter(|name| *name != crate::name!("vars")) {
            self.step()?;
            if let Some(entry) = self.view_entry(view, name.as_str())? {
                entries.insert(name.as_str(), self.force(&entry.value, entry.owner)?);
            }
        }
        Ok(entries.into())
    }

    /// With every view in it, at any depth, turned into a dict.
    pub(super) fn open_views(&mut self, value: &Value) -> Outcome {
        match value {
            _ if !value.holds(Contents::VIEW) => Ok(value.clone()),
            Value::View(view) => self.nested(|this| this.open_view(*view).and_then(|opened| this.open_views(&opened))),
            Value::Secret(inner) => self.open_views(inner).map(Value::secret),
            container => container.try_map_children(|member| self.open_views(member)),
        }
    }

    /// The value inside a secret. What the template makes from here on is secret.
    pub(super) fn open_secret(&mut self, value: Value) -> Value {
        match value {
            Value::Secret(inner) => {
                self.render.read_secret = true;
                Value::clone(&inner)
            }
            Value::Unknown(_) if value.holds(Contents::SECRET) => {
                self.render.read_secret = true;
                value.revealed()
            }
            other => other,
        }
    }

    /// The contents of a container that the template may have changed.
    pub(super) fn current(&mut self, value: Value) -> Value {
        match self.render.existing_composition() {
            Some(composition) => composition.heap.current(&value),
            None => value,
        }
    }

    /// An unknown fault as a value. Other faults stay faults.
    pub(super) fn settle(&mut self, fault: Fault) -> Outcome {
        let Fault::Unknown(unknown) = fault else { return Err(fault) };
        self.flags |= Flags::MAY_FAIL;
        Ok(Value::Unknown(unknown))
    }

    fn settle_or_undefined(&mut self, fault: Fault) -> Outcome {
        let value = self.settle(fault)?;
        Ok(value.as_unknown().map_or(value.clone(), |unknown| Value::Unknown(unknown.or_undefined())))
    }
}
