//! Choosing the indexes along which the matches are found.

use sqlx::PgConnection;
use strum::VariantArray;
use uuid::Uuid;

use super::{Exclusions, Matches, Order, Path, only_undelivered};
use crate::model::{Filter, Reason, Status};
use crate::store::history::filter_sql::Sql;

/// Reading this many index entries costs little.
const FEW: i64 = 1_000;
/// Up to this many retracted events, it is quicker to start from them than to look for them.
const FEW_RETRACTIONS: i64 = 50_000;

impl Matches {
    pub(super) async fn choose_paths(&self, connection: &mut PgConnection) -> sqlx::Result<Vec<Path>> {
        let filter = &self.filter;
        if filter.names_events() {
            return Ok(vec![Path::Events]);
        }
        if filter.retracted == Some(true) && retractions_are_few(connection).await? {
            return Ok(vec![Path::Retractions]);
        }
        let mut paths = vec![];
        if filter.reason.is_none() && filter.takes(Status::Delivered) {
            paths.push(self.webhooks(connection).await?.map_or(Path::Index("id"), Path::Webhooks));
        } else {
            paths.extend(self.reason_paths());
            if filter.reason.is_none() && filter.takes(Status::Pending) {
                paths.push(self.pending_path(connection).await?);
            }
        }
        // Each of these indexes holds every match too. Scan whichever has fewer entries in this range.
        let owner = filter.webhook_id.map(|_| "webhook_id").or(filter.only_account().map(|_| "account_id"));
        let by_owner = owner.filter(|_| only_undelivered(filter)).map(Path::Index);
        let by_type = filter.event_type.as_ref().map(|_| Path::EventType);
        for other in by_owner.into_iter().chain(by_type) {
            let other = vec![other];
            if !paths.is_empty() && self.reach(connection, &other).await? >= self.reach(connection, &paths).await? {
                paths = other;
            }
        }
        Ok(paths)
    }

    fn reason_paths(&self) -> impl Iterator<Item = Path> {
        let may_match = |reason: &Reason| match reason {
            Reason::Cancelled if self.exclusions.cancelled => false,
            Reason::Erased if self.exclusions.erased => false,
            Reason::WebhookDeleted if self.exclusions.deleted_webhooks => false,
            _ => self.filter.takes(reason.status()) && self.filter.reason.is_none_or(|sought| sought == *reason),
        };
        Reason::VARIANTS.iter().copied().filter(may_match).map(Path::Reason)
    }

    /// Returns the webhooks that the filter is limited to, or nothing if it takes any.
    async fn webhooks(&self, connection: &mut PgConnection) -> sqlx::Result<Option<Vec<Uuid>>> {
        match (self.filter.webhook_id, &self.filter.accounts[..]) {
            (None, []) => Ok(None),
            (Some(webhook_id), _) => Ok(Some(vec![webhook_id])),
            (None, accounts) => {
                let of_account = sqlx::query_scalar(if self.exclusions.deleted_webhooks {
                    "SELECT id FROM webhooks WHERE account_id = ANY ($1) AND deleted_at IS NULL"
                } else {
                    "SELECT id FROM webhooks WHERE account_id = ANY ($1)"
                });
                Ok(Some(of_account.bind(accounts).fetch_all(connection).await?))
            }
        }
    }

    /// The queue's indexes by webhook are not in the order of ids, so they serve only if they hold few rows.
    async fn pending_path(&self, connection: &mut PgConnection) -> sqlx::Result<Path> {
        let Some(webhooks) = self.webhooks(connection).await? else { return Ok(Path::Queue(None)) };
        let queued = sqlx::query_scalar(
            "(SELECT delivery_id FROM delivery_queue WHERE held AND webhook_id = ANY ($1) ORDER BY webhook_id LIMIT $2)
             UNION ALL
             (SELECT delivery_id FROM delivery_queue WHERE NOT held AND webhook_id = ANY ($1) ORDER BY webhook_id LIMIT $2)",
        );
        let ids: Vec<Uuid> = queued.bind(&webhooks).bind(FEW).fetch_all(connection).await?;
        Ok(if ids.len() < FEW as usize { Path::Ids(ids) } else { Path::Queue(Some(webhooks)) })
    }

    /// Measures how far along the ids the densest of `paths` gets in [`FEW`] entries.
    async fn reach(&self, connection: &mut PgConnection, paths: &[Path]) -> sqlx::Result<u128> {
        let mut sql = Sql::new("");
        for (index, path) in paths.iter().enumerate() {
            sql.push(if index == 0 { "(" } else { " UNION ALL (" });
            self.push_select(&mut sql, path, &self.key_of(path), Exclusions::default(), FEW..FEW + 1);
            sql.push(")");
        }
        let reached: Vec<Uuid> = sql.build_query_scalar().fetch_all(connection).await?;
        let distance = |id: Uuid| match self.order {
            Order::NewestFirst => u128::MAX - id.as_u128(),
            Order::OldestFirst => id.as_u128(),
        };
        Ok(reached.into_iter().map(distance).min().unwrap_or(u128::MAX))
    }

    /// Returns the part of the filter that a path's index answers by itself.
    fn key_of(&self, path: &Path) -> Filter {
        let filter = &self.filter;
        let mut key = Filter::default();
        match path {
            Path::Index("webhook_id") => key.webhook_id = filter.webhook_id,
            Path::Index("account_id") => key.accounts = filter.accounts.clone(),
            Path::EventType => key.event_type = filter.event_type.clone(),
            _ => {}
        }
        if (key.webhook_id.is_some() || !key.accounts.is_empty()) && only_undelivered(filter) {
            key.status = vec![Status::Failed, Status::Expired];
        }
        key
    }
}

async fn retractions_are_few(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let select = sqlx::query_scalar("SELECT NOT EXISTS (SELECT FROM withdrawn_events ORDER BY event_id OFFSET $1)");
    select.bind(FEW_RETRACTIONS).fetch_one(connection).await
}
