//! Tunnels through the egress proxy. The proxy is only ever given an address that the guard has
//! passed: given a name, it would resolve it again, and might get another answer.

use std::fmt::Display;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::{anyhow, ensure};
use bytes::Bytes;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http::{HeaderValue, StatusCode, Uri};
use http_body_util::Empty;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::resolver::Resolver;
use super::stream::{RemoteAddress, Socket, Stream};
use super::{Target, failure};
use crate::model::{ErrorKind, Failure, message};

/// This is cut to fit inside the attempt's time-out, so that a silent proxy is not taken for a silent receiver.
const PROXY_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Proxy {
    /// It has the form `host:port`.
    address: String,
    authorization: Option<HeaderValue>,
}

impl Proxy {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        const EXPECTED: &str = "PIXHOOK_EGRESS_PROXY must have the form http://[user:password@]host:port";
        let target = Target::parse(text).map_err(|_| anyhow!(EXPECTED))?;
        ensure!(!target.is_https() && target.url.path() == "/", EXPECTED);
        let address = format!("{}:{}", target.uri.host().unwrap_or_default(), port_of(&target.uri));
        Ok(Self { address, authorization: target.authorization })
    }

    /// Opens a tunnel to the first of the destination's permitted addresses that the proxy can reach.
    pub async fn connect(&self, resolver: &Resolver, destination: &Uri, limit: Duration) -> Result<Stream, Failure> {
        let host = destination.host().unwrap_or_default().trim_matches(['[', ']']);
        let mut addresses = match host.parse::<IpAddr>() {
            Ok(literal) => vec![literal], // `Client::send` has checked it
            Err(_) => resolver.permitted(host).await?,
        };
        // Whether the proxy has IPv6 is unknown, and the address that merchants allow is its IPv4 one.
        addresses.sort_by_key(IpAddr::is_ipv6);

        let share = limit / addresses.len() as u32;
        let mut first_failure = None;
        for address in addresses {
            let stream = self.open(PROXY_TIMEOUT.min(limit / 2)).await?;
            let tunnel = self.tunnel(stream, SocketAddr::new(address.to_canonical(), port_of(destination)));
            match timeout(share, tunnel).await.unwrap_or_else(|_| Err(failure::connect_timeout())) {
                Ok(socket) => return Ok(Stream { socket, to: RemoteAddress(address.to_canonical()) }),
                Err(failure) => first_failure.get_or_insert(failure),
            };
        }
        Err(first_failure.unwrap_or_else(failure::connect_timeout))
    }

    async fn open(&self, limit: Duration) -> Result<Socket, Failure> {
        let connected = timeout(limit, TcpStream::connect(&self.address)).await;
        let stream = connected
            .map_err(|_| failure::internal(message!("attempt-proxy-silent", proxy = self.address)))?
            .map_err(|error| self.fault(error))?;
        stream.set_nodelay(true).map_err(|error| self.fault(error))?;
        Ok(TokioIo::new(stream))
    }

    /// hyper-util's `Tunnel` hides the proxy's status, which tells whose fault a refusal is.
    async fn tunnel(&self, stream: Socket, to: SocketAddr) -> Result<Socket, Failure> {
        let mut request = http::Request::connect(to.to_string()).header(HOST, to.to_string());
        if let Some(authorization) = &self.authorization {
            request = request.header(PROXY_AUTHORIZATION, authorization);
        }
        let request = request.body(Empty::<Bytes>::new()).map_err(|error| self.fault(error))?;
        let fault = |error: hyper::Error| self.fault(error);
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await.map_err(fault)?;
        tokio::spawn(connection.with_upgrades());

        let response = sender.send_request(request).await.map_err(fault)?;
        match response.status() {
            status if status.is_success() => {
                let tunnel = hyper::upgrade::on(response).await.map_err(fault)?;
                tunnel
                    .downcast()
                    .map(|parts| parts.io)
                    .map_err(|_| failure::internal(message!("attempt-proxy-tunnel-lost", proxy = self.address)))
            }
            // tinyproxy answers a wrong password with 401.
            StatusCode::PROXY_AUTHENTICATION_REQUIRED | StatusCode::UNAUTHORIZED => {
                Err(failure::internal(message!("attempt-proxy-credentials", proxy = self.address)))
            }
            StatusCode::FORBIDDEN => {
                Err(Failure::new(ErrorKind::BlockedAddress, message!("attempt-proxy-forbids", to)))
            }
            status => Err(Failure::new(ErrorKind::Unreachable, message!("attempt-proxy-cannot-reach", to, status))),
        }
    }

    fn fault(&self, cause: impl Display) -> Failure {
        failure::internal(message!("attempt-proxy-failed", proxy = self.address, cause))
    }
}

fn port_of(uri: &Uri) -> u16 {
    uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 })
}
