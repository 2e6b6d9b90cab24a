//! Valid samples with random edits, which reach further into a parser than random text does.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// What means something to one parser or another, and what has tripped parsers before.
const PIECES: &[&str] = &[
    "",
    "'",
    "\"",
    "\\",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ":",
    ",",
    "=",
    "#",
    ";",
    "%",
    "*",
    "&",
    "!",
    "?",
    "-",
    "+",
    ".",
    "|",
    "$",
    "^",
    "~",
    "<",
    ">",
    "_",
    "/",
    " ",
    "\t",
    "\n",
    "\r",
    "\0",
    "0",
    "-1",
    "x",
    "e",
    "\\u",
    "\\x",
    "\\N",
    "{{",
    "}}",
    "{%",
    "%}",
    "é",
    "ß",
    "٣",
    "²",
    "😀",
    "\u{a0}",
    "\u{85}",
    "\u{2028}",
    "\u{feff}",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "99999999999999999999",
    "1e999",
];

fn edited((sample, edits): (String, Vec<(Index, usize, &str)>)) -> String {
    let mut characters: Vec<char> = sample.chars().collect();
    for (at, removed, piece) in edits {
        let start = at.index(characters.len() + 1);
        characters.splice(start..(start + removed).min(characters.len()), piece.chars());
    }
    characters.into_iter().collect()
}

pub fn damaged(samples: impl Strategy<Value: Into<String>>) -> impl Strategy<Value = String> {
    let removed = prop_oneof![10 => 0..2_usize, 3 => 2..8_usize, 1 => Just(10_000)];
    (samples.prop_map(Into::into), vec((any::<Index>(), removed, select(PIECES)), 0..4)).prop_map(edited)
}
