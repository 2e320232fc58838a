//! Sealing every stored secret under the current master key, while nodes go on serving.

use serde::Serialize;
use serde_json::json;
use uuid::Uuid;

use super::{Change, Ops, Result};
use crate::model::{AccountId, Actor, Purpose};
use crate::store::history::audit::Entry;
use crate::store::master_key as store;

/// How many secrets of each kind were sealed anew.
#[derive(Default, Serialize)]
pub struct Resealed {
    pub webhooks: u64,
    pub signing_keys: u64,
    pub idempotent_replies: u64,
    pub erasures: u64,
    pub callback_urls: u64,
}

/// Returns nothing if no other key was in use. It commits in small steps; if it is cut short,
/// nodes go on needing both keys, and running it again does the rest.
///
/// `progress` is told how many accounts are done, and of how many.
pub async fn run(ops: &Ops, actor: Actor, mut progress: impl FnMut(usize, usize)) -> Result<Option<Resealed>> {
    let key = ops.vault.current.id();
    let entry = |action, details| Entry { action, account_id: None, subject: Some(hex::encode(key)), details };

    let mut change = ops.change(actor.clone()).await?;
    if store::activate(&mut change.tx, key).await? {
        change.audit(entry("master_key.activate", json!({}))).await?;
    }
    change.commit().await?;

    let mut resealed = Resealed::default();
    let accounts = store::stale_accounts(&ops.db.pool, key).await?;
    for (done, &account_id) in (1..).zip(&accounts) {
        let mut change = ops.change(actor.clone()).await?;
        reseal_account(&mut change, account_id, &mut resealed).await?;
        change.commit().await?;
        progress(done, accounts.len());
    }
    resealed.callback_urls = reseal_callback_urls(ops).await?;
    let mut change = ops.change(actor.clone()).await?;
    for (id, stale) in store::lock_stale_erasures(&mut change.tx, key).await? {
        store::set_erasure_text(&mut change.tx, id, &reseal(ops, Purpose::Erasure(id), &stale)?).await?;
        resealed.erasures += 1;
    }
    change.commit().await?;
    loop {
        let mut change = ops.change(actor.clone()).await?;
        let replies = store::lock_stale_replies(&mut change.tx, key).await?;
        if replies.is_empty() {
            let finished = store::forget_retiring(&mut change.tx, key).await?;
            if finished {
                change.audit(entry("master_key.retire_previous", json!(resealed))).await?;
            }
            change.commit().await?;
            return Ok(finished.then_some(resealed));
        }
        for stale in replies {
            let sealed = reseal(ops, Purpose::IdempotentReply { client_id: &stale.request.client_id }, &stale.reply)?;
            store::set_reply(&mut change.tx, &stale.request, &sealed).await?;
            resealed.idempotent_replies += 1;
        }
        change.commit().await?;
    }
}

async fn reseal_account(change: &mut Change, account_id: AccountId, resealed: &mut Resealed) -> Result<()> {
    let key = change.ops.vault.current.id();
    if let Some(stale) = store::lock_account(&mut change.tx, account_id, key).await? {
        let sealed = reseal(&change.ops, Purpose::SigningKey(account_id), &stale)?;
        store::set_signing_key(&mut change.tx, account_id, &sealed).await?;
        resealed.signing_keys += 1;
    }
    for (id, stale) in store::stale_webhooks(&mut change.tx, account_id, key).await? {
        let sealed = reseal(&change.ops, Purpose::Webhook(id), &stale)?;
        store::set_webhook_secrets(&mut change.tx, id, &sealed).await?;
        resealed.webhooks += 1;
    }
    Ok(())
}

async fn reseal_callback_urls(ops: &Ops) -> Result<u64> {
    // A publish takes no lock on the key, and one that began before the change may still store under the old.
    crate::store::wait_for_writers(&ops.db.pool, "events").await?;
    let (mut after, mut count) = (Uuid::nil(), 0);
    loop {
        let mut tx = ops.db.begin_change().await?;
        let page = store::callback_urls(&mut tx, after, ops.vault.current.id()).await?;
        let Some((last, _)) = page.last() else { return Ok(count) };
        after = *last;
        let (mut ids, mut sealed) = (Vec::new(), Vec::new());
        for (id, stale) in page.into_iter().filter_map(|(id, stale)| Some((id, stale?))) {
            ids.push(id);
            sealed.push(reseal(ops, Purpose::CallbackUrl(id), &stale)?);
        }
        store::set_callback_urls(&mut tx, &ids, &sealed).await?;
        tx.commit().await?;
        count += ids.len() as u64;
    }
}

fn reseal(ops: &Ops, purpose: Purpose<'_>, sealed: &[u8]) -> Result<Vec<u8>> {
    Ok(ops.vault.seal(ops.vault.current.id(), purpose, &ops.vault.open(purpose, sealed)?)?)
}
