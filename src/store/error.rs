//! Putting a database's error into words for the operator.

use std::error::Error;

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
