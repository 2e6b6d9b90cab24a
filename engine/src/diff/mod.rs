//! Comparing two runs. Each is first reduced to a [`Recording`], which is also what `plan --out` saves.

mod align;
mod causes;
mod compare;
mod converter;
mod data;
mod data_json;
mod definitions;
mod differences;
mod long_text;
mod recorder;
mod recording;
mod revision;
mod saved;
mod values;

pub use causes::Cause;
pub use compare::{Change, Comparison, Kind, Pairing, compare};
pub use converter::Secrets;
pub use data::Data;
pub use differences::Detail;
pub use recorder::Recorder;
pub use recording::{FileLine, Recording};
pub use revision::Revision;
pub use saved::{is_saved_plan, load, save};
