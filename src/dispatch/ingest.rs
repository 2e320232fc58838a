//! Taking events from a publisher, and telling it what became of each.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde::Serialize;
use tokio::sync::oneshot;
use tokio::time::timeout;
use uuid::Uuid;

use super::Dispatcher;
use super::committer::{Entry, Job};
use crate::model::{AccountId, Event, NOTICES_ACCOUNT, PaymentIds};
use crate::store::lifecycle::earlier_event::{self, EarlierEvent};

const DEADLINE: Duration = Duration::from_secs(5);
/// An account may change between reading its routes and using them, though hardly this often in a row.
const TRIES: usize = 6;

/// An event that has passed its dialect's checks.
pub struct Publication {
    pub account_id: AccountId,
    pub event_type: String,
    pub idempotency_key: Option<String>,
    pub payload: Bytes,
    pub payment_ids: PaymentIds,
}

pub enum Published {
    New(Receipt),
    /// Its key and content were published before.
    Repeat(Receipt),
    /// Its key was published before, with other content.
    Conflict,
    UnknownAccount,
    /// The token was revoked, or the account kept changing.
    NotStored,
}

/// A stored event and its deliveries.
#[derive(Serialize, utoipa::ToSchema)]
pub struct Receipt {
    pub id: Uuid,
    #[schema(inline)]
    pub deliveries: Vec<ReceiptLine>,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct ReceiptLine {
    pub id: Uuid,
    pub webhook_id: Uuid,
}

#[derive(Clone, Copy, Debug, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    /// Nothing was stored.
    Overloaded,
    /// The events may have been stored.
    Database,
}

/// A publication on its way, with the id that it keeps through every try.
pub struct Candidate {
    pub event: Event,
    pub idempotency_key: Option<String>,
    pub payment_ids: PaymentIds,
}

impl Dispatcher {
    /// Counts and logs a publish that was turned away before it got here.
    pub fn count_overload(&self) -> Refusal {
        self.tally.refuse(Refusal::Overloaded)
    }

    /// Answers for each publication in order, once all that are new are durably committed.
    pub async fn publish(&self, token_id: Uuid, publications: Vec<Publication>) -> Result<Vec<Published>, Refusal> {
        let published = timeout(DEADLINE, self.store(token_id, publications)).await;
        published.unwrap_or(Err(Refusal::Database)).map_err(|refusal| self.tally.refuse(refusal))
    }

    /// The rare steps are boxed: this future is copied for every request, and theirs are large.
    async fn store(&self, token_id: Uuid, publications: Vec<Publication>) -> Result<Vec<Published>, Refusal> {
        let mut results: Vec<Published> = publications.iter().map(|_| Published::NotStored).collect();
        let mut open: Vec<(usize, Arc<Candidate>)> =
            publications.into_iter().map(|publication| Arc::new(self.candidate(publication))).enumerate().collect();

        for _ in 0..TRIES {
            let mut entries = Vec::with_capacity(open.len());
            let mut routed = Vec::with_capacity(open.len());
            for (index, candidate) in open {
                match self.route(&candidate).await? {
                    Some(entry) => {
                        entries.push(entry);
                        routed.push((index, candidate));
                    }
                    None => results[index] = Published::UnknownAccount,
                }
            }

            open = vec![];
            for ((index, candidate), receipt) in routed.into_iter().zip(self.commit(token_id, entries).await?) {
                match receipt {
                    Some(receipt) => results[index] = Published::New(receipt),
                    None => open.push((index, candidate)),
                }
            }
            if !open.is_empty() {
                Box::pin(self.explain(&mut open, &mut results)).await?;
            }
            if open.is_empty() {
                break;
            }
        }
        Ok(results)
    }

    fn candidate(&self, publication: Publication) -> Candidate {
        let Publication { account_id, event_type, idempotency_key, payload, payment_ids } = publication;
        let event = Event { id: self.ops.db.clock.new_id(), account_id, event_type, payload };
        Candidate { event, idempotency_key, payment_ids }
    }

    async fn route(&self, candidate: &Arc<Candidate>) -> Result<Option<Entry>, Refusal> {
        let routes = match candidate.event.account_id {
            NOTICES_ACCOUNT => None,
            account_id => match self.routes.get(account_id) {
                None => {
                    Box::pin(self.routes.load(&self.ops, account_id)).await.map_err(|error| self.unavailable(&error))?
                }
                cached => cached,
            },
        };
        Ok(routes.map(|routes| Entry { candidate: candidate.clone(), routes }))
    }

    async fn commit(&self, token_id: Uuid, entries: Vec<Entry>) -> Result<Vec<Option<Receipt>>, Refusal> {
        if entries.is_empty() {
            return Ok(vec![]);
        }
        let (reply, receipts) = oneshot::channel();
        self.jobs.send(Job { token_id, entries, reply }).map_err(|_| Refusal::Overloaded)?;
        receipts.await.map_err(|_| Refusal::Database)
    }

    /// Settles those that an earlier event kept out. The rest were refused for a stale cache, and stay open.
    async fn explain(&self, open: &mut Vec<(usize, Arc<Candidate>)>, results: &mut [Published]) -> Result<(), Refusal> {
        let sought: Vec<_> = open.iter().map(|(_, new)| (&new.event, new.idempotency_key.as_deref())).collect();
        let found = earlier_event::find(&self.ops.db, &sought).await.map_err(|error| self.unavailable(&error))?;
        let mut found = found.into_iter();
        open.retain(|(index, candidate)| {
            let Some(earlier) = found.next().flatten() else {
                self.routes.forget(candidate.event.account_id);
                return true;
            };
            results[*index] = compare(&candidate.event, earlier);
            false
        });
        Ok(())
    }

    fn unavailable(&self, error: &sqlx::Error) -> Refusal {
        self.tally.database_failed("look up an event or its account", error);
        Refusal::Database
    }
}

fn compare(event: &Event, earlier: EarlierEvent) -> Published {
    let deliveries = earlier.delivery_ids.into_iter().zip(earlier.webhook_ids);
    let deliveries = deliveries.map(|(id, webhook_id)| ReceiptLine { id, webhook_id }).collect();
    let receipt = Receipt { id: earlier.id, deliveries };
    match (earlier.id == event.id, earlier.same_content) {
        // This very request's commit, whose answer was lost.
        (true, _) => Published::New(receipt),
        (false, true) => Published::Repeat(receipt),
        (false, false) => Published::Conflict,
    }
}
