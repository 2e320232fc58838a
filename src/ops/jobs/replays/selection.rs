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

#[derive(Default)]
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
        let matches = self.sendable(&self.filter, Some(made_at));
        page_of(matches.map(|matches| matches.after(after)), connection).await
    }

    pub async fn count_matched(&self, connection: &mut PgConnection) -> sqlx::Result<i64> {
        count(self.sendable(&self.filter, None), connection).await
    }

    pub async fn break_down(&self, connection: &mut PgConnection) -> sqlx::Result<Breakdown> {
        let mut breakdown = Breakdown::default();
        for &status in Status::VARIANTS.iter().filter(|status| self.filter.takes(**status)) {
            if let Some(matches) = self.sendable(&Filter { status: vec![status], ..self.filter.clone() }, None) {
                let in_flight =
                    (status == Status::Pending && self.filter.reason.is_none()).then(|| self.queued(Queued::InFlight));
                breakdown.add(connection, status, matches, in_flight).await?;
            }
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
        let mut cancelled = count(self.retracted(), connection).await?;
        if !self.takes_cancelled() {
            cancelled += count(self.cancelled(), connection).await?;
        }
        let of_deleted_webhooks = count(self.of_deleted_webhooks(), connection).await?;
        Ok(Counts { matched, retrying, cancelled, of_deleted_webhooks, ..Counts::default() })
    }

    /// Selects the deliveries that `filter` reaches and that may be sent. Here and below, `None` means that there
    /// can be none.
    fn sendable(&self, filter: &Filter, matched_after: Option<Time>) -> Option<Matches> {
        if filter.retracted == Some(true) {
            return None;
        }
        let filter = Filter { retracted: Some(false), ..filter.clone() };
        let exclusions = Exclusions { cancelled: !self.takes_cancelled(), matched_after, ..Exclusions::default() };
        Some(self.matches(&filter, exclusions))
    }

    fn retrying(&self) -> Option<Matches> {
        if self.filter.reason.is_some() || self.filter.takes(Status::Pending) {
            return None;
        }
        self.sendable(&Filter { status: vec![Status::Pending], ..self.filter.clone() }, None)
    }

    fn cancelled(&self) -> Option<Matches> {
        if self.filter.reason.is_some_and(|reason| reason != Reason::Cancelled) {
            return None;
        }
        let filter = Filter { reason: Some(Reason::Cancelled), ..self.filter.clone() };
        Some(self.matches(&filter, Exclusions::default()))
    }

    /// This leaves out those that [`Self::cancelled`] counts.
    fn retracted(&self) -> Option<Matches> {
        if self.filter.retracted == Some(false) {
            return None;
        }
        let filter = Filter { retracted: Some(true), ..self.filter.clone() };
        Some(self.matches(&filter, Exclusions { cancelled: !self.takes_cancelled(), ..Exclusions::default() }))
    }

    fn of_deleted_webhooks(&self) -> Option<Matches> {
        let status = [Status::Failed, Status::Expired].into_iter().filter(|status| self.filter.takes(*status));
        let filter = Filter { status: status.collect(), retracted: Some(false), ..self.filter.clone() };
        let exclusions = Exclusions { webhooks_in_use: true, cancelled: true, erased: true, ..Exclusions::default() };
        let may_match = !filter.status.is_empty() && self.filter.retracted != Some(true);
        may_match.then(|| Matches::new(&filter, self.within, self.before, Order::OldestFirst).excluding(exclusions))
    }

    /// The deliveries of a deleted webhook or an erased event are in none of these counts.
    fn matches(&self, filter: &Filter, exclusions: Exclusions) -> Matches {
        let matches = Matches::new(filter, self.within, self.before, Order::OldestFirst);
        matches.excluding(Exclusions { deleted_webhooks: true, erased: true, ..exclusions })
    }
}

async fn count(matches: Option<Matches>, connection: &mut PgConnection) -> sqlx::Result<i64> {
    let Some(matches) = matches else { return Ok(0) };
    matches.count(connection, limits::EXACT_COUNT + 1).await
}

async fn page_of(matches: Option<Matches>, connection: &mut PgConnection) -> sqlx::Result<Page> {
    let Some(mut matches) = matches else { return Ok(Page::default()) };
    let mut found = matches.next(connection, PAGE + 1).await?;
    let more_follow = found.len() > PAGE as usize;
    found.truncate(PAGE as usize);
    let resume_after = found.last().filter(|_| more_follow).map(|last| last.id);
    Ok(Page { matches: found, resume_after })
}
