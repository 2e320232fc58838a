//! Forms, filters and languages.

use super::*;

async fn console(node: &Node) -> Tab {
    add_user(node, "ops@example.com", "admin", None).await;
    Tab::signed_in(node, "/console", "ops@example.com").await
}

#[tokio::test]
async fn a_refused_form_keeps_what_was_typed_and_an_edit_keeps_what_is_hidden() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let tab = console(&node).await;
    tab.post("/accounts/new", &[("name", "Padaria"), ("id", "77")]).await.expect(303);
    expect_page(
        &tab.post("/accounts/new", &[("name", "Twin"), ("id", "77")]).await,
        422,
        &["already exists", "value=\"Twin\""],
    );

    let url = receiver.url().replace("://", "://shop:hush-hush@");
    let mut fields = vec![
        ("account_id", "77"),
        ("url", url.as_str()),
        ("dialect", "owem"),
        ("description", "Caixa\0"),
        ("events.owem", "pix.charge.paid"),
        ("events.fypay", "CashIn"),
        ("header_key", "X-Shop"),
        ("header_value", "sealed"),
    ];
    let marked = |name| format!("aria-describedby=\"{name}-error {name}-hint\" aria-invalid=\"true\"");
    expect_page(
        &tab.post("/webhooks/new", &fields).await,
        422,
        &[&marked("description"), &url, "value=\"pix.charge.paid\" checked", "value=\"sealed\""],
    );
    fields[3].1 = "Caixa";
    let in_portuguese = tab.post("/webhooks/new", &fields).header("accept-language", "pt-BR,en;q=0.8").await;
    expect_page(&in_portuguese, 422, &[&marked("url"), "A URL deve usar HTTPS", "lang=\"pt-BR\""]);
    fields.push(("allow_insecure", "true"));
    let secret = shown_secret(&tab.post("/webhooks/new", &fields).await);

    let id: String = node.db.value("SELECT id::text FROM webhooks").await;
    let masked = url.replace("hush-hush", "***");
    for path in [format!("/webhooks/{id}"), format!("/webhooks/{id}/edit"), "/audit".to_owned()] {
        let page = tab.get(&path).await;
        expect_page(&page, 200, &[&masked, "X-Shop"]);
        assert!(!["hush-hush", "sealed", &secret].iter().any(|hidden| page.text.contains(hidden)), "{path}");
    }
    (fields[1].1, fields[7].1) = (&masked, "");
    tab.post(&format!("/webhooks/{id}/edit"), &fields).await.expect(303);
    let request = receiver.wait_for_delivery(&node.publish(77).await).await;
    assert_eq!(request.header("X-Shop"), Some("sealed"));
    assert_eq!(request.header("Authorization"), Some("Basic c2hvcDpodXNoLWh1c2g="));

    let key_form =
        |ips| tab.post("/accounts/77/api-keys/new", &[("allowed_ips", ips), ("permissions", "webhook:read")]);
    expect_page(&key_form("10.0.0.300").await, 422, &[&marked("allowed_ips")]);
    let client_secret = shown_secret(&key_form("127.0.0.1, 10.0.0.0/8").await);
    let client_id: String = node.db.value("SELECT client_id FROM api_keys").await;
    let merchant = node.anonymous().with_key(&client_id, &client_secret);
    merchant.get("/api/external/webhooks").await.expect(200);
    tab.post(&format!("/api-keys/{client_id}/revoke"), &[]).await.expect(303);
    merchant.get("/api/external/webhooks").await.expect(401);

    let script = node
        .anonymous()
        .with_token(&shown_secret(&tab.post("/tokens/new", &[("name", "report"), ("role", "viewer")]).await));
    script.get("/api/admin/accounts").await.expect(200);
    let token_id: String = node.db.value("SELECT id::text FROM tokens WHERE name = 'report'").await;
    tab.post(&format!("/tokens/{token_id}/revoke"), &[]).await.expect(303);
    script.get("/api/admin/accounts").await.expect(401);

    tab.post("/accounts/77/edit", &[("name", &"n".repeat(65_536))]).await.expect(413);
    tab.post("/accounts/77/edit", &[("name", "Padaria Nova")]).await.expect(303);
    assert_eq!(node.db.count("accounts WHERE name = 'Padaria Nova' AND NOT is_active").await, 1);
}

