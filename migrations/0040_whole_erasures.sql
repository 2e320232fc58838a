-- What erasures left behind: idempotency keys and statistics. The ids of what they take, and a job's position.

DROP INDEX events_by_key_hash, audit_with_payment_ids;

ALTER TABLE events
    ALTER payload SET STATISTICS 0, ALTER idempotency_key SET STATISTICS 0,
    ALTER end_to_end_id SET STATISTICS 0, ALTER external_id SET STATISTICS 0,
    ALTER transaction_id SET STATISTICS 0, ALTER med_id SET STATISTICS 0,
    ALTER txid SET STATISTICS 0, ALTER other_ids SET STATISTICS 0;
ALTER TABLE delivery_attempts
    ALTER body SET STATISTICS 0, ALTER request_headers SET STATISTICS 0,
    ALTER response_headers SET STATISTICS 0, ALTER response_excerpt SET STATISTICS 0,
    ALTER error SET STATISTICS 0, ALTER error_coded SET STATISTICS 0;
ALTER TABLE webhook_health ALTER last_error SET STATISTICS 0, ALTER last_error_coded SET STATISTICS 0;
ALTER TABLE audit_log ALTER details SET STATISTICS 0;
ALTER TABLE jobs ALTER filter SET STATISTICS 0, ALTER sealed_text SET STATISTICS 0;
ALTER TABLE idempotent_replies ALTER reply SET STATISTICS 0;
ALTER TABLE form_submissions ALTER reply SET STATISTICS 0;

-- Setting a column's type, even to the same, is how a table's owner can drop its statistics. It rewrites no table.
ALTER TABLE events
    ALTER payload TYPE bytea, ALTER idempotency_key TYPE text COLLATE "C",
    ALTER end_to_end_id TYPE text COLLATE "C", ALTER external_id TYPE text COLLATE "C",
    ALTER transaction_id TYPE text COLLATE "C", ALTER med_id TYPE text COLLATE "C",
    ALTER txid TYPE text COLLATE "C", ALTER other_ids TYPE text[] COLLATE "C";
ALTER TABLE delivery_attempts
    ALTER body TYPE bytea, ALTER request_headers TYPE bytea,
    ALTER response_headers TYPE text, ALTER response_excerpt TYPE bytea,
    ALTER error TYPE text, ALTER error_coded TYPE jsonb;
ALTER TABLE webhook_health ALTER last_error TYPE text, ALTER last_error_coded TYPE jsonb;
ALTER TABLE audit_log ALTER details TYPE jsonb;
ALTER TABLE jobs ALTER filter TYPE jsonb, ALTER sealed_text TYPE bytea;
ALTER TABLE idempotent_replies ALTER reply TYPE bytea, ALTER key TYPE text;
ALTER TABLE form_submissions ALTER reply TYPE bytea;

