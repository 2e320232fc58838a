//! One node: its parts wired together, and stopped in order.

mod clients;
mod connections;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use futures_util::FutureExt;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::config::{NodeRole, Serve};
use crate::dialect::Registry;
use crate::dispatch::{self, Dispatcher};
use crate::model::duration::Period;
use crate::ops::cluster::{self, DEFAULT_HOLD_LIMIT, DEFAULT_NOTICE_AFTER};
use crate::ops::monitoring::alerts::Alerter;
use crate::ops::monitoring::notices;
use crate::ops::{self, Ops};
use crate::outbound::Client;
use crate::store::{self, Share};
use crate::telemetry::{self, Metrics};
use crate::{api, web};

/// This bounds the memory that sockets take, however high the file limit is.
const MOST_SOCKETS_EACH_WAY: usize = 4_096;

pub struct Node {
    pub address: SocketAddr,
    dispatcher: Arc<Dispatcher>,
    /// This comes first, and is also cancelled with `stopping`.
    leaving: CancellationToken,
    stopping: CancellationToken,
    tasks: JoinSet<anyhow::Result<()>>,
}

impl Node {
    pub async fn start(ops: Ops, settings: &Serve, retention: Option<Period>) -> anyhow::Result<Self> {
        let metrics = Metrics::install()?;
        warn_of_unknown_dialects(&*ops.registry().await?);
        // Requests in, requests out and kept connections get a quarter each. The rest is for lookups and the database.
        let sockets = (raise_file_limit() / 4).min(MOST_SOCKETS_EACH_WAY);
        let client = Arc::new(Client::new(&settings.outbound, ops.guard.clone(), sockets)?);
        let given = settings.of_cluster(retention);
        let shared = cluster::settings_with(&ops, given).await?;
        let dispatch_settings = settings.dispatch.with_hold_limit(shared.hold_limit.unwrap_or(DEFAULT_HOLD_LIMIT));
        let pages = page_settings(settings, &dispatch_settings, shared.console_passwords.unwrap_or(true))?;
        let smtp = settings.people.mail.load(settings.outbound.ca_file.as_deref())?;
        let failing_for = shared.notice_after.unwrap_or(DEFAULT_NOTICE_AFTER).length();
        let alerter = smtp.map(|smtp| Alerter::new(smtp, pages.brand.clone(), pages.addresses.clone(), failing_for));
        let background = ops.share(Share::Background);
        let notices_destination = settings.notices.destination(&ops.guard)?;
        let listener = connections::listen(settings.listen)
            .with_context(|| format!("cannot listen on {} (PIXHOOK_LISTEN)", settings.listen))?;
        let address = listener.local_addr()?;

        // A node that cannot start has failed by now, and has changed nothing for the others.
        // The archive comes before the period, which another node would otherwise take as leave to remove.
        ops::history::archive::record_wish(&ops, shared.retention).await?;
        cluster::record(&ops, given).await?;
        if let Some(destination) = &notices_destination {
            notices::configure(&ops, destination).await?;
        }
        let sends = settings.role != NodeRole::Api;
        if sends {
            store::cluster::set_shows_certificate(&ops.db.pool, settings.outbound.client_cert_file.is_some()).await?;
        }

        let slots = if sends { sockets } else { 0 };
        let Ops { db, vault, registry_cache: registry, changed, .. } = ops.clone();
        let with_dispatcher = dispatch::Shared { db, vault, registry, changed };
        let dispatcher = Dispatcher::start(with_dispatcher, dispatch_settings, client.clone(), slots);
        let upkeep = ops::upkeep::run(background.clone(), dispatcher.cannot_send.clone(), failing_for, alerter);

        let stopping = CancellationToken::new();
        let leaving = stopping.child_token();
        let app = api::App {
            ops: ops.clone(),
            dispatcher: dispatcher.clone(),
            trusted_proxies: settings.trusted_proxies.as_slice().into(),
            addresses: Arc::new(pages.addresses.clone()),
            metrics: metrics.clone(),
            leaving: leaving.clone(),
        };
        let router = if settings.role == NodeRole::Worker {
            api::worker_router(app)
        } else {
            api::router(app, settings.merchant_rate).merge(web::router(ops, pages))
        };

        let mut tasks = JoinSet::new();
        tasks.spawn(connections::serve(listener, router, sockets, leaving.clone(), stopping.clone()));
        tasks.spawn(refresh(metrics, client, stopping.clone()));
        tasks.spawn(stopping.clone().run_until_cancelled_owned(store_last_uses(background)).map(|_| Ok(())));
        if sends {
            tasks.spawn(stopping.clone().run_until_cancelled_owned(upkeep).map(|_| Ok(())));
        }
        Ok(Self { address, dispatcher, leaving, stopping, tasks })
    }

