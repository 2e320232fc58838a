//! What is particular to an archive in a folder: who may read it, and a disk that is swapped under it.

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
