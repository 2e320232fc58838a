//! Looks for a text in every column of the database that could hold it, and in every file of the archive.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::Path;

use parquet::file::reader::{FileReader, SerializedFileReader};
use regex::bytes::Regex;
use sqlx::{AssertSqlSafe, PgConnection};

use crate::script::Payer;

/// The catalogue names the columns, so a new one is searched without a change here.
const COLUMNS: &str = "
    SELECT table_name::text, array_agg(column_name::text), array_agg(udt_name = 'bytea')
    FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
    WHERE table_schema = 'public' AND table_type = 'BASE TABLE'
      AND ltrim(udt_name, '_') IN ('text', 'varchar', 'bpchar', 'bytea', 'json', 'jsonb')
    GROUP BY 1";

/// Returns each of these payers with each place that has its text.
pub async fn of_payers(
    database: &mut PgConnection,
    folder: &Path,
    payers: impl Iterator<Item = Payer>,
) -> anyhow::Result<Vec<(Payer, String)>> {
    let mut found = Vec::new();
    for payer in payers {
        let text = payer.to_string();
        let places = [in_database(database, &text).await?, in_archive(folder, &text).await?].concat();
        found.extend(places.into_iter().map(|place| (payer, place)));
    }
    Ok(found)
}

/// Returns each `table.column` that has the text.
pub async fn in_database(database: &mut PgConnection, text: &str) -> sqlx::Result<Vec<String>> {
    let tables: Vec<(String, Vec<String>, Vec<bool>)> = sqlx::query_as(COLUMNS).fetch_all(&mut *database).await?;
    let mut places = Vec::new();
    for (table, columns, are_bytes) in tables {
        let tests = columns.iter().zip(are_bytes).map(|(column, is_bytes)| {
            let (sought, cast) = if is_bytes { ("$2", "") } else { ("$1", "::text") };
            format!(r#"CASE WHEN bool_or(position({sought} IN "{column}"{cast}) > 0) THEN '{table}.{column}' END"#)
        });
        let select = format!(r#"SELECT array_remove(ARRAY[{}], NULL) FROM "{table}""#, Vec::from_iter(tests).join(","));
        let select = sqlx::query_scalar::<_, Vec<String>>(AssertSqlSafe(select)).bind(text).bind(text.as_bytes());
        places.extend(select.fetch_one(&mut *database).await?);
    }
    Ok(places)
}

/// Returns each file and column that has the text. It reads on another thread, so that the receivers go on.
pub async fn in_archive(folder: &Path, text: &str) -> anyhow::Result<Vec<String>> {
    let (folder, sought) = (folder.to_owned(), Regex::new(&regex::escape(text))?);
    tokio::task::spawn_blocking(move || in_folder(&folder, &sought)).await?
}

fn in_folder(folder: &Path, sought: &Regex) -> anyhow::Result<Vec<String>> {
    let mut places = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            places.extend(in_folder(&path, sought)?);
            continue;
        }
        match File::open(&path) {
            // A file that was being written has been moved into place.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            file => places.extend(in_file(file?, sought)?.iter().map(|part| format!("{part} of {}", path.display()))),
        }
    }
    Ok(places)
}

/// The archive uses only plain and dictionary encodings, so a text stands whole in a decompressed page.
fn in_file(mut file: File, sought: &Regex) -> anyhow::Result<Vec<String>> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    // This reaches the footer's statistics, and a file that is not Parquet or is not whole.
    let mut parts = Vec::from_iter(sought.is_match(&bytes).then(|| "the bytes".to_owned()));
    let Ok(reader) = SerializedFileReader::new(bytes::Bytes::from(bytes)) else { return Ok(parts) };
    for group in 0..reader.num_row_groups() {
        let group = reader.get_row_group(group)?;
        for (place, column) in group.metadata().columns().iter().enumerate() {
            for page in group.get_column_page_reader(place)? {
                if sought.is_match(page?.buffer()) {
                    parts.push(format!("the column {}", column.column_path()));
                }
            }
        }
    }
    parts.sort();
    parts.dedup();
    Ok(parts)
}
