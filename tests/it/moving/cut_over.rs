//! The manual's page on moving in, run as it is written, beside an old sender and under load.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use tokio::sync::{RwLock, mpsc};

use super::*;

const PAGE: &str = include_str!("../../../docs/moving-in.md");
const MERCHANTS: usize = 2_000;
const COHORT: usize = 1_000;
const PUBLISHERS: usize = 4;
const BATCH: usize = 50;
/// The receivers of the merchants whose numbers this divides are down while their cohort moves back.
const DOWN: usize = 20;

fn block(language: &str, start: &str) -> &'static str {
    let fence = format!("```{language}\n");
    let mut blocks = PAGE.split(&fence).skip(1).map(|rest| rest.split_once("```").unwrap().0);
    blocks.find(|block| block.starts_with(start)).expect(start)
}

async fn run_block(start: &str, db: &Database, directory: &Path) {
    let pixhook = Path::new(env!("CARGO_BIN_EXE_pixhook")).parent().unwrap().to_owned();
    let path = std::env::join_paths([pixhook, "/bin".into()]).unwrap();
    let mut shell = Program::new("/bin/sh").args(["-ec", block("sh", start)]).env("PATH", path);
    shell.command.current_dir(directory);
    let settings =
        [("DATABASE_URL", &*db.url), ("PIXHOOK_MASTER_KEY", MASTER_KEY), ("PIXHOOK_ALLOW_NETWORKS", "127.0.0.0/8")];
    shell.settings(&settings).run().await.success();
}

fn reference(merchant: usize) -> String {
    format!("mer_{merchant:06x}")
}

fn merchant_of(payment: usize) -> usize {
    payment * 7 % MERCHANTS
}

fn event_of(payment: usize) -> Value {
    let payload = json!({"id": format!("pay_{payment}"), "centavos": payment + 1});
    json!({"account_reference": reference(merchant_of(payment)), "event_type": "payment.received", "payload": payload})
}

