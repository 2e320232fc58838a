//! Which deliveries a bulk replay sends, and which it leaves out.

use sqlx::PgConnection;
use strum::VariantArray;
use uuid::Uuid;

use crate::model::{AccountId, Filter, Reason, Status, Time, limits};
use crate::ops::jobs::breakdown::Breakdown;
use crate::store::history::matches::{Exclusions, Match, Matches, Order, Queued};
use crate::store::jobs::Counts;

/// This many matches are listed at a time.
pub const PAGE: i64 = 5_000;

pub struct Selection {
    pub filter: Filter,
    within: Option<AccountId>,
    before: Uuid,
}

pub struct Page {
    pub matches: Vec<Match>,
    /// This is the id of the last match, if more follow.
    pub resume_after: Option<Uuid>,
}

impl Selection {
    /// Takes the deliveries with an id below `before`. `within` is the merchant who asks, if one does.
    pub fn new(filter: &Filter, within: Option<AccountId>, before: Uuid) -> Self {
        let mut filter = filter.clone();
        if filter.status.is_empty() {
            filter.status = vec![Status::Failed, Status::Expired];
        }
        Self { filter, within, before }
    }

    /// Cancelled deliveries are sent only if an operator asks for them by their reason. Retracted ones never are.
    pub fn takes_cancelled(&self) -> bool {
        self.within.is_none() && self.filter.reason == Some(Reason::Cancelled)
    }

    pub async fn first_page(&self, connection: &mut PgConnection) -> sqlx::Result<Page> {
        page_of(self.sendable(&self.filter, None), connection).await
    }

    /// Returns the page that follows the id `after`, of those that matched at `made_at` and still do.
    pub async fn later_page(&self, connection: &mut PgConnection, after: Uuid, made_at: Time) -> sqlx::Result<Page> {
        page_of(self.sendable(&self.filter, Some(made_at)).after(after), connection).await
    }

    pub async fn count_matched(&self, connection: &mut PgConnection) -> sqlx::Result<i64> {
        count(self.sendable(&self.filter, None), connection).await
    }

    pub async fn break_down(&self, connection: &mut PgConnection) -> sqlx::Result<Breakdown> {
        let mut breakdown = Breakdown::default();
        if self.filter.retracted == Some(true) {
            return Ok(breakdown);
        }
        for &status in Status::VARIANTS.iter().filter(|status| self.filter.takes(**status)) {
            let may_be_in_flight = status == Status::Pending && self.filter.reason.is_none();
            let in_flight = may_be_in_flight.then(|| self.queued(Queued::InFlight));
            breakdown.add(connection, status, self.sendable_with(status), in_flight).await?;
        }
        Ok(breakdown)
    }

    /// Selects the pending deliveries that the rest of the filter reaches, and that stand so.
    pub fn queued(&self, queued: Queued) -> Matches {
        let filter =
            Filter { status: vec![Status::Pending], reason: None, retracted: Some(false), ..self.filter.clone() };
        self.matches(&filter, Exclusions { unless: Some(queued), ..Exclusions::default() })
    }

    /// Adds to `matched` the counts of what is left out.
    pub async fn with_left_out(&self, connection: &mut PgConnection, matched: i64) -> sqlx::Result<Counts> {
        let retrying = count(self.retrying(), connection).await?;
        let cancelled = count(self.retracted(), connection).await? + count(self.cancelled(), connection).await?;
        let of_deleted_webhooks = count(self.of_deleted_webhooks(), connection).await?;
        Ok(Counts { matched, retrying, cancelled, of_deleted_webhooks, ..Counts::default() })
    }

    /// Selects the deliveries that `filter` reaches and that may be sent.
    fn sendable(&self, filter: &Filter, matched_after: Option<Time>) -> Matches {
        let not_retracted = Filter { retracted: Some(false), ..filter.clone() };
        let exclusions = Exclusions { cancelled: !self.takes_cancelled(), matched_after, ..Exclusions::default() };
        self.matches(&not_retracted, exclusions).only_if(filter.retracted != Some(true))
    }

    fn sendable_with(&self, status: Status) -> Matches {
        self.sendable(&Filter { status: vec![status], ..self.filter.clone() }, None)
    }

    fn retrying(&self) -> Matches {
        self.sendable_with(Status::Pending).only_if(self.filter.reason.is_none() && !self.filter.takes(Status::Pending))
    }

    fn cancelled(&self) -> Matches {
        let filter = Filter { reason: Some(Reason::Cancelled), ..self.filter.clone() };
        let may_match = self.filter.reason.is_none_or(|reason| reason == Reason::Cancelled);
        self.matches(&filter, Exclusions::default()).only_if(may_match && !self.takes_cancelled())
    }

    /// This leaves out those that [`Self::cancelled`] counts.
    fn retracted(&self) -> Matches {
        let filter = Filter { retracted: Some(true), ..self.filter.clone() };
        let exclusions = Exclusions { cancelled: !self.takes_cancelled(), ..Exclusions::default() };
        self.matches(&filter, exclusions).only_if(self.filter.retracted != Some(false))
    }

    fn of_deleted_webhooks(&self) -> Matches {
        let status = [Status::Failed, Status::Expired].into_iter().filter(|status| self.filter.takes(*status));
        let filter = Filter { status: status.collect(), retracted: Some(false), ..self.filter.clone() };
        let exclusions = Exclusions { webhooks_in_use: true, cancelled: true, erased: true, ..Exclusions::default() };
        let may_match = !filter.status.is_empty() && self.filter.retracted != Some(true);
        Matches::new(&filter, self.within, self.before, Order::OldestFirst).excluding(exclusions).only_if(may_match)
    }

    /// The deliveries of a deleted webhook or an erased event are in none of these counts.
    fn matches(&self, filter: &Filter, exclusions: Exclusions) -> Matches {
        let matches = Matches::new(filter, self.within, self.before, Order::OldestFirst);
        matches.excluding(Exclusions { deleted_webhooks: true, erased: true, ..exclusions })
    }
}

async fn count(matches: Matches, connection: &mut PgConnection) -> sqlx::Result<i64> {
    matches.count(connection, limits::EXACT_COUNT + 1).await
}

async fn page_of(mut matches: Matches, connection: &mut PgConnection) -> sqlx::Result<Page> {
    let mut found = matches.next(connection, PAGE + 1).await?;
    let more_follow = found.len() > PAGE as usize;
    found.truncate(PAGE as usize);
    let resume_after = found.last().filter(|_| more_follow).map(|last| last.id);
    Ok(Page { matches: found, resume_after })
}
