//! Accepting connections and speaking HTTP/1.1 on them.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::response::Response;
use http::header::CONNECTION;
use http::{HeaderName, HeaderValue, Request};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower::Service;
use tracing::Instrument;

use super::clients::{Activity, Clients};

/// A request's headers must arrive within this time, so it is also how long an idle connection is kept.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const HEADER_BYTES: usize = 64 * 1024;
/// A proxy cannot safely repeat a POST that it sent on a connection just as the node closed it. So a
/// stopping node first keeps its connections for this long, and ends each one with its next response.
const DRAIN: Duration = Duration::from_millis(250);
const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(4_096)
}

struct Server {
    http: http1::Builder,
    router: Router,
    clients: Arc<Clients>,
    connections: TaskTracker,
    leaving: CancellationToken,
}

/// Serves until `stopping`, and then until the requests under way are answered.
/// Once it is `leaving`, it ends each connection with its next response, so that clients move to other nodes.
pub async fn serve(
    listener: TcpListener,
    router: Router,
    most_connections: usize,
    leaving: CancellationToken,
    stopping: CancellationToken,
) -> anyhow::Result<()> {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    http.max_header_size(HEADER_BYTES).max_buf_size(HEADER_BYTES);
    let server = Arc::new(Server {
        http,
        // This builds each route's service once, instead of for every request.
        router: router.with_state(()),
        clients: Clients::new(most_connections),
        connections: TaskTracker::new(),
        leaving,
    });
    let graceful = GracefulShutdown::new();

    while let Some(accepted) = stopping.run_until_cancelled(listener.accept()).await {
        let started = async { server.start_connection(accepted?, &graceful).await };
        if let Err(error) = started.await {
            tracing::error!(%error, "cannot accept a connection");
            sleep(Duration::from_millis(250)).await;
        }
    }

    for queued in close(listener, most_connections) {
        // A connection that fails here has already been reset by its client.
        let _ = server.start_connection(queued, &graceful).await;
    }
    server.connections.close();
    let _ = timeout(DRAIN, server.connections.wait()).await;
    graceful.shutdown().await;
    Ok(())
}

/// Stops listening, and returns the connections in the kernel's queue, which closing would reset.
fn close(listener: TcpListener, most: usize) -> Vec<(TcpStream, SocketAddr)> {
    let Ok(listener) = listener.into_std() else { return vec![] };
    let accept_queued = || -> io::Result<_> {
        let (stream, peer) = listener.accept()?;
        stream.set_nonblocking(true)?;
        Ok((TcpStream::from_std(stream)?, peer))
    };
    std::iter::from_fn(|| accept_queued().ok()).take(most).collect()
}

impl Server {
    async fn start_connection(
        self: &Arc<Self>,
        (stream, peer): (TcpStream, SocketAddr),
        graceful: &GracefulShutdown,
    ) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let place = self.clients.admit().await;
        let server = self.clone();
        let activity = place.activity.clone();
        let service = service_fn(move |request| server.clone().answer(activity.clone(), peer, request));
        let connection = graceful.watch(self.http.serve_connection(TokioIo::new(stream), service));
        self.connections.spawn(async move {
            if let Some(Err(error)) = place.activity.evicted.run_until_cancelled(connection).await {
                tracing::debug!(%error, %peer, "a connection ended badly");
            }
            drop(place);
        });
        Ok(())
    }

    async fn answer(
        self: Arc<Self>,
        activity: Arc<Activity>,
        peer: SocketAddr,
        request: Request<Incoming>,
    ) -> Result<Response, Infallible> {
        let mut request = request.map(|body| activity.begin_request(body));
        request.extensions_mut().insert(ConnectInfo(peer));
        let request_id = hex::encode(rand::random::<[u8; 8]>());
        let span = tracing::error_span!("request", request_id);
        let mut response = self.router.clone().call(request).instrument(span).await?;
        activity.end_request();

        if let Ok(request_id) = HeaderValue::try_from(request_id) {
            response.headers_mut().insert(REQUEST_ID, request_id);
        }
        if self.leaving.is_cancelled() || self.clients.should_give_way() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(response)
    }
}
