-- Sending at each receiver's pace and in order, and finding new work without visiting every webhook.

-- The rest that a webhook's last 429 asked for. Every node obeys it.
CREATE TABLE webhook_rests (
    webhook_id uuid PRIMARY KEY,
    began_at   timestamptz NOT NULL,
    ends_at    timestamptz NOT NULL
);
CREATE INDEX rests_by_beginning ON webhook_rests (began_at);

-- When a webhook with a rate limit may have its next request, from any node.
CREATE TABLE webhook_rates (
    webhook_id      uuid PRIMARY KEY,
    next_request_at timestamptz NOT NULL DEFAULT '2000-01-01'
) WITH (fillfactor = 50);

-- A change to an account or its webhooks may end a pause, so nodes look at the accounts that have just changed.
ALTER TABLE accounts ADD COLUMN changed_at timestamptz;

CREATE OR REPLACE FUNCTION count_account_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.version := random_version();
    NEW.changed_at := clock_timestamp();
    RETURN NEW;
END $$;

-- A hash of the event's ordering key. A replay needs it, whenever its webhook became ordered.
ALTER TABLE events ADD COLUMN ordering_key bigint;

-- Only an ordered webhook's deliveries have a key and a position, which is their event's `feed_position`.
-- A `blocked` row waits behind an earlier one of its key. It is a timed row that is looked at again once a day.
ALTER TABLE delivery_queue
    ADD COLUMN ordering_key bigint,
    ADD COLUMN ordering_position bigint,
    ADD COLUMN blocked boolean NOT NULL DEFAULT false;

-- Every way in which a delivery ends deletes its queue row, so none can forget to release the next.
CREATE FUNCTION unblock_next_delivery() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    UPDATE delivery_queue SET blocked = false, held = true, due_at = now()
    WHERE blocked AND delivery_id = (
        SELECT delivery_id FROM delivery_queue
        WHERE webhook_id = OLD.webhook_id AND ordering_key = OLD.ordering_key
          AND (ordering_position, delivery_id) > (OLD.ordering_position, OLD.delivery_id)
        ORDER BY ordering_position, delivery_id LIMIT 1
    );
    RETURN NULL;
END $$;
CREATE TRIGGER unblock_next AFTER DELETE ON delivery_queue
    FOR EACH ROW WHEN (OLD.ordering_key IS NOT NULL) EXECUTE FUNCTION unblock_next_delivery();
