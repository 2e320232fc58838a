//! Removing what is stored of an event outside its own rows: in past filters, in the replies that are kept for an
//! `Idempotency-Key`, and in webhooks' last errors.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use sqlx::PgConnection;
use uuid::Uuid;

use super::selection::{By, Selection};
use crate::dialect;
use crate::model::{AccountId, ItemKind, PaymentIds, Purpose, VaultError};
use crate::ops::{Ops, Result};
use crate::store::access::idempotent_replies::{self, KeptReply};
use crate::store::jobs::erasures::{items, scrub};

/// This many audit entries or kept replies are read at a time.
const AT_A_TIME: i64 = 1_000;
/// These parts of a filter take any text. A delivery's reply has members of the same names.
const FREE_TEXT: [&str; 4] = ["end_to_end_id", "external_id", "transaction_id", "event_type"];
/// This takes a text's place. Taking it out would widen a replay that is still running.
const ERASED: &str = "(erased)";

pub struct Trace<'a> {
    /// This is the id of the job, the export or the delivery that it is about. A dry run has none.
    subject: Option<Uuid>,
    /// It is about this account alone, if there is one.
    account_id: Option<AccountId>,
    is_payment_id: bool,
    text: &'a str,
}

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
    pub fn has(&self, trace: &Trace<'_>) -> bool {
        let accounts = self.0.get(trace.text).filter(|_| trace.is_payment_id);
        accounts.is_some_and(|accounts| trace.account_id.is_none_or(|account_id| accounts.contains(&account_id)))
    }
}

/// Scrubs each text in a past filter or a kept reply for which `is_erased` holds.
pub async fn scrub(ops: &Ops, erasure_id: Uuid, is_erased: impl Fn(&Trace<'_>) -> bool) -> Result<()> {
    let mut after = Uuid::nil();
    loop {
        let entries = scrub::filters(&ops.db, after, AT_A_TIME).await?;
        let Some(last) = entries.last() else { break };
        after = last.audit_id;
        for mut entry in entries {
            let erased = replace(&mut entry.filter, Some(entry.subject), entry.account_id, &is_erased);
            if !erased.is_empty() {
                items::add(&ops.db.pool, erasure_id, ItemKind::Filter, &[entry.subject], false).await?;
                scrub::filter(&ops.db.pool, &entry, &erased, ERASED).await?;
            }
        }
    }
    let mut after = idempotent_replies::Request::default();
    loop {
        let replies = idempotent_replies::of_replays_and_cancellations(&ops.db, &after, AT_A_TIME).await?;
        let Some(last) = replies.last() else { return Ok(()) };
        after = last.request.clone();
        for kept in replies {
            scrub_reply(ops, kept, &is_erased).await?;
        }
    }
}

/// The reply is changed and not removed, or a repeat of its request would be carried out again.
async fn scrub_reply(ops: &Ops, mut kept: KeptReply, is_erased: impl Fn(&Trace<'_>) -> bool) -> Result<()> {
    let purpose = Purpose::IdempotentReply { client_id: &kept.request.client_id };
    loop {
        let plain = ops.vault.open(purpose, &kept.reply)?;
        // The body follows a status of three digits, which may follow a digest of 32 bytes.
        let body_from = |start: usize| Some((start, serde_json::from_slice::<Value>(plain.get(start..)?).ok()?));
        let (start, mut body) = body_from(3).or_else(|| body_from(35)).ok_or(VaultError::Damaged)?;
        let subject = body["id"].as_str().and_then(|id| id.parse().ok());
        let account_id = body["account_id"].as_i64().or_else(|| body["filter"]["account_id"].as_str()?.parse().ok());
        let texts = if body["filter"].is_object() { &mut body["filter"] } else { &mut body };
        if replace(texts, subject, account_id, &is_erased).is_empty() {
            return Ok(());
        }
        let same_key = *kept.reply.first_chunk().ok_or(VaultError::Damaged)?;
        let sealed = ops.vault.seal(same_key, purpose, &[&plain[..start], body.to_string().as_bytes()].concat())?;
        // A rekey or another erasure may have been quicker, so this looks again at what is there now.
        let Some(present) = idempotent_replies::replace(&ops.db.pool, &kept, &sealed).await? else { return Ok(()) };
        kept.reply = present;
    }
}

/// Returns the names of the members that it has replaced.
fn replace(
    object: &mut Value,
    subject: Option<Uuid>,
    account_id: Option<AccountId>,
    is_erased: impl Fn(&Trace<'_>) -> bool,
) -> Vec<&'static str> {
    let mut replaced = Vec::new();
    for name in FREE_TEXT {
        let Some(text) = object[name].as_str().filter(|text| *text != ERASED) else { continue };
        if is_erased(&Trace { subject, account_id, is_payment_id: name != "event_type", text }) {
            object[name] = ERASED.into();
            replaced.push(name);
        }
    }
    replaced
}

/// Scrubs these webhooks' last errors, and has the job erase the notices that may have copied one.
pub async fn scrub_last_errors(connection: &mut PgConnection, erasure_id: Uuid, webhook_ids: &[Uuid]) -> Result<()> {
    items::add(&mut *connection, erasure_id, ItemKind::Errors, webhook_ids, false).await?;
    Ok(scrub::last_errors(connection, webhook_ids).await?)
}

/// Scrubs the traces that the selection reaches by themselves. Retention may have removed their events long ago.
pub async fn scrub_orphans(ops: &Ops, erasure_id: Uuid, selection: &Selection) -> Result<()> {
    let is_erased = |trace: &Trace<'_>| match selection.by {
        By::List(_) => trace.subject.is_none_or(|id| selection.lists(ItemKind::Filter, id)),
        By::FilterAlone if !trace.is_payment_id => false,
        _ => selection.takes_trace(trace.account_id, trace.text),
    };
    scrub(ops, erasure_id, is_erased).await?;

    let mut errors = scrub::quoting_last_errors(&ops.db.pool).await?;
    errors.retain(|error| selection.takes_trace(Some(error.account_id), &error.last_error));
    let webhook_ids = errors.iter().map(|error| error.webhook_id).chain(selection.listed(ItemKind::Errors));
    scrub_last_errors(&mut *ops.db.pool.acquire().await?, erasure_id, &Vec::from_iter(webhook_ids)).await
}
