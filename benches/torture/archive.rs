//! Reading the archive's Parquet files as another program would, by their documented columns.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::RowAccessor;
use parquet::schema::parser::parse_message_type;
use uuid::Uuid;

use crate::records::Delivery;
use crate::rig::event;

const COLUMNS: &str = "
    message event {
        required binary id (STRING);
        required int64 account_id;
        required binary payload (STRING);
        required binary deliveries (STRING);
    }";

pub struct ArchivedEvent {
    pub id: Uuid,
    pub account_id: i64,
    /// This is the event's number, if its payload is exactly that number's.
    pub number: Option<u64>,
    pub deliveries: Vec<Delivery>,
}

/// Lists each file with the time at which it was written, oldest first.
pub fn files(folder: &Path) -> anyhow::Result<Vec<(SystemTime, PathBuf)>> {
    let mut files = Vec::new();
    for day in fs::read_dir(folder)? {
        let day = day?;
        if !day.file_name().to_string_lossy().starts_with("day=") {
            continue;
        }
        for file in fs::read_dir(day.path())? {
            let file = file?;
            files.push((file.metadata()?.modified()?, file.path()));
        }
    }
    files.sort();
    Ok(files)
}

/// A short run may end before its first event is old enough. The checker judges an archive that stays empty.
pub async fn wait_for_a_file(folder: &Path, limit: Duration) -> anyhow::Result<()> {
    let end = SystemTime::now() + limit;
    while files(folder)?.is_empty() && SystemTime::now() < end {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(())
}

pub fn read(path: &Path) -> anyhow::Result<Vec<ArchivedEvent>> {
    let file = SerializedFileReader::new(File::open(path)?).with_context(|| path.display().to_string())?;
    let mut events = Vec::new();
    for row in file.get_row_iter(Some(parse_message_type(COLUMNS)?))? {
        let row = row?;
        events.push(ArchivedEvent {
            id: row.get_string(0)?.parse()?,
            account_id: row.get_long(1)?,
            number: number_of(row.get_string(2)?.as_bytes())?,
            deliveries: serde_json::from_str(row.get_string(3)?)?,
        });
    }
    Ok(events)
}

fn number_of(payload: &[u8]) -> std::io::Result<Option<u64>> {
    let Some(number) = event::number_in(payload) else { return Ok(None) };
    let mut published = Vec::new();
    event::write_payload(&mut published, number)?;
    Ok((payload == published).then_some(number))
}
