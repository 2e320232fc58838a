-- Retracted events, and bulk replays that find their matches in the background.
--
-- `replays` and `webhook_deliveries` get no new column. A 1.0.0 node reads both with `SELECT *`,
-- and PostgreSQL fails a prepared statement whose columns have changed.

-- The events that an operator has declared false. In a table of its own, this costs a publish nothing.
CREATE TABLE retractions (
    event_id     uuid PRIMARY KEY,
    retracted_at timestamptz NOT NULL DEFAULT now()
);

-- How far a bulk replay has got with copying its matches to `replay_items`, and what it left out.
-- A replay that has no row here copied all its matches when it was made.
CREATE TABLE replay_listings (
    replay_id    uuid PRIMARY KEY REFERENCES replays ON DELETE CASCADE,
    retrying     bigint NOT NULL,
    cancelled    bigint NOT NULL,
    listed       bigint NOT NULL,
    resume_after uuid -- the last delivery copied, or null once all are
);

-- When a replay brought a finished delivery back to the queue.
ALTER TABLE delivery_queue ADD COLUMN requeued_at timestamptz;
