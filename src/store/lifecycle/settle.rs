//! Recording what came of leases. Writing the same outcomes twice changes nothing more.

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use super::Lease;
use crate::model::{Attempt, Reason, Time};
use crate::store::Db;

pub struct Outcome {
    pub delivery_id: Uuid,
    pub lease: Lease,
    /// Logged even if the lease has been lost. Absent when the lease is given back unused.
    pub attempt: Option<Attempt>,
    pub next: Next,
}

#[derive(Clone, Copy)]
pub enum Next {
    Delivered,
    Failed(Reason),
    /// `step` is the number of the schedule's attempts that are spent.
    Retry {
        at: Time,
        step: i16,
    },
}

const LOG: &str = "
    INSERT INTO delivery_attempts (delivery_id, started_at, duration_ms, response_status, error_kind, error, response_excerpt)
    SELECT unnest($1::uuid[]), unnest($2::timestamptz[]), unnest($3::integer[]), unnest($4::smallint[]),
           unnest($5::text[]), unnest($6::text[]), unnest($7::bytea[])
    ON CONFLICT DO NOTHING";

const FINISH: &str = "
    WITH finished AS (
        DELETE FROM delivery_queue queue
        USING unnest($1::uuid[], $2::bigint[], $3::text[]) AS outcome (delivery_id, lease, reason)
        WHERE queue.delivery_id = ANY ($1) AND (queue.delivery_id, queue.lease) = (outcome.delivery_id, outcome.lease)
        RETURNING outcome.delivery_id, outcome.reason
    )
    UPDATE webhook_deliveries
    SET status = CASE WHEN finished.reason IS NULL THEN 'delivered' ELSE 'failed' END, reason = finished.reason, finished_at = now()
    FROM finished WHERE id = ANY ($1) AND id = finished.delivery_id";

const RESCHEDULE: &str = "
    UPDATE delivery_queue queue SET due_at = outcome.due_at, step = outcome.step, lease = NULL, leased_at = NULL
    FROM unnest($1::uuid[], $2::bigint[], $3::timestamptz[], $4::smallint[]) AS outcome (delivery_id, lease, due_at, step)
    WHERE queue.delivery_id = ANY ($1) AND (queue.delivery_id, queue.lease) = (outcome.delivery_id, outcome.lease)";

/// Finished and retried deliveries commit apart, so that each transaction locks its rows in one ascending run.
pub async fn settle(db: &Db, outcomes: &[Outcome]) -> sqlx::Result<()> {
    let mut outcomes: Vec<&Outcome> = outcomes.iter().collect();
    outcomes.sort_unstable_by_key(|outcome| outcome.delivery_id);

    let (mut finished, mut reasons, mut retried, mut due_at, mut steps) = (vec![], vec![], vec![], vec![], vec![]);
    for outcome in outcomes {
        match outcome.next {
            Next::Delivered => reasons.push(None),
            Next::Failed(reason) => reasons.push(Some(reason)),
            Next::Retry { at, step } => {
                due_at.push(at);
                steps.push(step);
                retried.push(outcome);
                continue;
            }
        }
        finished.push(outcome);
    }

    if !finished.is_empty() {
        let mut tx = db.begin_queue_work().await?;
        log(&mut tx, &finished).await?;
        by_lease(FINISH, &finished).bind(reasons).execute(&mut *tx).await?;
        tx.commit().await?;
    }
    if !retried.is_empty() {
        let mut tx = db.begin_queue_work().await?;
        log(&mut tx, &retried).await?;
        by_lease(RESCHEDULE, &retried).bind(due_at).bind(steps).execute(&mut *tx).await?;
        tx.commit().await?;
    }
    Ok(())
}

type Statement = sqlx::query::Query<'static, sqlx::Postgres, sqlx::postgres::PgArguments>;

fn by_lease(sql: &'static str, outcomes: &[&Outcome]) -> Statement {
    sqlx::query(sql)
        .bind(outcomes.iter().map(|outcome| outcome.delivery_id).bind_iter())
        .bind(outcomes.iter().map(|outcome| outcome.lease.token).bind_iter())
}

async fn log(connection: &mut PgConnection, outcomes: &[&Outcome]) -> sqlx::Result<()> {
    let (ids, attempts): (Vec<Uuid>, Vec<&Attempt>) =
        outcomes.iter().filter_map(|outcome| Some((outcome.delivery_id, outcome.attempt.as_ref()?))).unzip();
    let statement = sqlx::query(LOG)
        .bind(ids)
        .bind(attempts.iter().map(|attempt| attempt.started_at).bind_iter())
        .bind(attempts.iter().map(|attempt| attempt.duration.as_millis() as i32).bind_iter())
        .bind(attempts.iter().map(|attempt| attempt.reply.as_ref().map(|reply| reply.status as i16)).bind_iter())
        .bind(attempts.iter().map(|attempt| attempt.failure.as_ref().map(|failure| failure.kind)).bind_iter())
        .bind(attempts.iter().map(|attempt| attempt.failure.as_ref().map(|failure| &failure.message[..])).bind_iter())
        .bind(attempts.iter().map(|attempt| attempt.reply.as_ref().map(|reply| &reply.excerpt[..])).bind_iter());
    statement.execute(connection).await.map(drop)
}
