//! Variables: where they are kept, and the one function that resolves a name through all levels.

mod assignments;
mod columns;
mod connection;
mod facts;
mod files;
mod guard;
mod level;
mod magic;
mod membership;
mod play;
mod remembered;
mod resolve;
mod scope;
mod sites;
mod sources;
mod stage;
mod store;

pub use assignments::{Assignment, Made};
pub use columns::{Basis, Columns, Lanes};
pub use connection::Delegate;
pub use facts::{FactLayer, FactSource, OpenFacts};
pub use guard::{Guard, Guards};
pub use level::Level;
pub use membership::DoubtfulMember;
pub use play::{FileLayer, PlayVars};
pub use resolve::{Found, is_password_name, merged};
pub use scope::HostScope;
pub use sites::{ColumnId, Sites};
pub use stage::{Stage, Volatile};
pub use store::Store;
