-- The provider's own ids, a URL for each charge, and when each secret was last replaced.

ALTER TABLE accounts ADD reference text COLLATE "C";
CREATE UNIQUE INDEX accounts_by_reference ON accounts (reference) WHERE reference IS NOT NULL;

ALTER TABLE webhooks ADD follows_callback_url boolean NOT NULL DEFAULT false, ADD secret_rotated_at timestamptz;
UPDATE webhooks SET secret_rotated_at = rotated.at
FROM (SELECT subject, max(at) AS at FROM audit_log WHERE action = 'webhook.rotate_secret' GROUP BY subject) rotated
WHERE rotated.subject = id::text;

ALTER TABLE events ADD callback_url text, ADD sealed_callback_url bytea;
ALTER TABLE events ALTER callback_url SET STATISTICS 0, ALTER sealed_callback_url SET STATISTICS 0;
CREATE INDEX events_with_callback_url ON events (id) WHERE sealed_callback_url IS NOT NULL;

ALTER TABLE webhook_deliveries ADD lane smallint;
ALTER TABLE delivery_queue ADD lane smallint NOT NULL DEFAULT 0;
DROP INDEX queue_lanes;
CREATE INDEX queue_lanes ON delivery_queue (webhook_id, lane, bulk, due_at) WHERE held;
ALTER TABLE webhook_rests ADD lane smallint NOT NULL DEFAULT 0, DROP CONSTRAINT webhook_rests_pkey, ADD PRIMARY KEY (webhook_id, lane);

CREATE INDEX audit_of_cohorts ON audit_log (id) WHERE details ? 'account_ids';
