//! What is known of a builtin's result where the result itself is unknown.
//!
//! An estimate only adds knowledge: a builtin without one gives a bare unknown, which is always right.

mod containers;
mod predicates;
mod scalars;
mod texts;

use playsim_engine::builtin::{Estimate, PluginKind, UnknownCall};

use crate::library::BUILTIN;
use crate::prelude::*;

/// By the names of the builtins, separated by spaces.
type Estimates = &'static [(&'static str, Estimate)];

pub fn find(collection: &str, kind: PluginKind, name: &str) -> Option<Estimate> {
    let tables: &[Estimates] = match (collection, kind) {
        (BUILTIN, PluginKind::Filter) => &[containers::FILTERS, scalars::FILTERS, texts::FILTERS],
        (BUILTIN, PluginKind::Test) => &[predicates::TESTS],
        ("community.general", PluginKind::Filter) => &[containers::GENERAL_FILTERS],
        _ => &[],
    };
    let mut rows = tables.iter().copied().flatten();
    rows.find(|(names, _)| names.split(' ').any(|own| own == name)).map(|(_, estimate)| *estimate)
}

fn has_arguments(call: UnknownCall) -> bool {
    call.args.all().next().is_some()
}

/// The builtin's result for another input, if the arguments are fit to be handed to it.
fn with_input(context: &mut dyn Context, call: UnknownCall, input: &Value) -> Option<Value> {
    let special = Contents::UNKNOWN | Contents::UNDEFINED | Contents::UNORDERED | Contents::VIEW;
    call.args.all().all(|argument| !argument.holds(special)).then(|| (call.run)(context, input, call.args).ok())?
}

/// The result that all these inputs give, where they stand for every way that the real input can turn out.
fn agreed(context: &mut dyn Context, call: UnknownCall, inputs: &[Value]) -> Option<Value> {
    let results: Vec<_> = inputs.iter().map(|input| with_input(context, call, input)).collect::<Option<_>>()?;
    results.first().filter(|first| results.iter().all(|result| result.identical(first))).cloned()
}
