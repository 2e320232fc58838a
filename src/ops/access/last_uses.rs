//! When each bearer token and API key was last used. A request only notes it in memory, so none waits for a write.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard};

use uuid::Uuid;

use crate::model::lock;
use crate::ops::{Ops, Result};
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
        self.used().tokens.insert(id);
    }

    pub fn note_key(&self, client_id: &str) {
        self.used().keys.insert(client_id.to_owned());
    }

    fn used(&self) -> MutexGuard<'_, Used> {
        lock(&self.0)
    }
}

/// Stores what was noted since the last call.
pub async fn store(ops: &Ops) -> Result<()> {
    let used = std::mem::take(&mut *ops.last_uses.used());
    if !used.tokens.is_empty() {
        tokens::mark_used(&ops.db.pool, &Vec::from_iter(used.tokens)).await?;
    }
    if !used.keys.is_empty() {
        api_keys::mark_used(&ops.db.pool, &Vec::from_iter(used.keys)).await?;
    }
    Ok(())
}
