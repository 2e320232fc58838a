//! A client of the batch route. Every event has a key, so whatever got no answer is safe to post again.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use http::{HeaderValue, StatusCode, header};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use url::Url;
use uuid::Uuid;

use crate::cli::output;
use crate::model::limits;
use crate::outbound;

const TIMEOUT: Duration = Duration::from_secs(60);
const PAUSES_BEFORE_TRIES_MS: [u64; 6] = [0, 250, 1_000, 2_000, 4_000, 8_000];

/// An event, as the JSON that is posted.
pub type Written = Box<RawValue>;

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub id: Uuid,
    pub deliveries: Vec<Delivery>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
pub struct EventType {
    pub name: String,
    pub sample: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct EventTypes {
    event_types: Vec<EventType>,
}

#[derive(Serialize, Deserialize)]
pub struct Delivery {
    pub id: Uuid,
    pub webhook_id: Uuid,
}

pub enum Outcome {
    Published(Receipt),
    AlreadyPublished(Receipt),
    Refused(String),
}

#[derive(Serialize)]
struct Batch<'a> {
    events: Vec<&'a Written>,
}

#[derive(Deserialize)]
struct Results {
    results: Vec<Value>,
}

/// Returns as many of the first events as fit one request with room to spare.
pub fn next_batch(events: &[Written]) -> &[Written] {
    let mut bytes = 0;
    let mut fitting = 0;
    for event in events.iter().take(limits::BATCH_EVENTS) {
        bytes += event.get().len();
        if bytes > limits::BATCH_BYTES / 2 {
            break;
        }
        fitting += 1;
    }
    &events[..fitting]
}

pub struct Service {
    client: reqwest::Client,
    route: Url,
    authorization: HeaderValue,
}

impl Service {
    pub fn new(url: &str, token: &str, ca_file: Option<&Path>) -> anyhow::Result<Self> {
        let route = Url::parse(&format!("{}/api/internal/events/batch", url.trim().trim_end_matches('/')))
            .ok()
            .filter(|route| matches!(route.scheme(), "http" | "https"))
            .context("PIXHOOK_URL must be the service's address, such as http://127.0.0.1:8080")?;
        let authorization = HeaderValue::try_from(format!("Bearer {}", token.trim()))
            .context("PIXHOOK_TOKEN must be a token from `pixhook token create`")?;
        let client = reqwest::Client::builder()
            .tls_backend_preconfigured(outbound::tls_config(ca_file)?)
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(TIMEOUT);
        Ok(Self { client: client.build()?, route, authorization })
    }

    /// Posts the events, and returns one outcome for each event, in order.
    pub async fn publish(&self, events: &[Written]) -> anyhow::Result<Vec<Outcome>> {
        let mut outcomes: Vec<Option<Outcome>> = events.iter().map(|_| None).collect();
        let mut trouble = String::new();
        for pause in PAUSES_BEFORE_TRIES_MS {
            tokio::time::sleep(Duration::from_millis(pause)).await;
            let unanswered = events.iter().zip(&mut outcomes).filter(|(_, outcome)| outcome.is_none());
            let (events, slots): (_, Vec<_>) = unanswered.unzip();
            match self.post(Batch { events }).await? {
                Ok(results) => {
                    for (slot, result) in slots.into_iter().zip(results) {
                        match outcome(&result)? {
                            None => trouble = cause(&result),
                            settled => *slot = settled,
                        }
                    }
                }
                Err(cause) => trouble = cause,
            }
            if outcomes.iter().all(Option::is_some) {
                return Ok(outcomes.into_iter().flatten().collect());
            }
        }
        bail!("{} is not accepting events: {}", self.origin(), output::clean(&trouble))
    }

    pub async fn event_types(&self) -> anyhow::Result<Vec<EventType>> {
        let request =
            self.client.get(self.route.join("../event-types")?).header(header::AUTHORIZATION, &self.authorization);
        let listed = async { request.send().await?.error_for_status()?.json::<EventTypes>().await };
        let listed = listed.await.map_err(reqwest::Error::without_url);
        Ok(listed.with_context(|| format!("cannot get the event types of {}", self.origin()))?.event_types)
    }

    /// Posts one batch. The inner error is temporary and worth a retry, and the outer one is final.
    async fn post(&self, batch: Batch<'_>) -> anyhow::Result<Result<Vec<Value>, String>> {
        let request =
            self.client.post(self.route.clone()).header(header::AUTHORIZATION, &self.authorization).json(&batch);
        let reply = async {
            let response = request.send().await?;
            reqwest::Result::Ok((response.status(), response.bytes().await?))
        };
        let (status, body) = match reply.await.map_err(reqwest::Error::without_url) {
            Ok(reply) => reply,
            Err(error) if error.is_connect() => {
                let (origin, error) = (self.origin(), anyhow::Error::from(error));
                bail!("cannot reach {origin}: {}. Start `pixhook serve`, or set PIXHOOK_URL", error.root_cause())
            }
            Err(error) => return Ok(Err(error.to_string())),
        };
        if status != StatusCode::OK {
            let cause = cause(&serde_json::from_slice(&body).unwrap_or_default());
            ensure!(
                is_temporary(status.as_u16().into()),
                "{} answered {status}: {}",
                self.origin(),
                output::clean(&cause)
            );
            return Ok(Err(format!("{status}: {cause}")));
        }
        let Results { results } = serde_json::from_slice(&body)
            .with_context(|| format!("{} does not answer as pixhook does", self.origin()))?;
        Ok(Ok(results))
    }

    fn origin(&self) -> String {
        self.route.origin().ascii_serialization()
    }
}

fn is_temporary(status: u64) -> bool {
    status == 429 || status >= 500
}

/// Reads one event's result. Returns `None` for an event that should be posted again.
fn outcome(result: &Value) -> serde_json::Result<Option<Outcome>> {
    Ok(match result["status"].as_u64() {
        Some(202) => Some(Outcome::Published(Receipt::deserialize(result)?)),
        Some(200) => Some(Outcome::AlreadyPublished(Receipt::deserialize(result)?)),
        Some(status) if is_temporary(status) => None,
        _ => Some(Outcome::Refused(cause(result))),
    })
}

/// Finds the message in any of the API's three error envelopes.
fn cause(reply: &Value) -> String {
    if let Ok(errors) = BTreeMap::<String, Vec<String>>::deserialize(&reply["errors"]) {
        let of_field = |(field, messages): (String, Vec<String>)| format!("{field} {}", messages.join(", and "));
        return errors.into_iter().map(of_field).collect::<Vec<_>>().join("; ");
    }
    let message = reply["detail"].as_str().or(reply["error"]["message"].as_str());
    message.unwrap_or("no cause was given").to_owned()
}