/// The provider's own sender writes this, with none of pixhook's code.
fn old_body(payment: usize) -> String {
    let (merchant, centavos) = (reference(merchant_of(payment)), payment + 1);
    let amount = format!("{}.{:02}", centavos / 100, centavos % 100);
    format!(r#"{{"event":"PAYMENT_RECEIVED","merchant":"{merchant}","payment":"pay_{payment}","amount":"{amount}"}}"#)
}

fn payment_in(body: &Value) -> usize {
    text(&body["payment"]).strip_prefix("pay_").unwrap().parse().unwrap()
}

struct Provider {
    secrets: Mutex<Vec<String>>,
    /// A publisher holds this while it hands a payment to its sender, so a change waits for those under way.
    on_pixhook: RwLock<HashSet<usize>>,
    payments: AtomicUsize,
    accepted: Mutex<HashMap<usize, usize>>,
    accepted_from_pixhook: AtomicUsize,
    some_are_down: AtomicBool,
    is_closing: AtomicBool,
}

impl Provider {
    fn signature(&self, payment: usize) -> String {
        hex::encode(hmac_sha256(&self.secrets.lock().unwrap()[merchant_of(payment)], &old_body(payment)))
    }

    /// Every merchant's receiver. It drops no repeats, so that each one shows.
    fn receive(&self, request: &Received) -> Answer {
        let payment = payment_in(&request.json());
        let signature = request.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("x-signature"));
        let is_genuine = request.text() == old_body(payment)
            && request.path == format!("/hook/{}", merchant_of(payment))
            && signature.is_some_and(|(_, value)| *value == self.signature(payment));
        if !is_genuine {
            return Answer::Status(401);
        }
        if merchant_of(payment).is_multiple_of(DOWN) && self.some_are_down.load(SeqCst) {
            return Answer::Status(500);
        }
        *self.accepted.lock().unwrap().entry(payment).or_default() += 1;
        self.accepted_from_pixhook.fetch_add(request.header("User-Agent").is_some().into(), SeqCst);
        Answer::Status(200)
    }

    async fn publish(&self, pixhook: Api, old_sender: &mpsc::Sender<usize>) {
        while !self.is_closing.load(SeqCst) {
            let on_pixhook = self.on_pixhook.read().await;
            let first = self.payments.fetch_add(BATCH, SeqCst);
            let (moved, others): (Vec<usize>, Vec<usize>) =
                (first..first + BATCH).partition(|payment| on_pixhook.contains(&merchant_of(*payment)));
            let keyed = |payment: &usize| with(event_of(*payment), json!({"idempotency_key": payment.to_string()}));
            let events: Vec<Value> = moved.iter().map(keyed).collect();
            let reply = pixhook.post("/api/internal/events/batch", json!({"events": events})).await.expect(200);
            assert!(reply["results"].as_array().unwrap().iter().all(|result| result["status"] == 202), "{reply}");
            drop(on_pixhook);
            for payment in others {
                old_sender.send(payment).await.unwrap();
            }
        }
    }

    /// The old sender, which goes on with what it was given whatever has moved since.
    async fn send(&self, receiver: &Receiver, mut queue: mpsc::Receiver<usize>) {
        let (api, retries) = (Api::at(&receiver.url()), Mutex::new(Vec::new()));
        let attempt = async |payment: usize| {
            let call = api.post_raw(&format!("/{}", merchant_of(payment)), old_body(payment));
            if call.header("x-signature", self.signature(payment)).await.status != 200 {
                retries.lock().unwrap().push(payment);
            }
        };
        futures_util::stream::poll_fn(|context| queue.poll_recv(context)).for_each_concurrent(8, attempt).await;
        let due = std::mem::take(&mut *retries.lock().unwrap());
        futures_util::stream::iter(due).for_each_concurrent(8, attempt).await;
    }

    fn webhooks_csv(&self, receiver: &Receiver) -> String {
        let row = |(merchant, secret)| {
            format!("{},{}/{merchant},*,acme,{secret},true\n", reference(merchant), receiver.url())
        };
        let rows: String = self.secrets.lock().unwrap().iter().enumerate().map(row).collect();
        format!("account_reference,url,events,dialect,secret,allow_insecure\n{rows}")
    }

    fn recording(&self) -> String {
        let line = |payment: usize| {
            let request = json!({"headers": {"X-Signature": self.signature(payment)}, "body": old_body(payment)});
            let secret = self.secrets.lock().unwrap()[merchant_of(payment)].clone();
            format!("{}\n", with(event_of(payment), json!({"secret": secret, "request": request})))
        };
        (0..MERCHANTS).map(line).collect()
    }

    async fn wait_for_payments(&self) {
        let enough = self.payments.load(SeqCst) + MERCHANTS;
        until("a payment for every merchant", async || self.payments.load(SeqCst) >= enough).await;
    }
}

