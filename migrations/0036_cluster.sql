-- What belongs to the cluster and not to one node: its settings, its identity, and the time in which it did not send.

ALTER TABLE cluster
    ADD COLUMN id uuid NOT NULL DEFAULT gen_random_uuid(), -- an archive's marker names its database by this
    ADD COLUMN settings jsonb NOT NULL DEFAULT '{}',
    ADD COLUMN shows_certificate boolean NOT NULL DEFAULT false, -- the sending nodes have PIXHOOK_CLIENT_CERT_FILE
    ADD COLUMN identity jsonb, -- database_identity(), as it last was
    ADD COLUMN is_copy boolean NOT NULL DEFAULT false, -- the brake is on because that has changed
    ADD COLUMN paused_during tstzmultirange NOT NULL DEFAULT '{}';
ALTER TABLE accounts ADD COLUMN disabled_during tstzmultirange NOT NULL DEFAULT '{}';

UPDATE cluster SET paused_during = '{(,)}' WHERE paused_at IS NOT NULL;
UPDATE accounts SET disabled_during = '{(,)}' WHERE NOT is_active;

-- A restart and a failover keep all of this, and a restored dump does not.
CREATE FUNCTION database_identity() RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    identity jsonb := jsonb_build_object(
        'place', (SELECT oid FROM pg_database WHERE datname = current_database()) || '/' || 'cluster'::regclass::oid,
        'version', current_setting('server_version_num')::int / 10000
    );
BEGIN
    RETURN identity || jsonb_build_object('server', (pg_control_system()).system_identifier::text);
EXCEPTION WHEN insufficient_privilege THEN -- some providers refuse that function
    RETURN identity;
END $$;

-- The feed's history ends with the database and the table in which the last event was stored.
UPDATE cluster SET identity = database_identity() || CASE
    WHEN split_part(feed_history, '/', 2) = split_part(server_history(), '/', 2)
     AND split_part(feed_history, '/', 3) = split_part(server_history(), '/', 3) THEN '{}'
    ELSE '{"place": "elsewhere"}'
END::jsonb;

-- One row, which sending nodes touch every few seconds. It is apart from `cluster`, which every publish reads.
CREATE TABLE uptime (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    seen_at     timestamptz NOT NULL,
    down_during tstzmultirange NOT NULL DEFAULT '{}'
);
-- Nothing says when the deliveries that wait now could have been sent, so their hold limit starts again.
INSERT INTO uptime (seen_at) VALUES (CASE WHEN EXISTS (SELECT FROM delivery_queue) THEN 'epoch' ELSE now() END);

-- A clock that is set back leaves times that lie ahead. Unlike least(), this keeps a null.
CREATE FUNCTION no_later_than_now(moment timestamptz) RETURNS timestamptz LANGUAGE sql STABLE STRICT
    RETURN least(moment, now());

-- The latest time since which this webhook could have been sent to for `seconds` in all, or null if there is none.
-- The brake, a disabled account and our own downtime do not count.
CREATE FUNCTION hold_cutoff(webhook uuid, seconds float8) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
DECLARE
    counted tstzmultirange :=
        (SELECT tstzmultirange(tstzrange('epoch', seen_at)) - down_during FROM uptime)
        - (SELECT paused_during FROM cluster)
        - (SELECT disabled_during FROM accounts WHERE id = (SELECT account_id FROM webhooks WHERE id = webhook));
BEGIN
    RETURN (
        SELECT max(lower(span) + make_interval(secs => since_then - seconds))
        FROM (
            SELECT span, sum(extract(epoch FROM upper(span) - lower(span))) OVER (ORDER BY span DESC) AS since_then
            FROM unnest(counted) AS span
        ) spans
        WHERE since_then >= seconds
    );
END $$;

-- When a webhook was last paused. It is null for one that began so.
ALTER TABLE webhooks ADD COLUMN paused_at timestamptz;
CREATE FUNCTION note_pause() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.paused_at := now();
    RETURN NEW;
END $$;
CREATE TRIGGER note_pause BEFORE UPDATE OF is_active ON webhooks
    FOR EACH ROW WHEN (OLD.is_active AND NOT NEW.is_active) EXECUTE FUNCTION note_pause();

-- `shown_url` has no secret, so it does not tell whether a URL has changed. The node that changes one says so.
DROP FUNCTION keep_past_url, note_url_change CASCADE;

-- Why an attempt sent its request a second time.
ALTER TABLE delivery_attempts ADD COLUMN resent_after text;

-- Logical replication refuses to delete from a table that has no key.
ALTER TABLE count_changes ADD COLUMN id uuid PRIMARY KEY DEFAULT gen_random_uuid();
