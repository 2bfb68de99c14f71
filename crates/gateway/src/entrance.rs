//! A second way in, for clients that were told beforehand which address and certificate to expect.

use std::io;
use std::sync::Arc;

use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls_pki_types::pem::PemObject;
use rustls_pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::TcpListener;

use crate::{Gateway, listener, tls};

/// The contents of PEM files.
pub struct Certificates {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
    /// The certificates whose signature makes a client certificate valid.
    pub client_authorities: Option<Vec<u8>>,
}

impl Gateway {
    /// Serves on this listener too, for as long as the future is polled.
    pub fn serve_also(
        &self,
        listener: TcpListener,
        certificates: &Certificates,
    ) -> io::Result<impl Future<Output = ()> + use<>> {
        let unusable = |part: &str, cause: &dyn std::error::Error| {
            io::Error::other(format!("the serving {part} is not usable: {cause}"))
        };
        let mut config =
            Arc::unwrap_or_clone(tls::server_config(certificates.client_authorities.as_deref())?);
        let chain = CertificateDer::pem_slice_iter(&certificates.certificate).collect::<Result<_, _>>();
        let chain = chain.map_err(|cause| unusable("certificate", &cause))?;
        let key =
            PrivateKeyDer::from_pem_slice(&certificates.key).map_err(|cause| unusable("key", &cause))?;
        let certified = CertifiedKey::from_der(chain, key, config.crypto_provider())
            .map_err(|cause| unusable("certificate", &cause))?;
        config.cert_resolver = Arc::new(SingleCertAndKey::from(certified));
        Ok(listener::accept(listener, Arc::new(config), self.relay.clone()))
    }
}
