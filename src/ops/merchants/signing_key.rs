//! The key that signs all of an account's webhooks in a dialect that has no secret for each.

use serde::Serialize;
use serde_json::json;

use super::accounts;
use crate::dialect;
use crate::model::{AccountId, FieldErrors, Purpose};
use crate::ops::{Change, Ops, Result};
use crate::store;
use crate::store::history::audit::Entry;
pub use crate::store::merchants::signing_key::SigningKey;

/// Four characters of a shorter key would give away too much of it.
const SHORTEST_HINTED: usize = 8;

#[derive(Serialize, utoipa::ToSchema)]
pub struct CreatedSigningKey {
    /// The key is shown only this once.
    pub key: String,
    #[serde(flatten)]
    pub shown: SigningKey,
}

pub async fn get(ops: &Ops, account_id: AccountId) -> Result<Option<SigningKey>> {
    accounts::get(ops, account_id).await?;
    Ok(store::merchants::signing_key::get(&ops.db.pool, account_id).await?)
}

/// Gives the key itself, for an import to compare with.
pub async fn reveal(change: &mut Change, account_id: AccountId) -> Result<Option<String>> {
    accounts::lock(change, account_id).await?;
    let sealed = store::merchants::signing_key::sealed(&mut change.tx, account_id).await?;
    Ok(sealed.map(|sealed| change.ops.vault.open_text(Purpose::SigningKey(account_id), &sealed)).transpose()?)
}

/// Takes the given key or makes a random one. It signs from the next attempt on, on every node.
pub async fn replace(change: &mut Change, account_id: AccountId, given: Option<&str>) -> Result<CreatedSigningKey> {
    accounts::lock(change, account_id).await?;
    let key = dialect::new_account_key(given).map_err(|message| FieldErrors::one("key", message))?;
    let length = key.chars().count();
    let last4: String =
        if length < SHORTEST_HINTED { "****".to_owned() } else { key.chars().skip(length - 4).collect() };
    let sealed = change.seal(Purpose::SigningKey(account_id), key.as_bytes()).await?;
    let shown = store::merchants::signing_key::set(&mut change.tx, account_id, &sealed, &last4).await?;
    let subject = Some(account_id.to_string());
    change
        .audit(Entry { action: "signing_key.replace", account_id: Some(account_id), subject, details: json!({}) })
        .await?;
    Ok(CreatedSigningKey { key, shown })
}
