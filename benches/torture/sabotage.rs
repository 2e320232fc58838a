//! Bugs that pixhook might have had, put into its database as triggers. Each breaks a rule of the checker.

use sqlx::{AssertSqlSafe, PgConnection};

#[derive(Clone, Copy, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Sabotage {
    /// Some deliveries are acknowledged and never stored
    Drop,
    /// Some idempotency keys are forgotten
    Forget,
    /// An event's amount changes after a failed attempt
    Alter,
    /// Some delivered ones go back into the queue
    Repeat,
    /// Some attempts are not logged
    Hide,
    /// Failed deliveries are marked as delivered
    Finish,
    /// Some deliveries leave the queue and stay pending
    Strand,
    /// Some events are put at the start of the feed, behind its readers
    Misplace,
    /// Some deliveries lose their ordering key
    Reorder,
    /// Cancelled and retracted deliveries go back into the queue
    Revive,
    /// Some bodies are recorded with another amount than was sent
    Misrecord,
    /// An erasure leaves the receivers' replies
    Remember,
    /// Some deliveries that a replay or a catch-up has queued end at once, unsent
    Ignore,
    /// Webhooks do not follow callback URLs
    Misdirect,
}

impl Sabotage {
    /// When its trigger fires, and what it does. A random byte of an id picks the victims.
    fn trigger(self) -> (&'static str, &'static str) {
        match self {
            Self::Drop => {
                ("BEFORE INSERT ON webhook_deliveries FOR EACH ROW WHEN (get_byte(uuid_send(NEW.id), 15) < 4)", "RETURN NULL")
            }
            Self::Forget => (
                "BEFORE INSERT ON events FOR EACH ROW WHEN (get_byte(uuid_send(NEW.id), 15) < 128)",
                "NEW.idempotency_key := NULL",
            ),
            Self::Alter => (
                "AFTER INSERT ON delivery_attempts FOR EACH ROW WHEN (NEW.error_kind = 'http_status')",
                "UPDATE events SET payload = convert_to(replace(convert_from(payload, 'UTF8'), ':300000,', ':900000,'), 'UTF8')
                 WHERE id = (SELECT event_id FROM webhook_deliveries WHERE id = NEW.delivery_id)",
            ),
            Self::Repeat => (
                "AFTER DELETE ON delivery_queue FOR EACH ROW WHEN (OLD.step = 0 AND get_byte(uuid_send(OLD.delivery_id), 14) < 4)",
                "INSERT INTO delivery_queue (delivery_id, webhook_id, due_at, step)
                 SELECT id, webhook_id, now(), 1 FROM webhook_deliveries WHERE id = OLD.delivery_id",
            ),
            Self::Hide => (
                "BEFORE INSERT ON delivery_attempts FOR EACH ROW WHEN (get_byte(uuid_send(NEW.delivery_id), 13) < 4)",
                "RETURN NULL",
            ),
            Self::Finish => (
                "BEFORE UPDATE ON webhook_deliveries FOR EACH ROW WHEN (NEW.status = 'failed')",
                "NEW.status := 'delivered'; NEW.reason := NULL",
            ),
            Self::Misplace => (
                "BEFORE INSERT ON events FOR EACH ROW WHEN (get_byte(uuid_send(NEW.id), 11) < 32)",
                "NEW.feed_position := 1",
            ),
            Self::Reorder => (
                "BEFORE INSERT ON delivery_queue FOR EACH ROW WHEN (get_byte(uuid_send(NEW.delivery_id), 10) < 32)",
                "NEW.ordering_key := NULL",
            ),
            Self::Revive => (
                "AFTER UPDATE ON webhook_deliveries FOR EACH ROW WHEN (NEW.reason = 'cancelled')",
                "INSERT INTO delivery_queue (delivery_id, webhook_id, due_at)
                 VALUES (NEW.id, NEW.webhook_id, now() + interval '3 s') ON CONFLICT DO NOTHING",
            ),
            Self::Misrecord => (
                "BEFORE INSERT ON delivery_attempts FOR EACH ROW
                 WHEN (NEW.error_kind IS NULL AND get_byte(uuid_send(NEW.delivery_id), 9) < 16)",
                "NEW.body := convert_to(replace(convert_from(NEW.body, 'UTF8'), ':300000,', ':900000,'), 'UTF8')",
            ),
            Self::Remember => {
                ("BEFORE UPDATE ON delivery_attempts FOR EACH ROW", "NEW.response_excerpt := OLD.response_excerpt")
            }
            Self::Ignore => (
                "AFTER INSERT ON delivery_queue FOR EACH ROW
                 WHEN (NEW.requeued_at IS NOT NULL AND get_byte(uuid_send(NEW.delivery_id), 15) >= 128)",
                "DELETE FROM delivery_queue WHERE delivery_id = NEW.delivery_id;
                 UPDATE webhook_deliveries SET status = 'failed', reason = 'attempts_exhausted', finished_at = now()
                 WHERE id = NEW.delivery_id",
            ),
            Self::Misdirect => (
                "BEFORE INSERT ON webhooks FOR EACH ROW",
                "NEW.follows_callback_url := false",
            ),
            Self::Strand => {
                ("BEFORE UPDATE ON webhook_deliveries FOR EACH ROW WHEN (get_byte(uuid_send(NEW.id), 12) < 4)", "RETURN NULL")
            }
        }
    }
}

pub async fn install(database: &mut PgConnection, sabotages: &[Sabotage]) -> sqlx::Result<()> {
    for sabotage in sabotages {
        let (when, action) = sabotage.trigger();
        let sql = format!(
            "CREATE OR REPLACE FUNCTION sabotage_{sabotage}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {action}; RETURN NEW; END $$;
             CREATE OR REPLACE TRIGGER sabotage_{sabotage} {when} EXECUTE FUNCTION sabotage_{sabotage}()"
        );
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut *database).await?;
    }
    Ok(())
}
