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

/// A connection is no spare while `request` is the one that drives it.
pub fn awaiting<F: Future>(request: F) -> impl Future<Output = F::Output> {
    AWAITED.scope((), request)
}

/// Gives `connecting` up if it becomes a spare when `room` has none left.
pub async fn bounded<T>(
    room: Arc<Semaphore>,
    connecting: impl Future<Output = Result<T, BoxError>>,
) -> Result<T, BoxError> {
    let mut connecting = pin!(connecting);
    let mut place = None;
    poll_fn(|context| {
        if place.is_none() && AWAITED.try_with(|_| ()).is_err() {
            place = Some(room.try_acquire()?);
        }
        connecting.as_mut().poll(context)
    })
    .await
}
