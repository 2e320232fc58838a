//! Sharing the connections that serve people, so that no caller can take them all.
//!
//! A request takes its permits before it asks for a connection, and waits for them in memory.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use sha2::{Digest, Sha256};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use super::{Error, Result};
use crate::model::{AccountId, lock, message};

/// A request waits this long for a permit before it is refused.
const WAIT: Duration = Duration::from_secs(10);
/// An account may download this many exports at once. Each keeps a batch in memory until its client has read it.
const EXPORTS_FOR_ACCOUNT: usize = 2;

pub struct Limiter {
    credentials: Semaphores<[u8; 32]>,
    accounts: Semaphores<AccountId>,
    counts: Arc<Semaphore>,
    exports: Semaphores<AccountId>,
    export_reads: Semaphore,
}

/// The right to use one connection or to download one export, until it is dropped.
pub type Permit = OwnedSemaphorePermit;

/// The right to count the matches of a bulk change, which can keep a connection for seconds.
#[derive(Clone)]
#[must_use]
pub struct CountPermit {
    _held: Arc<Permit>,
}

impl Limiter {
    /// One account may use a third of the connections, all exports together a third, and all counts together half.
    pub fn new(connections: u32) -> Self {
        let third = (connections as usize / 3).max(1);
        let half = (connections as usize / 2).max(1);
        Self {
            credentials: Semaphores::new(third),
            accounts: Semaphores::new(third),
            counts: Arc::new(Semaphore::new(half)),
            exports: Semaphores::new(EXPORTS_FOR_ACCOUNT),
            export_reads: Semaphore::new(third),
        }
    }

    /// Takes a permit for looking up a key or a sign-in, while its account is not known yet.
    /// It goes by the whole secret, so a stranger cannot use up a merchant's permits.
    pub async fn for_credentials(&self, secret: &[u8]) -> Result<Permit> {
        acquire(self.credentials.of(Sha256::digest(secret).into())).await
    }

    pub async fn for_account(&self, account_id: AccountId) -> Result<Permit> {
        acquire(self.accounts.of(account_id)).await
    }

    pub async fn for_count(&self) -> Result<CountPermit> {
        Ok(CountPermit { _held: Arc::new(acquire(self.counts.clone()).await?) })
    }

    /// Takes a permit for one whole download. It does not wait, since the others may go on for minutes.
    pub fn for_export(&self, account_id: AccountId) -> Result<Permit> {
        let permit = self.exports.of(account_id).try_acquire_owned();
        permit.map_err(|_| Error::Busy(message!("too-many-exports", number = EXPORTS_FOR_ACCOUNT)))
    }

    /// Takes a permit for reading one batch of an export. Exports take turns, and wait as long as that takes.
    pub async fn for_export_read(&self) -> SemaphorePermit<'_> {
        self.export_reads.acquire().await.expect("the semaphore is never closed")
    }
}

async fn acquire(semaphore: Arc<Semaphore>) -> Result<Permit> {
    match tokio::time::timeout(WAIT, semaphore.acquire_owned()).await {
        Ok(Ok(permit)) => Ok(permit),
        _ => Err(Error::Busy(message!("too-many-at-once"))),
    }
}

/// A semaphore for each key that is in use.
struct Semaphores<K> {
    permits: usize,
    by_key: Mutex<HashMap<K, Weak<Semaphore>>>,
}

impl<K: Eq + Hash> Semaphores<K> {
    fn new(permits: usize) -> Self {
        Self { permits, by_key: Mutex::default() }
    }

    fn of(&self, key: K) -> Arc<Semaphore> {
        let mut by_key = lock(&self.by_key);
        if let Some(semaphore) = by_key.get(&key).and_then(Weak::upgrade) {
            return semaphore;
        }
        by_key.retain(|_, semaphore| semaphore.strong_count() > 0);
        let semaphore = Arc::new(Semaphore::new(self.permits));
        by_key.insert(key, Arc::downgrade(&semaphore));
        semaphore
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn an_account_waits_only_for_itself_and_is_forgotten_when_idle() {
        let limiter = Limiter::new(6);
        let first = limiter.for_account(1).await.unwrap();
        let second = limiter.for_account(1).await.unwrap();
        let mut third = Box::pin(limiter.for_account(1));
        assert!((&mut third).now_or_never().is_none());
        assert!(limiter.for_account(2).now_or_never().is_some());

        drop((first, second));
        drop(third.await.unwrap());
        let _other = limiter.for_account(3).await.unwrap();
        assert_eq!(limiter.accounts.by_key.lock().unwrap().len(), 1);
    }
}
