//! An operator who cancels, retracts, erases, replays and catches up while the faults go on.
//!
//! Each kind of act has a loop of its own, so they overlap, and none waits for a slow one.

mod admin;
mod bodies;
mod erasures;
mod replays;
mod withdrawals;

use std::cell::RefCell;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use chrono::{SubsecRound, Utc};
use futures_util::future::try_join_all;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::Deserialize;
use serde_json::Value;
use sqlx::{Connection, PgConnection};
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::accounts::Accounts;
use crate::acts::{Acts, Time, Withdrawing};
use crate::options::{Options, Random, Stream};
pub use admin::Admin;
use admin::{Answer, PAUSE};

pub struct Operator<'a> {
    pub options: &'a Options,
    pub admin: Admin<'a>,
    pub accounts: &'a Accounts,
    pub database_url: &'a str,
    pub archive_folder: &'a Path,
    pub acts: RefCell<Acts>,
}

#[derive(Clone, Copy, Deserialize)]
struct Listed {
    id: Uuid,
    account_id: i64,
    inserted_at: Time,
}

impl Operator<'_> {
    /// Returns once all is `published` and each act has ended. All events below `answered_below` are acknowledged.
    pub async fn work(&self, answered_below: &watch::Sender<u64>, published: &CancellationToken) -> anyhow::Result<()> {
        let began = now();
        let late_accounts = self.accounts.all.iter().filter(|account| account.is_late);
        let milestones = self.accounts.script.milestones().zip(late_accounts);
        let at_milestones = milestones.map(|((number, payer), account)| async move {
            answered_below.subscribe().wait_for(|below| *below >= number).await?;
            tokio::try_join!(self.erase(payer), self.catch_up(account, began))
        });
        tokio::try_join!(
            try_join_all(at_milestones),
            self.repeat(0, published, async |random| self.withdraw_some(random, Withdrawing::Cancellation).await),
            self.repeat(1, published, async |random| self.withdraw_some(random, Withdrawing::Retraction).await),
            self.repeat(2, published, async |random| self.replay_some(random).await),
            self.repeat(3, published, async |_| self.replay_failed().await),
            self.repeat(4, published, async |_| self.read_bodies(1).await),
        )?;
        Ok(())
    }

    async fn repeat(
        &self,
        place: u32,
        until: &CancellationToken,
        act: impl AsyncFn(&mut Random) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut random = self.options.random(Stream::Operator(place));
        let usual_pause = (Duration::from_secs(self.options.seconds) / 15).min(Duration::from_secs(5));
        while until.run_until_cancelled(sleep(usual_pause.mul_f64(random.random_range(0.5..1.5)))).await.is_some() {
            act(&mut random).await?;
        }
        Ok(())
    }

    /// Picks one of the newest deliveries that match.
    async fn pick(&self, random: &mut Random, filter: &str) -> anyhow::Result<Option<Listed>> {
        #[derive(Deserialize)]
        struct Page {
            deliveries: Vec<Listed>,
        }
        let since = self.reach().as_secs();
        let page: Page = self.admin.get(&format!("/api/admin/deliveries?{filter}&since={since}s&limit=100")).await?;
        Ok(page.deliveries.choose(random).copied())
    }

    /// How far back an act goes. Anything older might move to the archive before the act gets to it.
    fn reach(&self) -> Duration {
        self.options.retention / 3
    }

    /// Follows the job that was just made, and returns it as it ended. The checker judges one that never does.
    async fn follow(&self, jobs_path: &str, made: &Answer) -> anyhow::Result<Value> {
        // An erasure gives way to each cancellation, so it may last as long as the publishing does.
        let patience = Duration::from_secs(60 + self.options.seconds.max(self.options.events / 1_000));
        let began = Instant::now();
        let mut job: Value = made.json()?;
        let path = format!("{jobs_path}/{}", job["id"].as_str().context("a new job has no id")?);
        while job["state"] == "running" && began.elapsed() < patience {
            sleep(PAUSE).await;
            job = self.admin.get(&path).await?;
        }
        if job["state"] != "done" {
            self.acts.borrow_mut().unfinished.push(format!("{path} did not end as done: {job}"));
        }
        Ok(job)
    }

    /// Reads the database, and starts again if that crashes meanwhile.
    async fn read<T>(&self, reading: impl AsyncFn(&mut PgConnection) -> sqlx::Result<T>) -> sqlx::Result<T> {
        let began = Instant::now();
        loop {
            match async { reading(&mut PgConnection::connect(self.database_url).await?).await }.await {
                Err(_) if began.elapsed() < Duration::from_secs(120) => sleep(PAUSE).await,
                result => return result,
            }
        }
    }
}

/// A filter's times are whole milliseconds, so that pixhook and the checker cannot round them differently.
fn now() -> Time {
    Utc::now().trunc_subsecs(3)
}

fn count(job: &Value, name: &str) -> anyhow::Result<u64> {
    job[name].as_u64().with_context(|| format!("a job has no `{name}`: {job}"))
}
