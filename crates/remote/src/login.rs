//! From a kubeconfig to the credentials that are valid now.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use http::HeaderValue;
use jiff::{SignedDuration, Timestamp};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use shakedown_objects::{Value, json, object};
use tokio::process::Command;
use tokio_rustls::TlsConnector;

use crate::kubeconfig::{Kubeconfig, Token, Trust};
use crate::trust;

/// A token file is read again after this long, and credentials are renewed this long before they expire.
const RENEWAL: SignedDuration = SignedDuration::from_secs(10);

#[derive(Clone)]
pub(crate) struct Login {
    pub tls: TlsConnector,
    pub authorization: Option<HeaderValue>,
    renew_at: Timestamp,
}

impl Login {
    pub async fn new(config: &Kubeconfig) -> Result<Login, String> {
        let (mut certificate, mut renew_at) = (config.certificate.clone(), Timestamp::MAX);
        let token = match &config.token {
            None => None,
            Some(Token::Given(token)) => Some(token.clone()),
            Some(Token::File { path, fallback }) => {
                renew_at = shakedown_clock::now() + RENEWAL;
                let unreadable = |cause| format!("`tokenFile`: {}: {cause}", path.display());
                Some(
                    std::fs::read_to_string(path)
                        .or_else(|cause| fallback.clone().ok_or(cause))
                        .map_err(unreadable)?,
                )
            }
            Some(Token::Plugin { program, exec, cluster }) => {
                let status = run_plugin(program, exec, cluster).await?;
                let expiry = status["expirationTimestamp"].text().parse::<Timestamp>().ok();
                renew_at = expiry.and_then(|expiry| expiry.checked_sub(RENEWAL).ok()).unwrap_or(renew_at);
                let pem = |key: &str| status[key].as_str().map(|pem| pem.as_bytes().to_vec());
                certificate = pem("clientCertificateData").zip(pem("clientKeyData")).or(certificate);
                status["token"].as_str().map(str::to_owned)
            }
        };
        let header = token.map(|token| HeaderValue::try_from(format!("Bearer {}", token.trim())));
        let authorization = header.transpose().map_err(|_| "the token is not plain text")?;
        Ok(Login { tls: connector(&config.trust, certificate)?, authorization, renew_at })
    }

    pub fn is_valid(&self) -> bool {
        shakedown_clock::now() < self.renew_at
    }
}

/// Gives the `status` of its `ExecCredential`.
async fn run_plugin(program: &Path, exec: &Value, cluster: &Value) -> Result<Value, String> {
    let failed = |cause: String| format!("the exec plugin `{}` {cause}", program.display());
    if exec["interactiveMode"] == "Always" {
        return Err(failed("needs a terminal, which shakedown does not give it".to_owned()));
    }
    let mut spec = object! { "interactive" => false };
    if exec["provideClusterInfo"].is_true() {
        spec.set("cluster", cluster);
    }
    let question =
        object! { "apiVersion" => &exec["apiVersion"], "kind" => "ExecCredential", "spec" => spec };
    let started = Command::new(program)
        .args(exec["args"].texts())
        .envs(exec["env"].items().iter().map(|variable| (variable["name"].text(), variable["value"].text())))
        .env("KUBERNETES_EXEC_INFO", question.to_string())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn();
    let hint = exec["installHint"].as_str().map(|hint| format!("\n{hint}")).unwrap_or_default();
    let output = started.map_err(|cause| failed(format!("cannot be started: {cause}{hint}")))?;
    let output = output.wait_with_output().await.map_err(|cause| failed(format!("failed: {cause}")))?;
    if !output.status.success() {
        return Err(failed(format!("failed ({})", output.status)));
    }
    let status = json::parse(&output.stdout).unwrap_or_default()["status"].clone();
    if status["token"].is_empty() && status["clientKeyData"].is_empty() {
        return Err(failed("printed no ExecCredential with a token or a certificate".to_owned()));
    }
    Ok(status)
}

fn connector(trusted: &Trust, certificate: Option<(Vec<u8>, Vec<u8>)>) -> Result<TlsConnector, String> {
    let authorities = match trusted {
        Trust::Authorities(pem) => Some(trust::certificates(pem)),
        Trust::System => Some(rustls_native_certs::load_native_certs().certs),
        Trust::Anyone => None,
    };
    let builder = trust::client(authorities)?;
    let config = match certificate {
        None => builder.with_no_client_auth(),
        Some((certificate, key)) => {
            let key = PrivateKeyDer::from_pem_slice(&key).map_err(|_| "the client key is not PEM")?;
            builder
                .with_client_auth_cert(trust::certificates(&certificate), key)
                .map_err(|cause| format!("the client certificate is not usable: {cause}"))?
        }
    };
    Ok(Arc::new(config).into())
}
