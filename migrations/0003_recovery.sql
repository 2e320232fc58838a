-- Bulk replays, and what the feed and the notices must remember.

CREATE TABLE replays (
    id           uuid PRIMARY KEY,
    account_id   bigint, -- set if a merchant asked for it
    filter       jsonb NOT NULL,
    with_pending boolean NOT NULL, -- whether pending deliveries were asked for
    state        text NOT NULL,
    matched      bigint NOT NULL,
    replayed     bigint NOT NULL DEFAULT 0,
    skipped      bigint NOT NULL DEFAULT 0,
    created_at   timestamptz NOT NULL DEFAULT now(),
    finished_at  timestamptz
);
CREATE INDEX replays_by_account ON replays (account_id, id);
CREATE INDEX replays_running ON replays (id) WHERE state = 'running';

-- What a bulk replay has yet to do. A row goes in the transaction that replays its delivery.
CREATE TABLE replay_items (
    replay_id   uuid NOT NULL,
    webhook_id  uuid NOT NULL,
    delivery_id uuid NOT NULL,
    PRIMARY KEY (replay_id, webhook_id, delivery_id)
);

-- The furthest event in each account's feed that retention has removed.
CREATE TABLE feed_floors (
    account_id    bigint PRIMARY KEY,
    feed_position bigint NOT NULL,
    event_id      uuid NOT NULL
) WITH (fillfactor = 50);

-- One row: the last minute of `activity` whose expiries the operator's notices have covered.
CREATE TABLE expiry_incident (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    last_minute timestamptz NOT NULL
);
INSERT INTO expiry_incident (last_minute) VALUES ('epoch');
