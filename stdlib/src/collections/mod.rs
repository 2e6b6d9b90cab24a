//! Filters, tests and lookups of collections that many projects use.

mod certificates;
mod general;
mod ip;

use playsim_engine::builtin::PluginKind;
use playsim_engine::catalog;
use playsim_engine::dialect::Dialect;

use crate::lookups::Lookups;
use crate::prelude::Table;

pub const UTILS_FILTERS: &[Table] =
    &[ip::queries::FILTERS, ip::arithmetic::FILTERS, ip::hardware::FILTERS, ip::notation::FILTERS];
pub const UTILS_TESTS: &[Table] = &[ip::predicates::TESTS];
pub const CRYPTO_FILTERS: &[Table] = &[certificates::FILTERS];
pub const GENERAL_FILTERS: &[Table] =
    &[general::dictionaries::FILTERS, general::json_query::FILTERS, general::lists::FILTERS, general::texts::FILTERS];
pub const GENERAL_LOOKUPS: &[Lookups] = &[general::lookups::LOOKUPS];

/// Whether a plugin of `ansible.utils` was in `ansible.netcommon` before.
pub fn is_in_netcommon(kind: PluginKind, name: &str, dialect: Dialect) -> bool {
    kind == PluginKind::Filter && !catalog::collection_lacks(dialect, kind, &format!("ansible.netcommon.{name}"))
}
