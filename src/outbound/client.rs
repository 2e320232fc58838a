//! Makes one attempt's request.

use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HOST};
use http::{HeaderMap, HeaderValue, Response};
use hyper::body::Incoming;
use rustls::ClientConfig;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::identity::Identity;
use super::proxy::Proxy;
use super::resolver::{self, Lookup, Resolver};
use super::transport::{Connection, Network, Options, Transport};
use super::{Guard, Settings, Target, failure, response, spare, tls};
use crate::model::{self, ErrorKind, Failure};

const JSON: HeaderValue = HeaderValue::from_static("application/json");
const ANYTHING: HeaderValue = HeaderValue::from_static("*/*");

pub struct Request<'a> {
    target: &'a Target,
    headers: HeaderMap,
    body: Bytes,
    /// It covers the whole attempt, from the DNS lookup to the response.
    timeout: Duration,
    /// Whether to write `Content-Type` rather than `content-type`.
    title_case: bool,
}

impl<'a> Request<'a> {
    /// Adds the headers that describe the body and the URL. An `Authorization` in `headers` wins over the URL's.
    pub fn new(target: &'a Target, mut headers: HeaderMap, body: Bytes, timeout: Duration, title_case: bool) -> Self {
        headers.insert(CONTENT_TYPE, JSON);
        headers.insert(CONTENT_LENGTH, body.len().into());
        // Some firewalls take a request without it for a robot's.
        headers.entry(ACCEPT).or_insert(ANYTHING);
        if let Some(authorization) = &target.authorization {
            headers.entry(AUTHORIZATION).or_insert_with(|| authorization.clone());
        }
        headers.insert(HOST, HeaderValue::from_str(target.host()).expect("a parsed host is visible ASCII"));
        Self { target, headers, body, timeout, title_case }
    }

    /// Returns every header that will be sent.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }
}

pub struct Client {
    guard: Guard,
    network: Arc<Network>,
    identity: Option<Mutex<Identity>>,
    /// A renewal replaces the pools, so that no busy connection goes on under the old certificate.
    pools: RwLock<Pools>,
}

/// Options belong to a connection, so each set of them has its pool: at most one for each dialect.
struct Pools {
    tls: ClientConfig,
    made: Vec<(Options, Arc<Pool>)>,
}

struct Pool {
    reusing: Transport,
    /// This one keeps no connection.
    fresh: Transport,
}

impl Client {
    pub fn new(settings: &Settings, guard: Guard) -> anyhow::Result<Self> {
        Self::with_lookup(settings, guard, Arc::new(resolver::system_lookup))
    }

    pub(super) fn with_lookup(settings: &Settings, guard: Guard, lookup: Lookup) -> anyhow::Result<Self> {
        let proxy = settings.egress_proxy.as_deref().map(Proxy::parse).transpose()?;
        let spares = Arc::new(Semaphore::new(spare::MAX_SPARES));
        let network = Arc::new(Network { resolver: Resolver::new(guard.clone(), lookup), proxy, spares });
        let (identity, key) = Identity::open(settings)?.unzip();
        let mut tls = tls::config(settings.ca_file.as_deref())?;
        if let Some(key) = key {
            tls = tls::with_client_certificate(&tls, key);
        }
        let pools = RwLock::new(Pools { tls, made: Vec::new() });
        Ok(Self { guard, network, identity: identity.map(Mutex::new), pools })
    }

    /// It leaves in `connection` the one that it used last, even if it is cancelled.
    pub async fn send(&self, request: Request<'_>, connection: &mut Connection) -> Result<model::Response, Failure> {
        let Request { target, headers, body, timeout, title_case } = request;
        // An IP address never reaches the resolver, and may have been allowed when it was registered.
        self.guard.check(target)?;

        let pool = self.pool(Options { title_case, connect_timeout: timeout });
        let deadline = Instant::now() + timeout;
        match timeout_at(deadline, spare::awaiting(pool.post(target, headers, body, connection))).await {
            Ok(Ok(response)) => Ok(response::read(response, deadline).await),
            Ok(Err(failure)) if failure.kind == ErrorKind::Internal && self.has_no_route_to(target) => {
                Err(failure::no_ipv6_route())
            }
            Ok(Err(failure)) => Err(failure),
            Err(_) => Err(failure::timeout(timeout)),
        }
    }

    /// Takes up a renewed client certificate. It reads one small file.
    pub fn refresh_identity(&self) {
        let Some(identity) = &self.identity else { return };
        let Some(key) = identity.lock().unwrap_or_else(PoisonError::into_inner).renewed() else { return };
        let mut pools = self.pools.write().unwrap_or_else(PoisonError::into_inner);
        *pools = Pools { tls: tls::with_client_certificate(&pools.tls, key), made: Vec::new() };
    }

    fn pool(&self, options: Options) -> Arc<Pool> {
        let found = self.pools.read().unwrap_or_else(PoisonError::into_inner).find(options);
        found.unwrap_or_else(|| self.add_pool(options))
    }

    fn add_pool(&self, options: Options) -> Arc<Pool> {
        let mut pools = self.pools.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(added_meanwhile) = pools.find(options) {
            return added_meanwhile;
        }
        let transport = |max_idle| Transport::new(&self.network, &pools.tls, options, max_idle);
        let pool = Arc::new(Pool { reusing: transport(usize::MAX), fresh: transport(0) });
        pools.made.push((options, Arc::clone(&pool)));
        pool
    }

    fn has_no_route_to(&self, target: &Target) -> bool {
        self.network.proxy.is_none() && target.literal().is_some_and(resolver::lacks_ipv6_route)
    }
}

impl Pools {
    fn find(&self, options: Options) -> Option<Arc<Pool>> {
        self.made.iter().find(|(made_with, _)| *made_with == options).map(|(_, pool)| Arc::clone(pool))
    }
}

impl Pool {
    async fn post(
        &self,
        target: &Target,
        headers: HeaderMap,
        body: Bytes,
        connection: &mut Connection,
    ) -> Result<Response<Incoming>, Failure> {
        match self.reusing.post(target, headers.clone(), body.clone(), connection).await {
            // The connection may have died while it was idle, and so may every other in the pool.
            Err(failure) if failure.kind == ErrorKind::ConnectionClosed => {
                Box::pin(self.fresh.post(target, headers, body, connection)).await
            }
            result => result,
        }
    }
}
