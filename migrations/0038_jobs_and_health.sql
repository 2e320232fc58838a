-- One table of jobs and one record of health, and nothing that served only the nodes of older releases.
-- `schema.sql` explains what this makes.

-- Earlier releases read `version` as they start, so they now stop there and change nothing.
ALTER TABLE schema_migrations RENAME version TO number;

ALTER TABLE cluster DROP format;
DROP TABLE backfills;
DROP INDEX IF EXISTS events_by_key, events_by_end_to_end_id, events_by_external_id, events_in_feed,
                     deliveries_by_webhook, deliveries_by_account, deliveries_by_type;
DROP FUNCTION record_feed_epoch, end_makers_links CASCADE;

CREATE OR REPLACE FUNCTION begin_feed_epoch() RETURNS bigint LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF pg_is_in_recovery() THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'the event feed cannot be used on a standby';
    END IF;
    IF NOT current_setting('transaction_read_only')::boolean THEN
        WITH begun AS (
            UPDATE cluster SET feed_epoch = feed_epoch + 1, feed_history = server_history() WHERE feed_history <> server_history()
            RETURNING feed_epoch, feed_history
        )
        INSERT INTO feed_epochs (epoch, history) SELECT * FROM begun;
    END IF;
    RETURN (SELECT feed_epoch + (feed_history <> server_history())::int FROM cluster);
END $$;

ALTER TABLE retractions RENAME TO withdrawn_events;
ALTER TABLE withdrawn_events ALTER retracted_at DROP DEFAULT;
ALTER INDEX retractions_pkey RENAME TO withdrawn_events_pkey;

ALTER TABLE webhook_deliveries ADD rewritten_revision bigint;
UPDATE webhook_deliveries SET rewritten_revision = registry_revision FROM rewritten_bodies WHERE id = delivery_id;
DROP TABLE rewritten_bodies;

DROP INDEX webhooks_by_account, webhooks_deleted;
CREATE INDEX webhooks_by_account ON webhooks (account_id, deleted_at);
CREATE INDEX webhooks_in_use ON webhooks (id) WHERE deleted_at IS NULL AND id IS NOT NULL;
CREATE INDEX webhooks_deleted ON webhooks (deleted_at, id) WHERE deleted_at IS NOT NULL;
CREATE INDEX audit_of_deleted_webhooks ON audit_log (subject) WHERE action = 'webhook.delete';
CREATE INDEX queue_bulk_waiting ON delivery_queue (webhook_id) WHERE bulk AND (held OR blocked) AND step >= 0;

-- Jobs

CREATE TABLE jobs (
    id           uuid PRIMARY KEY,
    kind         text NOT NULL,
    state        text NOT NULL DEFAULT 'running',
    account_id   bigint,
    filter       jsonb NOT NULL,
    sealed_text  bytea,
    stage        text,
    resume_after jsonb,
    counts       jsonb NOT NULL DEFAULT '{}',
    lower_bound  boolean NOT NULL DEFAULT false,
    noted        uuid[] NOT NULL DEFAULT '{}',
    due_at       timestamptz NOT NULL DEFAULT now(),
    waiting_for  text,
    moved_at     timestamptz NOT NULL DEFAULT now(),
    created_at   timestamptz NOT NULL DEFAULT now(),
    finished_at  timestamptz
);
CREATE INDEX jobs_running ON jobs (kind) WHERE state = 'running';
CREATE INDEX jobs_by_account ON jobs (account_id, id);

INSERT INTO jobs (id, kind, state, account_id, filter, resume_after, counts, lower_bound, created_at, finished_at)
SELECT id, 'replay', state, account_id, filter, to_jsonb(resume_after),
       jsonb_build_object('matched', matched, 'replayed', replayed, 'skipped', skipped, 'listed', coalesce(listed, matched),
                          'retrying', coalesce(retrying, 0), 'cancelled', coalesce(cancelled, 0)),
       greatest(retrying, cancelled) > 1000000 IS TRUE, created_at, finished_at
FROM replays LEFT JOIN replay_listings ON replay_id = id;

-- One that was cut short may be weeks old, so it counts as stopped and does not go on by itself.
INSERT INTO jobs (id, kind, state, filter, counts, noted, moved_at, created_at, finished_at)
SELECT id, CASE action WHEN 'events.retract' THEN 'retraction' ELSE 'cancellation' END,
       CASE state WHEN 'done' THEN 'done' ELSE 'cancelled' END, details->'filter',
       (details - 'filter') || jsonb_build_object('matched_events', coalesce(details->'retracted', '0')),
       in_flight, alive_at, at, alive_at
FROM cancellations JOIN audit_log USING (id);

-- An erasure now searches the database from the newest event, so one that is at it begins that stage again.
INSERT INTO jobs (id, kind, state, filter, sealed_text, stage, resume_after, counts, lower_bound, noted, waiting_for,
                  created_at, finished_at)
SELECT id, 'erasure', CASE WHEN finished_at IS NULL THEN 'running' ELSE 'done' END,
       jsonb_strip_nulls(jsonb_build_object('event_id', event_id, 'account_id', account_id::text,
                                            'by_text', CASE WHEN by_text THEN 'true' END)),
       sealed_text, stage, CASE WHEN stage IN ('archive', 'archived_notices') THEN resume_after END,
       jsonb_build_object('matched', matched, 'searched', CASE stage WHEN 'database' THEN 0 ELSE searched END,
                          'erased', erased, 'erased_in_archive', erased_in_archive, 'keys_with_text', keys_with_text),
       lower_bound, quoting_webhooks, waiting_for, created_at, finished_at
