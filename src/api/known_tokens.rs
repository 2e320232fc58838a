//! The tokens that this node has accepted before, so that a publish costs no lookup and a scrape outlasts an outage.

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};

use http::StatusCode;
use tokio::sync::Mutex;
use uuid::Uuid;

use super::app::while_database_answers;
use super::caller;
use super::reply::ApiError;
use crate::model::Permission;
use crate::ops::Ops;

pub struct KnownTokens {
    permission: Permission,
    known: RwLock<HashMap<String, Uuid>>,
    /// A node that has just started gets many requests with one token at once, and looks it up for only the first.
    first_lookup: Mutex<()>,
}

impl KnownTokens {
    pub fn new(permission: Permission) -> Self {
        Self { permission, known: RwLock::default(), first_lookup: Mutex::default() }
    }

    /// Returns the token's id. It may have been revoked since it was last confirmed.
    pub async fn recognise(&self, ops: &Ops, token: &str) -> Result<Uuid, ApiError> {
        match self.known(token) {
            Some(id) => {
                ops.last_uses.note_token(id);
                Ok(id)
            }
            None => Box::pin(while_database_answers(&ops.db, self.look_up_in_turn(ops, token))).await,
        }
    }

    pub async fn confirm(&self, ops: &Ops, token: &str) -> Result<Uuid, ApiError> {
        while_database_answers(&ops.db, self.look_up(ops, token)).await
    }

    pub fn known(&self, token: &str) -> Option<Uuid> {
        self.known.read().unwrap_or_else(PoisonError::into_inner).get(token).copied()
    }

    async fn look_up_in_turn(&self, ops: &Ops, token: &str) -> Result<Uuid, ApiError> {
        let _turn = self.first_lookup.lock().await;
        match self.known(token) {
            Some(id) => Ok(id),
            None => self.look_up(ops, token).await,
        }
    }

    async fn look_up(&self, ops: &Ops, token: &str) -> Result<Uuid, ApiError> {
        let id = caller::authorize(ops, token, self.permission).await.map(|token| token.id);
        let mut known = self.known.write().unwrap_or_else(PoisonError::into_inner);
        match &id {
            Ok(id) => drop(known.insert(token.to_owned(), *id)),
            // A database that does not answer has said nothing against the token.
            Err(error) if error.status == StatusCode::SERVICE_UNAVAILABLE => {}
            Err(_) => drop(known.remove(token)),
        }
        id
    }
}
