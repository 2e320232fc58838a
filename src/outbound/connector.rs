//! Opens a socket to a receiver, directly or through a tunnel of the egress proxy, at an address that the guard has
//! passed. The proxy is never given a name: it would resolve it again, and might get another answer.

use std::convert::Infallible;
use std::fmt::Display;
use std::future::ready;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::{anyhow, ensure};
use http::HeaderValue;
use hyper_util::client::legacy::connect::HttpConnector;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout};
use tower::ServiceExt;

use super::answer::Head;
use super::resolver::{Lookup, Resolver, lacks_ipv6_route};
use super::{Guard, Target, failure};
use crate::model::{ErrorKind, Failure, message};

pub struct Connector {
    guard: Guard,
    resolver: Resolver,
    proxy: Option<Proxy>,
}

impl Connector {
    pub fn new(guard: Guard, lookup: Lookup, proxy: Option<Proxy>) -> Self {
        Self { resolver: Resolver::new(guard.clone(), lookup), guard, proxy }
    }

    /// Returns the addresses that may be connected to. The list is never empty.
    pub async fn addresses(&self, target: &Target, deadline: Instant) -> Result<Vec<IpAddr>, Failure> {
        // An IP address never reaches the resolver, and may have been allowed when it was registered.
        self.guard.check(target)?;
        let addresses = match target.literal() {
            Some(literal) => vec![literal],
            None => self.resolver.permitted(target.name(), deadline).await?,
        };
        Ok(addresses.iter().map(IpAddr::to_canonical).collect())
    }

    /// The addresses share `limit`, so that a silent one leaves time for the next. Returns the one that answered.
    pub async fn open(
        &self,
        target: &Target,
        addresses: Vec<IpAddr>,
        limit: Duration,
    ) -> Result<(TcpStream, IpAddr), Failure> {
        match &self.proxy {
            Some(proxy) => proxy.connect(addresses, target.port(), limit).await,
            None => open_directly(target, addresses, limit).await,
        }
    }
}

async fn open_directly(
    target: &Target,
    mut addresses: Vec<IpAddr>,
    limit: Duration,
) -> Result<(TcpStream, IpAddr), Failure> {
    addresses.retain(|address| !lacks_ipv6_route(*address));
    if addresses.is_empty() {
        return Err(Failure::new(ErrorKind::Unreachable, message!("attempt-no-ipv6-route")));
    }
    let addresses: Vec<_> = addresses.into_iter().map(|address| SocketAddr::new(address, target.port())).collect();
    // hyper's connector races IPv6 against IPv4. It is given the checked addresses in place of a resolver.
    let checked = tower::service_fn(move |_name| ready(Ok::<_, Infallible>(addresses.clone().into_iter())));
    let mut connector = HttpConnector::new_with_resolver(checked);
    connector.enforce_http(false);
    connector.set_nodelay(true);
    connector.set_connect_timeout(Some(limit));
    let socket = connector.oneshot(target.uri.clone()).await.map_err(|error| failure::explain(&error))?.into_inner();
    let peer = socket.peer_addr().map_err(|error| failure::explain(&error))?;
    Ok((socket, peer.ip().to_canonical()))
}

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
        let address = format!("{}:{}", target.name(), target.port());
        Ok(Self { address, authorization: target.authorization })
    }

    /// Opens a tunnel to the first of the addresses that the proxy can reach.
    pub async fn connect(
        &self,
        mut addresses: Vec<IpAddr>,
        port: u16,
        limit: Duration,
    ) -> Result<(TcpStream, IpAddr), Failure> {
        // Whether the proxy has IPv6 is unknown, and the address that merchants allow is its IPv4 one.
        addresses.sort_by_key(IpAddr::is_ipv6);

        let share = limit / addresses.len() as u32;
        let mut first_failure = None;
        for address in addresses {
            let mut stream = self.open(PROXY_TIMEOUT.min(limit / 2)).await?;
            let tunnel = self.tunnel(&mut stream, SocketAddr::new(address, port));
            match timeout(share, tunnel).await.unwrap_or_else(|_| Err(failure::connect_timeout())) {
                Ok(()) => return Ok((stream, address)),
                Err(failure) => first_failure.get_or_insert(failure),
            };
        }
        Err(first_failure.unwrap_or_else(failure::connect_timeout))
    }

    async fn open(&self, limit: Duration) -> Result<TcpStream, Failure> {
        let connected = timeout(limit, TcpStream::connect(&self.address)).await;
        let stream = connected
            .map_err(|_| failure::internal(message!("attempt-proxy-silent", proxy = self.address)))?
            .map_err(|error| self.fault(error))?;
        stream.set_nodelay(true).map_err(|error| self.fault(error))?;
        Ok(stream)
    }

    async fn tunnel(&self, stream: &mut TcpStream, to: SocketAddr) -> Result<(), Failure> {
        let mut request = format!("CONNECT {to} HTTP/1.1\r\nHost: {to}\r\n").into_bytes();
        if let Some(authorization) = &self.authorization {
            request.extend([b"Proxy-Authorization: ", authorization.as_bytes(), b"\r\n"].concat());
        }
        request.extend(b"\r\n");
        stream.write_all(&request).await.map_err(|error| self.fault(error))?;

        // The receiver says nothing until it is spoken to, so the buffer takes no byte of the tunnel's.
        let head = Head::read(&mut BufReader::new(stream)).await.map_err(|failure| self.fault(failure.kind))?;
        let forbidden = || Failure::new(ErrorKind::BlockedAddress, message!("attempt-proxy-forbids", to));
        match head.status {
            200..300 => Ok(()),
            403 => Err(forbidden()),
            // Smokescreen denies a destination with the status that others use for a wrong password.
            407 if head.get("x-smokescreen-error").is_some() => Err(forbidden()),
            // tinyproxy answers a wrong password with 401.
            401 | 407 => Err(failure::internal(message!("attempt-proxy-credentials", proxy = self.address))),
            status => Err(Failure::new(ErrorKind::Unreachable, message!("attempt-proxy-cannot-reach", to, status))),
        }
    }

    fn fault(&self, cause: impl Display) -> Failure {
        failure::internal(message!("attempt-proxy-failed", proxy = self.address, cause))
    }
}
