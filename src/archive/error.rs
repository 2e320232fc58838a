//! Why the archive cannot be used.

use parquet::errors::ParquetError;

pub type Result<T> = std::result::Result<T, Error>;

const LONGEST_CAUSE_CHARS: usize = 500;

/// Each text is for the operator, and holds no payload and no secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database has an archive ({recorded}), but PIXHOOK_ARCHIVE_URL is not set here")]
    NoUrl { recorded: String },
    #[error("{url} has no pixhook-archive.json: it is not the archive, or its disk is not mounted")]
    NoMarker { url: String },
    #[error("{url} is another archive than the database's, which was last at {recorded}")]
    Other { url: String, recorded: String },
    #[error(
        "the archive may be another database's. Choose another folder or prefix, or take it over by deleting its pixhook-archive.json"
    )]
    Foreign,
    #[error("no sending node has reached the archive yet")]
    NotReached,
    #[error("the archive's store ignores If-None-Match or If-Match, so it could let a file be overwritten")]
    Unconditional,
    /// Trying again is safe.
    #[error("another process has just written the same file of the archive")]
    Conflict,
    #[error("cannot use the archive's store: {0}")]
    Store(String),
    /// Trying again will not help until somebody changes the store's rules.
    #[error("the archive's store refuses: {0}")]
    Refused(String),
    #[error("a file of the archive is damaged: {0}")]
    Damaged(String),
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        match error {
            object_store::Error::AlreadyExists { .. } | object_store::Error::Precondition { .. } => Self::Conflict,
            object_store::Error::PermissionDenied { .. } => Self::Refused(describe(&error)),
            _ => Self::Store(describe(&error)),
        }
    }
}

impl From<object_store::client::HttpError> for Error {
    fn from(error: object_store::client::HttpError) -> Self {
        Self::Store(describe(&error))
    }
}

impl From<rustix::io::Errno> for Error {
    fn from(error: rustix::io::Errno) -> Self {
        Self::Store(error.to_string())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Store(error.to_string())
    }
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Self {
        Self::Damaged(error.to_string())
    }
}

fn describe(error: &dyn std::error::Error) -> String {
    let whole = error.to_string();
    // After its message, an S3 error may repeat the request's headers, with the session's token.
    let until_message = whole.split("</Message>").next().unwrap_or_default();
    let text: String = until_message.chars().take(LONGEST_CAUSE_CHARS).collect();

    // Only the last cause says that a connection was refused.
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    match causes.last().map(ToString::to_string) {
        Some(root_cause) if !whole.contains(&root_cause) => format!("{text}: {root_cause}"),
        _ => text,
    }
}
