//! The values that exist only while a template runs.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ecow::EcoString;
use parking_lot::Mutex;

use super::ast::{ForLoop, MacroDef, Program};
use super::evaluator::Evaluator;
use super::globals::Global;
use super::locals::FrameId;
use crate::builtin::Args;
use crate::source::Location;
use crate::value::{Dict, Fault, Name, Object, Outcome, Value};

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

pub struct Namespace(pub Mutex<Dict>);

/// `loop`
pub struct Loop {
    pub definition: Arc<ForLoop>,
    pub frame: FrameId,
    pub items: Vec<Value>,
    pub depth: usize,
    pub index: AtomicUsize,
    pub last_changed: Mutex<Option<Vec<Value>>>,
}

pub struct Cycler {
    pub items: Vec<Value>,
    pub index: AtomicUsize,
}

pub struct Joiner {
    pub separator: Value,
    pub calls: AtomicUsize,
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
        } else if let Some(Namespace(entries)) = downcast(object) {
            entries.lock().get(name).cloned()
        } else if let Some(module) = downcast::<Module>(object) {
            module.exports.iter().find(|(known, _)| known.as_str() == name).map(|(_, value)| value.clone())
        } else if let Some(cycler) = downcast::<Cycler>(object).filter(|_| name == "current") {
            cycler.items.get(cycler.index.load(Ordering::Relaxed)).cloned()
        } else if let Some(declared) = downcast::<Macro>(object).filter(|_| name == "name") {
            Some(declared.definition.name.as_str().into())
        } else {
            downcast::<Blocks>(object).map(|_| value(Block { name: Name::new(name), version: 0 }))
        })
    }
}

/// The methods of `loop` and of a cycler. `None` if the object has no such method.
pub fn call_method(object: &Arc<dyn Object>, name: &str, args: Args) -> Option<Outcome> {
    let given = args.positional;
    Some(Ok(match (downcast::<Loop>(object), downcast::<Cycler>(object), name) {
        (Some(_), _, "cycle") if given.is_empty() => return Some(Err(Fault::type_error("loop.cycle needs items"))),
        (Some(each), _, "cycle") => given[each.index.load(Ordering::Relaxed) % given.len()].clone(),
        (Some(each), _, "changed") => {
            if let Err(fault) = Value::from(given.to_vec()).wholly_known() {
                return Some(Err(fault));
            }
            (each.last_changed.lock().replace(given.to_vec()).as_deref() != Some(given)).into()
        }
        (_, Some(cycler), "next") => {
            let index = cycler.index.load(Ordering::Relaxed);
            cycler.index.store((index + 1) % cycler.items.len(), Ordering::Relaxed);
            cycler.items[index].clone()
        }
        (_, Some(cycler), "reset") => {
            cycler.index.store(0, Ordering::Relaxed);
            Value::None
        }
        _ => return None,
    }))
}
