//! Reading and changing one written file.

use std::collections::HashSet;

use uuid::Uuid;

use super::rows;
use crate::archive::{self, Archive, Reader, Row, Writer};
use crate::ops::Result;
use crate::ops::history::event_record::EventDetail;

/// Returns the ids of all the file's events, in order.
pub(super) async fn ids(archive: &Archive, name: &str) -> Result<Vec<Uuid>> {
    let read = archive.read(name, |reader| {
        let mut ids = Vec::new();
        for group in reader.groups() {
            ids.extend(group.ids()?);
        }
        Ok(ids)
    });
    Ok(read.await?)
}

/// Passes each event that `wanted` picks to `add`. Returns what that gathered, and how many events the file has.
pub async fn gather<T: Default + Send + 'static>(
    archive: &Archive,
    name: &str,
    wanted: impl Fn(&Row) -> bool + Send + 'static,
    add: fn(&mut T, &EventDetail),
) -> Result<(T, i64)> {
    let read = archive.read(name, move |reader| {
        let (mut gathered, mut searched) = (T::default(), 0);
        for group in reader.groups() {
            for row in group.rows()? {
                searched += 1;
                if wanted(&row) {
                    add(&mut gathered, &rows::to_event(row)?);
                }
            }
        }
        Ok((gathered, searched))
    });
    Ok(read.await?)
}

/// Applies `change` to each event that `wanted` picks, and returns their ids.
/// Fails with [`archive::Error::Conflict`], and changes nothing, if another process has changed the file meanwhile.
pub async fn rewrite(
    archive: &Archive,
    name: &str,
    wanted: impl Fn(&Row) -> bool + Send + 'static,
    change: impl Fn(&mut EventDetail) + Send + 'static,
) -> Result<Vec<Uuid>> {
    let changed = move |row| {
        let mut event = rows::to_event(row)?;
        change(&mut event);
        rows::to_row(event).map(Some)
    };
    replace_rows(archive, name, wanted, changed).await
}

pub(super) async fn take_out(archive: &Archive, name: &str, ids: Vec<Uuid>) -> Result<()> {
    let ids: HashSet<Uuid> = ids.into_iter().collect();
    replace_rows(archive, name, move |row| ids.contains(&row.id), |_| Ok(None)).await.map(drop)
}

async fn replace_rows(
    archive: &Archive,
    name: &str,
    wanted: impl Fn(&Row) -> bool + Send + 'static,
    replacement: impl Fn(Row) -> archive::Result<Option<Row>> + Send + 'static,
) -> Result<Vec<Uuid>> {
    let rewritten = archive.read(name, move |reader| {
        // Most files have no match, and reading costs far less than writing.
        let ids = matches(reader, &wanted)?;
        if ids.is_empty() {
            return Ok(None);
        }
        let mut writer = Writer::new()?;
        for group in reader.groups() {
            for row in group.rows()? {
                let new_row = if wanted(&row) { replacement(row)? } else { Some(row) };
                if let Some(new_row) = new_row {
                    writer.push(new_row)?;
                }
            }
        }
        Ok(Some((ids, writer.finish()?, reader.version())))
    });
    let Some((ids, content, version)) = rewritten.await? else {
        // An earlier try may have been killed between its write and the flush to disk.
        archive.confirm(name).await?;
        return Ok(vec![]);
    };
    archive.replace(name, content, version).await?;
    Ok(ids)
}

fn matches(reader: &Reader, wanted: &impl Fn(&Row) -> bool) -> archive::Result<Vec<Uuid>> {
    let mut ids = Vec::new();
    for group in reader.groups() {
        ids.extend(group.rows()?.iter().filter(|row| wanted(row)).map(|row| row.id));
    }
    Ok(ids)
}
