//! Makes one request: finds it a connection, and sends it again if that was not its fault.

use std::net::IpAddr;
use std::sync::Arc;

use tokio::time::{Instant, timeout_at};

use super::connection::{Answer, Connection, Limits, Pool, Stream, Transport};
use super::connector::{Connector, Proxy};
use super::identity::Identity;
use super::resolver::{self, Lookup};
use super::tls::Tls;
use super::{Certificate, Guard, Request, Settings, failure};
use crate::model::{ErrorKind, Failure, ResentAfter};

pub struct Client {
    connector: Connector,
    tls: Tls,
    identity: Option<Identity>,
    pool: Pool,
}

impl Client {
    /// It keeps at most `most_kept` connections for reuse.
    pub fn new(settings: &Settings, guard: Guard, most_kept: usize) -> anyhow::Result<Self> {
        Self::with_lookup(settings, guard, most_kept, Arc::new(resolver::system_lookup))
    }

    pub(super) fn with_lookup(
        settings: &Settings,
        guard: Guard,
        most_kept: usize,
        lookup: Lookup,
    ) -> anyhow::Result<Self> {
        let proxy = settings.egress_proxy.as_deref().map(Proxy::parse).transpose()?;
        Ok(Self {
            connector: Connector::new(guard, lookup, proxy),
            identity: Identity::open(settings)?,
            tls: Tls::new(settings.ca_file.as_deref())?,
            pool: Pool::new(most_kept),
        })
    }

    /// Closes idle connections, and takes up a renewed client certificate. It reads one small file.
    pub fn upkeep(&self) {
        self.pool.close_idle();
        if let Some(identity) = &self.identity {
            identity.refresh();
        }
    }

    /// Without a certificate of the webhook's own, it shows the operator's.
    pub(super) async fn post(
        &self,
        request: &mut Request<'_>,
        certificate: Option<&Arc<Certificate>>,
        limits: Limits,
    ) -> Result<Answer, Failure> {
        let target = request.target;
        let certificate = certificate.cloned().or_else(|| self.identity.as_ref().map(Identity::current));
        let transport = Transport { port: target.port(), is_https: target.is_https(), certificate };

        let way = self.find_way(request, &transport, limits).await?;
        let was_kept = matches!(way, Way::Kept(_));
        let mut result = self.exchange(request, way, &transport, limits).await;
        // A kept connection that has gone stale is our own doing, and took no request to the receiver's code.
        if blames_the_connection(&result, was_kept) && (was_kept || !request.has_rate_limit) {
            let addresses = self.look_up(request, limits).await?;
            request.resent_after = Some(ResentAfter::ConnectionClosed);
            result = Box::pin(self.exchange(request, Way::New(addresses), &transport, limits)).await;
        }
        if !result.as_ref().is_ok_and(|answer| answer.head.is_success()) {
            self.pool.forget_addresses(target.name());
        }
        result
    }

    async fn find_way(&self, request: &Request<'_>, transport: &Transport, limits: Limits) -> Result<Way, Failure> {
        let name = request.target.name();
        if let Some(connection) = self.pool.take(name, transport) {
            return Ok(Way::Kept(connection));
        }
        // The lookup may confirm the address of a kept connection.
        let addresses = self.look_up(request, limits).await?;
        Ok(self.pool.take(name, transport).map_or(Way::New(addresses), Way::Kept))
    }

    async fn look_up(&self, request: &Request<'_>, limits: Limits) -> Result<Vec<IpAddr>, Failure> {
        let name = request.target.name();
        let found = self.connector.addresses(request.target, limits.deadline).await;
        self.pool.note_addresses(name, found.as_deref().unwrap_or_default());
        found
    }

    async fn exchange(
        &self,
        request: &mut Request<'_>,
        way: Way,
        transport: &Transport,
        limits: Limits,
    ) -> Result<Answer, Failure> {
        let mut connection = match way {
            Way::Kept(connection) => connection,
            Way::New(addresses) => {
                let connecting = Box::pin(self.connect(request, addresses, transport, limits));
                timeout_at(limits.deadline, connecting).await.map_err(|_| failure::connect_timeout())??
            }
        };
        request.remote_address = Some(connection.address);
        let answer = connection.exchange(&request.to_bytes(), limits).await?;
        if answer.leaves_connection_clean && answer.head.keeps_alive() {
            self.pool.keep(request.target.name(), connection);
        } else {
            connection.close();
        }
        Ok(answer)
    }

    async fn connect(
        &self,
        request: &mut Request<'_>,
        addresses: Vec<IpAddr>,
        transport: &Transport,
        limits: Limits,
    ) -> Result<Connection, Failure> {
        let time_left = limits.deadline - Instant::now();
        let (socket, address) = self.connector.open(request.target, addresses, time_left).await?;
        request.remote_address = Some(address);
        let stream: Box<dyn Stream> = if transport.is_https {
            Box::new(self.tls.handshake(socket, request.target, transport.certificate.as_deref()).await?)
        } else {
            Box::new(socket)
        };
        Ok(Connection { stream, address, transport: transport.clone(), place_in_pool: None })
    }
}

/// How a request will reach its receiver.
enum Way {
    Kept(Connection),
    New(Vec<IpAddr>),
}

/// Whether the same request deserves one more try, on a new connection.
fn blames_the_connection(result: &Result<Answer, Failure>, was_kept: bool) -> bool {
    match result {
        Err(failure) if was_kept => failure.kind != ErrorKind::Timeout,
        Err(failure) => failure.kind == ErrorKind::ConnectionClosed,
        // A server that left the last body unread takes it for the start of this request, refuses that, and closes.
        Ok(Answer { head, .. }) => {
            was_kept && matches!(head.status, 400 | 405 | 408 | 414 | 501 | 505) && !head.keeps_alive()
        }
    }
}
