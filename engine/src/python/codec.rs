//! `str.encode` and `bytes.decode`, for the encodings that need no tables.

use crate::bail;
use crate::value::{Fault, Outcome};

enum Codec {
    Utf8,
    /// One byte for each character below this one.
    Narrow(char),
    /// With no byte order given, a mark says it.
    Utf16 {
        big_endian: Option<bool>,
    },
}

fn codec(name: &str) -> Outcome<Codec> {
    Ok(match name.to_lowercase().replace(['-', '_', ' '], "").as_str() {
        "utf8" | "u8" | "utf" => Codec::Utf8,
        "ascii" | "usascii" => Codec::Narrow('\u{80}'),
        "latin1" | "latin" | "l1" | "iso88591" => Codec::Narrow('\u{100}'),
        "utf16" => Codec::Utf16 { big_endian: None },
        "utf16le" => Codec::Utf16 { big_endian: Some(false) },
        "utf16be" => Codec::Utf16 { big_endian: Some(true) },
        "base64" | "hex" | "rot13" | "zlib" => bail!("{name} is not a text encoding"),
        _ => return Err(Fault::unsupported(format!("the encoding {name}"))),
    })
}

/// What an error handler puts in place of something that does not convert.
fn substitute(errors: &str, encoding: &str, replacement: char) -> Outcome<Option<char>> {
    match errors {
        "strict" => bail!("the text is not valid in the encoding {encoding}"),
        "ignore" => Ok(None),
        "replace" => Ok(Some(replacement)),
        _ => Err(Fault::unsupported(format!("text that is not valid {encoding}, kept by {errors}"))),
    }
}

pub fn encode(text: &str, encoding: &str, errors: &str) -> Outcome<Vec<u8>> {
    match codec(encoding)? {
        Codec::Utf8 => Ok(text.into()),
        Codec::Narrow(end) => {
            let narrowed = text.chars().map(|c| if c < end { Ok(Some(c)) } else { substitute(errors, encoding, '?') });
            narrowed.filter_map(Result::transpose).map(|c| Ok(c? as u8)).collect()
        }
        Codec::Utf16 { big_endian } => {
            let units = big_endian.is_none().then_some(0xfeff).into_iter().chain(text.encode_utf16());
            Ok(units.flat_map(if big_endian == Some(true) { u16::to_be_bytes } else { u16::to_le_bytes }).collect())
        }
    }
}

pub fn decode(bytes: &[u8], encoding: &str, errors: &str) -> Outcome<String> {
    let decoded: Vec<Option<char>> = match codec(encoding)? {
        Codec::Utf8 => {
            let chunks = bytes.utf8_chunks();
            chunks
                .flat_map(|chunk| chunk.valid().chars().map(Some).chain(chunk.invalid().first().map(|_| None)))
                .collect()
        }
        Codec::Narrow(end) => bytes.iter().map(|&byte| Some(char::from(byte)).filter(|&c| c < end)).collect(),
        Codec::Utf16 { big_endian } => {
            let (big_endian, bytes) = match (big_endian, bytes) {
                (None, [0xfe, 0xff, rest @ ..]) => (true, rest),
                (None, [0xff, 0xfe, rest @ ..]) => (false, rest),
                _ => (big_endian == Some(true), bytes),
            };
            let (pairs, odd) = bytes.as_chunks();
            let units = pairs.iter().copied().map(if big_endian { u16::from_be_bytes } else { u16::from_le_bytes });
            char::decode_utf16(units).map(Result::ok).chain(odd.iter().map(|_| None)).collect()
        }
    };
    let repaired =
        decoded.into_iter().map(|c| c.map_or_else(|| substitute(errors, encoding, '\u{fffd}'), |c| Ok(Some(c))));
    repaired.filter_map(Result::transpose).collect()
}
