//! The values that exist only while a template runs.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ecow::EcoString;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::ast::{ForLoop, MacroDef, Program};
use super::evaluator::Evaluator;
use super::globals::Global;
use super::locals::FrameId;
use crate::builtin::Args;
use crate::source::Location;
use crate::value::{Cause, Dict, Fault, Name, Object, Outcome, Shape, Truth, Undefined, Unknown, Value};

/// `value.name`, where that is a method and is not called on the spot.
pub struct Method {
    pub receiver: Value,
    pub name: EcoString,
}

pub struct Macro {
    pub definition: Arc<MacroDef>,
    pub program: Option<Arc<Program>>,
    pub location: Option<Location>,
    pub frame: FrameId,
}

/// An imported template.
pub struct Module {
    pub exports: Vec<(Name, Value)>,
    pub output: Value,
}

/// Names the attributes of one object in [`Attributes`].
#[derive(Clone, Default)]
pub struct Identity(Arc<()>);

/// The attributes of the objects that change: namespaces, cyclers and joiners. They are kept apart from the objects,
/// so that a branch can undo its changes. It is cheap to copy.
#[derive(Clone, Default)]
pub struct Attributes(Option<Arc<ByAddress>>);

type ByAddress = FxHashMap<usize, (Identity, Arc<Dict>)>;

impl Attributes {
    pub fn add(&mut self, attributes: Dict) -> Identity {
        let (all, identity) = (Arc::make_mut(self.0.get_or_insert_default()), Identity::default());
        if all.len() == all.capacity() {
            all.retain(|_, (object, _)| Arc::strong_count(&object.0) > 1);
            all.reserve(all.len());
        }
        self.set(&identity, attributes.into());
        identity
    }

    pub fn of(&self, object: &Identity) -> Option<&Arc<Dict>> {
        Some(&self.0.as_ref()?.get(&(Arc::as_ptr(&object.0) as usize))?.1)
    }

    pub fn get(&self, object: &Identity, name: &str) -> Option<Value> {
        let attributes = self.of(object)?;
        attributes.get(name).cloned().or_else(|| attributes.more().cloned().map(Value::Unknown))
    }

    pub fn set(&mut self, object: &Identity, attributes: Arc<Dict>) {
        let all = Arc::make_mut(self.0.get_or_insert_default());
        all.insert(Arc::as_ptr(&object.0) as usize, (object.clone(), attributes));
    }

    pub fn insert(&mut self, object: &Identity, name: &str, value: Value) {
        let entry = Arc::make_mut(self.0.get_or_insert_default()).entry(Arc::as_ptr(&object.0) as usize);
        Arc::make_mut(&mut entry.or_insert_with(|| (object.clone(), Arc::default())).1).insert(name, value);
    }

    pub fn all(&self) -> impl Iterator<Item = &(Identity, Arc<Dict>)> {
        self.0.iter().flat_map(|all| all.values())
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    pub fn forget(&mut self, cause: &Arc<Cause>) {
        let anything = Arc::new(Dict::default().with_more(Some(Unknown::new(cause.clone()))));
        self.0.iter_mut().flat_map(|all| Arc::make_mut(all).values_mut()).for_each(|entry| entry.1 = anything.clone());
    }
}

pub struct Namespace(pub Identity);

/// `loop`
pub struct Loop {
    pub definition: Arc<ForLoop>,
    pub frame: FrameId,
    pub items: Vec<Value>,
    /// Set if the items are not all known. Then none is listed.
    pub doubt: Option<Arc<Cause>>,
    pub depth: usize,
    pub index: AtomicUsize,
    pub last_changed: Mutex<Option<Value>>,
}

pub struct Cycler {
    pub items: Vec<Value>,
    /// Its attribute is `pos`.
    pub identity: Identity,
}

pub struct Joiner {
    pub separator: Value,
    /// Its attribute is `used`.
    pub identity: Identity,
}

/// `self`, whose attributes are the template's blocks.
pub struct Blocks;

/// A block as a function: `self.name`, or `super`. `version` counts from the child template up.
pub struct Block {
    pub name: Name,
    pub version: usize,
}

/// `a if false`, with no `else`: undefined, but it prints as nothing.
pub struct Blank;

/// A generator that raises when it is walked.
pub struct FailingGenerator(pub Fault);

/// An undefined member of a container that is printed, where the release lets that pass.
pub struct PrintedUndefined;

/// Objects can hold each other in a chain of any length.
macro_rules! free_in_steps {
    ($($object:ty => $($field:ident),+;)*) => {$(
        impl Drop for $object {
            fn drop(&mut self) {
                crate::stack::free(0, ($(std::mem::take(&mut self.$field),)+));
            }
        }
    )*};
}

free_in_steps! {
    Method => receiver;
    Module => exports;
    Loop => items, last_changed;
    Cycler => items;
    Joiner => separator;
}

macro_rules! objects {
    ($($object:ty => $type_name:literal $(as $text:literal)?,)*) => {$(
        impl Object for $object {
            fn type_name(&self) -> &'static str {
                $type_name
            }

            $(fn repr(&self) -> Option<&'static str> {
                Some($text)
            })?
        }

        impl fmt::Debug for $object {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str($type_name)
            }
        }
    )*};
}

