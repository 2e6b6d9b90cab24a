//! The commonly used filters and lookups of `community.general`.

pub mod dictionaries;
mod jmespath_functions;
pub mod json_query;
pub mod lists;
pub mod lookups;
pub mod texts;

use std::borrow::Cow;

use crate::prelude::*;

/// The items of what Python calls a sequence, which a string is too.
fn sequence(value: &Value) -> Outcome<Cow<'_, [Value]>> {
    if is_sequence(value) { value.iterate() } else { Err(value.mismatch("a list")) }
}

fn is_sequence(value: &Value) -> bool {
    value.as_str().is_some() || as_sequence(value).is_some()
}
