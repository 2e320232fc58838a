//! Requests to receivers: the HTTP client, the address guard and TLS.
//!
//! The client is our own, because hyper's cannot keep a header's spelling, refuses heads that curl
//! accepts, and does not tell a kept connection from a new one.

mod body;
mod certificate;
mod client;
mod connection;
mod connector;
mod failure;
mod guard;
mod head;
mod identity;
pub mod masks;
mod oauth2;
pub mod pem;
mod pool;
mod proxy;
mod request;
mod resolver;
mod response;
mod roots;
mod settings;
mod target;
#[cfg(test)]
mod tests;
mod tls;
mod tls_failure;

pub use certificate::{Certificate, CertificateError, CertificateSummary};
pub use client::{Authentication, Client};
pub use guard::Guard;
pub use oauth2::client_authorization;
pub use request::Request;
pub use roots::{system_roots, tls_config, trusted_roots};
pub use settings::Settings;
pub use target::{Target, host_of, is_loopback};
