//! Cancelling and retracting.

use std::ops::Range;
use std::time::Duration;

use chrono::SubsecRound;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Operator, count, now};
use crate::acts::{Time, Withdrawal, Withdrawing};
use crate::options::{Random, TAKE_OVER};

/// An act takes what was made within this time of a pending delivery.
const AROUND: Duration = Duration::from_secs(1);

/// These are the ids that `pixhook job show` gives. A try that was cut off has made a job too, whose id nobody was told.
const IN_FLIGHT: &str = "SELECT unnest(noted) FROM jobs WHERE created_at > $1";

impl Operator<'_> {
    pub(super) async fn withdraw_some(&self, random: &mut Random, kind: Withdrawing) -> anyhow::Result<()> {
        let Some(pending) = self.pick(random, "status=pending").await? else { return Ok(()) };
        let middle = pending.inserted_at.trunc_subsecs(3);
        self.withdraw(kind, pending.account_id, middle - AROUND..now().min(middle + AROUND)).await
    }

    /// The period has an end, so that each try is for the same deliveries, however late it comes.
    pub(super) async fn withdraw(&self, kind: Withdrawing, account_id: i64, period: Range<Time>) -> anyhow::Result<()> {
        let retract = kind == Withdrawing::Retraction;
        let request = json!({"account_id": account_id, "since": period.start, "until": period.end, "retract": retract});
        let answer = self.admin.post("/api/admin/cancellations", request).await?;
        let cancelled = count(&answer.json::<Value>()?, "cancelled")?;

        // An act just before this one may have ended a lease whose node has yet to send.
        let since = answer.during.start - TAKE_OVER;
        let in_flight: Vec<Uuid> =
            self.read(async |database| sqlx::query_scalar(IN_FLIGHT).bind(since).fetch_all(database).await).await?;
        let in_flight = in_flight.into_iter().collect();
        let withdrawal = Withdrawal { kind, period, during: answer.during, cancelled, in_flight };
        self.acts.borrow_mut().withdrawals.entry(account_id).or_default().push(withdrawal);
        Ok(())
    }
}
