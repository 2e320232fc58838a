//! Reading a file in parts, so that a search fetches little more than its footer and bloom filters.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use bytes::Bytes;
use object_store::path::Path;
use object_store::{GetOptions, GetRange, ObjectStore};
use parquet::bloom_filter::Sbbf;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{BoolType, ByteArrayType, DataType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use parquet::file::statistics::Statistics;
use tokio::runtime::Handle;
use uuid::Uuid;

use super::{Error, Result, Row};
use crate::model::{PaymentIds, Time};

/// This much of a file's end holds the footer, unless it has very many row groups.
const USUAL_FOOTER_BYTES: u64 = 32 << 10;

/// One version of a file. Its methods block. They fail with [`Error::Conflict`] once the file has been replaced.
pub struct Reader {
    source: Source,
    metadata: ParquetMetaData,
}

impl Reader {
    pub(super) fn open(store: Arc<dyn ObjectStore>, path: Path, version_id: Option<String>) -> Result<Self> {
        let mut source = Source { store, path, version_id, version: Version(None) };
        // One request gives the end of the file, and says which state of it the later ones must find.
        let (tail, version) = source.get(GetRange::Suffix(USUAL_FOOTER_BYTES))?;
        source.version = version;
        let mut footer = ParquetMetaDataReader::new();
        let size = tail.len();
        match footer.try_parse_sized(&tail.bytes, size) {
            Err(ParquetError::NeedMoreData(needed)) => {
                let longer_tail = source.fetch(size.saturating_sub(needed as u64)..size)?;
                footer.try_parse_sized(&longer_tail.bytes, size)?;
            }
            parsed => parsed?,
        }
        Ok(Self { source, metadata: footer.finish()? })
    }

    pub fn version(&self) -> Version {
        self.source.version.clone()
    }

    pub fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        self.metadata.row_groups().iter().map(|metadata| Group { source: &self.source, metadata })
    }
}

/// A row group: some thousands of rows, in the order of their ids.
pub struct Group<'a> {
    source: &'a Source,
    metadata: &'a RowGroupMetaData,
}

