//! The parts of a webhook that are stored sealed. None has `Debug`, so none can reach a log.

use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Clone, Serialize, Deserialize)]
pub struct WebhookSecrets {
    /// This is the whole URL, which may carry a password.
    pub url: String,
    pub secret: Option<String>,
    pub previous: Option<PreviousSecret>,
    pub headers: Vec<CustomHeader>,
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
