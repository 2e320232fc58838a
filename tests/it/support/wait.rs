//! Waiting for a condition, with a deadline.

use std::time::Duration;

/// Generous, because only a failing test waits this long.
pub const DEADLINE: Duration = Duration::from_secs(60);

pub async fn in_time<T>(what: &str, work: impl IntoFuture<Output = T>) -> T {
    tokio::time::timeout(DEADLINE, work).await.unwrap_or_else(|_| panic!("timed out waiting for {what}"))
}

/// Asks until there is an answer: `eventually("a row", async || find().await).await`.
pub async fn eventually<T>(what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let asking = async {
        let mut pause = Duration::from_millis(5);
        loop {
            if let Some(answer) = ask().await {
                return answer;
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(100));
        }
    };
    in_time(what, asking).await
}

pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    eventually(what, async || holds().await.then_some(())).await;
}
