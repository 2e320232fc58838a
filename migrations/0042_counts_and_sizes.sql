-- A claim passes over the deliveries that there is no memory for.
ALTER TABLE delivery_queue ADD COLUMN bytes integer NOT NULL DEFAULT 0;

-- Rows were counted by a chore, once they were a minute old. Those that it has not reached are counted here.
CREATE TEMPORARY TABLE uncounted ON COMMIT DROP AS
SELECT greatest(reached, date_trunc('minute', now() - interval '8 days')) AS since FROM chores WHERE name = 'counts';

DELETE FROM count_changes
WHERE second >= (SELECT since FROM uncounted) AND measure IN ('accepted', 'delivered', 'failed', 'expired');

INSERT INTO count_changes
SELECT date_trunc('minute', inserted_at), 'accepted', count(*) FROM events
WHERE id >= (SELECT first_id_at(since) FROM uncounted) GROUP BY 1
UNION ALL
SELECT date_trunc('minute', inserted_at), status, count(*) FROM webhook_deliveries
WHERE id >= (SELECT first_id_at(since) FROM uncounted) AND status <> 'pending' GROUP BY 1, 2;

DELETE FROM chores WHERE name = 'counts';
DROP FUNCTION first_id_at, note_late_event, note_late_delivery, note_removed_events, note_removed_deliveries CASCADE;

CREATE FUNCTION note_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_bin('1 minute', inserted_at, 'epoch'), 'accepted', count(*) * CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END
    FROM changed WHERE inserted_at > now() - interval '8 days' GROUP BY 1;
    RETURN NULL;
END $$;
CREATE TRIGGER note_added AFTER INSERT ON events REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_events();
CREATE TRIGGER note_removed AFTER DELETE ON events REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_events();

-- A new delivery is pending, and those are not counted.
CREATE FUNCTION note_changed_deliveries() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_bin('1 minute', inserted_at, 'epoch'), status, sum(count)
    FROM (SELECT inserted_at, status, -1 AS count FROM old_rows UNION ALL SELECT inserted_at, status, 1 FROM new_rows) changed
    WHERE inserted_at > now() - interval '8 days' AND status <> 'pending' GROUP BY 1, 2;
    RETURN NULL;
END $$;
CREATE TRIGGER note_changed AFTER UPDATE ON webhook_deliveries REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
    FOR EACH STATEMENT EXECUTE FUNCTION note_changed_deliveries();

CREATE FUNCTION note_removed_deliveries() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_bin('1 minute', inserted_at, 'epoch'), status, -count(*) FROM removed
    WHERE inserted_at > now() - interval '8 days' AND status <> 'pending' GROUP BY 1, 2;
    RETURN NULL;
END $$;
CREATE TRIGGER note_removed AFTER DELETE ON webhook_deliveries REFERENCING OLD TABLE AS removed
    FOR EACH STATEMENT EXECUTE FUNCTION note_removed_deliveries();
