//! What the source of a module or plugin proves, without running it. Whatever has another shape proves nothing.

mod facts;
mod syntax;

pub use facts::{ModuleSource, read_module};
