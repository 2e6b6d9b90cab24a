//! Text for people that may quote a secret.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use ecow::EcoString;

/// Which wording of a [`Message`] or a value is wanted. Only what writes output chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disclosure {
    Masked,
    Revealed,
}

/// A string, and beside it the wording that shows its secrets. Every conversion gives the masked one.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Message {
    masked: EcoString,
    /// `None` where it is the same.
    revealed: Option<Arc<EcoString>>,
}

/// As `format!`, where each positional argument is a [`Message`] that keeps both its wordings.
#[macro_export]
macro_rules! message {
    ($format:literal $(, $part:expr)* $(,)?) => {
        $crate::source::Message::of(|_disclosure| format!($format $(, $part.text(_disclosure))*))
    };
}

impl Message {
    pub fn of<T: Into<EcoString>>(word: impl Fn(Disclosure) -> T) -> Self {
        let (masked, revealed) = (word(Disclosure::Masked).into(), word(Disclosure::Revealed).into());
        Self { revealed: (revealed != masked).then(|| Arc::new(revealed)), masked }
    }

    pub fn text(&self, disclosure: Disclosure) -> &str {
        match (&self.revealed, disclosure) {
            (Some(revealed), Disclosure::Revealed) => revealed,
            _ => &self.masked,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.masked
    }

    pub fn has_secret(&self) -> bool {
        self.revealed.is_some()
    }

    pub fn map<T: Into<EcoString>>(&self, change: impl Fn(&str) -> T) -> Self {
        match self.revealed {
            None => change(&self.masked).into().into(),
            Some(_) => Self::of(|disclosure| change(self.text(disclosure))),
        }
    }

    /// Makes all of it a secret, with `masked` in its place.
    pub fn withhold(&mut self, masked: impl Into<EcoString>) {
        let before = std::mem::replace(&mut self.masked, masked.into());
        self.revealed.get_or_insert_with(|| Arc::new(before));
    }
}

impl Deref for Message {
    type Target = str;

    fn deref(&self) -> &str {
        &self.masked
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl PartialEq<&str> for Message {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

macro_rules! from_plain_text {
    ($($text:ty),*) => {$(
        impl From<$text> for Message {
            fn from(text: $text) -> Self {
                Self { masked: text.into(), revealed: None }
            }
        }
    )*};
}

from_plain_text!(&str, String, &String, EcoString, &EcoString, std::borrow::Cow<'_, str>);

impl From<Message> for EcoString {
    fn from(message: Message) -> Self {
        message.masked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_stays_beside_the_masked_wording_however_often_it_is_wrapped() {
        let mut inner = Message::from("bad hunter2");
        inner.withhold("it fails");
        let mut outer = message!("task: {}", inner).map(str::to_uppercase);
        assert_eq!(format!("{outer} {outer:?}"), r#"TASK: IT FAILS "TASK: IT FAILS""#);
        outer.withhold("no_log");
        assert_eq!([outer.as_str(), outer.text(Disclosure::Revealed)], ["no_log", "TASK: BAD HUNTER2"]);
    }
}
