//! Long strings, in chunks that strings share. A file that differs by one line on each host then costs little more than one.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use fastcdc::v2020::FastCDC;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

/// The least, usual and most bytes of a chunk. Its end follows from the contents, so an insertion moves no later one.
const CHUNK_BYTES: [usize; 3] = [256, 1024, 4096];

/// Equal strings are cut alike, whichever pool they are in.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LongText {
    digest: u64,
    chunks: Box<[Arc<[u8]>]>,
}

impl LongText {
    /// A shorter text is not worth cutting.
    pub const LEAST_BYTES: usize = 2048;

    pub fn bytes(&self) -> Vec<u8> {
        self.chunks.concat()
    }
}

impl Hash for LongText {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

#[derive(Default)]
pub(super) struct ChunkPool(Mutex<FxHashSet<Arc<[u8]>>>);

impl ChunkPool {
    pub fn store(&self, bytes: &[u8]) -> LongText {
        let [least, usual, most] = CHUNK_BYTES;
        let cuts: Vec<_> =
            FastCDC::new(bytes, least, usual, most).map(|cut| &bytes[cut.offset..][..cut.length]).collect();
        let (digest, mut pool) = (xxhash_rust::xxh3::xxh3_64(bytes), self.0.lock());
        let shared = |chunk: &[u8]| {
            pool.get(chunk).cloned().unwrap_or_else(|| {
                let new = Arc::<[u8]>::from(chunk);
                pool.insert(new.clone());
                new
            })
        };
        LongText { digest, chunks: cuts.into_iter().map(shared).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_differ_in_one_line_share_the_rest() {
        let body: String = (0..5000).map(|n| format!("10.0.{}.{} hôte{n}\n", n / 256, n % 256)).collect();
        let (pool, text) = (ChunkPool::default(), |n: usize| format!("127.0.1.1 {}\n{body}", "w".repeat(n)));
        let stored: Vec<_> = (0..50).map(|n| pool.store(text(n).as_bytes())).collect();
        assert_eq!(stored[7].bytes(), text(7).as_bytes());
        assert!(stored[7] == ChunkPool::default().store(text(7).as_bytes()) && stored[7] != stored[8]);
        assert!(pool.0.lock().iter().map(|chunk| chunk.len()).sum::<usize>() < 3 * body.len());
    }
}
