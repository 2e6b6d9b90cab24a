//! The filters, tests and lookups of Jinja2 and Ansible. This crate is internal to playsim: its API is not stable.
