//! A small database, made through the product, with a row in every table and a delivery in every state.

use super::*;

pub const PASSWORD: &str = "a specimen's password";
pub const HEADER_VALUE: &str = "shop-key-1";
const EMAIL: &str = "ops@example.com";
const SCHEDULES: [(&str, &str); 3] = [
    ("PIXHOOK_OWEM_RETRY_DELAYS", "1h"),
    ("PIXHOOK_STANDARD_RETRY_DELAYS", "1h"),
    ("PIXHOOK_FYPAY_RETRY_DELAYS", "none"),
];

pub fn sign_in(node: &Node, password: &str) -> Call {
    let form = form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("email", EMAIL), ("password", password)])
        .finish();
    node.anonymous().post_raw("/console/sign-in", form).header("content-type", "application/x-www-form-urlencoded")
}

pub fn replay_nothing(merchant: &Api) -> Call {
    merchant.post("/api/external/replays", json!({"external_id": "none"})).header("Idempotency-Key", "specimen")
}

struct Shop {
    /// Only accepts.
    api: Node,
    merchant: Merchant,
    receiver: Receiver,
    secrets: Value,
}

pub async fn make() -> (Database, Memory) {
    let api = Node::with(&[("PIXHOOK_ROLE", "api"), ("PIXHOOK_OWEM_EXPIRE_AFTER", "off")]).await;
    let mut shop = Shop { merchant: api.merchant().await, api, receiver: Receiver::start().await, secrets: json!({}) };
    let db = shop.api.db.clone();

    shop.publish(&shop.api, "pix.charge.created").await;
    let mut forgetful = db.node(&[("PIXHOOK_RETENTION", "1s")]).await;
    db.wait_for_count("events", 0).await;
    forgetful.stop().await;
    db.pixhook(&["retention", "set", "off"]).run().await.success();

    shop.register().await;
    shop.reach_every_state().await;
    shop.remember().await
}

impl Shop {
    async fn register(&mut self) {
        let account = format!("/api/admin/accounts/{}", self.merchant.account_id);
        let key = self.api.admin().post(&format!("{account}/signing-key"), json!({})).await.expect(201);
        for mut fields in [
            json!({"events": ["pix.charge.paid", "pix.payout.failed"], "description": "São Paulo", "max_concurrency": 4}),
            json!({"events": ["pix.charge.paid"], "unsigned": true}),
            json!({"events": ["pix.charge.paid"], "dialect": "standard", "rate_limit": 100}),
            json!({"events": ["pix.charge.expired"], "dialect": "standard"}),
            json!({"events": ["MedCreated"], "dialect": "fypay"}),
        ] {
            fields["url"] = json!(self.receiver.url().replace("://", "://shop:password@"));
            (fields["allow_insecure"], fields["headers"]) =
                (json!(true), json!([{"key": "X-Shop-Key", "value": HEADER_VALUE}]));
            let made = self.api.admin().post(&format!("{account}/webhooks"), fields).await.expect(201);
            let id = text(&made["id"]);
            self.secrets[&id] = match made["dialect"].as_str() {
                Some("fypay") => key["key"].clone(),
                Some("standard") => {
                    let rotate = self.api.admin().post(&format!("{account}/webhooks/{id}/rotate-secret"), json!({}));
                    rotate.await.expect(200)["secret"].clone()
                }
                _ => made["secret"].clone(),
            };
        }
    }

