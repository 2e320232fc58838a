//! Accounts, with their webhooks and signing keys.

pub mod accounts;
pub mod routes;
pub mod signing_key;
pub mod webhooks;
