//! Ansible Vault, formats 1.1 and 1.2: AES-256 in counter mode, keyed and signed by way of PBKDF2.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use aes::Aes256;
use ctr::cipher::{KeyIvInit, StreamCipher};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::budget::{self, Rounds};
use crate::source::{Diagnostic, Location};
use crate::value::{Cause, CauseKind, Error, ErrorKind, Mark, Text, Undefined, Value};
use crate::workspace;

const MAGIC: &str = "$ANSIBLE_VAULT";
const COST: Rounds = Rounds(20_000);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VaultError {
    Damaged(&'static str),
    NoPassword,
    WrongPassword,
    /// A budget is used up, or the run is cancelled.
    Stopped(Diagnostic),
}

impl fmt::Display for VaultError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged(cause) => write!(f, "the vault text is damaged: {cause}"),
            Self::NoPassword => f.write_str("no vault password was given"),
            Self::WrongPassword => f.write_str("no vault password that was given fits"),
            Self::Stopped(reason) => f.write_str(&reason.message),
        }
    }
}

impl VaultError {
    pub fn kind(&self) -> ErrorKind {
        if matches!(self, Self::Stopped(_)) { ErrorKind::Limit } else { ErrorKind::Other }
    }
}

pub fn is_encrypted(data: &[u8]) -> bool {
    data.starts_with(MAGIC.as_bytes()) && data.is_ascii()
}

pub fn decrypt(text: &str, password: &str) -> Result<Vec<u8>, VaultError> {
    Envelope::parse(text)?.open([password.as_bytes()].into_iter())
}

/// Vault text as `ansible-vault` writes it: format 1.2 with a vault id, and 1.1 with the default one.
pub fn encrypt(plain: &[u8], password: &str, salt: &[u8], id: &str) -> String {
    budget::charge(COST.0 * 400);
    let keys = derive(password.as_bytes(), salt);
    let padding = 16 - plain.len() % 16;
    let mut data = [plain, &vec![padding as u8; padding]].concat();
    let sizes = "the keys have the sizes that the algorithms take";
    ctr::Ctr128BE::<Aes256>::new_from_slices(&keys[..32], &keys[64..]).expect(sizes).apply_keystream(&mut data);
    let signature = Hmac::<Sha256>::new_from_slice(&keys[32..64]).expect(sizes).chain_update(&data).finalize();
    let body = [salt, &signature.into_bytes(), &data].map(hex::encode).join("\n");
    let header = match id {
        "" | "default" => format!("{MAGIC};1.1;AES256\n"),
        id => format!("{MAGIC};1.2;AES256;{id}\n"),
    };
    body.as_bytes().chunks(40).fold(header, |text, line| text + &hex::encode(line) + "\n")
}

/// The passwords of a run.
#[derive(Clone, Default)]
pub struct Vault {
    /// Each with its vault id.
    pub passwords: Vec<(String, Vec<u8>)>,
    /// Whether only the password whose id a vault names is tried.
    pub match_ids: bool,
    /// Whether what cannot be decrypted is unknown, and not an error.
    pub skip: bool,
}

impl Vault {
    pub fn decrypt(&self, text: &str) -> Result<Vec<u8>, VaultError> {
        let envelope = Envelope::parse(text)?;
        if self.passwords.is_empty() {
            return Err(VaultError::NoPassword);
        }
        let named = self.passwords.iter().filter(|(id, _)| id == envelope.id);
        let others = self.passwords.iter().filter(|(id, _)| id != envelope.id && !self.match_ids);
        envelope.open(named.chain(others).map(|(_, password)| &password[..]))
    }

    /// The value of inline vault text. If it cannot be decrypted, that is an error only where it is used.
    pub fn value(&self, text: &str, location: Location, cwd: &Path) -> Value {
        let place = || location.describe(cwd);
        match self.decrypt(text) {
            Ok(plain) => Value::from(Text::new(String::from_utf8_lossy(&plain).as_ref(), Mark::Vault)).secret(),
            Err(VaultError::NoPassword | VaultError::WrongPassword) if self.skip => {
                let mut cause = Cause::at(CauseKind::Vault, format!("the vault value at {}", place()), Some(location));
                let digits: String = text.split_whitespace().collect();
                Arc::make_mut(&mut cause).digest = Some(xxhash_rust::xxh3::xxh3_64(digits.as_bytes()));
                Value::unknown(cause)
            }
            Err(cause) => {
                let (message, location) = (format!("cannot decrypt the value at {}: {cause}", place()), Some(location));
                let error = Error { kind: cause.kind(), message: message.as_str().into(), location, value: None };
                Value::Undefined(Arc::new(Undefined {
                    location,
                    deferred: Some(Arc::new(error)),
                    ..Undefined::new(message)
                }))
            }
        }
    }
}

struct Envelope<'a> {
    id: &'a str,
    salt: Vec<u8>,
    signature: Vec<u8>,
    ciphertext: Vec<u8>,
}

impl<'a> Envelope<'a> {
    fn parse(text: &'a str) -> Result<Self, VaultError> {
        let mut lines = text.lines();
        let header: Vec<_> = lines.next().unwrap_or_default().split(';').map(str::trim_end).collect();
        let id = match header[..] {
            [MAGIC, _, "AES256"] => "default",
            [MAGIC, _, "AES256", id, ..] => id,
            _ => return Err(VaultError::Damaged("its first line is not that of an AES256 vault")),
        };
        let not_hex = |_| VaultError::Damaged("it is cut short, or holds more than hexadecimal digits");
        let body = hex::decode(lines.collect::<String>()).map_err(not_hex)?;
        let parts: Result<Vec<_>, _> = body.splitn(3, |&byte| byte == b'\n').map(hex::decode).collect();
        let [salt, signature, ciphertext] =
            parts.map_err(not_hex)?.try_into().map_err(|_| VaultError::Damaged("it is cut short"))?;
        Ok(Self { id, salt, signature, ciphertext })
    }

    /// With the first password that fits.
    fn open<'p>(&self, passwords: impl Iterator<Item = &'p [u8]>) -> Result<Vec<u8>, VaultError> {
        for password in passwords {
            let keys = workspace::derived(&[b"vault", password, &self.salt], COST, || derive(password, &self.salt));
            if let Some(plain) = self.open_with(&keys.map_err(VaultError::Stopped)?) {
                return Ok(plain);
            }
        }
        Err(VaultError::WrongPassword)
    }

    fn open_with(&self, keys: &[u8]) -> Option<Vec<u8>> {
        let signer = Hmac::<Sha256>::new_from_slice(&keys[32..64]).ok()?;
        signer.chain_update(&self.ciphertext).verify_slice(&self.signature).ok()?;
        let mut plain = self.ciphertext.clone();
        ctr::Ctr128BE::<Aes256>::new_from_slices(&keys[..32], &keys[64..]).ok()?.apply_keystream(&mut plain);
        plain.truncate(plain.len().checked_sub((*plain.last()?).into())?);
        Some(plain)
    }
}

/// The cipher's key, the signature's key and the counter's start.
fn derive(password: &[u8], salt: &[u8]) -> Vec<u8> {
    // The generic function would be compiled as part of this crate, which tests do not optimise.
    let (mut keys, rounds) = (vec![0; 80], pbkdf2::Params::new(10_000).expect("the number of rounds is valid"));
    pbkdf2::pbkdf2_hmac_with_params(password, salt, pbkdf2::Algorithm::Pbkdf2Sha256, rounds, &mut keys);
    keys
}