objects! {
    Method => "builtin_function_or_method",
    Global => "function",
    Macro => "Macro",
    Module => "TemplateModule",
    Namespace => "Namespace",
    Loop => "LoopContext",
    Cycler => "Cycler",
    Joiner => "Joiner",
    Blocks => "TemplateReference",
    Block => "BlockReference",
    FailingGenerator => "generator",
    Blank => "Undefined" as "Undefined",
    PrintedUndefined => "AnsibleUndefined" as "AnsibleUndefined",
}

pub fn value(object: impl Object) -> Value {
    Value::Object(Arc::new(object))
}

pub fn downcast<T: Object>(object: &Arc<dyn Object>) -> Option<&T> {
    (&**object as &dyn Any).downcast_ref()
}

/// Whether it is an object that can hold no other.
pub fn is_leaf(value: &Value) -> bool {
    let is_function = |object| downcast::<Macro>(object).is_some() || downcast::<Global>(object).is_some();
    is_blank(value) || matches!(value, Value::Object(object) if is_function(object))
}

pub fn is_blank(value: &Value) -> bool {
    matches!(value, Value::Object(object) if downcast::<Blank>(object).is_some())
}

pub fn blank_has_no_members() -> Fault {
    Fault::Undefined(Undefined::new("an inline `if` with no `else` gives nothing, which has no members").into())
}

pub fn may_be_blank(value: &Value) -> bool {
    is_blank(value) || value.as_unknown().is_some_and(|unknown| unknown.candidates.iter().any(is_blank))
}

/// A blank acts as the empty text in nearly every operation, and a module as what it printed.
pub fn blank_as_text(value: Value) -> Value {
    match &value {
        Value::Object(_) if is_blank(&value) => "".into(),
        Value::Object(object) => downcast::<Module>(object).map_or(value.clone(), |module| module.output.clone()),
        _ => value,
    }
}

/// Raises what walking the value would.
pub fn check_generator(value: &Value) -> Outcome<()> {
    let failing = if let Value::Object(object) = value { downcast::<FailingGenerator>(object) } else { None };
    failing.map_or(Ok(()), |failing| Err(failing.0.clone()))
}

impl Loop {
    fn attribute(&self, name: &str) -> Option<Value> {
        Some(match (name, &self.doubt) {
            ("index" | "revindex" | "length", Some(cause)) => Value::shaped(cause, Shape::integer((1, i64::MAX))),
            ("index0" | "revindex0", Some(cause)) => Value::shaped(cause, Shape::integer((0, i64::MAX))),
            ("first" | "last", Some(cause)) => Truth::Maybe(cause.clone()).into(),
            ("previtem" | "nextitem", Some(cause)) => Value::Unknown(Unknown::new(cause.clone()).or_undefined()),
            _ => return self.known_attribute(name),
        })
    }

    fn known_attribute(&self, name: &str) -> Option<Value> {
        let (index, length) = (self.index.load(Ordering::Relaxed), self.items.len());
        Some(match name {
            "index" => (index + 1).into(),
            "index0" => index.into(),
            "revindex" => (length - index).into(),
            "revindex0" => (length - index - 1).into(),
            "first" => (index == 0).into(),
            "last" => (index + 1 == length).into(),
            "length" => length.into(),
            "depth" => (self.depth + 1).into(),
            "depth0" => self.depth.into(),
            "previtem" => self.items.get(index.checked_sub(1)?)?.clone(),
            "nextitem" => self.items.get(index + 1)?.clone(),
            _ => return None,
        })
    }
}

