//! One actor's transaction, which carries its own audit entries.

use super::{Ops, Result};
use crate::model::{Actor, KeyId, Purpose};
use crate::store::history::audit::Entry;
use crate::store::{self, Transaction};

/// Nothing takes effect until [`Change::commit`].
pub struct Change {
    pub ops: Ops,
    pub actor: Actor,
    pub tx: Transaction,
}

impl Ops {
    pub async fn change(&self, actor: Actor) -> Result<Change> {
        let tx = self.db.begin_change().await?;
        Ok(Change { ops: self.clone(), actor, tx })
    }
}

impl Change {
    pub async fn audit(&mut self, entry: Entry) -> Result<()> {
        Ok(store::history::audit::insert(&mut self.tx, self.ops.db.clock.new_id(), &self.actor, entry).await?)
    }

    /// Writes the entries in one round trip.
    pub async fn audit_all(&mut self, entries: Vec<Entry>) -> Result<()> {
        let entries: Vec<_> = entries.into_iter().map(|entry| (self.ops.db.clock.new_id(), entry)).collect();
        Ok(store::history::audit::insert_all(&mut self.tx, &self.actor, &entries).await?)
    }

    pub async fn sealing_key(&mut self) -> Result<KeyId> {
        Ok(store::master_key::active(&mut self.tx).await?)
    }

    pub async fn seal(&mut self, purpose: Purpose<'_>, plain: &[u8]) -> Result<Vec<u8>> {
        let key = self.sealing_key().await?;
        Ok(self.ops.vault.seal(key, purpose, plain)?)
    }

    pub async fn commit(self) -> Result<()> {
        self.tx.commit().await?;
        self.ops.changed.notify_one();
        Ok(())
    }
}
