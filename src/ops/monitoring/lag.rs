//! Finding the webhooks that are behind, and telling the operator when one falls behind or catches up.
//! Nodes note that in their health a page at a time, so that no list has to measure every webhook.

use std::time::Duration;

use chrono::TimeDelta;
use serde_json::json;
use uuid::Uuid;

use super::notices;
use crate::model::{Actor, NOTICES_ACCOUNT};
use crate::ops::{Ops, Result};
use crate::store::chores::{Chore, take_turn};
use crate::store::monitoring::lag::{self, Entry, Lag};

/// A webhook is behind once a delivery has been held for this long.
const BEHIND_AFTER: TimeDelta = TimeDelta::seconds(30);
/// This is well below `BEHIND_AFTER`, so that a wait which hovers around that is one incident.
const CAUGHT_UP_BELOW: TimeDelta = TimeDelta::seconds(10);
/// A backlog that clears within this time, as after a short pause, makes no notice.
const NOTICE_AFTER: Duration = Duration::from_secs(30);
const PAGE_SIZE: i64 = 250;

#[derive(Debug, PartialEq)]
enum Standing {
    KeepingUp,
    Behind,
    Paused,
    Deleted,
}

/// Looks at the page of webhooks after `after`, and returns where the next page starts.
/// The operator's setting `notice_after` can bring the notice forward, but not delay it.
pub async fn pass(ops: &Ops, after: Uuid, notice_after: Duration) -> Result<Uuid> {
    let mut change = ops.change(Actor::system()).await?;
    if !take_turn(&mut change.tx, Chore::Lag).await? {
        return Ok(after);
    }
    let page = lag::page(&mut change.tx, after, PAGE_SIZE).await?;

    let (mut changes, mut due) = (Vec::new(), Vec::new());
    for webhook in &page {
        let entry = next_entry(webhook, notice_after.min(NOTICE_AFTER));
        if let Some(kind) = notice(webhook, entry.as_ref()) {
            let payload = json!({
                "account_id": webhook.account_id,
                "webhook_id": webhook.webhook_id,
                "behind_since": webhook.found_at,
                "oldest_held_seconds": wait(webhook).num_seconds(),
                "response_ms": webhook.response_ms,
            });
            due.push((kind, payload));
        }
        if entry != stored_entry(webhook) {
            changes.push((webhook.webhook_id, entry));
        }
    }
    notices::send(&mut change, due).await?;
    lag::store(&mut change.tx, &changes).await?;
    change.commit().await?;

    let is_full = page.len() as i64 == PAGE_SIZE;
    let last = page.iter().map(|webhook| webhook.webhook_id).max();
    Ok(last.filter(|_| is_full).unwrap_or_default())
}

fn wait(webhook: &Lag) -> TimeDelta {
    webhook.waiting_since.map_or(TimeDelta::zero(), |since| webhook.now - since)
}

fn standing(webhook: &Lag) -> Standing {
    let limit = if webhook.found_at.is_some() { CAUGHT_UP_BELOW } else { BEHIND_AFTER };
    if webhook.account_id.is_none() {
        Standing::Deleted
    } else if !webhook.is_sending {
        Standing::Paused
    } else if wait(webhook) >= limit {
        Standing::Behind
    } else {
        Standing::KeepingUp
    }
}

/// Says what the webhook's health should now hold.
fn next_entry(webhook: &Lag, notice_after: Duration) -> Option<Entry> {
    match standing(webhook) {
        Standing::Behind => {
            let has_lasted = webhook.found_at.is_some_and(|found_at| found_at + notice_after <= webhook.now);
            Some(Entry { waiting_since: webhook.waiting_since, noticed: webhook.noticed || has_lasted })
        }
        // A pause does not end an incident that the operator was told of, since nothing has caught up.
        Standing::Paused if webhook.noticed => Some(Entry { waiting_since: None, noticed: true }),
        Standing::Paused | Standing::KeepingUp | Standing::Deleted => None,
    }
}

fn stored_entry(webhook: &Lag) -> Option<Entry> {
    webhook.found_at.map(|_| Entry { waiting_since: webhook.listed_waiting_since, noticed: webhook.noticed })
}

/// Gives the type of the notice that is due, if any. The notices' own webhook gets none, which would only lengthen its queue.
fn notice(webhook: &Lag, entry: Option<&Entry>) -> Option<&'static str> {
    if webhook.account_id? == NOTICES_ACCOUNT {
        return None;
    }
    match entry {
        Some(entry) if entry.noticed && !webhook.noticed => Some("pixhook.webhook.behind"),
        None if webhook.noticed => Some("pixhook.webhook.caught_up"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a pass each second, with the given wait in seconds or a pause, and returns the notices with their times.
    fn notices_of(waits: impl IntoIterator<Item = Option<i64>>) -> Vec<(usize, &'static str)> {
        let mut webhook = Lag { account_id: Some(1), ..Lag::default() };
        let mut sent = Vec::new();
        for (second, wait) in waits.into_iter().enumerate() {
            webhook.now += TimeDelta::seconds(1);
            webhook.is_sending = wait.is_some();
            webhook.waiting_since = Some(webhook.now - TimeDelta::seconds(wait.unwrap_or(3_600)));
            let entry = next_entry(&webhook, NOTICE_AFTER);
            sent.extend(notice(&webhook, entry.as_ref()).map(|kind| (second, kind)));
            webhook.found_at = entry.as_ref().map(|_| webhook.found_at.unwrap_or(webhook.now));
            webhook.noticed = entry.is_some_and(|entry| entry.noticed);
        }
        sent
    }

    #[test]
    fn a_wait_that_grows_to_90_seconds_and_then_hovers_is_one_incident() {
        let hovering = [25, 35].repeat(50);
        let waits = (0..90).chain(hovering).map(Some).chain([None; 10]).chain([Some(40), Some(9), Some(20)]);
        assert_eq!(notices_of(waits), [(60, "pixhook.webhook.behind"), (201, "pixhook.webhook.caught_up")]);
    }

    #[test]
    fn a_long_pause_whose_backlog_clears_soon_makes_no_notice() {
        assert_eq!(notices_of([None; 100].into_iter().chain([Some(3_600); 20]).chain([Some(0)])), []);
    }
}
