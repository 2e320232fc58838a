-- The bodies that files wrote, more payment ids, and which types `standard` webhooks may take.

ALTER TABLE delivery_attempts ADD body bytea, ADD url_ending text;
ALTER TABLE webhook_deliveries ADD ordering_key bigint;
ALTER TABLE events ADD other_ids text[] COLLATE "C";
CREATE INDEX events_by_other_ids ON events USING gin (other_ids) WITH (fastupdate = off) WHERE other_ids IS NOT NULL;

CREATE FUNCTION events_with_other_id(tagged text) RETURNS SETOF uuid LANGUAGE plpgsql STABLE ROWS 1
SET enable_bitmapscan = on SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY SELECT id FROM events WHERE other_ids @> ARRAY[tagged COLLATE "C"];
END $$;

-- The stored files go on writing null for a member that is absent. A byte order mark can only stand first.
UPDATE dialect_versions SET source = E'absent = "null"\n' || ltrim(source, U&'\FEFF');

-- A file's types were logged in the transaction that stored it. Any other entry is from `event-type add`.
ALTER TABLE event_types ADD is_standard boolean NOT NULL DEFAULT false;
UPDATE event_types SET is_standard = true
WHERE NOT EXISTS (SELECT FROM dialect_versions WHERE strpos(source, event_types.name) > 0)
   OR name IN (
       SELECT subject FROM audit_log WHERE action = 'event_type.add' AND at NOT IN (SELECT added_at FROM dialect_versions)
   );

CREATE OR REPLACE FUNCTION note_failed_attempt() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    VALUES (coalesce(NEW.started_at, OLD.started_at), 'attempts_failed', CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END);
    IF NEW.error_kind = 'bad_template' THEN
        INSERT INTO count_changes VALUES (now(), 'bad_templates', 1);
    END IF;
    RETURN NULL;
END $$;

UPDATE chores SET name = 'expiries' WHERE name = 'incidents';
INSERT INTO chores (name) VALUES ('bad_templates');
