//! Replaying one delivery or many, and catching up.

use std::time::Duration;

use anyhow::{Context, ensure};
use chrono::{SubsecRound, Utc};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Operator, count, now};
use crate::accounts::Account;
use crate::acts::{BulkReplay, CatchUp, Replay, Time, Withdrawing};
use crate::options::Random;
use crate::rig::progress;

const REPLAYS: &str = "/api/admin/replays";
/// Most failed deliveries fail again, so a longer period would only add load.
const LONGEST_PERIOD: Duration = Duration::from_secs(10);

impl Operator<'_> {
    /// pixhook must refuse a retracted one. If it does not, the checker sees the request.
    pub(super) async fn replay_some(&self, random: &mut Random) -> anyhow::Result<()> {
        for filter in ["status=delivered", "reason=cancelled", "reason=attempts_exhausted", "retracted=true"] {
            let Some(delivery) = self.pick(random, filter).await? else { continue };
            let answer = self.admin.post(&format!("/api/admin/deliveries/{}/replay", delivery.id), json!({})).await?;
            ensure!([202, 404, 409, 410].contains(&answer.status), "a replay was answered with {}", answer.status);
            let was_accepted = answer.status == 202;
            if was_accepted || answer.was_cut_off {
                let replay = Replay { during: answer.during, was_accepted };
                self.acts.borrow_mut().replays.entry(delivery.id).or_default().push(replay);
            }
        }
        Ok(())
    }

    /// Its period has cancelled, retracted and erased deliveries too, which it must leave out.
    pub(super) async fn replay_failed(&self) -> anyhow::Result<()> {
        let period = (now() - self.reach().min(LONGEST_PERIOD)).trunc_subsecs(3)..now();
        let answer = self.admin.post(REPLAYS, json!({"since": period.start, "until": period.end})).await?;
        let replayed = count(&self.follow(REPLAYS, &answer).await?, "replayed")?;
        let replay = BulkReplay { period, during: answer.during.start..Utc::now(), replayed };
        self.acts.borrow_mut().bulk_replays.push(replay);
        Ok(())
    }

    /// Gives a late account its webhook, and has that catch up on the events since the run `began`, or the recent ones.
    pub(super) async fn catch_up(&self, account: &Account, began: Time) -> anyhow::Result<()> {
        progress::step(format_args!("account {} catches up", account.id));
        let since = began.max(now() - self.reach()).trunc_subsecs(3);
        // This gives the catch-up something to leave out.
        let retracted = since..(since + (now() - since) / 4).trunc_subsecs(3);
        self.withdraw(Withdrawing::Retraction, account.id, retracted).await?;

        let webhook = &account.webhooks[0];
        let added = self.admin.post(&account.webhooks_path(), webhook.fields(self.accounts.hosts)).await?;
        let webhook_id: Uuid = added.json::<Value>()?["id"].as_str().context("a new webhook has no id")?.parse()?;
        webhook.id.get_or_init(|| webhook_id);

        let path = format!("{}/{webhook_id}/catch-up", account.webhooks_path());
        let answer = self.admin.post(&path, json!({"since": since})).await?;
        self.follow(REPLAYS, &answer).await?;
        let during = answer.during.start..Utc::now();
        self.acts.borrow_mut().catch_ups.push(CatchUp { webhook_id, added_during: added.during, since, during });
        Ok(())
    }
}