impl Group<'_> {
    /// Returns its first and last id, from the footer.
    pub fn id_range(&self) -> Result<RangeInclusive<Uuid>> {
        let statistics = self.column("id")?.statistics();
        let first = statistics.and_then(Statistics::min_bytes_opt).map_or(Ok(Uuid::nil()), parse_id)?;
        let last = statistics.and_then(Statistics::max_bytes_opt).map_or(Ok(Uuid::max()), parse_id)?;
        Ok(first..=last)
    }

    /// Returns its greatest [`Row::fan_out_seconds`], from the footer.
    pub fn longest_fan_out_seconds(&self) -> Result<i64> {
        match self.column("fan_out_seconds")?.statistics() {
            Some(Statistics::Int64(statistics)) => Ok(statistics.max_opt().copied().unwrap_or_default()),
            _ => Err(Error::Damaged("fan_out_seconds has no statistics".to_owned())),
        }
    }

    /// Asks a column's bloom filter. False is certain, and true is likely.
    pub fn may_hold(&self, column: &str, value: &str) -> Result<bool> {
        let column = self.column(column)?;
        let Some((offset, length)) = column.bloom_filter_offset().zip(column.bloom_filter_length()) else {
            return Ok(true);
        };
        let filter = self.source.fetch(offset as u64..offset as u64 + length as u64)?;
        Ok(Sbbf::from_bytes(&filter.bytes)?.check(value))
    }

    pub fn ids(&self) -> Result<Vec<Uuid>> {
        let cells = self.cells::<ByteArrayType>("id")?;
        cells.into_iter().flatten().map(|id| parse_id(id.data())).collect()
    }

    pub fn rows(&self) -> Result<Vec<Row>> {
        let mut account_id = self.cells::<Int64Type>("account_id")?.into_iter();
        let mut event_type = self.texts("event_type")?;
        let mut inserted_at = self.cells::<Int64Type>("inserted_at")?.into_iter();
        let mut idempotency_key = self.texts("idempotency_key")?;
        let mut end_to_end_id = self.texts("end_to_end_id")?;
        let mut external_id = self.texts("external_id")?;
        let mut transaction_id = self.texts("transaction_id")?;
        let mut med_id = self.texts("med_id")?;
        let mut txid = self.texts("txid")?;
        let mut retracted = self.cells::<BoolType>("retracted")?.into_iter();
        let mut erased = self.cells::<BoolType>("erased")?.into_iter();
        let mut payload = self.texts("payload")?;
        let mut deliveries = self.texts("deliveries")?;
        let mut fan_out_seconds = self.cells::<Int64Type>("fan_out_seconds")?.into_iter();
        let mut other_ids = self.other_ids()?.into_iter();
        let mut callback_url = self.later_texts("callback_url")?;

        // Each column gives its next cell. A second `?` marks those that may not be null.
        let next_row = |id| {
            Some(Row {
                id,
                account_id: account_id.next()??,
                event_type: event_type.next()??,
                inserted_at: Time::from_timestamp_micros(inserted_at.next()??)?,
                idempotency_key: idempotency_key.next()?,
                payment_ids: PaymentIds {
                    end_to_end_id: end_to_end_id.next()?,
                    external_id: external_id.next()?,
                    transaction_id: transaction_id.next()?,
                    med_id: med_id.next()?,
                    txid: txid.next()?,
                    other_ids: other_ids.next().unwrap_or_default(),
                    ..PaymentIds::default()
                },
                callback_url: callback_url.next().flatten(),
                retracted: retracted.next()??,
                erased: erased.next()??,
                payload: payload.next()??,
                deliveries: deliveries.next()??,
                fan_out_seconds: fan_out_seconds.next()??,
            })
        };
        let rows: Option<Vec<Row>> = self.ids()?.into_iter().map(next_row).collect();
        rows.ok_or_else(|| Error::Damaged("a row lacks a value".to_owned()))
    }

    /// Returns each row's further payment ids, or no rows if the file is older than that column.
    pub fn other_ids(&self) -> Result<Vec<Vec<String>>> {
        let split = |ids: Option<String>| ids.iter().flat_map(|ids| ids.split('\n')).map(str::to_owned).collect();
        Ok(self.later_texts("other_ids")?.map(split).collect())
    }

    /// Gives no cells if the file is older than the column.
    fn later_texts(&self, name: &str) -> Result<std::vec::IntoIter<Option<String>>> {
        if self.column(name).is_ok() { self.texts(name) } else { Ok(Vec::new().into_iter()) }
    }

    fn texts(&self, name: &str) -> Result<std::vec::IntoIter<Option<String>>> {
        let mut texts = Vec::new();
        for cell in self.cells::<ByteArrayType>(name)? {
            texts.push(cell.map(|bytes| bytes.as_utf8().map(str::to_owned)).transpose()?);
        }
        Ok(texts.into_iter())
    }

    /// Returns a column's value in each row.
    fn cells<T: DataType>(&self, name: &str) -> Result<Vec<Option<T::T>>> {
        let column = self.column(name)?;
        let row_count = self.metadata.num_rows() as usize;
        let (start, length) = column.byte_range();
        let chunk = self.source.fetch(start..start + length)?;
        let pages = SerializedPageReader::new(Arc::new(chunk), column, row_count, None)?;

        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let mut reader = ColumnReaderImpl::<T>::new(column.column_descr_ptr(), Box::new(pages));
        reader.read_records(row_count, Some(&mut levels), None, &mut values)?;
        // A column that may not be null has no levels.
        levels.resize(row_count, 1);
        let mut values = values.into_iter();
        Ok(levels.into_iter().map(|level| if level == 0 { None } else { values.next() }).collect())
    }

    fn column(&self, name: &str) -> Result<&ColumnChunkMetaData> {
        let found = self.metadata.columns().iter().find(|column| column.column_descr().name() == name);
        found.ok_or_else(|| Error::Damaged(format!("it has no column {name}")))
    }
}

fn parse_id(text: &[u8]) -> Result<Uuid> {
    Uuid::try_parse_ascii(text).map_err(|_| Error::Damaged("an id is not a UUID".to_owned()))
}

pub struct Source {
    store: Arc<dyn ObjectStore>,
    path: Path,
    version_id: Option<String>,
    version: Version,
}

/// A range of a file, which is read by the file's own offsets.
pub struct Part {
    start: u64,
    pub bytes: Bytes,
}

impl Source {
    pub fn fetch(&self, range: Range<u64>) -> Result<Part> {
        Ok(self.get(range.into())?.0)
    }

    fn get(&self, range: GetRange) -> Result<(Part, Version)> {
        // An old version never changes, and some stores would compare the ETag with the present one's.
        let if_match = self.version.0.clone().filter(|_| self.version_id.is_none());
        let options =
            GetOptions { range: Some(range), if_match, version: self.version_id.clone(), ..GetOptions::default() };
        Handle::current().block_on(async {
            let reply = self.store.get_opts(&self.path, options).await?;
            let (start, version) = (reply.range.start, Version(reply.meta.e_tag.clone()));
            Ok((Part { start, bytes: reply.bytes().await? }, version))
        })
    }
}

impl Length for Part {
    /// Returns the offset at which the part ends.
    fn len(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

impl ChunkReader for Part {
    type T = <Bytes as ChunkReader>::T;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        self.bytes.get_read(start.saturating_sub(self.start))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        self.bytes.get_bytes(start.saturating_sub(self.start), length)
    }
}

/// One state of a file, as its ETag names it.
#[derive(Clone)]
pub struct Version(pub(super) Option<String>);