    async fn reach_every_state(&self) {
        let (db, admin) = (&self.api.db, self.api.admin());
        let finished = async |reason: &str, count| {
            db.wait_for_count(&format!("webhook_deliveries WHERE reason = '{reason}'"), count).await;
        };
        self.publish(&self.api, "pix.payout.failed").await;
        db.execute("UPDATE delivery_queue SET expires_at = now()").await;
        let mut sender = db.node(&SCHEDULES).await;
        finished("expiry_guard", 1).await;

        for (status, attempts) in [(200, 4), (429, 8)] {
            self.receiver.answer(Answer::with(status, &[], b"n\xe3o\0"));
            self.publish(&sender, "pix.charge.paid").await;
            self.publish(&sender, "MedCreated").await;
            db.wait_for_count("delivery_attempts", attempts).await;
        }

        // This pauses the webhook, so its next deliveries are held.
        self.receiver.answer(Answer::Status(410));
        self.publish(&sender, "pix.charge.expired").await;
        finished("endpoint_gone", 1).await;
        self.publish(&sender, "pix.charge.expired").await;
        db.execute("UPDATE delivery_queue SET due_at = now() - interval '73 hours' WHERE held").await;
        finished("endpoint_unavailable", 1).await;
        for replayed in [false, true] {
            let mut filter = json!({"event_id": self.publish(&sender, "pix.charge.expired").await.1["id"]});
            admin.post("/api/admin/cancellations", filter.clone()).await.expect(200);
            if replayed {
                filter["reason"] = json!("cancelled");
                admin.post("/api/admin/replays", filter).await.expect(202);
            }
        }
        db.wait_for_count("delivery_queue WHERE bulk", 1).await;
        let false_event = self.publish(&sender, "pix.charge.expired").await.1["id"].clone();
        admin.post("/api/admin/cancellations", json!({"event_id": false_event, "retract": true})).await.expect(200);
        let erased_event = self.publish(&sender, "pix.charge.expired").await.1["id"].clone();
        erase(&sender, json!({"event_id": erased_event, "now": true})).await;
        self.publish(&sender, "pix.charge.expired").await;

        let fields = json!({"events": ["pix.charge.created"], "is_active": false});
        let doomed = self.merchant.webhook_with(&self.receiver.url(), fields).await;
        self.publish(&sender, "pix.charge.created").await;
        let path = format!("/api/external/webhooks/{}", doomed.id);
        self.merchant.api.patch(&path, json!({"url": format!("{}/moved", self.receiver.url())})).await.expect(200);
        self.merchant.api.delete(&path).await.expect(200);
        finished("webhook_deleted", 1).await;

        self.mend_a_template(&sender).await;

        self.receiver.answer(Answer::Hold);
        self.publish(&sender, "MedCreated").await;
        self.receiver.wait_for(10).await;
        db.wait_for_count("webhook_health", 5).await;
        sender.kill().await;
        // These tables hold passing states, which would otherwise take long waits to reach.
        db.execute(
            "INSERT INTO webhook_rates SELECT id FROM webhooks LIMIT 1;
             UPDATE webhook_health SET behind_since = now(), behind_noticed = true WHERE incident = 'gone'",
        )
        .await;

        let exhausted = json!({"reason": "attempts_exhausted"});
        let stopped = admin.post("/api/admin/replays", exhausted.clone()).await.expect(202);
        admin.delete(&format!("/api/admin/replays/{}", text(&stopped["id"]))).await.expect(200);
        admin.post("/api/admin/replays", exhausted).await.expect(202);
        admin.post("/api/admin/erasures", json!({"containing": CPF})).await.expect(202);
    }

    /// Leaves two versions of a dialect, and a delivery that neither of them can write.
    async fn mend_a_template(&self, sender: &Node) {
        let (db, admin) = (&self.api.db, self.api.admin());
        let source = "name = 'acme'\ntimeout = '9s'\nretry_delays = []\nbody = '{{ payload.payer | decimal(0, 2) }}'\n[events.boleto]";
        admin.post("/api/admin/dialects", json!({"source": source})).await.expect(201);
        let fields = json!({"dialect": "acme", "events": ["boleto"]});
        self.merchant.webhook_with(&self.receiver.url(), fields).await;
        self.publish(sender, "boleto").await;
        db.wait_for_count("webhook_deliveries WHERE reason = 'bad_template'", 1).await;
        admin.post("/api/admin/dialects", json!({"source": source.replace("9s", "8s")})).await.expect(201);
        let id: String = db.value("SELECT id::text FROM webhook_deliveries WHERE reason = 'bad_template'").await;
        admin.post(&format!("/api/admin/deliveries/{id}/replay"), json!({})).await.expect(202);
        db.wait_for_count("delivery_attempts WHERE error_kind = 'bad_template'", 2).await;
    }

