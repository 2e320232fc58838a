//! What a merchant may see of an event: only what its webhooks are sent, or what an offered dialect would send.
//!
//! The feed and the portal show that body. A payment id that the body lacks is neither shown nor found.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use sqlx::PgConnection;
use uuid::Uuid;

use super::bodies;
use crate::dialect::{Dialect, Given, Registry, TEST_EVENT};
use crate::model::{AccountId, Event, Filter, Revision, json};
use crate::ops::{Ops, Result, Scope};
use crate::store::history::deliveries::{self, Delivery, Sent};
use crate::store::history::events;
use crate::store::merchants::{accounts, webhooks};

/// A shorter id could stand inside another value by chance.
const LONG_ID_CHARS: usize = 10;
/// This many events' bodies are in memory at once, and each may have a mebibyte.
pub const AT_A_TIME: usize = 32;

pub struct MerchantView {
    account_id: AccountId,
    account_reference: Option<String>,
    registry: Arc<Registry>,
    /// These are the account's webhooks, oldest first, each as its dialect and its event types.
    webhooks: Vec<(Dialect, Vec<String>)>,
}

#[derive(Default)]
pub struct Seen {
    /// There is none if the body is the payload as it was published.
    pub dialect: Option<String>,
    /// There is none if its template fails.
    pub body: Option<String>,
}

impl Seen {
    /// A template may have changed an id's letter case, or joined it to other text.
    pub fn shows(&self, id: &str) -> bool {
        let (body, id) = (self.body.as_deref().unwrap_or_default().to_lowercase(), id.to_lowercase());
        if id.len() >= LONG_ID_CHARS {
            return json::unescape(&body).to_lowercase().contains(&id);
        }
        body.parse().is_ok_and(|body| has_value(&body, &id))
    }
}

fn has_value(json: &Value, id: &str) -> bool {
    match json {
        Value::Object(members) => members.values().any(|inner| has_value(inner, id)),
        Value::Array(items) => items.iter().any(|inner| has_value(inner, id)),
        Value::String(text) => text.to_lowercase() == id,
        _ => json.as_f64().is_some_and(|number| number.to_string() == id),
    }
}

impl MerchantView {
    pub async fn of(ops: &Ops, connection: &mut PgConnection, account_id: AccountId) -> Result<Arc<Self>> {
        let registry = ops.registry_cache.current(&mut *connection).await?;
        let account_reference =
            accounts::get_all(&mut *connection, &[account_id]).await?.pop().and_then(|account| account.reference);
        let rows = webhooks::list(connection, account_id).await?;
        let webhooks = rows.into_iter().filter_map(|row| Some((registry.dialect(&row.dialect)?.clone(), row.events)));
        Ok(Arc::new(Self { account_id, account_reference, webhooks: webhooks.collect(), registry }))
    }

    /// Lists the dialects in which the merchant may see this type, its own first.
    fn dialects(&self, event_type: &str) -> impl Iterator<Item = &Dialect> {
        let Registry { offer, .. } = &*self.registry;
        let taking = self.webhooks.iter().filter(move |(dialect, events)| dialect.sends(events, event_type));
        let own = self.webhooks.iter().map(|(dialect, _)| dialect).filter(|dialect| offer.includes(dialect.name()));
        let offered = own.chain(self.registry.dialect(&offer.default)).chain(self.registry.choices(false));
        taking.map(|(dialect, _)| dialect).chain(offered.filter(move |dialect| dialect.has(event_type)))
    }

    /// Every built-in dialect sends all of a payload.
    pub fn sees_whole(&self, event_type: &str) -> bool {
        self.dialects(event_type).any(|dialect| !dialect.is_from_file())
    }

    /// A test was made for one webhook, so only its delivery says how it was written.
    fn dialect_for(&self, event_type: &str) -> Option<&Dialect> {
        self.dialects(event_type).next().filter(|_| event_type != TEST_EVENT)
    }

    /// Answers for each event in order, with nothing for one that no such dialect has. Give it [`AT_A_TIME`].
    pub async fn see(self: &Arc<Self>, connection: &mut PgConnection, events: Vec<Event>) -> Result<Vec<Option<Seen>>> {
        let needs_record = |event: &&Event| self.dialect_for(&event.event_type).is_none_or(Dialect::is_from_file);
        let ids: Vec<Uuid> = events.iter().filter(needs_record).map(|event| event.id).collect();
        if ids.is_empty() {
            return Ok(events.iter().map(|event| self.see_one(event, &[])).collect());
        }
        let (view, sent) = (self.clone(), deliveries::sent_in_each_dialect(connection, &ids).await?);
        bodies::aside(move || events.iter().map(|event| view.see_one(event, &sent)).collect()).await
    }

