//! Passwords, sign-ins and one-time links.

use super::*;

const EMAIL: &str = "ops@example.com";

#[tokio::test]
async fn a_sign_in_works_on_every_node_until_it_is_ended() {
    let node = Node::start().await;
    add_user(&node, EMAIL, "admin", None).await;

    assert_eq!(node.anonymous().get("/").await.header("location"), Some("/console"));
    for site in ["/console", "/portal"] {
        let led = Tab::open(&node, site).get("").await;
        expect_page(&node.anonymous().get(led.header("location").unwrap()).await, 200, &["type=\"password\""]);
        assert_eq!(Tab::open(&node, site).get("/").await.header("location"), Some(site));
    }
    let guest = Tab::open(&node, "/console");
    for (email, password) in [(EMAIL, "not the password"), ("nobody@example.com", PASSWORD), ("a\0@b", PASSWORD)] {
        let refused = guest.sign_in(email, password).await;
        expect_page(&refused, 422, &["The email or the password is wrong.", email]);
        assert!(!refused.text.contains(password));
    }
    Tab::open(&node, "/portal").sign_in(EMAIL, PASSWORD).await.expect(422);

    for (next, expected) in
        [("/console/audit?action=a", "/console/audit?action=a"), ("//example.com/console/", "/console")]
    {
        let fields = [("email", " OPS@example.com "), ("password", PASSWORD), ("next", next)];
        let reply = guest.post("/sign-in", &fields).header("origin", node.url.replace("http:", "https:")).await;
        assert_eq!(reply.header("location"), Some(expected));
        let cookie = reply.header("set-cookie").unwrap();
        assert!(
            ["HttpOnly", "SameSite=Lax", "Secure", "Path=/console"].iter().all(|part| cookie.contains(part)),
            "{cookie}"
        );
    }
    assert_eq!(node.db.count("users WHERE password_hash LIKE '$argon2id$%'").await, 1);

    let other_node = node.db.node(&[]).await;
    let tab = Tab {
        api: other_node.anonymous(),
        origin: other_node.url.clone(),
        ..Tab::signed_in(&node, "/console", EMAIL).await
    };
    assert!(tab.is_signed_in().await);
    tab.post("/sign-out", &[]).await.expect(303);
    assert!(!tab.is_signed_in().await);

    let tab = Tab::signed_in(&node, "/console", EMAIL).await;
    assert_eq!(node.db.count("sign_ins WHERE expires_at > now() + '12h'").await, 0);
    node.db.execute("UPDATE sign_ins SET expires_at = now()").await;
    assert!(!tab.is_signed_in().await);

    let tab = Tab::signed_in(&node, "/console", EMAIL).await;
    node.db.pixhook(&["user", "remove", EMAIL]).run().await.success();
    assert!(!tab.is_signed_in().await);
    assert!(!node.logs().contains(PASSWORD));
}

#[tokio::test]
async fn guessing_is_throttled_without_locking_the_user_out_elsewhere() {
    let node = Node::with(&[("PIXHOOK_TRUSTED_PROXIES", "127.0.0.1/32")]).await;
    add_user(&node, EMAIL, "admin", None).await;
    let guest = Tab::open(&node, "/console");

    let guesses = (0..12).map(|_| guest.sign_in(EMAIL, "a wrong guess").into_future());
    let replies = futures_util::future::join_all(guesses).await;
    let count = |status| replies.iter().filter(|reply| reply.status == status).count();
    assert_eq!((count(422), count(429)), (5, 7));
    expect_page(&guest.sign_in(EMAIL, PASSWORD).await, 429, &["Too many wrong passwords"]);
    guest.sign_in(EMAIL, PASSWORD).header("x-forwarded-for", "203.0.113.9").await.expect(303);

    node.db.execute("UPDATE password_tries SET expires_at = now()").await;
    let tab = Tab::signed_in(&node, "/console", EMAIL).await;

    // Asking for the password again is no way round it.
    let account_id = node.account().await.to_string();
    for password in ["wrong"; 5].into_iter().chain([PASSWORD]) {
        tab.post("/signing-key", &[("account_id", &account_id), ("password", password)]).await.expect(422);
    }
    assert_eq!(node.db.count("accounts WHERE signing_key IS NOT NULL").await, 0);
}

#[tokio::test]
async fn a_link_sets_a_password_once() {
    let node = Node::start().await;
    let made = node.db.pixhook(&["user", "create", EMAIL, "--origin", &node.url, "--json"]).run().await.json();
    let token_of = |link: String| link.split_once("/join?token=").unwrap().1.to_owned();
    assert!(text(&made["link"]).starts_with(&format!("{}/console/join?", node.url)));
    let token = token_of(text(&made["link"]));
    let guest = Tab::open(&node, "/console");
    let join = |token: &str, password, again| {
        guest.post("/join", &[("token", token), ("password", password), ("again", again)])
    };

    expect_page(&guest.get(&format!("/join?token={token}")).await, 200, &[EMAIL]);
    expect_page(&join(&token, "short", "short").await, 422, &["at least 12 characters", "aria-invalid"]);
    expect_page(&join(&token, PASSWORD, "another long password").await, 422, &["not the same"]);
    join(&token, PASSWORD, PASSWORD).await.expect(303);
    expect_page(&join(&token, PASSWORD, PASSWORD).await, 404, &["no longer works"]);
    assert!(!node.logs().contains(&token));

    let admin = Tab::signed_in(&node, "/console", EMAIL).await;
    let invite = format!("/accounts/{}/users/new", node.account().await);
    let link = shown_secret(&admin.post(&invite, &[("email", "shop@example.com"), ("role", "viewer")]).await);
    assert!(link.starts_with(&format!("{}/portal/join?", node.url)), "{link}");
    expect_page(
        &admin.post(&invite, &[("email", "Shop@example.com"), ("role", "admin")]).await,
        422,
        &["already been taken"],
    );
    node.db.execute("UPDATE users SET link_expires_at = now()").await;
    join(&token_of(link), PASSWORD, PASSWORD).await.expect(404);

    admin.post(&format!("/users/{}/remove", text(&made["user"]["id"])), &[]).await.expect(409);
    let change = |present| {
        admin.post(
            "/password",
            &[("present", present), ("password", "a whole new password"), ("again", "a whole new password")],
        )
    };
    change("not the password").await.expect(422);
    change(PASSWORD).await.expect(303);
    assert!(!admin.is_signed_in().await);
    guest.sign_in(EMAIL, PASSWORD).await.expect(422);
    guest.sign_in(EMAIL, "a whole new password").await.expect(303);

    let reset = node.db.pixhook(&["user", "reset", EMAIL, "--json"]).run().await.json();
    join(&token_of(text(&reset["link"])), PASSWORD, PASSWORD).await.expect(303);
    guest.sign_in(EMAIL, PASSWORD).await.expect(303);
    let listed = node.db.pixhook(&["user", "list"]).run().await.success();
    assert!(listed.contains(EMAIL) && listed.contains("shop@example.com"), "{listed}");
    assert!(node.db.pixhook(&["user", "create", "no address"]).run().await.failure().contains("email must look like"));
}
