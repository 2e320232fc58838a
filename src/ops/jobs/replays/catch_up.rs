//! Catching up: a bulk replay that sends one webhook the account's events which none of its webhooks has got.
//!
//! It walks the events and not the deliveries, so it also finds those that had none.

use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::json;
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{A_FULL_QUEUE, MOST_WAITING, Replay, ReplayReceipt, require_room};
use crate::dialect::{Dialect, TEST_EVENT};
use crate::model::{FieldErrors, Filter, JobKind, JobState, OWN_LANE, Time, chave, id, message};
use crate::ops::input::params::Params;
use crate::ops::limiter::CountPermit;
use crate::ops::{Change, Error, Ops, Result, Scope};
use crate::outbound::lane_of;
use crate::store::history::audit::Entry;
use crate::store::history::feed::{self, Place};
use crate::store::history::id_above_all;
use crate::store::jobs::retractions::EventWalk;
use crate::store::jobs::{self as store, Counts, Job, NewJob, Progress, Step, replay_items};
use crate::store::lifecycle::catch_up::{self as events, LateDelivery, Unreached};
use crate::store::lifecycle::{self, Pace, ReplayOptions, ReplayResult, Takes};
use crate::store::merchants::webhooks::{self, Row};

/// A replay's stored filter has this name if it is a catch-up.
pub const CATCH_UP: &str = "catch_up";
/// Counting stops after this long. The job does not.
const COUNT_FOR: Duration = Duration::from_secs(5);
/// This many payloads are in memory at once, where a `chave` must be read from each.
const PAYLOADS: usize = 100;

/// When the events were published.
#[derive(Clone, Copy)]
pub struct Period {
    pub since: Time,
    pub until: Option<Time>,
}

impl Period {
    pub fn parse(mut params: Params, now: Time) -> std::result::Result<Self, FieldErrors> {
        let (since, until) = params.period(now);
        match since {
            None => params.refuse_others(FieldErrors::one("since", message!("blank"))),
            Some(since) if since > now => params.refuse("since", message!("in-the-future")),
            Some(_) => {}
        }
        params.finish().map(|()| Self { since: since.unwrap_or(now), until })
    }
}

/// A catch-up, or what one would be. Its counts are of events: `retrying` are on their way to one of the account's
/// webhooks, and `cancelled` are cancelled, retracted or erased.
#[derive(Serialize, ToSchema)]
pub struct CatchUp {
    #[serde(flatten)]
    pub replay: ReplayReceipt,
    /// Retention has removed events of the period, up to this time, and they cannot be sent. Otherwise it is null.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub removed_until: Option<Time>,
}

/// The webhook that is catching up.
struct Taker {
    row: Row,
    dialect: Dialect,
    event_types: Vec<String>,
}

impl Taker {
    async fn read(ops: &Ops, connection: &mut PgConnection, scope: Scope, id: Uuid) -> Result<Self> {
        let row = crate::ops::webhooks::visible(scope, webhooks::get(&mut *connection, id).await?)?;
        let unknown = || Error::Conflict(message!("webhook-dialect-unknown", name = row.dialect));
        let dialect = ops.registry_cache.current(connection).await?.dialect(&row.dialect).ok_or_else(unknown)?.clone();
        let names = dialect.catalogue().iter().map(|kind| kind.name.to_string());
        let event_types = names.filter(|name| name != TEST_EVENT && dialect.sends(&row.events, name)).collect();
        Ok(Self { row, dialect, event_types })
    }

    fn filter(&self, Period { since, until }: Period) -> Filter {
        let (accounts, webhook_id) = (vec![self.row.account_id], Some(self.row.id));
        Filter { accounts, webhook_id, since: Some(since), until, ..Filter::default() }
    }

    /// Returns those of the events that it would have been sent, and that no webhook has accepted.
    async fn unreached(&self, connection: &mut PgConnection, event_ids: &[Uuid]) -> Result<Vec<Unreached>> {
        let own_chave = self.row.chave.as_deref().map(chave::comparable);
        let mut found = Vec::new();
        for some in event_ids.chunks(if own_chave.is_some() { PAYLOADS } else { usize::MAX }) {
            for mut event in
                events::unreached(connection, self.row.id, some, &self.event_types, own_chave.is_some()).await?
            {
                if event.payload.take().is_none_or(|payload| self.dialect.chave_of(&payload) == own_chave) {
                    found.push(event);
                }
            }
        }
        Ok(found)
    }

    fn delivery_of(&self, ops: &Ops, event: &Unreached) -> LateDelivery {
        let callback_url = event.callback_url.as_ref().filter(|_| self.row.options.follows_callback_url);
        let lane = callback_url.map_or(OWN_LANE, |url| lane_of(url, &self.row.shown_url));
        LateDelivery { id: ops.db.clock.new_id(), event_id: event.id, lane }
    }
}

