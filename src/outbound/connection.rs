//! An open connection, and one request and answer on it.

use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::maybe_done;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout_at};

use super::body::Body;
use super::head::Head;
use super::{Certificate, failure};
use crate::model::Failure;

const BUFFER_BYTES: usize = 2 * 1024;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub struct Connection {
    pub stream: Box<dyn Stream>,
    /// This is the receiver's address, also through a proxy.
    pub address: IpAddr,
    pub transport: Transport,
    /// A connection takes a place in the pool when it is first kept, and holds it until it closes.
    pub place_in_pool: Option<OwnedSemaphorePermit>,
}

/// All that two requests to one host must have in common to share a connection.
#[derive(Clone)]
pub struct Transport {
    pub port: u16,
    pub is_https: bool,
    pub certificate: Option<Arc<Certificate>>,
}

impl PartialEq for Transport {
    /// Each webhook loads its own certificate, so comparing pointers keeps webhooks apart.
    fn eq(&self, other: &Self) -> bool {
        let key =
            |transport: &Self| (transport.port, transport.is_https, transport.certificate.as_ref().map(Arc::as_ptr));
        key(self) == key(other)
    }
}

/// How long to wait for an answer, and how much of it to keep.
#[derive(Clone, Copy)]
pub struct Limits {
    pub deadline: Instant,
    /// This is the time-out that set the deadline, for the error to name.
    pub timeout: Duration,
    /// The body gets this long after the head, within the deadline.
    pub body_timeout: Duration,
    pub body_bytes: usize,
}

pub struct Answer {
    pub head: Head,
    pub body: Vec<u8>,
    /// Both sides have said all that they had to say, and no more.
    pub leaves_connection_clean: bool,
}

impl Connection {
    /// Fails only before the head has come. A body that is cut, endless or late is only shorter.
    pub async fn exchange(&mut self, request: &[u8], limits: Limits) -> Result<Answer, Failure> {
        let (reader, mut writer) = tokio::io::split(&mut self.stream);
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, reader);
        let mut writing = pin!(maybe_done(writer.write_all(request)));

        // A server may answer before it has read the whole request, so reading does not wait for writing.
        let head = async {
            let mut reading = pin!(Head::read(&mut reader));
            tokio::select! {
                biased;
                () = writing.as_mut() => reading.await,
                head = &mut reading => head,
            }
        };
        let head = timeout_at(limits.deadline, head).await.map_err(|_| failure::timeout(limits.timeout))??;
        if head.is_success() {
            // A receiver that accepts first and reads afterwards must still get every byte.
            let _ = timeout_at(limits.deadline, writing.as_mut()).await;
        }
        let is_written = matches!(writing.take_output(), Some(Ok(())));

        let mut body = Body::keeping(limits.body_bytes);
        let body_deadline = limits.deadline.min(Instant::now() + limits.body_timeout);
        let is_read = timeout_at(body_deadline, body.read(&head, &mut reader)).await.unwrap_or(false);
        let leaves_connection_clean = is_written && is_read && reader.buffer().is_empty();
        Ok(Answer { head, body: body.kept, leaves_connection_clean })
    }

    /// Whether the server has neither closed it nor sent anything since its last answer.
    pub fn is_quiet(&mut self) -> bool {
        self.stream.read_u8().now_or_never().is_none()
    }

    /// Says goodbye if that takes no waiting, so that the server logs no error.
    pub fn close(mut self) {
        let _ = self.stream.shutdown().now_or_never();
    }
}
