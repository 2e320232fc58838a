DROP INDEX IF EXISTS events_of_account; -- an interrupted build may have left it
CREATE INDEX events_of_account
    ON events (account_id, feed_position);
