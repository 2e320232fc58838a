//! The Banco Central's callbacks, and the routes of its API Pix.

use http::Method;

use super::*;

const TOKEN: &str = "/api/pix/oauth/token";
const CHAVE: &str = "+5511999990000";

fn pix(account_id: i64, chave: &str, txid: Option<&str>) -> Value {
    let mut payload =
        json!({"endToEndId": "E".repeat(32), "valor": "30.00", "horario": "2026-12-25T12:00:00Z", "chave": chave});
    if let Some(txid) = txid {
        payload["txid"] = json!(txid);
    }
    event(account_id, "bacen.pix", payload)
}

async fn signed_in(node: &Node, client_id: &str, client_secret: &str) -> Api {
    let asked = json!({"grant_type": "client_credentials", "client_id": client_id, "client_secret": client_secret});
    let granted = node.anonymous().post(TOKEN, asked).await.expect(200);
    node.anonymous().with_token(&text(&granted["access_token"]))
}

fn put(api: &Api, path: &str, url: &str) -> Call {
    api.send(Method::PUT, &format!("/api/pix/v2/{path}"), json!({"webhookUrl": url}).to_string())
}

#[track_caller]
fn assert_problem(reply: &Reply, status: u16, name: &str) {
    let problem = reply.expect(status);
    assert_eq!(reply.header("content-type"), Some("application/problem+json"));
    assert_eq!(problem["type"], format!("https://pix.bcb.gov.br/api/v2/error/{name}"), "{problem}");
    assert!(problem["status"] == status && problem["title"].is_string());
}

#[tokio::test]
async fn a_pix_goes_only_to_its_own_accounts_webhook_for_its_key() {
    let node = Node::start().await;
    let (shop, rival, receiver) = (node.merchant().await, node.merchant().await, Receiver::start().await);
    let origin = format!("http://{}", receiver.address);
    let mut webhooks = Vec::new();
    for (merchant, path, chave) in
        [(&shop, "/phone/", CHAVE), (&shop, "/mail?ignorar=", "Pix@shop.example"), (&rival, "/rival", CHAVE)]
    {
        let fields = json!({"dialect": "bacen", "events": ["bacen.pix"], "chave": chave});
        webhooks.push(merchant.webhook_with(&format!("{origin}{path}"), fields).await.id);
    }

    for missed in [pix(shop.account_id, CHAVE, None), pix(shop.account_id, "other", Some("a"))] {
        assert_eq!(node.publish_event(missed).await.len(), 0);
    }
    for (count, chave, path) in [(1, CHAVE, "/phone/pix"), (2, "pix@shop.example", "/mail?ignorar=/pix")] {
        let published = pix(shop.account_id, chave, Some("pedido88"));
        assert_eq!(node.publish_event(published.clone()).await.len(), 1);
        let request = receiver.wait_for(count).await.pop().unwrap();
        assert_eq!((&*request.path, request.json()), (path, json!({"pix": [published["payload"]]})));
    }
    let found = shop.api.get("/api/external/deliveries?transaction_id=pedido88").await.expect(200);
    assert_eq!(found["deliveries"].as_array().unwrap().len(), 2);

    node.admin().post(&format!("/api/admin/webhooks/{}/test", webhooks[2]), json!({})).await.expect(202);
    let test = receiver.wait_for(3).await.remove(2);
    assert_eq!((&*test.path, test.text()), ("/rival/pix", r#"{"pix":[]}"#));

    let second = format!("/api/external/webhooks/{}", webhooks[1]);
    shop.api.patch(&second, json!({"chave": CHAVE})).await.expect(409);
    shop.api.patch(&second, json!({"events": ["bacen.rec"]})).await.expect(400);
    shop.api.patch(&second, json!({"events": ["bacen.rec"], "chave": null})).await.expect(200);
    shop.api.post(&format!("{second}/rotate-secret"), json!({})).await.expect(422);

    let exported = node.db.pixhook(&["export", "webhooks", "--with-secrets"]).run().await.success();
    let other = Database::new().await;
    other.pixhook(&["import", "-"]).stdin(exported).run().await.success();
    assert_eq!(other.count(&format!("webhooks WHERE chave = '{CHAVE}'")).await, 2);
}

#[tokio::test]
async fn the_routes_keep_one_webhook_for_each_key_and_page_them() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let (shop, rival) = (node.merchant().await, node.merchant().await);
    let api = signed_in(&node, &shop.client_id, &shop.client_secret).await;
    for (path, url) in [
        ("webhook/+5511999990000", "https://shop.example/old"),
        ("webhook/%2B5511999990000", "https://shop.example/new"),
        ("webhook/pix@shop.example", "https://shop.example/mail"),
        ("webhookrec", "https://shop.example/rec"),
    ] {
        let reply = put(&api, path, url).await;
        assert_eq!((reply.status, &*reply.text), (200, ""));
    }
    let shown = api.get("/api/pix/v2/webhook/%2B5511999990000").await.expect(200);
    assert_eq!(shown, json!({"webhookUrl": "https://shop.example/new", "chave": CHAVE, "criacao": shown["criacao"]}));
    assert_eq!(shop.api.get("/api/external/webhooks").await.expect(200)["webhooks"][0]["chave"], CHAVE);

    let list =
        "/api/pix/v2/webhook?inicio=2020-01-01T00:00:00+03:00&paginacao.itensPorPagina=1&paginacao.paginaAtual=1";
    let page = api.get(list).await.expect(200);
    let paging = json!({"paginaAtual": 1, "itensPorPagina": 1, "quantidadeDePaginas": 2, "quantidadeTotalDeItens": 2});
    assert_eq!(
        (&page["parametros"]["paginacao"], &page["webhooks"][0]["chave"]),
        (&paging, &json!("pix@shop.example"))
    );
    let none = api.get("/api/pix/v2/webhook?fim=2020-01-01T00:00:00Z").await.expect(200);
    assert_eq!((&none["webhooks"], &none["parametros"]["paginacao"]["quantidadeDePaginas"]), (&json!([]), &json!(1)));

    let of_rival = signed_in(&node, &rival.client_id, &rival.client_secret).await;
    assert_problem(&of_rival.get("/api/pix/v2/webhook/pix%40shop.example").await, 404, "WebhookNaoEncontrado");
    assert_problem(&of_rival.delete("/api/pix/v2/webhookrec").await, 404, "WebhookNaoEncontrado");
    assert_problem(&put(&api, "webhook/a", "http://shop.example/").await, 400, "WebhookOperacaoInvalida");
    assert_problem(&put(&api, "webhook/a%00", "https://shop.example/").await, 400, "WebhookOperacaoInvalida");
    assert_problem(&put(&api, "webhookcobr", "shop").await, 400, "WebhookCobROperacaoInvalida");
    for query in ["paginacao.paginaAtual=-1", "inicio=ontem", "inicio=2026-01-02T00:00:00Z&fim=2026-01-01T00:00:00Z"] {
        assert_problem(&api.get(&format!("/api/pix/v2/webhook?{query}")).await, 400, "WebhookConsultaInvalida");
    }
    api.delete("/api/pix/v2/webhook/pix%40shop.example").await.expect(204);
    assert_problem(&api.get("/api/pix/v2/webhook/pix@shop.example").await, 404, "WebhookNaoEncontrado");
}

#[tokio::test]
async fn a_token_has_the_limits_of_its_key() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api"), ("PIXHOOK_TRUSTED_PROXIES", "127.0.0.1")]).await;
    let keys = format!("/api/admin/accounts/{}/api-keys", node.account().await);
    let fields = json!({"allowed_ips": ["127.0.0.1"], "permissions": ["webhook:read"]});
    let key = node.admin().post(&keys, fields).await.expect(201);
    let (id, secret) = (text(&key["client_id"]), text(&key["client_secret"]));
    let ask = |form: String| {
        node.anonymous().post_raw(TOKEN, form).header("content-type", "application/x-www-form-urlencoded")
    };
    let good = format!("grant_type=client_credentials&client_id={id}&client_secret={secret}");
    assert_eq!(ask(good.clone()).await.expect(200)["scope"], "webhook.read webhookrec.read webhookcobr.read");
    assert_eq!(ask(format!("{good}x")).await.expect(401)["error"], "invalid_client");
    assert_eq!(ask(good.replace("client_cr", "cr")).await.expect(400)["error"], "unsupported_grant_type");
    ask(good).header("x-forwarded-for", "127.0.0.2").await.expect(403);

    let api = signed_in(&node, &id, &secret).await;
    api.get("/api/pix/v2/webhook").await.expect(200);
    assert_problem(&api.get("/api/pix/v2/webhook").header("x-forwarded-for", "127.0.0.2").await, 403, "AcessoNegado");
    assert_problem(&put(&api, "webhookrec", "https://shop.example/").await, 403, "AcessoNegado");
    assert_problem(&node.admin().get("/api/pix/v2/webhook").await, 401, "AcessoNegado");
    api.get("/api/admin/accounts").await.expect(401);
    node.admin().delete(&format!("{keys}/{id}")).await.expect(200);
    assert_problem(&api.get("/api/pix/v2/webhook").await, 401, "AcessoNegado");
}

