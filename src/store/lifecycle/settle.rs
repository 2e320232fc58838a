//! Recording what came of leases. Writing the same outcomes twice changes nothing more.
//!
//! No statement here waits for a queue row that somebody else has locked, since one such row would
//! delay every account's outcomes. The caller tries those again.

use std::collections::HashSet;
use std::time::Duration;

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use sqlx::types::Json;
use uuid::Uuid;

use super::Lease;
use super::order::lock_successor;
use crate::model::{Attempt, ErrorKind, Failure, Reason, Response, Time};
use crate::store::jobs::erasures::late_results;
use crate::store::{Db, named};

pub struct Outcome {
    pub delivery_id: Uuid,
    pub lease: Lease,
    /// It is logged even if the lease has been lost. There is none when the lease is given back unused.
    pub attempt: Option<Attempt>,
    /// The event had waited this long, if this may have been the delivery's first attempt.
    pub first_wait: Option<Duration>,
    /// It was leased as it was stored, so it can have had no earlier attempt.
    pub is_new: bool,
    /// Its request needs this much memory, or 0 if nothing new is known of that.
    pub bytes: usize,
    pub next: Next,
}

#[derive(Clone, Copy)]
pub enum Next {
    Delivered,
    Failed(Reason),
    /// Our own faults spend no attempt, and a replay starts the count again. The queue calls it `step`.
    Retry {
        at: Time,
        attempts_spent: i16,
    },
}

/// What became of one outcome.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Settled {
    Applied,
    /// The delivery was cancelled or erased meanwhile. The attempt was logged.
    Withdrawn,
    /// The delivery was taken over or replayed meanwhile, so only the attempt was logged.
    LeaseLost,
    /// Somebody else has its row locked, and nothing was written.
    Locked,
}

/// A delivery's id and a lease's token.
type LeaseKey = (Uuid, i64);

impl Outcome {
    fn lease_key(&self) -> LeaseKey {
        (self.delivery_id, self.lease.token)
    }
}

struct Retried<'a> {
    outcome: &'a Outcome,
    at: Time,
    attempts_spent: i16,
}

/// Says what became of each outcome, in their order.
pub async fn settle(db: &Db, outcomes: &[&Outcome]) -> sqlx::Result<Vec<Settled>> {
    let mut finished = Vec::new();
    let mut retried = Vec::new();
    for &outcome in outcomes {
        match outcome.next {
            Next::Delivered => finished.push((outcome, None)),
            Next::Failed(reason) => finished.push((outcome, Some(reason))),
            Next::Retry { at, attempts_spent } => retried.push(Retried { outcome, at, attempts_spent }),
        }
    }

    let mut tx = db.begin_queue_work().await?;
    let mut applied: HashSet<LeaseKey> = HashSet::with_capacity(outcomes.len());
    applied.extend(finish(&mut tx, &finished).await?);
    applied.extend(reschedule(&mut tx, &retried).await?);

    let missed: Vec<&Outcome> =
        outcomes.iter().copied().filter(|outcome| !applied.contains(&outcome.lease_key())).collect();
    let mut locked: HashSet<LeaseKey> = HashSet::new();
    let mut withdrawn: HashSet<Uuid> = HashSet::new();
    if !missed.is_empty() {
        // If a delivery still has our lease, its row was skipped for being locked.
        locked.extend(current_leases(&mut tx, &missed).await?);
        forget_interruptions(&mut tx, &missed).await?;
        withdrawn.extend(settle_withdrawn(&mut tx, &missed).await?);
    }

    let repeats = repeated_faults(&mut tx, outcomes).await?;
    let mut results = Vec::with_capacity(outcomes.len());
    let mut attempts = Vec::with_capacity(outcomes.len());
    let mut surely_first = Vec::with_capacity(outcomes.len());
    let mut late_attempts = Vec::new();
    for outcome in outcomes {
        if locked.contains(&outcome.lease_key()) {
            results.push(Settled::Locked);
            continue;
        }
        let is_applied = applied.contains(&outcome.lease_key());
        let if_missed = if withdrawn.contains(&outcome.delivery_id) { Settled::Withdrawn } else { Settled::LeaseLost };
        results.push(if is_applied { Settled::Applied } else { if_missed });
        if let Some(attempt) = outcome.attempt.as_ref().filter(|_| !repeats.contains(&outcome.lease_key())) {
            attempts.push((*outcome, attempt));
            surely_first.push(outcome.is_new && is_applied);
            if !is_applied {
                late_attempts.push((outcome.delivery_id, attempt.started_at));
            }
        }
    }
    log_attempts(&mut tx, &attempts, &surely_first).await?;
    late_results::scrub_attempts(&mut tx, &late_attempts).await?;
    tx.commit().await?;
    Ok(results)
}

