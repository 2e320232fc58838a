//! Reads an answer's body, and keeps its start.

use tokio::io::{AsyncBufRead, AsyncBufReadExt};

use super::head::{Head, Lines};

/// A connection is reused only once its body has been read. Past this size a new one is cheaper.
pub const READ_BYTES: usize = 64 * 1024;

pub struct Body {
    pub kept: Vec<u8>,
    keep_bytes: usize,
    read_bytes: usize,
}

impl Body {
    pub fn keeping(keep_bytes: usize) -> Self {
        Self { kept: Vec::new(), keep_bytes, read_bytes: 0 }
    }

    /// Returns whether the body ended where the head said that it would. What came before a fault stays kept.
    pub async fn read(&mut self, head: &Head, reader: &mut (impl AsyncBufRead + Unpin)) -> bool {
        if matches!(head.status, 101 | 204 | 304) {
            return true;
        }
        if head.lists("transfer-encoding", "chunked") {
            return self.read_chunks(reader).await.is_some();
        }
        // With no usable length, the body lasts until the server closes.
        let length = declared_length(head).unwrap_or(usize::MAX);
        self.read_exactly(length, reader).await.is_some()
    }

    async fn read_chunks(&mut self, reader: &mut (impl AsyncBufRead + Unpin)) -> Option<()> {
        let mut lines = Lines::new(reader, READ_BYTES);
        loop {
            let digits = lines.next().await.ok()?.split(|byte| *byte == b';').next()?;
            let size = number(digits, 16)?;
            if size == 0 {
                break;
            }
            self.read_exactly(size, lines.reader).await?;
            if !lines.next().await.ok()?.is_empty() {
                return None;
            }
        }
        // Trailers end at an empty line.
        while !lines.next().await.ok()?.is_empty() {}
        Some(())
    }

    async fn read_exactly(&mut self, mut length: usize, reader: &mut (impl AsyncBufRead + Unpin)) -> Option<()> {
        while length > 0 {
            if self.read_bytes > READ_BYTES {
                return None;
            }
            let available = reader.fill_buf().await.ok().filter(|bytes| !bytes.is_empty())?;
            let taken = available.len().min(length);
            let room = self.keep_bytes - self.kept.len();
            self.kept.extend_from_slice(&available[..taken.min(room)]);
            reader.consume(taken);
            self.read_bytes += taken;
            length -= taken;
        }
        Some(())
    }
}

/// Lengths that disagree are no length.
fn declared_length(head: &Head) -> Option<usize> {
    let mut lengths = head.all("content-length").map(|value| number(value, 10));
    let first = lengths.next()?;
    if lengths.all(|other| other == first) { first } else { None }
}

fn number(digits: &[u8], radix: u32) -> Option<usize> {
    usize::from_str_radix(str::from_utf8(digits.trim_ascii()).ok()?, radix).ok()
}
