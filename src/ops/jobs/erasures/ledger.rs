//! The list of what erasures have taken. It names only ids, and is enough to erase the same again after a restore.

use std::collections::HashSet;
use std::sync::Arc;

use super::selection::{By, Selection};
use crate::model::{Filter, ItemKind};
use crate::ops::{Ops, Result};
pub use crate::store::jobs::erasures::items::Line;
use crate::store::jobs::erasures::items::{self, Item};

const AT_A_TIME: usize = 5_000;

/// Returns the lines that follow `after`. There are none at the end.
pub async fn next_lines(ops: &Ops, after: Option<&Line>) -> Result<Vec<Line>> {
    Ok(items::lines(&ops.db, after.map(|line| line.item), AT_A_TIME as i64).await?)
}

/// Selects what the lines name. An event that has been published again has a new id, and is known by its key's hash.
pub async fn select(ops: &Ops, lines: &[Line]) -> Result<Selection> {
    let mut listed: HashSet<Item> = lines.iter().map(|line| line.item).collect();
    let hashes: Vec<[i64; 2]> = lines.iter().filter_map(|line| line.key_hash).collect();
    for some in hashes.chunks(AT_A_TIME) {
        let event_ids = items::events_with_keys(&ops.db, some).await?;
        listed.extend(event_ids.into_iter().map(|id| Item { kind: ItemKind::Event, id }));
    }
    Ok(Selection { filter: Filter::default(), by: By::List(Arc::new(listed)) })
}
