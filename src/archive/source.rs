//! Fetching ranges of one version of a file, for the Parquet decoder.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use object_store::path::Path;
use object_store::{GetOptions, GetRange, ObjectStore};
use parquet::file::reader::{ChunkReader, Length};
use tokio::runtime::Handle;

use super::{Result, Version};

pub struct Source {
    store: Arc<dyn ObjectStore>,
    path: Path,
    pub version: Version,
}

/// A range of a file, which is read by the file's own offsets.
pub struct Part {
    start: u64,
    pub bytes: Bytes,
}

impl Source {
    /// Also returns the end of the file, since one request gives both.
    pub fn open(store: Arc<dyn ObjectStore>, path: Path, tail_bytes: u64) -> Result<(Self, Part)> {
        let any_version = Self { store, path, version: Version(None) };
        let (tail, version) = any_version.get(GetRange::Suffix(tail_bytes))?;
        Ok((Self { version, ..any_version }, tail))
    }

    pub fn fetch(&self, range: Range<u64>) -> Result<Part> {
        Ok(self.get(range.into())?.0)
    }

    fn get(&self, range: GetRange) -> Result<(Part, Version)> {
        let options = GetOptions { range: Some(range), if_match: self.version.0.clone(), ..GetOptions::default() };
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
