//! The object that tells one archive from another, and from an empty mount point.

use bytes::Bytes;
use object_store::ObjectStoreExt;
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use super::{Archive, Error, Result, Version};

pub const NAME: &str = "pixhook-archive.json";

#[derive(Deserialize)]
struct Marker {
    id: Uuid,
    /// This is the `cluster.id` of the database that made it. 1.1.0 wrote none.
    database: Option<Uuid>,
}

impl Archive {
    /// Returns nothing if there is no marker.
    pub async fn id(&self) -> Result<Option<Uuid>> {
        Ok(self.marker().await?.map(|marker| marker.id))
    }

    async fn marker(&self) -> Result<Option<Marker>> {
        let content = match self.store.get(&NAME.into()).await {
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            found => found?.bytes().await?,
        };
        serde_json::from_slice(&content).map(Some).map_err(|_| Error::Damaged(format!("{NAME}: no id")))
    }

    /// Returns the archive's id, after making one if it has none. Refuses a store whose writes are not conditional,
    /// and another database's archive, which this one's erasures would rewrite.
    pub async fn initialize(&self, database: Uuid) -> Result<Uuid> {
        let existing = self.marker().await?;
        if existing.as_ref().is_some_and(|marker| marker.database != Some(database)) {
            return Err(Error::Foreign);
        }
        let id = existing.as_ref().map_or_else(Uuid::new_v4, |marker| marker.id);
        let content = Bytes::from(format!("{}\n", json!({"id": id, "database": database})));
        if existing.is_none() {
            self.create(NAME, content.clone()).await?;
        }

        let wrong_version = Version(Some(format!("\"{}\"", "0".repeat(32))));
        expect_conflict(self.create(NAME, content.clone()).await)?;
        expect_conflict(self.replace(NAME, content, wrong_version).await)?;
        self.confirm(NAME).await?;
        Ok(id)
    }
}

fn expect_conflict(write: Result<()>) -> Result<()> {
    match write {
        Err(Error::Conflict) => Ok(()),
        Err(other) => Err(other),
        Ok(()) => Err(Error::Unconditional),
    }
}
