//! Variables: where they are kept, and the one function that resolves a name through all levels.

mod assignments;
mod cache;
mod columns;
mod connection;
mod facts;
mod files;
mod lanes;
mod level;
mod magic;
mod membership;
mod path;
mod play;
mod race;
mod resolution;
mod resolve;
mod roster;
mod running;
mod scope;
mod sharing;
mod sources;
mod stage;
mod store;
mod wildcard;
mod written;

pub use assignments::{Assignment, Made, MadeBy};
pub use cache::ResolutionCache;
pub use columns::{Basis, Columns};
pub use connection::{Delegate, Phase};
pub use facts::{FactLayer, FactSource, OpenFacts};
pub use lanes::Lanes;
pub use level::Level;
pub use membership::DoubtfulGroup;
pub use path::{PathCondition, Region, RegionKind};
pub use play::{FileLayer, PlayVars};
pub use race::Race;
pub use resolve::{Found, merged};
pub use roster::{HostList, Roster};
pub use running::{EarlierConnection, Running, RunningFacts};
pub use scope::HostScope;
pub use sharing::Transition;
pub use stage::{Stage, Volatile};
pub use store::{Holder, Store};
pub use wildcard::Wildcard;
pub use written::{Written, WrittenFiles};

pub use crate::value::is_password_name;
