//! Moving events into one file. Any node can take over at any step, and a step that is done twice does no harm.
//!
//! 1. The file is written, unless it exists. If two nodes write it, the first one's stays.
//! 2. The ids are read back from the stored file, and those events are removed, a few at a time.
//! 3. An event that was replayed or retracted meanwhile is not removed. It is taken out of the file instead.
//! 4. The file is closed. Only then can another be begun, so no event is ever in two.
//!
//! The lease only saves two nodes from doing the same work.

use chrono::{Days, NaiveTime};
use uuid::Uuid;

use super::{files, reach};
use crate::archive::{self, Archive, Writer};
use crate::model::id;
use crate::ops::history::events::{self, EventDetail};
use crate::ops::{Ops, Result, Scope};
use crate::store::history::archive::{self as record, LEASE, OpenFile};
use crate::store::history::sizes;

/// A file ends soon after it reaches either of these.
const FILE_EVENTS: usize = 100_000;
const FILE_BYTES: usize = 32 << 20;

/// One statement reads or removes at most this many events.
const STEP: usize = 500;
/// One read also ends at about this size.
const STEP_BYTES: i64 = 4 << 20;

/// Does what is left of the open file. Says false if another node is at it.
pub async fn finish(ops: &Ops, archive: &Archive, name: &str, worker: Uuid) -> Result<bool> {
    let Some(file) = record::lease_file(&ops.db.pool, name, worker).await? else { return Ok(false) };
    tokio::select! {
        moved = move_events(ops, archive, file) => moved,
        () = renew_until_lost(ops, name, worker) => Ok(false),
    }
}

async fn renew_until_lost(ops: &Ops, name: &str, worker: Uuid) {
    loop {
        tokio::time::sleep(LEASE / 4).await;
        if let Ok(None) = record::lease_file(&ops.db.pool, name, worker).await {
            return;
        }
    }
}

async fn move_events(ops: &Ops, archive: &Archive, mut file: OpenFile) -> Result<bool> {
    if !archive.confirm(&file.name).await? {
        write(ops, archive, &file).await?;
    }
    // Another disk may have been mounted meanwhile. Only the archive that is there now counts.
    let Some(archive) = &reach(ops).await? else { return Ok(false) };
    let ids = files::ids(archive, &file.name).await?;

    while let Some(some) = ids[ids.partition_point(|id| *id <= file.after_id)..].chunks(STEP).next() {
        match record::remove_events(&ops.db, &file, some).await? {
            Some(advanced) => file = advanced,
            None => return Ok(false),
        }
    }
    if !file.kept.is_empty() {
        files::take_out(archive, &file.name, file.kept).await?;
    }
    record::close_file(&ops.db.pool, &file.name).await?;
    tracing::debug!(file = file.name, events = ids.len(), "archived");
    Ok(true)
}

/// Writes even a file with no events, so that a late writer finds its name taken.
async fn write(ops: &Ops, archive: &Archive, file: &OpenFile) -> Result<()> {
    // Each batch is encoded while the next is read.
    let (mut writer, mut read) = (Writer::new()?, Vec::new());
    let (mut after, mut count) = (file.after_id, 0);
    'file: while let Some((batches, reached)) = next_ready(ops, file, after).await? {
        after = reached;
        for ids in batches {
            let reading = ops.look_up(async |tx| events::load(ops, tx, Scope::Operator, &ids).await);
            (writer, read) = tokio::try_join!(encode(writer, read), reading)?;
            count += read.len();
            if count >= FILE_EVENTS || writer.bytes_written() >= FILE_BYTES {
                break 'file;
            }
        }
    }
    let writer = encode(writer, read).await?;
    let content = archive::off_thread(move || writer.finish()).await?;
    Ok(archive.create(&file.name, content).await?)
}

async fn encode(mut writer: Writer, events: Vec<EventDetail>) -> Result<Writer> {
    let encoded = archive::off_thread(move || {
        for mut event in events {
            event.strip_queries();
            writer.push(files::to_row(event)?)?;
        }
        Ok(writer)
    });
    Ok(encoded.await?)
}

/// Returns the ready ones among the file's next events, in batches of a bounded size, and the last id that it looked at.
/// Returns nothing at the end.
async fn next_ready(ops: &Ops, file: &OpenFile, after: Uuid) -> Result<Option<(Vec<Vec<Uuid>>, Uuid)>> {
    let end_of_day = (file.day + Days::new(1)).and_time(NaiveTime::MIN).and_utc();
    let before = id::first_at(file.cutoff.min(end_of_day));

    let mut tx = ops.db.begin_lookup().await?;
    let old = record::old_events(&mut tx, after, before, file.cutoff, STEP as i64).await?;
    let ready: Vec<Uuid> = old.iter().filter(|event| event.is_ready).map(|event| event.id).collect();
    let batches = sizes::batches(&sizes::of_events(&mut tx, &ready).await?, STEP_BYTES);
    tx.commit().await?;
    Ok(old.last().map(|reached| (batches, reached.id)))
}
