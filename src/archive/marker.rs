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
}

impl Archive {
    /// Returns nothing if there is no marker.
    pub async fn id(&self) -> Result<Option<Uuid>> {
        let content = match self.store.get(&NAME.into()).await {
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            found => found?.bytes().await?,
        };
        let marker: Marker = serde_json::from_slice(&content).map_err(|_| Error::Damaged(format!("{NAME}: no id")))?;
        Ok(Some(marker.id))
    }

    /// Returns the archive's id, after making one if it has none. Refuses a store whose writes are not conditional.
    pub async fn initialize(&self) -> Result<Uuid> {
        let existing = self.id().await?;
        let id = existing.unwrap_or_else(Uuid::new_v4);
        let content = Bytes::from(format!("{}\n", json!({"id": id})));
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