/// Counts what [`create`] would send. It writes nothing.
pub async fn count(
    change: &mut Change,
    scope: Scope,
    webhook_id: Uuid,
    period: Period,
    _: &CountPermit,
) -> Result<CatchUp> {
    let taker = Taker::read(&change.ops, &mut change.tx, scope, webhook_id).await?;
    let filter = taker.filter(period);
    let mut walk = EventWalk::new(&filter, Place::END, None);
    let (mut counts, began) = (Counts::default(), Instant::now());
    while !walk.has_ended && began.elapsed() < COUNT_FOR {
        let event_ids = walk.next(&mut change.tx).await?;
        for event in taker.unreached(&mut change.tx, &event_ids).await? {
            match event {
                Unreached { is_withdrawn: true, .. } => counts.cancelled += 1,
                Unreached { is_on_its_way: true, .. } => counts.retrying += 1,
                _ => counts.matched += 1,
            }
        }
    }
    let mut replay = ReplayReceipt::of_dry_run(scope.account_id(), &filter, counts);
    replay.lower_bound = !walk.has_ended;
    replay.filter[CATCH_UP] = json!("true");
    let last_removed = feed::floor(&mut change.tx, taker.row.account_id).await?.id;
    let removed_until = (!last_removed.is_nil()).then(|| id::time_of(last_removed));
    Ok(CatchUp { replay, removed_until: removed_until.filter(|time| *time >= period.since) })
}

/// All the counting comes before the first write, since the event feed waits for a transaction that has written.
pub async fn create(
    change: &mut Change,
    scope: Scope,
    webhook_id: Uuid,
    period: Period,
    permit: &CountPermit,
) -> Result<(Job, CatchUp)> {
    let CatchUp { replay, removed_until } = count(change, scope, webhook_id, period, permit).await?;
    let ReplayReceipt { filter, matched, retrying, cancelled, lower_bound, account_id, .. } = replay;
    if let Some(account_id) = account_id {
        replay_items::lock_account(&mut change.tx, account_id).await?;
        require_room(change, account_id).await?;
    }
    let id = id_above_all(&mut *change.tx, &change.ops.db.clock).await?;
    let progress =
        Progress { counts: Counts { matched, retrying, cancelled, ..Counts::default() }, ..Progress::default() };
    let new = NewJob { id, kind: JobKind::Replay, account_id, filter, sealed_text: None, lower_bound, progress };
    let job = store::insert(&mut change.tx, new).await?;

    let details = json!({"filter": job.filter, "matched": matched});
    change.audit(Entry::of_accounts("webhook.catch_up", &job.stored_filter()?.accounts, Some(id), details)).await?;
    Ok((job.clone(), CatchUp { replay: Replay::from(job).into(), removed_until }))
}

pub(super) async fn step(ops: &Ops, job: &Job) -> Result<Step> {
    let filter = job.stored_filter()?;
    let mut tx = ops.db.begin_change().await?;
    let taker = match Taker::read(ops, &mut tx, Scope::Operator, filter.webhook_id.unwrap_or_default()).await {
        Err(Error::NotFound(_)) => {
            // Its webhook has been deleted, and `done` would say that it has got all.
            store::end(&mut *tx, job.id, JobState::Cancelled).await?;
            tx.commit().await?;
            return Ok(Step::Done);
        }
        taker => taker?,
    };
    if events::has_waiting(&mut tx, taker.row.id, MOST_WAITING).await? {
        return Ok(Step::Wait(A_FULL_QUEUE.to_owned()));
    }
    let mut walk = EventWalk::new(&filter, job.bound(), job.cursor()?);
    walk.step = MOST_WAITING;
    let event_ids = walk.next(&mut tx).await?;

    events::begin(&mut tx).await?;
    let mut missed = taker.unreached(&mut tx, &event_ids).await?;
    missed.retain(|event| !event.is_withdrawn && !event.is_on_its_way);
    if missed.iter().any(|event| event.is_in_flight) {
        return Ok(Step::Wait("a request to a deleted webhook, which may still be accepted".to_owned()));
    }
    if store::lock(&mut tx, job.id).await?.is_none() {
        return Ok(Step::Done);
    }

    // A delivery that the webhook has already keeps its id, by which the receiver knows a repeat.
    let own: Vec<Uuid> = missed.iter().filter_map(|event| event.own_delivery).collect();
    let without = missed.iter().filter(|event| event.own_delivery.is_none());
    let late: Vec<LateDelivery> = without.map(|event| taker.delivery_of(ops, event)).collect();
    events::add(&mut tx, taker.row.id, &late).await?;
    let again =
        lifecycle::replay(&mut tx, &own, ReplayOptions { pace: Pace::Bulk, within: None, takes: Takes::Usual }).await?;
    let replayed = (late.len() + again.iter().filter(|row| row.result == ReplayResult::Replayed).count()) as i64;

    // The first count may have been too low. What it had beyond these has arrived or been withdrawn since.
    let beyond = job.counts.matched - job.counts.replayed - job.counts.skipped - replayed;
    let skipped = if walk.has_ended { beyond.max(0) } else { 0 };
    let counts = Counts { matched: (-beyond).max(0), replayed, skipped, ..Counts::default() };
    if !store::save(&mut *tx, job, Progress { resume_after: Some(json!(walk.reached)), counts, stage: None }).await? {
        return Ok(Step::More);
    }
    tx.commit().await?;
    ops.changed.notify_one();
    Ok(if walk.has_ended { Step::Done } else { Step::More })
}
