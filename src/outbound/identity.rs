//! The operator's client certificate, which is shown for every webhook that has none of its own.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use anyhow::{Context, anyhow, bail};

use super::{Certificate, CertificateError, Settings, pem};
use crate::model::lock;

pub struct Identity {
    current: RwLock<Arc<Certificate>>,
    files: Mutex<Files>,
}

struct Files {
    cert_file: PathBuf,
    key_file: PathBuf,
    /// This is the chain last loaded. Its key cannot change without it.
    in_use: Vec<u8>,
    /// This is the last reason for which the files were passed over, so that it is logged once.
    last_error: Option<String>,
}

impl Identity {
    /// Fails on a pair that cannot be used.
    pub fn open(settings: &Settings) -> anyhow::Result<Option<Self>> {
        let (cert_file, key_file) = match (settings.client_cert_file.clone(), settings.client_key_file.clone()) {
            (Some(cert_file), Some(key_file)) => (cert_file, key_file),
            (None, None) => return Ok(None),
            _ => bail!("PIXHOOK_CLIENT_CERT_FILE and PIXHOOK_CLIENT_KEY_FILE must be set together"),
        };
        let mut files = Files { cert_file, key_file, in_use: Vec::new(), last_error: None };
        let certificate = files.load(files.read_chain()?)?;
        Ok(Some(Self { current: RwLock::new(Arc::new(certificate)), files: Mutex::new(files) }))
    }

    pub fn current(&self) -> Arc<Certificate> {
        self.current.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Takes up the pair that is now in the files, if it is new and whole. Halfway through a renewal it is not.
    pub fn refresh(&self) {
        let mut files = lock(&self.files);
        match files.load_if_changed() {
            Ok(renewed) => {
                files.last_error = None;
                if let Some(certificate) = renewed {
                    *self.current.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(certificate);
                }
            }
            Err(error) => {
                let error = format!("{error:#}");
                if files.last_error.as_ref() != Some(&error) {
                    tracing::warn!(error, "keeping the previous client certificate");
                }
                files.last_error = Some(error);
            }
        }
    }
}

impl Files {
    fn load_if_changed(&mut self) -> anyhow::Result<Option<Certificate>> {
        let chain = self.read_chain()?;
        if chain == self.in_use {
            return Ok(None);
        }
        Ok(Some(self.load(chain)?))
    }

    fn read_chain(&self) -> anyhow::Result<Vec<u8>> {
        std::fs::read(&self.cert_file).with_context(|| self.cert_setting())
    }

    fn load(&mut self, chain: Vec<u8>) -> anyhow::Result<Certificate> {
        let key = std::fs::read(&self.key_file).with_context(|| self.key_setting())?;
        let read = || {
            let chain = pem::text_of(&chain).map_err(CertificateError::Chain)?;
            Certificate::from_new_pem(&chain, &pem::text_of(&key).map_err(CertificateError::Key)?)
        };
        let certificate = read().map_err(|error| match error {
            CertificateError::Chain(cause) => anyhow!("{} {cause}", self.cert_setting()),
            CertificateError::Key(cause) => anyhow!("{} {cause}", self.key_setting()),
        })?;

        let (subject, expires_at) = (&certificate.summary.subject, certificate.summary.expires_at);
        metrics::gauge!("pixhook_client_certificate_expiry_timestamp_seconds").set(expires_at.timestamp() as f64);
        if expires_at > chrono::Utc::now() {
            tracing::info!(subject, %expires_at, "loaded the client certificate");
        } else {
            // This is not fatal, because most receivers never ask for it, and their deliveries must go on.
            tracing::warn!(subject, %expires_at, "the client certificate has expired");
        }
        self.in_use = chain;
        Ok(certificate)
    }

    fn cert_setting(&self) -> String {
        format!("PIXHOOK_CLIENT_CERT_FILE ({})", self.cert_file.display())
    }

    fn key_setting(&self) -> String {
        format!("PIXHOOK_CLIENT_KEY_FILE ({})", self.key_file.display())
    }
}
