//! Who may call: merchants' keys, bearer tokens, and the people who sign in.

pub mod api_keys;
pub mod idempotent_replies;
pub mod portal_links;
pub mod sign_ins;
pub mod submissions;
pub mod tokens;
pub mod users;
