//! Memoization: an evaluation depends only on what it reads, so its result serves whoever would read the same.
//!
//! The host and the task are reached only through accessors that note an [`Input`] in the [`ReadLog`]. A result is kept
//! in a [`ResultTree`] under the [`Class`] of each input that was noted. To find it again, the same inputs are read again.

mod classes;
mod log;
mod tree;

pub use classes::{Class, Classes, Revision, is_same_value};
pub use log::{Input, Inputs, ReadLog};
pub use tree::{Lookup, ResultTree};
