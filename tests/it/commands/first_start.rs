use serde_json::json;

use super::assert_has;
use crate::support::*;

#[tokio::test]
async fn the_first_start_and_no_other_prints_credentials_that_work() {
    let mut first = pixhook(&[]).spawn();
    let url = format!("http://{}", first.wait_for_output("listening on http://").await);
    let link = format!("/console/join{}", first.wait_for_output("/console/join").await);
    let exported = async |name| first.wait_for_output(&format!("export {name}=")).await;
    assert_eq!(exported("PIXHOOK_URL").await, format!("'{url}'"));
    assert_has(&first.output(), "restart pixhook with --allow-networks 127.0.0.1");

    let (api, token) = (Api::at(&url), exported("PIXHOOK_TOKEN").await);
    let first_request = first.wait_for_output("-d '").await;
    api.with_token(&token).post_raw("/api/internal/events", first_request.trim_end_matches('\'')).await.expect(202);
    let merchant = api.with_key(&exported("CLIENT_ID").await, &exported("CLIENT_SECRET").await);
    assert_eq!(merchant.get("/api/external/webhooks").await.expect(200)["webhooks"], json!([]));
    assert_has(&api.get(&link).await.text, "admin@example.com");

    let data_dir = first.directory().join("data");
    let tokens = pixhook(&["token", "list", "--json"]).env("PIXHOOK_DATA_DIR", &data_dir).run().await.json();
    assert_eq!(tokens["tokens"][0]["name"], "first start");
    first.end(Signal::TERM).await.success();

    let mut second = pixhook(&[]).env("PIXHOOK_DATA_DIR", &data_dir).spawn();
    let url = format!("http://{}", second.wait_for_output("listening on http://").await);
    Api::at(&url).with_token(&token).get("/api/admin/accounts/1").await.expect(200);
    assert_eq!(second.end(Signal::TERM).await.success(), "");
}
