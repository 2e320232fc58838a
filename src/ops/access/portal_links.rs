//! Hand-off links, which let a provider's own dashboard sign someone in to the portal.

use std::net::IpAddr;

use chrono::TimeDelta;
use serde_json::json;
use utoipa::ToSchema;

use super::secrets::{digest, new_token};
use super::sign_ins;
use super::users::Link;
use crate::model::{AccountId, Actor, FieldErrors, UserRole, message};
use crate::ops::input::params::{Input, Params, parse_word};
use crate::ops::merchants::accounts;
use crate::ops::{Change, Error, Ops, Result};
use crate::store::access::portal_links::{self as store, NewLink};
use crate::store::history::audit::Entry;

const LIFETIME: TimeDelta = TimeDelta::minutes(5);

#[derive(ToSchema)]
pub struct NewPortalLink {
    #[schema(value_type = UserRole, required)]
    pub role: Option<UserRole>,
    /// The portal and the audit log call the person so.
    #[schema(required, min_length = 1, max_length = 200, examples("owner@shop.example"))]
    pub name: String,
}

impl Input for NewPortalLink {
    fn read(params: &mut Params) -> Self {
        Self { role: params.take("role", parse_word), name: params.get("name").unwrap_or_default() }
    }

    fn check(&self) -> FieldErrors {
        let mut errors = FieldErrors::default();
        errors.check_name("name", &self.name);
        errors.add_from("role", self.role.ok_or(message!("blank")));
        errors
    }
}

pub async fn create(change: &mut Change, account_id: AccountId, new: NewPortalLink) -> Result<Link> {
    accounts::require(change, account_id).await?;
    new.check().into_result()?;

    let clock = &change.ops.db.clock;
    let link = Link { token: new_token(), expires_at: clock.now() + LIFETIME };
    let row = NewLink {
        id: clock.new_id(),
        account_id,
        role: new.role.unwrap_or(UserRole::Viewer),
        name: new.name.trim(),
        token_id: change.actor.id,
        link_hash: &digest(&link.token),
        expires_at: link.expires_at,
    };
    store::insert(&mut change.tx, &row).await?;
    let details = json!({"name": row.name, "role": row.role});
    let subject = Some(row.id.to_string());
    change.audit(Entry { action: "portal_link.create", account_id: Some(account_id), subject, details }).await?;
    Ok(link)
}

/// Spends a link, and returns the token that stands for the new sign-in.
pub async fn sign_in(ops: &Ops, link_token: &str, address: IpAddr) -> Result<String> {
    let mut change = ops.change(Actor::system()).await?;
    let token = new_token();
    let expires_at = ops.db.clock.now() + sign_ins::LIFETIME;
    let visitor = store::spend(&mut change.tx, &digest(link_token), &digest(&token), expires_at).await?;
    let visitor = visitor.ok_or(Error::NotFound("link"))?;

    change.actor = visitor.acting_from(address);
    let details = json!({"name": visitor.email, "role": visitor.role});
    let subject = Some(visitor.id.to_string());
    change.audit(Entry { action: "user.sign_in", account_id: visitor.account_id, subject, details }).await?;
    change.commit().await?;
    Ok(token)
}
