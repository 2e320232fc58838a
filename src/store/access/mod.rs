//! Who may call: merchants' keys, bearer tokens, and the people who sign in.

pub mod api_keys;
pub mod idempotent_replies;
pub mod sign_ins;
pub mod tokens;
pub mod users;

use sqlx::AssertSqlSafe;

/// Writes the statement that marks the rows whose `key` is in `$1` as used. Each is written at most once a minute.
fn set_last_used(table: &'static str, key: &'static str) -> AssertSqlSafe<String> {
    AssertSqlSafe(format!(
        "UPDATE {table} SET last_used_at = now() WHERE {key} = ANY (ARRAY(
             SELECT {key} FROM {table} WHERE {key} = ANY ($1) AND (last_used_at > now() - interval '1 minute') IS NOT TRUE
             FOR NO KEY UPDATE SKIP LOCKED
         ))"
    ))
}