/// One that fails while a job is about to end it counts as cancelled, or a replay of the failed would send it.
async fn finish(connection: &mut PgConnection, finished: &[(&Outcome, Option<Reason>)]) -> sqlx::Result<Vec<LeaseKey>> {
    if finished.is_empty() {
        return Ok(Vec::new());
    }
    let statement = named!(
        sqlx::query_as,
        concat!(
            "WITH finished AS (
                DELETE FROM delivery_queue ended
                USING unnest({ids}::uuid[], {leases}::bigint[], {reasons}::text[]) AS outcome (delivery_id, lease, reason)
                WHERE (ended.delivery_id, ended.lease) = (outcome.delivery_id, outcome.lease)
                  AND ended.ctid = ANY (ARRAY(
                      SELECT ctid FROM delivery_queue queued WHERE delivery_id = ANY ({ids}) AND ",
            lock_successor!(),
            "         FOR UPDATE SKIP LOCKED
                  ))
                RETURNING outcome.*
            )
            UPDATE webhook_deliveries
            SET status = CASE WHEN finished.reason IS NULL THEN 'delivered' ELSE 'failed' END,
                reason = CASE WHEN finished.reason IS NOT NULL AND is_withheld(id) THEN 'cancelled' ELSE finished.reason END,
                finished_at = now()
            FROM finished WHERE id = ANY ({ids}) AND id = finished.delivery_id
            RETURNING id, finished.lease"
        ),
        ids = finished.iter().map(|(outcome, _)| outcome.delivery_id).bind_iter(),
        leases = finished.iter().map(|(outcome, _)| outcome.lease.token).bind_iter(),
        reasons = finished.iter().map(|(_, reason)| *reason).bind_iter(),
    );
    statement.fetch_all(connection).await
}

