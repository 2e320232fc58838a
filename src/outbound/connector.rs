//! Opens a socket to a receiver, directly or through the egress proxy, at an address that the guard has passed.

use std::convert::Infallible;
use std::future::ready;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use hyper_util::client::legacy::connect::HttpConnector;
use tokio::net::TcpStream;
use tokio::time::Instant;
use tower::ServiceExt;

use super::proxy::Proxy;
use super::resolver::{Lookup, Resolver, lacks_ipv6_route};
use super::{Guard, Target, failure};
use crate::model::Failure;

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
        return Err(failure::no_ipv6_route());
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
