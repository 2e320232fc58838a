//! A certificate authority for one test.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, date_time_ymd};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tempfile::NamedTempFile;

/// Leaves are signed by an intermediate, as real ones are, so they only verify with their chain.
pub struct Authority {
    root: CertifiedIssuer<'static, KeyPair>,
    intermediate: CertifiedIssuer<'static, KeyPair>,
    root_file: NamedTempFile,
}

/// Both in PEM.
pub struct Pair {
    pub chain: String,
    pub key: String,
}

impl Authority {
    pub fn new(name: &str) -> Self {
        let named = |name: String| {
            let mut params = CertificateParams::default();
            params.distinguished_name.push(DnType::CommonName, name);
            params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            params
        };
        let key = || KeyPair::generate().unwrap();
        let root = CertifiedIssuer::self_signed(named(format!("{name} root")), key()).unwrap();
        let intermediate = CertifiedIssuer::signed_by(named(format!("{name} issuer")), key(), &root).unwrap();
        let root_file = NamedTempFile::new().unwrap();
        std::fs::write(&root_file, root.pem()).unwrap();
        Self { root, intermediate, root_file }
    }

    pub fn file(&self) -> &str {
        self.root_file.path().to_str().unwrap()
    }

    pub fn issue(&self, host: &str) -> Pair {
        self.issue_until(host, 2100)
    }

    /// It expires as that year begins.
    pub fn issue_until(&self, host: &str, year: i32) -> Pair {
        let (mut params, key) = (CertificateParams::new([host.to_owned()]).unwrap(), KeyPair::generate().unwrap());
        // Before version 15, psql looks for an IP address only in the common name.
        params.distinguished_name.push(DnType::CommonName, host);
        params.not_after = date_time_ymd(year, 1, 1);
        let leaf = params.signed_by(&key, &self.intermediate).unwrap();
        Pair { chain: leaf.pem() + &self.intermediate.pem(), key: key.serialize_pem() }
    }
}

impl Pair {
    pub fn self_signed(host: &str) -> Self {
        let made = rcgen::generate_simple_self_signed([host.to_owned()]).unwrap();
        Self { chain: made.cert.pem(), key: made.signing_key.serialize_pem() }
    }

    /// With `clients`, the server demands a certificate from that authority.
    pub fn server(&self, clients: Option<&Authority>) -> ServerConfig {
        #[expect(deprecated, reason = "ring is the provider that pixhook is built with")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |clients| {
            let mut roots = RootCertStore::empty();
            roots.add(clients.root.der().clone()).unwrap();
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap()
        });
        let chain = CertificateDer::pem_slice_iter(self.chain.as_bytes()).map(Result::unwrap).collect();
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap();
        let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
        builder.with_client_cert_verifier(verifier).with_single_cert(chain, key).unwrap()
    }
}
