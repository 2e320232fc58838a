//! Whom pixhook trusts, and how it speaks TLS.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, ensure};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, RootCertStore};

/// Returns the system's roots as they were at the first call.
pub fn system_roots() -> &'static [CertificateDer<'static>] {
    static ROOTS: LazyLock<Vec<CertificateDer>> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);
    &ROOTS
}

/// Trusts the system's roots and those in `ca_file`, and shows no certificate.
pub fn config(ca_file: Option<&Path>) -> anyhow::Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(system_roots().iter().cloned());
    if let Some(path) = ca_file {
        let mut add_all = || -> anyhow::Result<()> {
            for root in certificates(&read_pem(path)?)? {
                roots.add(root)?;
            }
            Ok(())
        };
        add_all().with_context(|| format!("PIXHOOK_CA_FILE ({})", path.display()))?;
    }
    if roots.is_empty() {
        tracing::warn!("no root certificates, so every https receiver will fail; install ca-certificates");
    }
    #[expect(deprecated, reason = "ring has no post-quantum key exchange; the threat model says so")]
    let mut config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(config)
}

/// rustls resumes a session only under the certificate that began it, so none outlives a renewal.
pub fn with_client_certificate(config: &ClientConfig, identity: CertifiedKey) -> ClientConfig {
    let mut config = config.clone();
    config.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
    config
}

pub fn read_pem(path: &Path) -> std::io::Result<Vec<u8>> {
    let bytes = std::fs::read(path)?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
}

/// Returns the certificates in a PEM file, of which there must be at least one.
pub fn certificates(pem: &[u8]) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    let found = found.ok().context("a PEM block in it is damaged or cut short")?;
    ensure!(!found.is_empty(), "it holds no certificate; expected PEM, with -----BEGIN CERTIFICATE-----");
    Ok(found)
}