    /// Resolves only if a part of the node has ended by itself, with the cause.
    pub async fn failure(&mut self) -> anyhow::Error {
        tokio::select! {
            Some(ended) = self.tasks.join_next() => match ended {
                Ok(Err(error)) => error,
                _ => anyhow::anyhow!("a background task ended unexpectedly"),
            },
            () = self.dispatcher.broken() => anyhow::anyhow!("the dispatcher ended unexpectedly"),
        }
    }

    /// Fails `/readyz` and ends each connection with its next answer, but goes on serving.
    pub fn begin_leaving(&self) {
        self.leaving.cancel();
    }

    /// Stops accepting, answers the requests under way, then finishes or releases the deliveries in hand.
    pub async fn stop(mut self) {
        self.stopping.cancel();
        let requests_answered = async {
            let all_ended = async { while self.tasks.join_next().await.is_some() {} };
            let _ = tokio::time::timeout(Duration::from_secs(10), all_ended).await;
        };
        self.dispatcher.stop(requests_answered).await;
    }
}

fn page_settings(
    settings: &Serve,
    dispatch: &dispatch::Settings,
    console_passwords: bool,
) -> anyhow::Result<web::Settings> {
    let people = &settings.people;
    let single_sign_on = people.sign_on.load(settings.outbound.ca_file.as_deref())?;
    if !console_passwords && single_sign_on.is_none() && settings.role != NodeRole::Worker {
        tracing::warn!(
            "nobody can sign in to this node's console: the cluster has passwords off, and PIXHOOK_OIDC_ISSUER is not set"
        );
    }
    Ok(web::Settings {
        trusted_proxies: settings.trusted_proxies.clone(),
        hold_limit: dispatch.hold_limit,
        schedules: dispatch.schedules.clone(),
        addresses: people.addresses.clone(),
        brand: people.brand.load()?,
        single_sign_on,
        console_passwords,
    })
}

/// Every role does this, since every role checks tokens.
async fn store_last_uses(ops: Ops) {
    const EVERY: Duration = Duration::from_secs(2);
    loop {
        tokio::time::sleep(EVERY).await;
        // These times only inform, so those that cannot be written are dropped.
        let _ = tokio::time::timeout(EVERY * 3, ops.last_uses.store(&ops.db.pool)).await;
    }
}

/// This is no error, since the operator may add the dialect next.
fn warn_of_unknown_dialects(registry: &Registry) {
    let default = [("PIXHOOK_DEFAULT_DIALECT", &registry.offer.default)];
    let offered = registry.offer.to_merchants.iter().map(|name| ("PIXHOOK_DIALECTS", name));
    for (setting, name) in offered.chain(default).filter(|(_, name)| registry.dialect(name).is_none()) {
        tracing::warn!("{setting} names {name}, which is no dialect yet; `pixhook dialect add` adds one");
    }
}

pub struct StopSignals {
    interrupt: Signal,
    terminate: Signal,
}

impl StopSignals {
    /// Starts listening for SIGINT and SIGTERM at once, so that one that comes before the wait is not missed.
    pub fn listen() -> anyhow::Result<Self> {
        Ok(Self { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? })
    }

    pub async fn next(&mut self) -> SignalKind {
        tokio::select! {
            _ = self.interrupt.recv() => SignalKind::interrupt(),
            _ = self.terminate.recv() => SignalKind::terminate(),
        }
    }
}

async fn refresh(metrics: Metrics, client: Arc<Client>, stopping: CancellationToken) -> anyhow::Result<()> {
    while stopping.run_until_cancelled(tokio::time::sleep(Duration::from_secs(1))).await.is_some() {
        metrics.upkeep();
        telemetry::count_dropped_lines();
        client.upkeep();
    }
    Ok(())
}

/// Returns the limit in force afterwards.
fn raise_file_limit() -> usize {
    const ENOUGH: u64 = 65_536;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.unwrap_or(ENOUGH);
    let wanted = maximum.unwrap_or(ENOUGH).min(ENOUGH).max(current);
    match setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }) {
        Ok(()) => wanted as usize,
        Err(error) => {
            tracing::warn!(%error, limit = current, "cannot raise the limit on open files");
            current as usize
        }
    }
}
