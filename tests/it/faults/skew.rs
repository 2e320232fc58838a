//! Nodes whose clocks are wrong.

use chrono::{DateTime, TimeDelta, Utc};

use super::subscriber;
use crate::support::*;

/// `faketime` would stand between the test and the node's signals, so only its library is used.
async fn skewed_node(db: &Database, minutes: i64, role: &str) -> Node {
    let library = Program::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).run().await.success();
    let node = db
        .node(&[
            ("LD_PRELOAD", library.trim()),
            ("FAKETIME", &format!("{minutes:+}m")),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
            ("PIXHOOK_ROLE", role),
            ("PIXHOOK_OWEM_RETRY_DELAYS", "5m"),
        ])
        .await;
    let its_time = DateTime::parse_from_rfc2822(node.anonymous().get("/healthz").await.header("date").unwrap());
    assert_is_now(its_time.unwrap().to_utc() - TimeDelta::minutes(minutes));
    node
}

#[track_caller]
fn assert_is_now(time: DateTime<Utc>) {
    assert!((time - Utc::now()).abs() < TimeDelta::minutes(2), "{time}");
}

#[tokio::test]
async fn clocks_ten_minutes_off_expire_nothing_and_retry_nothing_early() {
    for minutes in [10, -10] {
        let db = Database::new().await;
        let (api, sender) = tokio::join!(skewed_node(&db, -minutes, "api"), skewed_node(&db, minutes, "all"));
        let (account_id, receiver) = subscriber(&api, Answer::Status(200)).await;

        receiver.script([Answer::Status(500)]);
        let retried = sender.publish(account_id).await;
        let waiting = api.wait_for_attempts(&retried, 1).await;
        assert_is_now(text(&waiting["next_attempt_at"]).parse::<DateTime<Utc>>().unwrap() - TimeDelta::minutes(5));

        // The worker has to find this one, so it has passed over the retry since.
        let polled = api.publish(account_id).await;
        assert_is_now(text(&api.wait_for_status(&polled, "delivered").await["inserted_at"]).parse().unwrap());
        let requests = receiver.requests();
        assert_eq!(requests.iter().map(Received::delivery_id).collect::<Vec<_>>(), [&retried, &polled]);
        for request in requests {
            let seconds = request.header("X-Owem-Timestamp").unwrap().parse().unwrap();
            assert_is_now(DateTime::from_timestamp(seconds, 0).unwrap());
        }
    }
}
