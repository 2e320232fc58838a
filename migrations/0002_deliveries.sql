-- An event's way to its receivers. Every index here is paid for on every event, and so would
-- every foreign key be, so there are none: rows are written together and removed together.
-- Ids are UUIDv7 and hold `inserted_at` to the microsecond, so a range of time is a range of ids.

-- One row of state that all nodes share.
CREATE TABLE cluster (
    only_row      boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    paused_at     timestamptz, -- the emergency brake
    -- Transaction ids only compare within one server's history. `feed_history` names the
    -- history that `feed_epoch` was counted in; a restore or a failover begins another.
    feed_epoch    bigint NOT NULL DEFAULT 0,
    feed_history  text NOT NULL
);

-- Each commit of events calls it. In plain SQL it would be parsed and planned each time.
CREATE FUNCTION server_history() RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (pg_control_system()).system_identifier || '/' || left(pg_walfile_name(pg_current_wal_lsn()), 8);
END $$;
INSERT INTO cluster (feed_history) VALUES (server_history());

-- A feed position is the epoch in the top bits and a transaction id in the low 48.
CREATE VIEW feed AS
    SELECT (feed_epoch + (feed_history <> server_history())::int) << 48 AS epoch_start FROM cluster;

CREATE TABLE events (
    id              uuid PRIMARY KEY,
    account_id      bigint NOT NULL,
    feed_position   bigint NOT NULL,
    inserted_at     timestamptz NOT NULL,
    event_type      text COLLATE "C" NOT NULL,
    idempotency_key text COLLATE "C",
    end_to_end_id   text COLLATE "C",
    external_id     text COLLATE "C",
    payload         bytea NOT NULL -- as it came; jsonb would reorder keys and rewrite numbers
);
CREATE UNIQUE INDEX events_by_key ON events (account_id, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX events_by_end_to_end_id ON events (end_to_end_id) WHERE end_to_end_id IS NOT NULL;
CREATE INDEX events_by_external_id ON events (external_id) WHERE external_id IS NOT NULL;
CREATE INDEX events_in_feed ON events (account_id, feed_position, id);

-- The history. `status` is in no index and each page keeps room, so the usual change, from
-- pending to delivered, touches no index. Pending rows are found through `delivery_queue`,
-- failed and expired ones through `reason`, which only they have.
CREATE TABLE webhook_deliveries (
    id            uuid PRIMARY KEY,
    event_id      uuid NOT NULL,
    webhook_id    uuid NOT NULL,
    account_id    bigint NOT NULL,
    inserted_at   timestamptz NOT NULL,
    finished_at   timestamptz,
    manual_replay boolean NOT NULL DEFAULT false,
    event_type    text COLLATE "C" NOT NULL,
    status        text COLLATE "C" NOT NULL DEFAULT 'pending',
    reason        text COLLATE "C"
) WITH (fillfactor = 50);
CREATE INDEX deliveries_by_event ON webhook_deliveries (event_id);
CREATE INDEX deliveries_by_webhook ON webhook_deliveries (webhook_id, id);
CREATE INDEX deliveries_by_account ON webhook_deliveries (account_id, id);
CREATE INDEX deliveries_by_type ON webhook_deliveries (event_type, id);
CREATE INDEX undelivered_by_reason ON webhook_deliveries (reason, id) WHERE reason IS NOT NULL;
CREATE INDEX undelivered_by_webhook ON webhook_deliveries (webhook_id, id) WHERE reason IS NOT NULL;
CREATE INDEX undelivered_by_account ON webhook_deliveries (account_id, id) WHERE reason IS NOT NULL;

-- One row for each pending delivery, and none for any other. A row is in one of three places:
--   leased  `lease` is set: a node is sending it, and `due_at` is when others may take over;
--   held    `held`: it waits in its webhook's lane for a slot or for a pause to end, since `due_at`;
--   timed   neither: it waits for `due_at`.
CREATE TABLE delivery_queue (
    delivery_id uuid PRIMARY KEY,
    webhook_id  uuid NOT NULL,
    due_at      timestamptz NOT NULL,
    expires_at  timestamptz, -- set only while the expiry guard still applies
    lease       bigint,
    leased_at   timestamptz,
    step        smallint NOT NULL DEFAULT 0, -- failed attempts of the current schedule
    held        boolean NOT NULL DEFAULT false,
    bulk        boolean NOT NULL DEFAULT false -- from a bulk replay: goes after live deliveries
) WITH (
    autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 5000,
    autovacuum_vacuum_cost_delay = 0,
    vacuum_index_cleanup = on,
    vacuum_truncate = false -- truncating takes a lock that would stall publishing
);
CREATE INDEX queue_timer ON delivery_queue (due_at) WHERE NOT held;
CREATE INDEX queue_timed_by_webhook ON delivery_queue (webhook_id) WHERE NOT held;
CREATE INDEX queue_lanes ON delivery_queue (webhook_id, bulk, due_at) WHERE held;

-- Append-only. An attempt's number is its rank by `started_at`.
CREATE TABLE delivery_attempts (
    delivery_id      uuid NOT NULL,
    started_at       timestamptz NOT NULL,
    duration_ms      integer NOT NULL,
    response_status  smallint,
    error_kind       text,
    error            text,
    response_excerpt bytea, -- a reply may be binary or hold NUL
    PRIMARY KEY (delivery_id, started_at)
);

-- Made by a webhook's first attempt.
CREATE TABLE webhook_health (
    webhook_id       uuid PRIMARY KEY,
    last_success_at  timestamptz,
    last_failure_at  timestamptz,
    failing_since    timestamptz, -- the first failure after the last success
    last_error_kind  text,
    last_error       text,
    noticed_at       timestamptz -- when the operator was told of the current incident
) WITH (fillfactor = 50);

-- Counts by the minute, for the console's overview.
CREATE TABLE activity (
    minute  timestamptz NOT NULL,
    measure text NOT NULL,
    count   bigint NOT NULL,
    PRIMARY KEY (minute, measure)
) WITH (fillfactor = 70);
