//! The operator's own dialects and event types.

pub mod dialects;
pub mod event_types;
pub mod rehearsal;

use std::sync::Arc;

use super::{Change, Ops};
use crate::dialect::Registry;

impl Ops {
    /// Returns the registry as the database has it now.
    pub async fn registry(&self) -> sqlx::Result<Arc<Registry>> {
        self.registry_cache.current(&self.db.pool).await
    }
}

impl Change {
    /// A change that adds to the registry must not call this afterwards, since others would see what it has not committed.
    pub async fn registry(&mut self) -> sqlx::Result<Arc<Registry>> {
        self.ops.registry_cache.current(&mut *self.tx).await
    }
}
