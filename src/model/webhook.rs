//! A webhook's options, which say how its deliveries are sent. `docs/contributing.md` tells how to add one.
//!
//! The other types are the parts of a webhook that are stored sealed. None has `Debug`, so none can reach a log.

use serde::{Deserialize, Serialize};

use super::Time;

/// Each option is a column of `webhooks`, a member of the APIs' webhook and a column of the import, under one name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, sqlx::FromRow, utoipa::ToSchema)]
pub struct WebhookOptions {
    /// Each node has at most this many requests in flight.
    #[schema(minimum = 1)]
    pub max_concurrency: Option<i32>,
    /// All nodes together send at most this many requests a second.
    #[schema(minimum = 1, maximum = 10_000)]
    pub rate_limit: Option<i32>,
    /// Deliveries with the same ordering key go one at a time, oldest first.
    #[schema(required = false)]
    pub ordered: bool,
}

impl WebhookOptions {
    /// Gives each option's name and value, for code that treats them all alike.
    pub fn by_name(&self) -> serde_json::Map<String, serde_json::Value> {
        match serde_json::json!(self) {
            serde_json::Value::Object(options) => options,
            _ => unreachable!("a struct is written as an object"),
        }
    }
}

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
