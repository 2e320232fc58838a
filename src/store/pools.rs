//! A node's connections, in one pool for each kind of work, so that one stuck kind cannot stop the others.

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, PgConnection, PgPool, Row};
use strum::VariantArray;

use super::migrations::session_name;
use super::within;
use crate::model::LogThrottle;

/// How long a connection may take to be had, or to answer a ping.
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

/// A kind of work that has its own connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Share {
    /// The APIs, the pages and the commands.
    People,
    /// Claiming deliveries and recording their outcomes.
    Sending,
    /// The commits of published events. These two are not counted in the pool's size.
    Commits,
    /// What a publish must look up: its token, its accounts, and earlier events with its keys.
    Publishing,
    /// Bulk replays, retention, notices and metrics.
    Background,
    /// `/readyz`.
    Probes,
}

impl Share {
    fn size(self, pool_size: u32) -> u32 {
        match self {
            Self::Commits => 2,
            Self::Probes => 1,
            Self::Background => pool_size / 8,
            Self::Publishing => pool_size / 5,
            Self::Sending => pool_size / 4,
            Self::People => {
                let others = [Self::Probes, Self::Publishing, Self::Background, Self::Sending];
                pool_size - others.iter().map(|other| other.size(pool_size)).sum::<u32>()
            }
        }
    }

    /// The share whose connections this one uses. A very small pool has too few for each to have its own.
    fn owner(self, pool_size: u32) -> Self {
        match (self, self.size(pool_size)) {
            (Self::Publishing, 0) => Self::Sending,
            (_, 0) => Self::People,
            _ => self,
        }
    }

    /// This is just longer than the server lets any of the share's statements run.
    fn longest_wait(self) -> Duration {
        match self {
            Self::Probes => Duration::from_secs(1),
            Self::Commits | Self::Sending => Duration::from_secs(6),
            Self::People | Self::Publishing | Self::Background => Duration::from_secs(11),
        }
    }
}

pub(super) struct Pools {
    pool_size: u32,
    pools: Vec<(Share, PgPool)>,
}

/// The connections that count towards the pool's size.
#[derive(Default)]
pub struct PoolUsage {
    pub open: u32,
    pub idle: u32,
    pub most: u32,
}

impl Pools {
    /// No connection is made until it is needed.
    pub fn new(options: &PgConnectOptions, pool_size: u32) -> Self {
        let process_tag = hex::encode(rand::random::<[u8; 4]>());
        let mut pools = Vec::new();
        for &share in Share::VARIANTS {
            if share.owner(pool_size) == share {
                let options = options.clone().application_name(&session_name(&format!("{share} {process_tag}")));
                pools.push((share, pool_options(share, pool_size).connect_lazy_with(options)));
            }
        }
        Self { pool_size, pools }
    }

    pub fn of(&self, share: Share) -> &PgPool {
        let owner = share.owner(self.pool_size);
        let found = self.pools.iter().find(|(share, _)| *share == owner);
        &found.expect("each owner has a pool").1
    }

    pub fn usage(&self) -> PoolUsage {
        let mut usage = PoolUsage { most: self.pool_size, ..PoolUsage::default() };
        for (_, pool) in self.pools.iter().filter(|(share, _)| *share != Share::Commits) {
            usage.open += pool.size();
            usage.idle += pool.num_idle() as u32;
        }
        usage
    }

    pub async fn close(&self) {
        futures_util::future::join_all(self.pools.iter().map(|(_, pool)| pool.close())).await;
    }
}

fn pool_options(share: Share, pool_size: u32) -> PgPoolOptions {
    PgPoolOptions::new()
        .max_connections(share.size(pool_size))
        .acquire_timeout(CONNECT_TIMEOUT)
        .after_connect(|connection, _| Box::pin(within(CONNECT_TIMEOUT, prepare_and_report(connection))))
        // Publishers and the sending loops try again by themselves, so a connection in constant use is spared the round trip.
        .test_before_acquire(false)
        .before_acquire(move |connection, history| {
            let may_skip = matches!(share, Share::Sending | Share::Publishing);
            let is_in_use = may_skip && history.idle_for < Duration::from_secs(1);
            Box::pin(async move { if is_in_use { Ok(true) } else { connection.ping().await.map(|()| true) } })
        })
        // A statement goes on running when its future is dropped. Its connection keeps its place in the pool
        // until the statement ends, or else the server would hold more sessions than the pool's size.
        .after_release(move |connection, _| {
            Box::pin(async move { within(share.longest_wait(), connection.ping()).await.map(|()| true) })
        })
}

/// These apply to statements outside a transaction. All shares have the same, so it does no harm that
/// PgBouncer mixes their sessions.
///
/// No time-out ends a commit's wait for a synchronous standby. The last column finds those that were given up.
const PREPARE_SESSION: &str = "
    SET statement_timeout = '4s'; SET lock_timeout = '2s'; SET default_transaction_isolation = 'read committed';
    SELECT current_setting('transaction_read_only')::boolean,
           EXISTS (SELECT FROM pg_stat_activity
                   WHERE application_name = current_setting('application_name')
                     AND wait_event = 'SyncRep' AND query_start < now() - interval '4s')";

pub(super) const READ_ONLY: &str = "the server is read-only, as a standby is";

/// Sets up a new session, or refuses one that is of no use.
pub(super) async fn prepare(connection: &mut PgConnection) -> sqlx::Result<()> {
    let row = sqlx::Executor::fetch_one(connection, PREPARE_SESSION).await?;
    let (is_read_only, has_stuck_commits): (bool, bool) = (row.try_get(0)?, row.try_get(1)?);
    if is_read_only {
        return Err(std::io::Error::other(READ_ONLY).into());
    }
    if has_stuck_commits {
        return Err(std::io::Error::other("earlier commits are still waiting for a synchronous standby").into());
    }
    Ok(())
}

/// The pool tries again and at last reports only a time-out, so the cause is logged here.
async fn prepare_and_report(connection: &mut PgConnection) -> sqlx::Result<()> {
    static THROTTLE: LogThrottle<()> = LogThrottle::new(Duration::from_secs(10));
    let prepared = prepare(connection).await;
    if let Err(sqlx::Error::Io(cause)) = &prepared
        && THROTTLE.allows(())
    {
        tracing::error!(%cause, "cannot use a new connection to the database");
    }
    prepared
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shares_add_up_to_the_pools_size_and_two_more() {
        for pool_size in 4..=1_000 {
            let total: u32 = Share::VARIANTS.iter().map(|share| share.size(pool_size)).sum();
            assert_eq!(total, pool_size + 2);
            assert!(Share::VARIANTS.iter().all(|share| share.owner(pool_size).size(pool_size) > 0));
            assert!(Share::People.size(pool_size) >= 2);
        }
    }
}
