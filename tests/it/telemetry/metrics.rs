use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{metric, scrape};
use crate::outbound::{Authority, account_for};
use crate::support::*;

const ALERTS: &str = include_str!("../../../deploy/alerts.yml");
const DASHBOARD: &str = include_str!("../../../deploy/grafana-dashboard.json");
const MANUAL: &str = include_str!("../../../docs/monitoring.md");

async fn wait_for_metric(node: &Node, series: &str, value: f64) {
    until(&format!("{series} to be {value}"), async || metric(node, series).await == value).await;
}

fn metric_names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with("pixhook_")).collect()
}

#[tokio::test]
async fn metrics_follow_deliveries() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "none")]).await;
    node.anonymous().get("/metrics").await.expect(401);
    node.publisher().get("/metrics").await.expect(403);

    let receiver = Receiver::start().await;
    receiver.script([Answer::Status(500), Answer::Hold]);
    let account_id = account_for(&node, &receiver.url()).await;
    node.publish_many(paid_event(account_id), 5).await;
    wait_for_metric(&node, r#"pixhook_attempts_total{result="success"}"#, 3.0).await;
    wait_for_metric(&node, "pixhook_requests_in_flight", 1.0).await;
    receiver.release(500);
    wait_for_metric(&node, "pixhook_webhooks_failing", 1.0).await;
    wait_for_metric(&node, "pixhook_deliveries_pending", 0.0).await;

    node.admin().post("/api/admin/pause", json!({})).await.expect(200);
    node.publish_many(paid_event(account_id), 4).await;
    wait_for_metric(&node, "pixhook_deliveries_held", 4.0).await;
    for (series, value) in [
        ("pixhook_events_accepted_total", 9.0),
        (r#"pixhook_attempts_total{result="http_status"}"#, 2.0),
        (r#"pixhook_attempts_total{result="timeout"}"#, 0.0),
        (r#"pixhook_deliveries_finished_total{status="delivered",reason=""}"#, 3.0),
        (r#"pixhook_deliveries_finished_total{status="failed",reason="attempts_exhausted"}"#, 2.0),
        (r#"pixhook_deliveries_finished_total{status="expired",reason="expiry_guard"}"#, 0.0),
        ("pixhook_first_attempt_seconds_count", 5.0),
        ("pixhook_deliveries_pending", 4.0),
        ("pixhook_oldest_due_delivery_age_seconds", 0.0),
        ("pixhook_paused", 1.0),
    ] {
        assert_eq!(metric(&node, series).await, value, "{series}");
    }
}

#[tokio::test]
async fn an_api_node_reports_a_backlog_that_nobody_is_sending() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api"), ("PIXHOOK_POOL_SIZE", "7")]).await;
    let receiver = Receiver::start().await;
    node.publish(account_for(&node, &receiver.url()).await).await;
    node.db.execute("UPDATE delivery_queue SET due_at = now() - interval '1 hour'").await;
    assert!((3_600.0..4_000.0).contains(&metric(&node, "pixhook_oldest_due_delivery_age_seconds").await));
    assert_eq!(metric(&node, "pixhook_pool_max_connections").await, 7.0);

    // Past the rows that a scrape is willing to count.
    let id = id_at("now()");
    let fill = format!(
        "INSERT INTO delivery_queue (delivery_id, webhook_id, due_at, held)
         SELECT {id}, webhook_id, now(), true FROM delivery_queue, generate_series(1, 25000);
         ANALYZE delivery_queue"
    );
    node.db.execute(&fill).await;
    assert!((24_000.0..26_000.0).contains(&metric(&node, "pixhook_deliveries_held").await));

    node.db.execute("ALTER TABLE delivery_queue RENAME TO mislaid").await;
    assert!(metric(&node, "pixhook_deliveries_held").await.is_nan());
}

#[tokio::test]
async fn alerts_dashboard_and_manual_name_only_metrics_that_exist() {
    let (db, pair) = (Database::new().await, Authority::new("clients").issue("pixhook"));
    let serve = db.pixhook(&["serve"]).file("both.pem", pair.chain + &pair.key);
    let files = [("PIXHOOK_CLIENT_CERT_FILE", "both.pem"), ("PIXHOOK_CLIENT_KEY_FILE", "both.pem")];
    let scraped = scrape(&Node::run(&db, serve.settings(&files)).await).await;

    let dashboard: Value = serde_json::from_str(DASHBOARD).unwrap();
    for text in [ALERTS, &dashboard.to_string(), MANUAL] {
        assert!(metric_names(text).len() > 10);
        assert_eq!(metric_names(text).difference(&metric_names(&scraped)).next(), None);
    }
    for family in scraped.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert!(MANUAL.contains(family) && scraped.contains(&format!("# HELP {family} ")), "{family}");
    }
}

#[cfg(feature = "external-tests")]
#[tokio::test]
async fn promtool_accepts_the_alerts_the_dashboards_queries_and_a_scrape() {
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/alerts.test.yml");
    Program::new("promtool").args(["test", "rules", tests]).run().await.success();

    let dashboard: Value = serde_json::from_str(&DASHBOARD.replace("$__rate_interval", "1m")).unwrap();
    let queries = dashboard["panels"].as_array().unwrap().iter().flat_map(|panel| panel["targets"].as_array().unwrap());
    let rules: Vec<Value> = queries.map(|query| json!({"record": "panel", "expr": query["expr"]})).collect();
    let rules = json!({"groups": [{"name": "dashboard", "rules": rules}]}).to_string();
    let check = Program::new("promtool").file("rules.yml", rules).args(["check", "rules", "--lint=none", "rules.yml"]);
    check.run().await.success();

    let scraped = scrape(&Node::start().await).await;
    Program::new("promtool").args(["check", "metrics"]).stdin(scraped).run().await.success();
}
