//! Finding the work that waits in the database: retries, replays, held deliveries and dead nodes' leases.
//!
//! Each pass looks at what has changed since the last, and at one page of all the webhooks that have
//! held deliveries. The pages alone are correct. The changes only make it quick.

use std::sync::Arc;
use std::time::{Duration, Instant};

use uuid::Uuid;

use super::attempt::LONGEST_REST;
use super::scheduler::WebhookLimits;
use super::{DATABASE_TIMEOUT, Dispatcher};
use crate::model::{AccountId, Reason, Time};
use crate::store::lifecycle::pace::Rest;
use crate::store::lifecycle::waiting_work::{self, HeldWebhook, Page};
use crate::store::{lifecycle, within};

const POLL: Duration = Duration::from_millis(250);
const QUEUED_AT_A_TIME: i64 = 1_000;
const PAGE_SIZE: i64 = 200;
const CATCH_UP_PAGE_SIZE: i64 = 2_000;
/// A change bears the time at which it was made, and is seen only once it has committed.
const LOOK_BACK: Duration = Duration::from_secs(2);
/// After the database was out of reach, other nodes get this long to write the outcomes that they know.
const TAKEOVER_GRACE: Duration = Duration::from_secs(2);

struct Poller {
    dispatcher: Arc<Dispatcher>,
    /// Changes up to this time have been seen.
    seen_until: Time,
    next_page_after: Uuid,
    /// After a start, and after the brake, any webhook may have work. The pages then follow without a pause.
    is_catching_up: bool,
    contact: Contact,
}

/// Whether this node has been in touch with the database for long enough to trust that a lease has really lapsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Contact {
    Lost,
    Regained { at: Instant },
    Steady { last_at: Instant },
}

impl Contact {
    /// A long gap starts the grace only from `Steady`, so takeovers go on even if every survey is slow.
    fn after_survey(self, now: Instant) -> Self {
        match self {
            Self::Lost => Self::Regained { at: now },
            Self::Steady { last_at } if now > last_at + TAKEOVER_GRACE => Self::Regained { at: now },
            Self::Regained { at } if now < at + TAKEOVER_GRACE => self,
            Self::Regained { .. } | Self::Steady { .. } => Self::Steady { last_at: now },
        }
    }
}

pub async fn run(dispatcher: Arc<Dispatcher>) {
    let stopping = &dispatcher.claiming.stopping;
    let mut poller = Poller {
        dispatcher: dispatcher.clone(),
        // A rest that began before this node did may still be running.
        seen_until: dispatcher.db.clock.now() - LONGEST_REST,
        next_page_after: Uuid::nil(),
        is_catching_up: true,
        contact: Contact::Steady { last_at: Instant::now() },
    };
    while let Some(polled) = stopping.run_until_cancelled(poller.poll_once()).await {
        match polled {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => dispatcher.reporter.database_failed("look for due deliveries", &error),
        }
        let changed = tokio::time::timeout(POLL, dispatcher.changed.notified());
        stopping.run_until_cancelled(changed).await;
    }
}

impl Poller {
    /// Says whether there is more to do already.
    async fn poll_once(&mut self) -> sqlx::Result<bool> {
        let size = if self.is_catching_up { CATCH_UP_PAGE_SIZE } else { PAGE_SIZE };
        let page = Page { after: self.next_page_after, size };
        let survey = waiting_work::survey(&self.dispatcher.db, self.seen_until - LOOK_BACK, page);
        let survey = match within(DATABASE_TIMEOUT, survey).await {
            Ok(survey) => survey,
            Err(error) => {
                self.contact = Contact::Lost;
                return Err(error);
            }
        };
        self.contact = self.contact.after_survey(Instant::now());

        self.note_rests(&survey.rests);
        within(DATABASE_TIMEOUT, self.note_backlogs(&survey.webhooks)).await?;
        self.seen_until = survey.taken_at;
        if survey.braked {
            self.next_page_after = Uuid::nil();
            self.is_catching_up = true;
        } else {
            self.next_page_after = survey.next_page_after;
            let was_last_page = survey.next_page_after.is_nil();
            if was_last_page {
                self.is_catching_up = false;
            }
        }

        let more_is_due = survey.anything_due && within(DATABASE_TIMEOUT, self.queue_due(survey.taken_at)).await?;
        Ok(more_is_due || (self.is_catching_up && !survey.braked))
    }

