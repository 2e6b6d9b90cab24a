//! Filters that encode, digest and encrypt text.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use playsim_engine::vault;
use python::codec;
use sha2::Digest;
use uuid::Uuid;

use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("b64encode", b64encode, "The text in Base64."),
    entry("b64decode", b64decode, "The text that Base64 spells."),
    entry("hash", hash, "A digest in hexadecimal, SHA-1 unless another is named."),
    entry("md5", |_, value, args| no_arguments(args).and_then(|()| digest::<md5::Md5>(value)), "The MD5 digest."),
    entry(
        "sha1 checksum",
        |_, value, args| no_arguments(args).and_then(|()| digest::<sha1::Sha1>(value)),
        "The SHA-1 digest.",
    ),
    entry("to_uuid", to_uuid, "The version 5 UUID of a name."),
    entry("vault", encrypt, "The text as a vault. Unknown without a salt."),
    entry("unvault", decrypt, "The text inside a vault."),
];

const ANSIBLE_NAMESPACE: Uuid = uuid::uuid!("361e6d51-faec-444a-9079-341386da8e2e");

fn base64_options<'a>(context: &dyn Context, args: Args<'a>) -> Outcome<(&'a str, bool)> {
    let [encoding, urlsafe] = args.bind(["encoding", "urlsafe"])?;
    absent_if(!context.dialect().has_urlsafe_base64(), &[urlsafe])?;
    Ok((encoding.str_or("utf-8")?, urlsafe.flag_or(false)?))
}

fn b64encode(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (encoding, urlsafe) = base64_options(context, args)?;
    let bytes = if let Value::Bytes(bytes) = value {
        bytes.to_vec()
    } else {
        codec::encode(&value.to_text()?, encoding, "strict")?
    };
    Ok(if urlsafe { BASE64_URL_SAFE.encode(bytes) } else { BASE64_STANDARD.encode(bytes) }.into())
}

/// Python's lenient reading: foreign characters are skipped, and the first full padding ends the data.
pub fn decode_base64(encoded: impl IntoIterator<Item = u8>) -> Outcome<Vec<u8>> {
    let (mut digits, mut padding) = (Vec::new(), 0);
    for byte in encoded {
        if byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/' {
            digits.push(byte);
            padding = 0;
        } else if byte == b'=' && digits.len() % 4 >= 2 {
            padding += 1;
            if (digits.len() + padding).is_multiple_of(4) {
                break;
            }
        }
    }
    let config = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireNone);
    let decoded = GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(&digits).ok();
    decoded
        .filter(|_| (digits.len() + padding).is_multiple_of(4))
        .ok_or_else(|| Fault::error("the Base64 text is cut short"))
}

fn b64decode(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (encoding, urlsafe) = base64_options(context, args)?;
    let standard = |byte| match byte {
        b'-' if urlsafe => b'+',
        b'_' if urlsafe => b'/',
        other => other,
    };
    let bytes = decode_base64(encoded_bytes(value)?.into_iter().map(standard))?;
    Ok(codec::decode(&bytes, encoding, "surrogateescape")?.into())
}

fn digest<D: Digest>(value: &Value) -> Outcome {
    Ok(hex::encode(D::digest(encoded_bytes(value)?)).into())
}

fn hash(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let name = args.bind(["hashtype"])?[0].map_or(Some("sha1"), Value::as_str).unwrap_or("");
    match name.to_lowercase().replace("sha-", "sha").replace('-', "_").as_str() {
        "md5" => digest::<md5::Md5>(value),
        "sha1" => digest::<sha1::Sha1>(value),
        "sha224" => digest::<sha2::Sha224>(value),
        "sha256" => digest::<sha2::Sha256>(value),
        "sha384" => digest::<sha2::Sha384>(value),
        "sha512" => digest::<sha2::Sha512>(value),
        "sha512_224" => digest::<sha2::Sha512_224>(value),
        "sha512_256" => digest::<sha2::Sha512_256>(value),
        "sha3_224" => digest::<sha3::Sha3_224>(value),
        "sha3_256" => digest::<sha3::Sha3_256>(value),
        "sha3_384" => digest::<sha3::Sha3_384>(value),
        "sha3_512" => digest::<sha3::Sha3_512>(value),
        "blake2b" | "blake2b512" => digest::<blake2::Blake2b512>(value),
        "blake2s" | "blake2s256" => digest::<blake2::Blake2s256>(value),
        "md4" | "md5_sha1" | "mdc2" | "ripemd160" | "sm3" | "whirlpool" => {
            Err(Fault::unsupported(format!("the digest {name}")))
        }
        _ if context.dialect().hash_ignores_bad_algorithm() => Ok(Value::None),
        _ => bail!("there is no digest called '{name}'"),
    }
}

fn to_uuid(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [namespace] = args.bind(["namespace"])?;
    absent_if(!context.dialect().to_uuid_takes_namespace(), &[namespace])?;
    let namespace = namespace.map_or(Ok(ANSIBLE_NAMESPACE), |given| {
        Uuid::parse_str(given.expect_str()?).map_err(|_| given.mismatch("a UUID"))
    })?;
    Ok(Uuid::new_v5(&namespace, &encoded_bytes(value)?).to_string().into())
}

fn vault_id(context: &dyn Context) -> &'static str {
    if context.dialect().vault_filters_spell_vault_id() { "vault_id" } else { "vaultid" }
}

fn encrypt(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [secret, salt, id, wrapped] = args.bind(["secret", "salt", vault_id(context), "wrap_object"])?;
    let (plain, secret) = (value.expect_str()?, secret.required("secret")?.expect_str()?);
    if wrapped.flag_or(false)? {
        return Err(Fault::unsupported("the vault filter with wrap_object"));
    }
    let salt = encoded_bytes(salt.given().ok_or_else(unknown_random)?)?;
    if salt.is_empty() || vault::is_encrypted(plain.as_bytes()) {
        bail!("the salt is empty, or the text is a vault already");
    }
    Ok(vault::encrypt(
        plain.as_bytes(),
        secret,
        &salt,
        id.map_or(Ok("filter_default"), |id| Some(id).given().str_or(""))?,
    )
    .into())
}

fn decrypt(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [secret, _] = args.bind(["secret", vault_id(context)])?;
    let (text, secret) = (value.expect_str()?, secret.required("secret")?.expect_str()?);
    if !vault::is_encrypted(text.as_bytes()) {
        return Ok(value.clone());
    }
    Ok(utf8(&context.decrypt(text, Some(secret))?)?.into())
}
