//! Whether output shows secrets. The engine always marks them, and whatever is not asked for here stays masked.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use playsim_engine::assume::Advice;
use playsim_engine::diff::Secrets;
use playsim_engine::explain::Variable;
use playsim_engine::source::{Disclosure, Message};
use playsim_engine::value::{Cause, Value};

/// `--show-secrets`. Like the choice of colour, it holds for all that the process prints.
static ARE_SHOWN: AtomicBool = AtomicBool::new(false);

pub fn show() {
    ARE_SHOWN.store(true, Ordering::Relaxed);
}

fn disclosure() -> Disclosure {
    if ARE_SHOWN.load(Ordering::Relaxed) { Disclosure::Revealed } else { Disclosure::Masked }
}

pub fn text(message: &Message) -> &str {
    message.text(disclosure())
}

/// With secret marks on just what has to be masked.
pub fn value(value: &Value) -> Cow<'_, Value> {
    value.disclosed(disclosure())
}

/// As Python would write it, with unknowns named.
pub fn repr(value: &Value) -> String {
    value.display(disclosure())
}

pub fn placeholder(cause: &Cause) -> String {
    cause.placeholder(disclosure())
}

/// Equal for causes that read the same, so that no grouping tells which secrets differ.
pub fn cause_key(cause: &Cause) -> impl Eq + std::hash::Hash {
    (text(&cause.description), cause.location)
}

pub fn advice(cause: &Cause) -> Advice {
    Advice::on(cause, disclosure())
}

/// For something that is left out altogether if it could show a secret.
pub fn if_shown<T>(secret: T) -> Option<T> {
    (disclosure() == Disclosure::Revealed).then_some(secret)
}

/// The variables that one is made of.
pub fn reads(variable: &Variable) -> Vec<&Variable> {
    variable.reads.iter().chain(if_shown(&variable.secret_reads).into_iter().flatten()).collect()
}

/// What a recording that is to be compared holds, where it would otherwise hold `masked`.
pub fn in_recording(masked: Secrets) -> Secrets {
    if_shown(Secrets::Plain).unwrap_or(masked)
}
