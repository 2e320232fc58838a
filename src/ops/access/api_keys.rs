//! The keys with which merchants call their API, and the short-lived bearer tokens that the API Pix gives for one.
//!
//! A token is its key's id and its expiry, sealed under the master key, so none is stored.
//! Each use looks the key up, so revoking a key ends its tokens at once.

use std::net::IpAddr;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ipnet::IpNet;
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::{digest, last4, new_token};
use crate::model::{AccountId, Actor, ActorKind, FieldErrors, Message, Purpose, Role, Vault, limits, message};
use crate::ops::input::params::{Input, Params};
use crate::ops::merchants::accounts;
use crate::ops::{Change, Error, Ops, Result, Scope};
use crate::store;
pub use crate::store::access::api_keys::{ApiKey, PresentedKey};
use crate::store::history::audit::Entry;

pub const READ: &str = "webhook:read";
pub const WRITE: &str = "webhook:write";
const PERMISSIONS: [&str; 2] = [READ, WRITE];

impl ApiKey {
    pub fn may(&self, permission: &str) -> bool {
        self.permissions.iter().any(|granted| granted == permission)
    }

    pub fn acting_from(&self, address: IpAddr) -> Actor {
        Actor {
            kind: ActorKind::ApiKey,
            id: None,
            name: self.client_id.clone(),
            address: Some(address),
            role: Role::Admin,
        }
    }
}

#[derive(Default, ToSchema)]
pub struct NewApiKey {
    /// Only these addresses or CIDRs may use the key.
    #[schema(required, min_items = 1, examples(json!(["127.0.0.1", "10.20.0.0/16"])))]
    pub allowed_ips: Vec<String>,
    /// A key may have `webhook:read` and `webhook:write`. By default it has both.
    #[schema(min_items = 1, examples(json!(["webhook:read"])))]
    pub permissions: Option<Vec<String>>,
    #[schema(max_length = 500)]
    pub description: Option<String>,
}

impl Input for NewApiKey {
    const ONLY_IN_REPLIES: &[&str] = &["account_id", "created_at", "created_by", "last4", "last_used_at", "warnings"];

    fn read(params: &mut Params) -> Self {
        Self {
            allowed_ips: params.get("allowed_ips").unwrap_or_default(),
            permissions: params.get("permissions"),
            description: params.get("description"),
        }
    }

    fn check(&self) -> FieldErrors {
        let mut errors = FieldErrors::default();
        let is_network = |text: &str| network(text).is_some();
        let addresses = check_list(&self.allowed_ips, is_network, |items| message!("invalid-addresses", items));
        errors.add_from("allowed_ips", addresses);
        if let Some(permissions) = &self.permissions {
            let is_known = |name: &str| PERMISSIONS.contains(&name);
            errors.add_from(
                "permissions",
                check_list(permissions, is_known, |items| message!("invalid-permissions", items)),
            );
        }
        errors.check_line("description", self.description.as_deref().unwrap_or_default(), limits::DESCRIPTION_CHARS);
        errors
    }
}

#[derive(Serialize, ToSchema)]
pub struct CreatedApiKey {
    #[serde(flatten)]
    pub key: ApiKey,
    /// The secret is shown only this once.
    pub client_secret: String,
    /// There is one for each of `allowed_ips` that was widened, as `203.0.113.7/8` is to `203.0.0.0/8`.
    pub warnings: Vec<String>,
}

impl NewApiKey {
    /// Lists each network that was written with one host's address, beside the network that it stands for.
    pub fn widened(&self) -> Vec<(IpNet, IpNet)> {
        let typed = self.allowed_ips.iter().filter_map(|text| text.trim().parse::<IpNet>().ok());
        typed.filter(|typed| *typed != typed.trunc()).map(|typed| (typed, typed.trunc())).collect()
    }
}

