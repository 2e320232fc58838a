//! The record of who changed what.

use serde_json::json;
use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use crate::model::{AccountId, Actor, ActorKind, Filter, Time, id};
use crate::store::named;

/// One change. `details` never holds a secret.
pub struct Entry {
    /// The action has the form `noun.verb`, as in `webhook.create`.
    pub action: &'static str,
    pub account_id: Option<AccountId>,
    /// This is the id of what was changed.
    pub subject: Option<String>,
    pub details: serde_json::Value,
}

impl Entry {
    /// Makes the entry of an act that a filter has limited to these accounts, or to none.
    pub fn of_accounts(
        action: &'static str,
        accounts: &[AccountId],
        subject: Option<Uuid>,
        mut details: serde_json::Value,
    ) -> Self {
        if accounts.len() > 1 {
            details["account_ids"] = json!(accounts);
        }
        let account_id = if let [only] = accounts { Some(*only) } else { None };
        Self { action, account_id, subject: subject.map(|id| id.to_string()), details }
    }

    /// Adds the member `changed`, which has `from` and `to` for each of the details that differ from `before`'s.
    pub fn compared_with(mut self, before: &Self) -> Self {
        let names = [&before.details, &self.details].into_iter().filter_map(|details| details.as_object());
        let mut changed = serde_json::Map::new();
        for name in names.flat_map(|members| members.keys()) {
            let (from, to) = (&before.details[name], &self.details[name]);
            if from != to {
                changed.insert(name.clone(), json!({"from": from, "to": to}));
            }
        }
        self.details["changed"] = changed.into();
        self
    }
}

/// Returns the accounts under which an act on this filter is listed: its own, or else that of its webhook or event.
pub async fn accounts_of(connection: &mut PgConnection, filter: &Filter) -> sqlx::Result<Vec<AccountId>> {
    if !filter.accounts.is_empty() {
        return Ok(filter.accounts.clone());
    }
    let select = "SELECT account_id FROM webhooks WHERE id = $1 UNION SELECT account_id FROM events WHERE id = $2";
    sqlx::query_scalar(select).bind(filter.webhook_id).bind(filter.event_id).fetch_all(connection).await
}

pub async fn insert(connection: &mut PgConnection, id: Uuid, actor: &Actor, entry: Entry) -> sqlx::Result<()> {
    insert_all(connection, actor, &[(id, entry)]).await
}

/// Writes the entries, each under its id, in one round trip.
pub async fn insert_all(connection: &mut PgConnection, actor: &Actor, entries: &[(Uuid, Entry)]) -> sqlx::Result<()> {
    sqlx::query(
        "INSERT INTO audit_log (actor_kind, actor, address, id, action, account_id, subject, details)
         SELECT $1, $2, $3, * FROM unnest($4::uuid[], $5::text[], $6::bigint[], $7::text[], $8::jsonb[])",
    )
    .bind(actor.kind)
    .bind(&actor.name)
    .bind(actor.address)
    .bind(entries.iter().map(|(id, _)| *id).bind_iter())
    .bind(entries.iter().map(|(_, entry)| entry.action).bind_iter())
    .bind(entries.iter().map(|(_, entry)| entry.account_id).bind_iter())
    .bind(entries.iter().map(|(_, entry)| entry.subject.as_deref()).bind_iter())
    .bind(entries.iter().map(|(_, entry)| &entry.details).bind_iter())
    .execute(connection)
    .await
    .map(drop)
}

/// Who changed what, when and from where.
#[derive(Clone, Debug, serde::Serialize, utoipa::ToSchema, sqlx::FromRow)]
pub struct AuditEntry {
    pub id: Uuid,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
    pub actor_kind: ActorKind,
    pub actor: String,
    /// This is the caller's IP address, if the change came over the network.
    pub address: Option<String>,
    /// The action has the form `noun.verb`, as in `webhook.create`.
    pub action: String,
    #[schema(value_type = Option<i64>)]
    pub account_id: Option<AccountId>,
    /// This is the id of what was changed.
    pub subject: Option<String>,
    /// After an update, its member `changed` has `from` and `to` for each field that changed. A secret has neither.
    #[schema(value_type = Object)]
    pub details: serde_json::Value,
}

#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    pub accounts: Vec<AccountId>,
    pub action: Option<String>,
    pub subject: Option<String>,
    /// This is a whole name, in any letter case.
    pub actor: Option<String>,
    /// Those three then match any part, in any letter case.
    pub by_parts: bool,
    pub since: Option<Time>,
    pub until: Option<Time>,
}

/// Lists entries, newest first.
pub async fn list(
    connection: &mut PgConnection,
    filter: &AuditFilter,
    before: Uuid,
    limit: i64,
) -> sqlx::Result<Vec<AuditEntry>> {
    let select = named!(
        sqlx::query_as,
        "WITH matching AS NOT MATERIALIZED (
             SELECT id, at, actor_kind, actor, host(address) AS address, action, account_id, subject, details FROM audit_log
             WHERE ({action}::text IS NULL OR action = {action} OR {by_parts} AND strpos(action, lower({action})) > 0)
               AND ({subject}::text IS NULL OR subject = {subject} OR {by_parts} AND strpos(lower(subject), lower({subject})) > 0)
               AND ({actor}::text IS NULL OR lower(actor) = lower({actor}) OR {by_parts} AND strpos(lower(actor), lower({actor})) > 0)
               AND id < {before} AND id >= {first}
         )
         (SELECT * FROM matching
          WHERE (cardinality({accounts}::bigint[]) = 0 OR account_id = ANY ({accounts}))
            -- With one account, this lets its index give the order.
            AND (cardinality({accounts}) <> 1 OR account_id = ({accounts})[1])
          ORDER BY id DESC LIMIT {limit})
         UNION ALL
         (SELECT * FROM matching
          WHERE details ? 'account_ids'
            AND EXISTS (SELECT FROM jsonb_array_elements(details->'account_ids') named WHERE named::bigint = ANY ({accounts}))
          ORDER BY id DESC LIMIT {limit})
         ORDER BY id DESC LIMIT {limit}",
        accounts = &filter.accounts,
        action = &filter.action,
        subject = &filter.subject,
        before = filter.until.map_or(before, |until| id::first_at(until).min(before)),
        limit = limit,
        by_parts = filter.by_parts,
        actor = &filter.actor,
        first = filter.since.map_or(Uuid::nil(), id::first_at),
    );
    select.fetch_all(connection).await
}
