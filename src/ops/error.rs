//! Why an operation was refused.

use crate::model::{FieldErrors, VaultError};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Fields(#[from] FieldErrors),
    /// Names the kind of thing, as in "webhook".
    #[error("{0} not found")]
    NotFound(&'static str),
    /// Not in the present state.
    #[error("{0}")]
    Conflict(String),
    /// Well formed, but not allowed.
    #[error("{0}")]
    Unprocessable(String),
    /// Past retention.
    #[error("{0}")]
    Gone(String),
    /// Ours: for the log and the operator, never for a merchant.
    #[error("database: {0}")]
    Database(#[from] sqlx::Error),
    /// Ours too.
    #[error(transparent)]
    Vault(#[from] VaultError),
}
