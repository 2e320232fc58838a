//! Why an operation was refused.

use crate::model::{FieldErrors, Message, VaultError};
use crate::store::describe_error;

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
    /// The same, for the value of this field, which the APIs do not name apart.
    #[error("{1}")]
    UnprocessableField(&'static str, Message),
    /// The route takes the caller's role, but this use of it does not.
    #[error("{0}")]
    Forbidden(Message),
    /// What was asked for is no longer kept.
    #[error("{0}")]
    Gone(Message),
    /// The request waited too long for its share of the connections.
    #[error("{0}")]
    Busy(Message),
    /// This fault and those below are our own. They are for the log and the operator, never for a merchant.
    #[error("database: {}", describe_error(.0))]
    Database(sqlx::Error),
    #[error(transparent)]
    Vault(#[from] VaultError),
    #[error(transparent)]
    Archive(#[from] crate::archive::Error),
}

/// A task that panicked is answered as a failed read is.
impl From<tokio::task::JoinError> for Error {
    fn from(cause: tokio::task::JoinError) -> Self {
        Self::Database(std::io::Error::from(cause).into())
    }
}

// `#[from]` would also make the cause this error's source, and a report would then print it twice.
impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}
