//! What a database's error means, and how it is told to the operator.

use std::error::Error;
use std::time::Duration;

/// Describes an error and each of its causes once, on one line.
///
/// Use it for any error that may hold one of sqlx's. Those repeat their cause as their source, and
/// end in a line number of PostgreSQL's own source code, which readers take for a line of their input.
pub fn describe_error(error: &(dyn Error + 'static)) -> String {
    match (error.downcast_ref::<sqlx::Error>(), error.source()) {
        (Some(sqlx::Error::Database(reported)), _) => reported.message().to_owned(),
        (Some(_), _) | (None, None) => error.to_string(),
        (None, Some(cause)) => format!("{error}: {}", describe_error(cause)),
    }
}

/// Says whether the database has refused a statement's data, so that trying again cannot help.
pub fn is_refusal(error: &sqlx::Error) -> bool {
    // These are the classes of bad data, a constraint, a limit, a trigger's exception and damage.
    const CLASSES: [&str; 5] = ["22", "23", "54", "P0", "XX"];
    let code = error.as_database_error().and_then(|error| error.code());
    code.is_some_and(|code| CLASSES.iter().any(|class| code.starts_with(class)))
}

/// Gives up on `work` after `limit`, since a silent link never fails by itself.
pub async fn within<T>(limit: Duration, work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    let silence = |_| std::io::Error::new(std::io::ErrorKind::TimedOut, "the database did not answer in time");
    tokio::time::timeout(limit, work).await.map_err(silence)?
}
