//! The operator's own dialects and event types, and each process's copy of them.

pub mod dialects;
pub mod event_types;

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use sqlx::PgExecutor;

use super::{Change, Ops};
use crate::dialect::file::{self, Version};
use crate::dialect::{Dialect, EventKind, Offer, Registry};
use crate::model::Revision;
use crate::store::registry::{self as stored, EventTypeRow, RegistryRow, VersionRow};

pub struct RegistryCache(RwLock<Arc<Registry>>);

impl RegistryCache {
    pub fn new(offer: Offer) -> Self {
        Self(RwLock::new(Arc::new(Registry::built_in(offer))))
    }

    /// It costs no query, and may lack the latest additions.
    pub fn last_read(&self) -> Arc<Registry> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) async fn current(&self, executor: impl PgExecutor<'_>) -> sqlx::Result<Arc<Registry>> {
        let known = self.last_read();
        let Some(row) = stored::read_unless_at(executor, known.revision).await? else { return Ok(known) };
        let registry = Arc::new(compile(row, known.offer.clone()));
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = registry.clone();
        Ok(registry)
    }
}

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

fn compile(RegistryRow { revision, versions, event_types }: RegistryRow, offer: Offer) -> Registry {
    let mut by_name: BTreeMap<String, Vec<VersionRow>> = BTreeMap::new();
    for version in versions.0 {
        by_name.entry(version.name.clone()).or_default().push(version);
    }
    let from_files = by_name.iter().filter_map(|(name, versions)| compile_dialect(name, versions, revision)).collect();
    let own_type = |EventTypeRow { name, description, sample }| {
        EventKind::own(name, description.as_deref().unwrap_or_default(), sample)
    };
    Registry::new(revision, offer, from_files, event_types.0.into_iter().map(own_type).collect())
}

/// A dialect whose stored file cannot be read has its deliveries held.
fn compile_dialect(name: &str, rows: &[VersionRow], read_at: Revision) -> Option<Dialect> {
    let versions = rows.iter().map(|row| Version::read(&row.source).map(|version| (row.revision, version)));
    let versions = versions.collect::<Result<_, _>>();
    let versions = versions.inspect_err(|mistake| tracing::error!(dialect = name, %mistake, "cannot read a dialect"));
    file::dialect(versions.ok()?, read_at)
}
