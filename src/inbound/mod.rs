//! What the APIs and the pages share in reading a request: its body, within limits of size and time, where it
//! comes from, and where its caller reaches us.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http::HeaderMap;
use http::header::HOST;
use http_body_util::BodyExt;
use ipnet::IpNet;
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

/// Stands for a client that a trusted proxy could not name. It must not pass for the proxy itself.
const UNKNOWN: IpAddr = IpAddr::V4(Ipv4Addr::UNSPECIFIED);

/// The nearest hop that is not a trusted proxy. Each proxy appends to `X-Forwarded-For`, so all
/// that stands to the left of that hop is only the client's word.
pub fn client_address(headers: &HeaderMap, peer: IpAddr, trusted_proxies: &[IpNet]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").into_iter().rev();
    let hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b',')).map(<[u8]>::trim_ascii);
    let mut address = peer.to_canonical();
    for hop in hops.filter(|hop| !hop.is_empty()) {
        if !trusted_proxies.iter().any(|proxies| proxies.contains(&address)) {
            break;
        }
        let Some(earlier) = parse(hop) else { return UNKNOWN };
        address = earlier.to_canonical();
    }
    address
}

/// Some proxies add a port, or brackets.
fn parse(hop: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(hop).ok()?;
    text.parse().map(|socket: SocketAddr| socket.ip()).or_else(|_| text.trim_matches(['[', ']']).parse()).ok()
}

/// The caller may write both headers, so use the result only in what goes back to that caller.
pub fn requested_origin(headers: &HeaderMap) -> String {
    let is_https = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    format!("{}://{host}", if is_https { "https" } else { "http" })
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use futures_util::stream;
    use http::HeaderValue;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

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

    fn address_of(lines: &[Vec<u8>], peer: IpAddr) -> IpAddr {
        let mut headers = HeaderMap::new();
        for line in lines {
            headers.append("x-forwarded-for", HeaderValue::from_bytes(line).unwrap());
        }
        client_address(&headers, peer, &["10.0.0.0/8".parse().unwrap()])
    }

    fn proxy() -> impl Strategy<Value = IpAddr> {
        any::<[u8; 3]>().prop_map(|[b, c, d]| IpAddr::from([10, b, c, d]))
    }

    fn client() -> impl Strategy<Value = IpAddr> {
        any::<IpAddr>().prop_filter("not a proxy", |address| !address.to_canonical().to_string().starts_with("10."))
    }

    fn claim() -> impl Strategy<Value = Vec<u8>> {
        prop_oneof![
            proxy().prop_map(|proxy| proxy.to_string().into_bytes()),
            prop::collection::vec(0x80..=0xffu8, 0..9)
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn nothing_that_a_client_claims_changes_its_address(
            claim in claim(), client in client(), port: Option<u16>,
            inner in prop::collection::vec(proxy(), 0..3), peer in proxy(), one_line: bool,
        ) {
            let spelt = port.map_or(client.to_string(), |port| SocketAddr::new(client, port).to_string());
            let mut hops = vec![claim, spelt.into_bytes()];
            hops.extend(inner.iter().map(|proxy| proxy.to_string().into_bytes()));
            let lines = if one_line { vec![hops.join(&b", "[..])] } else { hops };
            prop_assert_eq!(address_of(&lines, peer), client.to_canonical());
        }

        #[test]
        fn only_a_trusted_proxy_is_believed(claim in claim(), peer in client()) {
            prop_assert_eq!(address_of(&[claim], peer), peer.to_canonical());
        }
    }

    #[test]
    fn a_client_that_the_proxy_could_not_name_is_not_the_proxy() {
        let proxy = "10.0.0.1".parse().unwrap();
        assert_eq!(address_of(&[b"10.0.0.2, unknown".to_vec()], proxy), UNKNOWN);
        assert_eq!(address_of(&[], proxy), proxy);
    }
}
