//! What is particular to an archive in a folder: who may read it, and disks and files that go wrong.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use super::*;

fn everything_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| [everything_in(&path), vec![path]].concat()).collect()
}

#[tokio::test]
async fn only_the_owner_and_its_group_can_read_the_files() {
    let (shop, folder) = (Shop::open().await, Folder::new());
    let of_an_earlier_release = folder.path().join("day=2026-01-01");
    fs::create_dir(&of_an_earlier_release).unwrap();
    fs::set_permissions(&of_an_earlier_release, Permissions::from_mode(0o755)).unwrap();
    shop.publish(1).await;
    let _node = folder.worker(&shop.db).await;
    shop.wait_until_archived().await;

    let paths = everything_in(folder.path());
    assert!(paths.iter().any(|path| path.extension().is_some_and(|extension| extension == "parquet")));
    for path in paths {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o007, 0, "{path:?}");
    }
}

#[tokio::test]
async fn a_disk_that_is_swapped_during_a_write_leaves_no_file_outside_the_archive() {
    let (shop, folder, parking) = (Shop::open().await, Folder::new(), Folder::new());
    let id = shop.publish(1).await.remove(0);
    let mut sender = shop.db.node(&[]).await;
    shop.api.wait_for_status(&id, "delivered").await;
    sender.stop().await;

    // The archiver has checked the marker, and now reads the file's events.
    let lock = shop.db.pool.begin_with("BEGIN; LOCK delivery_attempts").await.unwrap();
    let node = folder.worker(&shop.db).await;
    shop.db.wait_for_count("archive_open_file", 1).await;
    let waiting =
        "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query ~ 'body_bytes'";
    until("the read to wait", async || shop.db.count(waiting).await > 0).await;
    fs::rename(folder.path(), parking.path()).unwrap();
    fs::create_dir(folder.path()).unwrap();
    lock.rollback().await.unwrap();

    node.process.wait_for_output("its disk is not mounted").await;
    assert_eq!((everything_in(folder.path()), shop.db.count("events").await), (vec![], 1));
    fs::rename(parking.path(), folder.path()).unwrap();
    shop.wait_until_archived().await;
    assert_eq!(folder.find(&["--delivery", &id, "--json"]).await.json()[0]["deliveries"][0]["id"], id);
}

#[tokio::test]
async fn an_erasure_that_cannot_reach_all_of_the_archive_is_never_done() {
    let (shop, folder) = (Shop::open().await, Folder::new());
    shop.api.publish_event(payer_event(shop.merchant.account_id, CPF, "one")).await;
    let mut node = folder.worker(&shop.db).await;
    shop.wait_until_archived().await;
    node.stop().await;
    let day = folder.path().join("day=2026-01-01");
    fs::create_dir(&day).unwrap();
    fs::write(day.join("cut.parquet"), "PAR1, and no more").unwrap();
    let erase =
        || shop.db.pixhook(&["erase", "--containing", CPF, "--yes", "--json"]).env("PIXHOOK_ARCHIVE_URL", folder.url());

    let job: Value = serde_json::from_str(&erase().run().await.stdout).unwrap();
    assert_eq!(json!([job["state"], job["erased_in_archive"]]), json!(["incomplete", 1]));
    assert!(text(&job["remaining"][0]).starts_with("day=2026-01-01/cut.parquet"), "{job}");

    fs::remove_dir_all(&day).unwrap();
    std::os::unix::fs::symlink("unmounted", &day).unwrap();
    let mut waiting = erase().spawn();
    shop.db.wait_for_count("jobs WHERE waiting_for LIKE '%day=2026-01-01%'", 1).await;
    shop.db.pixhook(&["archive", "off", "--yes"]).run().await.success();
    assert!(waiting.wait().await.stdout.contains("turned off while this erasure ran"));
    assert_eq!(shop.db.count("jobs WHERE state = 'incomplete'").await, 2);
}
