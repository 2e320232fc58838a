//! Whom pixhook trusts: the system's roots, and those that the operator adds.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, anyhow};
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, RootCertStore};

use super::pem;

/// Returns the system's roots as they were at the first call.
pub fn system_roots() -> &'static [CertificateDer<'static>] {
    static ROOTS: LazyLock<Vec<CertificateDer>> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);
    &ROOTS
}

/// Hands `trust` each of the system's roots and each in `ca_file`. It is an error only if `trust` refuses one of the file's.
pub fn add_roots(
    ca_file: Option<&Path>,
    mut trust: impl FnMut(&CertificateDer<'static>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut trusted = 0;
    for root in system_roots() {
        if trust(root).is_ok() {
            trusted += 1;
        }
    }
    let Some(path) = ca_file else {
        if trusted == 0 {
            tracing::warn!("no root certificates, so every https receiver will fail; install ca-certificates");
        }
        return Ok(());
    };
    let mut add_file = || read_certificates(path)?.iter().try_for_each(&mut trust);
    add_file().with_context(|| format!("PIXHOOK_CA_FILE ({})", path.display()))
}

fn read_certificates(path: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let read = |file: &[u8]| {
        let text = pem::text_of(file)?;
        pem::require_whole(&text)?;
        pem::certificates(&text)
    };
    read(&std::fs::read(path)?).map_err(|cause| anyhow!("it {cause}"))
}

/// Lists the roots that rustls can use, for a library that makes its own configuration.
pub fn trusted_roots(ca_file: Option<&Path>) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let mut roots = Vec::new();
    add_roots(ca_file, |root| {
        RootCertStore::empty().add(root.clone())?;
        roots.push(root.clone());
        Ok(())
    })?;
    Ok(roots)
}

/// This is for single sign-on, and for the commands that call pixhook's own API. Deliveries go through OpenSSL.
pub fn tls_config(ca_file: Option<&Path>) -> anyhow::Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    add_roots(ca_file, |root| Ok(roots.add(root.clone())?))?;
    #[expect(deprecated, reason = "ring has no post-quantum key exchange; the threat model says so")]
    let mut config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(config)
}
