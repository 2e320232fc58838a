-- Finding the webhooks that do not keep up with their events.

-- Both sums fade with time, so their ratio is a mean in which recent requests weigh most.
CREATE TABLE webhook_response_times (
    webhook_id   uuid PRIMARY KEY,
    milliseconds float8 NOT NULL,
    requests     float8 NOT NULL,
    measured_at  timestamptz NOT NULL
) WITH (fillfactor = 50);

-- A webhook has a row from when a node finds it behind until it has caught up.
CREATE TABLE webhooks_behind (
    webhook_id    uuid PRIMARY KEY,
    found_at      timestamptz NOT NULL DEFAULT now(),
    waiting_since timestamptz, -- of its oldest held delivery, as last seen; null while it is paused
    noticed       boolean NOT NULL
);
CREATE INDEX behind_worst_first ON webhooks_behind (waiting_since) WHERE waiting_since IS NOT NULL;
