//! Reads the archive's Parquet files as another program would, by their documented columns.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Context;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::RowAccessor;
use parquet::schema::parser::parse_message_type;
use uuid::Uuid;

const COLUMNS: &str = "
    message event {
        required binary id (STRING);
        required int64 account_id;
        required binary payload (STRING);
        required boolean retracted;
        required boolean erased;
        required binary deliveries (STRING);
    }";

pub struct Row<'a> {
    pub id: Uuid,
    pub account_id: i64,
    pub payload: &'a str,
    pub is_retracted: bool,
    pub is_erased: bool,
    /// This is a JSON array.
    pub deliveries: &'a str,
}

/// Lists each file with the id that names it, in the order in which they were begun.
pub fn files(folder: &Path) -> anyhow::Result<Vec<(Uuid, PathBuf)>> {
    let mut files = Vec::new();
    for day in fs::read_dir(folder)? {
        let day = day?;
        if !day.file_name().to_string_lossy().starts_with("day=") {
            continue;
        }
        for file in fs::read_dir(day.path())? {
            let path = file?.path();
            let id: Uuid = path.file_stem().unwrap_or_default().to_string_lossy().parse()?;
            files.push((id, path));
        }
    }
    files.sort();
    Ok(files)
}

pub fn read(path: &Path, mut take: impl FnMut(Row) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let file = SerializedFileReader::new(File::open(path)?).with_context(|| path.display().to_string())?;
    for row in file.get_row_iter(Some(parse_message_type(COLUMNS)?))? {
        let row = row?;
        take(Row {
            id: row.get_string(0)?.parse()?,
            account_id: row.get_long(1)?,
            payload: row.get_string(2)?,
            is_retracted: row.get_bool(3)?,
            is_erased: row.get_bool(4)?,
            deliveries: row.get_string(5)?,
        })?;
    }
    Ok(())
}
