//! A recording as a file: JSON, compressed with gzip.

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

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

/// A reader sees the old file or the whole new one, never a part.
pub fn save(recording: &Recording, path: &Path) -> Result<(), Diagnostic> {
    let write = || -> io::Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut out = BufWriter::new(GzEncoder::new(tempfile::NamedTempFile::new_in(folder)?, Compression::fast()));
        serde_json::to_writer(&mut out, &Saved { playsim_plan: FORMAT, plan: recording })?;
        out.flush()?;
        let file = out.into_inner()?.finish()?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| Diagnostic::error(format!("cannot write '{}': {error}", path.display())))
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
