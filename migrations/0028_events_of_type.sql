DROP INDEX IF EXISTS events_of_type; -- an interrupted build may have left it
CREATE INDEX events_of_type
    ON events (event_type, date_bin('1 second', inserted_at, timestamptz '2000-01-01 00:00:00+00'));
