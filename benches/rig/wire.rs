//! Just enough HTTP/1.1 to leave the processor to the programs under test.

use std::io::{Error, ErrorKind, Result};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket};

pub const OK: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";

/// A free port on loopback, with room for thousands of connections that come at once.
pub fn listen() -> Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.set_nodelay(true)?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    socket.listen(4_096)
}

/// One end of a kept-alive connection, on which each message has a length and waits for its answer.
pub struct Wire<S> {
    stream: S,
    buffer: Vec<u8>,
}

pub struct Message<'a> {
    head: &'a str,
    pub body: &'a [u8],
}

impl<S: AsyncRead + AsyncWrite + Unpin> Wire<S> {
    pub fn new(stream: S) -> Self {
        Self { stream, buffer: Vec::with_capacity(2_048) }
    }

    pub async fn write(&mut self, message: &[u8]) -> Result<()> {
        self.stream.write_all(message).await?;
        self.stream.flush().await
    }

    pub async fn read(&mut self) -> Result<Message<'_>> {
        self.buffer.clear();
        let body_start = loop {
            self.fill().await?;
            if let Some(blank_line) = find(&self.buffer, b"\r\n\r\n") {
                break blank_line + 4;
            }
        };
        let length = self.split_at(body_start)?.header("content-length").and_then(|length| length.parse().ok());
        let length: usize = length.ok_or_else(|| Error::other("a message has no Content-Length"))?;
        while self.buffer.len() < body_start + length {
            self.fill().await?;
        }
        self.split_at(body_start)
    }

    async fn fill(&mut self) -> Result<()> {
        match self.stream.read_buf(&mut self.buffer).await? {
            0 => Err(ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }

    fn split_at(&self, body_start: usize) -> Result<Message<'_>> {
        let (head, body) = self.buffer.split_at(body_start);
        Ok(Message { head: str::from_utf8(head).map_err(Error::other)?, body })
    }
}

impl Message<'_> {
    /// A request's path, or a reply's status.
    pub fn subject(&self) -> &str {
        self.head.split_ascii_whitespace().nth(1).unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.split('\n').find_map(|line| {
            let (start, rest) = line.split_at_checked(name.len())?;
            rest.strip_prefix(':').filter(|_| start.eq_ignore_ascii_case(name)).map(str::trim_ascii)
        })
    }
}

pub fn find(bytes: &[u8], wanted: &[u8]) -> Option<usize> {
    bytes.windows(wanted.len()).position(|window| window[0] == wanted[0] && window == wanted)
}
