-- Exact counts of the stored events and deliveries, for the overview.
--
-- A chore counts the rows once they are a minute old. Whatever happens to a row after its first 30 seconds is noted
-- by a trigger, in the same transaction. So an event that is delivered at once costs no write here.

-- The measure is `accepted` for events, and the status for deliveries. The minute is that of `inserted_at`.
CREATE TABLE minute_counts (
    minute  timestamptz NOT NULL,
    measure text NOT NULL,
    count   bigint NOT NULL,
    PRIMARY KEY (minute, measure)
) WITH (fillfactor = 70);

-- One row: `minute_counts` covers the rows that were inserted before this whole second.
CREATE TABLE counted_until (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    second   timestamptz NOT NULL
);
INSERT INTO counted_until (second) VALUES ('epoch');

-- The triggers only append, so they wait for no lock. The chore moves these rows into `minute_counts`.
CREATE TABLE count_changes (
    second  timestamptz NOT NULL,
    measure text NOT NULL,
    count   bigint NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000, vacuum_truncate = false);

-- The least UUIDv7 of a whole second.
CREATE FUNCTION first_id_at(whole_second timestamptz) RETURNS uuid LANGUAGE sql STABLE
    RETURN (lpad(to_hex(extract(epoch FROM whole_second)::bigint * 1000), 12, '0') || '70008000000000000000')::uuid;

CREATE FUNCTION note_late_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_trunc('second', inserted_at), 'accepted', count
    FROM (VALUES (OLD.inserted_at, -1), (NEW.inserted_at, 1)) AS change (inserted_at, count)
    WHERE inserted_at IS NOT NULL;
    RETURN NULL;
END $$;
CREATE TRIGGER note_late AFTER INSERT OR UPDATE OF inserted_at ON events FOR EACH ROW
    WHEN (clock_timestamp() - NEW.inserted_at BETWEEN '30 seconds' AND '8 days') EXECUTE FUNCTION note_late_event();

CREATE FUNCTION note_late_delivery() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_trunc('second', inserted_at), status, count
    FROM (VALUES (OLD.inserted_at, OLD.status, -1), (NEW.inserted_at, NEW.status, 1)) AS change (inserted_at, status, count)
    WHERE status <> 'pending';
    RETURN NULL;
END $$;
CREATE TRIGGER note_late AFTER INSERT OR UPDATE OF status, inserted_at ON webhook_deliveries FOR EACH ROW
    WHEN (clock_timestamp() - NEW.inserted_at BETWEEN '30 seconds' AND '8 days') EXECUTE FUNCTION note_late_delivery();

CREATE FUNCTION note_removed_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_trunc('second', inserted_at), 'accepted', -count(*) FROM removed
    WHERE inserted_at > now() - interval '8 days' GROUP BY 1;
    RETURN NULL;
END $$;
CREATE TRIGGER note_removed AFTER DELETE ON events REFERENCING OLD TABLE AS removed
    FOR EACH STATEMENT EXECUTE FUNCTION note_removed_events();

CREATE FUNCTION note_removed_deliveries() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_trunc('second', inserted_at), status, -count(*) FROM removed
    WHERE inserted_at > now() - interval '8 days' AND status <> 'pending' GROUP BY 1, 2;
    RETURN NULL;
END $$;
CREATE TRIGGER note_removed AFTER DELETE ON webhook_deliveries REFERENCING OLD TABLE AS removed
    FOR EACH STATEMENT EXECUTE FUNCTION note_removed_deliveries();
