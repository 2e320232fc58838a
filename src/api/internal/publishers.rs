//! The tokens that have published before, so that a publish costs no lookup.
//!
//! The statement that stores an event checks its token. Any other answer waits for [`Publishers::confirm`].

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};

use tokio::sync::Mutex;
use uuid::Uuid;

use crate::api::app::while_database_answers;
use crate::api::caller;
use crate::api::reply::ApiError;
use crate::model::Permission;
use crate::ops::Ops;

#[derive(Default)]
pub struct Publishers {
    known: RwLock<HashMap<String, Uuid>>,
    /// A node that has just started gets many requests with one token at once, and looks it up for only the first.
    first_lookup: Mutex<()>,
}

impl Publishers {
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

    fn known(&self, token: &str) -> Option<Uuid> {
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
        let id = caller::authorize(ops, token, Permission::Publish).await.map(|token| token.id);
        let mut known = self.known.write().unwrap_or_else(PoisonError::into_inner);
        match id {
            Ok(id) => known.insert(token.to_owned(), id),
            Err(_) => known.remove(token),
        };
        id
    }
}
