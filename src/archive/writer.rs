//! One event as a row, and encoding rows as a Parquet file in memory. `docs/retention.md` describes the columns.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, ZstdLevel};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, Int64Type};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use uuid::Uuid;

use super::Result;
use crate::model::{AccountId, PaymentIds, Time};

/// Files stay for years, so a later release may add a column but never change one.
const SCHEMA: &str = "
    message event {
        required binary id (STRING);
        required int64 account_id;
        required binary event_type (STRING);
        required int64 inserted_at (TIMESTAMP(MICROS,true));
        optional binary idempotency_key (STRING);
        optional binary end_to_end_id (STRING);
        optional binary external_id (STRING);
        optional binary transaction_id (STRING);
        optional binary med_id (STRING);
        optional binary txid (STRING);
        required boolean retracted;
        required boolean erased;
        required binary payload (STRING);
        required binary deliveries (STRING);
        required int64 fan_out_seconds;
        optional binary other_ids (STRING);
        optional binary callback_url (STRING);
    }";

/// These columns have bloom filters. An id needs none, since a file is sorted by it.
const PAYMENT_IDS: [&str; 5] = ["end_to_end_id", "external_id", "transaction_id", "med_id", "txid"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub id: Uuid,
    pub account_id: AccountId,
    pub event_type: String,
    pub inserted_at: Time,
    pub idempotency_key: Option<String>,
    pub payment_ids: PaymentIds,
    /// It has no query.
    pub callback_url: Option<String>,
    pub retracted: bool,
    pub erased: bool,
    pub payload: String,
    /// This is a JSON array.
    pub deliveries: String,
    /// The times in the event's id and in its deliveries' ids are at most this far apart.
    /// That tells a search which rows can hold a delivery, at far less cost than a column of their ids.
    pub fan_out_seconds: i64,
}

/// A row group is what a writer or a reader holds in memory at once. It ends at either of these.
const GROUP_ROWS: usize = 25_000;
const GROUP_BYTES: usize = 16 << 20;

/// A search reads one row group in this many for nothing.
const BLOOM_FALSE_POSITIVES: f64 = 0.001;

pub struct Writer {
    file: SerializedFileWriter<Vec<u8>>,
    group: Vec<Row>,
    group_bytes: usize,
}

impl Writer {
    pub fn new() -> Result<Self> {
        let file =
            SerializedFileWriter::new(Vec::new(), Arc::new(parse_message_type(SCHEMA)?), Arc::new(properties()))?;
        Ok(Self { file, group: Vec::new(), group_bytes: 0 })
    }

    /// Give the rows in the order of their ids.
    pub fn push(&mut self, row: Row) -> Result<()> {
        self.group_bytes += row.payload.len() + row.deliveries.len();
        self.group.push(row);
        if self.group.len() >= GROUP_ROWS || self.group_bytes >= GROUP_BYTES {
            self.write_group()?;
        }
        Ok(())
    }

    /// Returns the size of the row groups that are complete.
    pub fn bytes_written(&self) -> usize {
        self.file.bytes_written()
    }

    pub fn finish(mut self) -> Result<Bytes> {
        if !self.group.is_empty() {
            self.write_group()?;
        }
        Ok(self.file.into_inner()?.into())
    }

    /// Writes the columns in the order of [`SCHEMA`].
    fn write_group(&mut self) -> Result<()> {
        let mut columns = Columns { group: self.file.next_row_group()?, rows: &mut self.group };
        columns.text(|row| Some(row.id.to_string()))?;
        columns.write::<Int64Type>(|row| Some(row.account_id))?;
        columns.text(|row| Some(std::mem::take(&mut row.event_type)))?;
        columns.write::<Int64Type>(|row| Some(row.inserted_at.timestamp_micros()))?;
        columns.text(|row| row.idempotency_key.take())?;
        columns.text(|row| row.payment_ids.end_to_end_id.take())?;
        columns.text(|row| row.payment_ids.external_id.take())?;
        columns.text(|row| row.payment_ids.transaction_id.take())?;
        columns.text(|row| row.payment_ids.med_id.take())?;
        columns.text(|row| row.payment_ids.txid.take())?;
        columns.write::<BoolType>(|row| Some(row.retracted))?;
        columns.write::<BoolType>(|row| Some(row.erased))?;
        columns.text(|row| Some(std::mem::take(&mut row.payload)))?;
        columns.text(|row| Some(std::mem::take(&mut row.deliveries)))?;
        columns.write::<Int64Type>(|row| Some(row.fan_out_seconds))?;
        columns.text(|row| Some(row.payment_ids.other_ids.join("\n")).filter(|ids| !ids.is_empty()))?;
        columns.text(|row| row.callback_url.take())?;
        columns.close()?;

        self.group.clear();
        self.group_bytes = 0;
        Ok(())
    }
}

struct Columns<'a> {
    group: SerializedRowGroupWriter<'a, Vec<u8>>,
    rows: &'a mut [Row],
}

impl Columns<'_> {
    fn text(&mut self, take: impl Fn(&mut Row) -> Option<String>) -> Result<()> {
        self.write::<ByteArrayType>(|row| take(row).map(|text| ByteArray::from(text.into_bytes())))
    }

    /// Writes the next column. Parquet takes the values that are not null, and a level that says where they belong.
    fn write<T: DataType>(&mut self, take: impl Fn(&mut Row) -> Option<T::T>) -> Result<()> {
        let cells: Vec<Option<T::T>> = self.rows.iter_mut().map(take).collect();
        let levels: Vec<i16> = cells.iter().map(|cell| i16::from(cell.is_some())).collect();
        let values: Vec<T::T> = cells.into_iter().flatten().collect();

        let mut column = self.group.next_column()?.expect("the schema has a column for each field");
        column.typed::<T>().write_batch(&values, Some(&levels), None)?;
        Ok(column.close()?)
    }

    fn close(self) -> Result<()> {
        self.group.close()?;
        Ok(())
    }
}

/// The delta encodings would save a few bytes, but several engines cannot read them.
fn properties() -> WriterProperties {
    // Statistics quote a column's least and greatest values, so only the columns that searches narrow by have them.
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None);
    for column in ["id", "account_id", "event_type", "inserted_at", "fan_out_seconds"] {
        properties = properties.set_column_statistics_enabled(column.into(), EnabledStatistics::Chunk);
    }
    for column in ["account_id", "event_type"] {
        properties = properties.set_column_dictionary_enabled(column.into(), true);
    }
    for column in PAYMENT_IDS {
        properties = properties
            .set_column_bloom_filter_fpp(column.into(), BLOOM_FALSE_POSITIVES)
            .set_column_bloom_filter_max_ndv(column.into(), GROUP_ROWS as u64);
    }
    properties.build()
}