impl Evaluator<'_> {
    pub(super) fn object_member(&mut self, object: &Arc<dyn Object>, key: &Value) -> Outcome<Option<Value>> {
        let Some(name) = key.as_str() else { return Ok(None) };
        Ok(if let Some(each) = downcast::<Loop>(object) {
            each.attribute(name)
        } else if let Some(Namespace(identity)) = downcast(object) {
            self.attributes.get(identity, name)
        } else if let Some(module) = downcast::<Module>(object) {
            module.exports.iter().find(|(known, _)| known.as_str() == name).map(|(_, value)| value.clone())
        } else if let Some(cycler) = downcast::<Cycler>(object).filter(|_| name == "current") {
            Some(self.current_item(cycler)?)
        } else if let Some(declared) = downcast::<Macro>(object).filter(|_| name == "name") {
            Some(declared.definition.name.as_str().into())
        } else {
            downcast::<Blocks>(object).map(|_| value(Block { name: Name::new(name), version: 0 }))
        })
    }

    /// The methods of `loop` and of a cycler. `None` if the object has no such method.
    pub(super) fn call_object_method(&mut self, object: &Arc<dyn Object>, name: &str, args: Args) -> Option<Outcome> {
        let given = args.positional;
        Some(match (downcast::<Loop>(object), downcast::<Cycler>(object), name) {
            (Some(_), _, "cycle") if given.is_empty() => Err(Fault::type_error("loop.cycle needs items")),
            (Some(Loop { doubt: Some(cause), .. }), _, "cycle") => self.either(cause, given.to_vec()),
            (Some(each), _, "cycle") => Ok(given[each.index.load(Ordering::Relaxed) % given.len()].clone()),
            (Some(each), _, "changed") => self.has_changed(each, given),
            (_, Some(cycler), "next") => self.current_item(cycler).and_then(|item| {
                let next = self.at_position(cycler, |at| ((at + 1) % cycler.items.len()).into())?;
                self.attributes.insert(&cycler.identity, "pos", next);
                Ok(item)
            }),
            (_, Some(cycler), "reset") => {
                self.attributes.insert(&cycler.identity, "pos", Value::Int(0));
                Ok(Value::None)
            }
            _ => return None,
        })
    }

    fn current_item(&mut self, cycler: &Cycler) -> Outcome {
        self.at_position(cycler, |at| cycler.items[at].clone())
    }

    fn at_position(&mut self, cycler: &Cycler, value_at: impl Fn(usize) -> Value) -> Outcome {
        match self.attributes.get(&cycler.identity, "pos") {
            Some(Value::Unknown(unknown)) => {
                self.either(&unknown.cause, (0..cycler.items.len()).map(value_at).collect())
            }
            position => Ok(value_at(position.and_then(|at| at.as_int()).unwrap_or(0) as usize)),
        }
    }

    pub(super) fn call_joiner(&mut self, joiner: &Joiner) -> Outcome {
        let used = self.attributes.get(&joiner.identity, "used").unwrap_or_default();
        self.attributes.insert(&joiner.identity, "used", true.into());
        match self.truth(used)? {
            Truth::True => Ok(joiner.separator.clone()),
            Truth::False => Ok("".into()),
            Truth::Maybe(cause) => self.either(&cause, vec!["".into(), joiner.separator.clone()]),
        }
    }

    /// `loop.changed(...)`
    fn has_changed(&mut self, each: &Loop, given: &[Value]) -> Outcome {
        let given = Value::from(given.to_vec());
        // The next call cannot tell whether this one has happened.
        let kept = self.render.conditions.last().map_or_else(|| given.clone(), |cause| Value::unknown(cause.clone()));
        let last = each.last_changed.lock().replace(kept);
        let is_same = match (&each.doubt, last) {
            (Some(cause), _) => Err(Fault::unknown(cause.clone())),
            (None, last) => given.wholly_known().and_then(|given| last.map_or(Ok(false), |last| last.equals(given))),
        };
        is_same.map(|is_same| (!is_same).into()).or_else(|fault| self.settle(fault))
    }
}
