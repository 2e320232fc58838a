//! Reading a request's body, within limits of size and time.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout, timeout_at};

pub const BODY_TIMEOUT: Duration = Duration::from_secs(20);
/// How long the rest of a refused body is read and dropped.
const LINGER: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq)]
pub enum BodyError {
    TooLarge {
        limit: usize,
    },
    /// The body ended early, or its chunks cannot be parsed.
    Malformed,
    TooSlow,
}

/// Copies each chunk into one buffer. Keeping the chunks would cost dozens of bytes for each, however short.
pub struct BodyReader {
    body: Body,
    limit: usize,
    deadline: Instant,
    buffer: Vec<u8>,
}

impl BodyReader {
    pub fn new(body: Body, limit: usize) -> Self {
        Self { body, limit, deadline: Instant::now() + BODY_TIMEOUT, buffer: Vec::new() }
    }

    pub async fn read_to_end(mut self) -> Result<Bytes, BodyError> {
        while self.read_chunk().await?.is_some() {}
        Ok(self.into_bytes())
    }

    /// Returns how many bytes arrived, or nothing at the body's end.
    pub async fn read_chunk(&mut self) -> Result<Option<usize>, BodyError> {
        self.check_size(self.body.size_hint().lower())?;
        let frame = timeout_at(self.deadline, self.body.frame()).await.map_err(|_| BodyError::TooSlow)?;
        let Some(frame) = frame else { return Ok(None) };
        // A frame without data holds trailers, which nothing reads.
        let chunk = frame.map_err(|_| BodyError::Malformed)?.into_data().unwrap_or_default();
        self.check_size(chunk.len() as u64)?;
        self.buffer.extend_from_slice(&chunk);
        Ok(Some(chunk.len()))
    }

    /// Gives the client back time in which the node was not reading.
    pub fn extend_deadline(&mut self, by: Duration) {
        self.deadline += by;
    }

    /// Reads and drops the rest for a while. Closing on a client that is still sending would hide the answer from it.
    pub fn discard_rest(&mut self) {
        let mut body = std::mem::take(&mut self.body);
        tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = body.frame().await {} }));
    }

    pub fn into_bytes(self) -> Bytes {
        self.buffer.into()
    }

    fn check_size(&mut self, more: u64) -> Result<(), BodyError> {
        let allowed = self.limit - self.buffer.len();
        if more > allowed as u64 {
            self.discard_rest();
            return Err(BodyError::TooLarge { limit: self.limit });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use futures_util::stream;

    use super::*;

    #[tokio::test]
    async fn no_chunk_is_kept_once_the_next_is_read() {
        let source = Bytes::from(vec![b'x'; 1_000]);
        let chunks = (0..source.len()).map(move |index| {
            assert!(source.is_unique(), "a chunk before number {index} is still held");
            Ok::<_, Infallible>(source.slice(index..=index))
        });
        let body = Body::from_stream(stream::iter(chunks));
        assert_eq!(BodyReader::new(body, 1_000).read_to_end().await.unwrap(), vec![b'x'; 1_000]);
    }

    #[tokio::test]
    async fn a_body_of_undeclared_length_is_refused_one_byte_past_the_limit() {
        let body = Body::from_stream(stream::iter(["12345", "6"].map(Ok::<_, Infallible>)));
        assert_eq!(BodyReader::new(body, 5).read_to_end().await, Err(BodyError::TooLarge { limit: 5 }));
    }
}
