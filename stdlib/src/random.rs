//! Python's `random.Random`, so that a seed gives the same draws.

use num_bigint::{BigInt, BigUint};
use num_traits::{ToPrimitive, Zero};
use rand_mt::Mt;
use sha2::{Digest, Sha512};

use crate::prelude::*;

/// Without a seed, only a draw from one option is known.
pub struct Random(Option<Box<Mt>>);

impl Random {
    pub fn new(seed: Option<&Value>) -> Outcome<Self> {
        let key = match seed {
            None | Some(Value::None) => return Ok(Self(None)),
            Some(seed @ (Value::Str(_) | Value::Bytes(_))) => {
                let bytes = encoded_bytes(seed)?;
                BigUint::from_bytes_be(&[&bytes[..], &Sha512::digest(&bytes)].concat())
            }
            Some(&Value::Float(number)) if number.fract() == 0.0 && (0.0..1e18).contains(&number) => {
                (number as u64).into()
            }
            Some(Value::Date(_) | Value::DateTime(_) | Value::TimeDelta(_) | Value::List(_)) => {
                return Err(Fault::unsupported("a time or a sequence as a seed, which an old Python hashes"));
            }
            Some(Value::Float(_)) => return Err(Fault::unsupported("a fraction as a seed")),
            Some(seed) => {
                seed.as_big_int().ok_or_else(|| seed.mismatch("a string or a number as the seed"))?.into_parts().1
            }
        };
        let words = if key.is_zero() { vec![0] } else { key.to_u32_digits() };
        Ok(Self(Some(Box::new(Mt::new_with_key(words)))))
    }

    /// A number from zero up to `end`, which is positive and left out.
    pub fn below(&mut self, end: &BigUint) -> Outcome<BigInt> {
        let Some(twister) = &mut self.0 else {
            return if end.bits() == 1 { Ok(BigInt::ZERO) } else { Err(unknown_random()) };
        };
        loop {
            let word = |from: u64| twister.next_u32() >> (from + 32).saturating_sub(end.bits());
            let drawn = BigUint::new((0..end.bits()).step_by(32).map(word).collect());
            if drawn < *end {
                return Ok(drawn.into());
            }
        }
    }

    pub fn index(&mut self, length: usize) -> Outcome<usize> {
        if length == 0 {
            bail!("there is nothing to choose from");
        }
        Ok(self.below(&length.into())?.to_usize().unwrap_or_default())
    }
}
