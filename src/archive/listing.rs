//! The files' names, and listing them a day at a time.

use chrono::NaiveDate;
use object_store::ObjectStore;
use uuid::Uuid;

use super::{Archive, Result};
use crate::model::id;

const EXTENSION: &str = ".parquet";

/// Returns the day in whose folder an event belongs.
pub fn day_of(event_id: Uuid) -> NaiveDate {
    id::time_of(event_id).date_naive()
}

pub fn file_name(day: NaiveDate, file_id: Uuid) -> String {
    format!("{}/{file_id}{EXTENSION}", folder_name(day))
}

/// Query engines make a column of a folder that is named in this way.
fn folder_name(day: NaiveDate) -> String {
    format!("day={day}")
}

impl Archive {
    /// Returns the days that have a folder, oldest first.
    pub async fn days(&self) -> Result<Vec<NaiveDate>> {
        let folders = self.store.list_with_delimiter(None).await?.common_prefixes;
        let mut days: Vec<NaiveDate> =
            folders.iter().filter_map(|folder| folder.as_ref().strip_prefix("day=")?.parse().ok()).collect();
        days.sort();
        Ok(days)
    }

    /// Returns the names of a day's files, in the order in which they were begun.
    pub async fn files_of_day(&self, day: NaiveDate) -> Result<Vec<String>> {
        let objects = self.store.list_with_delimiter(Some(&folder_name(day).into())).await?.objects;
        let names = objects.into_iter().map(|object| object.location.to_string());
        let mut names: Vec<String> = names.filter(|name| name.ends_with(EXTENSION)).collect();
        names.sort();
        Ok(names)
    }

    /// Returns the files that can hold an event.
    pub async fn files_of_event(&self, id: Uuid) -> Result<Vec<String>> {
        self.files_of_day(day_of(id)).await
    }

    /// Returns the names that sort after `after`, from the first day that has any. None means the end.
    pub async fn files_after(&self, after: Option<&str>) -> Result<Vec<String>> {
        let after = after.unwrap_or_default();
        let its_folder = after.split('/').next().unwrap_or_default();
        for day in self.days().await? {
            if folder_name(day).as_str() < its_folder {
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
