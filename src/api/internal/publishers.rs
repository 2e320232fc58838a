//! The tokens that have published before, so that a publish costs no lookup.
//!
//! The statement that stores an event checks its token. Any other answer waits for [`Publishers::confirm`].

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};

use uuid::Uuid;

use crate::api::bearer;
use crate::api::deadline::while_database_answers;
use crate::api::error::ApiError;
use crate::model::Role;
use crate::ops::Ops;

#[derive(Default)]
pub struct Publishers(RwLock<HashMap<String, Uuid>>);

impl Publishers {
    /// The token's id. It may have been revoked since it was last confirmed.
    pub async fn recognise(&self, ops: &Ops, token: &str) -> Result<Uuid, ApiError> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(token).copied();
        match known {
            Some(id) => Ok(id),
            None => Box::pin(self.confirm(ops, token)).await,
        }
    }

    pub async fn confirm(&self, ops: &Ops, token: &str) -> Result<Uuid, ApiError> {
        let id =
            while_database_answers(&ops.db, bearer::authorize(ops, token, Role::Publisher)).await.map(|token| token.id);
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        match id {
            Ok(id) => known.insert(token.to_owned(), id),
            Err(_) => known.remove(token),
        };
        id
    }
}
