//! The names of variables, keys and options whose values are secrets although they are not encrypted.

use ecow::EcoString;
use parking_lot::RwLock;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::python::fnmatch;
use crate::value::{Contents, Dict, Value, VarTable};

/// A name that ends in one of these is a secret's, even as a part of its last word: `dbpassword`.
const ENDINGS: [&str; 12] = [
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "authkey",
    "privkey",
    "privatekey",
    "secretkey",
    "presharedkey",
];
const LAST_WORDS: [&str; 6] = ["pass", "secrets", "psk", "pw", "rootpw", "bindpw"];
/// Before `key` or `keys`.
const KINDS_OF_KEY: [&str; 8] = ["private", "secret", "api", "auth", "encryption", "master", "preshared", "shared"];
/// They say how a secret is written, so the word before them counts as the last.
const FORMS: [&str; 10] = ["hash", "hashed", "plain", "b64", "base64", "base", "value", "content", "pem", "encrypted"];
/// Options and settings that end like a secret and are none.
const LOOKALIKES: [&str; 9] = [
    "update_password",
    "getent_passwd",
    "proxy_pass",
    "fastcgi_pass",
    "uwsgi_pass",
    "first_pass",
    "existing_secret",
    "image_pull_secret",
    "image_pull_secrets",
];

#[derive(Default)]
pub struct SecretNames {
    /// The project's own, as globs in lower case.
    globs: Vec<String>,
    /// The options that the argument specs of roles mark `no_log`.
    declared: RwLock<FxHashSet<EcoString>>,
}

/// The words of `snake_case`, `kebab-case`, `dotted.names` and `camelCase`, last first.
fn words_from_the_end(name: &str) -> SmallVec<[&str; 6]> {
    let (mut words, mut end, bytes) = (SmallVec::new(), name.len(), name.as_bytes());
    for at in (0..bytes.len()).rev() {
        let is_sign = matches!(bytes[at], b'_' | b'-' | b'.' | b' ');
        if is_sign || at == 0 || (bytes[at].is_ascii_uppercase() && bytes[at - 1].is_ascii_lowercase()) {
            words.extend(Some(&name[at + usize::from(is_sign)..end]).filter(|word| !word.is_empty()));
            end = at;
        }
    }
    words
}

fn is_usual_name(name: &str) -> bool {
    let is_among = |word: &str, list: &[&str]| list.iter().any(|known| word.eq_ignore_ascii_case(known));
    let all = words_from_the_end(name);
    let words = &all[all.iter().take_while(|word| is_among(word, &FORMS)).count()..];
    let ends_in = |word: &str, ending: &str| {
        word.len()
            .checked_sub(ending.len())
            .is_some_and(|at| word.as_bytes()[at..].eq_ignore_ascii_case(ending.as_bytes()))
    };
    let names_one = match words {
        [key, access, secret, ..] if is_among(key, &["key"]) && is_among(access, &["access"]) => {
            is_among(secret, &["secret"])
        }
        [key, kind, ..] if is_among(key, &["key", "keys"]) => is_among(kind, &KINDS_OF_KEY),
        [last, ..] => is_among(last, &LAST_WORDS) || ENDINGS.iter().any(|ending| ends_in(last, ending)),
        [] => false,
    };
    let is_spelt = |other: &&str| {
        let mut own = words.iter();
        other.rsplit('_').all(|word| own.next().is_some_and(|own| own.eq_ignore_ascii_case(word)))
    };
    names_one && !LOOKALIKES.iter().any(is_spelt)
}

/// A switch such as `require_password: true` is no secret, whatever its name.
pub fn can_be_secret(value: &Value) -> bool {
    !matches!(value, Value::Bool(_) | Value::None) && value.as_str() != Some("") && !value.holds(Contents::VIEW)
}

/// Marked as a secret, if it can be one.
pub fn as_secret(value: &Value) -> Value {
    if can_be_secret(value) { value.clone().secret() } else { value.clone() }
}

