//! Password hashes in the formats of `crypt`, as passlib writes them.

use base64::Engine;
use base64::engine::{GeneralPurpose, general_purpose::NO_PAD};
use md5::{Digest, Md5};
use playsim_engine::budget::Rounds;
use playsim_engine::limits::Limit;
use playsim_engine::workspace;

use crate::prelude::*;

pub const FILTERS: Table =
    &[entry("password_hash", password_hash, "A password as `/etc/shadow` holds it. Unknown without a salt.")];

const ROUNDS: Limit = Limit { what: "rounds in a password hash", most: 10_000_000 };
const DIGITS: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scheme {
    Md5,
    Sha256,
    Sha512,
    Bcrypt,
}

struct Request {
    scheme: Scheme,
    password: String,
    salt: String,
    rounds: u32,
    ident: String,
}

fn password_hash(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [scheme, salt, _, rounds, ident] = args.bind(["hashtype", "salt", "salt_size", "rounds", "ident"])?;
    absent_if(!context.dialect().password_hash_takes_ident(), &[ident])?;
    let few = context.dialect().password_hash_has_few_rounds();
    let (scheme, salt_lengths, default_rounds) = match scheme.str_or("sha512")? {
        "md5" | "md5_crypt" => (Scheme::Md5, 1..=8, 1000),
        "sha256" | "sha256_crypt" => (Scheme::Sha256, 1..=16, if few { 5000 } else { 535_000 }),
        "sha512" | "sha512_crypt" => (Scheme::Sha512, 1..=16, if few { 5000 } else { 656_000 }),
        "blowfish" | "bcrypt" => (Scheme::Bcrypt, 22..=22, 12),
        other if context.dialect().builtins_see_undefined() && is_other_passlib_scheme(other) => {
            return Err(Fault::unsupported(format!("the password hash {other}")));
        }
        other => bail!("there is no password hash called '{other}'"),
    };
    let password = value.expect_str()?.to_owned();
    let salt = salt.if_truthy()?.ok_or_else(unknown_random)?.to_text()?.to_string();
    if !salt_lengths.contains(&salt.len()) || !salt.bytes().all(|byte| DIGITS.contains(&byte)) {
        bail!("the salt has the wrong length, or characters other than letters, digits, . and /");
    }
    let rounds = rounds.if_truthy()?.map_or(Ok(default_rounds), |rounds| {
        rounds.to_text()?.parse().map_err(|_| rounds.mismatch("a number of rounds"))
    })?;
    ROUNDS.check(if scheme == Scheme::Bcrypt { 64 << rounds.min(24) } else { rounds as usize })?;
    Request { scheme, password, salt, rounds, ident: ident.if_truthy()?.str_or("2b")?.into() }.hash().map(Value::from)
}

/// Older releases pass any name on to passlib, whose names are compounds apart from a few.
fn is_other_passlib_scheme(name: &str) -> bool {
    name.contains('_')
        || name.starts_with("mysql")
        || name.starts_with("mssql")
        || name.starts_with("oracle")
        || [
            "argon2",
            "bigcrypt",
            "crypt16",
            "fshp",
            "htdigest",
            "lmhash",
            "msdcc",
            "msdcc2",
            "nthash",
            "phpass",
            "plaintext",
            "scram",
            "scrypt",
        ]
        .contains(&name)
}

impl Request {
    /// Hashing is slow by design, and every host tends to ask for the same hash.
    fn derived(&self, derive: impl FnOnce() -> Vec<u8>) -> Outcome<Vec<u8>> {
        let Self { scheme, password, salt, rounds, ident } = self;
        // A round hashes the password up to three times, and the start hashes it once for each of its bytes.
        let blocks = password.len() / 64;
        let cost = match scheme {
            Scheme::Bcrypt => (150 << rounds).min(ROUNDS.most),
            Scheme::Md5 => 1000 * (1 + blocks),
            Scheme::Sha256 | Scheme::Sha512 => *rounds as usize * (1 + blocks) + blocks * password.len(),
        };
        let inputs = [
            b"crypt",
            &[*scheme as u8][..],
            password.as_bytes(),
            salt.as_bytes(),
            &rounds.to_le_bytes(),
            ident.as_bytes(),
        ];
        Ok(workspace::derived(&inputs, Rounds(cost), derive)?)
    }

