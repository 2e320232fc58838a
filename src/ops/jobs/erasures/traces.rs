//! Removing what is stored of an event outside its own rows: in filters, and in webhooks' last errors.

use std::collections::{HashMap, HashSet};

use uuid::Uuid;

use super::selection::Selection;
use crate::dialect;
use crate::model::{AccountId, PaymentIds};
use crate::ops::{Ops, Result};
use crate::store::jobs::{self, erasures::scrub};

/// This many audit entries are read at a time.
const ENTRIES: i64 = 5_000;

/// The payment ids of some events, each with the accounts whose events had it.
#[derive(Default)]
pub struct PaymentIdSet(HashMap<String, HashSet<AccountId>>);

impl PaymentIdSet {
    /// The payload is read too, since earlier releases did not store every id.
    pub fn add(&mut self, account_id: AccountId, stored: &PaymentIds, payload: &[u8]) {
        for id in stored.all().chain(dialect::payment_ids(payload).all()) {
            self.0.entry(id.to_owned()).or_default().insert(account_id);
        }
    }

    /// Two merchants may use the same id for different payments. A filter with no account reaches both.
    pub fn has(&self, account_id: Option<AccountId>, id: &str) -> bool {
        self.0.get(id).is_some_and(|accounts| account_id.is_none_or(|account_id| accounts.contains(&account_id)))
    }
}

/// Scrubs each payment id in a past filter for which `is_erased` holds. It is given the filter's account too.
pub async fn scrub_filters(ops: &Ops, is_erased: impl Fn(Option<AccountId>, &str) -> bool) -> Result<()> {
    let mut after = Uuid::nil();
    loop {
        let mut tx = ops.db.begin_lookup().await?;
        let values = scrub::payment_ids(&mut tx, after, ENTRIES).await?;
        tx.commit().await?;
        let Some(last) = values.last() else { return Ok(()) };
        after = last.audit_id;
        for found in &values {
            if is_erased(found.account_id, &found.value) {
                scrub::filter(&ops.db.pool, found).await?;
            }
        }
    }
}

/// Scrubs these webhooks' last errors, and has the job erase the notices that may have copied one.
pub async fn scrub_last_errors(ops: &Ops, erasure_id: Uuid, webhook_ids: &[Uuid]) -> Result<()> {
    if !webhook_ids.is_empty() {
        jobs::note(&ops.db.pool, erasure_id, webhook_ids).await?;
        scrub::last_errors(&mut *ops.db.pool.acquire().await?, webhook_ids).await?;
    }
    Ok(())
}

/// Scrubs the traces that the selection reaches by themselves. Retention may have removed their events long ago.
pub async fn scrub_orphans(ops: &Ops, erasure_id: Uuid, selection: &Selection) -> Result<()> {
    scrub_filters(ops, |account_id, value| selection.takes_trace(account_id, value)).await?;
    let mut errors = scrub::quoting_last_errors(&ops.db.pool).await?;
    errors.retain(|error| selection.takes_trace(Some(error.account_id), &error.last_error));
    let webhook_ids: Vec<Uuid> = errors.iter().map(|error| error.webhook_id).collect();
    scrub_last_errors(ops, erasure_id, &webhook_ids).await
}
