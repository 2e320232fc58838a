//! One pool of connections, made directly or through the egress proxy.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method, Uri};
use http_body_util::Full;
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::ClientConfig;
use tokio::sync::Semaphore;
use tower::util::{BoxCloneSyncService, MapFutureLayer};
use tower::{BoxError, ServiceBuilder};

use super::failure::{Known, explain};
use super::proxy::{Proxy, Stream};
use super::resolver::Resolver;
use super::{Target, spare};
use crate::model::Failure;

/// Under the 5 s after which Node and Apache close an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

/// The way out that all pools share.
#[derive(Clone)]
pub struct Network {
    pub resolver: Resolver,
    pub proxy: Option<Proxy>,
    pub spares: Arc<Semaphore>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Options {
    pub title_case: bool,
    /// Shared among a name's addresses, so that a silent one leaves time for the next.
    pub connect_timeout: Duration,
}

type Tunnels = BoxCloneSyncService<Uri, MaybeHttpsStream<Stream>, BoxError>;

/// Both are lenient with a reply's headers: a sloppy one must not turn a 2xx into a failure.
pub enum Transport {
    Direct(reqwest::Client),
    /// reqwest can only hand a proxy the name, which would bypass the guard. This is the client beneath it.
    Proxied(Box<legacy::Client<Tunnels, Full<Bytes>>>),
}

impl Transport {
    pub fn new(network: &Network, tls: &ClientConfig, options: Options, max_idle: usize) -> reqwest::Result<Self> {
        match network.proxy.clone() {
            None => Self::direct(network.clone(), tls.clone(), options, max_idle),
            Some(proxy) => Ok(Self::proxied(proxy, network.clone(), tls.clone(), options, max_idle)),
        }
    }

    fn direct(network: Network, tls: ClientConfig, options: Options, max_idle: usize) -> reqwest::Result<Self> {
        let Network { resolver, spares, .. } = network;
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .dns_resolver(resolver)
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            // With no retries allowed, it does not copy each request in case of one.
            .retry(reqwest::retry::never().max_retries_per_request(0))
            .connect_timeout(options.connect_timeout)
            .connector_layer(MapFutureLayer::new(move |connecting| spare::bounded(Arc::clone(&spares), connecting)))
            .tcp_nodelay(true)
            .pool_idle_timeout(IDLE_TIMEOUT)
            .pool_max_idle_per_host(max_idle)
            .http1_only()
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true);
        if options.title_case { builder.http1_title_case_headers() } else { builder }.build().map(Self::Direct)
    }

    fn proxied(proxy: Proxy, network: Network, tls: ClientConfig, options: Options, max_idle: usize) -> Self {
        let Network { resolver, spares, .. } = network;
        let tunnels = tower::service_fn(move |destination: Uri| {
            let (proxy, resolver) = (proxy.clone(), resolver.clone());
            async move { proxy.connect(&resolver, &destination, options.connect_timeout).await.map_err(Known) }
        });
        let connector = ServiceBuilder::new()
            .map_future(move |connecting| spare::bounded(Arc::clone(&spares), connecting))
            .timeout(options.connect_timeout)
            .service(HttpsConnector::from((tunnels, tls)));
        let client = legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .pool_max_idle_per_host(max_idle)
            .http1_title_case_headers(options.title_case)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .build(BoxCloneSyncService::new(connector));
        Self::Proxied(Box::new(client))
    }

    /// Returns once the reply's headers have come.
    pub async fn post(&self, target: &Target, headers: HeaderMap, body: Bytes) -> Result<reqwest::Response, Failure> {
        match self {
            Self::Direct(client) => {
                let mut request = reqwest::Request::new(Method::POST, target.url.clone());
                *request.headers_mut() = headers;
                *request.body_mut() = Some(body.into());
                client.execute(request).await.map_err(|error| explain(&error.without_url()))
            }
            Self::Proxied(client) => {
                let mut request = http::Request::new(Full::new(body));
                *request.method_mut() = Method::POST;
                *request.uri_mut() = target.uri.clone();
                *request.headers_mut() = headers;
                let response = client.request(request).await.map_err(|error| explain(&error))?;
                Ok(response.map(reqwest::Body::wrap).into())
            }
        }
    }
}
