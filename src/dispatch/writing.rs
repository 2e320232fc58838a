//! Having a dialect write and sign a request, so that no file's templates take the node's threads.
//!
//! Nearly every request is written at once, within a small budget of steps. One that needs more starts again on
//! another thread, where each account has one at a time.

use std::sync::Arc;

use bytes::Bytes;
use tokio::time::{Instant, timeout_at};

use super::Dispatcher;
use super::leased::Leased;
use super::routes::Endpoint;
use crate::dialect::{Budget, Given, Signed, Signing, Writing};
use crate::model::{Message, Time};

pub struct Written {
    /// It is signed for this time.
    pub at: Time,
    /// This is the body and all the rest, or why a template has failed.
    pub request: Result<(Bytes, Signed), Message>,
}

impl Written {
    fn new(endpoint: &Endpoint, delivery: &Leased, at: Time, budget: &Budget) -> Self {
        let (delivery_id, event) = (delivery.id, &delivery.event);
        let given = Given::of_account(endpoint.account_reference.as_deref());
        let writing = Writing { delivery_id, event, revision: delivery.body_revision, given, budget };
        let body = delivery.recorded_body.clone().map_or_else(|| endpoint.dialect.body(&writing), Ok);
        let request = body.and_then(|body| {
            let signed = endpoint.dialect.sign(&Signing {
                delivery_id,
                event,
                body: &body,
                attempt: u32::from(delivery.attempts_spent.unsigned_abs()) + 1,
                now: at,
                secrets: &endpoint.secrets,
                account_key: endpoint.account_key.as_deref(),
                given,
                budget,
            })?;
            Ok((body, signed))
        });
        Self { at, request }
    }

    pub fn body_bytes(&self) -> usize {
        self.request.as_ref().map_or(0, |(body, _)| body.len())
    }
}

impl Dispatcher {
    /// Returns nothing if it cannot have its turn before `latest`.
    pub(super) async fn write(&self, endpoint: &Arc<Endpoint>, delivery: &Leased, latest: Instant) -> Option<Written> {
        let at_once = {
            let budget = Budget::small();
            Some(Written::new(endpoint, delivery, self.db.clock.now(), &budget)).filter(|_| !budget.has_run_out())
        };
        match at_once {
            Some(written) => Some(written),
            // This is boxed, because it is rare and its future is large.
            None => Box::pin(self.write_aside(endpoint.clone(), delivery.clone(), latest)).await,
        }
    }

    async fn write_aside(&self, endpoint: Arc<Endpoint>, delivery: Leased, latest: Instant) -> Option<Written> {
        let of_account = endpoint.long_template.clone();
        let turns = async { (of_account.lock().await, self.long_templates.acquire().await) };
        let _turns = self.claiming.stopping.run_until_cancelled(timeout_at(latest, turns)).await?.ok()?;
        let at = self.db.clock.now();
        tokio::task::spawn_blocking(move || Written::new(&endpoint, &delivery, at, &Budget::whole())).await.ok()
    }
}
