//! A publication with its account's routes, as the committer takes it.

use std::sync::Arc;

use super::publication::{Publication, Published};
use super::routes::{Route, Routes};
use crate::dialect::{NamedIds, Registry};
use crate::model::{Lane, OWN_LANE, OrderingKey, PaymentIds, Purpose, Vault};
use crate::outbound::lane_of;
use crate::store::lifecycle::StoredUrl;

pub struct Entry {
    pub candidate: Arc<Publication>,
    pub routes: Arc<Routes>,
    pub registry: Arc<Registry>,
    /// The registry's files have named these, if any names ids for the event's type.
    named_ids: Option<Box<NamedIds>>,
    pub callback_url: Option<Box<StoredUrl>>,
}

impl Entry {
    /// Fails with the publisher's answer if these routes do not let the event be stored.
    pub fn new(
        candidate: Arc<Publication>,
        routes: Arc<Routes>,
        registry: Arc<Registry>,
        vault: &Vault,
    ) -> Result<Self, Published> {
        let Publication { event, account_reference, stated_account, .. } = &*candidate;
        if account_reference.is_some() && *account_reference != routes.reference {
            return Err(Published::NotStored);
        }
        if stated_account.is_some_and(|stated| stated != event.account_id) {
            return Err(Published::OfAnotherAccount(event.account_id));
        }
        let mut callback_url = None;
        if let Some(target) = &candidate.callback_url {
            let needs_https = |route: &Route| route.follower_url.is_some() && !route.allow_insecure;
            if !target.is_https() && routes.subscribed_to(&candidate, &registry).any(needs_https) {
                return Err(Published::InsecureCallback);
            }
            let sealed = vault.seal(routes.sealing_key, Purpose::CallbackUrl(event.id), target.as_str().as_bytes());
            let sealed = sealed.map_err(|_| Published::NotStored)?.into();
            callback_url = Some(Box::new(StoredUrl { masked: target.masked(), sealed }));
        }
        let named_ids = registry.named_ids(event, &candidate.payment_ids).map(Box::new);
        Ok(Self { candidate, routes, registry, named_ids, callback_url })
    }

    pub fn lane(&self, route: &Route) -> Lane {
        let urls = self.callback_url.as_ref().zip(route.follower_url.as_ref());
        urls.map_or(OWN_LANE, |(callback_url, own_url)| lane_of(&callback_url.masked, own_url))
    }

    pub fn payment_ids(&self) -> &PaymentIds {
        self.named_ids.as_ref().map_or(&self.candidate.payment_ids, |named| &named.payment_ids)
    }

    /// The publisher's key comes first, then the one that the webhook's dialect names, and then the usual members.
    pub fn ordering_key(&self, route: &Route) -> Option<OrderingKey> {
        let mut named =
            self.named_ids.iter().filter(|_| !self.candidate.has_own_key).flat_map(|named| &named.ordering_keys);
        named.find(|(dialect, _)| *dialect == route.dialect).map_or(self.payment_ids().ordering_key, |(_, key)| *key)
    }
}