    async fn remember(self) -> (Database, Memory) {
        let (node, db, merchant) = (&self.api, self.api.db.clone(), &self.merchant);
        db.pixhook(&["user", "create", EMAIL, "--password-stdin"]).stdin(PASSWORD).run().await.success();
        sign_in(node, PASSWORD).await.expect(303);
        sign_in(node, "a wrong password").await.expect(422);
        let form = format!("form_id={}", "0".repeat(32));
        node.anonymous().post_raw("/portal/sign-in", form).await.expect(422);
        let links = format!("/api/admin/accounts/{}/portal-links", merchant.account_id);
        node.admin().post(&links, json!({"role": "viewer", "name": "Owner"})).await.expect(201);
        let kept_reply = replay_nothing(&merchant.api).await.expect(202);
        let published = self.publish(node, "pix.payout.failed").await;
        db.execute(
            "INSERT INTO archive (id, url, due_by) VALUES (gen_random_uuid(), 's3://archive', now());
             INSERT INTO archive_open_file (name, day, cutoff, after_id, worker, leased_until)
             SELECT 'day=2026-01-01/a.parquet', '2026-01-01', now(), id, id, now() FROM archive",
        )
        .await;
        // These would otherwise take a mail server, and a wait of a minute. The two counts cancel out.
        db.execute(
            "UPDATE webhook_health SET mailed = incident;
             INSERT INTO alert_pauses SELECT max(id), now() FROM accounts;
             INSERT INTO minute_counts VALUES ('2026-01-01', 'failed', 1);
             INSERT INTO count_changes VALUES ('2026-01-01', 'failed', -1)",
        )
        .await;
        assert_covers_everything(&db).await;

        let first_page = async || Some(merchant.api.get("/api/external/events?limit=1").await.expect(200));
        let first_page = eventually("the feed", async || first_page().await.filter(|page| page["events"] != json!([])));
        let feed_cursor = text(&first_page.await["next_cursor"]);
        let in_feed = db.count("events").await - db.count("withdrawn_events").await;
        let events_after_cursor = read_feed(&merchant.api, &feed_cursor, in_feed as usize - 1).await;

        // A use is stored a moment later, which must not fall between these replies and the dump.
        db.wait_for_count("api_keys WHERE last_used_at IS NULL", 0).await;
        let account = format!("accounts/{}", merchant.account_id);
        let mut paths = ["", "/webhooks", "/api-keys", "/signing-key"].map(|path| format!("{account}{path}")).to_vec();
        paths.extend(["replays", "erasures", "audit"].map(str::to_owned));
        paths.extend(db.value::<Vec<String>>("SELECT array_agg('deliveries/' || id) FROM webhook_deliveries").await);
        let mut replies = json!({});
        for path in paths.iter().map(|path| format!("/api/admin/{path}")) {
            replies[&path] = node.admin().get(&path).await.expect(200);
        }

        let (admin_token, publisher_token) = (db.tokens.admin.clone(), db.tokens.publisher.clone());
        let Self { merchant: Merchant { client_id, client_secret, .. }, secrets, .. } = self;
        let memory = Memory {
            admin_token,
            publisher_token,
            client_id,
            client_secret,
            secrets,
            replies,
            published,
            kept_reply,
            feed_cursor,
            events_after_cursor,
        };
        (db, memory)
    }

    /// Returns the request and its reply.
    async fn publish(&self, node: &Node, event_type: &str) -> (Value, Value) {
        let order = format!("order-{}", node.db.count("events").await);
        let payload =
            json!({"medId": order, "external_id": order, "end_to_end_id": format!("E{order}"), "payer": "João"});
        let event = json!({"account_id": self.merchant.account_id, "event_type": event_type, "idempotency_key": order, "payload": payload});
        let receipt = node.publisher().post("/api/internal/events", event.clone()).await.expect(202);
        (event, receipt)
    }
}

async fn assert_covers_everything(db: &Database) {
    let tables = "SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'public'";
    let tables: Vec<String> = db.value(tables).await;
    let places = [
        "lease IS NOT NULL",
        "held AND bulk",
        "held AND NOT bulk",
        "step = 1",
        "NOT held AND lease IS NULL AND step = 0",
    ];
    for rows in tables.into_iter().chain(places.map(|place| format!("delivery_queue WHERE {place}"))) {
        assert_ne!(db.count(&rows).await, 0, "the specimen has nothing in {rows}");
    }
    let kinds = async |query| db.value::<i64>(query).await;
    assert_eq!(kinds("SELECT count(DISTINCT (status, reason)) FROM webhook_deliveries").await, 10);
    assert_eq!(kinds("SELECT count(DISTINCT state) FROM jobs WHERE kind = 'replay'").await, 3);
}
