//! The certificate that pixhook shows to receivers that ask for one.

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use rustls::crypto::ring::sign::any_supported_type;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::CertifiedKey;

use super::{Settings, tls};
use crate::model::Time;

pub struct Identity {
    cert_file: PathBuf,
    key_file: PathBuf,
    /// The chain last loaded. Its key cannot change without it.
    in_use: Vec<u8>,
    /// The last reason for which the files were passed over, so that it is logged once.
    last_error: Option<String>,
}

impl Identity {
    /// Fails on a pair that cannot be used.
    pub fn open(settings: &Settings) -> anyhow::Result<Option<(Self, CertifiedKey)>> {
        let (cert_file, key_file) = match (settings.client_cert_file.clone(), settings.client_key_file.clone()) {
            (Some(cert_file), Some(key_file)) => (cert_file, key_file),
            (None, None) => return Ok(None),
            _ => bail!("PIXHOOK_CLIENT_CERT_FILE and PIXHOOK_CLIENT_KEY_FILE must be set together"),
        };
        let mut identity = Self { cert_file, key_file, in_use: Vec::new(), last_error: None };
        let chain = identity.read_chain()?;
        let key = identity.load(chain)?;
        Ok(Some((identity, key)))
    }

    /// Returns the pair that is now in the files, if it is new and whole. Halfway through a renewal it is not.
    pub fn renewed(&mut self) -> Option<CertifiedKey> {
        match self.load_if_changed() {
            Ok(key) => {
                self.last_error = None;
                key
            }
            Err(error) => {
                let error = format!("{error:#}");
                if self.last_error.as_ref() != Some(&error) {
                    tracing::warn!(error, "keeping the previous client certificate");
                }
                self.last_error = Some(error);
                None
            }
        }
    }

    fn load_if_changed(&mut self) -> anyhow::Result<Option<CertifiedKey>> {
        let chain = self.read_chain()?;
        if chain == self.in_use {
            return Ok(None);
        }
        Ok(Some(self.load(chain)?))
    }

    fn read_chain(&self) -> anyhow::Result<Vec<u8>> {
        tls::read_pem(&self.cert_file).with_context(|| self.cert_setting())
    }

    fn load(&mut self, pem: Vec<u8>) -> anyhow::Result<CertifiedKey> {
        let chain = tls::certificates(&pem).with_context(|| self.cert_setting())?;
        let (_, leaf) = x509_parser::parse_x509_certificate(&chain[0]).with_context(|| self.cert_setting())?;
        let key = self.read_key().with_context(|| format!("PIXHOOK_CLIENT_KEY_FILE ({})", self.key_file.display()))?;
        // rustls's own comparison refuses the version 1 certificates that `openssl x509 -req` makes.
        ensure!(
            key.public_key().is_some_and(|public| *public == *leaf.public_key().raw),
            "PIXHOOK_CLIENT_KEY_FILE is not the key of the first certificate in {}",
            self.cert_setting()
        );

        let expiry = leaf.validity().not_after.timestamp();
        metrics::gauge!("pixhook_client_certificate_expiry_timestamp_seconds").set(expiry as f64);
        let subject = leaf.subject().to_string();
        let expires_at = Time::from_timestamp(expiry, 0).unwrap_or_default();
        if leaf.validity().is_valid() {
            tracing::info!(subject, %expires_at, "loaded the client certificate");
        } else {
            // This is not fatal, because most receivers never ask for it, and their deliveries must go on.
            tracing::warn!(subject, %expires_at, "the client certificate has expired or is not valid yet");
        }
        self.in_use = pem;
        Ok(CertifiedKey::new(chain, key))
    }

    fn read_key(&self) -> anyhow::Result<std::sync::Arc<dyn rustls::sign::SigningKey>> {
        // The parser's own error could quote a line of the key.
        let key = PrivateKeyDer::from_pem_slice(&tls::read_pem(&self.key_file)?).ok();
        let key = key.context("it holds no whole private key; expected PEM, without a passphrase")?;
        any_supported_type(&key).ok().context("expected RSA of 2048 to 4096 bits, EC on P-256 or P-384, or Ed25519")
    }

    fn cert_setting(&self) -> String {
        format!("PIXHOOK_CLIENT_CERT_FILE ({})", self.cert_file.display())
    }
}
