//! The tests of Jinja2 and `ansible.builtin`.

mod comparisons;
mod files;
mod results;
mod strings;
mod types;
pub mod versions;

use crate::prelude::Table;

pub const TABLES: &[Table] =
    &[comparisons::TESTS, files::TESTS, results::TESTS, strings::TESTS, types::TESTS, versions::TESTS];
