//! What operators and merchants can do. The APIs, the pages and the commands all call these,
//! so each rule stands once. A read takes [`Ops`]; a write takes a [`Change`].

pub mod access;
pub mod brake;
mod change;
pub mod cluster;
mod error;
pub mod exports;
pub mod history;
pub mod input;
pub mod jobs;
pub mod limiter;
pub mod merchants;
pub mod monitoring;
pub mod provider;
pub mod registry;
pub mod rekey;
pub mod upkeep;
pub mod webhooks;

use std::sync::Arc;

pub use change::Change;
pub use error::{Error, Result};
use sqlx::PgConnection;
use tokio::sync::Notify;

use crate::archive::Location;
use crate::model::{AccountId, Vault};
use crate::outbound::Guard;
use crate::store::registry::RegistryCache;
use crate::store::{Db, Share};

#[derive(Clone)]
pub struct Ops {
    pub db: Db,
    pub vault: Arc<Vault>,
    pub guard: Guard,
    /// Use it through [`history::archive::reach`], which checks that it is the database's.
    pub archive: Option<Location>,
    pub limiter: Arc<limiter::Limiter>,
    pub last_uses: Arc<access::last_uses::LastUses>,
    pub registry_cache: Arc<RegistryCache>,
    /// This is notified after each change, so that this node's worker looks for work before its next poll.
    pub changed: Arc<Notify>,
}

impl Ops {
    /// Returns the same operations, on the connections of another kind of work.
    pub fn share(&self, share: Share) -> Self {
        Self { db: self.db.share(share), ..self.clone() }
    }

    /// Runs `read` in a read-only transaction of its own, which plans afresh for the large tables.
    async fn look_up<T, E: Into<Error>>(
        &self,
        read: impl AsyncFnOnce(&mut PgConnection) -> std::result::Result<T, E>,
    ) -> Result<T> {
        let mut tx = self.db.begin_lookup().await?;
        let found = read(&mut tx).await.map_err(E::into)?;
        tx.commit().await?;
        Ok(found)
    }
}

/// Whose data a caller may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// An operator sees every account's data, with URL passwords masked.
    Operator,
    /// A merchant sees one account's data, without our internal errors. Any other's is not found.
    Merchant(AccountId),
}

impl Scope {
    /// Returns the scope of a user or a job. One of no account is an operator's.
    pub fn of(account_id: Option<AccountId>) -> Self {
        account_id.map_or(Self::Operator, Self::Merchant)
    }

    pub fn account_id(self) -> Option<AccountId> {
        match self {
            Self::Operator => None,
            Self::Merchant(account_id) => Some(account_id),
        }
    }
}
