//! Comparing two runs. Each is first reduced to a [`Recording`], which is also what `plan --out` saves.

mod align;
mod causes;
mod compare;
mod definitions;
mod outcome;
mod recorder;
mod recording;
mod revision;
mod saved;

pub use causes::Cause;
pub use compare::{Change, Comparison, Kind, Pairing, compare};
pub use outcome::Detail;
pub use recorder::{Recorder, Secrets};
pub use recording::{Place, Recording};
pub use revision::Revision;
pub use saved::{is_saved_plan, load, save};