FROM erasures;

DROP TABLE replay_listings, replays, cancellations, erasures;

CREATE FUNCTION add_counts(counts jsonb, more jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN counts || (SELECT jsonb_object_agg(key, value::bigint + coalesce((counts->>key)::bigint, 0)) FROM jsonb_each_text(more));
END $$;

-- Health

ALTER TABLE webhook_health
    ADD url_revision integer,
    ADD last_event_failure_at timestamptz,
    ADD last_error_coded jsonb,
    ADD timed_milliseconds float8 NOT NULL DEFAULT 0,
    ADD timed_requests float8 NOT NULL DEFAULT 0,
    ADD timed_at timestamptz NOT NULL DEFAULT now(),
    ADD incident text,
    ADD noticed text,
    ADD mailed text,
    ADD incident_since timestamptz,
    ADD behind_since timestamptz,
    ADD waiting_since timestamptz,
    ADD behind_noticed boolean NOT NULL DEFAULT false;

INSERT INTO webhook_health (webhook_id)
SELECT webhook_id FROM webhooks_behind UNION SELECT webhook_id FROM alerts
ON CONFLICT DO NOTHING;
DELETE FROM webhook_health WHERE webhook_id IN (SELECT id FROM webhooks WHERE deleted_at IS NOT NULL);

UPDATE webhook_health SET last_event_failure_at = last_failure_at WHERE failing_since IS NOT NULL;
UPDATE webhook_health health SET last_error_coded = old.last_error_coded
FROM webhook_error_codes old WHERE old.webhook_id = health.webhook_id;
UPDATE webhook_health health SET timed_milliseconds = milliseconds, timed_requests = requests, timed_at = measured_at
FROM webhook_response_times old WHERE old.webhook_id = health.webhook_id;
UPDATE webhook_health health SET behind_since = found_at, waiting_since = old.waiting_since, behind_noticed = old.noticed
FROM webhooks_behind old WHERE old.webhook_id = health.webhook_id;

UPDATE webhook_health SET incident = 'failing', noticed = 'failing', incident_since = coalesce(failing_since, last_failure_at)
WHERE noticed_at IS NOT NULL;
UPDATE webhook_health health
SET incident = old.state, mailed = old.mailed, incident_since = old.failing_since,
    noticed = CASE old.state WHEN 'gone' THEN 'gone' ELSE noticed END
FROM alerts old WHERE old.webhook_id = health.webhook_id;

-- Only an account with alert addresses had a row for a 410. The pause is in the audit log.
UPDATE webhook_health SET incident = 'gone', noticed = 'gone', mailed = 'gone', incident_since = updated_at
FROM webhooks WHERE id = webhook_id AND NOT is_active AND incident IS DISTINCT FROM 'gone' AND EXISTS (
    SELECT FROM audit_log WHERE account_id = webhooks.account_id AND action = 'webhook.pause' AND subject = webhook_id::text AND at = updated_at
);

-- These failures were at an earlier URL.
UPDATE webhook_health
SET failing_since = NULL,
    incident = CASE WHEN incident IN ('failing', 'gone') THEN 'url_changed' ELSE incident END,
    noticed = CASE WHEN noticed IN ('failing', 'gone') THEN 'url_changed' ELSE noticed END,
    mailed = CASE WHEN mailed IN ('failing', 'gone') THEN 'url_changed' WHEN incident IS NOT NULL THEN 'recovered' END
FROM webhooks WHERE id = webhook_id AND failing_since IS NOT NULL AND url_changed_at > last_failure_at;

ALTER TABLE webhook_health DROP noticed_at;
DROP TABLE webhook_error_codes, webhook_response_times, webhooks_behind, alerts;
CREATE INDEX health_behind ON webhook_health (webhook_id) WHERE behind_since IS NOT NULL;
CREATE INDEX health_worst_first ON webhook_health (waiting_since) WHERE waiting_since IS NOT NULL;

-- Chores and counts

CREATE TABLE chores (
    name    text PRIMARY KEY,
    reached timestamptz NOT NULL DEFAULT 'epoch'
);
INSERT INTO chores (name, reached)
SELECT 'counts', second FROM counted_until UNION ALL SELECT 'incidents', last_minute FROM expiry_incident;

INSERT INTO minute_counts (minute, measure, count)
SELECT minute, CASE measure WHEN 'expired' THEN 'expiries' ELSE measure END, count FROM activity
WHERE measure IN ('first_attempts', 'first_attempt_micros', 'expired')
UNION ALL
SELECT date_trunc('minute', started_at), 'attempts_failed', count(*) FROM delivery_attempts
WHERE error_kind IS NOT NULL AND started_at > now() - interval '8 days' GROUP BY 1;
DROP TABLE counted_until, expiry_incident, activity;

CREATE FUNCTION note_failed_attempt() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    VALUES (coalesce(NEW.started_at, OLD.started_at), 'attempts_failed', CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END);
    RETURN NULL;
END $$;
CREATE TRIGGER note_failed AFTER INSERT ON delivery_attempts FOR EACH ROW
    WHEN (NEW.error_kind IS NOT NULL) EXECUTE FUNCTION note_failed_attempt();
CREATE TRIGGER note_removed AFTER DELETE ON delivery_attempts FOR EACH ROW
    WHEN (OLD.error_kind IS NOT NULL AND OLD.started_at > now() - interval '8 days') EXECUTE FUNCTION note_failed_attempt();
