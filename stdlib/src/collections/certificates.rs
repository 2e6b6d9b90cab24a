//! What `community.crypto` reads from a certificate.

use playsim_engine::value::Unknown;
use sha2::Digest;
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};
use x509_cert::time::Time;

use crate::filters::encodings::decode_base64;
use crate::prelude::*;

pub const FILTERS: Table = &[entry(
    "x509_certificate_info",
    certificate_info,
    "A PEM certificate's fingerprints, serial number and validity. Its other fields are unknown.",
)];

/// A dict that has more in Ansible.
fn partial(entries: Vec<(&str, Value)>, rest: &str) -> Value {
    let cause = Cause::new(CauseKind::Unsupported, format!("{rest}, which playsim does not mirror"));
    Dict::from_iter(entries).with_more(Some(Unknown::new(cause))).into()
}

fn fingerprints(data: &[u8]) -> Value {
    fn of<D: Digest>(data: &[u8]) -> Value {
        D::digest(data).iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(":").into()
    }
    let digests = vec![
        ("md5", of::<md5::Md5>(data)),
        ("sha1", of::<sha1::Sha1>(data)),
        ("sha224", of::<sha2::Sha224>(data)),
        ("sha256", of::<sha2::Sha256>(data)),
        ("sha384", of::<sha2::Sha384>(data)),
        ("sha512", of::<sha2::Sha512>(data)),
    ];
    partial(digests, "a certificate's fingerprint by a rare digest")
}

fn timestamp(time: Time) -> Value {
    time.to_date_time().to_string().replace(['-', ':', 'T'], "").into()
}

fn certificate_info(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    args.bind(["name_encoding"])?;
    let bad = || Fault::error("the text is not a certificate in PEM format");
    let body =
        value.expect_str()?.split("-----BEGIN CERTIFICATE-----").nth(1).and_then(|rest| rest.split_once("-----END"));
    let der = decode_base64(body.ok_or_else(bad)?.0.bytes())?;
    let certificate =
        Certificate::from_der(&der).map_err(|_| Fault::unsupported("a certificate that is not strict DER"))?;
    let signed = certificate.tbs_certificate();
    let fields = vec![
        ("fingerprints", fingerprints(&der)),
        ("public_key_fingerprints", fingerprints(&signed.subject_public_key_info().to_der().map_err(|_| bad())?)),
        ("serial_number", num_bigint::BigInt::from_signed_bytes_be(signed.serial_number().as_bytes()).into()),
        ("version", Value::Int(signed.version() as i64 + 1)),
        ("not_before", timestamp(signed.validity().not_before)),
        ("not_after", timestamp(signed.validity().not_after)),
        ("expired", Value::one_of(&Cause::new(CauseKind::Clock, "the clock"), [true.into(), false.into()])),
    ];
    Ok(partial(fields, "a certificate's names, key and extensions"))
}
