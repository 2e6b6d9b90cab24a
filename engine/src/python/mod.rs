//! Python's semantics on [`Value`](crate::value::Value): literals, operators, methods and a few library modules.

pub mod codec;
pub mod estimate;
mod fnmatch;
pub mod format;
mod literal;
pub mod local;
pub mod methods;
mod number;
pub mod ops;
pub mod regex;
mod sequence;
mod shlex;
pub mod text;
pub mod time;

pub use fnmatch::{fnmatch, glob_literal};
pub use literal::{Literals, literal_eval, set_of, unescape};
pub use number::{float_to_int, parse_float, parse_int, to_float};
pub use sequence::{set_item, sort_by_keys, update};
pub use shlex::shlex_split;

/// Python's `str.isspace` for one character, which counts four more control characters than Unicode does.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// Python's `str.isidentifier`.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_') && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}
