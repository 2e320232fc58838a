//! Why an operation was refused.

use crate::model::{FieldErrors, Message, VaultError};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Fields(#[from] FieldErrors),
    /// Names the kind of thing, as in "webhook".
    #[error("{0} not found")]
    NotFound(&'static str),
    /// The present state does not allow it.
    #[error("{0}")]
    Conflict(Message),
    /// The request is well formed, but a rule forbids it.
    #[error("{0}")]
    Unprocessable(Message),
    /// What was asked for is no longer kept.
    #[error("{0}")]
    Gone(Message),
    /// This fault and the next are our own. They are for the log and the operator, never for a merchant.
    #[error("database: {0}")]
    Database(#[from] sqlx::Error),
    #[error(transparent)]
    Vault(#[from] VaultError),
}
