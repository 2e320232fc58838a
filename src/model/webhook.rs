//! A webhook's options, which say how its deliveries are sent. `docs/contributing.md` tells how to add one.
//!
//! The other types are the parts of a webhook that are stored sealed. None has `Debug`, so none can reach a log.

use serde::{Deserialize, Serialize};

use super::Time;

/// Each option is a column of `webhooks`, a member of the APIs' webhook and a column of the import, under one name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, sqlx::FromRow, utoipa::ToSchema)]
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
    /// An event that has a `callback_url` goes there, in place of the webhook's own URL.
    #[schema(required = false)]
    pub follows_callback_url: bool,
}

impl WebhookOptions {
    /// Returns these options, but with `other`'s value for each whose name `is_given`.
    pub fn taking(self, other: Self, is_given: impl Fn(&str) -> bool) -> Self {
        let mut options = self.by_name();
        options.extend(other.by_name().into_iter().filter(|(name, _)| is_given(name)));
        serde_json::from_value(options.into()).expect("each value was written from its own field")
    }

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

impl WebhookSecrets {
    /// Returns the secret that a rotation replaced, for the day in which receivers may still have only that one.
    pub fn previous_at(&self, now: Time) -> Option<&PreviousSecret> {
        self.previous.as_ref().filter(|old| now - old.replaced_at < chrono::TimeDelta::hours(24))
    }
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
    pub audience: Option<String>,
    pub resource: Option<String>,
}

impl OAuth2 {
    /// Lists what is asked of the token, by the names that its request has.
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let parameters = [("scope", &self.scope), ("audience", &self.audience), ("resource", &self.resource)];
        parameters.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?)))
    }
}

/// Both members are PEM. The certificate is followed by its chain.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientCertificate {
    pub certificate: String,
    pub key: String,
}

/// The secret that the last rotation replaced. A dialect may go on signing with it for a time.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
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
