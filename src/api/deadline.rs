//! A 503 in place of a wait on a database that has gone silent.

use std::time::Duration;

use super::error::ApiError;
use crate::store::Db;

const CHECK_EVERY: Duration = Duration::from_secs(1);
/// This leaves time for a few of the longest statements that the server allows.
const LIMIT: Duration = Duration::from_secs(35);

/// A search may rightly be slow, so `work` goes on while the database answers on another connection.
pub async fn while_database_answers<T>(
    db: &Db,
    work: impl Future<Output = Result<T, ApiError>>,
) -> Result<T, ApiError> {
    let silence = async {
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            if let Err(error) = db.ping().await {
                return error;
            }
        }
    };
    tokio::select! {
        biased;
        result = work => result,
        cause = silence => Err(ApiError::unavailable(cause)),
        () = tokio::time::sleep(LIMIT) => Err(ApiError::unavailable("a request's statements took too long")),
    }
}
