//! Everything in playsim that mirrors Ansible. This crate is internal to playsim: its API is not stable.

pub mod assume;
pub mod builtin;
pub mod catalog;
pub mod check;
pub mod collections;
pub mod config;
pub mod dialect;
pub mod execute;
pub mod expand;
pub mod explain;
pub mod extra_vars;
pub mod facts;
pub mod input;
pub mod inventory;
pub mod jinja;
pub mod kv;
pub mod limits;
pub mod loader;
pub mod playbook;
pub mod python;
pub mod simulate;
pub mod source;
pub mod value;
pub mod vars;
pub mod vault;
pub mod yaml;
