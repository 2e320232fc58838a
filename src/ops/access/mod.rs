//! Who may call: merchants' keys, bearer tokens, and the people who sign in.
//! Each proves who it is with a random secret, of which only a hash is stored.

pub mod api_keys;
mod id_token;
pub mod last_uses;
pub mod sign_ins;
pub mod single_sign_on;
pub mod submissions;
pub mod tokens;
pub mod users;

use sha2::{Digest, Sha256};

pub fn new_token() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

pub fn digest(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}

/// Each site counts a user's passwords apart, so that nothing typed at one locks them out of the other.
fn tries_key(email: &str, at_console: bool) -> [u8; 32] {
    digest(&format!("{at_console} {email}"))
}

/// These are kept in clear, so that people can tell which secret they hold.
pub fn last4(secret: &str) -> String {
    secret[secret.len() - 4..].to_owned()
}
