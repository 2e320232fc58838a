//! Requests to receivers: the HTTP client, the address guard and TLS.
//!
//! The client is our own, because hyper's cannot keep a header's spelling, refuses heads that curl
//! accepts, and does not tell a kept connection from a new one.

mod answer;
mod authentication;
mod client;
mod connection;
mod connector;
mod failure;
mod guard;
mod identity;
pub mod masks;
pub mod pem;
mod request;
mod resolver;
mod roots;
mod target;
#[cfg(test)]
mod tests;
mod tls;
mod token_request;

use std::path::PathBuf;

pub use authentication::Authentication;
pub use client::Client;
pub use guard::Guard;
pub use request::Request;
pub use roots::{system_roots, tls_config, trusted_roots};
pub use target::{Target, host_of, is_loopback, lane_of};
pub use tls::{Certificate, CertificateError, CertificateSummary};
pub use token_request::ClientProof;

/// Token endpoints and OpenID providers are told this. Some firewalls refuse a request without one.
pub const USER_AGENT: &str = concat!("pixhook/", env!("CARGO_PKG_VERSION"));

#[derive(clap::Args, Clone, Default)]
#[group(id = "outbound")]
#[command(next_help_heading = "Requests to receivers")]
pub struct Settings {
    /// PEM file of more roots for receivers' certificates, beside the system's
    #[arg(long, env = "PIXHOOK_CA_FILE", value_name = "PIXHOOK_CA_FILE")]
    pub ca_file: Option<PathBuf>,

    /// Send through this proxy: http://[user:password@]host:port
    // Kept as text, because clap would print a value that it refuses, password and all.
    #[arg(long, env = "PIXHOOK_EGRESS_PROXY", value_name = "PIXHOOK_EGRESS_PROXY", hide_env_values = true)]
    pub egress_proxy: Option<String>,

    /// PEM file of the certificate shown to receivers that ask for one, followed by its chain
    #[arg(long, env = "PIXHOOK_CLIENT_CERT_FILE", value_name = "PIXHOOK_CLIENT_CERT_FILE")]
    pub client_cert_file: Option<PathBuf>,

    /// PEM file of that certificate's private key, RSA or EC, without a passphrase
    #[arg(long, env = "PIXHOOK_CLIENT_KEY_FILE", value_name = "PIXHOOK_CLIENT_KEY_FILE")]
    pub client_key_file: Option<PathBuf>,
}
