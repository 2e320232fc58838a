//! Every route with every role, and changing a person's role.

use http::Method;

use super::*;

async fn token(node: &Node, role: &str) -> Api {
    let made = node.db.pixhook(&["token", "create", "--role", role, "--name", role, "--json"]).run().await.json();
    node.anonymous().with_token(&text(&made["token"]))
}

/// No id names anything, so a request that is let in changes nothing.
fn with_ids(route: &str) -> String {
    let id = if route.starts_with("/accounts/") { "999" } else { NO_SUCH_ID };
    route.replace("{account_id}", "999").replace("{id}", id)
}

fn roles_of_api(method: &str, route: &str) -> &'static [&'static str] {
    match (method, route.trim_start_matches("/api/admin")) {
        (_, "/metrics") => &["admin", "support", "viewer", "metrics"],
        (_, internal) if internal.starts_with("/api/internal/") => &["admin", "publisher"],
        ("GET", _) => &["admin", "support", "viewer"],
        ("POST", "/accounts/{account_id}/portal-links") => &["admin", "dashboard"],
        ("POST", "/deliveries/{id}/replay" | "/replays" | "/webhooks/{id}/test")
        | ("POST", "/accounts/{account_id}/webhooks/{id}/catch-up")
        | ("DELETE", "/replays/{id}") => &["admin", "support"],
        _ => &["admin"],
    }
}

#[tokio::test]
async fn each_route_of_the_apis_takes_only_its_roles() {
    let node = Node::start().await;
    let described = node.anonymous().get("/openapi.json").await.expect(200);
    let mut walked = 0;
    for role in ["admin", "support", "viewer", "dashboard", "publisher", "metrics"] {
        let api = token(&node, role).await;
        for (route, operations) in described["paths"].as_object().unwrap() {
            for (method, operation) in operations.as_object().unwrap() {
                if operation["security"][0].get("token").is_none() {
                    continue;
                }
                let method: Method = method.to_uppercase().parse().unwrap();
                let roles = roles_of_api(method.as_str(), route);
                let reply = api.send(method.clone(), &with_ids(route), "{}").await;
                assert_eq!(reply.status != 403, roles.contains(&role), "{role}: {method} {route}: {}", reply.text);
                assert!(text(&operation["description"]).ends_with(&format!("Roles: {}.", roles.join(", "))), "{route}");
                walked += 1;
            }
        }
    }
    assert!(walked > 6 * 40, "{walked}");
}

/// Reads the pages' routes from their source, so that a new one is walked too.
fn routes_of_pages() -> Vec<String> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/web/pages")).unwrap();
    let source: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let calls = source.split(".route(").skip(1).filter_map(|call| call.trim_start().strip_prefix('"'));
    let routes = calls.map(|call| call.split('"').next().unwrap().trim_end_matches('/').to_owned());
    routes.filter(|route| !route.starts_with("/sign-o")).collect()
}

fn least_role_of_page(is_post: bool, route: &str) -> &'static str {
    let resends = ["/replay", "/replays/new", "/replays/{id}/stop", "/catch-up", "/test"];
    let changes = ["/new", "/edit", "/role", "/remove"];
    match route {
        "/sign-in" | "/language" | "/join" | "/password" => "viewer",
        _ if resends.iter().any(|end| route.ends_with(end)) => "support",
        _ if is_post || changes.iter().any(|end| route.ends_with(end)) => "admin",
        _ => "viewer",
    }
}

#[tokio::test]
async fn each_page_takes_only_its_roles() {
    const RISING: [&str; 3] = ["viewer", "support", "admin"];
    let node = Node::start().await;
    let account_id = node.account().await;
    let mut refused = 0;
    for (site, role) in RISING.map(|role| ("/console", role)).into_iter().chain([("/portal", "viewer")]) {
        let email = format!("{role}@{}.example", &site[1..]);
        add_user(&node, &email, role, (site == "/portal").then_some(account_id)).await;
        let tab = Tab::signed_in(&node, site, &email).await;
        for route in routes_of_pages() {
            let path = with_ids(&route);
            for is_post in [false, true] {
                let call = |tab: &Tab| if is_post { tab.post(&path, &[]) } else { tab.get(&path) };
                // A stranger is sent to sign in, unless this site has no such route.
                if call(&Tab::open(&node, site)).await.status == 404 {
                    continue;
                }
                let rank = |role| RISING.iter().position(|known| *known == role);
                let is_allowed = rank(role) >= rank(least_role_of_page(is_post, &route));
                assert_eq!(call(&tab).await.status != 403, is_allowed, "{role}: {site}{route}, post: {is_post}");
                refused += usize::from(!is_allowed);
            }
        }
    }
    assert!(refused > 90, "{refused}");
}

