//! Streaming every delivery that matches a filter, oldest first, in batches of a bounded size.
//! In JSON Lines, each is as the APIs show it.
//!
//! Each read is a short transaction in a task of its own. It therefore ends, and frees its connection,
//! even while the stream's reader is not asking for more.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use serde_json::json;
use uuid::Uuid;

use super::spreadsheet;
use crate::model::{Actor, Filter, Status, Time, accounts_within, word_enum};
use crate::ops::history::deliveries::{self, Bodies, DeliveryDetail};
use crate::ops::history::merchant_view::confine;
use crate::ops::{Ops, Result, Scope};
use crate::store::history::audit::{self, Entry};
use crate::store::history::matches::{Exclusions, Matches, Order};
use crate::store::history::sizes;
use crate::store::within;

/// One step of the walk finds this many deliveries.
const STEP: i64 = 5_000;
const BATCH_BYTES: i64 = 2 * 1024 * 1024;
/// This leaves time for a few of the longest statements. A database that has gone silent never fails by itself.
const READ_TIMEOUT: Duration = Duration::from_secs(35);

word_enum! {
    /// The kind of file that an export writes.
    FileFormat {
        Csv,
        Jsonl,
    }
}

#[derive(Clone)]
pub struct Export {
    pub ops: Ops,
    pub scope: Scope,
    pub format: FileFormat,
    /// It takes only what has not arrived and may still be sent, for another sender to take over.
    pub only_owed: bool,
    /// This many batches are read at once.
    pub batches_at_once: usize,
}

/// A part of the file, which holds whole lines.
#[derive(Default)]
pub struct Chunk {
    pub bytes: Bytes,
    pub deliveries: usize,
    /// Its last delivery was made at this time.
    pub reached: Option<Time>,
}

impl Export {
    /// Writes the audit entry, and returns the file. Deliveries that are made from now on are left out.
    pub async fn start(self, actor: Actor, filter: Filter) -> Result<impl Stream<Item = Result<Chunk>> + Send> {
        let mut change = self.ops.change(actor).await?;
        let mut filter = confine(&self.ops, &mut change.tx, self.scope, &filter).await?;
        let mut exclusions = Exclusions::default();
        if self.only_owed {
            (filter.status, filter.retracted) = (vec![Status::Pending, Status::Failed, Status::Expired], Some(false));
            exclusions = Exclusions { deleted_webhooks: true, cancelled: true, erased: true, ..exclusions };
        }
        let accounts = accounts_within(self.scope.account_id(), &audit::accounts_of(&mut change.tx, &filter).await?);
        let details = json!({"filter": filter.to_json(), "format": self.format});
        change.audit(Entry::of_accounts("delivery.export", &accounts, None, details)).await?;
        let before = crate::store::history::id_above_all(&mut *change.tx, &self.ops.db.clock).await?;
        change.commit().await?;

        let header = match self.format {
            FileFormat::Csv => Chunk { bytes: spreadsheet::header().into(), ..Chunk::default() },
            FileFormat::Jsonl => Chunk::default(),
        };
        let matches = Matches::new(&filter, self.scope.account_id(), before, Order::OldestFirst).excluding(exclusions);
        let batches_at_once = self.batches_at_once;
        let chunks = batches(self.ops.clone(), matches).map_ok(move |ids| in_task(self.clone().read(ids)));
        Ok(stream::iter([Ok(header)]).chain(chunks.try_buffered(batches_at_once)))
    }

    async fn read(self, ids: Vec<Uuid>) -> Result<Chunk> {
        let read = async {
            let mut tx = self.ops.db.begin_lookup().await?;
            let found = deliveries::details(&self.ops, &mut tx, self.scope, &ids, Bodies::All).await?;
            tx.commit().await?;
            Ok(found)
        };
        let mut found = in_turn(&self.ops, read).await?;
        found.sort_unstable_by_key(|detail| detail.delivery.id);

        let count = found.len();
        let reached = found.last().map(|detail| detail.delivery.inserted_at);
        for detail in &mut found {
            detail.strip_queries();
        }
        let bytes = match self.format {
            FileFormat::Csv => spreadsheet::rows(&found),
            FileFormat::Jsonl => json_lines(found),
        };
        Ok(Chunk { bytes: bytes.into(), deliveries: count, reached })
    }
}

/// Returns the ids of the matches, a batch at a time.
fn batches(ops: Ops, matches: Matches) -> impl Stream<Item = Result<Vec<Uuid>>> + Send {
    let steps = stream::try_unfold(matches, move |matches| in_task(step(ops.clone(), matches)));
    steps.map_ok(|batches| stream::iter(batches).map(Ok)).try_flatten()
}

/// Returns the next few batches and the rest of the walk, or nothing at its end.
async fn step(ops: Ops, mut matches: Matches) -> Result<Option<(Vec<Vec<Uuid>>, Matches)>> {
    let read = async {
        let mut tx = ops.db.begin_lookup().await?;
        let ids: Vec<Uuid> = matches.next(&mut tx, STEP).await?.iter().map(|found| found.id).collect();
        let found = sizes::of_deliveries(&mut tx, &ids).await?;
        tx.commit().await?;
        Ok(found)
    };
    let found = in_turn(&ops, read).await?;
    if found.is_empty() {
        return Ok(None);
    }
    Ok(Some((sizes::batches(&found, BATCH_BYTES), matches)))
}

/// Runs a read when one of the exports' connections is free.
async fn in_turn<T>(ops: &Ops, read: impl Future<Output = Result<T>>) -> Result<T> {
    let _permit = ops.limiter.for_export_read().await;
    within(READ_TIMEOUT, async { Ok(read.await) }).await?
}

/// Starts the work now, whether or not the result is awaited.
fn in_task<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> impl Future<Output = Result<T>> {
    let task = tokio::spawn(work);
    async { task.await? }
}

fn json_lines(deliveries: Vec<DeliveryDetail>) -> Vec<u8> {
    let mut lines = Vec::new();
    for mut detail in deliveries {
        detail.body.put_on_one_line();
        serde_json::to_writer(&mut lines, &detail).expect("a delivery can be written as JSON");
        lines.push(b'\n');
    }
    lines
}
