//! PgBouncer in transaction mode, with the settings of `docs/production.md`.

use serde_json::json;

use super::load::{Load, assert_all_arrive};
use super::{as_server_user, subscriber};
use crate::support::*;

/// With three server connections taken in turn, no client keeps its own.
pub async fn start_pgbouncer(db: &Database) -> (Process, String) {
    let program = as_server_user(db, Program::new("pgbouncer").args(["pgbouncer.ini"]));
    let (here, server) = (program.directory().display().to_string(), db.server().socket_path());
    let settings = format!(
        "[databases]\npooled = host={} dbname={} user=pixhook\n\
         [pgbouncer]\nunix_socket_dir = {here}\nauth_type = any\n\
         pool_mode = transaction\nmax_prepared_statements = 200\ndefault_pool_size = 3\nserver_round_robin = 1\n",
        server.parent().unwrap().display(),
        db.name(),
    );
    let pgbouncer = program.file("pgbouncer.ini", settings).spawn();
    pgbouncer.wait_for_output("process up").await;
    (pgbouncer, format!("postgres://pixhook@{}:6432/pooled", here.replace('/', "%2F")))
}

#[tokio::test]
async fn everything_works_through_pgbouncer() {
    let mut db = Database::empty().await;
    let (_pgbouncer, url) = start_pgbouncer(&db).await;
    db.url = url;
    let settings = [("PIXHOOK_OWEM_RETRY_DELAYS", "10ms")];
    let (mut first, mut second) = tokio::join!(db.node(&settings), db.node(&settings));
    db.create_tokens().await;
    (first.db, second.db) = (db.clone(), db.clone());

    let (account_id, receiver) = subscriber(&first, Answer::Status(200)).await;
    receiver.script([Answer::Status(500), Answer::Status(500)]);
    let failed = first.publish(account_id).await;
    second.wait_for_status(&failed, "failed").await;
    second.admin().post("/api/admin/replays", json!({"account_id": account_id})).await.expect(202);
    first.wait_for_status(&failed, "delivered").await;

    let mut loads = [Load::start(&first, account_id), Load::start(&second, account_id)];
    loads[0].wait_for_more(30).await;
    loads[1].wait_for_more(30).await;
    let [one, other] = loads;
    let acknowledged = [one.stop().await, other.stop().await].concat();
    assert_eq!(assert_all_arrive(&db, &receiver, &acknowledged).await, 2);

    let merchant = Merchant::of(&second, account_id).await;
    for _ in 0..3 {
        merchant.api.get("/api/external/events").await.expect(200);
        for path in ["/api/admin/deliveries", "/api/admin/webhooks", "/api/admin/audit", "/metrics", "/readyz"] {
            first.admin().get(path).await.expect(200);
        }
    }
    db.pixhook(&["status"]).run().await.success();
    for node in [&mut first, &mut second] {
        node.stop().await;
        assert!(!node.logs().contains("ERROR"));
    }
}
