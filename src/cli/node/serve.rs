//! `pixhook serve`, and what a newcomer needs on the embedded database's first start: credentials, a way in, and
//! something to try.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::ensure;
use tokio::signal::unix::SignalKind;

use crate::cli::database::commit;
use crate::cli::output;
use crate::config::{Database, NodeRole, Opened, Serve};
use crate::model::duration::Period;
use crate::model::{AccountId, Role, User};
use crate::ops::access::api_keys::{self, CreatedApiKey, NewApiKey};
use crate::ops::access::tokens;
use crate::ops::access::users::{self, Link};
use crate::ops::brake::{self, Brake};
use crate::ops::history::retention;
use crate::ops::merchants::accounts::{self, AccountQuery, NewAccount};
use crate::ops::provider::Site;
use crate::ops::{self, Change, Ops};
use crate::outbound::Target;
use crate::server::{Node, StopSignals};

/// With the default grace and the last writes, a node is gone within the 30 s that Kubernetes gives it.
const SHUTDOWN_DELAY: Duration = Duration::from_secs(5);

pub async fn run(settings: Serve, database: &Database) -> anyhow::Result<()> {
    let is_local_trial = settings.role == NodeRole::All && settings.listen.ip().is_loopback();
    ensure!(
        database.database_url.is_some() || is_local_trial || settings.embedded,
        "DATABASE_URL is not set. To use the embedded database with this role or address, add --embedded"
    );
    let opened = database.open().await?;
    let served = serve(&opened, &settings, database.retention).await;
    opened.close().await;
    served
}

async fn serve(opened: &Opened, settings: &Serve, retention: Option<Period>) -> anyhow::Result<()> {
    let mut signals = StopSignals::listen()?;
    let mut node = Node::start(opened.ops.clone(), settings, retention).await?;
    retention::log_at_start(&opened.ops).await?;
    match brake::show(&opened.ops).await? {
        Brake { restored_copy: true, .. } => tracing::warn!("sending is paused: {}", brake::WHY_A_COPY_WAITS),
        Brake { paused: true, .. } => tracing::warn!("sending is paused until `pixhook resume`"),
        Brake { .. } => {}
    }
    if let Some(postgres) = &opened.embedded {
        tracing::info!("using the embedded database in {}", postgres.data_dir().display());
        greet(&opened.ops, node.address).await?;
    }
    tracing::info!("listening on http://{}", node.address);
    let signal = tokio::select! {
        signal = signals.next() => Ok(signal),
        error = node.failure() => Err(error),
    };
    // Nothing stands in front of the embedded database's node, and Ctrl-C comes from a person who is waiting.
    let usual_delay = if opened.embedded.is_some() { Duration::ZERO } else { SHUTDOWN_DELAY };
    let delay = settings.shutdown_delay.unwrap_or(usual_delay);
    if signal.as_ref().is_ok_and(|signal| *signal == SignalKind::terminate()) && !delay.is_zero() {
        tracing::info!("no longer ready, and serving for {} more", humantime::format_duration(delay));
        node.begin_leaving();
        let _ = tokio::time::timeout(delay, signals.next()).await;
    }
    tracing::info!("stopping");
    node.stop().await;
    signal.map(drop)
}

const ACCOUNT: AccountId = 1;
const OPERATOR: &str = "admin@example.com";
/// This is where `pixhook listen` listens by default.
const LISTENER: &str = "http://127.0.0.1:9000/pix";

struct Starter {
    token: String,
    key: CreatedApiKey,
    operator: User,
    link: Link,
}

/// Does nothing once there is an account or a user, and accounts are never removed.
async fn greet(ops: &Ops, address: SocketAddr) -> anyhow::Result<()> {
    let accounts = accounts::list(ops, &AccountQuery::default()).await?.accounts;
    if !accounts.is_empty() || !users::all(ops).await?.is_empty() {
        return Ok(());
    }
    let address = reachable(address);
    let starter = match commit(ops, async |change| make_starter(change, address.ip()).await).await {
        // Another node on this data directory has just greeted.
        Err(ops::Error::Conflict(_)) => return Ok(()),
        starter => starter?,
    };
    let may_reach_listener = Target::parse(LISTENER).is_ok_and(|target| ops.guard.check(&target).is_ok());
    output::print(greeting(&starter, &format!("http://{address}"), may_reach_listener))
}

/// Returns where a client on this machine finds a server that listens on `address`.
pub fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    address
}

async fn make_starter(change: &mut Change, caller: IpAddr) -> ops::Result<Starter> {
    accounts::create(
        change,
        NewAccount { id: Some(ACCOUNT), name: "Example shop".to_owned(), ..NewAccount::default() },
    )
    .await?;
    let key = NewApiKey { allowed_ips: vec![caller.to_string()], ..NewApiKey::default() };
    let key = api_keys::create(change, ACCOUNT, key).await?;
    let token = tokens::create(change, "first start", Role::Admin).await?.token;
    let operator = users::create(change, OPERATOR, None, Role::Admin).await?;
    let (_, link) = users::link(change, operator.id).await?;
    Ok(Starter { token, key, operator, link })
}

fn greeting(Starter { token, key, operator, link }: &Starter, origin: &str, may_reach_listener: bool) -> String {
    let client_id = &key.key.client_id;
    let client_secret = &key.client_secret;
    let link = Site::of(operator).url(origin, &users::link_path(link));
    let secret = hex::encode(rand::random::<[u8; 8]>());
    let restart = if may_reach_listener {
        ""
    } else {
        "\nWebhooks may not reach this machine yet, so first restart pixhook with --allow-networks 127.0.0.1"
    };
    format!(
        r#"
Welcome to pixhook. This first start has made an admin token, and account {ACCOUNT} with an API key.
They are shown only this once. Paste them into another terminal:

  export PIXHOOK_URL='{origin}'
  export PIXHOOK_TOKEN={token}
  export CLIENT_ID={client_id}
  export CLIENT_SECRET={client_secret}

A first request, which publishes a payment:

  curl '{origin}/api/internal/events' -H 'Content-Type: application/json' \
    -H 'Authorization: Bearer {token}' \
    -d '{{"account_id":{ACCOUNT},"event_type":"pix.charge.paid","idempotency_key":"first","payload":{{"amount":300000}}}}'

To watch one arrive, start a receiver, register it, and publish again.{restart}

  pixhook listen --secret {secret} &
  curl "$PIXHOOK_URL/api/admin/accounts/{ACCOUNT}/webhooks" -H 'Content-Type: application/json' \
    -H "Authorization: Bearer $PIXHOOK_TOKEN" \
    -d '{{"url":"{LISTENER}","events":["pix.charge.paid"],"allow_insecure":true,"secret":"{secret}"}}'
  pixhook publish pix.charge.paid --account {ACCOUNT}

To enter the console, open this link within a day and choose a password for {OPERATOR}:

  {link}
"#
    )
}
