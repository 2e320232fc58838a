//! The parts of a webhook that are stored sealed. None has `Debug`, so none can reach a log.

use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct WebhookSecrets {
    /// This is the whole URL, which may carry a password.
    pub url: String,
    pub secret: Option<String>,
    pub previous: Option<PreviousSecret>,
    pub headers: Vec<CustomHeader>,
    #[serde(flatten)]
    pub credentials: Credentials,
}

/// How pixhook proves to a receiver who is calling, beside the signature.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Credentials {
    pub oauth2: Option<OAuth2>,
    pub client_certificate: Option<ClientCertificate>,
}

/// Where and how to get a token with OAuth 2's client-credentials grant.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OAuth2 {
    pub token_url: String,
    pub client_id: String,
    pub client_secret: String,
    pub scope: Option<String>,
}

/// Both members are PEM. The certificate is followed by its chain.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientCertificate {
    pub certificate: String,
    pub key: String,
}

/// The secret that the last rotation replaced. A dialect may go on signing with it for a time.
#[derive(Clone, Serialize, Deserialize)]
pub struct PreviousSecret {
    pub secret: String,
    pub replaced_at: Time,
}

/// A header sent with each request to a webhook.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct CustomHeader {
    pub key: String,
    pub value: String,
}
