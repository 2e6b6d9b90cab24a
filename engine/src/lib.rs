//! Everything in playsim that mirrors Ansible. This crate is internal to playsim: its API is not stable.

pub mod assume;
pub mod bridge;
pub mod builtin;
mod candidates;
pub mod catalog;
pub mod check;
pub mod collections;
pub mod config;
pub mod dialect;
pub mod diff;
pub mod execute;
pub mod expand;
pub mod explain;
pub mod extra_vars;
mod fact_pool;
pub mod facts;
mod fixpoint;
pub mod graph;
pub mod input;
pub mod inventory;
pub mod jinja;
pub mod kv;
pub mod loader;
pub mod playbook;
mod plugin_path;
pub mod plugin_source;
pub mod python;
pub mod reuse;
pub mod simulate;
pub mod source;
pub mod standing;
pub mod value;
pub mod vars;
pub mod vault;
pub mod yaml;

pub use source::{budget, limits, stack, workspace};
