//! Running out of file descriptors, and of disk.

use super::{results, subscriber};
use crate::support::*;

#[cfg(target_os = "linux")]
#[tokio::test]
async fn without_file_descriptors_callers_wait_and_no_attempt_is_spent() {
    use rustix::process::{Resource, Rlimit, getrlimit, prlimit};

    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h,1h")]).await;
    let (account_id, receiver) = subscriber(&node, Answer::Status(200)).await;
    receiver.script([500, 500].map(|status| Answer::with(status, &[("Connection", "close")], "")));
    let id = node.publish(account_id).await;
    node.wait_for_attempts(&id, 1).await;
    // This retry makes the node open the database connections that the next one needs.
    node.db.make_due().await;
    node.wait_for_attempts(&id, 2).await;

    let none_free = Rlimit { current: Some(3), ..getrlimit(Resource::Nofile) };
    let usual = prlimit(Some(node.process.pid()), Resource::Nofile, none_free).unwrap();
    node.db.make_due().await;
    let newcomer = tokio::spawn(Api::at(&node.url).get("/healthz").into_future());
    assert!(node.process.wait_for_output("cannot accept a connection").await.contains("Too many open files"));
    assert!(node.process.wait_for_output("cannot send").await.contains("Too many open files"));
    until("the failure's record", async || node.db.count("delivery_attempts").await > 2).await;

    prlimit(Some(node.process.pid()), Resource::Nofile, usual).unwrap();
    newcomer.await.unwrap().expect(200);
    let delivery = node.wait_for_status(&id, "delivered").await;
    let mut results = results(&delivery);
    results.dedup();
    assert_eq!(results[1..], ["internal", "success"]);
    assert_eq!(receiver.requests().len(), 3);
}

/// Only root can make a disk small enough to fill, so the tables raise PostgreSQL's error for it.
const FILL_THE_DISK: &str = "
    CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device'; END $$;
    CREATE TRIGGER no_space BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION no_space();
    CREATE TRIGGER no_space BEFORE INSERT ON delivery_attempts FOR EACH ROW EXECUTE FUNCTION no_space()";

#[tokio::test]
async fn a_full_disk_refuses_publishes_and_spends_no_attempt() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "none")]).await;
    let (account_id, receiver) = subscriber(&node, Answer::Status(200)).await;
    receiver.script([Answer::Hold]);
    let in_flight = node.publish(account_id).await;
    receiver.wait_for(1).await;

    node.db.execute(FILL_THE_DISK).await;
    receiver.release(200);
    node.publisher().post("/api/internal/events", paid_event(account_id)).await.expect(503);
    for work in ["store events", "record attempts"] {
        assert!(node.process.wait_for_output(work).await.contains("No space left on device"));
    }

    node.db
        .execute("CREATE OR REPLACE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'")
        .await;
    assert_eq!(results(&node.wait_for_status(&in_flight, "delivered").await), ["success"]);
    node.wait_for_status(&node.publish(account_id).await, "delivered").await;
    assert_eq!((receiver.requests().len(), node.db.count("events").await), (2, 2));
}
