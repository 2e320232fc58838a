-- The event feed's epochs. Transaction ids may start again after a restore, so events are ordered by
-- epoch first. An epoch now begins with each start of the server and with each restored copy of the
-- database. Telling those apart needs no WAL or control function, which some providers refuse.

CREATE OR REPLACE FUNCTION server_history() RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN extract(epoch FROM pg_postmaster_start_time()) || '/' || hashtext(current_database()) || '/' || 'cluster'::regclass::oid;
END $$;

-- The epochs that this database has passed through. Two restores of one backup reuse a number, but not its history.
CREATE TABLE feed_epochs (
    epoch   bigint PRIMARY KEY,
    history text NOT NULL
);

-- A trigger records them, because nodes of 1.0.0 also begin epochs.
CREATE FUNCTION record_feed_epoch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO feed_epochs (epoch, history) VALUES (NEW.feed_epoch, NEW.feed_history);
    RETURN NULL;
END $$;
CREATE TRIGGER record_feed_epoch AFTER UPDATE OF feed_epoch ON cluster
    FOR EACH ROW EXECUTE FUNCTION record_feed_epoch();

-- A new epoch is stored together with its first event, so no backup holds the one without the other.
-- A reader only learns the number that the epoch will have.
CREATE FUNCTION begin_feed_epoch() RETURNS bigint LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF pg_is_in_recovery() THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'the event feed cannot be used on a standby';
    END IF;
    IF NOT current_setting('transaction_read_only')::boolean THEN
        UPDATE cluster SET feed_epoch = feed_epoch + 1, feed_history = server_history() WHERE feed_history <> server_history();
    END IF;
    RETURN (SELECT feed_epoch + (feed_history <> server_history())::int FROM cluster);
END $$;

-- Replacing the view waits for every transaction that has read it, so none of the old epoch's writers is left.
-- The product fails on an overflow, where a shift would silently put new events first.
CREATE OR REPLACE VIEW feed AS
    SELECT CASE WHEN feed_history = server_history() THEN feed_epoch ELSE begin_feed_epoch() END * (1::bigint << 48) AS epoch_start
    FROM cluster;

-- 1.0.0 may have written events in the next epoch without storing its number, so that one is skipped.
UPDATE cluster SET feed_epoch = feed_epoch + 2, feed_history = server_history();
