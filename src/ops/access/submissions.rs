//! Telling a form's first submission from its repeats, on any node.
//!
//! A reply may show a new secret. So it is sealed under a key that is made from the request, which is not stored.

use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::model::{MasterKey, Purpose, Vault};
use crate::ops::{Ops, Result};
use crate::store::access::idempotent_replies as store;

const LIFETIME: Duration = Duration::from_mins(5);
const POLL: Duration = Duration::from_millis(100);

pub struct Submission {
    hash: [u8; 32],
    vault: Vault,
}

impl Submission {
    /// `request` must hold a random part that only its sender knows.
    pub fn new(request: &[u8]) -> Self {
        let derive =
            |label: &str| -> [u8; 32] { Sha256::new_with_prefix(label).chain_update(request).finalize().into() };
        Self { hash: derive("name"), vault: Vault { current: MasterKey::from(derive("key")), previous: None } }
    }

    /// Returns nothing to the first submission, which must then call [`Self::keep`] or [`Self::forget`].
    /// A repeat waits here for the first one's reply.
    pub async fn earlier_reply(&self, ops: &Ops) -> Result<Option<Vec<u8>>> {
        while !store::claim_form(&ops.db.pool, &self.hash, LIFETIME).await? {
            if let Some(sealed) = store::form_reply(&ops.db.pool, &self.hash).await? {
                return Ok(Some(self.vault.open(Purpose::FormReply, &sealed)?));
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(None)
    }

    pub async fn keep(&self, ops: &Ops, reply: &[u8]) -> Result<()> {
        let sealed = self.vault.seal(self.vault.current.id(), Purpose::FormReply, reply)?;
        Ok(store::set_form_reply(&ops.db.pool, &self.hash, &sealed).await?)
    }

    /// Lets a repeat try again.
    pub async fn forget(&self, ops: &Ops) -> Result<()> {
        Ok(store::delete_form(&ops.db.pool, &self.hash).await?)
    }
}
