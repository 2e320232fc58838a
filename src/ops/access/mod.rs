//! Who may call: merchants' keys, bearer tokens, and the people who sign in.

pub mod access_tokens;
pub mod api_keys;
mod id_token;
pub mod last_uses;
mod password;
pub mod portal_links;
mod secrets;
pub mod sign_ins;
pub mod single_sign_on;
pub mod submissions;
pub mod tokens;
pub mod users;
