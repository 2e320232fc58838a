//! Sealing secrets under the master key, so that a database dump lets nobody sign.
//!
//! A sealed value is the key's fingerprint (8 bytes), a nonce (24) and the XChaCha20-Poly1305
//! ciphertext. Its purpose is authenticated too, so it cannot be moved to another row.

use std::str::FromStr;

use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::AccountId;

/// Names a master key without revealing it.
pub type KeyId = [u8; 8];

#[derive(Clone)]
pub struct MasterKey {
    id: KeyId,
    cipher: XChaCha20Poly1305,
}

impl MasterKey {
    pub fn id(&self) -> KeyId {
        self.id
    }
}

impl FromStr for MasterKey {
    type Err = &'static str;

    fn from_str(digits: &str) -> Result<Self, Self::Err> {
        let mut key = [0; 32];
        hex::decode_to_slice(digits.trim(), &mut key)
            .map_err(|_| "expected 64 hex digits, as `openssl rand -hex 32` prints")?;
        Ok(key.into())
    }
}

impl From<[u8; 32]> for MasterKey {
    fn from(key: [u8; 32]) -> Self {
        let digest = Sha256::new().chain_update("pixhook master key fingerprint").chain_update(key).finalize();
        Self { id: std::array::from_fn(|i| digest[i]), cipher: XChaCha20Poly1305::new(&key.into()) }
    }
}

/// What a sealed value is, and whose.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Webhook(Uuid),
    SigningKey(AccountId),
    IdempotentReply { client_id: &'a str },
    Erasure(Uuid),
    CallbackUrl(Uuid),
    AccessToken,
    FormReply,
}

impl Purpose<'_> {
    fn label(self) -> String {
        match self {
            Self::Webhook(id) => format!("webhook {id}"),
            Self::SigningKey(account_id) => format!("signing key {account_id}"),
            Self::IdempotentReply { client_id } => format!("reply {client_id}"),
            Self::Erasure(id) => format!("erasure {id}"),
            Self::CallbackUrl(event_id) => format!("callback {event_id}"),
            Self::AccessToken => "access token".to_owned(),
            Self::FormReply => "form reply".to_owned(),
        }
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum VaultError {
    #[error(
        "the database's secrets are sealed under a master key that is neither PIXHOOK_MASTER_KEY nor PIXHOOK_MASTER_KEY_PREVIOUS"
    )]
    UnknownKey,
    #[error("a stored secret is damaged, or belongs to another row")]
    Damaged,
}

pub struct Vault {
    pub current: MasterKey,
    pub previous: Option<MasterKey>,
}

impl Vault {
    pub fn holds(&self, key: KeyId) -> bool {
        self.cipher(key).is_ok()
    }

    /// Seals under `key`, which the database names: during a rekey, not every node may hold the newest yet.
    pub fn seal(&self, key: KeyId, purpose: Purpose<'_>, plain: &[u8]) -> Result<Vec<u8>, VaultError> {
        let nonce: [u8; 24] = rand::random();
        let label = purpose.label();
        let payload = Payload { msg: plain, aad: label.as_bytes() };
        let ciphertext = self.cipher(key)?.encrypt(&XNonce::from(nonce), payload).map_err(|_| VaultError::Damaged)?;
        Ok([&key[..], &nonce, &ciphertext].concat())
    }

    pub fn open(&self, purpose: Purpose<'_>, sealed: &[u8]) -> Result<Vec<u8>, VaultError> {
        let (key, rest) = sealed.split_first_chunk::<8>().ok_or(VaultError::Damaged)?;
        let (nonce, ciphertext) = rest.split_first_chunk::<24>().ok_or(VaultError::Damaged)?;
        let label = purpose.label();
        let payload = Payload { msg: ciphertext, aad: label.as_bytes() };
        self.cipher(*key)?.decrypt(&XNonce::from(*nonce), payload).map_err(|_| VaultError::Damaged)
    }

    pub fn open_text(&self, purpose: Purpose<'_>, sealed: &[u8]) -> Result<String, VaultError> {
        String::from_utf8(self.open(purpose, sealed)?).map_err(|_| VaultError::Damaged)
    }

    pub fn open_webhook(&self, id: Uuid, sealed: &[u8]) -> Result<super::WebhookSecrets, VaultError> {
        serde_json::from_slice(&self.open(Purpose::Webhook(id), sealed)?).map_err(|_| VaultError::Damaged)
    }

    fn cipher(&self, id: KeyId) -> Result<&XChaCha20Poly1305, VaultError> {
        let mut keys = std::iter::once(&self.current).chain(&self.previous);
        keys.find(|key| key.id == id).map(|key| &key.cipher).ok_or(VaultError::UnknownKey)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(digit: &str) -> MasterKey {
        digit.repeat(64).parse().unwrap()
    }

    #[test]
    fn opens_only_with_its_key_and_purpose() {
        let old = Vault { current: key("a"), previous: None };
        let sealed = old.seal(old.current.id(), Purpose::SigningKey(7), b"hush").unwrap();

        let changing = Vault { current: key("b"), previous: Some(key("a")) };
        assert_eq!(changing.open(Purpose::SigningKey(7), &sealed).unwrap(), b"hush");
        assert_eq!(changing.open(Purpose::SigningKey(8), &sealed), Err(VaultError::Damaged));

        let new = Vault { current: key("b"), previous: None };
        assert_eq!(new.open(Purpose::SigningKey(7), &sealed), Err(VaultError::UnknownKey));
    }
}
