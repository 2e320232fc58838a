//! Publishers that go on through a fault, and the check that nothing they were promised is lost.

use std::collections::HashMap;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::support::*;

const PUBLISHERS: usize = 4;
const MOST_EACH: usize = 2_000;

pub struct Load {
    acknowledged: watch::Receiver<Vec<String>>,
    stopping: CancellationToken,
    publishers: JoinSet<()>,
}

impl Load {
    /// Publishes until it is stopped or the node is gone.
    pub fn start(node: &Node, account_id: i64) -> Self {
        let (acknowledge, acknowledged) = watch::channel(Vec::new());
        let (stopping, mut publishers) = (CancellationToken::new(), JoinSet::new());
        for _ in 0..PUBLISHERS {
            let (api, acknowledge, stopping) = (node.publisher(), acknowledge.clone(), stopping.clone());
            publishers.spawn(async move {
                for _ in (0..MOST_EACH).take_while(|_| !stopping.is_cancelled()) {
                    let call = api.post("/api/internal/events", paid_event(account_id));
                    let Ok(reply) = call.try_send().await else { return };
                    if reply.status == 503 {
                        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
                    } else {
                        acknowledge.send_modify(|ids| ids.push(text(&reply.expect(202)["deliveries"][0]["id"])));
                    }
                }
            });
        }
        Self { acknowledged, stopping, publishers }
    }

    pub async fn wait_for_more(&mut self, more: usize) {
        let count = self.acknowledged.borrow().len() + more;
        in_time("more acknowledgements", self.acknowledged.wait_for(|ids| ids.len() >= count)).await.unwrap();
    }

    /// The ids of the deliveries that were acknowledged.
    pub async fn stop(self) -> Vec<String> {
        self.stopping.cancel();
        self.publishers.join_all().await;
        self.acknowledged.borrow().clone()
    }
}

/// Waits for the queue to empty, and returns how many requests were repeats.
pub async fn assert_all_arrive(db: &Database, receiver: &Receiver, acknowledged: &[String]) -> usize {
    db.wait_for_count("delivery_queue", 0).await;
    assert_eq!(db.count("webhook_deliveries WHERE status <> 'delivered'").await, 0);

    let requests = receiver.requests();
    let mut bodies = HashMap::new();
    for request in &requests {
        assert_eq!(*bodies.entry(request.delivery_id()).or_insert(request.text()), request.text());
    }
    for id in acknowledged {
        assert!(bodies.contains_key(id.as_str()), "{id} was acknowledged and never arrived");
    }
    assert_eq!(bodies.len() as i64, db.count("events").await, "each event arrives under one id");
    requests.len() - bodies.len()
}