ALTER TABLE events ADD erased_key bigint[];
UPDATE events
SET idempotency_key = NULL,
    erased_key = ARRAY[hashtextextended(idempotency_key, 0), hashtextextended(idempotency_key, 1) # account_id]
WHERE idempotency_key IS NOT NULL AND id IN (SELECT event_id FROM withdrawn_events WHERE erased_at IS NOT NULL);
CREATE UNIQUE INDEX events_by_key_hash ON events (
    coalesce(hashtextextended(idempotency_key, 0), erased_key[1]),
    coalesce(hashtextextended(idempotency_key, 1) # account_id, erased_key[2])
) WHERE idempotency_key IS NOT NULL OR erased_key IS NOT NULL;
CREATE INDEX audit_with_filters ON audit_log (id) WHERE details ? 'filter';
UPDATE idempotent_replies SET key = encode(sha256(convert_to(key, 'UTF8')), 'hex');

CREATE TABLE erasure_items (
    erasure_id uuid NOT NULL,
    kind       text COLLATE "C" NOT NULL, -- `event`, `publish`, `replies`, `filter` or `errors`
    id         uuid NOT NULL,
    is_awaited boolean NOT NULL DEFAULT false, -- the event is found, and not yet erased
    PRIMARY KEY (erasure_id, kind, id)
);
CREATE INDEX erasure_items_awaited ON erasure_items (erasure_id, id) WHERE is_awaited;
CREATE INDEX erasure_items_of_all ON erasure_items (kind, id);

-- It is not on record which erasure took these.
INSERT INTO erasure_items (erasure_id, kind, id)
SELECT '00000000-0000-0000-0000-000000000000', 'event', event_id FROM withdrawn_events WHERE erased_at IS NOT NULL;
INSERT INTO erasure_items (erasure_id, kind, id) SELECT id, 'errors', unnest(noted) FROM jobs WHERE kind = 'erasure';

ALTER TABLE jobs
    ADD feed_position bigint NOT NULL DEFAULT 9223372036854775807,
    ADD remaining text[] NOT NULL DEFAULT '{}';
-- These were asked not to wait. One that is running begins again, since it now finds more.
UPDATE jobs SET noted = '{}', filter = filter || '{"now": "true"}' WHERE kind = 'erasure';
UPDATE jobs SET stage = 'database', resume_after = NULL WHERE kind = 'erasure' AND state = 'running';

CREATE VIEW withholding_jobs AS
    SELECT id, kind, filter, feed_position FROM jobs
    WHERE state = 'running' AND (kind IN ('cancellation', 'retraction') OR filter ? 'now');

CREATE OR REPLACE FUNCTION is_withheld(sought uuid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    delivery  webhook_deliveries;
    withdrawn withdrawn_events;
    event     record;
BEGIN
    IF NOT EXISTS (SELECT FROM withholding_jobs) THEN
        RETURN false;
    END IF;
    SELECT * INTO delivery FROM webhook_deliveries WHERE id = sought;
    SELECT * INTO withdrawn FROM withdrawn_events WHERE event_id = delivery.event_id;
    SELECT feed_position, inserted_at, end_to_end_id, external_id, transaction_id, med_id, txid, other_ids INTO event
    FROM events WHERE id = delivery.event_id;
    RETURN EXISTS (
        SELECT FROM withholding_jobs jobs
        WHERE (event.feed_position < jobs.feed_position) IS NOT FALSE
          -- A cancellation selects deliveries, and the others select events.
          AND CASE kind WHEN 'cancellation' THEN delivery.id ELSE delivery.event_id END < jobs.id
          AND (SELECT bool_and((key || ':' || value = ANY (event.other_ids) OR CASE key
                  WHEN 'account_id' THEN strpos(',' || value || ',', ',' || delivery.account_id || ',') > 0
                  WHEN 'webhook_id' THEN value::uuid = delivery.webhook_id
                  WHEN 'event_id' THEN value::uuid = delivery.event_id
                  WHEN 'event_type' THEN value = delivery.event_type
                  WHEN 'end_to_end_id' THEN value = event.end_to_end_id
                  WHEN 'external_id' THEN value = event.external_id
                  WHEN 'transaction_id' THEN value IN (event.transaction_id, event.med_id, event.txid)
                  WHEN 'retracted' THEN value::boolean = (withdrawn.retracted_at IS NOT NULL)
                  WHEN 'since' THEN value::timestamptz <= CASE kind WHEN 'cancellation' THEN delivery.inserted_at ELSE event.inserted_at END
                  WHEN 'until' THEN value::timestamptz > CASE kind WHEN 'cancellation' THEN delivery.inserted_at ELSE event.inserted_at END
                  WHEN 'by_text' THEN withdrawn.erased_at IS NOT NULL -- the text is sealed, so only its marks can be obeyed
                  WHEN 'by_list' THEN withdrawn.erased_at IS NOT NULL
                  ELSE true
              END) IS TRUE) FROM jsonb_each_text(filter)) IS NOT FALSE
    );
END $$;
