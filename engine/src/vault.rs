//! Ansible Vault, formats 1.1 and 1.2: AES-256 in counter mode, keyed and signed by way of PBKDF2.

use std::fmt;
use std::sync::LazyLock;

use aes::Aes256;
use ctr::cipher::{KeyIvInit, StreamCipher};
use hmac::{Hmac, KeyInit, Mac};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sha2::Sha256;

const MAGIC: &str = "$ANSIBLE_VAULT";

/// The cipher's key, the signature's key and the counter's start.
type Keys = [u8; 80];
type PasswordAndSalt = (Vec<u8>, Vec<u8>);

/// Deriving keys is slow by design.
static KEYS: LazyLock<Mutex<FxHashMap<PasswordAndSalt, Keys>>> = LazyLock::new(Mutex::default);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VaultError {
    Damaged(&'static str),
    NoPassword,
    WrongPassword,
}

impl fmt::Display for VaultError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged(cause) => write!(f, "the vault text is damaged: {cause}"),
            Self::NoPassword => f.write_str("no vault password was given"),
            Self::WrongPassword => f.write_str("no vault password that was given fits"),
        }
    }
}

pub fn is_encrypted(data: &[u8]) -> bool {
    data.starts_with(MAGIC.as_bytes()) && data.is_ascii()
}

pub fn decrypt(text: &str, password: &str) -> Result<Vec<u8>, VaultError> {
    Envelope::parse(text)?.open(password.as_bytes()).ok_or(VaultError::WrongPassword)
}

/// Vault text as `ansible-vault` writes it: format 1.2 with a vault id, and 1.1 with the default one.
pub fn encrypt(plain: &[u8], password: &str, salt: &[u8], id: &str) -> String {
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
        named.chain(others).find_map(|(_, password)| envelope.open(password)).ok_or(VaultError::WrongPassword)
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

    fn open(&self, password: &[u8]) -> Option<Vec<u8>> {
        let keys = derive(password, &self.salt);
        let signer = Hmac::<Sha256>::new_from_slice(&keys[32..64]).ok()?;
        signer.chain_update(&self.ciphertext).verify_slice(&self.signature).ok()?;
        let mut plain = self.ciphertext.clone();
        ctr::Ctr128BE::<Aes256>::new_from_slices(&keys[..32], &keys[64..]).ok()?.apply_keystream(&mut plain);
        plain.truncate(plain.len().checked_sub((*plain.last()?).into())?);
        Some(plain)
    }
}

fn derive(password: &[u8], salt: &[u8]) -> Keys {
    let inputs = (password.to_vec(), salt.to_vec());
    if let Some(keys) = KEYS.lock().get(&inputs) {
        return *keys;
    }
    let keys = pbkdf2::pbkdf2_hmac_array::<Sha256, 80>(password, salt, 10_000);
    KEYS.lock().insert(inputs, keys);
    keys
}
