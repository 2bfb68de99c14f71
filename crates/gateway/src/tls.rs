//! The certificates that a gateway serves with, and those that it accepts.

use std::io;
use std::sync::{Arc, LazyLock};

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::kx_group;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{RootCertStore, ServerConfig};
use rustls_pki_types::pem::PemObject;
use rustls_pki_types::{CertificateDer, PrivateKeyDer};

/// A certificate for loopback, its key, and the authority that signed it, in PEM.
pub struct Identity {
    pub authority: String,
    pub certificate: String,
    pub key: String,
}

/// Made on first use, for all the gateways of a process that bring none of their own.
pub(crate) static SHARED: LazyLock<Identity> = LazyLock::new(Identity::generate);

/// The certificate that those gateways' clients must trust.
pub fn authority_pem() -> &'static str {
    &SHARED.authority
}

impl Identity {
    pub fn generate() -> Self {
        Identity::for_names("shakedown", Vec::new()).expect("certificates with fixed contents can be made")
    }

    /// Valid for loopback and for `names`, and signed by an authority of its own.
    pub fn for_names(holder: &str, names: Vec<String>) -> io::Result<Identity> {
        let loopback = ["localhost", "127.0.0.1", "::1"].map(String::from);
        Identity::sign(
            holder,
            loopback.into_iter().chain(names).collect(),
            ExtendedKeyUsagePurpose::ServerAuth,
        )
        .map_err(|cause| io::Error::other(format!("cannot make a certificate: {cause}")))
    }

    /// For a client, with an authority of its own.
    pub fn of_a_client(holder: &str) -> Self {
        Identity::sign(holder, Vec::new(), ExtendedKeyUsagePurpose::ClientAuth)
            .expect("certificates with fixed contents can be made")
    }

    fn sign(
        holder: &str,
        names: Vec<String>,
        purpose: ExtendedKeyUsagePurpose,
    ) -> Result<Identity, rcgen::Error> {
        // The default is P-384, which would be a fifth of all the work in a short run.
        let new_key = || KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256);
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, format!("{holder} authority"));
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
        let authority_key = new_key()?;
        let authority_pem = authority.self_signed(&authority_key)?.pem();

        let mut serving = CertificateParams::new(names)?;
        serving.distinguished_name.push(DnType::CommonName, holder);
        serving.extended_key_usages = vec![purpose];
        // Python 3.13 and later refuse a certificate without it.
        serving.use_authority_key_identifier_extension = true;
        let key = new_key()?;
        let certificate = serving.signed_by(&key, &Issuer::new(authority, authority_key))?.pem();
        Ok(Identity { authority: authority_pem, certificate, key: key.serialize_pem() })
    }

    pub(crate) fn server_config(&self, client_authorities: Option<&[u8]>) -> io::Result<Arc<ServerConfig>> {
        server_config(self.certificate.as_bytes(), self.key.as_bytes(), client_authorities)
    }
}

pub(crate) fn server_config(
    certificate: &[u8],
    key: &[u8],
    client_authorities: Option<&[u8]>,
) -> io::Result<Arc<ServerConfig>> {
    let unusable = |part: &str, cause: &dyn std::error::Error| {
        io::Error::other(format!("the serving {part} is not usable: {cause}"))
    };
    let verifier = client_authorities.map_or(Ok(WebPkiClientVerifier::no_client_auth()), client_verifier);
    let verifier = verifier
        .map_err(|cause| io::Error::other(format!("the client authorities are not usable: {cause}")))?;
    let chain = CertificateDer::pem_slice_iter(certificate).collect::<Result<_, _>>();
    let chain = chain.map_err(|cause| unusable("certificate", &cause))?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|cause| unusable("key", &cause))?;
    let mut config = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?
        .with_client_cert_verifier(verifier)
        .with_single_cert(chain, key)
        .map_err(|cause| unusable("certificate", &cause))?;
    config.ignore_client_order = true;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    // A ticket that arrives after the handshake makes an idle connection look readable to simple clients.
    config.send_tls13_tickets = 0;
    Ok(Arc::new(config))
}

fn client_verifier(pem: &[u8]) -> Result<Arc<dyn ClientCertVerifier>, Box<dyn std::error::Error>> {
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(pem) {
        roots.add(certificate?)?;
    }
    let builder = WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider());
    Ok(builder.allow_unauthenticated().build()?)
}

/// Named outright, because a program that embeds this may have been built with two.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, which loopback does not need")]
fn provider() -> Arc<CryptoProvider> {
    // P-384 would be preferred otherwise, and costs more than all else in a short run.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1];
    let mut provider = CryptoProvider { kx_groups, ..rustls::crypto::ring::default_provider() };
    // Go prefers it too. Processors have instructions for SHA-256, and seldom for SHA-384.
    provider
        .cipher_suites
        .sort_by_key(|suite| suite.suite() != rustls::CipherSuite::TLS13_AES_128_GCM_SHA256);
    Arc::new(provider)
}
