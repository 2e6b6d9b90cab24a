//! A recording as a file: JSON, compressed with gzip.

use std::io::{self, BufReader, BufWriter, Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::recording::{Format, Recording};
use crate::limits;
use crate::source::{Diagnostic, World};

#[derive(Serialize, Deserialize)]
struct Saved<T> {
    playsim_plan: u32,
    plan: T,
}

pub fn save(recording: &Recording, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::new(GzEncoder::new(out, Compression::fast()));
    serde_json::to_writer(&mut out, &Saved { playsim_plan: recording.format as u32, plan: recording })?;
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
    let stored = world.read(&world.absolute(world.cwd(), name)).map_err(|error| refuse(&error))?;
    // Unpacking is far quicker than parsing, so a file that is too large is refused first.
    let most = limits::SAVED_PLAN_BYTES.most as u64;
    let size = io::copy(&mut GzDecoder::new(stored.as_slice()).take(most + 1), &mut io::sink());
    if size.map_err(|error| damaged(&error))? > most {
        return Err(refuse(&limits::SAVED_PLAN_BYTES.message()));
    }
    let parsed = parse::<Recording>(&stored);
    as_text::POOL.take();
    // A later format need not have the fields of this one.
    let number = match &parsed {
        Ok(saved) => saved.playsim_plan,
        Err(_) => parse::<IgnoredAny>(&stored).map_or(Format::default() as u32, |saved| saved.playsim_plan),
    };
    match (parsed, [Format::One, Format::Two].into_iter().find(|format| *format as u32 == number)) {
        (_, None) => Err(refuse(&format!("it has format {number}, which a later playsim writes"))),
        (Ok(saved), Some(format)) if saved.plan.is_consistent() => Ok(Recording { format, ..saved.plan }),
        (Err(error), _) => Err(damaged(&error)),
        (Ok(_), _) => Err(damaged(&"its parts do not fit together")),
    }
}

/// As it is unpacked, since the text can be far larger than the recording.
fn parse<T: DeserializeOwned>(stored: &[u8]) -> serde_json::Result<Saved<T>> {
    serde_json::from_reader(BufReader::new(GzDecoder::new(stored)))
}

/// A saved outcome has its values as JSON inside a string.
pub(super) mod as_text {
    use std::cell::RefCell;

    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    use crate::diff::data::Data;
    use crate::diff::long_text::ChunkPool;
    use crate::diff::values::Values;

    thread_local! {
        /// That of the plan which is being read. A derived `Deserialize` cannot hand it down.
        pub(super) static POOL: RefCell<ChunkPool> = RefCell::default();
    }

    pub fn serialize<S: Serializer>(values: &Values, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&serde_json::to_string(&values.to_data(None)).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Values, D::Error> {
        let text = String::deserialize(from)?;
        Ok(Values::from_data(&POOL.with_borrow(|pool| Data::from_json(&text, pool)).map_err(de::Error::custom)?))
    }
}
