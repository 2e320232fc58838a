//! The accounts' routes that were used most lately, up to a bound on their memory.

use std::collections::HashMap;
use std::sync::Arc;

use hashlink::LruCache;

use crate::model::AccountId;

/// This holds about 80,000 usual webhooks. An account that has dropped out costs its next event one lookup.
const MOST_BYTES: usize = 128 * 1024 * 1024;

pub struct Cache<T> {
    entries: LruCache<AccountId, Entry<T>>,
    by_reference: HashMap<String, AccountId>,
    bytes: usize,
}

struct Entry<T> {
    routes: Arc<T>,
    reference: Option<String>,
    bytes: usize,
}

impl<T> Cache<T> {
    pub fn new() -> Self {
        Self { entries: LruCache::new_unbounded(), by_reference: HashMap::new(), bytes: 0 }
    }

    pub fn get(&mut self, account_id: AccountId) -> Option<Arc<T>> {
        self.entries.get(&account_id).map(|entry| entry.routes.clone())
    }

    pub fn account_of(&self, reference: &str) -> Option<AccountId> {
        self.by_reference.get(reference).copied()
    }

    pub fn insert(&mut self, account_id: AccountId, reference: Option<String>, routes: Arc<T>, bytes: usize) {
        self.remove(account_id);
        self.by_reference.extend(reference.clone().map(|reference| (reference, account_id)));
        self.entries.insert(account_id, Entry { routes, reference, bytes });
        self.bytes += bytes;
        while self.bytes > MOST_BYTES
            && let Some((&least_lately, _)) = self.entries.iter().next()
        {
            self.remove(least_lately);
        }
    }

    pub fn remove(&mut self, account_id: AccountId) {
        let Some(entry) = self.entries.remove(&account_id) else { return };
        self.bytes -= entry.bytes;
        // The reference may have been given to another account since.
        if let Some(reference) = entry.reference.filter(|reference| self.account_of(reference) == Some(account_id)) {
            self.by_reference.remove(&reference);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_cache_forgets_the_account_that_was_used_least_lately_with_its_reference() {
        let mut cache = Cache::new();
        for (id, reference) in [(1, "one"), (2, "two"), (3, "moved"), (4, "moved")] {
            cache.insert(id, Some(reference.to_owned()), Arc::new(()), MOST_BYTES / 4);
        }
        cache.get(1);
        cache.insert(5, None, Arc::new(()), MOST_BYTES / 2);

        assert_eq!([1, 2, 3, 4, 5].map(|id| cache.get(id).is_some()), [true, false, false, true, true]);
        assert_eq!(["one", "two", "moved"].map(|reference| cache.account_of(reference)), [Some(1), None, Some(4)]);
    }
}
