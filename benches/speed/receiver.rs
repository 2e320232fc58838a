//! A merchant's server on loopback, which notes each arrival in a tracker.

use std::sync::Arc;
use std::time::Duration;

use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

use crate::rig::event;
use crate::rig::wire::{self, Wire};
use crate::tracker::Tracker;

/// Published events are numbered from here, above all that are seeded.
pub const FIRST_LIVE: u64 = 1_000_000_000;

#[derive(Clone, Copy)]
pub enum Answer {
    AtOnce,
    After(Duration),
    Never,
}

pub struct Receiver {
    pub url: String,
    pub tracker: Arc<Tracker>,
    _serving: AbortOnDropHandle<()>,
}

impl Receiver {
    pub fn plain(answer: Answer, first_number: u64) -> anyhow::Result<Self> {
        Self::start(answer, first_number, None)
    }

    /// Also returns the certificate to trust, as PEM.
    pub fn secure() -> anyhow::Result<(Self, String)> {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        let chain = vec![made.cert.der().clone()];
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, which loopback does not need")]
        let config = ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key.into())?;
        Ok((Self::start(Answer::AtOnce, FIRST_LIVE, Some(Arc::new(config).into()))?, made.cert.pem()))
    }

    fn start(answer: Answer, first_number: u64, tls: Option<TlsAcceptor>) -> anyhow::Result<Self> {
        let listener = wire::listen()?;
        let url = format!("{}://{}/hook", if tls.is_some() { "https" } else { "http" }, listener.local_addr()?);
        let tracker = Arc::new(Tracker::starting_at(first_number));
        let shared = tracker.clone();
        let serving = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let tracker = shared.clone();
                let tls = tls.clone();
                connections.spawn(async move {
                    match tls {
                        Some(tls) => serve(tls.accept(stream).await?, answer, &tracker).await,
                        None => serve(stream, answer, &tracker).await,
                    }
                });
                while connections.try_join_next().is_some() {}
            }
        });
        Ok(Self { url, tracker, _serving: AbortOnDropHandle::new(serving) })
    }
}

async fn serve(stream: impl AsyncRead + AsyncWrite + Unpin, answer: Answer, tracker: &Tracker) -> std::io::Result<()> {
    let mut wire = Wire::new(stream);
    loop {
        tracker.arrive(event::number_in(wire.read().await?.body));
        match answer {
            Answer::AtOnce => {}
            Answer::After(delay) => tokio::time::sleep(delay).await,
            Answer::Never => continue,
        }
        wire.write(wire::OK).await?;
    }
}
