use super::*;

const MEMBERS: &str = r#""z":12345678901234567890123,"price":10.50,"e":1e2,"a":"S\u00e3o","São":"💸","nul":"\u0000","pair":"\ud83d\udcb8","nested":{ "b" : [1, 2] },"medId":"m""#;

fn request(account_id: i64, event_type: &str, payload: &[u8]) -> Vec<u8> {
    [format!(r#"{{"account_id":{account_id},"event_type":"{event_type}","payload":"#).as_bytes(), payload, b"}"]
        .concat()
}

#[tokio::test]
async fn members_keep_their_bytes_on_every_attempt_and_a_bad_payload_harms_no_other() {
    let node = Node::start().await;
    let merchant = node.merchant().await;
    for (dialect, event_type) in
        [("owem", "pix.charge.paid"), ("standard", "pix.charge.expired"), ("fypay", "MedCreated")]
    {
        let receiver = Receiver::start().await;
        merchant.webhook_with(&receiver.url(), json!({"dialect": dialect, "events": [event_type]})).await;
        receiver.script([Answer::Status(500)]);
        let event = request(merchant.account_id, event_type, format!("{{\r\n  {MEMBERS}\r\n}}").as_bytes());
        let id =
            text(&node.publisher().post_raw("/api/internal/events", event).await.expect(202)["deliveries"][0]["id"]);
        node.wait_for_attempts(&id, 1).await;
        node.db.make_due().await;
        node.wait_for_status(&id, "delivered").await;
        replay(&node, &id).await;

        let requests = receiver.wait_for(3).await;
        assert!(requests[0].text().contains(&format!(",{MEMBERS}}}")), "{}", requests[0].text());
        assert!(requests.iter().all(|request| request.body == requests[0].body));
    }

    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(50_000), "]".repeat(50_000));
    let cases: [(&[u8], u16, &str); 8] = [
        (br#"{"external_id":"a\u0000"}"#, 202, "deliveries"),
        (br#"{"payer":{"name":"\ud800"}}"#, 400, "surrogate"),
        (br#"{"a":1,"a":2}"#, 400, "duplicate"),
        (br#"{"\ud800":1}"#, 400, "surrogate"),
        (b"{\"a\":\"S\xe3o\"}", 400, "UTF-8"),
        (deep.as_bytes(), 400, "nesting"),
        (b"[]", 400, "object"),
        (b"{}", 202, "deliveries"),
    ];
    let posts = cases.map(|(payload, ..)| {
        node.publisher()
            .post_raw("/api/internal/events", request(merchant.account_id, "pix.charge.paid", payload))
            .into_future()
    });
    for (reply, (_, status, cause)) in futures_util::future::join_all(posts).await.into_iter().zip(cases) {
        assert!(reply.status == status && reply.text.contains(cause), "expected {cause}: {reply:?}");
    }
    assert_eq!(node.db.count("events").await, 5);
}
