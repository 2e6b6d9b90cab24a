use std::any::Any;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, LazyLock, OnceLock};

use ecow::EcoString;

use super::{Contents, Value};
use crate::source::Location;

/// Which of Ansible's subclasses of `str` a string is, or which tag it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mark {
    #[default]
    Plain,
    /// `AnsibleUnicode`: read from YAML.
    Yaml,
    /// As it was written in the project, and so trusted as an expression or a template.
    Trusted,
    /// `AnsibleUnsafeText`: never rendered as a template.
    Unsafe,
    /// `NativeJinjaText`: never turned into the literal that it looks like.
    Native,
    /// `Markup`: already escaped for HTML.
    Markup,
    /// The plain text of an inline vault, which Ansible keeps in an object of its own.
    Vault,
    /// No `str` at all, but the `IPAddress` that some filters of 2.9 give, which prints as this text.
    Address,
}

impl Mark {
    /// The mark of a part cut from a string with this mark.
    pub fn inherited(self) -> Self {
        if self == Self::Unsafe { self } else { Self::Plain }
    }
}

#[derive(Clone, Default)]
pub struct Text {
    text: EcoString,
    mark: Mark,
}

impl Text {
    #[inline]
    pub fn new(text: impl Into<EcoString>, mark: Mark) -> Self {
        Self { text: text.into(), mark }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn shared(&self) -> &EcoString {
        &self.text
    }

    pub fn mark(&self) -> Mark {
        self.mark
    }

    pub fn marked(&self, mark: Mark) -> Self {
        Self::new(self.text.clone(), mark)
    }

    #[inline(always)]
    pub(super) fn contents(&self) -> Contents {
        match self.mark {
            Mark::Plain | Mark::Trusted => Contents::empty(),
            Mark::Unsafe => Contents::UNSAFE,
            Mark::Yaml | Mark::Native | Mark::Vault => Contents::MARKED,
            Mark::Markup | Mark::Address => Contents::MARKED | Contents::NO_LITERAL,
        }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// A value that is worked out when it is read: text with Jinja in it, or an inline vault.
pub struct Template {
    pub text: TemplateText,
    pub location: Option<Location>,
    compiled: OnceLock<Box<dyn Any + Send + Sync>>,
}

pub enum TemplateText {
    Written(Text),
    /// Reading it decrypts it.
    Sealed(Box<LazyLock<Value, Box<dyn FnOnce() -> Value + Send>>>),
}

impl Deref for TemplateText {
    type Target = Text;

    fn deref(&self) -> &Text {
        static UNREADABLE: Text = Text { text: EcoString::new(), mark: Mark::Plain };
        match self {
            Self::Written(text) => text,
            Self::Sealed(opened) => match &***opened {
                Value::Secret(plain) if let Value::Str(text) = &**plain => text,
                _ => &UNREADABLE,
            },
        }
    }
}

impl Template {
    pub fn new(text: Text, location: Option<Location>) -> Self {
        Self { text: TemplateText::Written(text), location, compiled: OnceLock::new() }
    }

    /// The value of an inline vault, which is never rendered.
    pub fn unsealed(&self) -> Option<&Value> {
        match &self.text {
            TemplateText::Written(_) => None,
            TemplateText::Sealed(opened) => Some(opened),
        }
    }

    pub fn is_in(text: &str) -> bool {
        text.match_indices('{').any(|(at, _)| matches!(text.as_bytes().get(at + 1), Some(b'{' | b'%' | b'#')))
    }

    /// The evaluator's form of this template, made once. Its type is left open because it lives a layer above.
    pub fn compiled<T: Any + Send + Sync>(&self, compile: impl FnOnce() -> T) -> &T {
        let compiled = self.compiled.get_or_init(|| Box::new(compile()));
        compiled.downcast_ref().expect("a template has one compiled form")
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Template({:?})", *self.text)
    }
}

impl Value {
    /// A secret whose value `open` gives when it is first read.
    pub fn sealed(location: Location, open: impl FnOnce() -> Self + Send + 'static) -> Self {
        let text = TemplateText::Sealed(Box::new(LazyLock::new(Box::new(open))));
        Self::Template(Arc::new(Template { text, location: Some(location), compiled: OnceLock::new() })).secret()
    }

    /// The value of an inline vault, if this is one that waits to be read.
    pub fn unsealed(&self) -> Option<&Self> {
        match self {
            Self::Secret(inner) => inner.unsealed(),
            Self::Template(template) => template.unsealed(),
            _ => None,
        }
    }

    /// Text from a source that Ansible renders: a template if it has Jinja in it and is not unsafe.
    pub fn renderable(text: Text, location: Option<Location>) -> Self {
        if text.mark != Mark::Unsafe && Template::is_in(&text) {
            Self::Template(Arc::new(Template::new(text, location)))
        } else {
            Self::Str(text)
        }
    }
}
