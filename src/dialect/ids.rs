//! Finding a payment's ids and its ordering key in a payload: in the usual members, and where a file says.

use std::borrow::Cow;

use bigdecimal::BigDecimal;

use super::json::Object;
use crate::model::IdKind::{self, EndToEnd, External, Transaction};
use crate::model::{OrderingKey, PaymentIds, json, limits};

/// The first of these that a payload has is its event's ordering key, unless the publisher or a file gives one.
const ORDERING_MEMBERS: [&str; 7] =
    ["external_id", "transactionId", "medId", "txid", "idRec", "end_to_end_id", "endToEndId"];

/// The built-in events also hold these: a member, the path inside it, and the filter that finds it.
const MORE_IDS: [(&str, &str, IdKind); 17] = [
    ("transaction_id", "", Transaction),
    ("tx_id", "", Transaction),
    ("refund_id", "", Transaction),
    ("infraction_id", "", Transaction),
    ("return_id", "", Transaction),
    ("return_id", "", EndToEnd),
    ("parentTransaction", "transactionId", Transaction),
    ("parentTransaction", "externalId", External),
    ("parentTransaction", "endToEndId", EndToEnd),
    ("idRec", "", Transaction),
    ("ativacao", "dadosJornada.txid", Transaction),
    ("devolucoes", "id", Transaction),
    ("devolucoes", "rtrId", EndToEnd),
    ("tentativas", "endToEndId", EndToEnd),
    ("pix", "endToEndId", EndToEnd),
    ("pix", "txid", Transaction),
    ("pix", "devolucoes.rtrId", EndToEnd),
];

/// Where a file says that an event's ids are. Each path begins with `payload.`.
#[derive(Clone, Debug, Default)]
pub struct IdPaths {
    pub ids: Vec<(IdKind, String)>,
    pub ordering_key: Option<String>,
}

/// An event's ids, with those that the files name.
pub struct NamedIds {
    pub payment_ids: PaymentIds,
    /// Each dialect that names an ordering key is here, with the key if the payload has it.
    pub ordering_keys: Vec<(String, Option<OrderingKey>)>,
}

impl IdPaths {
    pub(super) fn all(&self) -> impl Iterator<Item = &str> {
        self.ids.iter().map(|(_, path)| path).chain(&self.ordering_key).map(String::as_str)
    }
}

impl NamedIds {
    pub(super) fn add(&mut self, dialect: &str, paths: &IdPaths, payload: &str) {
        for (kind, path) in &paths.ids {
            find(payload, path)
                .iter()
                .filter(|id| is_searchable(id))
                .for_each(|id| self.payment_ids.add_own(*kind, id));
        }
        if let Some(path) = &paths.ordering_key {
            let key = find(payload, path).first().map(|id| OrderingKey::of(id));
            self.ordering_keys.push((dialect.to_owned(), key));
            self.payment_ids.ordering_key = self.payment_ids.ordering_key.or(key);
        }
    }
}

/// Finds the ids in the usual members of a stored payload.
pub fn payment_ids(payload: &[u8]) -> PaymentIds {
    Object::parse(payload).map(|payload| usual_ids(&payload)).unwrap_or_default()
}

pub(super) fn usual_ids(payload: &Object) -> PaymentIds {
    let member = |name: &str| id_text(payload.get(name)?.value);
    let first =
        |names: &[&str]| names.iter().filter_map(|name| member(name)).find(|id| is_searchable(id)).map(Cow::into_owned);
    let mut ids = PaymentIds {
        end_to_end_id: first(&["end_to_end_id", "endToEndId"]),
        external_id: first(&["external_id", "externalId"]),
        transaction_id: first(&["transactionId"]),
        med_id: first(&["medId"]),
        txid: first(&["txid"]),
        ordering_key: ORDERING_MEMBERS.into_iter().find_map(member).map(|id| OrderingKey::of(&id)),
        ..PaymentIds::default()
    };
    for (name, path, kind) in MORE_IDS {
        let Some(member) = payload.get(name) else { continue };
        for id in walk(member.value, path).into_iter().filter_map(id_text).filter(|id| is_searchable(&id[..])) {
            // The other two kinds are shown as the event's own, and these belong to a refund or a parent.
            if kind == Transaction { ids.add_own(kind, &id) } else { ids.add_other(kind, &id) }
        }
    }
    ids
}

/// Returns the ids at a path such as `payload.pix.endToEndId`.
pub(super) fn find<'a>(payload: &'a str, path: &str) -> Vec<Cow<'a, str>> {
    walk(payload, path.strip_prefix("payload").unwrap_or(path))
        .into_iter()
        .flat_map(items)
        .filter_map(id_text)
        .collect()
}

/// A list on the way stands for each of its items.
fn walk<'a>(json: &'a str, path: &str) -> Vec<&'a str> {
    let mut values = vec![json];
    for name in path.split('.').filter(|name| !name.is_empty()) {
        let member = |object| json::members(object).ok()?.into_iter().rfind(|member| member.name == name);
        values = values.into_iter().flat_map(items).filter_map(member).map(|member| member.value).collect();
    }
    values
}

fn items(json: &str) -> Vec<&str> {
    if !json.starts_with('[') {
        return vec![json];
    }
    json::items(json).unwrap_or_default()
}

/// Returns a number, or a string that is not empty.
fn id_text(json: &str) -> Option<Cow<'_, str>> {
    let id =
        if json::is_number(json) { whole_number(json).map_or(json.into(), Cow::Owned) } else { json::unquote(json)? };
    Some(id).filter(|id| !id.is_empty())
}

/// Returns the plain digits of a whole number that is written as `10.0` or `1.0E1`.
fn whole_number(json: &str) -> Option<String> {
    let number: BigDecimal =
        Some(json).filter(|json| json.contains(['.', 'e', 'E']) && is_searchable(json))?.parse().ok()?;
    let is_short = number.fractional_digit_count().unsigned_abs() <= limits::PAYMENT_ID_CHARS as u64;
    (is_short && number.is_integer()).then(|| number.with_scale(0).to_plain_string())
}

fn is_searchable(id: &str) -> bool {
    !id.contains(['\0', '\n']) && id.chars().count() <= limits::PAYMENT_ID_CHARS
}
