//! A recording as a file: JSON, compressed with gzip.

use std::io::{self, BufWriter, Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use playsim_engine::limits;
use playsim_engine::source::{Diagnostic, World};
use serde::{Deserialize, Serialize};

use super::recording::Recording;

/// Every later release has to open files of this version.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Saved<T> {
    playsim_plan: u32,
    plan: T,
}

pub fn save(recording: &Recording, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::new(GzEncoder::new(out, Compression::fast()));
    serde_json::to_writer(&mut out, &Saved { playsim_plan: FORMAT, plan: recording })?;
    out.into_inner().map_err(io::IntoInnerError::into_error)?.finish().map(drop)
}

/// Whether it starts as [`save`] starts a plan of any format.
pub fn is_saved_plan(stored: impl Read) -> bool {
    const START: &[u8] = br#"{"playsim_plan":"#;
    let mut start = [0; START.len()];
    GzDecoder::new(stored).read_exact(&mut start).is_ok() && start == START
}

pub fn load(name: &str, world: &dyn World) -> Result<Recording, Diagnostic> {
    let refuse =
        |cause: &dyn std::fmt::Display| Diagnostic::error(format!("cannot read the saved plan '{name}': {cause}"));
    let damaged =
        |cause: &dyn std::fmt::Display| refuse(cause).help("it is damaged, or `playsim plan --out` did not write it");
    let (stored, mut text) =
        (world.read(&world.absolute(world.cwd(), name)).map_err(|error| refuse(&error))?, Vec::new());
    GzDecoder::new(stored.as_slice())
        .take(limits::SAVED_PLAN_BYTES.most as u64 + 1)
        .read_to_end(&mut text)
        .map_err(|error| damaged(&error))?;
    if text.len() > limits::SAVED_PLAN_BYTES.most {
        return Err(refuse(&limits::SAVED_PLAN_BYTES.message()));
    }
    let saved: Saved<&serde_json::value::RawValue> = serde_json::from_slice(&text).map_err(|error| damaged(&error))?;
    if saved.playsim_plan != FORMAT {
        return Err(refuse(&format!("it has format {}, which a later playsim writes", saved.playsim_plan)));
    }
    let recording: Recording = serde_json::from_str(saved.plan.get()).map_err(|error| damaged(&error))?;
    if recording.is_consistent() { Ok(recording) } else { Err(damaged(&"its parts do not fit together")) }
}
