//! Taking events from a publisher, and telling it what became of each.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::timeout;
use uuid::Uuid;

use super::Dispatcher;
use super::committer::{Job, Size};
use super::entry::Entry;
use super::publication::{Publication, PublishError, Published, Receipt, ReceiptLine};
use super::routes::Routes;
use crate::dialect::Registry;
use crate::model::{AccountId, Event, NOTICES_ACCOUNT, Purpose};
use crate::store::Share;
use crate::store::lifecycle::earlier_event::{self, EarlierEvent};

/// A larger batch is stored in parts, so that no commit keeps other publishers waiting for long.
const LARGEST_PART: Size = Size { rows: 2_500, bytes: 2 * 1024 * 1024 };
/// Large parts queue here instead of at the committer, so a single event waits for one of them at most.
pub const LARGE_JOBS_AT_ONCE: usize = 2;
/// This is for each part, so a batch is refused only when it makes no progress.
const DEADLINE: Duration = Duration::from_secs(5);
/// An account may change between reading its routes and using them, though hardly this often in a row.
const TRIES: usize = 6;

impl Dispatcher {
    /// Counts and logs a publish that was turned away before it got here.
    pub fn count_refusal(&self, error: PublishError) {
        self.reporter.publish_failed(error);
    }

    /// Answers for each publication in order, once all that are new are durably committed.
    pub async fn publish(
        &self,
        token_id: Uuid,
        publications: Vec<Publication>,
    ) -> Result<Vec<Published>, PublishError> {
        let with_id = |mut publication: Publication| {
            publication.event.id = self.db.clock.new_id();
            Arc::new(publication)
        };
        let mut candidates: Vec<Arc<Publication>> = publications.into_iter().map(with_id).collect();

        let mut results = Vec::with_capacity(candidates.len());
        while results.len() < candidates.len() {
            let remaining = &mut candidates[results.len()..];
            let stored = timeout(DEADLINE, self.store_part(token_id, remaining)).await;
            match stored.unwrap_or(Err(PublishError::Database)) {
                Ok(part) => results.extend(part),
                Err(error) => {
                    self.reporter.publish_failed(error);
                    if results.is_empty() {
                        return Err(error);
                    }
                    results.resize_with(candidates.len(), || Published::Failed(error));
                }
            }
        }
        Ok(results)
    }

    /// Stores as many of the first candidates as make one part, and answers for those.
    ///
    /// The rare steps are boxed, because this future is copied for every request and theirs are large.
    async fn store_part(
        &self,
        token_id: Uuid,
        candidates: &mut [Arc<Publication>],
    ) -> Result<Vec<Published>, PublishError> {
        // These are the positions of the events that have no answer yet.
        let mut unanswered: Vec<usize> = (0..candidates.len()).collect();
        let mut routes = self.routes_of(candidates, &unanswered).await?;
        let (count, size) = first_part(candidates, &routes, &self.registry.last_read());
        routes.truncate(count);
        unanswered.truncate(count);
        let _turn = if size.is_large() { self.large_jobs.acquire().await.ok() } else { None };

        let mut results: Vec<Published> = (0..count).map(|_| Published::NotStored).collect();
        for earlier_tries in 0..TRIES {
            let registry = self.registry.last_read();
            let mut entries = Vec::with_capacity(unanswered.len());
            let mut routed = Vec::with_capacity(unanswered.len());
            for (index, account_routes) in std::mem::take(&mut unanswered).into_iter().zip(routes) {
                let candidate = &candidates[index];
                let Some(routes) = account_routes.filter(|_| candidate.event.account_id != NOTICES_ACCOUNT) else {
                    results[index] = Published::UnknownAccount;
                    continue;
                };
                match Entry::new(candidate.clone(), routes, registry.clone(), &self.vault) {
                    Ok(entry) => {
                        entries.push(entry);
                        routed.push(index);
                    }
                    // The routes may be stale, or the event a repeat.
                    Err(_) if earlier_tries == 0 => unanswered.push(index),
                    Err(refusal) => results[index] = refusal,
                }
            }

            let receipts = self.submit_to_committer(token_id, entries).await?;
            for (index, receipt) in routed.into_iter().zip(receipts) {
                match receipt {
                    Some(receipt) => results[index] = Published::New(receipt),
                    None => unanswered.push(index),
                }
            }
            if !unanswered.is_empty() {
                unanswered = Box::pin(self.answer_repeats(candidates, unanswered, &mut results)).await?;
            }
            if unanswered.is_empty() {
                break;
            }
            routes = self.routes_of(candidates, &unanswered).await?;
        }
        Ok(results)
    }

