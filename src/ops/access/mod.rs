//! Who may call: merchants' keys, bearer tokens, and the people who sign in.

pub mod access_tokens;
pub mod api_keys;
mod password;
mod secrets;
pub mod sign_ins;
pub mod tokens;
pub mod users;
