//! TLS to receivers, and the client certificates that it shows. It is OpenSSL's, because rustls declines the
//! renegotiation and the older suites that receivers use.

use std::path::Path;
use std::pin::Pin;

use openssl::asn1::Asn1Time;
use openssl::error::ErrorStack;
use openssl::pkey::{Id, PKey, Private};
use openssl::ssl::{Ssl, SslContext, SslContextBuilder, SslMethod, SslMode, SslOptions, SslVerifyMode, SslVersion};
use openssl::x509::X509;
use openssl::x509::verify::{X509CheckFlags, X509VerifyFlags};
use serde::Serialize;
use tokio::net::TcpStream;
use tokio_openssl::SslStream;
use utoipa::ToSchema;

use super::{Target, failure, pem, roots};
use crate::model::{Failure, Message, Time, message};

/// This level is curl's. It refuses RSA and Diffie-Hellman under 2,048 bits, and certificates signed with SHA-1.
const SECURITY_LEVEL: u32 = 2;
/// OpenSSL's `SSL_OP_LEGACY_SERVER_CONNECT` admits a server that does not announce secure renegotiation.
const LEGACY_SERVER_CONNECT: SslOptions = SslOptions::from_bits_retain(openssl_sys::SSL_OP_LEGACY_SERVER_CONNECT);

pub struct Tls(SslContext);

impl Tls {
    /// Trusts the system's roots and those in `ca_file`.
    pub fn new(ca_file: Option<&Path>) -> anyhow::Result<Self> {
        let mut context = client_context()?;
        roots::add_roots(ca_file, |root| Ok(context.cert_store_mut().add_cert(X509::from_der(root)?)?))?;
        Ok(Self(context.build()))
    }

    pub async fn handshake(
        &self,
        socket: TcpStream,
        target: &Target,
        certificate: Option<&Certificate>,
    ) -> Result<SslStream<TcpStream>, Failure> {
        let stream = self.prepare(target, certificate).and_then(|ssl| SslStream::new(ssl, socket));
        let mut stream = stream.map_err(|cause| failure::internal(message!("attempt-no-socket", cause)))?;
        match Pin::new(&mut stream).connect().await {
            Ok(()) => Ok(stream),
            Err(error) => Err(failure::of_handshake(&error, stream.ssl())),
        }
    }

    fn prepare(&self, target: &Target, certificate: Option<&Certificate>) -> Result<Ssl, ErrorStack> {
        let mut ssl = Ssl::new(&self.0)?;
        if let Some(address) = target.literal() {
            ssl.param_mut().set_ip(address)?;
        } else {
            // Certificates name a host without the dot that may end it in a URL.
            let name = target.name().trim_end_matches('.');
            ssl.set_hostname(name)?;
            ssl.param_mut().set_hostflags(X509CheckFlags::NO_PARTIAL_WILDCARDS);
            ssl.param_mut().set_host(name)?;
        }
        if let Some(certificate) = certificate {
            certificate.show_on(&mut ssl)?;
        }
        Ok(ssl)
    }
}

/// Returns our settings, with no root yet.
fn client_context() -> Result<SslContextBuilder, ErrorStack> {
    let mut context = SslContext::builder(SslMethod::tls_client())?;
    context.set_verify(SslVerifyMode::PEER);
    // As in curl, a certificate that the operator lists is trusted even if it is not a root.
    context.verify_param_mut().set_flags(X509VerifyFlags::PARTIAL_CHAIN)?;
    context.set_min_proto_version(Some(SslVersion::TLS1_2))?;
    context.set_security_level(SECURITY_LEVEL);
    context.set_alpn_protos(b"\x08http/1.1")?;
    // `ALL` turns on the harmless workarounds for servers' bugs.
    context.set_options(SslOptions::ALL | SslOptions::NO_COMPRESSION | LEGACY_SERVER_CONNECT);
    // The first two let a write go on later, and the third frees the buffers of a connection that only waits.
    context.set_mode(SslMode::ENABLE_PARTIAL_WRITE | SslMode::ACCEPT_MOVING_WRITE_BUFFER | SslMode::RELEASE_BUFFERS);
    context.set_read_ahead(true);
    // With this, a TLS 1.3 server may ask for our certificate after it has seen the path. The crate does not wrap it.
    // SAFETY: the pointer is that of a live context, in which the call only sets a flag.
    unsafe { openssl_sys::SSL_CTX_set_post_handshake_auth(context.as_ptr(), 1) };
    Ok(context)
}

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
        self.show_on(&mut Ssl::new(&client_context()?.build())?)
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
