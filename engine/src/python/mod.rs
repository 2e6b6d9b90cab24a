//! Python's semantics on [`Value`](crate::value::Value): literals, operators, methods and a few library modules.

mod fnmatch;
mod literal;
mod number;
pub mod regex;
mod shlex;

pub use fnmatch::fnmatch;
pub use literal::{literal_eval, set_of};
pub use number::{parse_float, parse_int};
pub use shlex::shlex_split;

/// Python's `str.isspace` for one character, which counts four more control characters than Unicode does.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// Python's `str.isidentifier`.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_') && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}