pub async fn create(change: &mut Change, account_id: AccountId, new: NewApiKey) -> Result<CreatedApiKey> {
    accounts::lock(change, account_id).await?;
    new.check().into_result()?;
    let granted = |name: &&str| new.permissions.as_ref().is_none_or(|asked| asked.iter().any(|asked| asked == name));
    let warning = |(typed, network): (IpNet, IpNet)| message!("network-widened", typed, network).to_string();
    let warnings = new.widened().into_iter().map(warning).collect();
    let client_secret = format!("sk_{}", new_token());
    let key = ApiKey {
        client_id: format!("cli_{}", hex::encode(rand::random::<[u8; 12]>())),
        account_id,
        allowed_ips: new.allowed_ips.iter().filter_map(|text| network(text)).collect(),
        permissions: PERMISSIONS.into_iter().filter(granted).map(str::to_owned).collect(),
        description: new.description,
        created_at: change.ops.db.clock.now(),
        created_by: Some(change.actor.name.clone()),
        last4: Some(last4(&client_secret)),
        last_used_at: None,
    };
    store::access::api_keys::insert(&mut change.tx, &key, &digest(&client_secret)).await?;
    change.audit(entry("api_key.create", &key)).await?;
    Ok(CreatedApiKey { key, client_secret, warnings })
}

/// Lists the keys that are not revoked, oldest first.
pub async fn list(ops: &Ops, account_id: AccountId) -> Result<Vec<ApiKey>> {
    accounts::get(ops, account_id).await?;
    Ok(store::access::api_keys::list(&ops.db.pool, account_id).await?)
}

pub async fn revoke(change: &mut Change, scope: Scope, client_id: &str) -> Result<ApiKey> {
    if !is_storable(client_id) {
        return Err(Error::NotFound("API key"));
    }
    let key = store::access::api_keys::revoke(&mut change.tx, scope.account_id(), client_id).await?;
    let key = key.ok_or(Error::NotFound("API key"))?;
    change.audit(entry("api_key.revoke", &key)).await?;
    Ok(key)
}

pub async fn authenticate(ops: &Ops, client_id: &str, client_secret: &str) -> Result<Option<PresentedKey>> {
    if !is_storable(client_id) {
        return Ok(None);
    }
    presented(ops, client_id, Some(&digest(client_secret))).await
}

/// Give no hash only if the request has proved in another way that it may use the key, as an access token does.
pub(super) async fn presented(ops: &Ops, client_id: &str, secret_hash: Option<&[u8]>) -> Result<Option<PresentedKey>> {
    let found = store::access::api_keys::presented(&ops.db.pool, client_id, secret_hash).await?;
    Ok(found.inspect(|_| ops.last_uses.note_key(client_id)))
}

/// Requires at least one item. `error` is given those that are not valid.
fn check_list(
    items: &[String],
    is_valid: fn(&str) -> bool,
    error: fn(String) -> Message,
) -> std::result::Result<(), Message> {
    if items.is_empty() {
        return Err(message!("blank"));
    }
    let invalid: Vec<&str> = items.iter().map(String::as_str).filter(|item| !is_valid(item)).collect();
    if invalid.is_empty() { Ok(()) } else { Err(error(invalid.join(", "))) }
}

/// PostgreSQL refuses even to look for text that holds NUL.
fn is_storable(client_id: &str) -> bool {
    !client_id.contains('\0')
}

fn network(text: &str) -> Option<IpNet> {
    let text = text.trim();
    if let Ok(network) = text.parse::<IpNet>() {
        return Some(network.trunc());
    }
    let address: IpAddr = text.parse().ok()?;
    Some(address.to_canonical().into())
}

fn entry(action: &'static str, key: &ApiKey) -> Entry {
    let details = json!({"allowed_ips": key.allowed_ips, "permissions": key.permissions});
    Entry { action, account_id: Some(key.account_id), subject: Some(key.client_id.clone()), details }
}

pub const ACCESS_TOKEN_LIFETIME: Duration = Duration::from_hours(1);

pub async fn issue_access_token(change: &mut Change, key: &ApiKey) -> Result<String> {
    let expires_at = (change.ops.db.clock.now() + ACCESS_TOKEN_LIFETIME).timestamp();
    let sealed = change.seal(Purpose::AccessToken, format!("{expires_at} {}", key.client_id).as_bytes()).await?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(sealed))
}

/// Returns the key that the token stands for, unless either has ended.
pub async fn authenticate_access_token(ops: &Ops, token: &str) -> Result<Option<PresentedKey>> {
    let Some(client_id) = client_id_in(&ops.vault, token, ops.db.clock.now().timestamp()) else { return Ok(None) };
    presented(ops, &client_id, None).await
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
