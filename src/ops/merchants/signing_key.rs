//! The key that signs all of an account's webhooks in a dialect that has no secret for each.

use serde::Serialize;
use serde_json::json;

use super::accounts;
use crate::dialect;
use crate::model::{AccountId, FieldErrors, Purpose};
use crate::ops::{Change, Error, Ops, Result};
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

/// Takes the given key or makes a random one. It signs from the next attempt on, on every node.
pub async fn replace(change: &mut Change, account_id: AccountId, given: Option<&str>) -> Result<CreatedSigningKey> {
    accounts::lock(change, account_id).await?;
    let key = dialect::new_text_key(given).map_err(|message| FieldErrors::one("key", message))?;
    let shown = set_all(change, &[(account_id, key.clone())]).await?.pop().ok_or(Error::NotFound("account"))?;
    Ok(CreatedSigningKey { key, shown })
}

/// The accounts must be locked, and the keys checked.
pub(super) async fn set_all(change: &mut Change, keys: &[(AccountId, String)]) -> Result<Vec<SigningKey>> {
    let sealing_key = change.sealing_key().await?;
    let (mut rows, mut entries) = (Vec::new(), Vec::new());
    for (id, key) in keys {
        let length = key.chars().count();
        let last4 = if length < SHORTEST_HINTED { "****".to_owned() } else { key.chars().skip(length - 4).collect() };
        rows.push((*id, change.ops.vault.seal(sealing_key, Purpose::SigningKey(*id), key.as_bytes())?, last4));
        let (account_id, subject) = (Some(*id), Some(id.to_string()));
        entries.push(Entry { action: "signing_key.replace", account_id, subject, details: json!({}) });
    }
    change.audit_all(entries).await?;
    Ok(store::merchants::signing_key::set_all(&mut change.tx, &rows).await?)
}
