//! The filters, tests and lookups of Jinja2, Ansible and a few collections.
//! This crate is internal to playsim: its API is not stable.
//!
//! Each module starts with a table of what it defines. `docs/builtins.md` is generated from those tables.

mod collections;
mod estimates;
mod filters;
mod formats;
mod library;
mod lookups;
mod paths;
mod predicates;
mod prelude;
mod random;
#[cfg(test)]
mod reference;

pub use library::Stdlib;
