//! A database has one archive, and nothing is removed without it.

use super::*;
use crate::telemetry::metric;

async fn status(db: &Database) -> String {
    db.pixhook(&["status"]).run().await.success()
}

#[tokio::test]
async fn a_node_that_cannot_reach_the_archive_removes_nothing_until_it_is_moved() {
    let (shop, folder, other, empty) = (Shop::open().await, Folder::new(), Folder::new(), Folder::new());
    let mut first = folder.worker(&shop.db).await;
    shop.db.wait_for_count("archive WHERE id IS NOT NULL", 1).await;
    first.stop().await;
    let delivery = shop.publish(1).await.remove(0);

    std::fs::write(other.path().join("pixhook-archive.json"), json!({"id": uuid::Uuid::nil()}).to_string()).unwrap();
    let mut nodes = Vec::new();
    for (url, cause) in [
        (String::new(), "PIXHOOK_ARCHIVE_URL is not set"),
        (other.url(), "is another archive"),
        (empty.url(), "its disk is not mounted"),
        (format!("{}/absent", empty.url()), "No such file"),
    ] {
        let node = worker(&shop.db, &[("PIXHOOK_ARCHIVE_URL", &url)]).await;
        node.process.wait_for_output(cause).await;
        assert_eq!(metric(&node, "pixhook_archive_failing").await, 1.0);
        nodes.push(node);
    }
    until("the archive to be overdue", async || metric(&shop.api, "pixhook_archive_overdue_seconds").await > 1.0).await;
    let said = status(&shop.db).await;
    assert!(said.contains("BEHIND by") && said.contains("FAILED"), "{said}");
    assert_eq!(shop.api.delivery(&delivery).await["status"], "delivered");
    assert_eq!(std::fs::read_dir(empty.path()).unwrap().count(), 0);
    drop(nodes);

    let moved = Folder::new();
    std::fs::rename(folder.path().join("pixhook-archive.json"), moved.path().join("pixhook-archive.json")).unwrap();
    let node = moved.worker(&shop.db).await;
    shop.wait_until_archived().await;
    assert_eq!(moved.find(&["--delivery", &delivery, "--json"]).await.json()[0]["deliveries"][0]["id"], delivery);
    until("the archive to be on time", async || status(&shop.db).await.contains("on time")).await;
    assert_eq!(metric(&node, "pixhook_archive_failing").await, 0.0);
}

#[tokio::test]
async fn an_archive_is_taken_up_again_only_by_the_database_that_made_it() {
    let (owner, stranger, folder) = (Database::new().await, Database::new().await, Folder::new());
    for _ in 0..2 {
        let mut node = folder.worker(&owner).await;
        owner.wait_for_count("archive WHERE id IS NOT NULL", 1).await;
        node.stop().await;
        owner.pixhook(&["archive", "off", "--yes"]).run().await.success();
    }

    // The tests' databases are copies of one template.
    stranger.execute("UPDATE cluster SET id = gen_random_uuid()").await;
    let node = folder.worker(&stranger).await;
    node.process.wait_for_output("may be another database's").await;
    assert_eq!(stranger.count("archive WHERE id IS NULL").await, 1);
    std::fs::remove_file(folder.path().join("pixhook-archive.json")).unwrap();
    stranger.wait_for_count("archive WHERE id IS NOT NULL", 1).await;
}

#[tokio::test]
async fn an_archive_can_be_turned_off() {
    let (shop, folder) = (Shop::open().await, Folder::new());
    shop.publish(1).await;
    let mut node = folder.worker(&shop.db).await;
    shop.wait_until_archived().await;
    node.stop().await;

    let unarchived = shop.publish(1).await.remove(0);
    let _forgetful = worker(&shop.db, &[]).await;
    assert!(shop.db.pixhook(&["archive", "off"]).run().await.failure().contains("--yes"));
    shop.db.pixhook(&["archive", "off", "--yes"]).run().await.success();
    shop.db.wait_for_count("events", 0).await;
    assert_eq!(folder.find(&["--delivery", &unarchived, "--json"]).await.json(), json!([]));
    assert_eq!(shop.db.count("audit_log WHERE action IN ('archive.on', 'archive.off')").await, 2);
    assert_eq!(shop.receiver.requests().len(), 2);
}
