use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Name, Value};
use crate::source::Location;

/// A variable's raw value and where it was written.
#[derive(Clone, Debug)]
pub struct Definition {
    pub value: Value,
    pub location: Location,
}

/// The variables of one source, such as a file or a `vars:` keyword, in the order written.
/// Tables are stacked and never merged, so that a shadowed definition can still be shown.
pub type VarTable = IndexMap<Name, Definition, FxBuildHasher>;
