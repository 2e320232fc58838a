//! One pool of connections, made directly or through the egress proxy.
//!
//! This is the client beneath reqwest. reqwest itself can only hand a proxy a name, which would
//! bypass the guard, and its layers for redirects and retries cost an eighth of a node's CPU.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryFutureExt;
use http::{Extensions, HeaderMap, Method, Response, Uri};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy;
use hyper_util::client::legacy::connect::{CaptureConnection, HttpConnector, capture_connection};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::ClientConfig;
use tokio::sync::Semaphore;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::failure::{Known, explain};
use super::proxy::Proxy;
use super::resolver::Resolver;
use super::stream::{RemoteAddress, Stream};
use super::{Target, spare};
use crate::model::Failure;

/// This is under the 5 s after which Node and Apache close an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

/// The way out that all pools share.
pub struct Network {
    pub resolver: Resolver,
    pub proxy: Option<Proxy>,
    pub spares: Arc<Semaphore>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Options {
    pub title_case: bool,
    /// A name's addresses share this time, so that a silent one leaves time for the next.
    pub connect_timeout: Duration,
}

/// Tells afterwards where a request went.
#[derive(Default)]
pub struct Connection(Option<CaptureConnection>);

impl Connection {
    pub fn remote_address(&self) -> Option<IpAddr> {
        let mut extras = Extensions::new();
        self.0.as_ref()?.connection_metadata().as_ref()?.get_extras(&mut extras);
        extras.get().map(|RemoteAddress(address)| *address)
    }
}

type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<Stream>, BoxError>;

pub struct Transport(legacy::Client<Connector, Full<Bytes>>);

impl Transport {
    pub fn new(network: &Arc<Network>, tls: &ClientConfig, options: Options, max_idle: usize) -> Self {
        let (network, spares) = (Arc::clone(network), Arc::clone(&network.spares));
        let sockets = tower::service_fn(move |to: Uri| Arc::clone(&network).connect(to, options.connect_timeout));
        let connector = ServiceBuilder::new()
            .map_future(move |connecting| spare::bounded(Arc::clone(&spares), connecting))
            .timeout(options.connect_timeout)
            .service(HttpsConnector::from((sockets, tls.clone())));
        let client = legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .pool_max_idle_per_host(max_idle)
            .http1_title_case_headers(options.title_case)
            // A sloppy header must not turn a 2xx into a failure.
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .build(BoxCloneSyncService::new(connector));
        Self(client)
    }

    /// Returns once the reply's headers have come.
    pub async fn post(
        &self,
        target: &Target,
        headers: HeaderMap,
        body: Bytes,
        connection: &mut Connection,
    ) -> Result<Response<Incoming>, Failure> {
        let mut request = http::Request::new(Full::new(body));
        *request.method_mut() = Method::POST;
        *request.uri_mut() = target.uri.clone();
        *request.headers_mut() = headers;
        connection.0 = Some(capture_connection(&mut request));
        self.0.request(request).await.map_err(|error| explain(&error))
    }
}

impl Network {
    async fn connect(self: Arc<Self>, to: Uri, limit: Duration) -> Result<Stream, BoxError> {
        if let Some(proxy) = &self.proxy {
            return Ok(proxy.connect(&self.resolver, &to, limit).await.map_err(Known)?);
        }
        let resolver = self.resolver.clone();
        let resolve = tower::service_fn(move |name| resolver.clone().routable(name).map_err(Known));
        let mut direct = HttpConnector::new_with_resolver(resolve);
        direct.enforce_http(false);
        direct.set_nodelay(true);
        direct.set_connect_timeout(Some(limit));
        let socket = direct.oneshot(to).await?;
        let to = RemoteAddress(socket.inner().peer_addr()?.ip().to_canonical());
        Ok(Stream { socket, to })
    }
}
