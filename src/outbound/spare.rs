//! Bounds the connections that are still being made after their request has found another.
//!
//! hyper finishes those in the background, to stock its pool. A receiver that serves its old
//! connections but stalls new ones would thus cost a waiting socket for every request.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;

use tokio::sync::Semaphore;
use tower::BoxError;

pub const MAX_SPARES: usize = 128;

tokio::task_local! {
    static AWAITED: ();
}

/// Marks `request` as the one that waits for the connection that it opens, so that this is not counted as a spare.
pub fn awaiting<F: Future>(request: F) -> impl Future<Output = F::Output> {
    AWAITED.scope((), request)
}

/// Abandons `connecting` if no request waits for it any more and `spares` has no permit left.
pub async fn bounded<T>(
    spares: Arc<Semaphore>,
    connecting: impl Future<Output = Result<T, BoxError>>,
) -> Result<T, BoxError> {
    let mut connecting = pin!(connecting);
    let mut permit = None;
    poll_fn(|context| {
        if permit.is_none() && AWAITED.try_with(|_| ()).is_err() {
            permit = Some(spares.try_acquire()?);
        }
        connecting.as_mut().poll(context)
    })
    .await
}
