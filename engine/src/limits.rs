//! Bounds on input, far above what real projects bring. They keep hostile input from taking all time or memory.

use crate::value::{ErrorKind, Fault, Outcome};

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// Completes "more than N ...".
    pub what: &'static str,
    pub most: usize,
}

pub const TEXT_BYTES: Limit = Limit { what: "bytes in one text", most: 64 << 20 };
pub const LIST_ITEMS: Limit = Limit { what: "items in one list", most: 4_000_000 };
pub const INTEGER_BITS: Limit = Limit { what: "bits in one integer", most: 100_000 };
pub const NESTING: Limit = Limit { what: "levels of nesting", most: 200 };

impl Limit {
    pub fn message(self) -> String {
        format!("more than {} {}, which is playsim's limit", self.most, self.what)
    }

    /// Call it before allocating.
    pub fn check(self, amount: usize) -> Outcome<()> {
        if amount > self.most { Err(Fault::of_kind(ErrorKind::Limit, self.message())) } else { Ok(()) }
    }
}