#[tokio::test]
async fn filters_live_in_the_url_and_a_bulk_change_takes_only_what_was_counted() {
    let node = Node::start().await;
    let (tab, merchant, receiver) = (console(&node).await, node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;

    let submitted = tab.get("/deliveries?zone=-180&status=failed&event_type=&since=2026-03-01T09:30").await;
    assert_eq!(submitted.header("location"), Some("/console/deliveries?status=failed&since=2026-03-01T12%3A30%3A00Z"));
    let in_india =
        tab.get("/deliveries?since=2026-03-01T12:30:00Z").header("cookie", format!("{}; pixhook_zone=330", tab.cookie));
    expect_page(&in_india.await, 200, &["value=\"2026-03-01T18:00:00\"", "UTC+5:30"]);
    for (path, status, cause) in [
        ("/deliveries?acount_id=1", 422, "acount_id is unknown"),
        ("/deliveries?external_id=a%00b", 422, "NUL"),
        ("/deliveries?cursor=x", 422, "cursor is not"),
        ("/audit?action=%00", 422, "NUL"),
        ("/search?q=a%00b", 400, "NUL"),
        ("?window=year", 400, "window must be"),
        ("/replays/new?zone=0&status=", 422, "Choose a filter"),
        ("/cancellations/new?status=failed", 422, "must be pending"),
    ] {
        expect_page(&tab.get(path).await, status, &[cause]);
    }
    tab.post("/cancellations/new", &[]).await.expect(422);

    tab.post("/pause", &[]).await.expect(303);
    let events = vec![paid_event(merchant.account_id); 51];
    node.publisher().post("/api/internal/events/batch", json!({"events": events})).await.expect(200);
    let first = tab.get("/deliveries?status=pending").await;
    let next = first
        .text
        .split("rel=\"next\" href=\"/console")
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap()
        .replace("&#38;", "&");
    let rows = |page: &Reply| page.text.matches("href=\"/console/deliveries/0").count();
    assert_eq!((rows(&first), rows(&tab.get(&next).await)), (50, 1));

    let counted = tab.get("/cancellations/new?all=true").await;
    expect_page(&counted, 200, &["51 deliveries match"]);
    let (summary, counted_at) = (hidden(&counted, "counted"), hidden(&counted, "counted_at"));
    let later = node.publish(merchant.account_id).await;
    let fields = [("all", "true"), ("counted", &summary), ("counted_at", &counted_at)];
    let started = tab.post("/cancellations/new", &fields).await;
    node.db.wait_for_count("jobs WHERE kind IN ('cancellation', 'retraction') AND state = 'done'", 1).await;
    expect_page(&tab.follow(&started).await, 200, &["Done", "max=\"51\" value=\"51\""]);
    expect_page(&tab.post("/resume", &[]).await, 200, &["1 newer delivery matches"]);
    let resumed = node.db.pixhook(&["resume"]).run().await;
    assert!(resumed.stderr.contains("matches 1 pending delivery that came after it"), "{}", resumed.stderr);
    node.wait_for_status(&later, "delivered").await;
    assert_eq!(receiver.requests().len(), 1);
}

#[tokio::test]
async fn a_webhooks_options_are_set_shown_and_cleared_in_both_languages() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let (tab, merchant) = (console(&node).await, node.merchant().await);
    merchant.webhook("https://shop.example/pix").await;
    let page = format!("/webhooks/{}", node.db.value::<String>("SELECT id::text FROM webhooks").await);
    let edit = |options: &[(&'static str, &'static str)]| {
        let required = [("url", "https://shop.example/pix"), ("events.owem", "pix.charge.paid")];
        tab.post(&format!("{page}/edit"), &[&required, options].concat())
    };

    let refused = edit(&[("rate_limit", "10001"), ("ordered", "true")]).header("accept-language", "pt").await;
    expect_page(&refused, 422, &["deve estar entre 1 e 10000", "name=\"ordered\" value=\"true\" checked"]);
    expect_page(&edit(&[("rate_limit", "1,5")]).await, 422, &["must be a whole number"]);

    edit(&[("max_concurrency", "4"), ("rate_limit", " 25 "), ("ordered", "true")]).await.expect(303);
    assert_eq!(node.db.count("webhooks WHERE max_concurrency = 4 AND rate_limit = 25 AND ordered").await, 1);
    expect_page(&tab.get(&page).await, 200, &["Most requests a second</dt><dd>25<", "Send in order</dt><dd>Yes<"]);
    let in_portuguese = tab.get(&page).header("accept-language", "pt").await;
    expect_page(&in_portuguese, 200, &["por segundo</dt><dd>25<", "Enviar em ordem</dt><dd>Sim<"]);
    let form = tab.get(&format!("{page}/edit")).await;
    expect_page(&form, 200, &["type=\"text\" value=\"25\"", "name=\"ordered\" value=\"true\" checked"]);

    edit(&[("max_concurrency", ""), ("rate_limit", "")]).await.expect(303);
    assert_eq!(node.db.count("webhooks WHERE max_concurrency IS NULL AND rate_limit IS NULL AND NOT ordered").await, 1);
}