    /// Returns the routes of the candidates at these positions.
    async fn routes_of(
        &self,
        candidates: &mut [Arc<Publication>],
        positions: &[usize],
    ) -> Result<Vec<Option<Arc<Routes>>>, PublishError> {
        if positions.iter().any(|&index| candidates[index].account_reference.is_some()) {
            Box::pin(self.find_accounts(candidates, positions)).await?;
        }
        let account_ids: Vec<AccountId> = positions.iter().map(|&index| candidates[index].event.account_id).collect();
        self.publishing_routes.get(&account_ids).await.map_err(|error| self.lookup_failed(&error))
    }

    /// Each try does this anew, since a reference may have been given to another account.
    async fn find_accounts(
        &self,
        candidates: &mut [Arc<Publication>],
        positions: &[usize],
    ) -> Result<(), PublishError> {
        let references: Vec<&str> =
            positions.iter().filter_map(|&index| candidates[index].account_reference.as_deref()).collect();
        let ids = self.publishing_routes.resolve(&references).await.map_err(|error| self.lookup_failed(&error))?;
        for &index in positions {
            if let Some(reference) = &candidates[index].account_reference {
                // No publisher can reach the notices' account, so it stands for none.
                let account_id = ids.get(reference).copied().unwrap_or(NOTICES_ACCOUNT);
                Arc::make_mut(&mut candidates[index]).event.account_id = account_id;
            }
        }
        Ok(())
    }

    async fn submit_to_committer(
        &self,
        token_id: Uuid,
        entries: Vec<Entry>,
    ) -> Result<Vec<Option<Receipt>>, PublishError> {
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let (reply, receipts) = oneshot::channel();
        self.jobs.send(Job { token_id, entries, reply }).map_err(|_| PublishError::Overloaded)?;
        receipts.await.map_err(|_| PublishError::Database)
    }

    /// Answers for each event whose id or key is stored already. Returns the rest, which a stale cache kept out.
    async fn answer_repeats(
        &self,
        candidates: &[Arc<Publication>],
        unanswered: Vec<usize>,
        results: &mut [Published],
    ) -> Result<Vec<usize>, PublishError> {
        let with_key = |&index: &usize| (&candidates[index].event, candidates[index].idempotency_key.as_deref());
        let sought: Vec<(&Event, Option<&str>)> = unanswered.iter().map(with_key).collect();
        let db = self.db.share(Share::Publishing);
        let found = earlier_event::find(&db, &sought).await.map_err(|error| self.lookup_failed(&error))?;

        let mut stale = Vec::new();
        for (index, earlier) in unanswered.into_iter().zip(found) {
            if let Some(earlier) = earlier {
                results[index] = self.compare(&candidates[index], earlier);
            } else {
                self.publishing_routes.forget(candidates[index].event.account_id);
                stale.push(index);
            }
        }
        if !stale.is_empty() {
            self.registry.current(&db.pool).await.map_err(|error| self.lookup_failed(&error))?;
        }
        Ok(stale)
    }

    fn compare(&self, candidate: &Publication, earlier: EarlierEvent) -> Published {
        let open =
            |sealed: &Vec<u8>| self.vault.open_text(Purpose::CallbackUrl(earlier.id), sealed).unwrap_or_default();
        let has_same_url = earlier.sealed_callback_url.as_ref().map(open).as_deref()
            == candidate.callback_url.as_ref().map(|url| url.as_str());
        let deliveries = earlier.delivery_ids.into_iter().zip(earlier.webhook_ids);
        let deliveries = deliveries.map(|(id, webhook_id)| ReceiptLine { id, webhook_id }).collect();
        let receipt = Receipt { id: earlier.id, deliveries, warnings: Vec::new() };
        if earlier.id == candidate.event.id {
            // This very request has stored it, in a commit whose answer was lost.
            Published::New(receipt)
        } else if earlier.is_erased || (earlier.same_content && has_same_url) {
            // An erased event has nothing left to compare, so it counts as the same.
            Published::Repeat(receipt)
        } else {
            Published::Conflict
        }
    }

    fn lookup_failed(&self, error: &sqlx::Error) -> PublishError {
        self.reporter.database_failed("look up an event or its account", error);
        PublishError::Database
    }
}

/// Says how many of the first candidates fit in one part, and how large they are together.
fn first_part(candidates: &[Arc<Publication>], routes: &[Option<Arc<Routes>>], registry: &Registry) -> (usize, Size) {
    let mut size = Size::default();
    for (count, (candidate, routes)) in candidates.iter().zip(routes).enumerate() {
        if !size.is_below(LARGEST_PART) {
            return (count, size);
        }
        if let Some(routes) = routes {
            size.add(candidate, routes, registry);
        }
    }
    (candidates.len(), size)
}
