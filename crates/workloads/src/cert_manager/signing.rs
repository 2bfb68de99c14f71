//! From the spec of a Certificate to PEM.

use std::time::Duration;

use jiff::Timestamp;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, Error, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, PKCS_ECDSA_P256_SHA256, SanType, date_time_ymd,
};
use shakedown_objects::Value;

use super::kinds::pem_in;

/// A key pair that signs, and the root that it leads to.
pub(super) struct Authority {
    issuer: Issuer<'static, KeyPair>,
    certificate: String,
    root: String,
}

impl Authority {
    pub fn in_secret(secret: &Value) -> Result<Authority, Error> {
        let [certificate, key] = ["tls.crt", "tls.key"].map(|key| pem_in(secret, key).unwrap_or_default());
        let issuer = Issuer::from_ca_cert_pem(&certificate, KeyPair::from_pem(&key)?)?;
        Ok(Authority { issuer, root: pem_in(secret, "ca.crt").unwrap_or(certificate.clone()), certificate })
    }
}

/// Gives `tls.crt`, `tls.key` and `ca.crt`. With no authority it signs itself.
pub(super) fn sign(
    spec: &Value,
    lifetime: [Timestamp; 2],
    by: Option<&Authority>,
) -> Result<[String; 3], Error> {
    let names = spec["dnsNames"].texts().chain(spec["ipAddresses"].texts());
    let mut wanted = CertificateParams::new(Vec::from_iter(names.map(String::from)))?;
    for uri in spec["uris"].texts() {
        wanted.subject_alt_names.push(SanType::URI(uri.try_into()?));
    }
    // A certificate with an empty subject could not name itself as its issuer.
    let name = spec["commonName"].as_str().unwrap_or(spec["secretName"].text());
    wanted.distinguished_name.push(DnType::CommonName, name);
    for organization in spec.at("subject.organizations").texts() {
        wanted.distinguished_name.push(DnType::OrganizationName, organization);
    }
    [wanted.not_before, wanted.not_after] =
        lifetime.map(|time| date_time_ymd(1970, 1, 1) + Duration::from_secs(time.as_second().unsigned_abs()));
    wanted.key_usages = vec![KeyUsagePurpose::DigitalSignature, KeyUsagePurpose::KeyEncipherment];
    if spec["isCA"].is_true() {
        wanted.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        wanted.key_usages.push(KeyUsagePurpose::KeyCertSign);
    }
    wanted.extended_key_usages.extend(spec["usages"].texts().filter_map(|usage| match usage {
        "server auth" => Some(ExtendedKeyUsagePurpose::ServerAuth),
        "client auth" => Some(ExtendedKeyUsagePurpose::ClientAuth),
        _ => None,
    }));
    wanted.use_authority_key_identifier_extension = by.is_some();

    let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
    let Some(Authority { issuer, certificate, root }) = by else {
        let own = wanted.self_signed(&key)?.pem();
        return Ok([own.clone(), key.serialize_pem(), own]);
    };
    let intermediate = if certificate == root { "" } else { certificate };
    Ok([wanted.signed_by(&key, issuer)?.pem() + intermediate, key.serialize_pem(), root.clone()])
}
