//! Bearer tokens, for publishers and operators.

use serde::Serialize;
use serde_json::json;
use uuid::Uuid;

use super::{digest, last4, new_token};
use crate::model::{FieldErrors, Role, User};
use crate::ops::{Change, Error, Ops, Result};
use crate::store;
pub use crate::store::access::tokens::Token;
use crate::store::history::audit::Entry;

#[derive(Serialize)]
pub struct CreatedToken {
    /// The token is shown only this once.
    pub token: String,
    #[serde(flatten)]
    pub record: Token,
}

pub async fn create(change: &mut Change, name: &str, role: Role) -> Result<CreatedToken> {
    let mut errors = FieldErrors::default();
    errors.check_name("name", name);
    errors.into_result()?;
    // The prefix lets people and secret scanners tell what they have found.
    let token = format!("pxh_{}", new_token());
    let record = Token {
        id: change.ops.db.clock.new_id(),
        name: name.trim().to_owned(),
        role,
        created_at: change.ops.db.clock.now(),
        created_by: Some(change.actor.name.clone()),
        last4: Some(last4(&token)),
        last_used_at: None,
    };
    store::access::tokens::insert(&mut change.tx, &record, &digest(&token)).await?;
    change.audit(entry("token.create", &record)).await?;
    Ok(CreatedToken { token, record })
}

/// Lists the tokens that are not revoked, oldest first.
pub async fn list(ops: &Ops) -> Result<Vec<Token>> {
    Ok(store::access::tokens::list(&ops.db.pool).await?)
}

/// Lists those that the user has made. They outlast the user's role, since a service may depend on one.
pub async fn made_by(ops: &Ops, user: &User) -> Result<Vec<Token>> {
    let mut tokens = list(ops).await?;
    tokens.retain(|token| token.created_by.as_ref() == Some(&user.email));
    Ok(tokens)
}

pub async fn revoke(change: &mut Change, id: Uuid) -> Result<Token> {
    let token = store::access::tokens::revoke(&mut change.tx, id).await?.ok_or(Error::NotFound("token"))?;
    change.audit(entry("token.revoke", &token)).await?;
    Ok(token)
}

pub async fn authenticate(ops: &Ops, bearer: &str) -> Result<Option<Token>> {
    let token = store::access::tokens::by_hash(&ops.db.pool, &digest(bearer)).await?;
    Ok(token.inspect(|token| ops.last_uses.note_token(token.id)))
}

fn entry(action: &'static str, token: &Token) -> Entry {
    let details = json!({"name": token.name, "role": token.role});
    Entry { action, account_id: None, subject: Some(token.id.to_string()), details }
}