    fn hash(&self) -> Outcome<String> {
        let Self { salt, rounds, .. } = self;
        let (password, salted) = (self.password.as_bytes(), salt.as_bytes());
        let parameters =
            || sha_crypt::Params::new(*rounds).map_err(|_| Fault::error("a password hash takes at least 1000 rounds"));
        let setting = if *rounds == 5000 { salt.clone() } else { format!("rounds={rounds}${salt}") };
        // The formats take a digest's bytes in threes, each from a third of it, in an order that rotates.
        let spread = |count: usize, turn: usize| {
            (0..count).flat_map(move |at| [0, 1, 2].map(|nth| at + count * ((nth + at * turn) % 3)))
        };
        Ok(match self.scheme {
            Scheme::Md5 => {
                let order = [0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 4, 10, 5, 11];
                format!("$1${salt}${}", encode(&self.derived(|| md5_crypt(password, salted))?, order))
            }
            Scheme::Sha256 => {
                let parameters = parameters()?;
                let digest = self.derived(|| sha_crypt::sha256_crypt(password, salted, parameters).into())?;
                format!("$5${setting}${}", encode(&digest, spread(10, 2).chain([31, 30])))
            }
            Scheme::Sha512 => {
                let parameters = parameters()?;
                let digest = self.derived(|| sha_crypt::sha512_crypt(password, salted, parameters).into())?;
                format!("$6${setting}${}", encode(&digest, spread(21, 1).chain([63])))
            }
            Scheme::Bcrypt => self.bcrypt()?,
        })
    }

    fn bcrypt(&self) -> Outcome<String> {
        let version = match self.ident.as_str() {
            "2a" => bcrypt::Version::TwoA,
            "2b" => bcrypt::Version::TwoB,
            "2y" => bcrypt::Version::TwoY,
            other => return Err(Fault::unsupported(format!("bcrypt with the ident {other}"))),
        };
        let decoder = GeneralPurpose::new(&base64::alphabet::BCRYPT, NO_PAD.with_decode_allow_trailing_bits(true));
        let salt = decoder.decode(&self.salt).ok().and_then(|salt| salt.try_into().ok());
        let hashed = self.derived(|| {
            let parts = salt.and_then(|salt| bcrypt::hash_with_salt(&self.password, self.rounds, salt).ok());
            parts.map(|parts| parts.format_for_version(version).into()).unwrap_or_default()
        })?;
        if hashed.is_empty() {
            bail!("bcrypt takes 4 to 31 rounds");
        }
        utf8(&hashed)
    }
}

fn encode(digest: &[u8], order: impl IntoIterator<Item = usize>) -> String {
    let bytes: Vec<u8> = order.into_iter().map(|at| digest[at]).collect();
    let digits = |group: &[u8]| {
        let bits = group.iter().fold(0, |bits, &byte| bits << 8 | usize::from(byte));
        (0..=group.len()).map(move |nth| char::from(DIGITS[bits >> (6 * nth) & 63]))
    };
    bytes.chunks(3).flat_map(digits).collect()
}

fn md5_crypt(password: &[u8], salt: &[u8]) -> Vec<u8> {
    let alternate = Md5::digest([password, salt, password].concat());
    let mut start = [password, b"$1$", salt].concat();
    start.extend(alternate.iter().cycle().take(password.len()));
    let bits = (0..usize::BITS).map(|shift| password.len() >> shift).take_while(|&rest| rest > 0);
    start.extend(bits.map(|rest| if rest & 1 == 1 { 0 } else { password[0] }));
    (0..1000).fold(Md5::digest(start).to_vec(), |digest, round| {
        let (first, last) = if round % 2 == 1 { (password, &digest[..]) } else { (&digest[..], password) };
        let unless_multiple = |of, part| if round % of == 0 { &[][..] } else { part };
        Md5::digest([first, unless_multiple(3, salt), unless_multiple(7, password), last].concat()).to_vec()
    })
}