impl SecretNames {
    pub fn new(globs: &[String]) -> Self {
        Self { globs: globs.iter().map(|glob| glob.to_lowercase()).collect(), declared: RwLock::default() }
    }

    pub fn has(&self, name: &str) -> bool {
        is_usual_name(name)
            || (!self.globs.is_empty() && self.globs.iter().any(|glob| fnmatch(glob, &name.to_lowercase())))
            || self.declared.read().contains(name)
    }

    /// Adds the options of an argument spec that have `no_log`, on themselves or on an option inside them.
    pub fn declare(&self, options: &Value) {
        fn is_quiet(option: &Value) -> bool {
            let mut inner =
                option.get("options").and_then(Value::as_dict).into_iter().flat_map(|all| all.known().values());
            option.get("no_log").and_then(Value::as_ansible_bool) == Some(true) || inner.any(is_quiet)
        }
        let options = options.revealed();
        for (name, option) in options.as_dict().into_iter().flat_map(Dict::known).filter(|(_, one)| is_quiet(one)) {
            let aliases = option.get("aliases").and_then(Value::as_list).into_iter().flat_map(|list| list.members());
            self.declared.write().extend(aliases.chain([name]).filter_map(Value::as_str).map(EcoString::from));
        }
    }

    /// With what stands under such a key marked as a secret, at any depth.
    pub fn marked(&self, value: Value) -> Value {
        self.with_marks(&value).unwrap_or(value)
    }

    /// The variables' own names are looked at when they are read.
    pub fn marked_table(&self, mut table: VarTable) -> VarTable {
        table.values_mut().for_each(|definition| definition.value = self.marked(std::mem::take(&mut definition.value)));
        table
    }

    /// `None` if there is nothing to mark, so that the value stays shared.
    fn with_marks(&self, value: &Value) -> Option<Value> {
        let changed: Vec<(usize, Value)> = match value {
            Value::List(list) => {
                list.members().iter().enumerate().filter_map(|(at, item)| Some((at, self.with_marks(item)?))).collect()
            }
            Value::Dict(dict) => {
                let mark = |(at, (key, item)): (usize, (&Value, &Value))| match key.as_str() {
                    _ if matches!(item, Value::Secret(_)) => None,
                    Some(key) if can_be_secret(item) && self.has(key) => Some((at, item.clone().secret())),
                    _ => Some((at, self.with_marks(item)?)),
                };
                dict.known().iter().enumerate().filter_map(mark).collect()
            }
            _ => return None,
        };
        let (mut changed, mut positions) = (changed.into_iter().peekable(), 0..);
        changed.peek()?;
        Some(value.map_children(|item| {
            let position = positions.next();
            changed.next_if(|(at, _)| Some(*at) == position).map_or_else(|| item.clone(), |(_, marked)| marked)
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_known_by_the_end_of_its_name() {
        let names = SecretNames::new(&["*_DSN".into()]);
        let secrets = "password adminPassword DB_PASSWORD dbpassword db-pass password_hash api_token clientSecret \
            private_key tls.privateKey aws_secret_access_key secret_key_base apiKey wifi_psk sentry_dsn";
        let others = "password_file token_ttl public_key ssh_key key private_key_file access_key bypass server_tokens \
            update_password nginx_proxy_pass imagePullSecrets secret_name hash é_é _";
        assert_eq!(secrets.split(' ').filter(|name| !names.has(name)).collect::<Vec<_>>(), [""; 0]);
        assert_eq!(others.split(' ').filter(|name| names.has(name)).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn only_the_members_with_such_a_key_are_marked() {
        let value = |text| crate::yaml::from_yaml(text).unwrap();
        let marked = SecretNames::default().marked(value("[1, {name: a, db: {password: b, use_token: true}}]"));
        assert_eq!(marked.to_string(), "[1, {'name': 'a', 'db': {'password': ********, 'use_token': True}}]");
        let plain = value("[{name: a}]");
        assert_eq!(SecretNames::default().marked(plain.clone()).address(), plain.address());
    }
}
