//! A merchant's server on loopback, which notes each arrival in a tracker.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

use crate::rig::wire::{self, Wire};
use crate::rig::{event, scramble};
use crate::tracker::Tracker;

/// Published events are numbered from here, above all that are seeded.
pub const FIRST_LIVE: u64 = 1_000_000_000;

const ERROR: &[u8] = b"HTTP/1.1 500 Internal Server Error\r\nContent-Length: 0\r\n\r\n";
const GATEWAY_TIMEOUT: &[u8] = b"HTTP/1.1 504 Gateway Timeout\r\nContent-Length: 0\r\n\r\n";
const TOO_MANY: &[u8] = b"HTTP/1.1 429 Too Many Requests\r\nRetry-After: 3600\r\nContent-Length: 0\r\n\r\n";

/// An event that gets an error does not count as arrived.
#[derive(Clone, Copy)]
pub enum Answer {
    AtOnce,
    After(Duration),
    Never,
    /// Takes the connection, and says nothing at all.
    NoHandshake,
    GatewayTimeoutAfter(Duration),
    TooManyRequests,
    /// Fails a third of the requests, and every one for the event with this number.
    Flaky {
        stuck: u64,
    },
}

pub struct Receiver {
    pub url: String,
    pub tracker: Arc<Tracker>,
    state: Arc<State>,
    _serving: AbortOnDropHandle<()>,
}

struct State {
    answer: watch::Sender<Answer>,
    requests: AtomicU64,
}

impl Receiver {
    pub fn plain(answer: Answer, first_number: u64) -> anyhow::Result<Self> {
        Self::start(answer, first_number, None)
    }

    /// Also returns the certificate to trust, as PEM.
    pub fn secure() -> anyhow::Result<(Self, String)> {
        // The library's own choice is P-384, which few sites use and which takes several times as long to verify.
        let pair = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        let certificate = rcgen::CertificateParams::new(["127.0.0.1".to_owned()])?.self_signed(&pair)?;
        let key = PrivatePkcs8KeyDer::from(pair.serialize_der());
        let chain = vec![certificate.der().clone()];
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, which loopback does not need")]
        let config = ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key.into())?;
        Ok((Self::start(Answer::AtOnce, FIRST_LIVE, Some(Arc::new(config).into()))?, certificate.pem()))
    }

    /// Applies to the requests that come from now on.
    pub fn answer(&self, answer: Answer) {
        self.state.answer.send_replace(answer);
    }

    /// Counts every request, whatever its answer.
    pub fn requests(&self) -> u64 {
        self.state.requests.load(Ordering::Relaxed)
    }

    fn start(answer: Answer, first_number: u64, tls: Option<TlsAcceptor>) -> anyhow::Result<Self> {
        let listener = wire::listen()?;
        let url = format!("{}://{}/hook", if tls.is_some() { "https" } else { "http" }, listener.local_addr()?);
        let tracker = Arc::new(Tracker::starting_at(first_number));
        let state = Arc::new(State { answer: watch::Sender::new(answer), requests: AtomicU64::new(0) });
        let shared = (state.clone(), tracker.clone());
        let serving = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((mut stream, _)) = listener.accept().await {
                let (state, tracker) = shared.clone();
                let tls = tls.clone();
                connections.spawn(async move {
                    if matches!(*state.answer.borrow(), Answer::NoHandshake) {
                        return tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.map(drop);
                    }
                    match tls {
                        Some(tls) => serve(tls.accept(stream).await?, &state, &tracker).await,
                        None => serve(stream, &state, &tracker).await,
                    }
                });
                while connections.try_join_next().is_some() {}
            }
        });
        Ok(Self { url, tracker, state, _serving: AbortOnDropHandle::new(serving) })
    }
}

async fn serve(stream: impl AsyncRead + AsyncWrite + Unpin, state: &State, tracker: &Tracker) -> std::io::Result<()> {
    let mut wire = Wire::new(stream);
    loop {
        let number = event::number_in(wire.read().await?.body);
        let earlier_requests = state.requests.fetch_add(1, Ordering::Relaxed);
        let answer = *state.answer.borrow();
        let reply = match answer {
            Answer::GatewayTimeoutAfter(_) => GATEWAY_TIMEOUT,
            Answer::TooManyRequests => TOO_MANY,
            Answer::Flaky { stuck } if number == Some(stuck) || scramble(earlier_requests).is_multiple_of(3) => ERROR,
            _ => {
                tracker.arrive(number);
                wire::OK
            }
        };
        match answer {
            Answer::After(delay) | Answer::GatewayTimeoutAfter(delay) => tokio::time::sleep(delay).await,
            Answer::Never => continue,
            _ => {}
        }
        wire.write(reply).await?;
    }
}