#[tokio::test]
async fn support_resends_but_sees_no_secret_and_undoes_no_admins_decision() {
    let (node, receiver) = (node_without_retries().await, Receiver::answering(Answer::Status(500)).await);
    let merchant = node.merchant().await;
    let webhook = merchant.webhook(&format!("{}?hmac=s3cret", receiver.url())).await.id;
    let failed = node.publish(merchant.account_id).await;
    node.wait_for_status(&failed, "failed").await;
    node.admin().post("/api/admin/pause", json!({})).await.expect(200);
    let (cancelled, retracted) = (node.publish(merchant.account_id).await, node.publish(merchant.account_id).await);
    let false_event = json!({"event_id": node.delivery(&retracted).await["event_id"], "retract": true});
    node.admin().post("/api/admin/cancellations", false_event).await.expect(200);
    let job = text(&node.admin().post("/api/admin/cancellations", json!({"all": true})).await.expect(200)["id"]);

    let support = token(&node, "support").await;
    let replay =
        |id: &str| support.post(&format!("/api/admin/deliveries/{id}/replay"), json!({"send_retracted": true}));
    expect_page(&replay(&cancelled).await, 403, &["admin"]);
    expect_page(&replay(&retracted).await, 403, &["admin"]);
    support.post("/api/admin/replays", json!({"reason": "cancelled"})).await.expect(403);
    replay(&failed).await.expect(202);
    let shown = support.get(&format!("/api/admin/accounts/{}/webhooks/{webhook}", merchant.account_id)).await;
    assert!(shown.status == 200 && !shown.text.contains("s3cret"));

    add_user(&node, "help@example.com", "support", None).await;
    let tab = Tab::signed_in(&node, "/console", "help@example.com").await;
    tab.post("/deliveries/replay", &[("cancelled_id", &cancelled)]).await.expect(303);
    tab.get("/replays/new?reason=cancelled").await.expect(403);
    tab.post(&format!("/replays/{job}/stop"), &[]).await.expect(404);
    assert_eq!(node.db.count("webhook_deliveries WHERE reason = 'cancelled'").await, 2);
    let page = tab.get(&format!("/webhooks/{webhook}")).await;
    expect_page(&page, 200, &["Send a test event", "Catch up"]);
    assert!(!page.text.contains("/edit") && !page.text.contains("/delete"));
}

#[tokio::test]
async fn revoking_a_dashboards_token_signs_out_those_whom_it_let_in() {
    let node = Node::start().await;
    let links = format!("/api/admin/accounts/{}/portal-links", node.account().await);
    let dashboard = token(&node, "dashboard").await;
    expect_page(&dashboard.post(&links, json!({"role": "support", "name": "A"})).await, 400, &["admin, viewer"]);
    let link = text(&dashboard.post(&links, json!({"role": "admin", "name": "A"})).await.expect(201)["url"]);
    let tab = Tab::open(&node, "/portal");
    let tab = tab.with_cookies_of(&node.anonymous().get(&link[node.url.len()..]).await);
    assert!(tab.is_signed_in().await);
    node.db.execute("UPDATE tokens SET revoked_at = now() WHERE role = 'dashboard'").await;
    assert!(!tab.is_signed_in().await);
}

#[tokio::test]
async fn a_command_changes_a_role_in_place_and_tells_of_the_tokens_that_stay() {
    let node = Node::start().await;
    add_user(&node, "ana@example.com", "admin", None).await;
    add_user(&node, "shop@example.com", "viewer", Some(node.account().await)).await;
    let ana = Tab::signed_in(&node, "/console", "ana@example.com").await;
    ana.post("/tokens/new", &[("name", "her script"), ("role", "admin")]).await.expect(200);
    ana.post("/operators/new", &[("email", "friend@example.com"), ("role", "admin")]).await.expect(200);

    let changed = node.db.pixhook(&["user", "role", "ana@example.com", "support"]).run().await.success();
    assert!(changed.contains("her script") && changed.contains("pixhook token revoke"), "{changed}");
    assert!(ana.is_signed_in().await);
    ana.post("/pause", &[]).await.expect(403);
    assert_eq!(node.db.count("users WHERE link_hash IS NOT NULL").await, 0);
    assert_eq!(node.db.count("audit_log WHERE details->'changed'->'role'->>'to' = 'support'").await, 1);

    for (email, role) in [("shop@example.com", "support"), ("ana@example.com", "dashboard")] {
        assert!(node.db.pixhook(&["user", "role", email, role]).run().await.failure().contains("viewer"));
    }
    let removed =
        node.db.pixhook(&["user", "remove", "ana@example.com", "--revoke-tokens", "--json"]).run().await.json();
    assert_eq!(removed["tokens"][0]["name"], "her script");
    assert_eq!(node.db.count("tokens WHERE revoked_at IS NOT NULL").await, 1);
}
