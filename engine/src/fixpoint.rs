//! The one way to stand for a body that runs any number of times, or in any order.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// In the order in which they were first written.
pub type Writes<K> = IndexSet<K, FxBuildHasher>;

/// Runs `round` until it writes nothing new, and gives all that it writes.
///
/// Each round gets what the earlier ones have written, and has to take that for unknown. The last round then holds
/// for every real one. It ends because a name that is computed from an unknown is unknown too, and so is no new key.
pub fn widen<K: Hash + Eq, I: IntoIterator<Item = K>, E>(
    mut round: impl FnMut(&Writes<K>) -> Result<I, E>,
) -> Result<Writes<K>, E> {
    let mut written = Writes::default();
    loop {
        let before = written.len();
        let new = round(&written)?;
        written.extend(new);
        if written.len() == before {
            return Ok(written);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_write_that_only_a_later_round_makes_is_found() {
        let written = super::widen(|written| Ok::<_, ()>((written.len() < 3).then_some(written.len())));
        assert_eq!(Vec::from_iter(written.unwrap()), [0, 1, 2]);
    }
}