    /// Says whether more is due already.
    async fn queue_due(&self, surveyed_at: Time) -> sqlx::Result<bool> {
        let Dispatcher { db, outcomes, reporter, .. } = &*self.dispatcher;
        // A lease is not taken over while its outcome may still be waiting to be written.
        let lapsed_before = match self.contact {
            Contact::Steady { .. } => Some(outcomes.unwritten_since().map_or(surveyed_at, |at| at.min(surveyed_at))),
            Contact::Lost | Contact::Regained { .. } => None,
        };
        let queued = lifecycle::queue_due(db, QUEUED_AT_A_TIME, lapsed_before).await?;
        reporter.ended_unsent(Reason::ExpiryGuard, queued.expired as u64);
        reporter.taken_over(queued.interrupted as u64);
        self.note_backlogs(&queued.webhooks).await?;
        Ok(queued.due == QUEUED_AT_A_TIME)
    }

    async fn note_backlogs(&self, webhooks: &[HeldWebhook]) -> sqlx::Result<()> {
        let Dispatcher { sending_routes, scheduler, .. } = &*self.dispatcher;
        for webhook in webhooks {
            sending_routes.forget_unless_at(webhook.account_id, webhook.account_version);
        }
        let ids: Vec<(AccountId, Uuid)> = webhooks.iter().map(|held| (held.account_id, held.webhook_id)).collect();
        for (held, endpoint) in webhooks.iter().zip(sending_routes.endpoints(&ids).await?) {
            let Some(endpoint) = endpoint else { continue };
            held.lanes.iter().for_each(|lane| scheduler.note_backlog(endpoint.limits(*lane)));
        }
        Ok(())
    }

    fn note_rests(&self, rests: &[Rest]) {
        let now = self.dispatcher.db.clock.now();
        for rest in rests {
            if let Ok(remaining) = (rest.ends_at - now).to_std() {
                // Its real settings come with its first delivery.
                let webhook = WebhookLimits::new(rest.webhook_id, rest.lane, rest.account_id, None);
                self.dispatcher.scheduler.note_rest(webhook, remaining.min(LONGEST_REST));
            }
        }
    }
}

/// This is for a node that does not poll, but still stamps events with the database's time.
pub async fn keep_time(dispatcher: Arc<Dispatcher>) {
    while dispatcher.claiming.sleep(Duration::from_secs(5)).await {
        let set = within(DATABASE_TIMEOUT, dispatcher.db.set_clock());
        if let Some(Err(error)) = dispatcher.claiming.stopping.run_until_cancelled(set).await {
            dispatcher.reporter.database_failed("read the time", &error);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Says, for surveys that end this many seconds apart, after which of them leases may be taken over.
    fn takeovers(mut contact: Contact, start: Instant, gaps: &[f64]) -> Vec<bool> {
        let mut now = start;
        let mut survey = |gap: &f64| {
            now += Duration::from_secs_f64(*gap);
            contact = contact.after_survey(now);
            matches!(contact, Contact::Steady { .. })
        };
        gaps.iter().map(&mut survey).collect()
    }

    #[test]
    fn takeovers_wait_after_an_outage_and_go_on_however_slow_the_link() {
        let start = Instant::now();
        let steady = Contact::Steady { last_at: start };
        assert_eq!(takeovers(steady, start, &[0.3, 9.0, 1.0, 1.1, 0.3]), [true, false, false, true, true]);
        assert_eq!(takeovers(Contact::Lost, start, &[0.3, 1.0, 1.1]), [false, false, true]);
        assert_eq!(takeovers(steady, start, &[5.0; 4]), [false, true, false, true]);
    }
}
