//! What every handler shares: the node's state, the APIs' paths, and a 503 in place of a wait on
//! a database that has gone silent.

use std::sync::Arc;
use std::time::Duration;

use ipnet::IpNet;
use tokio_util::sync::CancellationToken;

use super::reply::ApiError;
use crate::dispatch::Dispatcher;
use crate::ops::Ops;
use crate::ops::provider::Addresses;
use crate::store::Db;
use crate::telemetry::Metrics;

pub const MERCHANT_PREFIX: &str = "/api/external";
pub const PIX_PREFIX: &str = "/api/pix";
pub const ADMIN_PREFIX: &str = "/api/admin";

#[derive(Clone)]
pub struct App {
    pub ops: Ops,
    pub dispatcher: Arc<Dispatcher>,
    pub trusted_proxies: Arc<[IpNet]>,
    pub addresses: Arc<Addresses>,
    pub metrics: Metrics,
    /// This is cancelled when the node is told to stop, which is a while before it does.
    pub leaving: CancellationToken,
}

const CHECK_EVERY: Duration = Duration::from_secs(1);
/// This leaves time for a few of the longest statements that the server allows.
const LIMIT: Duration = Duration::from_secs(35);

/// A search may rightly be slow, so `work` goes on while the database answers on another connection.
pub async fn while_database_answers<T>(
    db: &Db,
    work: impl Future<Output = Result<T, ApiError>>,
) -> Result<T, ApiError> {
    let silence = async {
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            if let Err(error) = db.ping().await {
                return error;
            }
        }
    };
    tokio::select! {
        biased;
        result = work => result,
        cause = silence => Err(ApiError::unavailable(cause)),
        () = tokio::time::sleep(LIMIT) => Err(ApiError::unavailable("a request's statements took too long")),
    }
}
