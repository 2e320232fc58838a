//! Requests to receivers: the HTTP client, the address guard and TLS.

mod client;
mod failure;
mod guard;
mod identity;
mod proxy;
mod resolver;
mod response;
mod settings;
mod spare;
mod stream;
mod target;
#[cfg(test)]
mod tests;
mod tls;
mod transport;

pub use client::{Client, Request};
pub use guard::Guard;
pub use settings::Settings;
pub use target::{Target, host_of};
pub use tls::{config as tls_config, system_roots};
pub use transport::Connection;
