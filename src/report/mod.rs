//! What is printed.

pub mod diagnostic;
