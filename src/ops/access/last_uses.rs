//! When each bearer token and API key was last used. A request only notes it in memory, so none waits for a write.

use std::collections::HashSet;
use std::sync::Mutex;

use sqlx::PgPool;
use uuid::Uuid;

use crate::model::lock;
use crate::store::access::{api_keys, tokens};

#[derive(Default)]
pub struct LastUses(Mutex<Used>);

#[derive(Default)]
struct Used {
    tokens: HashSet<Uuid>,
    keys: HashSet<String>,
}

impl LastUses {
    pub fn note_token(&self, id: Uuid) {
        lock(&self.0).tokens.insert(id);
    }

    pub fn note_key(&self, client_id: &str) {
        lock(&self.0).keys.insert(client_id.to_owned());
    }

    /// Stores what was noted since the last call.
    pub async fn store(&self, pool: &PgPool) -> sqlx::Result<()> {
        let used = std::mem::take(&mut *lock(&self.0));
        if !used.tokens.is_empty() {
            tokens::mark_used(pool, &Vec::from_iter(used.tokens)).await?;
        }
        if !used.keys.is_empty() {
            api_keys::mark_used(pool, &Vec::from_iter(used.keys)).await?;
        }
        Ok(())
    }
}
