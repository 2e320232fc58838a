//! Whether pixhook can live in a database, and which version its schema has there.

use anyhow::{bail, ensure};
use sqlx::PgConnection;

const OLDEST_POSTGRESQL: i32 = 14;

#[derive(sqlx::FromRow)]
struct Found {
    major_version: i32,
    encoding: String,
    /// This is the schema of the first `schema_migrations` on the search path.
    table_schema: Option<String>,
    /// Many migration tools use that name. Ours always stands beside `feed_floors`.
    table_is_ours: bool,
    /// New tables would be made in this schema.
    current_schema: Option<String>,
}

/// It reads only the catalogue, so it waits for no lock and never opens another program's table.
const INSPECT: &str = "
    SELECT current_setting('server_version_num')::int / 10000 AS major_version,
           current_setting('server_encoding') AS encoding,
           nspname::text AS table_schema,
           EXISTS (SELECT FROM pg_class WHERE relname = 'feed_floors' AND relnamespace = pg_namespace.oid) AS table_is_ours,
           current_schema()::text AS current_schema
    FROM (SELECT) AS one_row
    LEFT JOIN pg_namespace ON pg_namespace.oid = (SELECT relnamespace FROM pg_class WHERE oid = to_regclass('schema_migrations'))";

/// Returns the last migration applied, or 0 if pixhook is not installed. Fails if the database is unfit for it.
pub async fn version(connection: &mut PgConnection) -> anyhow::Result<usize> {
    let found: Found = sqlx::query_as(INSPECT).fetch_one(&mut *connection).await?;
    let Found { major_version, encoding, table_schema, table_is_ours, current_schema } = found;
    ensure!(
        major_version >= OLDEST_POSTGRESQL,
        "the server is PostgreSQL {major_version}, and pixhook needs {OLDEST_POSTGRESQL} or later"
    );
    ensure!(encoding == "UTF8", "the database's encoding is {encoding}; create it with ENCODING 'UTF8'");

    if table_is_ours {
        let select = sqlx::query_scalar("SELECT coalesce(max(version), 0) FROM schema_migrations");
        let version: i32 = select.fetch_one(connection).await?;
        return Ok(usize::try_from(version)?);
    }
    // A table further along the search path does no harm, since ours will hide it.
    if let Some(schema) = table_schema
        && Some(&schema) == current_schema.as_ref()
    {
        bail!(
            "the table {schema}.schema_migrations belongs to another program, and nothing was changed; \
             give pixhook a database of its own, or a schema of its own that comes first in its search_path"
        );
    }
    Ok(0)
}
