//! A streaming standby that takes over.

use pixhook::embedded::Postgres;
use rustix::process::{Pid, kill_process};
use sqlx::PgPool;

use super::load::{Load, assert_all_arrive};
use super::{as_server_user, subscriber};
use crate::support::*;

#[tokio::test]
async fn work_goes_on_after_a_synchronous_standby_is_promoted() {
    let mut db = Database::on_own_server(&[]).await;
    let copy = postgres_program("pg_basebackup").args(["-R", "--no-sync", "--checkpoint=fast", "-D", "postgres"]);
    let mut copy = as_server_user(&db, copy.args(["-d", &db.server().url()])).spawn();
    copy.wait().await.success();
    let standby = Postgres::open_with(copy.directory(), &["fsync=off", "max_connections=1000"]).await.unwrap();
    db.execute("ALTER SYSTEM SET synchronous_standby_names = '*'").await;
    db.execute("SELECT pg_reload_conf()").await;
    db.wait_for_count("pg_stat_replication WHERE sync_state = 'sync'", 1).await;

    let link = db.proxy().await;
    let node = db.node(&[("DATABASE_URL", &link.url)]).await;
    let (account_id, receiver) = subscriber(&node, Answer::Status(200)).await;
    receiver.script([Answer::Status(500)]);
    let retried = node.publish(account_id).await;
    node.wait_for_attempts(&retried, 1).await;

    // A name that briefly leads to the standby must not leave the node on read-only connections.
    link.move_to(standby.socket_path());
    db.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name LIKE 'pixhook %'").await;
    let write = async || node.admin().post("/api/admin/accounts", serde_json::json!({"name": "Shop"})).await.status;
    until("writes to be refused", async || write().await == 503).await;
    node.anonymous().get("/readyz").await.expect(503);
    node.process.wait_for_output("the server is read-only").await;
    link.move_to(db.server().socket_path());
    until("writes to succeed", async || write().await == 201).await;
    node.anonymous().get("/readyz").await.expect(200);
    db.make_due().await;
    node.wait_for_status(&retried, "delivered").await;

    let mut load = Load::start(&node, account_id);
    load.wait_for_more(30).await;
    link.abandon();
    link.move_to(standby.socket_path());
    let primary = std::fs::read_to_string(db.server().data_dir().join("postgres/postmaster.pid")).unwrap();
    kill_process(Pid::from_raw(primary.lines().next().unwrap().parse().unwrap()).unwrap(), Signal::QUIT).unwrap();
    db.pool = PgPool::connect_lazy_with(standby.options().database(db.name()));
    assert!(db.value::<bool>("SELECT pg_promote()").await);

    load.wait_for_more(30).await;
    let acknowledged = load.stop().await;
    assert_all_arrive(&db, &receiver, &acknowledged).await;
    standby.close().await;
}
