//! Whose certificates a webhook trusts.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::{ClientConfig, RootCertStore};

use super::environment::variable;

/// How long loaded certificates count as fresh, so that attempts that fail together read them once.
const FRESH_FOR: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Trust {
    pub tls: ClientConfig,
    /// What to do about a certificate from an unknown issuer.
    pub advice: String,
    loaded: Instant,
}

impl Trust {
    /// Loads the system's authorities, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`. Mozilla's
    /// come on top, so that naming a company's CA does not cut off public receivers.
    pub fn load() -> Result<Self, String> {
        let system = rustls_native_certs::load_native_certs();
        let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
        let (added, _) = roots.add_parsable_certificates(system.certs);
        let advice = match system.errors.first() {
            Some(error) => error.to_string(),
            None if added == 0 && variable("SSL_CERT_FILE").is_some() => {
                "SSL_CERT_FILE holds no certificate in PEM format".to_owned()
            }
            None => {
                "add its CA to the system's trust store, or name it in SSL_CERT_FILE".to_owned()
            }
        };
        #[expect(
            deprecated,
            reason = "ring lacks only post-quantum key exchange, and builds quickly"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .with_root_certificates(roots)
            .with_no_client_auth();
        Ok(Self { tls, advice, loaded: Instant::now() })
    }

    pub fn is_fresh(&self) -> bool {
        self.loaded.elapsed() < FRESH_FOR
    }
}
