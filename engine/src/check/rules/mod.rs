//! One file for each rule: its name, logic, messages and manual entry.

mod backup_file;
mod cached_value;
mod certain_failure;
mod fails_if_it_runs;
mod ignored_file;
mod imported_playbook_vars;
mod misspelt_name;
mod mixed_types;
mod never_wins;
mod order_decides;
mod secret_in_output;
mod text_as_boolean;
mod type_surprise;
mod unrelated_default;
mod unsafe_text;

/// What a rule's file needs.
mod prelude {
    pub(super) use crate::check::Hosts;
    pub(super) use crate::check::finding::{Collector, Finding};
    pub(super) use crate::check::pass::{AtTask, Whole};
    pub(super) use crate::check::readings::{is_of_inventory, subject};
    pub(super) use crate::check::rule::{Check, Rule};
    pub(super) use crate::check::words::{level, text_of, words};
    pub(super) use crate::explain::{Origin, Source};
    pub(super) use crate::message;
    pub(super) use crate::source::{FileId, Location};
    pub(super) use crate::value::{Contents, Name, Value};
    pub(super) use crate::vars::Level;
}

/// In the order of the reference.
pub static RULES: &[super::Rule] = &[
    certain_failure::RULE,
    fails_if_it_runs::RULE,
    cached_value::RULE,
    order_decides::RULE,
    text_as_boolean::RULE,
    type_surprise::RULE,
    mixed_types::RULE,
    unsafe_text::RULE,
    ignored_file::RULE,
    backup_file::RULE,
    imported_playbook_vars::RULE,
    never_wins::RULE,
    misspelt_name::RULE,
    unrelated_default::RULE,
    secret_in_output::RULE,
];
