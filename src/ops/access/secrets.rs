//! Makes the random secrets that prove who a caller is, and the hashes under which they are stored.

use sha2::{Digest, Sha256};

pub fn new_token() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

pub fn digest(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}

/// These are kept in clear, so that people can tell which secret they hold.
pub fn last4(secret: &str) -> String {
    secret[secret.len() - 4..].to_owned()
}
