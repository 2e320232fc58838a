//! TLS to receivers. It is OpenSSL's, because rustls declines the renegotiation and the older suites that they use.

use std::path::Path;
use std::pin::Pin;

use openssl::error::ErrorStack;
use openssl::ssl::{Ssl, SslContext, SslContextBuilder, SslMethod, SslMode, SslOptions, SslVerifyMode, SslVersion};
use openssl::x509::X509;
use openssl::x509::verify::{X509CheckFlags, X509VerifyFlags};
use tokio::net::TcpStream;
use tokio_openssl::SslStream;

use super::{Certificate, Target, failure, roots, tls_failure};
use crate::model::{Failure, message};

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
            Err(error) => Err(tls_failure::of_handshake(&error, stream.ssl())),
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
pub fn client_context() -> Result<SslContextBuilder, ErrorStack> {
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
