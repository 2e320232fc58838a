//! `pixhook listen`: a local receiver that verifies and prints what arrives.

use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use axum::extract::State;
use bytes::Bytes;
use http::{HeaderMap, StatusCode, Uri};
use serde::Serialize;
use tokio::net::TcpListener;

use super::output::{self, Format};
use crate::dialect::{self, Dialect, Rejection};
use crate::model::Time;

#[derive(clap::Args)]
pub struct Args {
    /// A webhook's secret, or an account's FyPay key; may be repeated. Without one, nothing is verified
    #[arg(long = "secret", env = "WEBHOOK_SECRET", hide_env_values = true)]
    secrets: Vec<String>,

    /// A dialect's file, to verify its requests as far as a receiver can
    #[arg(long, value_name = "FILE")]
    dialect: Option<PathBuf>,

    /// 0 takes any free port
    #[arg(long, default_value_t = 9000)]
    port: u16,

    /// The address to listen on
    #[arg(long, default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,

    /// The answer to a request that is not rejected; try 500 to watch retries
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u16).range(200..600))]
    status: u16,

    #[command(flatten)]
    format: Format,
}

struct Receiver {
    args: Args,
    from_file: Option<Dialect>,
}

#[derive(Serialize)]
struct Arrival {
    received_at: Time,
    path: String,
    dialect: Option<String>,
    event_type: Option<String>,
    delivery_id: Option<String>,
    verified: bool,
    problem: Option<String>,
    answered: u16,
    body: String,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let file = args.dialect.as_deref().map(super::registry::read_dialect).transpose()?;
    let from_file = file.map(|(_, version)| version.into_dialect());
    let listener = TcpListener::bind((args.host, args.port))
        .await
        .with_context(|| format!("cannot listen on port {} of {}: choose another with --port", args.port, args.host))?;
    output::note(format!("listening on http://{}", listener.local_addr()?));
    if args.secrets.is_empty() {
        output::note("Signatures are not checked. Give the webhook's secret with --secret.");
    }
    let receiver = axum::routing::post(receive).with_state(Arc::new(Receiver { args, from_file }));
    Ok(axum::serve(listener, receiver.into_make_service()).await?)
}

async fn receive(
    State(receiver): State<Arc<Receiver>>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, String) {
    let Receiver { args, from_file } = &*receiver;
    let received_at = chrono::Utc::now();
    let verification = dialect::verify(from_file.as_ref(), &headers, &body, &args.secrets, received_at);
    let was_checked = |rejection: &Rejection| !args.secrets.is_empty() && *rejection != Rejection::NotCheckable;
    let rejection = verification.result.err().filter(was_checked);
    let status = match rejection {
        Some(_) => StatusCode::UNAUTHORIZED,
        None => StatusCode::from_u16(args.status).unwrap_or_default(),
    };
    let arrival = Arrival {
        received_at,
        path: uri.path().to_owned(),
        dialect: verification.dialect,
        event_type: verification.event_type,
        delivery_id: verification.delivery_id,
        verified: verification.result.is_ok(),
        problem: rejection.map(|rejection| rejection.to_string()),
        answered: status.as_u16(),
        body: String::from_utf8_lossy(&body).into_owned(),
    };
    match args.format.print(&arrival, arrival.describe()) {
        Ok(()) => (status, arrival.problem.unwrap_or_default()),
        // Nobody saw it, so it must not count as delivered.
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
    }
}

impl Arrival {
    fn describe(&self) -> String {
        let signature = match &self.problem {
            Some(problem) => format!("REJECTED: {problem}"),
            None if self.verified => "verified".to_owned(),
            None => "not checked".to_owned(),
        };
        let fields = output::fields([
            ("received", format!("{} at {}", output::time(self.received_at), self.path)),
            ("event", output::or_dash(self.event_type.as_ref())),
            ("dialect", output::or_dash(self.dialect.as_ref())),
            ("delivery", output::or_dash(self.delivery_id.as_ref())),
            ("signature", signature),
            ("answered", self.answered.to_string()),
        ]);
        format!("{fields}\n{}\n", output::clean(&self.body))
    }
}
