//! The filters of Jinja2 and `ansible.builtin`.

pub mod combinatorics;
mod dates;
pub mod dictionaries;
pub mod encodings;
mod html;
mod json;
mod layout;
pub mod lists;
mod logic;
pub mod numbers;
mod ordering;
pub mod passwords;
pub mod paths;
mod pprint;
mod regex;
pub mod selection;
mod sets;
mod sizes;
mod strings;
pub mod urls;
mod yaml;

pub use json::Json;
use playsim_engine::builtin::Function;

use crate::prelude::*;

pub const TABLES: &[Table] = &[
    combinatorics::FILTERS,
    dates::FILTERS,
    dictionaries::FILTERS,
    encodings::FILTERS,
    html::FILTERS,
    json::FILTERS,
    layout::FILTERS,
    lists::FILTERS,
    logic::FILTERS,
    numbers::FILTERS,
    ordering::FILTERS,
    passwords::FILTERS,
    paths::FILTERS,
    pprint::FILTERS,
    regex::FILTERS,
    selection::FILTERS,
    sets::FILTERS,
    sizes::FILTERS,
    strings::FILTERS,
    urls::FILTERS,
    yaml::FILTERS,
];

/// The filters whose text is not turned back into a literal. Ansible goes by these short names only.
pub const STRING_TYPE_FILTERS: &[(&str, Function)] = &[
    ("string", |context, value, args| native(strings::string(context, value, args)?)),
    ("to_json", |context, value, args| native(json::to_json(context, value, args)?)),
    ("to_nice_json", |context, value, args| native(json::to_nice_json(context, value, args)?)),
    ("to_yaml", |context, value, args| native(yaml::to_yaml(context, value, args)?)),
    ("to_nice_yaml", |context, value, args| native(yaml::to_nice_yaml(context, value, args)?)),
];

fn native(text: Value) -> Outcome {
    Ok(soft_text(&text)?.marked(Mark::Native).into())
}
