//! What the archive holds under which name: each day's files, and the marker that tells one archive from another
//! and from an empty mount point.

use std::ops::RangeInclusive;

use bytes::Bytes;
use chrono::NaiveDate;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use super::folder::Folder;
use super::{Archive, Error, Result, Version};
use crate::model::id;

/// Query engines make a column of a folder that is named in this way.
pub(super) const DAY: &str = "day=";
const EXTENSION: &str = ".parquet";

/// Returns the day in whose folder an event belongs.
pub fn day_of(event_id: Uuid) -> NaiveDate {
    id::time_of(event_id).date_naive()
}

pub fn file_name(day: NaiveDate, file_id: Uuid) -> String {
    format!("{}/{file_id}{EXTENSION}", folder_name(day))
}

fn folder_name(day: NaiveDate) -> String {
    format!("{DAY}{day}")
}

impl Archive {
    /// Returns the days that have a folder, oldest first.
    pub async fn days(&self) -> Result<Vec<NaiveDate>> {
        let names = self.list(None).await?;
        let mut days: Vec<NaiveDate> = names.iter().filter_map(|name| name.strip_prefix(DAY)?.parse().ok()).collect();
        days.sort();
        Ok(days)
    }

    /// Returns the names of a day's files, in the order in which they were begun.
    pub async fn files_of_day(&self, day: NaiveDate) -> Result<Vec<String>> {
        let folder = folder_name(day);
        let names = self.list(Some(folder.clone())).await?.into_iter().filter(|name| name.ends_with(EXTENSION));
        let mut names: Vec<String> = names.map(|name| format!("{folder}/{name}")).collect();
        names.sort();
        Ok(names)
    }

    /// Returns the names of the files and folders in a folder, or at the top.
    async fn list(&self, within: Option<String>) -> Result<Vec<String>> {
        let prefix = within.as_deref().map(Path::from);
        if let Some(names) = self.in_folder(move |folder| folder.list(within.as_deref().unwrap_or("."))).await? {
            return Ok(names);
        }
        let listed = self.store.list_with_delimiter(prefix.as_ref()).await?;
        let paths = listed.objects.into_iter().map(|object| object.location).chain(listed.common_prefixes);
        Ok(paths.filter_map(|path| path.filename().map(str::to_owned)).collect())
    }

    /// Keeps other users out of each day's folder, whatever made it.
    pub async fn close_to_others(&self) -> Result<()> {
        let days = self.days().await?;
        let close = |folder: &Folder| days.into_iter().try_for_each(|day| folder.close_to_others(&folder_name(day)));
        self.in_folder(close).await.map(drop)
    }

    /// Returns the names that sort after `after`, from the first of `days` that has any. None means the end.
    pub async fn files_after(&self, after: Option<&str>, days: RangeInclusive<NaiveDate>) -> Result<Vec<String>> {
        let after = after.unwrap_or_default();
        let its_folder = after.split('/').next().unwrap_or_default();
        for day in self.days().await? {
            if !days.contains(&day) || folder_name(day).as_str() < its_folder {
                continue;
            }
            let mut names = self.files_of_day(day).await?;
            names.retain(|name| name.as_str() > after);
            if !names.is_empty() {
                return Ok(names);
            }
        }
        Ok(vec![])
    }
}

const MARKER: &str = "pixhook-archive.json";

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
        let content = match self.in_folder(|folder| folder.read(MARKER)).await? {
            Some(in_folder) => in_folder.map(Bytes::from),
            None => match self.store.get(&MARKER.into()).await {
                Err(object_store::Error::NotFound { .. }) => None,
                found => Some(found?.bytes().await?),
            },
        };
        let marker = content.map(|content| serde_json::from_slice(&content));
        marker.transpose().map_err(|_| Error::Damaged(format!("{MARKER}: no id")))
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
            self.create(MARKER, content.clone()).await?;
        }

        let wrong_version = Version(Some(format!("\"{}\"", "0".repeat(32))));
        expect_conflict(self.create(MARKER, content.clone()).await)?;
        expect_conflict(self.replace(MARKER, content, wrong_version).await)?;
        self.confirm(MARKER).await?;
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
