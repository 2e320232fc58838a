//! A webhook's OAuth 2 client and its client certificate, as `create` and `update` take them.

use std::path::{Path, PathBuf};

use anyhow::anyhow;

use crate::cli::input;
use crate::ops::webhooks::{CertificateInput, CredentialChanges, OAuth2Input};
use crate::outbound::pem;

#[derive(clap::Args, Default, PartialEq)]
pub struct CredentialFlags {
    /// Get an OAuth 2 token here, with client credentials, and send it with each request
    #[arg(long, value_name = "URL", requires = "oauth2_client_id")]
    oauth2_token_url: Option<String>,
    /// The client id for that
    #[arg(long, value_name = "ID", requires = "oauth2_token_url")]
    oauth2_client_id: Option<String>,
    /// The client secret for that, or - to read it from standard input
    #[arg(long, value_name = "SECRET", requires = "oauth2_token_url")]
    oauth2_client_secret: Option<String>,
    /// The scopes to ask for, with spaces between
    #[arg(long, value_name = "SCOPE", requires = "oauth2_token_url")]
    oauth2_scope: Option<String>,
    /// PEM file of a certificate and its chain, shown to this webhook in place of the operator's
    #[arg(long, value_name = "FILE", requires = "client_key")]
    client_certificate: Option<PathBuf>,
    /// PEM file of that certificate's private key, without a passphrase
    #[arg(long, value_name = "FILE", requires = "client_certificate")]
    client_key: Option<PathBuf>,
}

impl CredentialFlags {
    pub fn read(self) -> anyhow::Result<CredentialChanges> {
        let mut changes = CredentialChanges::default();
        if let (Some(token_url), Some(client_id)) = (self.oauth2_token_url, self.oauth2_client_id) {
            let client_secret = input::secret(self.oauth2_client_secret)?;
            changes.oauth2 = Some(Some(OAuth2Input { token_url, client_id, client_secret, scope: self.oauth2_scope }));
        }
        if let (Some(certificate), Some(key)) = (self.client_certificate, self.client_key) {
            let (certificate, key) = (read_pem(&certificate)?, read_pem(&key)?);
            changes.client_certificate =
                Some(Some(CertificateInput { certificate: Some(certificate), key: Some(key) }));
        }
        Ok(changes)
    }
}

fn read_pem(path: &Path) -> anyhow::Result<String> {
    pem::text_of(&input::read(path)?).map_err(|cause| anyhow!("{} {cause}", path.display()))
}
