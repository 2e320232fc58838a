//! Random histories of one delivery, played against the service and against a model of it.

use futures_util::future::join_all;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;

const ATTEMPTS_IN_SCHEDULE: i16 = 2;

#[derive(Clone, Copy, Debug)]
enum Step {
    Answer(u16),
    RetryComesDue,
    LeaseLapses,
    Replay,
    Cancel,
    SetPaused(bool),
}

/// What can be seen of a delivery from outside. `place` is a status, or where a pending one waits.
#[derive(Clone, Debug, Default, PartialEq, sqlx::FromRow)]
struct Seen {
    place: String,
    spent: i16,
    attempts: i64,
    #[sqlx(skip)]
    requests: usize,
}

#[derive(Default)]
struct Model {
    seen: Seen,
    paused: bool,
    /// This many requests have had their answers.
    answered: usize,
}

impl Model {
    fn is(&self, place: &str) -> bool {
        self.seen.place == place
    }

    fn take_turn(&mut self) {
        self.seen.place = if self.paused { "held" } else { "leased" }.to_owned();
        self.seen.requests += usize::from(!self.paused);
    }

    fn finish(&mut self, place: &str) {
        (self.seen.place, self.seen.spent) = (place.to_owned(), 0);
    }

    fn apply(&mut self, step: Step) {
        match step {
            Step::Answer(status) => {
                self.seen.attempts += i64::from(self.is("leased"));
                let any_open = std::mem::replace(&mut self.answered, self.seen.requests) < self.seen.requests;
                match (self.is("leased"), status, self.seen.spent + 1) {
                    (false, 200, _) if any_open && self.is("failed cancelled") => self.finish("delivered"),
                    (false, ..) => {}
                    (true, 200, _) => self.finish("delivered"),
                    (true, _, ATTEMPTS_IN_SCHEDULE) => self.finish("failed attempts_exhausted"),
                    (true, _, spent) => (self.seen.place, self.seen.spent) = ("timed".to_owned(), spent),
                }
            }
            Step::RetryComesDue if self.is("timed") => self.take_turn(),
            Step::LeaseLapses if self.is("leased") => {
                // The request is listed as interrupted, and its answer only corrects that entry.
                self.seen.attempts += 1;
                self.take_turn();
            }
            Step::Replay if !self.is("leased") => {
                self.seen.spent = 0;
                self.take_turn();
            }
            Step::Cancel if ["leased", "timed", "held"].contains(&self.seen.place.as_str()) => {
                // Its request is listed as interrupted too.
                self.seen.attempts += i64::from(self.is("leased"));
                self.finish("failed cancelled");
            }
            Step::SetPaused(paused) => {
                self.paused = paused;
                if self.is("held") {
                    self.take_turn();
                }
            }
            _ => {}
        }
    }
}

async fn play(node: &Node, steps: Vec<Step>) {
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Hold).await);
    let webhook = merchant.webhook(&receiver.url()).await;
    let id = node.publish(merchant.account_id).await;
    let look = async || {
        let query = "
            SELECT CASE WHEN status <> 'pending' THEN concat_ws(' ', status, reason, delivery_id)
                        WHEN lease IS NOT NULL THEN 'leased' WHEN held THEN 'held' WHEN NOT held THEN 'timed' END AS place,
                   coalesce(step, 0::smallint) AS spent, (SELECT count(*) FROM delivery_attempts WHERE delivery_id = id) AS attempts
            FROM webhook_deliveries LEFT JOIN delivery_queue ON delivery_id = id WHERE id = $1::uuid";
        let seen: Seen = sqlx::query_as(query).bind(&id).fetch_one(&node.db.pool).await.unwrap();
        Seen { requests: receiver.requests().len(), ..seen }
    };
    let make_due = async |lease: &str| {
        let statement = format!(
            "UPDATE delivery_queue SET due_at = now() WHERE delivery_id = '{id}' AND NOT held AND lease {lease}"
        );
        node.db.execute(&statement).await;
    };

    let mut model = Model::default();
    model.take_turn();
    for done in 0..=steps.len() {
        let expected = format!("{:?} after {:?}", model.seen, &steps[..done]);
        until(&expected, async || look().await == model.seen).await;
        let Some(&step) = steps.get(done) else { break };
        match step {
            Step::Answer(status) => receiver.release(status),
            Step::RetryComesDue => make_due("IS NULL").await,
            Step::LeaseLapses => make_due("IS NOT NULL").await,
            Step::Replay => assert_eq!(replay(node, &id).await.status, if model.is("leased") { 409 } else { 202 }),
            Step::Cancel => {
                node.admin().post("/api/admin/cancellations", json!({"webhook_id": webhook.id})).await.expect(200);
            }
            Step::SetPaused(paused) => change(&merchant, &webhook, json!({"is_active": !paused})).await,
        }
        model.apply(step);
    }
    assert!(receiver.requests().iter().all(|request| request.delivery_id() == id));
}

#[tokio::test]
async fn a_delivery_follows_the_model() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h"), ("PIXHOOK_OWEM_TIMEOUT", "1h")]).await;
    let step = prop_oneof![
        1 => Just(Step::Answer(200)),
        4 => Just(Step::Answer(500)),
        3 => Just(Step::RetryComesDue),
        2 => Just(Step::LeaseLapses),
        3 => Just(Step::Replay),
        1 => Just(Step::Cancel),
        2 => any::<bool>().prop_map(Step::SetPaused),
    ];
    let (histories, mut runner) = (prop::collection::vec(step, 16), TestRunner::deterministic());
    join_all((0..32).map(|_| play(&node, histories.new_tree(&mut runner).unwrap().current()))).await;
}
