//! Accounts and their signing keys, made one by one or imported.

pub mod accounts;
pub mod import;
pub mod signing_key;
