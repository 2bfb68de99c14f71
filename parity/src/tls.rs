//! TLS for the clients and servers that tests play. Certificates and keys are in PEM.

use std::sync::Arc;

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};

pub struct Authority {
    pub certificate: String,
    issuer: Issuer<'static, KeyPair>,
}

impl Authority {
    pub fn generate() -> Result<Self> {
        let (mut subject, key) = (CertificateParams::default(), KeyPair::generate()?);
        subject.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Ok(Authority { certificate: subject.self_signed(&key)?.pem(), issuer: Issuer::new(subject, key) })
    }

    /// A certificate and its key, for a server on loopback or for an administrator.
    pub fn issue(&self, name: &str) -> Result<(String, String)> {
        let (mut subject, key) = (CertificateParams::new(["127.0.0.1".into()])?, KeyPair::generate()?);
        subject.distinguished_name.push(DnType::CommonName, name);
        subject.distinguished_name.push(DnType::OrganizationName, "system:masters");
        Ok((subject.signed_by(&key, &self.issuer)?.pem(), key.serialize_pem()))
    }
}

pub fn server(certificate: &str, key: &str) -> Result<Arc<ServerConfig>> {
    let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes())?;
    Ok(builder.with_no_client_auth().with_single_cert(certificates(certificate)?, key)?.into())
}

/// `identity` is a client certificate and its key.
pub fn client(authorities: &str, identity: Option<(&str, &str)>) -> Result<Arc<ClientConfig>> {
    let mut roots = RootCertStore::empty();
    certificates(authorities)?.into_iter().try_for_each(|authority| roots.add(authority))?;
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    let builder = builder.with_root_certificates(roots);
    Ok(Arc::new(match identity {
        Some((certificate, key)) => builder.with_client_auth_cert(
            certificates(certificate)?,
            PrivateKeyDer::from_pem_slice(key.as_bytes())?,
        )?,
        None => builder.with_no_client_auth(),
    }))
}

fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>> {
    Ok(CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<_, _>>()?)
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, which loopback does not need")]
fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
