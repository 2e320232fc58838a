//! Attempts' errors in Portuguese, whichever release stored them.

use super::*;

const ENGLISH: &str = "The server answered 301 with Location: https://shop.example/new. Redirects are not followed";
const EXACT: &str = "O servidor respondeu 301 com Location: https://shop.example/new.";
const GENERAL: &str = "O servidor respondeu com um redirecionamento.";

#[tokio::test]
async fn an_error_is_translated_by_its_code_or_else_by_its_kind() {
    let (node, receiver) = (node_without_retries().await, Receiver::start().await);
    let merchant = node.merchant().await;
    merchant.webhook(&receiver.url()).await;
    add_user(&node, "loja@example.com", "viewer", Some(merchant.account_id)).await;
    let tab = Tab::signed_in(&node, "/portal", "loja@example.com").await;
    let in_portuguese = |path: &str| tab.get(path).header("accept-language", "pt-BR");

    // Each failure keeps its own code among successes, and they store none.
    receiver.script([Answer::with(200, &[], ""), Answer::with(500, &[], ""), Answer::with(200, &[], "")]);
    node.publish_many(paid_event(merchant.account_id), 3).await;
    node.db.wait_for_count("delivery_attempts WHERE response_status = 200 AND error_coded IS NULL", 2).await;
    node.db.wait_for_count("delivery_attempts WHERE error_coded->'arguments'->>'status' = '500'", 1).await;

    receiver.answer(Answer::with(301, &[("location", "https://shop.example/new")], ""));
    let id = node.publish(merchant.account_id).await;
    let attempt = node.wait_for_status(&id, "failed").await["attempts"][0].clone();
    assert!(text(&attempt["error"]).starts_with(ENGLISH) && attempt.get("error_coded").is_none(), "{attempt}");
    node.db.wait_for_count("webhook_health WHERE last_error_kind = 'redirect' AND failing_since IS NOT NULL", 1).await;
    let delivery = format!("/deliveries/{id}");
    let webhook = format!("/webhooks/{}", node.db.value::<String>("SELECT id::text FROM webhooks").await);
    for path in [&delivery, &webhook] {
        expect_page(&tab.get(path).await, 200, &[ENGLISH]);
        let page = in_portuguese(path).await;
        expect_page(&page, 200, &[EXACT]);
        assert!(!page.text.contains(ENGLISH));
    }

    // Release 1.0.0 stored no code, and a stored one may have gone since.
    for coded in ["NULL", r#"'{"code": "attempt-from-the-future"}'"#, "'[1]'"] {
        node.db
            .execute(&format!("UPDATE delivery_attempts SET error_coded = {coded} WHERE error_kind = 'redirect'"))
            .await;
        expect_page(&in_portuguese(&delivery).await, 200, &[GENERAL, &format!("<p lang=\"en\">{ENGLISH}")]);
    }

    // A code that does not stand for the stored text is passed over.
    node.db.execute("UPDATE webhook_health SET last_error_kind = 'timeout', last_error = 'It took too long.'").await;
    expect_page(&in_portuguese(&webhook).await, 200, &["O servidor não respondeu a tempo."]);

    // The arguments of a fault of our own are not for a merchant.
    let our_fault = r#"UPDATE delivery_attempts
        SET error_kind = 'internal', error = 'pixhook lost a DNS lookup: private-detail.',
            error_coded = '{"code": "attempt-dns-lookup-lost", "arguments": {"cause": "private-detail"}}'"#;
    node.db.execute(our_fault).await;
    let page = in_portuguese(&delivery).await;
    expect_page(&page, 200, &["Uma falha do remetente interrompeu esta tentativa."]);
    assert!(!page.text.contains("private-detail"));
}
