//! A client certificate with its chain and its key, read from PEM.

use openssl::asn1::Asn1Time;
use openssl::error::ErrorStack;
use openssl::pkey::{Id, PKey, Private};
use openssl::ssl::Ssl;
use openssl::x509::X509;
use serde::Serialize;
use utoipa::ToSchema;

use super::{pem, tls};
use crate::model::{Message, Time, message};

/// Signing with a longer key would hold up a thread that other webhooks need.
const RSA_BITS: std::ops::RangeInclusive<u32> = 2_048..=4_096;

pub struct Certificate {
    leaf: X509,
    intermediates: Vec<X509>,
    key: PKey<Private>,
    pub summary: CertificateSummary,
}

/// What may be shown of a client certificate.
#[derive(Clone, Serialize, ToSchema)]
pub struct CertificateSummary {
    pub subject: String,
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Time,
}

/// It says which of the two texts is at fault, and never quotes the key.
#[derive(Debug, thiserror::Error)]
pub enum CertificateError {
    #[error("the certificate {0}")]
    Chain(Message),
    #[error("the key {0}")]
    Key(Message),
}

impl Certificate {
    /// Reads a pair that someone has just given, whole or not at all.
    pub fn from_new_pem(chain: &str, key: &str) -> Result<Self, CertificateError> {
        pem::require_whole(chain).map_err(CertificateError::Chain)?;
        Self::from_pem(chain, key)
    }

    pub fn from_pem(chain: &str, key: &str) -> Result<Self, CertificateError> {
        let damaged = || CertificateError::Chain(message!("pem-damaged"));
        let chain = pem::certificates(chain).map_err(CertificateError::Chain)?;
        let summary = CertificateSummary::from_der(&chain[0]).ok_or_else(damaged)?;
        let parsed: Result<Vec<X509>, _> = chain.iter().map(|der| X509::from_der(der)).collect();
        let mut intermediates = parsed.map_err(|_| damaged())?;
        let leaf = intermediates.remove(0);

        let key = private_key(key).map_err(CertificateError::Key)?;
        if !leaf.public_key().is_ok_and(|public| public.public_eq(&key)) {
            return Err(CertificateError::Key(message!("key-of-another-certificate")));
        }
        let certificate = Self { leaf, intermediates, key, summary };
        certificate.try_out().map_err(|errors| {
            let cause = errors.errors().first().and_then(|error| error.reason()).unwrap_or_default();
            CertificateError::Chain(message!("certificate-unusable", cause))
        })?;
        Ok(certificate)
    }

    pub(super) fn show_on(&self, ssl: &mut Ssl) -> Result<(), ErrorStack> {
        ssl.set_certificate(&self.leaf)?;
        for intermediate in &self.intermediates {
            ssl.add_chain_cert(intermediate.clone())?;
        }
        ssl.set_private_key(&self.key)
    }

    /// Finds now what OpenSSL would refuse at each handshake, such as a weak signature.
    fn try_out(&self) -> Result<(), ErrorStack> {
        self.show_on(&mut Ssl::new(&tls::client_context()?.build())?)
    }
}

impl CertificateSummary {
    /// Describes the first certificate.
    pub fn from_pem(chain: &str) -> Option<Self> {
        Self::from_der(&pem::certificates(chain).ok()?[0])
    }

    fn from_der(der: &[u8]) -> Option<Self> {
        let leaf = X509::from_der(der).ok()?;
        let since_epoch = Asn1Time::from_unix(0).ok()?.diff(leaf.not_after()).ok()?;
        let expires_at = Time::from_timestamp(i64::from(since_epoch.days) * 86_400 + i64::from(since_epoch.secs), 0)?;
        let mut parts = Vec::new();
        for entry in leaf.subject_name().entries() {
            let name = entry.object().nid().short_name().map_or_else(|_| entry.object().to_string(), str::to_owned);
            parts.push(format!("{name}={}", entry.data().to_string().unwrap_or_default()));
        }
        // The subject goes into terminals and into PostgreSQL's JSON.
        Some(Self { subject: parts.join(", ").replace(char::is_control, " "), expires_at })
    }
}

fn private_key(text: &str) -> Result<PKey<Private>, Message> {
    // OpenSSL's own PEM reader would ask for a passphrase on the terminal.
    let key = pem::private_key(text).and_then(|der| PKey::private_key_from_der(&der).ok());
    let key = key.ok_or(message!("pem-no-key"))?;
    match key.id() {
        Id::RSA if RSA_BITS.contains(&key.bits()) => Ok(key),
        Id::EC | Id::ED25519 => Ok(key),
        _ => Err(message!("key-unsupported")),
    }
}
