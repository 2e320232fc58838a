//! Reads an answer's status, its headers and the start of its body. Only the status counts, so a sloppy header is
//! passed over.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt};

use super::failure;
use crate::model::{ErrorKind, Failure, message};

/// curl reads no longer head.
const HEAD_BYTES: usize = 300 * 1024;
/// The next two bound the memory of a connection. What lies beyond them is read and dropped.
const KEPT_LINE_BYTES: usize = 2 * 1024;
const KEPT_HEAD_BYTES: usize = 32 * 1024;

pub struct Head {
    pub status: u16,
    is_http_1_1: bool,
    /// Each header is one line, with a line feed before it.
    lines: Vec<u8>,
    /// This is false if headers were dropped, or if the connection ended before the head did.
    is_whole: bool,
}

impl Head {
    /// Reads past any informational answers, such as `100 Continue`.
    pub async fn read(reader: &mut (impl AsyncBufRead + Unpin)) -> Result<Self, Failure> {
        let mut lines = Lines::new(reader, HEAD_BYTES);
        loop {
            let mut head = Self::read_status(&mut lines).await?;
            head.read_headers(&mut lines).await?;
            if !matches!(head.status, 100 | 102..200) {
                return Ok(head);
            }
        }
    }

    async fn read_status(lines: &mut Lines<'_, impl AsyncBufRead + Unpin>) -> Result<Self, Failure> {
        loop {
            let line = lines.next().await.map_err(|error| explain(&error))?.trim_ascii();
            if !line.is_empty() {
                let not_http = || Failure::new(ErrorKind::InvalidResponse, message!("attempt-not-http"));
                return Self::from_status_line(line).ok_or_else(not_http);
            }
        }
    }

    fn from_status_line(line: &[u8]) -> Option<Self> {
        let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let version = words.next()?;
        let rest = words.next()?;
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if digits != 3 || !version.get(..5)?.eq_ignore_ascii_case(b"HTTP/") {
            return None;
        }
        let status = http::StatusCode::from_bytes(&rest[..digits]).ok()?.as_u16();
        Some(Self { status, is_http_1_1: version == b"HTTP/1.1", lines: Vec::with_capacity(256), is_whole: true })
    }

    async fn read_headers(&mut self, lines: &mut Lines<'_, impl AsyncBufRead + Unpin>) -> Result<(), Failure> {
        loop {
            match lines.next().await {
                Ok([]) => return Ok(()),
                Ok(line) => self.keep(line),
                Err(error) if error.kind() == TOO_LONG => return Err(explain(&error)),
                // The status has come, so a server that hangs up here has still answered.
                Err(_) => {
                    self.is_whole = false;
                    return Ok(());
                }
            }
        }
    }

    fn keep(&mut self, line: &[u8]) {
        self.is_whole &= self.lines.len() + line.len() < KEPT_HEAD_BYTES;
        if !self.is_whole {
            return;
        }
        let continues_the_last = line[0].is_ascii_whitespace();
        self.lines.push(if continues_the_last { b' ' } else { b'\n' });
        self.lines.extend_from_slice(line.trim_ascii());
    }

    /// Gives each header's name and value.
    pub fn headers(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.lines.split(|byte| *byte == b'\n').filter_map(|line| {
            let colon = line.iter().position(|byte| *byte == b':')?;
            Some((line[..colon].trim_ascii(), line[colon + 1..].trim_ascii()))
        })
    }

    pub fn all(&self, wanted: &'static str) -> impl Iterator<Item = &[u8]> {
        self.headers().filter(move |(name, _)| name.eq_ignore_ascii_case(wanted.as_bytes())).map(|(_, value)| value)
    }

    pub fn get(&self, name: &'static str) -> Option<&[u8]> {
        self.all(name).next()
    }

    /// Whether a header that holds a list, such as `Connection`, has this item.
    pub fn lists(&self, name: &'static str, wanted: &str) -> bool {
        let mut items = self.all(name).flat_map(|value| value.split(|byte| *byte == b','));
        items.any(|item| item.trim_ascii().eq_ignore_ascii_case(wanted.as_bytes()))
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the server means to take another request on this connection.
    pub fn keeps_alive(&self) -> bool {
        let is_offered = self.is_http_1_1 || self.lists("connection", "keep-alive");
        is_offered && self.is_whole && self.status >= 200 && !self.lists("connection", "close")
    }
}

const TOO_LONG: io::ErrorKind = io::ErrorKind::QuotaExceeded;

fn explain(error: &io::Error) -> Failure {
    if error.kind() == TOO_LONG {
        return Failure::new(ErrorKind::InvalidResponse, message!("attempt-head-too-large", max = HEAD_BYTES / 1024));
    }
    failure::explain(error)
}

/// Reads lines that end in a line feed, with or without a carriage return, up to a total length.
struct Lines<'a, R> {
    pub reader: &'a mut R,
    bytes_left: usize,
    line: Vec<u8>,
}

impl<'a, R: AsyncBufRead + Unpin> Lines<'a, R> {
    pub fn new(reader: &'a mut R, total_bytes: usize) -> Self {
        Self { reader, bytes_left: total_bytes, line: Vec::with_capacity(128) }
    }

    /// Returns the start of the next line, without its end. The end of the stream is an error.
    pub async fn next(&mut self) -> io::Result<&[u8]> {
        self.line.clear();
        while !self.read_part().await? {}
        Ok(self.line.strip_suffix(b"\r").unwrap_or(&self.line))
    }

    /// Returns whether the line has ended.
    async fn read_part(&mut self) -> io::Result<bool> {
        let available = self.reader.fill_buf().await?;
        if available.is_empty() {
            return if self.line.is_empty() { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(true) };
        }
        let end = available.iter().position(|byte| *byte == b'\n');
        let part = &available[..end.unwrap_or(available.len())];
        let room = KEPT_LINE_BYTES - self.line.len();
        self.line.extend_from_slice(&part[..part.len().min(room)]);

        let length = part.len() + usize::from(end.is_some());
        self.reader.consume(length);
        self.bytes_left = self.bytes_left.checked_sub(length).ok_or(TOO_LONG)?;
        Ok(end.is_some())
    }
}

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
