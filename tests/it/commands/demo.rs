use serde_json::Value;

use super::assert_has;
use crate::support::*;

#[tokio::test]
async fn the_demo_tells_its_whole_story_and_leaves_the_configured_database_alone() {
    let db = Database::empty().await;
    let demo = db.pixhook(&["demo"]).settings(&[("PIXHOOK_ROLE", "api"), ("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]);
    let story = demo.run().await.success();
    let filters = vec![
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[id]"),
        (r"(cli_|sha256=)[0-9a-f]+", "$1[hex]"),
        (r"(127\.0\.0\.1:|Timestamp: )\d+", "$1[number]"),
        (r"\d+\.\d s", "[time]"),
    ];
    insta::with_settings!({filters => filters}, { insta::assert_snapshot!("demo", story) });
    assert_eq!(db.count("pg_tables WHERE schemaname = 'public'").await, 0);
}

#[tokio::test]
async fn the_serving_demo_has_good_and_failing_traffic_and_ways_to_sign_in() {
    let mut demo = pixhook(&["demo", "--serve", "--listen", "127.0.0.1:0"]).spawn();
    let token = demo.wait_for_output("Authorization: Bearer ").await;
    let printed = demo.output();
    let sign_ins: Vec<Vec<_>> =
        printed.lines().filter(|line| line.starts_with("http")).map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(sign_ins.len(), 3, "{printed}");
    for sign_in in &sign_ins {
        let form = [("email", sign_in[1]), ("password", sign_in[2])];
        let request = http_client().post(format!("{}/sign-in", sign_in[0])).header("sec-fetch-site", "same-origin");
        let reply = request.form(&form).send().await.unwrap();
        assert!(reply.status().is_redirection() && reply.headers().contains_key("set-cookie"), "{reply:?}");
    }

    let admin = Api::at(sign_ins[0][0].trim_end_matches("/console")).with_token(&token);
    let has_any = async |path, list: &str| admin.get(path).await.expect(200)[list][0] != Value::Null;
    until("a success", async || has_any("/api/admin/deliveries?status=delivered", "deliveries").await).await;
    until("a failing webhook", async || has_any("/api/admin/webhooks?failing=true", "webhooks").await).await;
    assert_has(&demo.end(Signal::INT).await.success(), "Ctrl-C stops the demo");
}