async fn reschedule(connection: &mut PgConnection, retried: &[Retried<'_>]) -> sqlx::Result<Vec<LeaseKey>> {
    if retried.is_empty() {
        return Ok(Vec::new());
    }
    let statement = named!(
        sqlx::query_as,
        "UPDATE delivery_queue queued SET due_at = outcome.due_at, step = outcome.step, lease = NULL, leased_at = NULL,
                                          bytes = greatest(queued.bytes, outcome.bytes)
         FROM unnest({ids}::uuid[], {leases}::bigint[], {due_at}::timestamptz[], {steps}::smallint[], {bytes}::integer[])
              AS outcome (delivery_id, lease, due_at, step, bytes)
         WHERE queued.delivery_id = ANY (ARRAY(
                   SELECT delivery_id FROM delivery_queue WHERE delivery_id = ANY ({ids}) FOR NO KEY UPDATE SKIP LOCKED
               ))
           AND (queued.delivery_id, queued.lease) = (outcome.delivery_id, outcome.lease)
         RETURNING outcome.delivery_id, outcome.lease",
        ids = retried.iter().map(|retry| retry.outcome.delivery_id).bind_iter(),
        leases = retried.iter().map(|retry| retry.outcome.lease.token).bind_iter(),
        due_at = retried.iter().map(|retry| retry.at).bind_iter(),
        steps = retried.iter().map(|retry| retry.attempts_spent).bind_iter(),
        bytes = retried.iter().map(|retry| retry.outcome.bytes as i32).bind_iter(),
    );
    statement.fetch_all(connection).await
}

async fn current_leases(connection: &mut PgConnection, outcomes: &[&Outcome]) -> sqlx::Result<Vec<LeaseKey>> {
    let select = sqlx::query_as(
        "SELECT delivery_id, lease FROM delivery_queue WHERE delivery_id = ANY ($1) AND lease IS NOT NULL",
    );
    select.bind(outcomes.iter().map(|outcome| outcome.delivery_id).bind_iter()).fetch_all(connection).await
}

/// The statement that logs an interrupted attempt for each lease among `$ended`, which somebody else has ended.
/// The request may have left, and its node may never report.
macro_rules! log_interruptions {
    ($ended:literal) => {
        concat!(
            "INSERT INTO delivery_attempts (delivery_id, started_at, duration_ms, error_kind, error)
             SELECT delivery_id, leased_at, 0, 'interrupted',
                    'Its result is not on record: it was cancelled in flight, its node stopped, or the database refused the record.'
             FROM ",
            $ended,
            " WHERE leased_at IS NOT NULL ON CONFLICT DO NOTHING"
        )
    };
}
pub(super) use log_interruptions;

/// Such an entry goes when the lease's holder turns up after all, because the holder knows what really happened.
async fn forget_interruptions(connection: &mut PgConnection, outcomes: &[&Outcome]) -> sqlx::Result<()> {
    let statement = named!(
        sqlx::query,
        "DELETE FROM delivery_attempts
         WHERE delivery_id = ANY ({ids}::uuid[]) AND error_kind = 'interrupted'
           AND (delivery_id, started_at) IN (SELECT unnest({ids}::uuid[]), unnest({leased_at}::timestamptz[]))",
        ids = outcomes.iter().map(|outcome| outcome.delivery_id).bind_iter(),
        leased_at = outcomes.iter().map(|outcome| outcome.lease.since).bind_iter(),
    );
    statement.execute(connection).await.map(drop)
}

/// Returns the deliveries that were cancelled or erased in flight. A cancelled one has been delivered all the same,
/// if its receiver has accepted it.
async fn settle_withdrawn(connection: &mut PgConnection, outcomes: &[&Outcome]) -> sqlx::Result<Vec<Uuid>> {
    let accepted = outcomes.iter().filter(|outcome| matches!(outcome.next, Next::Delivered));
    let statement = named!(
        sqlx::query_scalar,
        "WITH arrived AS (
             UPDATE webhook_deliveries SET status = 'delivered', reason = NULL, finished_at = now() WHERE id = ANY (ARRAY(
                 SELECT id FROM webhook_deliveries WHERE id = ANY ({accepted}) AND (reason = 'cancelled') IS TRUE
                 FOR NO KEY UPDATE SKIP LOCKED
             ))
         )
         SELECT id FROM webhook_deliveries WHERE id = ANY ({ids}) AND (reason IN ('cancelled', 'erased')) IS TRUE",
        accepted = accepted.map(|outcome| outcome.delivery_id).bind_iter(),
        ids = outcomes.iter().map(|outcome| outcome.delivery_id).bind_iter(),
    );
    statement.fetch_all(connection).await
}

/// A fault of ours is tried every minute for as long as it lasts. Once a delivery has logged it ten times in a row,
/// it is logged once an hour. Returns the outcomes whose attempts are left out.
async fn repeated_faults(connection: &mut PgConnection, outcomes: &[&Outcome]) -> sqlx::Result<HashSet<LeaseKey>> {
    let is_our_fault = |attempt: &Attempt| attempt.error_kind() == Some(ErrorKind::Internal);
    let faults: Vec<_> = outcomes.iter().filter(|outcome| outcome.attempt.as_ref().is_some_and(is_our_fault)).collect();
    if faults.is_empty() {
        return Ok(HashSet::new());
    }
    let statement = named!(
        sqlx::query_as,
        "SELECT * FROM unnest({ids}::uuid[], {leases}::bigint[]) AS outcome (id, lease)
         WHERE (SELECT count(*) FILTER (WHERE error_kind = 'internal') = 10 AND max(started_at) > now() - interval '1 hour'
                FROM (SELECT * FROM delivery_attempts WHERE delivery_id = outcome.id ORDER BY started_at DESC LIMIT 10) last)",
        ids = faults.iter().map(|outcome| outcome.delivery_id).bind_iter(),
        leases = faults.iter().map(|outcome| outcome.lease.token).bind_iter(),
    );
    Ok(statement.fetch_all(connection).await?.into_iter().collect())
}

