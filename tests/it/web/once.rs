//! A form that is sent twice has one effect, whichever nodes the two requests reach.

use super::*;

#[tokio::test]
async fn repeats_on_two_nodes_get_one_reply_and_the_database_cannot_read_it() {
    let node = Node::start().await;
    let other_node = node.db.node(&[]).await;
    add_user(&node, "ops@example.com", "admin", None).await;
    let tab = Tab::signed_in(&node, "/console", "ops@example.com").await;
    let other = Tab { api: other_node.anonymous(), origin: other_node.url.clone(), ..tab.clone() };
    let form_id = hidden(&tab.get("/tokens/new").await, "form_id");
    let send = |tab: &Tab, name| tab.post("/tokens/new", &[("form_id", &form_id), ("name", name), ("role", "viewer")]);

    let requests = [&tab, &other, &tab, &other].map(|tab| send(tab, "report").into_future());
    let secrets: Vec<String> = futures_util::future::join_all(requests).await.iter().map(shown_secret).collect();
    assert!(secrets.iter().all(|secret| *secret == secrets[0]));
    assert_eq!(node.db.count("tokens WHERE name = 'report'").await, 1);
    node.anonymous().with_token(&secrets[0]).get("/api/admin/accounts").await.expect(200);
    let in_clear = format!("form_submissions WHERE position('{}'::bytea IN reply) > 0", secrets[0]);
    assert_eq!(node.db.count(&in_clear).await, 0);

    let signed_out = Tab { cookie: "other=1".to_owned(), ..tab.clone() };
    send(&signed_out, "report").await.expect(303);
    assert_eq!(node.db.count("form_submissions").await, 1);

    // Someone who goes back and types another name means another token.
    assert_ne!(shown_secret(&send(&tab, "audit").await), secrets[0]);
    node.db.execute("UPDATE form_submissions SET expires_at = now()").await;
    assert_ne!(shown_secret(&send(&tab, "report").await), secrets[0]);
}

#[tokio::test]
async fn a_refusal_that_may_pass_is_not_kept() {
    let node = Node::start().await;
    add_user(&node, "ops@example.com", "viewer", None).await;
    let tab = Tab::signed_in(&node, "/console", "ops@example.com").await;
    let form_id = "0".repeat(32);
    tab.post("/pause", &[("form_id", &form_id)]).await.expect(403);
    node.db.execute("UPDATE users SET role = 'admin'").await;
    tab.post("/pause", &[("form_id", &form_id)]).await.expect(303);
    assert_eq!(node.db.count("cluster WHERE paused_at IS NOT NULL").await, 1);
}