    fn see_one(&self, event: &Event, sent: &[Sent]) -> Option<Seen> {
        let mut sent = sent.iter().filter(|sent| sent.event_id == event.id);
        let of_a_delivery = || self.registry.dialect(sent.clone().find_map(|sent| sent.dialect.as_deref())?);
        let dialect = self.dialect_for(&event.event_type).or_else(of_a_delivery)?;
        let is_own =
            self.webhooks.iter().any(|(own, _)| own.name() == dialect.name()) || event.event_type == TEST_EVENT;
        // An account that only reads the feed has asked for no envelope, unless that is the provider's own format.
        if dialect.wraps_payload() && !is_own && dialect.name() != self.registry.offer.default {
            return Some(Seen { dialect: None, body: Some(String::from_utf8_lossy(&event.payload).into_owned()) });
        }

        let revision = sent.clone().next().map_or(Revision::NEWEST, |sent| sent.revision);
        let delivery = sent.find(|sent| sent.dialect.as_deref() == Some(dialect.name()));
        let recorded = delivery.and_then(|sent| String::from_utf8(sent.body.clone()?).ok());
        let given = Given::of_account(self.account_reference.as_deref());
        let write = |revision| {
            bodies::write(dialect, delivery.and_then(|sent| sent.id).unwrap_or(event.id), event, revision, given)
        };
        // The newest version may have mended what the event's own could not write.
        let body = recorded.or_else(|| write(revision)).or_else(|| write(Revision::NEWEST));
        Some(Seen { dialect: Some(dialect.to_string()), body })
    }

    /// Tells `look` what is seen of each of these events whose payload the merchant does not see whole.
    async fn look_at(
        self: &Arc<Self>,
        connection: &mut PgConnection,
        ids: &[Uuid],
        mut look: impl FnMut(Uuid, Seen),
    ) -> Result<()> {
        for some in ids.chunks(AT_A_TIME) {
            let rows = events::by_ids(connection, some, Some(self.account_id)).await?;
            let in_part = rows.into_iter().filter(|row| !self.sees_whole(&row.event_type));
            let events: Vec<Event> = in_part
                .map(|row| Event {
                    id: row.id,
                    account_id: row.account_id,
                    event_type: row.event_type,
                    payload: row.payload.into(),
                })
                .collect();
            let ids: Vec<Uuid> = events.iter().map(|event| event.id).collect();
            for (id, seen) in ids.into_iter().zip(self.see(connection, events).await?) {
                look(id, seen.unwrap_or_default());
            }
        }
        Ok(())
    }
}

/// Returns the filter, made to pass over the events that a merchant would find by an id that it cannot see.
pub async fn confine(ops: &Ops, connection: &mut PgConnection, scope: Scope, filter: &Filter) -> Result<Filter> {
    let mut confined = filter.clone();
    let Some(account_id) = scope.account_id().filter(|_| filter.payment_ids().next().is_some()) else {
        return Ok(confined);
    };
    let view = MerchantView::of(ops, connection, account_id).await?;
    let named = events::named(connection, filter, account_id).await?;
    let ids: Vec<Uuid> =
        named.into_iter().filter(|(_, event_type)| !view.sees_whole(event_type)).map(|(id, _)| id).collect();
    let note_hidden = |id, seen: Seen| {
        if !filter.payment_ids().all(|(_, sought)| seen.shows(sought)) {
            confined.hidden_events.push(id);
        }
    };
    view.look_at(connection, &ids, note_hidden).await?;
    Ok(confined)
}

/// Removes from a merchant's deliveries the payment ids that it cannot see.
pub(super) async fn conceal(
    ops: &Ops,
    connection: &mut PgConnection,
    scope: Scope,
    deliveries: &mut [Delivery],
) -> Result<()> {
    let Some(account_id) = scope.account_id() else { return Ok(()) };
    let mut by_event: HashMap<Uuid, Vec<&mut Delivery>> = HashMap::new();
    for delivery in deliveries
        .iter_mut()
        .filter(|one| one.is_from_file() && one.end_to_end_id.as_ref().or(one.external_id.as_ref()).is_some())
    {
        by_event.entry(delivery.event_id).or_default().push(delivery);
    }
    if by_event.is_empty() {
        return Ok(());
    }
    let ids: Vec<Uuid> = by_event.keys().copied().collect();
    let remove_hidden = |id, seen: Seen| {
        for delivery in by_event.remove(&id).unwrap_or_default() {
            delivery.end_to_end_id.take_if(|id| !seen.shows(id));
            delivery.external_id.take_if(|id| !seen.shows(id));
        }
    };
    MerchantView::of(ops, connection, account_id).await?.look_at(connection, &ids, remove_hidden).await
}
