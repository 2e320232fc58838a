//! The short-lived bearer tokens that the API Pix gives for an API key.
//!
//! A token is its key's id and its expiry, sealed under the master key, so none is stored.
//! Each use looks the key up, so revoking a key ends its tokens at once.

use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::api_keys::{self, ApiKey, PresentedKey};
use crate::model::{Purpose, Vault};
use crate::ops::{Change, Ops, Result};

pub const LIFETIME: Duration = Duration::from_hours(1);

pub async fn issue(change: &mut Change, key: &ApiKey) -> Result<String> {
    let expires_at = (change.ops.db.clock.now() + LIFETIME).timestamp();
    let sealed = change.seal(Purpose::AccessToken, format!("{expires_at} {}", key.client_id).as_bytes()).await?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(sealed))
}

/// Returns the key that the token stands for, unless either has ended.
pub async fn authenticate(ops: &Ops, token: &str) -> Result<Option<PresentedKey>> {
    let Some(client_id) = client_id_in(&ops.vault, token, ops.db.clock.now().timestamp()) else { return Ok(None) };
    api_keys::presented(ops, &client_id, None).await
}

fn client_id_in(vault: &Vault, token: &str, now: i64) -> Option<String> {
    let opened = vault.open_text(Purpose::AccessToken, &BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
    let (expires_at, client_id) = opened.split_once(' ')?;
    (now < expires_at.parse().ok()?).then(|| client_id.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_lasts_until_its_expiry_and_nothing_else_passes_for_one() {
        let vault = Vault { current: "a".repeat(64).parse().unwrap(), previous: None };
        let seal =
            |purpose| BASE64_URL_SAFE_NO_PAD.encode(vault.seal(vault.current.id(), purpose, b"100 cli_1").unwrap());
        assert_eq!(client_id_in(&vault, &seal(Purpose::AccessToken), 99).as_deref(), Some("cli_1"));
        assert_eq!(client_id_in(&vault, &seal(Purpose::AccessToken), 100), None);
        assert_eq!(client_id_in(&vault, &seal(Purpose::SigningKey(1)), 99), None);
    }
}
