//! Filters, tests and lookups of collections that many projects use.

use playsim_engine::builtin::PluginKind;

use crate::lookups::Lookups;
use crate::prelude::Table;

pub const UTILS_FILTERS: &[Table] = &[];
pub const UTILS_TESTS: &[Table] = &[];
pub const CRYPTO_FILTERS: &[Table] = &[];
pub const GENERAL_FILTERS: &[Table] = &[];
pub const GENERAL_LOOKUPS: &[Lookups] = &[];

pub fn was_in_netcommon(kind: PluginKind, _name: &str) -> bool {
    kind == PluginKind::Filter
}
