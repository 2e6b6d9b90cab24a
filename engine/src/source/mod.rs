//! Files, places in them, and what is said about those places.

mod activity;
mod diagnostic;
mod file_names;
mod intern;
mod location;
mod message;
mod world;

pub use activity::{Activity, Sighting};
pub use diagnostic::{Diagnostic, Severity, Warnings, nearest};
pub use file_names::FileNames;
pub(crate) use intern::Interner;
pub use location::{FileId, Location};
pub use message::{Disclosure, Message};
pub use world::{FileKind, Metadata, Status, SystemWorld, World, normalize};