#[cfg(feature = "external-tests")]
#[tokio::test]
async fn two_real_clients_register_a_receiver_behind_mutual_tls() {
    use crate::outbound::{Authority, nginx, spawn_listening};

    let (servers, senders) = (Authority::new("servers"), Authority::new("senders"));
    let (server, sender, receiver) = (servers.issue("127.0.0.1"), senders.issue("pixhook"), Receiver::start().await);
    let answer = format!("proxy_pass http://{}", receiver.address);
    let (front, port) = spawn_listening(|port| {
        nginx::demanding_certificate(port, "TLSv1.3", &server, senders.file(), &answer)
            .file("sender.pem", format!("{}{}", sender.chain, sender.key))
    })
    .await;
    let pair = front.directory().join("sender.pem").into_os_string().into_string().unwrap();
    let showing = [("PIXHOOK_CLIENT_CERT_FILE", &*pair), ("PIXHOOK_CLIENT_KEY_FILE", &*pair)];
    let node = Node::with(&[showing[0], showing[1], ("PIXHOOK_CA_FILE", servers.file())]).await;

    for (count, client) in [(1, "efipay"), (2, "pypix")] {
        let merchant = node.merchant().await;
        let url = format!("https://127.0.0.1:{port}/{client}");
        let python = Program::new("python3").file("clients.py", include_str!("pix_clients.py"));
        let python = python.args(["clients.py", client, &node.url, &merchant.client_id, &merchant.client_secret]);
        python.args([CHAVE, &url, &pair]).run().await.success();

        let id = node.publish_event(pix(merchant.account_id, CHAVE, Some("a"))).await.remove(0);
        assert_eq!(node.wait_for_attempts(&id, 1).await["status"], "delivered");
        assert_eq!(receiver.wait_for(count).await.pop().unwrap().path, format!("/{client}/pix"));
    }
}