/// This also counts the first attempts. The statement does not see what it inserts, so it finds only earlier ones.
async fn log_attempts(
    connection: &mut PgConnection,
    attempts: &[(&Outcome, &Attempt)],
    surely_first: &[bool],
) -> sqlx::Result<()> {
    let responses = || attempts.iter().map(|(_, attempt)| -> Option<&Response> { attempt.reply.as_ref() });
    let failures = || attempts.iter().map(|(_, attempt)| -> Option<&Failure> { attempt.failure.as_ref() });
    // PostgreSQL pads a shorter array with nulls, so a batch of successes sends no codes or replies' headers.
    let up_to_last_failure = super::up_to_last(failures(), |failure| failure.is_some());
    let evidence = || attempts.iter().map(|(_, attempt)| &attempt.evidence);
    let up_to_last_addition = super::up_to_last(evidence(), |one| one.body.is_some() || one.url_ending.is_some());
    let statement = named!(
        sqlx::query,
        "WITH counted AS (
             INSERT INTO count_changes
             SELECT date_bin('1 minute', started_at, 'epoch'), unnest(ARRAY['first_attempts', 'first_attempt_micros']),
                    unnest(ARRAY[count(*), sum(wait)::bigint])
             FROM (SELECT unnest({ids}::uuid[]) AS id, unnest({started_at}::timestamptz[]) AS started_at,
                          unnest({first_waits}::bigint[]) AS wait, unnest({surely_first}::boolean[]) AS is_sure) attempt
             WHERE wait IS NOT NULL AND (is_sure OR (
                 SELECT true FROM delivery_attempts WHERE delivery_id = id AND error_kind IS DISTINCT FROM 'interrupted' LIMIT 1
             ) IS NULL)
             GROUP BY 1
         )
         INSERT INTO delivery_attempts (delivery_id, started_at, duration_ms, response_status, response_excerpt,
                                        error_kind, error, error_coded, response_headers,
                                        url_revision, remote_address, request_headers, resent_after, body, url_ending)
         SELECT unnest({ids}::uuid[]), unnest({started_at}::timestamptz[]), unnest({duration_ms}::integer[]),
                unnest({statuses}::smallint[]), unnest({excerpts}::bytea[]),
                unnest({error_kinds}::text[]), unnest({errors}::text[]), unnest({coded}::jsonb[]),
                unnest({response_headers}::text[]),
                unnest({url_revisions}::integer[]), unnest({addresses}::inet[]), unnest({request_headers}::bytea[]),
                unnest({resent_after}::text[]), unnest({bodies}::bytea[]), unnest({url_endings}::text[])
         ON CONFLICT DO NOTHING",
        ids = attempts.iter().map(|(outcome, _)| outcome.delivery_id).bind_iter(),
        surely_first = surely_first,
        first_waits = attempts.iter().map(|(outcome, _)| Some(outcome.first_wait?.as_micros() as i64)).bind_iter(),
        started_at = attempts.iter().map(|(_, attempt)| attempt.started_at).bind_iter(),
        duration_ms = attempts.iter().map(|(_, attempt)| attempt.duration.as_millis() as i32).bind_iter(),
        statuses = responses().map(|response| Some(response?.status as i16)).bind_iter(),
        excerpts = responses().map(|response| Some(&response?.excerpt[..])).bind_iter(),
        error_kinds = failures().map(|failure| Some(failure?.kind)).bind_iter(),
        errors = failures().map(|failure| Some(failure?.message.as_str())).bind_iter(),
        coded = failures().take(up_to_last_failure).map(|failure| Some(Json(&failure?.coded))).bind_iter(),
        response_headers =
            responses().take(up_to_last_failure).map(|response| response?.headers.as_deref()).bind_iter(),
        url_revisions = evidence().map(|one| if one.to_callback_url { -1 } else { one.url_revision }).bind_iter(),
        addresses = evidence().map(|one| one.remote_address).bind_iter(),
        request_headers = evidence().map(|one| &one.packed_headers[..]).bind_iter(),
        resent_after = evidence().map(|one| one.resent_after).bind_iter(),
        bodies = evidence().take(up_to_last_addition).map(|one| one.body.as_deref()).bind_iter(),
        url_endings = evidence().take(up_to_last_addition).map(|one| one.url_ending.as_deref()).bind_iter(),
    );
    statement.execute(connection).await.map(drop)
}