#[tokio::test]
async fn two_cohorts_move_in_and_one_moves_back_and_each_payment_arrives_once() {
    let (node, receiver, directory) = (Node::start().await, Receiver::start().await, tempfile::tempdir().unwrap());
    let (db, directory) = (&node.db, directory.path());
    let write = |name: &str, content: &str| std::fs::write(directory.join(name), content).unwrap();
    let provider = Arc::new(Provider {
        secrets: Mutex::new((0..MERCHANTS).map(|merchant| format!("secret-{merchant}")).collect()),
        on_pixhook: RwLock::default(),
        payments: AtomicUsize::new(0),
        accepted: Mutex::default(),
        accepted_from_pixhook: AtomicUsize::new(0),
        some_are_down: AtomicBool::new(false),
        is_closing: AtomicBool::new(false),
    });
    let receivers = provider.clone();
    receiver.answer_by(move |request| receivers.receive(request));

    write("acme.toml", block("toml", "name"));
    write("recorded.jsonl", &provider.recording());
    run_block("pixhook dialect check", db, directory).await;
    write("webhooks.csv", &provider.webhooks_csv(&receiver));
    run_block("pixhook import webhooks.csv --dry-run", db, directory).await;
    provider.secrets.lock().unwrap()[COHORT + 1] = "replaced-after-the-import".to_owned();

    let (old_sender, queue) = mpsc::channel(BATCH);
    let moves = async {
        for cohort in [0..COHORT, COHORT..MERCHANTS] {
            write("webhooks.csv", &provider.webhooks_csv(&receiver));
            run_block("pixhook import webhooks.csv --update", db, directory).await;
            provider.on_pixhook.write().await.extend(cohort);
            provider.wait_for_payments().await;
        }

        provider.some_are_down.store(true, SeqCst);
        provider.wait_for_payments().await;
        provider.on_pixhook.write().await.retain(|merchant| *merchant < COHORT);
        write("cohort.txt", &(COHORT..MERCHANTS).map(|merchant| reference(merchant) + "\n").collect::<String>());
        run_block("cohort=", db, directory).await;
        provider.some_are_down.store(false, SeqCst);
        let unsent = std::fs::read_to_string(directory.join("unsent.jsonl")).unwrap();
        assert!(unsent.lines().count() >= COHORT / DOWN / 2);
        for line in unsent.lines() {
            old_sender.send(payment_in(&serde_json::from_str::<Value>(line).unwrap()["body"])).await.unwrap();
        }
        provider.wait_for_payments().await;
        provider.is_closing.store(true, SeqCst);
    };
    let publishers = (0..PUBLISHERS).map(|_| provider.publish(node.publisher(), &old_sender));
    let load = futures_util::future::join(moves, futures_util::future::join_all(publishers));
    let mut sending = std::pin::pin!(provider.send(&receiver, queue));
    tokio::select! {
        _ = load => {}
        () = &mut sending => unreachable!("its queue is still open"),
    }
    drop(old_sender);
    sending.await;
    until("pixhook's last retries", async || db.make_due().await == 0 && db.count("delivery_queue").await == 0).await;

    let accepted = provider.accepted.lock().unwrap().clone();
    let wrong = (0..provider.payments.load(SeqCst)).filter(|payment| accepted.get(payment) != Some(&1));
    assert_eq!(wrong.map(|payment| (payment, accepted.get(&payment))).take(10).collect::<Vec<_>>(), []);
    assert!(provider.accepted_from_pixhook.load(SeqCst) > MERCHANTS);
    assert_eq!(db.count("delivery_attempts WHERE response_status = 401").await, 0);
    assert_eq!(std::fs::read_to_string(directory.join("cohort.jsonl")).unwrap().lines().count(), COHORT);
}

#[tokio::test]
async fn a_rollback_hands_over_what_has_failed_too_and_nothing_that_was_withdrawn() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "none")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Status(500)).await);
    let (db, directory) = (&node.db, tempfile::tempdir().unwrap());
    merchant.webhook(&receiver.url()).await;
    run(db, &format!("account reference {} mer_1", merchant.account_id)).await.success();
    let publish = async |order: &str| {
        node.publish_event(with(paid_event(merchant.account_id), json!({"payload": {"external_id": order}})))
            .await
            .remove(0)
    };
    for order in ["failed", "false"] {
        node.wait_for_status(&publish(order).await, "failed").await;
    }
    run(db, "pause").await.success();
    publish("cancelled").await;
    publish("pending").await;
    run(db, "cancel --external-id cancelled --yes").await.success();
    run(db, "cancel --external-id false --retract --yes").await.success();

    std::fs::write(directory.path().join("cohort.txt"), "mer_1\n").unwrap();
    run_block("cohort=", db, directory.path()).await;
    let unsent = std::fs::read_to_string(directory.path().join("unsent.jsonl")).unwrap();
    let orders = unsent.lines().map(|line| text(&serde_json::from_str::<Value>(line).unwrap()["external_id"]));
    assert_eq!(orders.collect::<Vec<_>>(), ["failed", "pending"]);
}
