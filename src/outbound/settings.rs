//! The operator's settings for requests to receivers.

use std::path::PathBuf;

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
