//! The commands about merchants: their accounts, API keys and webhooks.

pub mod account;
pub mod import;
mod import_file;
pub mod key;
pub mod webhook;
mod webhook_flags;
