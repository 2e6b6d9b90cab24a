//! Everything in playsim that mirrors Ansible. This crate is internal to playsim: its API is not stable.

pub mod builtin;
pub mod dialect;
pub mod limits;
pub mod python;
pub mod source;
pub mod value;
