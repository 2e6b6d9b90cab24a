//! The lookups of `ansible.builtin`, which also serve `with_*` loops.

mod files;
mod first_found;
pub mod impure;
pub mod lists;
mod sequence;
mod tables;
mod variables;

use playsim_engine::builtin::LookupFunction;

use crate::prelude::*;

pub type Lookups = Table<LookupFunction>;

pub const TABLES: &[Lookups] = &[
    files::LOOKUPS,
    first_found::LOOKUPS,
    impure::LOOKUPS,
    lists::LOOKUPS,
    sequence::LOOKUPS,
    tables::LOOKUPS,
    variables::LOOKUPS,
];

/// An option of the type `bool`, where anything that does not spell true is false.
pub fn switch(option: Option<&Value>, default: bool) -> bool {
    option.given().map_or(default, |value| value.as_ansible_bool() == Some(true))
}

/// An option of the type `int`.
pub fn whole_number(option: &Value) -> Outcome<i64> {
    let number = crate::filters::numbers::float_of(option)?.filter(|number| number.fract() == 0.0);
    option.as_int().or(number.map(|number| number as i64)).ok_or_else(|| option.mismatch("a whole number"))
}