#[tokio::test]
async fn every_kind_of_refusal_reaches_the_page_in_portuguese() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let tab = console(&node).await;
    for (path, status, cause) in [
        ("/deliveries?acount_id=1", 422, "acount_id é desconhecido"),
        ("/deliveries?since=ontem", 422, "deve ser um horário"),
        ("/deliveries?cursor=x", 422, "cursor não é um next_cursor"),
        ("/search?q=a%00b", 400, "search não pode conter quebra de linha"),
        ("?window=year", 400, "window deve ser uma das opções"),
    ] {
        expect_page(&tab.get(path).header("accept-language", "pt-BR").await, status, &[cause]);
    }
}

#[tokio::test]
async fn a_paused_webhooks_page_gives_the_hold_limit_that_is_set() {
    let node = Node::with(&[("PIXHOOK_HOLD_LIMIT", "5h")]).await;
    let webhook = node.merchant().await.webhook_with("http://127.0.0.1:9/hook", json!({"is_active": false})).await;
    add_user(&node, "operator@example.com", "viewer", None).await;
    let tab = Tab::signed_in(&node, "/console", "operator@example.com").await;
    expect_page(&tab.get(&format!("/webhooks/{}", webhook.id)).await, 200, &["for up to 5 h"]);
}

#[tokio::test]
async fn the_form_sets_keeps_and_removes_a_webhooks_credentials() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let tokens = Receiver::answering(Answer::with(200, &[], r#"{"access_token": "t-1"}"#)).await;
    let (tab, account_id) = (console(&node).await, node.account().await);
    let pair = crate::outbound::Authority::new("clients").issue("shop");
    let (account, url, token_url) = (account_id.to_string(), receiver.url(), tokens.url());
    let plain = [
        ("account_id", account.as_str()),
        ("url", &url),
        ("allow_insecure", "true"),
        ("dialect", "owem"),
        ("events.owem", "pix.charge.paid"),
    ];
    let shown = [("oauth2.token_url", token_url.as_str()), ("oauth2.client_id", "shop")];
    let hidden = [("oauth2.client_secret", "hush-hush"), ("client_certificate.certificate", &pair.chain)];
    let keyless = [&plain[..], &shown, &hidden].concat();
    expect_page(&tab.post("/webhooks/new", &keyless).await, 422, &["client_certificate.key-hint\" aria-invalid"]);
    tab.post("/webhooks/new", &[&keyless[..], &[("client_certificate.key", &pair.key)]].concat()).await.expect(200);

    let page = format!("/webhooks/{}", node.db.value::<String>("SELECT id::text FROM webhooks").await);
    let edit = format!("{page}/edit");
    tab.post(&edit, &[&plain[..], &shown].concat()).await.expect(303);
    for path in [&page, &edit] {
        let reply = tab.get(path).await;
        expect_page(&reply, 200, &[&token_url, "CN=shop"]);
        assert!(!reply.text.contains("hush-hush") && !reply.text.contains("BEGIN"), "{path}");
    }
    let request = receiver.wait_for_delivery(&node.publish(account_id).await).await;
    assert_eq!(request.header("Authorization"), Some("Bearer t-1"));
    assert_eq!(tokens.requests()[0].header("Authorization"), Some("Basic c2hvcDpodXNoLWh1c2g="));

    tab.post(&edit, &[&plain[..], &[("client_certificate.remove", "true")]].concat()).await.expect(303);
    let reply = tab.get(&page).await;
    assert!(!reply.text.contains(&token_url) && !reply.text.contains("CN="));
}

#[tokio::test]
async fn the_portal_offers_only_the_dialects_that_are_turned_on() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api"), ("PIXHOOK_DIALECTS", "bacen,owem")]).await;
    let account_id = node.account().await;
    add_user(&node, "owner@shop.example", "admin", Some(account_id)).await;
    let (operator, merchant) = (console(&node).await, Tab::signed_in(&node, "/portal", "owner@shop.example").await);
    let offered = |page: &Reply| page.text.matches("name=\"dialect\"").count();
    let (in_console, in_portal) =
        (operator.get(&format!("/webhooks/new?account_id={account_id}")).await, merchant.get("/webhooks/new").await);
    assert_eq!((offered(&in_console), offered(&in_portal)), (4, 2));

    let url = ("url", "https://shop.example/");
    let hidden = merchant.post("/webhooks/new", &[url, ("dialect", "fypay"), ("events.fypay", "CashIn")]).await;
    expect_page(&hidden, 422, &["must be one of owem, bacen"]);
    let pix = [url, ("dialect", "bacen"), ("events.bacen", "bacen.pix"), ("chave", "pix@shop.example")];
    expect_page(&merchant.post("/webhooks/new", &pix[..3]).await, 422, &["chave-error"]);
    let saved = merchant.post("/webhooks/new", &pix).await;
    let page = saved.header("location").unwrap().strip_prefix("/portal").unwrap();
    expect_page(&merchant.get(page).await, 200, &["pix@shop.example", "API Pix"]);
    expect_page(&operator.get("/dialects").await, 200, &["Yes, and it is the default", "bacen.cobr"]);
}
